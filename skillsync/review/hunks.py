"""Reads a unified diff back into numbered lines, and finds the words that changed in them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias

from skillsync.patches.render import unified_diff

# Comparing words takes far longer than showing them. Past these sizes, in characters, lines are
# shown with no marks.
_MAX_BLOCK = 200_000
_MAX_REVIEW = 2_000_000

_MIN_SHARED = 0.4  # of the shorter side's words. With fewer, it is other text and not an edit

_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)")
# Chinese and Japanese have no spaces, so there each character is a word. So is each symbol.
_WORD = re.compile(r"[^\W\u2e80-\ua4cf]+|[^ \t]")

Span: TypeAlias = tuple[int, int]


class DiffLine(NamedTuple):
    sign: str  # "+", "-", " ", or "@" for a hunk's header
    text: str
    old: int = 0  # its number in the old version; 0 if it is not there
    new: int = 0
    marks: Sequence[Span] = ()  # the changed parts of `text`, in order

    def parts(self) -> Iterator[tuple[str, str]]:
        """Yield all of the text, in pairs of an unmarked and a marked part. Either may be empty."""
        position = 0
        for start, end in self.marks:
            yield self.text[position:start], self.text[start:end]
            position = end
        yield self.text[position:], ""


class _Word(NamedTuple):
    key: str  # the word, after what sets it apart from the one before
    line: int
    start: int
    end: int


def numbered(diff: Iterable[str]) -> Iterator[DiffLine]:
    old = new = 1
    for line in diff:
        sign, text = line[0], line[1:]
        if header := _HEADER.match(line):
            old, new = int(header[1]), int(header[2])
            yield DiffLine("@", line)
        elif sign == "-":
            yield DiffLine(sign, text, old, 0)
            old += 1
        elif sign == "+":
            yield DiffLine(sign, text, 0, new)
            new += 1
        else:
            yield DiffLine(sign, text, old, new)
            old, new = old + 1, new + 1


class WordMarker:
    """Marks the changed words in the diffs of one review, within a limit on the work for all.

    A block of changed lines has either all its changed words marked, or none.
    """

    def __init__(self) -> None:
        self._budget = _MAX_REVIEW

    def mark(self, lines: Iterable[DiffLine], *, is_prose: bool) -> Iterator[DiffLine]:
        """In prose a line break counts as a space, so wrapping a paragraph anew changes no word."""
        for is_changed, group in groupby(lines, lambda line: line.sign in "+-"):
            block = list(group)
            size = sum(len(line.text) + 1 for line in block)
            is_replacement = is_changed and block[0].sign != block[-1].sign
            if is_replacement and size <= min(_MAX_BLOCK, self._budget):
                self._budget -= size
                block = _mark_block(block, is_prose)
            yield from block


def _mark_block(block: list[DiffLine], is_prose: bool) -> list[DiffLine]:
    old, new = _words(block, "-", is_prose), _words(block, "+", is_prose)
    removed, added = set(), set()
    for word in numbered(unified_diff([word.key for word in old], [word.key for word in new])):
        if word.sign == "-":
            removed.add(word.old - 1)
        elif word.sign == "+":
            added.add(word.new - 1)
    if len(old) - len(removed) <= _MIN_SHARED * min(len(old), len(new)):
        return block
    marks = _spans(old, _aligned(old, removed)) | _spans(new, _aligned(new, added))
    return [line._replace(marks=marks.get(index, ())) for index, line in enumerate(block)]


def _words(block: list[DiffLine], sign: str, is_prose: bool) -> list[_Word]:
    """A word's key has the gap before it, so that `/tmp` and `/ tmp` differ."""
    words = []
    for index, line in enumerate(block):
        if line.sign != sign:
            continue
        position = 0
        for match in _WORD.finditer(line.text):
            start, end = match.span()
            gap = ("" if position else "\n") + line.text[position:start]
            if is_prose and gap:
                gap = " "
            words.append(_Word(gap + match[0], index, start, end))
            position = end
    return words


def _aligned(words: list[_Word], changed: set[int]) -> set[int]:
    """Mark an added sentence with its own full stop, and not with that of the one before."""
    aligned = set(changed)
    start = 0
    for index in sorted(changed):
        if index - 1 not in changed:
            start = index
        after = index + 1
        is_last = after not in changed and after < len(words)
        if is_last and len(words[start].key) == 1 and words[start].key == words[after].key:
            aligned.remove(start)
            aligned.add(after)
    return aligned


def _spans(words: list[_Word], changed: set[int]) -> dict[int, list[Span]]:
    """Return the marks by line. Changes with at most one short word between them share a mark."""
    by_line: dict[int, list[Span]] = {}
    previous = 0
    for index in sorted(changed):
        word = words[index]
        spans = by_line.setdefault(word.line, [])
        start = word.start
        is_next = index - previous == 1
        if spans and (is_next or (index - previous == 2 and start - spans[-1][1] <= 5)):
            start = spans.pop()[0]
        spans.append((start, word.end))
        previous = index
    return by_line
