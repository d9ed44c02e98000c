"""The Markdown that a review shows before any click. Its length does not grow with the change."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillsync.errors import plural, short_list
from skillsync.escape import escape_for_log
from skillsync.review import markup
from skillsync.review.markup import byte_size, code_span
from skillsync.review.model import Review, grouped
from skillsync.review.summary import (
    STATUSES,
    Decision,
    approve_command,
    find_decided,
    find_decisions,
    group_approvals,
)


class _Limits(NamedTuple):
    rows: int  # in one list
    names: int  # in one row
    characters: int  # of one quotation


# The first of these that fits the budget is used.
_LIMITS = (_Limits(10, 4, 160), _Limits(5, 2, 80), _Limits(2, 1, 40))
_MAX_APPROVAL_ROWS = 3
_SUBJECTS_IN_A_ROW = 3


class FirstScreen(NamedTuple):
    text: str = ""
    has_every_finding: bool = False
    has_every_commit: bool = False


def render_first_screen(review: Review, since: str, budget: int) -> FirstScreen:
    """Take at most `budget` bytes. A few findings are given in full, and many are grouped."""
    in_full = [markup.unread_line(name, reason) for name, reason in review.unread]
    in_full += map(markup.finding_line, grouped(review.findings))
    for limits in _LIMITS:
        is_short = len(in_full) <= limits.rows and byte_size("".join(in_full)) <= budget // 2
        commits, has_every_commit = _commit_rows(review, limits)
        parts = [
            "".join([*_approval_rows(review, limits), *_skill_rows(review, limits)]),
            *([_titled("Findings", in_full)] if is_short else _grouped_findings(review, limits)),
            _how_to_approve(review, since, budget // 3),
            _titled("Upstream's commits, in its own words", commits),
        ]
        text = "".join(f"{part}\n" for part in parts if part)
        if byte_size(text) <= budget:
            return FirstScreen(text, is_short, has_every_commit)
    added = len(review.added_approvals)
    return FirstScreen(f"**This change adds {plural(added, 'approval')}.**\n\n" if added else "")


def _titled(title: str, rows: Sequence[str]) -> str:
    return f"**{title}**\n{''.join(rows)}" if rows else ""


def _names(names: Sequence[str], limit: int) -> str:
    shown = [code_span(name, 80) for name in names[:limit]]
    return short_list([*shown, *names[limit:]], limit)


def _approval_rows(review: Review, limits: _Limits) -> list[str]:
    added, earlier = set(review.added_approvals), []
    for change in review.changes:
        if change.approval and change.approval not in added:
            earlier.append(change.approval)
    rows = []
    for label, approvals in (
        ("This change adds approvals", review.added_approvals),
        ("Already approved", earlier),
    ):
        for who, note, names in group_approvals(dict.fromkeys(approvals)):
            quoted = f" ({code_span(note, limits.characters)})" if note else ""
            listed = _names(names, 2 * limits.names)
            rows.append(f"- **{label}** by {code_span(who, 80)}{quoted}: {listed}\n")
    limit = min(_MAX_APPROVAL_ROWS, limits.rows)
    if len(rows) > limit:
        more, total = len(rows) - limit + 1, plural(len(added), "new approval")
        rows[limit - 1 :] = [f"- and {more:,} more, with {total} in all: read `skills.approvals`\n"]
    return rows


def _skill_rows(review: Review, limits: _Limits) -> Iterator[str]:
    for status, title in STATUSES.items():
        names = [change.name for change in review.highest_first if change.status == status]
        if names:
            listed = _names(names, 2 * limits.names)
            yield f"- **{title.capitalize()}** ({len(names):,}): {listed}\n"


def _grouped_findings(review: Review, limits: _Limits) -> list[str]:
    unread = []
    if review.unread:
        others = list(dict.fromkeys(name or "the project" for name, _ in review.unread))[1:]
        first = markup.unread_line(*review.unread[0]).rstrip()
        unread.append(f"{first}{_also_in(others, limits)}\n")
    pending, space = find_decisions(review.findings), limits.rows - len(unread)
    approved = _decision_rows(find_decided(review), max(space // 2, space - len(pending)), limits)
    rows = _decision_rows(pending, space - len(approved), limits)
    return [
        _titled("Needs a decision", unread + rows),
        _titled("Approved by this change", approved),
    ]


def _decision_rows(decisions: Sequence[Decision], space: int, limits: _Limits) -> list[str]:
    shown = decisions if len(decisions) <= space else decisions[: max(0, space - 1)]
    rows = [_decision_row(decision, limits) for decision in shown]
    if rest := decisions[len(shown) :]:
        kinds = list(dict.fromkeys(decision.findings[0].kind for decision in rest))
        counts = []
        for level in ("high", "medium"):
            if count := sum(len(each.findings) for each in rest if each.level == level):
                counts.append(f"{count:,} **{level}**")
        rows.append(
            f"- and {' and '.join(counts)} more, below: {short_list(kinds, 3 * limits.names)}\n"
        )
    return rows


def _decision_row(decision: Decision, limits: _Limits) -> str:
    """Give the first finding as an example."""
    first, *others = decision.findings
    skill = f" {code_span(first.skill, 80)}" if first.skill else ""
    subject = f" {code_span(first.subject, limits.characters)}" if first.subject else ""
    alike = sum(other.skill == first.skill for other in others)
    more = f" and {alike:,} more" if alike else ""
    also = _also_in([name for name in decision.skills if name != first.skill], limits)
    return f"- **{decision.level}**{skill}: {first.message}{subject}{more}{also}\n"


def _also_in(names: Sequence[str], limits: _Limits) -> str:
    return f"; also in {_names(names, limits.names - 1 or 1)}" if names else ""


def _how_to_approve(review: Review, since: str, budget: int) -> str:
    command = approve_command(review, review.blocking("high", strict=True), since)
    if not command:
        return ""
    text = "When you have read the high findings, run this and commit `skills.approvals`:"
    block = markup.fenced([escape_for_log(command)], "sh")
    return text + block if byte_size(block) <= budget else ""


def _commit_rows(review: Review, limits: _Limits) -> tuple[list[str], bool]:
    """Also return whether those are all the subjects that the review has."""
    skills = review.with_commits
    shown = skills[: limits.rows * 3 // 5]
    limit = min(_SUBJECTS_IN_A_ROW, limits.names)
    rows = [markup.commit_line(skill, limit, limits.characters * 2 // 3) for skill in shown]
    is_cut = len(shown) < len(skills) or any(len(skill.commits.subjects) > limit for skill in shown)
    return rows, not is_cut
