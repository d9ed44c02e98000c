"""Recognises a licence file by its words, which must be those of a known licence, and no others.

Layout, punctuation, the title and the copyright lines do not count. The texts are identify's. Its
own matcher allows 5% of edits, which is room for a sentence that forbids commercial use.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from identify.vendor.licenses import LICENSES

# What leads up to either stays within its line, or a run of blank lines takes quadratic time.
_NOTICE = re.compile(
    r"(?m)^(?:[^\w\n]|_)*(Copyright\b|©|\([cC]\) *[\d\[]|All [Rr]ights [Rr]eserved\W*$).*"
)
_BULLET = re.compile(r"(?m)^[^\S\n]*\d\.\s")
_END = "end of terms and conditions"
_IN_ANY_TITLE = frozenset({"the", "license"})
# Where the copies of one licence name their owners, or differ in spelling.
_VARIANTS = (
    (r"licence", "license"),
    (r"\bhttps\b", "http"),
    (r"neither the name of .{1,100}? nor the names", "neither the name nor the names"),
    (r"copyright (owner|holder)s?\b", "copyright holder"),
)


class _Known(NamedTuple):
    id: str
    title: frozenset[str]
    terms: str
    appendix: str  # on how to apply it, which copies often cut


@lru_cache(maxsize=64)  # the skills of a repository share a few
def identify_text(data: bytes) -> str:
    """The SPDX id, or nothing."""
    text = _words(data.decode("utf-8-sig", errors="replace"))
    for known in _known():
        before, found, after = text.partition(known.terms)
        is_only_a_title = known.title.issuperset(before.split())
        if found and is_only_a_title and after.strip().removeprefix(_END).strip() in known.appendix:
            return known.id
    return ""


@cache
def _known() -> list[_Known]:
    found = []
    for id, text in LICENSES:
        first_line, _, rest = text.partition("\n")
        has_title = "license" in first_line.lower()
        title = _words(f"{id} {first_line if has_title else ''}").split()
        terms, _, appendix = _words(rest if has_title else text).partition(_END)
        found.append(_Known(id, _IN_ANY_TITLE.union(title), terms.strip(), appendix))
    return found


def _words(text: str) -> str:
    prose = _BULLET.sub("", _NOTICE.sub("", text.replace("\r\n", "\n")))
    words = " ".join(re.findall(r"[^\W_]+", prose.lower()))
    for pattern, usual in _VARIANTS:
        words = re.sub(pattern, usual, words)
    return words
