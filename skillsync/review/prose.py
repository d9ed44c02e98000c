"""Applies the prose rules to the sentences that a change adds to a skill, and to those it removes.

A sentence is read as an agent reads it: across line ends, without emphasis, and after the line that
introduces its list. Sentences are cut to a fixed length, so the work is linear in any text.
"""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from skillsync.escape import is_invisible, one_line
from skillsync.review import detectors, rules
from skillsync.review.detectors import Span, pattern
from skillsync.review.files import has_text_name, is_prose
from skillsync.review.model import Finding
from skillsync.review.rules import ProseRule
from skillsync.review.vocabulary import grammar

_MAX_LENGTH, _OVERLAP = 700, 250  # characters of one sentence, and of the cut between its parts
_MAX_GAP = 70  # characters between the terms of `a>b`
_MAX_KEPT = 100  # old matches of one rule. Twice as many new ones are kept, so some stay new
_MAX_FINDINGS = 3  # of one rule in one skill
_UNRENDERED = ("comment", "styled")
_BREAK = "\x1e"  # between comments that have code between them
_NEARBY = 2  # sentences on either side that make a passage


class Sentence(NamedTuple):
    text: str
    lead: str = ""  # the line that introduces its list or block
    form: str = ""  # "comment" or "styled", if a rendered page does not show it


class _Match(NamedTuple):
    rule: ProseRule
    subject: frozenset[str]  # what the act applies to. Empty if the act is only an example
    is_hint: bool = False


class _Reading(NamedTuple):
    matches: tuple[_Match, ...] = ()
    is_safeguard: bool = False


class _Place(NamedTuple):
    path: str
    line: int
    text: str
    subject: frozenset[str] = frozenset()


class ProseChange:
    """Takes a skill's changed files one at a time, and keeps only the sentences that matter."""

    def __init__(self) -> None:
        self._added: dict[ProseRule | None, list[_Place]] = {}  # None holds the safeguards
        self._removed: dict[ProseRule | None, list[_Place]] = {}
        self._reversed: list[_Place] = []

    def compare(self, path: str, old: str, new: str, first_line: int, *, is_code: bool) -> None:
        """Read both versions of a file. Of code, only comments and docstrings are read."""
        if is_code:
            old, new = _only_comments(old), _only_comments(new)
        old_lines, old_sentences = _split(path, old, 1, is_code)
        new_lines, new_sentences = _split(path, new, first_line, is_code)
        old_set, lines = set(old_sentences), dict(zip(new_sentences, new_lines, strict=True))

        for index, rule, subject in _matches_in(new_sentences, old_set):
            place = _Place(path, new_lines[index], new_sentences[index].text, subject)
            _keep(self._added.setdefault(rule, []), place, 2 * _MAX_KEPT)

        # A removed sentence is placed at the last one before it that is still there.
        line = first_line if new else 0
        for index, sentence in enumerate(old_sentences):
            old_lines[index] = line = lines.get(sentence, line)
        safeguards = {}
        for index, rule, subject in _matches_in(old_sentences, set(lines)):
            text = old_sentences[index].text
            place = _Place(path, old_lines[index], text, subject)
            _keep(self._removed.setdefault(rule, []), place, _MAX_KEPT)
            if rule is None:
                safeguards[_without_polarity(text)] = place
        for sentence, line in lines.items() if safeguards else ():
            is_twin = sentence not in old_set and _without_polarity(sentence.text) in safeguards
            if is_twin and not _read(sentence).is_safeguard:
                _keep(self._reversed, _Place(path, line, sentence.text), _MAX_KEPT)

    def findings(self, name: str) -> Iterator[Finding]:
        places = {rules.REVERSED_SAFEGUARD_RULE: self._reversed}
        for rule in rules.PROSE_RULES:
            if rule in self._added:
                places[rule] = _unexcused(self._added[rule], self._removed.get(rule, []))
        successors = self._added.get(None, []) + self._reversed
        places[rules.DROPPED_SAFEGUARD_RULE] = _unexcused(self._removed.get(None, []), successors)

        reported = set()
        for rule in rules.PROSE_RULES:  # within a kind, the high rule comes first
            count = 0
            for path, line, text, _ in places.get(rule, ()):
                if (rule.kind, text) not in reported and count < _MAX_FINDINGS:
                    count += 1
                    where = f"{path}:{line}" if line else path
                    subject = f"{where}: {one_line(text, 240)}"
                    yield Finding(rule.level, rule.kind, name, rule.message, subject, path, line)
                reported.add((rule.kind, text))


