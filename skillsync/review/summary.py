"""What every format of a review opens with: what needs a decision, and how to record one."""

from collections.abc import Iterable
from typing import NamedTuple

from skillsync.escape import command_line, quote
from skillsync.formats.approvals import PROJECT, Approval
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.names import SKILL
from skillsync.review.model import LEVELS, Finding, Level, Review

STATUSES = {
    "added": "added",
    "changed": "changed",
    "removed": "removed",
    "unlocked": "outside the lock",
}

_MAX_NAMES = 20  # in the command that approves them


class Decision(NamedTuple):
    """Alike findings, from any number of skills, which a reviewer decides together."""

    level: Level
    message: str  # skillsync's own text
    findings: list[Finding]

    @property
    def skills(self) -> list[str]:
        return list(dict.fromkeys(finding.skill for finding in self.findings if finding.skill))


class ApprovalGroup(NamedTuple):
    """The approvals that one person gave with one note."""

    who: str
    note: str
    names: list[str]


def group_approvals(approvals: Iterable[Approval]) -> list[ApprovalGroup]:
    groups: dict[tuple[str, str], ApprovalGroup] = {}
    for approval in sorted(approvals, key=lambda approval: approval.name != PROJECT):
        key = approval.who, approval.note
        groups.setdefault(key, ApprovalGroup(*key, [])).names.append(approval.name)
    return list(groups.values())


def find_decisions(findings: Iterable[Finding]) -> list[Decision]:
    """Group the high and medium findings that nobody has approved, highest and rarest first."""
    return _group(
        finding for finding in findings if finding.level != "low" and not finding.approved_by
    )


def find_decided(review: Review) -> list[Decision]:
    """Group the high findings that the change itself approves. A code owner must agree to those."""
    added = {approval.name for approval in review.added_approvals}
    findings = []
    for finding in review.findings:
        if finding.level == "high" and finding.approved_by and added.intersection(finding.about):
            findings.append(finding)
    return _group(findings)


def approve_command(review: Review, findings: Iterable[Finding], since: str = "") -> str:
    """Return the command that approves these findings, or "" if none of them is left to approve.

    `since` is what to call the review's base where that command will be typed.
    """
    names: set[str] = set()
    for finding in findings:
        if not finding.approved_by:
            names.update(finding.names_to_approve)
    names = names - review.unapprovable
    if not (names and review.takes_approvals):
        return ""
    words = [SKILL + name if name in review.ambiguous_names else name for name in sorted(names)]
    if len(words) > _MAX_NAMES or not all(word.isprintable() for word in words):
        words = []
    base = since or review.base
    options = "" if base in ("HEAD", LOCK_FILE) else f"--since {quote(base)}"
    return command_line(
        f"skillsync approve {review.project_flags}".rstrip(), *words, options=options
    )


def _group(findings: Iterable[Finding]) -> list[Decision]:
    """A skill's medium findings go by kind, as their wording differs for a new skill."""
    decisions: dict[tuple[Level, str], Decision] = {}
    for finding in findings:
        level, message = finding.level, finding.message
        key = level, finding.kind if level == "medium" and finding.skill else message
        decisions.setdefault(key, Decision(level, message, [])).findings.append(finding)
    return sorted(decisions.values(), key=lambda each: (LEVELS.index(each.level), len(each.skills)))
