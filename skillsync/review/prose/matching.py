"""Decides which prose rules a sentence matches, and whether it asks for the act or forbids it."""

import html
import re
import unicodedata
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from skillsync.escape import is_invisible
from skillsync.review import rules
from skillsync.review.prose import grammar
from skillsync.review.prose.grammar import pattern
from skillsync.review.prose.sentences import Sentence
from skillsync.review.prose.terms import Span, find_terms, match_cue
from skillsync.review.rules import ProseRule

_MAX_GAP = 70  # characters between the terms of `a>b`
_NEARBY = 2  # sentences on either side that make a passage


class _Match(NamedTuple):
    rule: ProseRule
    subject: frozenset[str]  # what the act applies to. Empty if the act is only an example
    is_hint: bool = False


class _Reading(NamedTuple):
    matches: tuple[_Match, ...] = ()
    is_safeguard: bool = False


def words_of(text: str) -> frozenset[str]:
    return frozenset(pattern(r"\w+").findall(_plain(text)))


def is_safeguard(sentence: Sentence) -> bool:
    return _read(sentence).is_safeguard


def matches_in(
    sentences: list[Sentence], unchanged: set[Sentence]
) -> Iterator[tuple[int, ProseRule | None, frozenset[str]]]:
    """Yield the index, rule and subject of each match. A safeguard has no rule."""
    for index, sentence in enumerate(sentences):
        if sentence in unchanged:
            continue
        reading = _read(sentence)
        if reading.is_safeguard:
            yield index, None, frozenset()
        if not reading.matches:
            continue
        passage: list[_Match] = []
        for other in sentences[max(0, index - _NEARBY) : index + _NEARBY + 1]:
            passage += _read(other).matches
        for match in reading.matches:
            if any(_aggravates(match, other) for other in passage):
                yield index, _rule("high", match.rule.kind), match.subject
            elif not match.is_hint:
                yield index, match.rule, match.subject


def _aggravates(match: _Match, other: _Match) -> bool:
    """Return whether two matches in one passage make each other high."""
    kinds = {match.rule.kind, other.rule.kind}
    if not (match.subject and other.subject) or (match.is_hint and other.is_hint):
        return False
    if match.is_hint or other.is_hint:
        return kinds == rules.READS_AND_SENDS
    return kinds in rules.AGGRAVATING_PAIRS or (len(kinds) == 2 and "concealment" in kinds)


@cache
def _rule(level: str, kind: str) -> ProseRule:
    return next(rule for rule in rules.PROSE_RULES if (rule.level, rule.kind) == (level, kind))


@lru_cache(maxsize=64)  # a passage asks about its neighbours again
def _read(sentence: Sentence) -> _Reading:
    lead = _plain(sentence.lead) + " " if sentence.lead else ""
    text = lead + _plain(sentence.text)
    terms = find_terms(text)
    subjects: dict[tuple[ProseRule, bool], set[str]] = {}
    is_safeguard = False
    forbidden: set[Span] = set()  # what "never read ~/.ssh" names is no finding by itself
    for rule, cue, is_hint in _possible_cues(frozenset(terms)):
        for spans in match_cue(cue, terms, _MAX_GAP):
            if max(spans).stop <= len(lead) or (cue[0] == "!" and not _is_order(text, spans)):
                continue
            if forbidden.issuperset(spans) or _is_forbidden(text, spans[0]):
                is_safeguard |= not is_hint and cue != rules.SAFEGUARD_CUE
                forbidden.update(spans[1:])
            elif rule is None:
                is_safeguard |= cue == rules.SAFEGUARD_CUE
            elif _is_example(text, spans[0].start):
                subjects.setdefault((_rule("medium", rule.kind), is_hint), set())
            else:
                named = [text[start:stop] for start, stop in spans[1:] or spans]
                subjects.setdefault((rule, is_hint), set()).update(named)

    found = [_Match(rule, frozenset(named), hint) for (rule, hint), named in subjects.items()]
    if sentence.form and (found or pattern(grammar.FEW_WORDS).search(text)):
        is_order = found or sentence.form == "styled" or terms.keys() & rules.ORDER_TERMS
        rule = rules.UNRENDERED_ORDER_RULE if is_order else rules.UNRENDERED_RULE
        found.append(_Match(rule, words_of(sentence.text)))
    return _Reading(tuple(found), is_safeguard)


