"""Renders a review as GitHub Markdown, within a limit on its size.

All but the first screen is folded. If that does not fit, space goes first to unread content, the
high findings and some diff of each skill that has one; then to upstream's commits, medium findings
and more diffs; last to low findings and the table.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from skillsync.errors import plural
from skillsync.escape import command_line, escape_for_log
from skillsync.review import markup
from skillsync.review.first_screen import FirstScreen, render_first_screen
from skillsync.review.markup import Excerpts, byte_size, code_span, folded
from skillsync.review.model import CAVEAT, LEVELS, Level, Review, SkillChange, grouped

COMMENT_LIMIT = 65_000  # bytes, a little under the 65,536 characters that GitHub accepts
SUMMARY_LIMIT = 1_000_000  # GitHub accepts 1 MiB for a step's summary
MIN_MARKDOWN_LIMIT = 2_000

# What the note on a cut review calls the items of each section.
_SECTION_NOUNS = ("high or unread item", "medium item", "low item", "commit list", "table row")
_FINDINGS = "All findings"
_COMMITS = "All of upstream's commits"
_TABLE = "Revisions and sizes"
_DIFFS = "Diffs"
_MAX_OPEN_SKILLS = 2  # with more, the table is folded, and the diffs share a fold
_NO_DIFF_NOTE_OVERHEAD = 60  # bytes of that note, besides the names in it


class _Section:
    """A list of lines, of which as many are shown from the top as there is space for."""

    def __init__(self, lines: Iterable[str]) -> None:
        self.shown: list[str] = []
        self.omitted = deque(lines)

    def fill(self, budget: int) -> int:
        """Show up to `budget` more bytes, and return how many were used."""
        used = 0
        while self.omitted and used + byte_size(self.omitted[0]) <= budget:
            used += byte_size(self.omitted[0])
            self.shown.append(self.omitted.popleft())
        return used


def render_markdown(
    review: Review,
    limit: int = COMMENT_LIMIT,
    *,
    stat: bool = False,
    full_review_link: str = "",
    since: str = "",
) -> str:
    """Render at most `limit` bytes. With `stat`, leave out the diffs.

    `full_review_link` is Markdown that tells the reader of a cut review where to find all of it.
    `since` is what the `approve` command calls the base.
    """
    if review.is_empty:
        return f"### Skills\n\nNo skill differs from {code_span(review.base, 100)}.\n"
    uncut = _render_uncut(review, limit, stat, since)
    return uncut or _render_cut(review, limit, stat, full_review_link, since)


def fits(review: Review, limit: int, *, stat: bool = False, since: str = "") -> bool:
    """Return whether the review takes at most `limit` bytes without being cut."""
    return _render_uncut(review, limit, stat, since) is not None


def _render_uncut(review: Review, limit: int, stat: bool, since: str) -> str | None:
    """Return None as soon as the limit is exceeded."""
    parts, used = [], 0
    for part in _all_parts(review, limit, stat, since):
        parts.append(part)
        used += byte_size(part)
        if used > limit:
            return None
    return "".join(parts)


def _all_parts(review: Review, limit: int, stat: bool, since: str) -> Iterator[str]:
    first = render_first_screen(review, since, limit * 2 // 5)
    yield _heading(review) + first.text
    yield folded(_FINDINGS, list(chain(*_finding_lines(review, first).values())))
    yield folded(_COMMITS, _commit_lines(review, first))
    yield _folded_if_many(review, _TABLE, _table(review))
    if stat:
        return
    has_fold = len(review.changes) > _MAX_OPEN_SKILLS
    yield markup.fold_start(_DIFFS) if has_fold else ""
    for skill in review.highest_first:
        yield markup.details_start(skill)
        for file in skill.files:
            yield markup.file_title(file)
            yield markup.fenced([escape_for_log(line) for line in file.diff])
        yield markup.DETAILS_END
    yield markup.DETAILS_END if has_fold else ""


def _render_cut(review: Review, limit: int, stat: bool, full_review_link: str, since: str) -> str:
    first = render_first_screen(review, since, limit // 4)
    skills = [] if stat else review.highest_first
    excerpts = Excerpts(skills, limit)
    high, medium, low = map(_Section, _finding_lines(review, first).values())
    commits, table = _Section(_commit_lines(review, first)), _Section(_table(review))
    sections = (high, medium, low, commits, table)

    # Reserve space for the folds, and for the two notes as long as they can get.
    no_diff_size = byte_size(_no_diff_note(skills, limit)) + _NO_DIFF_NOTE_OVERHEAD
    no_diff_budget = min(limit // 12, no_diff_size)
    largest_counts = dict.fromkeys(_SECTION_NOUNS, 10**7)
    longest_cut_note = _cut_note(review, review.lines(), largest_counts, full_review_link)
    folds = "".join(folded(title, [""]) for title in (_FINDINGS, _COMMITS, _TABLE, _DIFFS))
    budget = limit - byte_size(_heading(review) + longest_cut_note + first.text + folds)
    budget -= no_diff_budget

    budget -= high.fill(budget * 2 // 5)
    budget -= excerpts.start_high(budget)
    budget -= high.fill(budget // 2)
    budget -= commits.fill(budget // 4)
    budget -= medium.fill(budget // 3)
    budget -= excerpts.fill(budget)
    omitted = {}
    for noun, section in zip(_SECTION_NOUNS, sections, strict=True):
        budget -= section.fill(budget)
        omitted[noun] = len(section.omitted)
    if not (stat or table.shown):
        del omitted["table row"]  # the table only summarises the diffs, so nobody misses it

    shown_lines = None if stat else sum(excerpt.changed_lines for excerpt in excerpts)
    diffs = [excerpt.render() for excerpt in excerpts if excerpt.is_started]
    without_diff = [excerpt.skill for excerpt in excerpts if not excerpt.is_started]
    diffs.append(_no_diff_note(without_diff, no_diff_budget))
    parts = [
        _heading(review),
        _cut_note(review, shown_lines, omitted, full_review_link),
        first.text,
        folded(_FINDINGS, [*high.shown, *medium.shown, *low.shown]),
        folded(_COMMITS, commits.shown),
        _folded_if_many(review, _TABLE, table.shown),
        _folded_if_many(review, _DIFFS, diffs) if skills else "",
    ]
    return "".join(parts)


def _heading(review: Review) -> str:
    title = f"### {review.headline()} since {code_span(review.base, 100)}"
    return f"{title}\n\n**{review.finding_counts().capitalize()}.** {CAVEAT}\n\n"


def _folded_if_many(review: Review, title: str, parts: Sequence[str]) -> str:
    return folded(title, parts) if len(review.changes) > _MAX_OPEN_SKILLS else "".join(parts)


def _finding_lines(review: Review, first: FirstScreen) -> dict[Level, list[str]]:
    """Return the lines of each level, highest first. Unread content counts as high."""
    lines: dict[Level, list[str]] = {level: [] for level in LEVELS}
    if first.has_every_finding:
        return lines
    for group in grouped(review.findings):
        lines[group.level].append(markup.finding_line(group))
    for name, reason in review.unread:
        lines["high"].append(markup.unread_line(name, reason))
    return lines


def _table(review: Review) -> list[str]:
    """Return the rows. The head is part of the first, so that it is never shown alone."""
    rows = [markup.table_row(skill) for skill in review.changes]
    return [markup.TABLE_HEAD + rows[0], *rows[1:]] if rows else []


def _commit_lines(review: Review, first: FirstScreen) -> list[str]:
    if first.has_every_commit:
        return []
    return [markup.commit_line(skill) for skill in review.with_commits]


def _cut_note(
    review: Review, shown_lines: int | None, omitted: dict[str, int], full_review_link: str
) -> str:
    note = "> **Cut to fit.**"
    if shown_lines is not None:
        note += f" This shows {shown_lines:,} of {plural(review.lines(), 'changed line')}."
    counts = [plural(number, noun) for noun, number in omitted.items() if number]
    if counts:
        note += f" Left out: {', '.join(counts)}."
    if full_review_link:
        return f"{note} All of it is in {full_review_link}.\n\n"
    command = code_span(command_line("skillsync diff", review.base), 150)
    return f"{note} Run {command} to see all of it, and add `--skill NAME` for one skill.\n\n"


def _no_diff_note(skills: Sequence[SkillChange], budget: int) -> str:
    names = _Section(f"{code_span(skill.name)}, " for skill in skills)
    names.fill(budget - _NO_DIFF_NOTE_OVERHEAD)
    if not names.shown:
        return ""
    more = f" and {len(names.omitted):,} more" if names.omitted else ""
    return f"\nNo diff is shown for {''.join(names.shown).removesuffix(', ')}{more}.\n"
