"""Writes the patch from one tree to another. Git is not run, so its settings have no say.

A patch is UTF-8 with no carriage return, so that converting its line ends can always be undone.
A file that has one is therefore written as binary data.
"""

import io
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillsync.content.tree import File, Tree
from skillsync.patches.parse import EXECUTABLE_MODE, FILE_MODE, blob_id, render_literal

# JOINED content.linediff:
# A unified diff in nearly linear time, where difflib can take minutes.
#
# Lines that occur once on each side anchor the two, as in patience diff. Where no line does, as
# in a table of small numbers, runs of lines that occur once do. What has no anchor is replaced.

CONTEXT = 3

_RUN_LENGTHS = (1, 4, 24)
_MAX_DEPTH = 6


class _Gap(NamedTuple):
    """Lines of the old text that give way to lines of the new."""

    old: range
    new: range


def unified_diff(old: Sequence[str], new: Sequence[str], lines_before: int = 0) -> Iterator[str]:
    hunk: list[_Gap] = []
    for gap in _gaps(old, new, _Gap(range(len(old)), range(len(new))), _MAX_DEPTH):
        if hunk and gap.old.start - hunk[-1].old.stop > 2 * CONTEXT:
            yield from _hunk(old, new, hunk, lines_before)
            hunk = []
        hunk.append(gap)
    if hunk:
        yield from _hunk(old, new, hunk, lines_before)


def _hunk(old: Sequence[str], new: Sequence[str], gaps: list[_Gap], offset: int) -> Iterator[str]:
    first, last = gaps[0], gaps[-1]
    before, after = min(CONTEXT, first.old.start), min(CONTEXT, len(old) - last.old.stop)
    old_span = _span(offset + first.old.start - before, offset + last.old.stop + after)
    new_span = _span(offset + first.new.start - before, offset + last.new.stop + after)
    yield f"@@ -{old_span} +{new_span} @@"
    position = first.old.start - before
    for gap in gaps:
        yield from (f" {line}" for line in old[position : gap.old.start])
        yield from (f"-{old[number]}" for number in gap.old)
        yield from (f"+{new[number]}" for number in gap.new)
        position = gap.old.stop
    yield from (f" {line}" for line in old[position : position + after])


def _span(start: int, stop: int) -> str:
    if stop - start == 1:
        return str(stop)
    return f"{start + 1 if stop > start else start},{stop - start}"


def _gaps(old: Sequence[str], new: Sequence[str], gap: _Gap, depth: int) -> Iterator[_Gap]:
    gap = _trimmed(old, new, gap)
    anchors = _anchors(old, new, gap) if depth and gap.old and gap.new else []
    if not anchors:
        if gap.old or gap.new:
            yield gap
        return
    old_start, new_start = gap.old.start, gap.new.start
    for old_at, new_at in [*anchors, (gap.old.stop, gap.new.stop)]:
        if old_at > old_start or new_at > new_start:
            between = _Gap(range(old_start, old_at), range(new_start, new_at))
            yield from _gaps(old, new, between, depth - 1)
        old_start, new_start = old_at + 1, new_at + 1


def _trimmed(old: Sequence[str], new: Sequence[str], gap: _Gap) -> _Gap:
    most = min(len(gap.old), len(gap.new))
    head = 0
    while head < most and old[gap.old.start + head] == new[gap.new.start + head]:
        head += 1
    tail = 0
    while head + tail < most and old[gap.old.stop - 1 - tail] == new[gap.new.stop - 1 - tail]:
        tail += 1
    return _Gap(gap.old[head : len(gap.old) - tail], gap.new[head : len(gap.new) - tail])


def _anchors(old: Sequence[str], new: Sequence[str], gap: _Gap) -> list[tuple[int, int]]:
    """Pairs of equal lines, in order on both sides."""
    best: list[tuple[int, int]] = []
    for length in _RUN_LENGTHS:
        in_old, in_new = _unique_runs(old, gap.old, length), _unique_runs(new, gap.new, length)
        pairs = [(at, in_new[run]) for run, at in in_old.items() if run in in_new]
        chain = _longest_chain([(a, b) for a, b in pairs if old[a] == new[b]])  # hashes can clash
        if len(chain) > len(best):
            best = chain
        if len(best) * 10 >= min(len(gap.old), len(gap.new)):
            break
    return best


def _unique_runs(lines: Sequence[str], within: range, length: int) -> dict[int, int]:
    """Where each run of lines that occurs once starts, by its hash."""
    shifted = (lines[within.start + shift : within.stop] for shift in range(length))
    runs = list(map(hash, zip(*shifted, strict=False)))
    counts = Counter(runs)
    return {run: at for at, run in enumerate(runs, within.start) if counts[run] == 1}


def _longest_chain(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The most pairs whose second numbers rise, as their first numbers do."""
    lowest_ends: list[int] = []
    places = []
    for _, second in pairs:
        place = bisect_left(lowest_ends, second)
        lowest_ends[place : place + 1] = [second]
        places.append(place)
    chain = []
    wanted = len(lowest_ends) - 1
    for pair, place in zip(reversed(pairs), reversed(places), strict=True):
        if place == wanted:
            chain.append(pair)
            wanted -= 1
    return chain[::-1]


_NOT_TEXT = re.compile("[\0\r\udc80-\udcff]")
_NO_BLOB = "0" * 40


def render_patch(upstream: Tree, patched: Tree) -> bytes:
    old, new = upstream.by_path(), patched.by_path()
    paths = [path for _, path in upstream.listing.differences(patched.listing)]
    lines = (line for path in paths for line in _section(path, old.get(path), new.get(path)))
    return "".join(lines).encode()


def _section(path: str, old: File | None, new: File | None) -> Iterator[str]:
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
    # With no `index` line, git can merge two people's changes to one patch.
    end = "\t\n" if " " in path else "\n"
    yield f"--- a/{path}{end}" if old else "--- /dev/null\n"
    yield f"+++ b/{path}{end}" if new else "+++ /dev/null\n"
    for line in unified_diff(_lines(before), _lines(after)):
        if line.startswith("@"):
            yield f"{line}\n"
        else:
            yield line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"


def _mode(file: File) -> str:
    return EXECUTABLE_MODE if file.executable else FILE_MODE


def _lines(data: bytes) -> list[str]:
    return io.StringIO(_decoded(data), newline="\n").readlines()


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
