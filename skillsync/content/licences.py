"""A skill's licence, as an SPDX expression. What cannot be read for certain is unknown, and empty.

The front matter decides. If it says nothing, or only points to a file, the nearest folder that
has a licence file does: the skill's own, or one above it at its source.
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
LARGEST_LICENCE = 512 * KIB  # a larger file reads as empty

_LICENCE_FILE = r"(?i)(un)?licen[cs]e([._-][\w.-]*)?|copying([.-][\w.-]*)?"
_NOTICE_FILE = r"(?i)notice(\.(txt|md))?"
_NOT_PROSE = r".*\.(?!(txt|md|markdown|rst|html)$)[a-z][a-z0-9]*"  # as `license.py` is
# `Complete terms in LICENSE.txt` and `The MIT License` say nothing more without these.
_FILLER = (
    r"(?i)(?<![\w-])(\./)?(licen[cs]ed?(\.txt|\.md)?|see|complete|full|terms|in|the|file|for|has"
    r"|details|under|version)(?![\w-])|[,;:()]|\.(?!\w)"
)
_LONGEST_EXPRESSION = 300


class Terms(NamedTuple):
    """What a skill's source says of its licence."""

    stated: str  # in the front matter
    files: Mapping[str, bytes]  # by their paths from the skill, such as `../../LICENSE`

    @classmethod
    def of(cls, tree: "Tree", above: Mapping[str, bytes] = {}) -> "Terms":
        own = {name: tree.files[name] for name in licence_files_among(tree.files)}
        return cls(stated_in(tree.front), own or above)

    @property
    def licence(self) -> str:
        stated = read_statement(self.stated)
        if stated is not None:
            return stated
        from skillsync.content.licence_texts import identify_text

        texts = (x for path, x in self.files.items() if is_licence(path.rpartition("/")[2]))
        found = set(map(identify_text, texts))
        return "" if "" in found else " AND ".join(sorted(found))


def is_licence(path: str) -> bool:
    """Whether a file at the top of a skill, or of any folder, holds its licence."""
    return has_licence_name(path) and not re.fullmatch(_NOT_PROSE, path)


def has_licence_name(path: str) -> bool:
    return re.fullmatch(_LICENCE_FILE, path) is not None


def licence_files_among(paths: Iterable[str]) -> list[str]:
    """The licence files, and the notices that go with them."""
    likely = [path for path in paths if path[:1] in "LlUuCcNn" and "/" not in path]
    licences = sorted(filter(is_licence, likely))
    return [*licences, *(x for x in likely if licences and re.fullmatch(_NOTICE_FILE, x))]


def stated_in(front: "FrontMatter") -> str:
    stated = front.lookup("license")
    return stated.strip() if isinstance(stated, str) else str(stated)


@lru_cache(maxsize=256)
def read_statement(text: str) -> str | None:
    """None for one that leaves it to a file."""
    if not text:
        return None
    if expression := as_spdx(text):
        return expression
    words = re.sub(_FILLER, " ", text).split()
    if not words:
        return None
    if words[0].lower() == "proprietary":
        return PROPRIETARY
    return as_spdx("-".join(words))


def as_spdx(text: str) -> str:
    """In SPDX's own spelling, or nothing for text that is no expression of listed licences."""
    from packaging.licenses import InvalidLicenseExpression, canonicalize_license_expression

    if len(text) > _LONGEST_EXPRESSION or not text.isascii():
        return ""
    try:
        return canonicalize_license_expression(text)
    except InvalidLicenseExpression:
        return ""


def is_permitted(licence: str, allowed: Collection[str]) -> bool:
    """One side of an OR will do, and an AND needs both."""
    return licence in allowed or _satisfies(licence, tuple(allowed))


def in_words(licence: str) -> str:
    return {"": "unknown", PROPRIETARY: "proprietary"}.get(licence, licence)


@lru_cache(maxsize=256)
def _satisfies(licence: str, allowed: tuple[str, ...]) -> bool:
    if not as_spdx(licence):
        return False
    import license_expression as spdx

    def holds(part: object) -> bool:
        if part in permitted:
            return True
        if isinstance(part, spdx.OR):
            return any(map(holds, part.args))
        return isinstance(part, spdx.AND) and all(map(holds, part.args))

    parse = _licensing().parse  # it knows the deprecated ids, such as GPL-3.0 for GPL-3.0-only
    try:
        permitted = list(map(parse, allowed))
        return holds(parse(licence))
    except spdx.ExpressionError:
        return False


@lru_cache(maxsize=1)
def _licensing() -> "Licensing":
    import license_expression

    return license_expression.get_spdx_licensing()
