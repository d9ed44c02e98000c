"""Works out a skill's licence as an SPDX expression. An uncertain one is unknown, written as "".

The front matter decides. If it says nothing, or only points to a file, the licence files of the
nearest folder that has any decide: the skill's own folder, or one above it at its source.

A licence file must match a known licence word for word, apart from its layout, punctuation, title
and copyright lines. The known texts come from the `identify` package. Its own matcher is not used,
because it allows 5% of edits, which is room for a sentence that forbids commercial use.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache, lru_cache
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

# The prefix of these two must not match a newline, or a run of blank lines takes quadratic time.
_COPYRIGHT_LINE = (
    r"(?m)^(?:[^\w\n]|_)*(Copyright\b|©|\([cC]\) *[\d\[]|All [Rr]ights [Rr]eserved\W*$).*"
)
_LIST_NUMBER = r"(?m)^[^\S\n]*\d\.\s"
_END_OF_TERMS = "end of terms and conditions"
_COMMON_TITLE_WORDS = frozenset({"the", "license"})
# Where copies of one licence name their owners or differ in spelling, and the form to compare.
_VARIANTS = (
    (r"licence", "license"),
    (r"\bhttps\b", "http"),
    (r"neither the name of .{1,100}? nor the names", "neither the name nor the names"),
    (r"copyright (owner|holder)s?\b", "copyright holder"),
)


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
        stated = parse_licence_field(self.stated)
        if stated is not None:
            return stated
        ids = set()
        for path, data in self.files.items():
            if is_licence(path.rpartition("/")[2]):
                ids.add(_identify_text(data))
        return "" if "" in ids else " AND ".join(sorted(ids))


class _KnownLicence(NamedTuple):
    spdx_id: str
    title_words: frozenset[str]
    terms: str
    appendix: str  # how to apply the licence, which copies often leave out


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


@lru_cache(maxsize=64)  # the skills of one repository share a few licence files
def _identify_text(data: bytes) -> str:
    """Return the SPDX id of a licence file's text, or "" if it is not a known licence."""
    text = _normalize_words(data.decode("utf-8-sig", errors="replace"))
    for opening, spdx_id, original in _openings():
        if opening not in text:
            continue
        known = _known_licence(spdx_id, original)
        before, found, after = text.partition(known.terms)
        if not found:
            continue
        only_title_before = known.title_words.issuperset(before.split())
        only_appendix_after = after.strip().removeprefix(_END_OF_TERMS).strip() in known.appendix
        if only_title_before and only_appendix_after:
            return known.spdx_id
    return ""


@cache
def _openings() -> list[tuple[str, str, str]]:
    """The first words of each known licence, its id and its text. Most texts need no more work."""
    from identify.vendor.licenses import LICENSES

    openings = []
    for spdx_id, text in LICENSES:
        _, body = _split_title(text)
        openings.append((_normalize_words(body[:800])[:80], spdx_id, text))
    return openings


@cache
def _known_licence(spdx_id: str, text: str) -> _KnownLicence:
    title, body = _split_title(text)
    title_words = _COMMON_TITLE_WORDS.union(_normalize_words(f"{spdx_id} {title}").split())
    terms, _, appendix = _normalize_words(body).partition(_END_OF_TERMS)
    return _KnownLicence(spdx_id, title_words, terms.strip(), appendix)


def _split_title(text: str) -> tuple[str, str]:
    first_line, _, rest = text.partition("\n")
    return (first_line, rest) if "license" in first_line.lower() else ("", text)


def _normalize_words(text: str) -> str:
    """Reduce a text to lower-case words, without its copyright lines and list numbers."""
    prose = re.sub(_COPYRIGHT_LINE, "", text.replace("\r\n", "\n"))
    prose = re.sub(_LIST_NUMBER, "", prose)
    words = " ".join(re.findall(r"[^\W_]+", prose.lower()))
    for pattern, replacement in _VARIANTS:
        words = re.sub(pattern, replacement, words)
    return words
