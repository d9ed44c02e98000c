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


class _Room(NamedTuple):
    rows: int  # in one list
    names: int  # in one row
    characters: int  # of one quotation


_ROOMS = (_Room(10, 4, 160), _Room(5, 2, 80), _Room(2, 1, 40))  # the first that fits is used
_MAX_SIGNATURES = 3
_SUBJECTS_IN_A_ROW = 3


class FirstScreen(NamedTuple):
    text: str = ""
    has_every_finding: bool = False
    has_every_commit: bool = False


def render_first_screen(review: Review, since: str, budget: int) -> FirstScreen:
    """Take at most `budget` bytes. A few findings are given in full, and many are grouped."""
    in_full = [markup.unread_line(name, reason) for name, reason in review.unread]
    in_full += map(markup.finding_line, grouped(review.findings))
    for room in _ROOMS:
        is_short = len(in_full) <= room.rows and byte_size("".join(in_full)) <= budget // 2
        commits, has_every_commit = _commit_rows(review, room)
        parts = [
            "".join([*_approval_rows(review, room), *_skill_rows(review, room)]),
            *([_titled("Findings", in_full)] if is_short else _grouped_findings(review, room)),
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


def _approval_rows(review: Review, room: _Room) -> list[str]:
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
            quoted = f" ({code_span(note, room.characters)})" if note else ""
            rows.append(
                f"- **{label}** by {code_span(who, 80)}{quoted}: {_names(names, 2 * room.names)}\n"
            )
    limit = min(_MAX_SIGNATURES, room.rows)
    if len(rows) > limit:
        rest = (
            f"and {len(rows) - limit + 1:,} more, with {plural(len(added), 'new approval')} in all"
        )
        rows[limit - 1 :] = [f"- {rest}: read `skills.approvals`\n"]
    return rows


def _skill_rows(review: Review, room: _Room) -> Iterator[str]:
    for status, title in STATUSES.items():
        names = [change.name for change in review.highest_first if change.status == status]
        if names:
            yield f"- **{title.capitalize()}** ({len(names):,}): {_names(names, 2 * room.names)}\n"


def _grouped_findings(review: Review, room: _Room) -> list[str]:
    unread = []
    if review.unread:
        others = list(dict.fromkeys(name or "the project" for name, _ in review.unread))[1:]
        unread.append(
            markup.unread_line(*review.unread[0]).rstrip() + _also_in(others, room) + "\n"
        )
    pending, space = find_decisions(review.findings), room.rows - len(unread)
    approved = _decision_rows(find_decided(review), max(space // 2, space - len(pending)), room)
    rows = _decision_rows(pending, space - len(approved), room)
    return [
        _titled("Needs a decision", unread + rows),
        _titled("Approved by this change", approved),
    ]


def _decision_rows(decisions: Sequence[Decision], space: int, room: _Room) -> list[str]:
    shown = decisions if len(decisions) <= space else decisions[: max(0, space - 1)]
    rows = [_decision_row(decision, room) for decision in shown]
    if rest := decisions[len(shown) :]:
        kinds = list(dict.fromkeys(decision.findings[0].kind for decision in rest))
        counts = []
        for level in ("high", "medium"):
            if count := sum(len(each.findings) for each in rest if each.level == level):
                counts.append(f"{count:,} **{level}**")
        rows.append(
            f"- and {' and '.join(counts)} more, below: {short_list(kinds, 3 * room.names)}\n"
        )
    return rows


def _decision_row(decision: Decision, room: _Room) -> str:
    """Give the first finding as an example."""
    first, *others = decision.findings
    skill = f" {code_span(first.skill, 80)}" if first.skill else ""
    subject = f" {code_span(first.subject, room.characters)}" if first.subject else ""
    alike = sum(other.skill == first.skill for other in others)
    more = f" and {alike:,} more" if alike else ""
    also = _also_in([name for name in decision.skills if name != first.skill], room)
    return f"- **{decision.level}**{skill}: {first.message}{subject}{more}{also}\n"


def _also_in(names: Sequence[str], room: _Room) -> str:
    return f"; also in {_names(names, room.names - 1 or 1)}" if names else ""


def _how_to_approve(review: Review, since: str, budget: int) -> str:
    command = approve_command(review, review.blocking("high", strict=True), since)
    if not command:
        return ""
    text = "When you have read what is high, run this and commit `skills.approvals`:"
    block = markup.fenced([escape_for_log(command)], "sh")
    return text + block if byte_size(block) <= budget else ""


def _commit_rows(review: Review, room: _Room) -> tuple[list[str], bool]:
    """Also return whether those are all the subjects that the review has."""
    skills = review.with_commits
    shown = skills[: room.rows * 3 // 5]
    limit = min(_SUBJECTS_IN_A_ROW, room.names)
    rows = [markup.commit_line(skill, limit, room.characters * 2 // 3) for skill in shown]
    is_all = len(shown) == len(skills) and all(
        len(skill.commits.subjects) <= limit for skill in shown
    )
    return rows, is_all
