"""Tells which licence a text is, by SPDX's matching guidelines.

The text and each known licence are reduced to the same form, and must then be equal. That form has
no layout, case, punctuation, bullets or copyright notices, one spelling of each word, and no names
where a licence leaves room for its owner's. A title, a preface and an appendix are optional.

SPDX lets any text stand for a name or follow "Copyright". A restriction could hide there, so what
is dropped is searched for words that set terms.

The known texts come from the `identify` package. Its own matcher is not used, because it allows 5%
of edits, which is room for a sentence that forbids commercial use.
"""

import re
from functools import cache, lru_cache
from typing import NamedTuple

# The prefix must not match a newline, or a run of blank lines takes quadratic time.
_COPYRIGHT_LINE = re.compile(
    r"^(?:(?:[^\w\n]|_)*(?:©|\([cC]\) *[\d\[]|(?i:all rights reserved)[^\w\n]*$"
    # A line of a licence's terms can start with the word too.
    r"|Copyright\b(?![\"”]|\s+(?:and\s+(?:Related|Similar)|Holder(?!s?:)|License\.)))"
    r"|.{0,40}?(?i:copyright:? *(?:\(c\)|©|\d{4}))).*",
    re.MULTILINE,
)
# Bullets go wherever they stand, as a copy may break its lines anywhere.
_BULLET = re.compile(
    r"\b(?<!version )(?:[a-z](?!(?: [a-z]\b){4})|[ivx]{2,4}|\d\d?(?! days| years)) "
)
_SETS_TERMS = re.compile(
    r"\b(?:not?|non|never|only|solely|except|excluding|unless|without|must|shall|cannot|provided"
    r"|subject|used?|using|usage|(?:non)?commercial(?:ly)?|(?:re)?sell|(?:re)?sale|sold|pay|fees?"
    r"|(?:forbid|prohibit|restrict|requir|permi[st]|allow|disallow|(?:re)?distribut[ei])\w*"
    r"|proprietary|confidential|internal|evaluation|purposes|terms|clause|expires|is|are|you)\b"
    r"|禁止|不得|商用|仅"
)

# The first of each pair replaces the second, in any word that holds it.
_SPELLINGS = """
    acknowledgment:acknowledgement analog:analogue analyz:analys artifact:artefact
    authoriz:authoris caliber:calibre canceled:cancelled capitaliz:capitalis catalog:catalogue
    categoriz:categoris center:centre emphasized:emphasised favor:favour fulfil:fulfill
    initializ:initialis judgment:judgement labeling:labelling labor:labour license:licence
    maximiz:maximis merchantability:merchantibility model:modell offense:offence optimiz:optimis
    organiz:organis practice:practise program:programme realiz:realis recogniz:recognis
    signaling:signalling utiliz:utilis while:whilst wilful:wilfull wilful:willful http:https
"""

_COMMONEST = ("Apache-2.0", "MIT")  # tried first, which spares reading the others