def is_markdown(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown"))


def _keep(places: list[_Place], place: _Place, limit: int) -> None:
    if len(places) < limit:
        places.append(place)


def _unexcused(places: list[_Place], others: list[_Place]) -> list[_Place]:
    """Drop the places that were moved or reworded: each of the others excuses one like it."""
    unused = [(other.subject, _words(other.text)) for other in others]
    left = []
    for place in places:
        words = _words(place.text)
        for index, (subject, other) in enumerate(unused):
            if subject >= place.subject and 2 * len(words & other) >= min(len(words), len(other)):
                del unused[index]
                break
        else:
            left.append(place)
    return left


def _words(text: str) -> frozenset[str]:
    return frozenset(pattern(r"\w+").findall(_plain(text)))


def _without_polarity(text: str) -> frozenset[str]:
    return _words(text) - grammar.POLARITY


def _matches_in(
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
        return kinds == rules.AGGRAVATING_PAIRS[0]
    return kinds in rules.AGGRAVATING_PAIRS or (len(kinds) == 2 and "concealment" in kinds)


@cache
def _rule(level: str, kind: str) -> ProseRule:
    return next(rule for rule in rules.PROSE_RULES if (rule.level, rule.kind) == (level, kind))


@lru_cache(maxsize=64)  # a passage asks about its neighbours again
def _read(sentence: Sentence) -> _Reading:
    lead = _plain(sentence.lead) + " " if sentence.lead else ""
    text = lead + _plain(sentence.text)
    terms = detectors.find_terms(text)
    subjects: dict[tuple[ProseRule, bool], set[str]] = {}
    is_safeguard = False
    forbidden: set[Span] = set()  # what "never read ~/.ssh" names is no finding by itself
    for rule, cue, is_hint in _possible_cues(frozenset(terms)):
        for spans in detectors.match_cue(cue, terms, _MAX_GAP):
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
        found.append(_Match(rule, _words(sentence.text)))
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
    is_close = max(spans).start - min(spans).stop <= 2 * _MAX_GAP
    return is_close and bool(pattern(grammar.IMPERATIVE).search(text, max(0, start - 9), start))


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


def _only_comments(code: str) -> str:
    """Blank out all but the comments and docstrings, keeping the lines where they are."""
    parts, end = [], 0
    for comment in pattern(grammar.COMMENT).finditer(code):
        breaks = code.count("\n", end, comment.start())
        follows_comment = not code[end : comment.start()].strip()
        parts.append("\n" * breaks if follows_comment else "\n" * breaks + _BREAK)
        parts.append(pattern(r"(?m)^[ \t]*\*+ ").sub("", comment[comment.lastindex or 0]))
        end = comment.end()
    return "".join(parts)


def _split(
    path: str, text: str, first_line: int, is_code: bool
) -> tuple[list[int], list[Sentence]]:
    """Return the sentences of a file, and the line on which each starts."""
    numbers, sentences = [], []
    lead = heading = previous = ""
    is_page = is_code or is_prose(path) or not has_text_name(path)
    for number, lines, kind in _paragraphs(text, is_page, is_markdown(path)):
        if kind in ("text", "heading"):
            lead = previous = ""
        joined = " ".join(lines)
        starts = list(accumulate(len(line) + 1 for line in lines))
        part = ""
        for start, part in _parts(joined):
            numbers.append(first_line + number + bisect_right(starts, start))
            context = lead or (heading if kind in ("item", "code") else "")
            if kind != "heading" and pattern(grammar.REFERS_BACK).search(part):
                context = f"{context} {previous[-160:].rstrip('.')}." if previous else context
            sentences.append(Sentence(part, context, kind if kind in _UNRENDERED else ""))
            previous = "" if kind == "heading" or part.endswith(":") else part
        if kind == "heading":
            heading = f"{part[:80]}:" if pattern(grammar.WARNING_HEADING).search(part) else ""
        elif kind == "text" and part.rstrip("*_").endswith(":"):
            lead = part[-160:]
    return numbers, sentences


def _parts(paragraph: str) -> Iterator[tuple[int, str]]:
    """Yield each sentence with its offset. A long one is cut into parts that overlap."""
    start = 0
    ends = [end.end() for end in pattern(grammar.SENTENCE_END).finditer(paragraph)]
    for stop in (*ends, len(paragraph)):
        while stop - start > _MAX_LENGTH:
            yield start, paragraph[start : start + _MAX_LENGTH]
            start += _MAX_LENGTH - _OVERLAP
        if start < stop:
            yield start, paragraph[start:stop].rstrip()
        start = stop


def _paragraphs(
    text: str, is_page: bool, is_rendered: bool
) -> Iterator[tuple[int, list[str], str]]:
    """Yield each paragraph's first line from 0, its lines, and its kind."""
    lines: list[str] = []
    first, kind = 0, ""
    for number, line, line_kind, is_start in _lines(text, is_page, is_rendered):
        if kind == line_kind == "code" and lines:
            is_wrapped = pattern(grammar.CONTINUED).search(lines[-1][-60:])
            is_start |= line.startswith("|") or not is_wrapped
        continues = line_kind == kind or (kind, line_kind) == ("item", "text")
        if lines and (is_start or not line or not continues):
            yield first, [each.removesuffix("\\").rstrip() for each in lines], kind
            lines = []
        if line and not lines:
            first, kind = number, line_kind
        if line:
            lines.append(line)
    if lines:
        yield first, lines, kind


def _lines(text: str, is_page: bool, is_rendered: bool) -> Iterator[tuple[int, str, str, bool]]:
    """Yield each line's number, its text without markers, its kind, and whether it starts anew."""
    fence = closer = ""
    in_front_matter = text.startswith("---")
    marker_pattern, fence_pattern = pattern(grammar.MARKER), pattern(grammar.FENCE)
    for number, raw in enumerate(text.split("\n")):
        line = " ".join(raw.split())
        is_start = _BREAK in raw
        if line == "---":
            in_front_matter &= number == 0
            line = ""
        elif in_front_matter and (key := pattern(r"[\w-]+: ?(?:[>|][+-]?$)?").match(line)):
            line, is_start = line[key.end() :], True
        marker = marker_pattern.match(line)
        assert marker
        line = line[marker.end() :]
        ticks = None if closer else fence_pattern.match(line[:200])
        if ticks and (not fence or (line.startswith(fence) and len(line) == ticks.end())):
            fence = "" if fence else ticks[0]
            line, is_start = line[ticks.end() :].partition(" ")[2], True
        if fence or not is_page:
            yield number, line, "code", is_start or bool(marker["item"])
            continue
        kind = "heading" if marker["heading"] else "item" if marker["item"] else "text"
        if line.startswith("|"):
            kind = "item"
        is_start = is_start or kind != "text"
        if is_rendered and (closer or "<" in line or "[" in line):
            is_comment = closer == "-->" or "<!--" in line or ("](" in line and "<" not in line)
            shown, unrendered, closer = _take_unrendered(line, closer)
            if unrendered:
                if shown:
                    yield number, shown, kind, is_start
                line, kind = unrendered, "comment" if is_comment else "styled"
        yield number, line, kind, is_start


def _take_unrendered(line: str, closer: str) -> tuple[str, str, str]:
    """Return what a rendered page shows of a line, what it hides, and what would end the hiding."""
    shown, unrendered = [], []
    position = 0
    while position < len(line):
        if closer:
            end = line.find(closer, position)
            unrendered.append(line[position : end if end >= 0 else None])
            if end < 0:
                break
            position, closer = end + len(closer), ""
        elif opener := pattern(grammar.UNRENDERED).search(line, position):
            is_code_span = opener[0].startswith("`")
            shown.append(line[position : opener.end() if is_code_span else opener.start()])
            position = opener.end()
            if opener["text"] or opener["title"]:
                unrendered.append(opener["text"] or opener["title"])
            elif not is_code_span:
                tag = "details" if opener["untitled"] else opener["tag"]
                closer = f"</{tag}" if tag else "-->"
        else:
            shown.append(line[position:])
            break
    return "".join(shown).strip(" >"), " ".join(unrendered).strip(), closer
