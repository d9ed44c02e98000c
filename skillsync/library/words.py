"""Cuts a skill's text and a query into what the ranking compares.

Text without spaces is cut into overlapping groups of letters, since only a dictionary could say
where its words end.
"""

import re
import unicodedata
from typing import NamedTuple


class _Script(NamedTuple):
    """A script that is written without spaces, or joins its particles to its words."""

    run: re.Pattern[str]
    group_size: int
    word_length: int  # in letters, roughly


class Term(NamedTuple):
    """Something to look up, and the parts of the query that it accounts for."""

    text: str
    is_prefix: bool
    parts: dict[object, float]  # how much of a word each is: a whole one, or one letter's share


_HIRAGANA = "\u3041-\u3096\u309d\u309e"
_KATAKANA = "\u30a1-\u30fa\u30fc-\u30fe\u31f0-\u31ff"
_HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\U00020000-\U000323af"
_HANGUL_BOPOMOFO_YI = "\uac00-\ud7a3\u3105-\u312f\ua000-\ua48c"
_THAI_LAO = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u0edc-\u0edf"
_BURMESE_KHMER = "\u1000-\u103f\u1050-\u108f\u1780-\u17d3"
_SCRIPTS = (
    _Script(re.compile(f"[{_HAN}{_HANGUL_BOPOMOFO_YI}]+"), group_size=2, word_length=2),
    _Script(re.compile(f"[{_KATAKANA}]+"), group_size=3, word_length=3),
    _Script(re.compile(f"[{_THAI_LAO}{_BURMESE_KHMER}]+"), group_size=4, word_length=6),
)
# In Japanese, hiragana is mostly grammar. A query goes by it only if it has nothing else.
_GRAMMAR = _Script(re.compile(f"[{_HIRAGANA}]+"), group_size=2, word_length=3)

_CYRILLIC_WORD = re.compile("[\u0400-\u04ff]{4,}")
# What a writer may leave out: Hebrew's and Arabic's vowels, and the selectors of an emoji's form.
_OPTIONAL_MARKS = re.compile("[\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\ufe00-\ufe0f]")

_STOP_WORD_TEXT = """
    a about after all also am an and any are as at be been before best but by can could d did do
    does doing don for from get give good had has have he help her here him his how i if in into
    is it its just know let like ll m make me more most much my need no not now of on once one
    only or other our out over please re s she should show so some t tell than that the their
    them then there these they this those to too up us use used using ve very want was way we
    were what when where which while who why will with would you your
    в для и из как мне мой на не по пожалуйста помоги что это я \u043e \u0441
"""
_STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())
# These are found inside a run, so one may be a part of a longer word. It then only weighs less.
_UNSPACED_STOP_WORD_TEXT = """
    为什么 怎么办 怎么样 怎么 怎样 如何 什么 请问 帮我 给我 我想 我要 看看 一个 一下 这个 可以 方法
    為什麼 怎麼辦 怎麼樣 怎麼 怎樣 什麼 請問 幫我 給我 一個 這個 我 你 的 了 吗 嗎 呢 吧 请 請 把 是
    不 在 和 也 都 就 很
    해주세요 주세요 어떻게 알려줘 싶어요 해줘 하고 에 을 를 은 는
    อย่างไร ต้องการ ยังไง หน่อย ครับ ช่วย ความ อยาก การ ของ ฉัน ค่ะ ที่ และ ให้ ได้
"""
_UNSPACED_STOP_WORDS = re.compile("|".join(_UNSPACED_STOP_WORD_TEXT.split()))


def separate_words(text: str) -> str:
    """Prepare a skill's text for a tokenizer that needs spaces."""
    text = _normalise(text)
    if not text.isascii():
        for script in (*_SCRIPTS, _GRAMMAR):
            text = _as_groups(text, script)
    return text


def read_query(query: str, *, keeps_stop_words: bool) -> tuple[list[str], list[Term]]:
    """Return the words that are yet to be stemmed, and the terms that need no stemming."""
    text = _normalise(query).lower()
    stop_letters: set[int] = set()
    for match in () if keeps_stop_words else _UNSPACED_STOP_WORDS.finditer(text):
        stop_letters.update(range(*match.span()))
    terms = []
    for script in _SCRIPTS:
        terms += _groups_of_query(text, script, stop_letters)

    spaced = text
    for script in (*_SCRIPTS, _GRAMMAR):
        spaced = script.run.sub(" ", spaced)
    words = []
    for word in "".join(char if _is_in_a_word(char) else " " for char in spaced).split():
        if word in _STOP_WORDS and not keeps_stop_words:
            continue
        if _CYRILLIC_WORD.fullmatch(word):  # its ending changes with its place in the sentence
            stem = word[: -1 if len(word) < 6 else -2]
            terms.append(Term(stem, True, {stem: 1}))
        else:
            words.append(word)
    if not (words or terms):
        terms = _groups_of_query(text, _GRAMMAR, stop_letters)
    return words, terms


def _normalise(text: str) -> str:
    """Give each letter one form, and spell out `C++` and `C#`, whose signs a tokenizer drops."""
    text = re.sub(r"#(?<=\b[cCfF]#)", "sharp", text)
    text = re.sub(r"\+\+(?<=[cC]\+\+)", "pp", text)
    if text.isascii():
        return text
    # In pieces, since normalising a run of combining marks takes quadratic time.
    text = re.sub(r"[^\n ]{1,200}", lambda piece: unicodedata.normalize("NFKC", piece[0]), text)
    return _OPTIONAL_MARKS.sub("", text)


def _is_in_a_word(char: str) -> bool:
    return char.isalnum() or unicodedata.category(char).startswith("M")


def _as_groups(text: str, script: _Script) -> str:
    """A group starts at every letter, so a word that is shorter than a group is a prefix of one."""

    def split(run: re.Match[str]) -> str:
        groups = [run[0][start : start + script.group_size] for start in range(len(run[0]))]
        return f" {' '.join(groups)} "

    return script.run.sub(split, text)


def _groups_of_query(text: str, script: _Script, stop_letters: set[int]) -> list[Term]:
    """The groups of each run, and each shorter word that stands between two stop words."""
    spans = []
    for run in script.run.finditer(text):
        for start in range(run.start(), run.end() - script.group_size + 1):
            spans.append((start, start + script.group_size))
    masked = "".join(" " if place in stop_letters else char for place, char in enumerate(text))
    for word in script.run.finditer(masked):
        if len(word[0]) < script.group_size:
            spans.append(word.span())

    terms = []
    for start, end in spans:
        parts: dict[object, float] = {}
        for place in set(range(start, end)) - stop_letters:
            parts[place] = 1 / script.word_length
        if parts:
            terms.append(Term(text[start:end], end - start < script.group_size, parts))
    return terms
