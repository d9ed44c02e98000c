"""Works out a skill's licence as an SPDX expression. An uncertain one is unknown, written as "".

The front matter decides. If it says nothing, or only points to a file, the licence files of the
nearest folder that has any decide: the skill's own folder, or one above it at its source.

`licence_texts.py` tells which licence a file holds.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from skillsync.limits import KIB

if TYPE_CHECKING:
    from license_expression import Licensing

    from skillsync.content.frontmatter import FrontMatter
    from skillsync.content.tree import Tree

PROPRIETARY = "LicenseRef-Proprietary"
MAX_LICENCE_SIZE = 512 * KIB  # a larger file reads as empty

_LICENCE_FILE = r"(?i)(un)?licen[cs]e([._-][\w.-]*)?|copying([.-][\w.-]*)?"
_NOTICE_FILE = r"(?i)notice(\.(txt|md))?"
_NOT_PROSE = r".*\.(?!(txt|md|markdown|rst|html)$)[a-z][a-z0-9]*"  # such as `license.py`
# Words to strip from a `license` field. `The MIT License` leaves `MIT`, and
# `Complete terms in LICENSE.txt` leaves nothing.
_FILLER_WORDS = (
    r"(?i)(?<![\w-])(\./)?(licen[cs]ed?(\.txt|\.md)?|see|complete|full|terms|in|the|file|for|has"
    r"|details|under|version)(?![\w-])|[,;:()]|\.(?!\w)"
)
_MAX_EXPRESSION_LENGTH = 300


class LicenceFiles(NamedTuple):
    """A skill's licence files, with the licence that its front matter states."""

    stated: str  # in the front matter
    files: Mapping[str, bytes]  # by path relative to the skill, such as `../../LICENSE`

    @classmethod
    def of(cls, tree: "Tree", above: Mapping[str, bytes] = {}) -> "LicenceFiles":
        """Use the skill's own licence files, or those from a folder `above` it if it has none."""
        own = {name: tree.files[name] for name in licence_files_among(tree.files)}
        return cls(stated_licence(tree.front), own or above)

    @property
    def licence(self) -> str:
        """The SPDX expression. It is unknown ("") if any licence file is not recognised."""
        return self._expression(is_strict=True)

    def may_be(self, licence: str) -> bool:
        """Whether a lock can have this licence. Earlier releases never read a copyright notice."""
        return licence == self._expression(is_strict=False)

    def _expression(self, *, is_strict: bool) -> str:
        stated = parse_licence_field(self.stated)
        if stated is not None:
            return stated
        from skillsync.content.licence_texts import identify_text

        ids = set()
        for path, data in self.files.items():
            if is_licence(path.rpartition("/")[2]):
                match = identify_text(data)
                ids.add("" if is_strict and match.may_add_terms else match.spdx_id)
        return "" if "" in ids else " AND ".join(sorted(ids))


def is_licence(path: str) -> bool:
    """Whether a file of this name holds the licence of the folder that it is in."""
    return has_licence_name(path) and not re.fullmatch(_NOT_PROSE, path)


def has_licence_name(path: str) -> bool:
    return re.fullmatch(_LICENCE_FILE, path) is not None


def licence_files_among(paths: Iterable[str]) -> list[str]:
    """Return the top-level licence files and, if there are any, the NOTICE files beside them."""
    licences, notice_files = [], []
    for path in paths:
        if "/" in path or path[:1] not in "LlUuCcNn":  # rules out most paths without a regex
            continue
        if is_licence(path):
            licences.append(path)
        elif re.fullmatch(_NOTICE_FILE, path):
            notice_files.append(path)
    return [*sorted(licences), *notice_files] if licences else []


def stated_licence(front: "FrontMatter") -> str:
    stated = front.lookup("license")
    return stated.strip() if isinstance(stated, str) else str(stated)


@lru_cache(maxsize=256)
def parse_licence_field(text: str) -> str | None:
    """Turn a `license` field into SPDX. Returns None if it is empty or only points to a file."""
    if not text:
        return None
    if expression := as_spdx(text):
        return expression
    words = re.sub(_FILLER_WORDS, " ", text).split()
    if not words:
        return None
    if words[0].lower() == "proprietary":
        return PROPRIETARY
    return as_spdx("-".join(words))


def as_spdx(text: str) -> str:
    """Return the canonical SPDX expression, or "" if the text is not a valid one."""
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

    if len(text) > _MAX_EXPRESSION_LENGTH or not text.isascii():
        return ""
    try:
        return canonicalize_license_expression(text)
    except InvalidLicenseExpression:
        return ""


def is_permitted(licence: str, allowed: Collection[str]) -> bool:
    """Whether `allowed` satisfies an SPDX expression: one side of an OR, both sides of an AND."""
    return licence in allowed or _satisfies(licence, tuple(allowed))


def describe_licence(licence: str) -> str:
    return {"": "unknown", PROPRIETARY: "proprietary"}.get(licence, licence)


@lru_cache(maxsize=256)
def _satisfies(licence: str, allowed: tuple[str, ...]) -> bool:
    if not as_spdx(licence):
        return False
    import license_expression as spdx

    def is_satisfied(part: object) -> bool:
        if part in permitted:
            return True
        if isinstance(part, spdx.OR):
            return any(map(is_satisfied, part.args))
        return isinstance(part, spdx.AND) and all(map(is_satisfied, part.args))

    parse = _licensing().parse  # it knows the deprecated ids, such as GPL-3.0 for GPL-3.0-only
    try:
        permitted = list(map(parse, allowed))
        return is_satisfied(parse(licence))
    except spdx.ExpressionError:
        return False


@lru_cache(maxsize=1)
def _licensing() -> "Licensing":
    import license_expression

    return license_expression.get_spdx_licensing()
