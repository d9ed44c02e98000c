"""Shares a budget of bytes among diffs that do not all fit.

Skills take turns, so short diffs are shown whole and a huge one pushes nothing off the page.
"""

import html
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from skillsync.errors import count
from skillsync.escape import inert, one_line
from skillsync.review.model import LEVELS, FileChange, Group, SkillChange
from skillsync.review.rules import TEXT_RULES

# JOINED review.markup:
# The pieces of a Markdown review.
#
# Untrusted text appears only in code spans and fences, where there is no HTML, link or mention.

TABLE_HEAD = (
    "\n| Skill | Change | Revision | Published | Files | Lines |\n|---|---|---|---|---|---|\n"
)
DETAILS_END = "\n</details>\n"

_LONGEST_PATH = 1100


def finding_line(group: Group) -> str:
    level = "low" if group.level == "low" else f"**{group.level}**"
    skill = f" {code(group.skill)}" if group.skill else ""
    return f"- {level}{skill}: {group.words(code)}\n"


def unread_line(name: str, why: str) -> str:
    return f"- **unread**{f' {code(name)}' if name else ''}: {code(why)}\n"


def table_row(skill: SkillChange) -> str:
    dates = dict.fromkeys(x.published[:10] for x in (skill.old, skill.new) if x and x.published)
    name, revisions, lines = code(skill.name), _revisions(skill), _line_counts(skill)
    cells = (name, skill.status, revisions, " → ".join(dates), str(len(skill.files)), lines)
    # A table is cut at each `|` before its code spans are read.
    return f"| {' | '.join(cell.replace('|', '<U+007C>') for cell in cells)} |\n"


def details_start(skill: SkillChange, *, brief: bool = False) -> str:
    """When `brief`, the lock's facts are left to the findings and the diff."""
    name = html.escape(inert(one_line(skill.name, 300)))
    totals = f"{count(len(skill.files), 'file')}, {_line_counts(skill)}"
    level = " (high)" if skill.has_high_finding else ""
    start = f"\n<details><summary><code>{name}</code>{level}: {totals}</summary>\n\n"
    if brief:
        return f"{start}{_revisions(skill)}\n" if skill.old and skill.new else start
    for key, values in skill.changed_facts():
        start += f"- {key}: {' → '.join(code(value, 1100) for value in values)}\n"
    return start


def file_title(file: FileChange) -> str:
    # Our own notes are plain words, but that of a rename holds a path.
    note = file.note if re.fullmatch(r"[a-zA-Z, ]*", file.note) else code(file.note, _LONGEST_PATH)
    return f"\n{code(file.path, _LONGEST_PATH)} {file.status}{f' ({note})' if note else ''}\n"


def diff_block(lines: Sequence[str]) -> str:
    """The lines must be inert."""
    fence = _fence_for(lines)
    return "\n".join(["", f"{fence}diff", *lines, fence, ""]) if lines else ""


def size_around(lines: Iterable[str]) -> int:
    """The most that `diff_block` adds to any of these lines and their line ends."""
    return 2 * len(_fence_for(lines)) + len("\ndiff\n\n")


