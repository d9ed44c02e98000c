"""Writes the patch from one tree to another. Git is not run, so its settings have no effect.

A patch is UTF-8 with no carriage return, so that a conversion of its line ends can always be
undone. A file that has a carriage return is therefore written as binary data.
"""

import io
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillsync.content.tree import File, Tree
from skillsync.patches.parse import EXECUTABLE_MODE, FILE_MODE, blob_id, render_literal
from skillsync.patches.whitespace import render_notes

_CONTEXT_LINES = 3

_RUN_LENGTHS = (1, 4, 24)
_MAX_DEPTH = 6

_NOT_TEXT = re.compile("[\0\r\udc80-\udcff]")
_NO_BLOB = "0" * 40


class _Change(NamedTuple):
    """A range of old lines, and the range of new lines that replaces it."""

    old: range
    new: range


def unified_diff(old: Sequence[str], new: Sequence[str], lines_before: int = 0) -> Iterator[str]:
    """Yield the hunks of a unified diff, in nearly linear time. difflib can take minutes.

    As in patience diff, lines that occur once on each side are anchors that align the two texts.
    Where there are none, as in a table of small numbers, runs of lines that occur once are used.
    A stretch with no anchor is replaced whole. `lines_before` is added to every line number.
    """
    hunk: list[_Change] = []
    for change in _find_changes(old, new, _Change(range(len(old)), range(len(new))), _MAX_DEPTH):
        if hunk and change.old.start - hunk[-1].old.stop > 2 * _CONTEXT_LINES:
            yield from _render_hunk(old, new, hunk, lines_before)
            hunk = []
        hunk.append(change)
    if hunk:
        yield from _render_hunk(old, new, hunk, lines_before)


def render_patch(upstream: Tree, patched: Tree) -> bytes:
    old, new = upstream.by_path(), patched.by_path()
    lines: list[str] = []
    for _, path in upstream.listing.differences(patched.listing):
        lines += _render_section(path, old.get(path), new.get(path))
    diff = "".join(lines)
    return (diff + render_notes(diff)).encode()


def _render_hunk(
    old: Sequence[str], new: Sequence[str], changes: list[_Change], offset: int
) -> Iterator[str]:
    first, last = changes[0], changes[-1]
    before = min(_CONTEXT_LINES, first.old.start)
    after = min(_CONTEXT_LINES, len(old) - last.old.stop)
    old_span = _line_range(offset + first.old.start - before, offset + last.old.stop + after)
    new_span = _line_range(offset + first.new.start - before, offset + last.new.stop + after)
    yield f"@@ -{old_span} +{new_span} @@"
    position = first.old.start - before
    for change in changes:
        yield from (f" {line}" for line in old[position : change.old.start])
        yield from (f"-{old[number]}" for number in change.old)
        yield from (f"+{new[number]}" for number in change.new)
        position = change.old.stop
    yield from (f" {line}" for line in old[position : position + after])


def _line_range(start: int, stop: int) -> str:
    if stop - start == 1:
        return str(stop)
    return f"{start + 1 if stop > start else start},{stop - start}"


def _find_changes(
    old: Sequence[str], new: Sequence[str], change: _Change, depth: int
) -> Iterator[_Change]:
    change = _trim_equal_lines(old, new, change)
    anchors = _find_anchors(old, new, change) if depth and change.old and change.new else []
    if not anchors:
        if change.old or change.new:
            yield change
        return
    old_start, new_start = change.old.start, change.new.start
    for old_index, new_index in [*anchors, (change.old.stop, change.new.stop)]:
        if old_index > old_start or new_index > new_start:
            between = _Change(range(old_start, old_index), range(new_start, new_index))
            yield from _find_changes(old, new, between, depth - 1)
        old_start, new_start = old_index + 1, new_index + 1


def _trim_equal_lines(old: Sequence[str], new: Sequence[str], change: _Change) -> _Change:
    old_lines, new_lines = change
    shorter = min(len(old_lines), len(new_lines))
    head = tail = 0
    while head < shorter and old[old_lines.start + head] == new[new_lines.start + head]:
        head += 1
    while head + tail < shorter and old[old_lines[-1 - tail]] == new[new_lines[-1 - tail]]:
        tail += 1
    return _Change(old_lines[head : len(old_lines) - tail], new_lines[head : len(new_lines) - tail])


def _find_anchors(old: Sequence[str], new: Sequence[str], change: _Change) -> list[tuple[int, int]]:
    """Return the positions of pairs of equal lines, in rising order on both sides."""
    best: list[tuple[int, int]] = []
    for length in _RUN_LENGTHS:
        in_old = _unique_runs(old, change.old, length)
        in_new = _unique_runs(new, change.new, length)
        pairs = []
        for run, old_index in in_old.items():
            new_index = in_new.get(run)
            if new_index is not None and old[old_index] == new[new_index]:  # hashes can collide
                pairs.append((old_index, new_index))
        chain = _longest_chain(pairs)
        if len(chain) > len(best):
            best = chain
        if len(best) * 10 >= min(len(change.old), len(change.new)):
            break
    return best


def _unique_runs(lines: Sequence[str], within: range, length: int) -> dict[int, int]:
    """Map the hash of each run of `length` lines that occurs only once to where it starts."""
    shifted = (lines[within.start + shift : within.stop] for shift in range(length))
    runs = list(map(hash, zip(*shifted, strict=False)))
    counts = Counter(runs)
    return {run: start for start, run in enumerate(runs, within.start) if counts[run] == 1}


def _longest_chain(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Return the longest subsequence of the sorted pairs in which the second numbers rise too."""
    lowest_ends: list[int] = []
    positions = []
    for _, second in pairs:
        position = bisect_left(lowest_ends, second)
        lowest_ends[position : position + 1] = [second]
        positions.append(position)
    chain = []
    wanted = len(lowest_ends) - 1
    for pair, position in zip(reversed(pairs), reversed(positions), strict=True):
        if position == wanted:
            chain.append(pair)
            wanted -= 1
    return chain[::-1]


def _render_section(path: str, old: File | None, new: File | None) -> Iterator[str]:
    yield f"diff --git a/{path} b/{path}\n"
    if old and new and old.executable != new.executable:
        yield f"old mode {_mode(old)}\nnew mode {_mode(new)}\n"
    elif old and not new:
        yield f"deleted file mode {_mode(old)}\n"
    elif new and not old:
        yield f"new file mode {_mode(new)}\n"

    before, after = old.data if old else b"", new.data if new else b""
    if before == after:
        return
    if any(_NOT_TEXT.search(_decoded(data)) for data in (before, after)):
        ids = (blob_id(file.data) if file else _NO_BLOB for file in (old, new))
        yield f"index {'..'.join(ids)}\nGIT binary patch\n"
        yield from render_literal(after)
        yield from render_literal(before)
        return
    # There is no `index` line, so that git can merge two people's changes to one patch.
    end = "\t\n" if " " in path else "\n"
    yield f"--- a/{path}{end}" if old else "--- /dev/null\n"
    yield f"+++ b/{path}{end}" if new else "+++ /dev/null\n"
    for line in unified_diff(_split_lines(before), _split_lines(after)):
        if line.startswith("@"):
            yield f"{line}\n"
        else:
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _mode(file: File) -> str:
    return EXECUTABLE_MODE if file.executable else FILE_MODE


def _split_lines(data: bytes) -> list[str]:
    return io.StringIO(_decoded(data), newline="\n").readlines()


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
