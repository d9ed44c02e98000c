"""A review as GitHub Markdown, within a limit on its size.

When not all of it fits, the room goes first to what is unread, the high findings and some diff of
each skill that has one; then to medium findings and more diffs; last to low findings and the table.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence

from skillsync.errors import count
from skillsync.escape import command_line, inert
from skillsync.review import excerpts as markup
from skillsync.review.excerpts import Excerpts, code, size
from skillsync.review.model import CAVEAT, LEVELS, Review, SkillChange, grouped

COMMENT_LIMIT = 65_000  # GitHub takes 65,536 characters; this counts bytes, and leaves some over
SUMMARY_LIMIT = 1_000_000  # a step's summary takes 1 MiB
LEAST_LIMIT = 2_000

_LEFT_OUT = ("high or unread item", "medium item", "low item", "table row")
_AROUND_NAMES = 60  # bytes


def render_markdown(
    review: Review, limit: int = COMMENT_LIMIT, *, stat: bool = False, whole_in: str = ""
) -> str:
    """With `stat`, there are no diffs. `whole_in` is Markdown that says where the uncut one is."""
    if review.is_empty:
        return f"### Skills\n\nNo skill differs from {code(review.base, 100)}.\n"
    return _uncut(review, limit, stat) or _cut(review, limit, stat, whole_in)


def fits(review: Review, limit: int, *, stat: bool = False) -> bool:
    return _uncut(review, limit, stat) is not None


def _uncut(review: Review, limit: int, stat: bool) -> str | None:
    whole, used = [], 0
    for part in _whole(review, stat):
        whole.append(part)
        used += size(part)
        if used > limit:
            return None
    return "".join(whole)


def _whole(review: Review, stat: bool) -> Iterator[str]:
    yield _top(review)
    for lines in _finding_lines(review):
        yield from lines
    yield from _table(review)
    if stat:
        return
    for skill in _highest_first(review):
        yield markup.details_start(skill)
        for file in skill.files:
            yield markup.file_title(file)
            yield markup.diff_block([inert(line) for line in file.diff])
        yield markup.DETAILS_END


class _List:
    """Lines that are shown from the first, as far as they are given room."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.shown: list[str] = []
        self.waiting = deque(lines)

    def fill(self, room: int) -> int:
        used = 0
        while self.waiting and used + size(self.waiting[0]) <= room:
            used += size(self.waiting[0])
            self.shown.append(self.waiting.popleft())
        return used


def _cut(review: Review, limit: int, stat: bool, whole_in: str) -> str:
    skills = [] if stat else _highest_first(review)
    excerpts = Excerpts(skills, limit)
    high, medium, low = lists = [_List(lines) for lines in _finding_lines(review)]
    table = _List(_table(review))
    for_names = min(limit // 12, size(_without_a_diff(skills, limit)) + _AROUND_NAMES)
    longest_note = _cut_note(review, review.lines(), dict.fromkeys(_LEFT_OUT, 10**7), whole_in)

    room = limit - size(_top(review) + longest_note) - for_names
    room -= high.fill(room * 2 // 5)
    room -= excerpts.begin_high(room)
    room -= high.fill(room // 2)
    room -= medium.fill(room // 3)
    room -= excerpts.fill(room)
    for lines in (*lists, table):
        room -= lines.fill(room)

    shown_lines = None if stat else sum(excerpt.changed_lines for excerpt in excerpts)
    left_out = dict(zip(_LEFT_OUT, (len(x.waiting) for x in (*lists, table)), strict=True))
    if not (stat or table.shown):
        del left_out[_LEFT_OUT[-1]]  # it only sums up the rest
    return "".join(
        [
            _top(review),
            _cut_note(review, shown_lines, left_out, whole_in),
            *high.shown,
            *medium.shown,
            *low.shown,
            *table.shown,
            *(excerpt.render() for excerpt in excerpts if excerpt.is_started),
            _without_a_diff([x.skill for x in excerpts if not x.is_started], for_names),
        ]
    )


def _cut_note(
    review: Review, shown_lines: int | None, left_out: dict[str, int], whole_in: str
) -> str:
    note = "> **Cut to fit.**"
    if shown_lines is not None:
        note += f" This shows {shown_lines:,} of {count(review.lines(), 'changed line')}."
    if items := [count(number, noun) for noun, number in left_out.items() if number]:
        note += f" Left out: {', '.join(items)}."
    if whole_in:
        return f"{note} All of it is in {whole_in}.\n\n"
    command = code(command_line("skillsync diff", review.base), 150)
    return f"{note} Run {command} to see all of it, and add `--skill NAME` for one skill.\n\n"


def _top(review: Review) -> str:
    title = f"### {review.headline()} since {code(review.base, 100)}"
    return f"{title}\n\n**{review.tally().capitalize()}.** {CAVEAT}\n\n"


def _finding_lines(review: Review) -> list[list[str]]:
    """For each level. What is unread ranks with the high findings."""
    groups = grouped(review.findings)
    lines = [[markup.finding_line(x) for x in groups if x.level == level] for level in LEVELS]
    lines[0] += [markup.unread_line(name, why) for name, why in review.unread]
    return lines


def _table(review: Review) -> list[str]:
    rows = [markup.table_row(skill) for skill in review.changes]
    return [markup.TABLE_HEAD + rows[0], *rows[1:]] if rows else []


def _highest_first(review: Review) -> list[SkillChange]:
    return sorted(review.changes, key=lambda skill: skill.rank)


def _without_a_diff(skills: Sequence[SkillChange], room: int) -> str:
    names = _List(f"{code(skill.name)}, " for skill in skills)
    names.fill(room - _AROUND_NAMES)
    if not names.shown:
        return ""
    more = f" and {len(names.waiting):,} more" if names.waiting else ""
    return f"\nNo diff is shown for {''.join(names.shown).removesuffix(', ')}{more}.\n"
