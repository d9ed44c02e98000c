"""The Markdown for each part of a review, and which parts of the diffs fit into a size limit.

Untrusted text appears only in code spans and fences, where it cannot be HTML, a link or a mention.

Skills take turns at a budget of bytes, so short diffs are shown whole and a huge one cannot push
the others off the page. Every `budget` is the most bytes that a method may use, and the method
returns how many it did use.
"""

import html
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import takewhile

from skillsync.errors import plural
from skillsync.escape import escape_for_log, one_line
from skillsync.review.hunks import numbered
from skillsync.review.model import LEVELS, FileChange, FindingGroup, SkillChange, ranked

_TURN_SIZE = 700  # bytes that a skill gets in one turn
_CONTEXT_LENGTH = 300  # characters to show before a file's key line
_NOTE_SIZE = 36  # bytes for a line that says how much is left out
_ADDED_COMMENT = re.compile(r"\+\s*(#|//|/?\*|$)")
# Files get space in this order: those with a high finding, a medium one, neither, and removed ones.
_HIGH, _MEDIUM, _OTHER, _REMOVED = _PRIORITIES = range(4)

TABLE_HEAD = (
    "\n| Skill | Change | Revision | Published | Files | Lines |\n|---|---|---|---|---|---|\n"
)
DETAILS_END = "\n</details>\n"

_MAX_PATH_LENGTH = 1100


class _FileExcerpt:
    """The lines `start:stop` of a file's diff.

    The range starts just above the key line, which is that of the highest finding or else the first
    addition. It grows down to the end of the diff, and then up.
    """

    def __init__(self, file: FileChange, rank: int, line: int, max_line_length: int) -> None:
        self.file = file
        self.priority = _REMOVED if file.status == "removed" else min(rank, _OTHER)
        self.is_started = False
        finding_line = _index_of_line(file, line)
        self.has_finding_line = bool(finding_line)
        self._key_line = finding_line or _first_addition(file)
        self.start = self.stop = _context_start(file, self._key_line)
        self._max_line_length = max_line_length

    @cached_property
    def lines(self) -> list[str]:
        return [escape_for_log(_truncate(line, self._max_line_length)) for line in self.file.diff]

    @property
    def is_whole(self) -> bool:
        return self.is_started and self.stop - self.start == len(self.file.diff)

    @property
    def changed_lines(self) -> int:
        return sum(line[0] in "+-" for line in self.file.diff[self.start : self.stop])

    def grow(self, turn_size: int, budget: int) -> int:
        """Add about `turn_size` bytes. Add nothing if the key line does not fit the budget."""
        start, stop, used = self.start, self.stop, 0
        if not self.is_started:
            used = byte_size(file_title(self.file))
            if self.lines:
                used += _fence_overhead(self.lines) + 2 * _NOTE_SIZE
        while stop - start < len(self.lines) and (used < turn_size or stop <= self._key_line):
            index = stop if stop < len(self.lines) else start - 1
            line_size = byte_size(self.lines[index]) + 1
            if used + line_size > budget:
                break
            start, stop = min(start, index), max(stop, index + 1)
            used += line_size
        if self.lines and not self.is_started and stop - start == len(self.lines):
            used -= 2 * _NOTE_SIZE  # nothing is left out, so no note is needed
        if used > budget or (self.lines and stop <= self._key_line):
            return 0
        self.start, self.stop, self.is_started = start, stop, True
        return used

    def render(self) -> str:
        lines = self.lines[self.start : self.stop]
        if self.start:
            lines.insert(0, f"@@ {plural(self.start, 'earlier line')} @@")
        if self.stop < len(self.lines):
            lines.append(f"@@ {plural(len(self.lines) - self.stop, 'more line')} @@")
        return file_title(self.file) + fenced(lines)