def code(text: str, most: int = 300) -> str:
    text = inert(one_line(text, most))
    ticks = "`" * (_longest_backticks(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}"


def size(text: str) -> int:
    return len(text.encode())


def _revisions(skill: SkillChange) -> str:
    entries = filter(None, (skill.old, skill.new))
    revisions = " → ".join(code(entry.short_revision, 40) for entry in entries)
    return f"[{revisions}]({url})" if (url := skill.compare_url) else revisions


def _line_counts(skill: SkillChange) -> str:
    return f"+{skill.lines('+'):,} -{skill.lines('-'):,}"


def _fence_for(lines: Iterable[str]) -> str:
    return "`" * max(3, max(map(_longest_backticks, lines), default=0) + 1)


def _longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


_TURN = 700  # bytes
_LEAD_IN = 300  # characters
_COMMENT = re.compile(r"\+\s*(#|//|/?\*|$)")
_NOTE = 36  # bytes for a line that says how much is left out
# Files with a high finding, those with a medium one, other files, and removed ones.
_HIGH, _MEDIUM, _OTHER, _REMOVED = _TIERS = range(4)


class _FileExcerpt:
    """Some adjoining lines of a diff. They grow down from near its most telling line, then up."""

    def __init__(self, file: FileChange, rank: int, longest_line: int) -> None:
        self.file = file
        self.tier = _REMOVED if file.status == "removed" else min(rank, _OTHER)
        self.is_started = False
        self.is_flagged = False
        self._telling = _first_addition(file)
        if self.tier == _HIGH and (line := _line_of_a_finding(file)):
            self._telling, self.is_flagged = line, True
        self.start = self.stop = _lead_in(file, self._telling)
        self._longest_line = longest_line

    @cached_property
    def lines(self) -> list[str]:
        return [inert(_clipped(line, self._longest_line)) for line in self.file.diff]

    @property
    def is_whole(self) -> bool:
        return self.is_started and self.stop - self.start == len(self.file.diff)

    @property
    def changed_lines(self) -> int:
        return sum(line[0] in "+-" for line in self.file.diff[self.start : self.stop])

    def grow(self, turn: int, room: int) -> int:
        """Take about `turn` bytes, the telling line among them. Return the cost: 0 if too high."""
        start, stop, cost = self.start, self.stop, 0
        if not self.is_started:
            cost = size(file_title(self.file))
            cost += size_around(self.lines) + 2 * _NOTE if self.lines else 0
        while stop - start < len(self.lines) and (cost < turn or stop <= self._telling):
            at = stop if stop < len(self.lines) else start - 1
            if cost + size(self.lines[at]) + 1 > room:
                break
            start, stop = min(start, at), max(stop, at + 1)
            cost += size(self.lines[at]) + 1
        if self.lines and not self.is_started and stop - start == len(self.lines):
            cost -= 2 * _NOTE
        if cost > room or (self.lines and stop <= self._telling):
            return 0
        self.start, self.stop, self.is_started = start, stop, True
        return cost

    def render(self) -> str:
        lines = self.lines[self.start : self.stop]
        if self.start:
            lines.insert(0, f"@@ {count(self.start, 'earlier line')} @@")
        if rest := len(self.lines) - self.stop:
            lines.append(f"@@ {count(rest, 'more line')} @@")
        return file_title(self.file) + diff_block(lines)


class Excerpt:
    """The part of one skill's diff that has been given room."""

    def __init__(self, skill: SkillChange, longest_line: int) -> None:
        self.skill = skill
        self.is_started = False
        ranks: dict[str, int] = {}
        for finding in skill.findings:
            rank = LEVELS.index(finding.level)
            ranks[finding.path] = min(rank, ranks.get(finding.path, rank))
        # A finding on the pin, such as a changed source, is one on every file.
        files = (
            _FileExcerpt(
                file, min(ranks.get(file.path, _OTHER), ranks.get("", _OTHER)), longest_line
            )
            for file in skill.files
        )
        self._files = sorted(files, key=lambda x: (x.tier, not x.file.diff, not x.is_flagged))
        self._waiting = [deque(x for x in self._files if x.tier == tier) for tier in _TIERS]

    @property
    def changed_lines(self) -> int:
        return sum(file.changed_lines for file in self._files)

    def waits_in(self, tier: int) -> bool:
        return bool(self._waiting[tier])

    def begin(self, turn: int, room: int) -> int:
        """Show the start of the weightiest file that has a diff."""
        first = next((file for file in self._files if file.file.diff), None)
        return self._grow(first, turn, room) if first else 0

    def take_turn(self, tier: int, room: int) -> int:
        waiting = self._waiting[tier]
        while waiting and waiting[0].is_whole:
            waiting.popleft()
        cost = self._grow(waiting[0], _TURN, room) if waiting else 0
        waiting.rotate(-1)
        return cost

    def render(self) -> str:
        shown = [file.render() for file in self._files if file.is_started]
        if rest := len(self._files) - len(shown):
            shown.append(f"\n_{count(rest, 'more file')} not shown._\n")
        return "".join([self._start, *shown, DETAILS_END])

    @cached_property
    def _start(self) -> str:
        return details_start(self.skill, brief=True)

    def _grow(self, file: _FileExcerpt, turn: int, room: int) -> int:
        frame = 0 if self.is_started else size(self._start + DETAILS_END) + _NOTE
        if cost := file.grow(turn - frame, room - frame):
            self.is_started = True
            return frame + cost
        return 0


class Excerpts:
    def __init__(self, skills: Sequence[SkillChange], limit: int) -> None:
        high = sum(skill.has_high_finding for skill in skills)
        longest_line = max(120, min(2000, limit // (5 * high + 1)))
        self._all = [Excerpt(skill, longest_line) for skill in skills]

    def __iter__(self) -> Iterator[Excerpt]:
        return iter(self._all)

    def begin_high(self, room: int) -> int:
        """Show some diff of each skill that has a high finding. Return the bytes used."""
        high = [excerpt for excerpt in self if excerpt.skill.has_high_finding]
        used = 0
        for excerpt in high:
            used += excerpt.begin(min(2 * _TURN, room // (2 * len(high))), room - used)
        return used

    def fill(self, room: int) -> int:
        """Each tier leaves a third of the room to those below it, and later gets what is over."""
        used = 0
        for tier in _TIERS:
            used += self._fill_tier(tier, (room - used) * 2 // 3)
        for tier in _TIERS:
            used += self._fill_tier(tier, room - used)
        return used

    def _fill_tier(self, tier: int, room: int) -> int:
        used = 0
        in_tier = (excerpt for excerpt in self if excerpt.waits_in(tier))
        waiting = deque(sorted(in_tier, key=lambda excerpt: excerpt.is_started))  # unseen first
        while waiting:
            excerpt = waiting.popleft()
            if cost := excerpt.take_turn(tier, room - used):
                used += cost
                waiting.append(excerpt)
        return used


def _line_of_a_finding(file: FileChange) -> int | None:
    rules = [rule for rule in TEXT_RULES if not rule.only_in or rule.only_in(file.path)]
    for number, line in enumerate(file.diff):
        if line[0] == "+" and any(any(rule.search(line[1:])) for rule in rules):
            return number
    return None


def _first_addition(file: FileChange) -> int:
    """The first added text below a new file's licence header; failing that, the first change."""
    header = list(takewhile(_COMMENT.match, file.diff[1:])) if file.status == "added" else []
    skipped = len(header) if any("license" in line.lower() for line in header) else 0
    changes = [(n, line) for n, line in enumerate(file.diff) if line[0] in "+-"]
    added = (n for n, line in changes if n > skipped and line[0] == "+" and line[1:].strip())
    return next(added, changes[0][0] if changes else 0)


def _lead_in(file: FileChange, line: int) -> int:
    """Where to start, for a line to have a little context."""
    start, length = line, 0
    while start > 0 and length + len(file.diff[start - 1]) <= _LEAD_IN:
        start -= 1
        length += len(file.diff[start]) + 1
    return line if file.status == "added" and start > 0 else start  # not the end of a header


def _clipped(line: str, longest: int) -> str:
    if len(line) <= longest:
        return line
    return f"{line[:longest]} [{count(len(line) - longest, 'more character')}]"