_NAME = r"(?P<name>.{1,100}?)"
# Where copies of one licence differ, and the form to compare. Bullets are gone by now, as is "a".
_VARIANTS = (
    (r"copyright (?:owner|holder)s?\b", "copyright holder"),
    # MIT, ISC and BSD
    (rf"in no event shall {_NAME} be liable", "in no event shall be liable"),
    (rf"provided as is and {_NAME} disclaims? all", "provided as is and disclaims all"),
    (rf"is provided by {_NAME} as is and any", "is provided as is and any"),
    (r"expressed or implied", "express or implied"),
    (r"modify and or distribute this software", "modify and distribute this software"),
    (r"notice including the next paragraph shall", "notice shall"),
    (r"without limitation on the rights", "without limitation the rights"),
    (r"copy of this source file", "copy of this software and associated documentation files"),
    (r"the materials are (?=provided as is|furnished)", "the software is "),
    (r"the materials\b", "the software"),
    (rf"neither (?:the |my )?names? {_NAME} may be used to endorse", "no name may endorse"),
    (rf"the names? of {_NAME} may not be used to endorse", "no name may endorse"),
    (r"without specific prior written", "without prior written"),
    (r"retain the original copyright", "retain the above copyright"),
    (r"reproduce the original copyright", "reproduce the above copyright"),
    # Apache. The first two are no part of SPDX's template, but many copies have them.
    (r"the licensor\b", "licensor"),
    (r"excluding any notices that", "excluding those notices that"),
    # GNU
    (r"(?:franklin st(?:reet)? fifth floor|temple place suite 330) boston ma \d+ \d+ usa", "fsf"),
    (r"(?:675 mass ave cambridge ma 02139|milk st(?:reet)? \d+ boston ma \d+) usa", "fsf"),
    (r"http fsf org", "fsf"),
    (r"gnu library general public license instead", "gnu lesser general public license instead"),
    (r"gnu general public license (?=terms and conditions for copying)", ""),
    (r"write to the free software foundation inc fsf", "see http www gnu org licenses"),
    (rf"notice is found {_NAME} (?=this (?:program|library) is free)", "notice is found "),
    (r"philosophy why not lgpl", "licenses why not lgpl"),
    (r"moe ghoul", "ty coon"),
    # Creative Commons
    (r"(?:http )?wiki creativecommons org considerations for licens\w+ ", ""),
    (r"the text of the creative commons public licenses is dedicated to the public domain under "
     r"the cc0 public domain dedication ", ""),
)  # fmt: skip

_END_OF_TERMS = "END OF TERMS AND CONDITIONS"
_END_LETTERS = _END_OF_TERMS.lower().replace(" ", "")
_CC_START, _CC_END = "By exercising the Licensed Rights", "Creative Commons is not a party"
# The first words of the terms and of the appendix, where SPDX makes more than the usual optional.
_BOUNDS = {
    "Apache-2.0": ("1. Definitions", _END_OF_TERMS),
    "CC-BY-4.0": (_CC_START, _CC_END),
    "CC-BY-SA-4.0": (_CC_START, _CC_END),
    "CC0-1.0": ("Statement of Purpose", "For more information, please"),
    "OFL-1.1": ("SIL OPEN FONT LICENSE Version", _END_OF_TERMS),
    "Unlicense": ("This is free", "For more information, please"),
}
_CC0_PREFACE = """
    Creative Commons Legal Code. CC0 1.0 Universal. Creative Commons Corporation is not a law firm
    and does not provide legal services. Distribution of this document does not create an
    attorney-client relationship. Creative Commons provides this information on an "as-is" basis.
    Creative Commons makes no warranties regarding the use of this document or the information or
    works provided hereunder, and disclaims liability for damages resulting from the use of this
    document or the information or works provided hereunder.
"""
_TITLE_WORDS = """
    the license licensed version v1 v2 v3 spdx identifier this is software project released under
    expat new revised simplified creative commons
"""


class Match(NamedTuple):
    spdx_id: str = ""  # empty if the text is no known licence
    may_add_terms: bool = False  # a copyright notice or a name in it reads like a condition


class _Words(NamedTuple):
    text: str  # in lower case, each followed by a space
    dropped: list[str]  # its copyright notices and names

    @property
    def letters(self) -> str:
        """So that `sub-license` is `sublicense`, and a word may break at the end of a line."""
        return self.text.replace(" ", "")


class _Known(NamedTuple):
    """Each part is its letters."""

    preface: str
    terms: str
    appendix: str  # how to apply the licence
    notice: str  # the part of the appendix that goes at the top of a file
    title_words: frozenset[str]


@lru_cache(maxsize=64)  # the skills of one repository share a few licence files
def identify_text(data: bytes) -> Match:
    words = _reduce(data.decode("utf-8-sig", errors="replace"))
    letters = words.letters
    for spdx_id in dict.fromkeys((*_COMMONEST, *_texts())):
        known = _known(spdx_id) if spdx_id == "Apache-2.0" or _opening(spdx_id) in letters else None
        if known and _is_licence(words, known):
            return Match(spdx_id, _may_add_terms(words, _texts()[spdx_id]))
    return Match()


def is_standard_wording(sentence: str) -> bool:
    """Whether a known licence has this sentence, apart from white space."""
    return " ".join(sentence.split()) in _all_texts()


@cache
def _all_texts() -> str:
    return "\n".join(" ".join(text.split()) for text in _texts().values())


