"""What every format of a review opens with: what needs a decision, and how to record one."""

from collections.abc import Iterable
from typing import NamedTuple

from skillsync.escape import command_line, quote
from skillsync.formats.approvals import Approval
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.names import SKILL
from skillsync.review.model import LEVELS, Finding, Level, Review

_MAX_NAMES = 20  # in the command that approves them


class Decision(NamedTuple):
    """Findings that say the same of any number of skills."""

    level: Level
    message: str  # skillsync's own text
    findings: list[Finding]

    @property
    def skills(self) -> list[str]:
        return list(dict.fromkeys(finding.skill for finding in self.findings if finding.skill))


class Signature(NamedTuple):
    """The approvals that one person gave with one note."""

    who: str
    note: str
    names: list[str]


def group_approvals(approvals: Iterable[Approval]) -> list[Signature]:
    signatures: dict[tuple[str, str], Signature] = {}
    for approval in approvals:
        key = approval.who, approval.note
        signatures.setdefault(key, Signature(*key, [])).names.append(approval.name)
    return list(signatures.values())


def find_decisions(findings: Iterable[Finding]) -> list[Decision]:
    """Group the high and medium findings that nobody has approved, highest and rarest first."""
    decisions: dict[tuple[Level, str], Decision] = {}
    for finding in findings:
        if finding.level != "low" and not finding.approved_by:
            key = finding.level, finding.message
            decisions.setdefault(key, Decision(*key, [])).findings.append(finding)
    return sorted(decisions.values(), key=lambda each: (LEVELS.index(each.level), len(each.skills)))


def approve_command(review: Review, findings: Iterable[Finding], since: str = "") -> str:
    """Return the command that approves these findings, or "" if none of them is left to approve.

    `since` is what to call the review's base where that command will be typed.
    """
    names: set[str] = set()
    for finding in findings:
        if not finding.approved_by:
            names.update(finding.names_to_approve)
    names -= review.unapprovable
    if not (names and review.takes_approvals):
        return ""
    base = since or review.base
    if len(names) > _MAX_NAMES:
        return "skillsync approve" + (
            "" if base in ("HEAD", LOCK_FILE) else f" --since {quote(base)}"
        )
    collections = {entry.collection for change in review.skills for entry in change.entries}
    words = [SKILL + name if name in collections else name for name in sorted(names)]
    return command_line("skillsync approve", *words)