class SkillExcerpt:
    """The part of one skill's diff that will be shown."""

    def __init__(self, skill: SkillChange, max_line_length: int) -> None:
        self.skill = skill
        self.is_started = False
        ranks: dict[str, int] = {}  # of the highest finding, by path
        lines: dict[str, int] = {}  # of the highest finding that has one
        for finding in ranked(skill.findings):
            ranks.setdefault(finding.path, LEVELS.index(finding.level))
            if finding.line and finding.level != "low":
                lines.setdefault(finding.path, finding.line)
        # A finding with no path, such as a changed source, counts for every file.
        skill_rank = ranks.get("", _OTHER)

        self._files: list[_FileExcerpt] = []
        for file in skill.files:
            rank = min(ranks.get(file.path, _OTHER), skill_rank)
            self._files.append(_FileExcerpt(file, rank, lines.get(file.path, 0), max_line_length))
        self._files.sort(key=_most_important_first)
        self._queues: list[deque[_FileExcerpt]] = [deque() for _ in _PRIORITIES]
        for excerpt in self._files:
            self._queues[excerpt.priority].append(excerpt)

    @property
    def changed_lines(self) -> int:
        return sum(excerpt.changed_lines for excerpt in self._files)

    def has_queued(self, priority: int) -> bool:
        return bool(self._queues[priority])

    def start(self, turn_size: int, budget: int) -> int:
        """Show the first lines of the most important file that has a diff."""
        for excerpt in self._files:
            if excerpt.file.diff:
                return self._grow(excerpt, turn_size, budget)
        return 0

    def take_turn(self, priority: int, budget: int) -> int:
        """Show more of the next unfinished file of this priority."""
        queue = self._queues[priority]
        while queue and queue[0].is_whole:
            queue.popleft()
        used = self._grow(queue[0], _TURN_SIZE, budget) if queue else 0
        queue.rotate(-1)
        return used

    def render(self) -> str:
        shown = [excerpt.render() for excerpt in self._files if excerpt.is_started]
        omitted = len(self._files) - len(shown)
        if omitted:
            shown.append(f"\n_{plural(omitted, 'more file')} not shown._\n")
        return "".join([self._heading, *shown, DETAILS_END])

    @cached_property
    def _heading(self) -> str:
        return details_start(self.skill, brief=True)

    def _grow(self, excerpt: _FileExcerpt, turn_size: int, budget: int) -> int:
        overhead = 0
        if not self.is_started:
            overhead = byte_size(self._heading + DETAILS_END) + _NOTE_SIZE
        used = excerpt.grow(turn_size - overhead, budget - overhead)
        if not used:
            return 0
        self.is_started = True
        return overhead + used