def _is_licence(words: _Words, known: _Known) -> bool:
    """A licence's own notice counts by itself, as it does for SPDX."""
    before, found, after = words.letters.partition(known.terms)
    if not found and known.notice:
        before, found, after = words.letters.partition(known.notice)
    if not found or after.removeprefix(_END_LETTERS) not in known.appendix:
        return False
    title = before.replace(known.notice, "", 1).replace(known.preface, "", 1)
    return before in known.preface or _is_made_of(title, known.title_words)


def _may_add_terms(words: _Words, original: str) -> bool:
    for dropped in filter(_SETS_TERMS.search, set(words.dropped)):
        if dropped not in _original_words(original):
            return True
    return False


@cache
def _original_words(text: str) -> str:
    return " ".join([_plain_words(text), *_reduce(text).dropped])


def _is_made_of(letters: str, words: frozenset[str]) -> bool:
    ends = {0}
    for start in range(len(letters)):
        if start in ends:
            ends.update(start + len(word) for word in words if letters.startswith(word, start))
    return len(letters) in ends


@cache
def _texts() -> dict[str, str]:
    from identify.vendor.licenses import LICENSES

    texts = dict(LICENSES)
    grant, _, conditions = texts["MIT"].partition(", subject to the following conditions")
    texts["MIT-0"] = f"MIT No Attribution {grant[4:]}\n{conditions[conditions.index('THE SOFT') :]}"
    return texts


@cache
def _opening(spdx_id: str) -> str:
    """The first words of a licence's terms. Most licences need no more work than that."""
    _, terms, _ = _split(spdx_id)
    return _reduce(terms[:800]).letters[:60]


@cache
def _known(spdx_id: str) -> _Known:
    preface, terms, appendix = _split(spdx_id)
    title = " ".join(preface.splitlines()[: 7 if spdx_id == "Apache-2.0" else 1])
    title_words = _reduce(f"{_TITLE_WORDS} {spdx_id} {title}").text.split() + list("0123456789")
    notice = appendix[appendix.index("Licensed under") :] if spdx_id == "Apache-2.0" else ""
    if spdx_id == "CC0-1.0":
        preface = _CC0_PREFACE
    if spdx_id == "LGPL-3.0":  # it adds to the GPL, which often follows it
        appendix = _texts()["GPL-3.0"]
    parts = [_reduce(part).letters for part in (preface, terms, appendix, notice)]
    return _Known(parts[0], parts[1], parts[2], parts[3], frozenset(title_words))


def _split(spdx_id: str) -> tuple[str, str, str]:
    """Return a known licence's title or preface, its terms and its appendix."""
    text = _texts()[spdx_id]
    first_line = text.partition("\n")[0]
    start = len(first_line) if "license" in first_line.lower() else 0
    first_words, appendix_words = _BOUNDS.get(spdx_id, ("", _END_OF_TERMS))
    if first_words:
        start = text.index(first_words)
    terms, found, appendix = text[start:].partition(appendix_words)
    return text[:start], terms, found + appendix


def _reduce(text: str) -> _Words:
    text = re.sub(r"\r\n?", "\n", text)
    dropped = [_plain_words(_without_addresses(line)) for line in _COPYRIGHT_LINE.findall(text)]
    words = _BULLET.sub("", _plain_words(_COPYRIGHT_LINE.sub("", text)))
    for pattern, replacement in _variants():
        if "name" in pattern.groupindex:
            dropped += [found["name"] for found in pattern.finditer(words)]
        words = pattern.sub(replacement, words)
    return _Words(words, dropped)


def _without_addresses(line: str) -> str:
    return " ".join(word for word in line.split() if "@" not in word and "://" not in word)


def _plain_words(text: str) -> str:
    words = " ".join(re.findall(r"[^\W_]+", text.lower().replace("&", " and "))) + " "
    for pair in _SPELLINGS.split():
        usual, _, other = pair.partition(":")
        words = words.replace(other, usual)
    return words


@cache
def _variants() -> list[tuple[re.Pattern[str], str]]:
    return [(re.compile(pattern), replacement) for pattern, replacement in _VARIANTS]