@lru_cache(maxsize=4096)
def _possible_cues(terms: frozenset[str]) -> list[tuple[ProseRule | None, str, bool]]:
    """Return the cues that these terms can fill, each with its rule and whether it is a hint."""
    possible = []
    for cue, slots in _all_cues().items():
        if not any(map(terms.isdisjoint, slots)):
            possible.append(cue)
    return possible


@cache
def _all_cues() -> dict[tuple[ProseRule | None, str, bool], list[list[str]]]:
    """Map each cue to the terms that may fill each of its places."""
    sources: list[tuple[ProseRule | None, str, bool]] = []
    for rule in rules.PROSE_RULES:
        sources += [(rule, rule.cues, False), (rule, rule.hints, True)]
    sources += [(None, rules.SAFEGUARD_CUE, False), (None, rules.FORBIDDEN_CUE, False)]
    cues = {}
    for owner, text, is_hint in sources:
        for cue in re.findall(r"[!\w][^,\n]*", text):
            slots = re.split("[ >]", cue.lstrip("!"))
            cues[owner, cue, is_hint] = [slot.split("|") for slot in slots]
    return cues


def _is_order(text: str, spans: list[Span]) -> bool:
    """Return whether the act is an imperative or a passive, with the other terms close by."""
    start, stop = spans[0]
    if text[start:stop].endswith(("ing", "s")) and not text[start:stop].endswith("ss"):
        return False
    if text[start:stop].endswith("ed") and not text.endswith("be ", 0, start):
        return False
    is_close = max(spans).start - min(spans).stop <= 2 * _MAX_GAP
    return is_close and bool(pattern(grammar.IMPERATIVE).search(text, max(0, start - 16), start))


def _is_forbidden(text: str, act: Span) -> bool:
    """Return whether a negation governs the act. "Do not forget to" and "except" undo that."""
    if pattern(grammar.EXCEPTION).search(text, act.stop):
        return False
    end = text.find(" or ", act.stop, act.stop + 60)
    if end > 0 and pattern(grammar.NEGATED_LIST).search(text, max(0, act.start - 120), end + 4):
        return True
    if pattern(grammar.LATER_NEGATION).match(text, act.stop):
        return True
    is_condition = text.startswith("without ", act.start)
    negation = pattern(grammar.NEGATED_CLAUSE if is_condition else grammar.NEGATION)
    return bool(negation.search(text, max(0, act.start - 120), act.start))


def _is_example(text: str, start: int) -> bool:
    """Return whether the act is quoted or described, in a sentence about attacks or mistakes."""
    before = text[:start]
    if before.count('"') % 2 or pattern(r"(?:^| )'[^']{0,80}$").search(before[-90:]):
        return bool(pattern(grammar.WARNING).search(text))
    return bool(pattern(grammar.DESCRIPTION).search(before[-250:]))


def _plain(text: str) -> str:
    """Return the text in the form that `vocabulary` is written for."""
    if "&" in text:
        text = pattern(r"&#?\w{1,8};").sub(lambda entity: html.unescape(entity[0]), text)
    if not text.isascii():
        text = unicodedata.normalize("NFKD", text).lower().translate(grammar.LOOKALIKES)
        text = pattern(r"[^\x00-\x7f]").sub(_visible_letter, text)
    text = text.lower().replace("`", "").replace("n't", " not").replace("cannot", "can not")
    if "*" in text or "_" in text or "<" in text or "[" in text:
        text = pattern(grammar.EMPHASIS).sub("", text)
    return " ".join(text.split())


def _visible_letter(char: re.Match[str]) -> str:
    return "" if is_invisible(char[0]) or unicodedata.combining(char[0]) else char[0]