class Excerpts:
    """The excerpts of every skill, for a page of at most `limit` bytes."""

    def __init__(self, skills: Sequence[SkillChange], limit: int) -> None:
        high_count = sum(skill.has_high_finding for skill in skills)
        max_line_length = max(120, min(2000, limit // (5 * high_count + 1)))
        self._excerpts = [SkillExcerpt(skill, max_line_length) for skill in skills]

    def __iter__(self) -> Iterator[SkillExcerpt]:
        return iter(self._excerpts)

    def start_high(self, budget: int) -> int:
        """Show some of the diff of each skill that has a high finding."""
        high = [excerpt for excerpt in self if excerpt.skill.has_high_finding]
        used = 0
        for excerpt in high:
            turn_size = min(2 * _TURN_SIZE, budget // (2 * len(high)))
            used += excerpt.start(turn_size, budget - used)
        return used

    def fill(self, budget: int) -> int:
        """Give each priority two thirds of what is left, then share the rest in a second pass."""
        used = 0
        for priority in _PRIORITIES:
            used += self._fill_priority(priority, (budget - used) * 2 // 3)
        for priority in _PRIORITIES:
            used += self._fill_priority(priority, budget - used)
        return used

    def _fill_priority(self, priority: int, budget: int) -> int:
        candidates = [excerpt for excerpt in self if excerpt.has_queued(priority)]
        # Skills that show nothing yet go first.
        queue = deque(sorted(candidates, key=lambda excerpt: excerpt.is_started))
        used = 0
        while queue:
            excerpt = queue.popleft()
            used_in_turn = excerpt.take_turn(priority, budget - used)
            if used_in_turn:
                used += used_in_turn
                queue.append(excerpt)
        return used


def code_span(text: str, max_length: int = 300) -> str:
    """Put untrusted text, cut to one line, in a code span that it cannot end."""
    text = escape_for_log(one_line(text, max_length))
    backticks = "`" * (_longest_backtick_run(text) + 1)
    padding = " " if "`" in text or not text else ""
    return f"{backticks}{padding}{text}{padding}{backticks}"


def byte_size(text: str) -> int:
    return len(text.encode())


def finding_line(group: FindingGroup) -> str:
    level = "low" if group.level == "low" else f"**{group.level}**"
    skill = f" {code_span(group.skill)}" if group.skill else ""
    return f"- {level}{skill}: {group.as_line(code_span)}\n"


def unread_line(name: str, reason: str) -> str:
    skill = f" {code_span(name)}" if name else ""
    return f"- **unread**{skill}: {code_span(reason)}\n"


def commit_line(skill: SkillChange, limit: int = 20, max_length: int = 200) -> str:
    subjects, total, problem = skill.commits
    if problem:
        return f"- {code_span(skill.name, 80)}: not listed, as {code_span(problem, max_length)}\n"
    shown = list(dict.fromkeys(subjects))[:limit]
    earlier = total - sum(subject in shown for subject in subjects)
    quoted = "; ".join(code_span(subject, max_length) for subject in shown)
    more = f" and {earlier:,} more" if earlier else ""
    return f"- {code_span(skill.name, 80)}: {quoted}{more}\n"


def folded(title: str, parts: Sequence[str]) -> str:
    """`title` is skillsync's own text."""
    return f"{fold_start(title)}{''.join(parts)}{DETAILS_END}" if parts else ""


def fold_start(title: str) -> str:
    return f"\n<details><summary>{title}</summary>\n\n"


def table_row(skill: SkillChange) -> str:
    dates = [entry.version.published[:10] for entry in skill.entries if entry.version.published]
    cells = [
        code_span(skill.name),
        skill.status,
        _revisions(skill),
        " → ".join(dict.fromkeys(dates)),
        str(len(skill.files)),
        _line_counts(skill),
    ]
    # Markdown splits a row at every `|`, even inside a code span.
    escaped = [cell.replace("|", "<U+007C>") for cell in cells]
    return f"| {' | '.join(escaped)} |\n"


def details_start(skill: SkillChange, *, brief: bool = False) -> str:
    """Open a skill's collapsible section. `brief` gives only the revisions, not every field."""
    name = html.escape(escape_for_log(one_line(skill.name, 300)))
    totals = f"{plural(len(skill.files), 'file')}, {_line_counts(skill)}"
    level = " (high)" if skill.has_high_finding else ""
    start = fold_start(f"<code>{name}</code>{level}: {totals}")
    if brief:
        return f"{start}{_revisions(skill)}\n" if skill.old and skill.new else start
    for key, values in skill.changed_lock_fields():
        start += f"- {key}: {' → '.join(code_span(value, 1100) for value in values)}\n"
    return start


def file_title(file: FileChange) -> str:
    # Most notes are plain words, but the note on a rename contains an untrusted path.
    is_plain = re.fullmatch(r"[a-zA-Z, ]*", file.note)
    note = file.note if is_plain else code_span(file.note, _MAX_PATH_LENGTH)
    suffix = f" ({note})" if note else ""
    return f"\n{code_span(file.path, _MAX_PATH_LENGTH)} {file.status}{suffix}\n"


def fenced(lines: Sequence[str], language: str = "diff") -> str:
    """Put a fence around the lines, which the caller must have escaped."""
    fence = _fence_for(lines)
    return "\n".join(["", fence + language, *lines, fence, ""]) if lines else ""


def _fence_overhead(lines: Iterable[str]) -> int:
    """Return the most bytes that `fenced` adds to any selection of these lines."""
    return 2 * len(_fence_for(lines)) + len("\ndiff\n\n")


def _most_important_first(excerpt: _FileExcerpt) -> tuple[int, bool, bool]:
    return excerpt.priority, not excerpt.file.diff, not excerpt.has_finding_line


def _index_of_line(file: FileChange, number: int) -> int | None:
    """Return where the diff has that line of the new version."""
    if number:
        for index, line in enumerate(numbered(file.diff)):
            if line.new == number:
                return index
    return None


def _first_addition(file: FileChange) -> int:
    """Return the index of the first added text, or failing that of the first changed line.

    A new file's licence header is skipped.
    """
    header_end = 0
    if file.status == "added":
        comments = list(takewhile(_ADDED_COMMENT.match, file.diff[1:]))
        if any("license" in line.lower() for line in comments):
            header_end = len(comments)
    for index, line in enumerate(file.diff):
        if index > header_end and line[0] == "+" and line[1:].strip():
            return index
    for index, line in enumerate(file.diff):
        if line[0] in "+-":
            return index
    return 0


def _context_start(file: FileChange, key_line: int) -> int:
    """Return the index to start at, so that the key line has a little context above it."""
    start, length = key_line, 0
    while start > 0 and length + len(file.diff[start - 1]) <= _CONTEXT_LENGTH:
        start -= 1
        length += len(file.diff[start]) + 1
    if file.status == "added" and start > 0:
        return key_line  # the context could be just the end of a licence header
    return start


def _truncate(line: str, max_length: int) -> str:
    if len(line) <= max_length:
        return line
    return f"{line[:max_length]} [{plural(len(line) - max_length, 'more character')}]"


def _revisions(skill: SkillChange) -> str:
    revisions = " → ".join(code_span(entry.short_revision, 40) for entry in skill.entries)
    url = skill.compare_url
    return f"[{revisions}]({url})" if url else revisions


def _line_counts(skill: SkillChange) -> str:
    return f"+{skill.lines('+'):,} -{skill.lines('-'):,}"


def _fence_for(lines: Iterable[str]) -> str:
    longest_run = max(map(_longest_backtick_run, lines), default=0)
    return "`" * max(3, longest_run + 1)


def _longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)
