"""The values that make up a review, and `passes`, which decides whether it blocks a change."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from skillsync.errors import CheckError, ContentError, plural, short_list
from skillsync.formats.approvals import PROJECT, Approval, path_name, record_name
from skillsync.formats.collection import Collection
from skillsync.formats.entry import LockEntry
from skillsync.formats.overrides import Targets
from skillsync.reporter import Reporter

Level: TypeAlias = Literal["high", "medium", "low"]
Origin: TypeAlias = Literal["upstream", "project", "both", "unknown"]

LEVELS: tuple[Level, ...] = ("high", "medium", "low")
CAVEAT = "Findings are prompts for a reviewer, not a malware verdict."

# The kinds of finding that other code tests for. The manual lists every kind.
FALSE_PIN = "false-pin"
CHANGED_SOURCE = "changed-source"
DISABLED = "disabled"
MOVED = "moved"
MOVED_TAG = "moved-tag"
KEEP = "keep"
NEW_SKILL = "new-skill"
PATCH = "patch"
REMOVED = "removed"
SCRIPT_ABILITIES = ("network", "secrets", "eval", "outside-write", "process")
SHARED_TEXT = "shared-text"

# Notes on a file whose diff is not shown.
NOT_READ = "not read"
PRIVATE = "private, not shown"
TOO_LARGE = "too large to show"

OLD_CONTENT = "the old content"  # starts an unread line that does not prevent approval


class Finding(NamedTuple):
    """Something in a change that a reviewer should look at."""

    level: Level
    kind: str
    skill: str  # empty for the project as a whole
    message: str  # skillsync's own text
    subject: str = ""  # untrusted text from a skill or a lock: always escape it
    path: str = ""  # the file whose diff shows it
    line: int = 0  # in the new version of that file, from 1; 0 if it is on no one line
    about: tuple[str, ...] = ()  # the names to approve for it, if they are not just its skill
    approved_by: str = ""  # untrusted. An approved finding is shown, and fails no review

    @property
    def names_to_approve(self) -> tuple[str, ...]:
        return self.about or (self.skill or PROJECT,)


class FindingGroup(NamedTuple):
    """One skill's findings of one level and kind, which are shown as one line."""

    level: Level
    kind: str
    skill: str
    subjects: dict[str, list[str]]  # by message
    approved_by: str

    def as_line(self, quote: Callable[[str, int], str]) -> str:
        """Return the line's text. `quote` takes a subject and the length to cut it to."""
        max_length = 300 if self.skill else 1400  # a finding on the project may quote a paragraph
        parts = []
        for message, subjects in self.subjects.items():
            quoted = [quote(subject, max_length) for subject in subjects]
            parts.append(f"{message} {short_list(quoted, 8)}".rstrip())
        approval = f" (approved by {quote(self.approved_by, 100)})" if self.approved_by else ""
        return "; ".join(parts) + approval


class FileChange(NamedTuple):
    path: str
    status: Literal["added", "removed", "modified", "mode"]
    note: str = ""  # may contain a path, which is untrusted
    diff: tuple[str, ...] = ()  # the lines of a unified diff's hunks
    origin: Origin = "upstream"

    def lines(self, signs: str = "+-") -> int:
        """Count the diff's lines that start with one of `signs`."""
        return sum(line[0] in signs for line in self.diff)


class Commits(NamedTuple):
    """Upstream's commits to a skill between its two pins. Their subjects are untrusted."""

    subjects: tuple[str, ...] = ()  # the newest few, newest first
    total: int = 0
    problem: str = ""  # why they could not be listed


NO_COMMITS = Commits()


@dataclass(frozen=True)
class SkillChange:
    """A change to one skill. With neither entry, it is outside the lock, and `name` is its path."""

    name: str
    old: LockEntry | None
    new: LockEntry | None
    files: tuple[FileChange, ...] = ()
    findings: tuple[Finding, ...] = ()
    unread: tuple[str, ...] = ()  # what could not be read or shown, and why
    commits: Commits = NO_COMMITS
    approval: Approval | None = None  # of its new content

    def with_findings(self, findings: Iterable[Finding]) -> "SkillChange":
        return replace(self, findings=tuple(ranked(findings)))

    @property
    def status(self) -> str:
        if self.new:
            return "changed" if self.old else "added"
        return "removed" if self.old else "unlocked"

    @property
    def sign(self) -> str:
        return {"changed": "~", "added": "+", "removed": "-", "unlocked": "?"}[self.status]

    @property
    def entries(self) -> list[LockEntry]:
        """The old and the new lock entry, leaving out any that is missing."""
        return [entry for entry in (self.old, self.new) if entry]

    @property
    def has_only_moved(self) -> bool:
        return not self.files and [finding.kind for finding in self.findings] == [MOVED]

    @property
    def name_to_approve(self) -> str:
        """Removing or disabling a skill is approved under the project's name."""
        if self.new and self.new.is_enabled and self.new.is_editable:
            return path_name(self.new.source.label)
        if self.new:
            return record_name(self.name) if self.new.is_enabled else PROJECT
        return PROJECT if self.is_deleted else path_name(self.name)

    @property
    def is_deleted(self) -> bool:
        return any(finding.kind == REMOVED for finding in self.findings)

    @property
    def unapprovable(self) -> list[str]:
        """The reasons why its new content cannot be approved."""
        reasons = [finding.subject for finding in self.findings if finding.kind == FALSE_PIN]
        if not self.is_deleted:
            reasons += [reason for reason in self.unread if not reason.startswith(OLD_CONTENT)]
        return reasons

    @property
    def compare_url(self) -> str | None:
        """The source's web page that compares the two revisions, if it has one."""
        old, new = self.old, self.new
        if not (old and new) or old.revision == new.revision:
            return None
        return new.source.compare_page(old.pin, new.version)

    @property
    def rank(self) -> int:
        """A sort key that puts the highest findings first, and approved skills last."""
        levels = [LEVELS.index(finding.level) for finding in self.findings]
        return min(levels, default=len(LEVELS)) + (len(LEVELS) + 1 if self.approval else 0)

    @property
    def has_high_finding(self) -> bool:
        return any(finding.level == "high" for finding in self.findings)

    def lines(self, signs: str = "+-") -> int:
        return sum(file.lines(signs) for file in self.files)

    def lock_fields(self) -> list[tuple[str, list[str]]]:
        """Return each lock field that is set, with its one value, or with the old and the new."""
        values_by_key: dict[str, list[str]] = {}
        for entry in self.entries:
            for key, value in _displayed_fields(entry).items():
                values = values_by_key.setdefault(key, [])
                if value not in values:
                    values.append(value)
        fields = []
        for key, values in values_by_key.items():
            if any(values):
                fields.append((key, [value or "(none)" for value in values]))
        return fields

    def changed_lock_fields(self) -> list[tuple[str, list[str]]]:
        """Return the fields that changed: all for a new skill, and none for a removed one."""
        if self.status == "added":
            return self.lock_fields()
        return [(key, values) for key, values in self.lock_fields() if len(values) > 1]


class CollectionChange(NamedTuple):
    name: str
    old: Collection | None
    new: Collection | None


@dataclass(frozen=True)
class Review:
    base: str  # what the project was compared with, as it is shown to the user
    skills: tuple[SkillChange, ...]  # locked skills
    project_findings: tuple[Finding, ...] = ()
    unlocked: tuple[SkillChange, ...] = ()  # changes outside the lock
    project_unread: tuple[str, ...] = ()
    collections: tuple[CollectionChange, ...] = ()
    added_approvals: tuple[Approval, ...] = ()  # the records that the change itself adds
    takes_approvals: bool = True  # false in a review of hand edits
    ambiguous_names: frozenset[str] = frozenset()  # names that a skill and a collection share
    project_flags: str = ""  # `-g` or `-C DIR`, for a command that the review suggests

    @property
    def changes(self) -> tuple[SkillChange, ...]:
        return *self.skills, *self.unlocked

    @property
    def highest_first(self) -> list[SkillChange]:
        return sorted(self.changes, key=lambda change: change.rank)

    @property
    def with_commits(self) -> list[SkillChange]:
        return [skill for skill in self.highest_first if skill.commits != NO_COMMITS]

    @property
    def is_empty(self) -> bool:
        return not (
            self.changes or self.project_findings or self.project_unread or self.added_approvals
        )

    @property
    def lock_findings(self) -> list[Finding]:
        """The findings on the project and its locked skills, highest first."""
        findings = list(self.project_findings)
        for skill in self.skills:
            findings += skill.findings
        return ranked(findings)

    @property
    def findings(self) -> list[Finding]:
        """All findings, including those outside the lock, highest first."""
        findings = self.lock_findings
        for change in self.unlocked:
            findings += change.findings
        return ranked(findings)

    @property
    def unread(self) -> list[tuple[str, str]]:
        """Pairs of a skill's name (empty for the project) and what could not be read of it."""
        unread = [("", reason) for reason in self.project_unread]
        for skill in self.changes:
            unread += [(skill.name, reason) for reason in skill.unread]
        return unread

    @property
    def is_complete(self) -> bool:
        """Whether everything was read. Removed skills do not count, since no agent sees them."""
        remaining = [skill for skill in self.changes if skill.status != "removed"]
        return not self.project_unread and not any(skill.unread for skill in remaining)

    @cached_property
    def unapprovable(self) -> set[str]:
        return {change.name_to_approve for change in self.changes if change.unapprovable}

    def lines(self) -> int:
        return sum(skill.lines() for skill in self.changes)

    def blocking(self, level: Level, *, strict: bool) -> list[Finding]:
        """Return the findings at `level` or above that nobody has approved.

        Those outside the lock count only if `strict`.
        """
        found = []
        for finding in self.findings if strict else self.lock_findings:
            if LEVELS.index(finding.level) <= LEVELS.index(level) and not finding.approved_by:
                found.append(finding)
        return found

    def headline(self) -> str:
        """Return, for example, `2 skills changed`."""
        parts = [plural(len(self.skills), "skill")] if self.skills else []
        if self.unlocked:
            parts.append(f"{plural(len(self.unlocked), 'item')} outside the lock")
        return f"{' and '.join(parts) or 'No locked skill'} changed"

    def finding_counts(self) -> str:
        """Return, for example, `1 high, 2 low`."""
        levels = [finding.level for finding in self.findings]
        parts = [f"{levels.count(level)} {level}" for level in LEVELS if level in levels]
        if self.unread:
            parts.append(f"{len(self.unread)} unread")
        approved = sum(bool(finding.approved_by) for finding in self.findings)
        return (", ".join(parts) or "none") + (f"; {approved} approved" if approved else "")


def passes(
    review: Review, fail_on: Level | None, reporter: Reporter, *, strict: bool, is_cut: bool = False
) -> bool:
    """Return False if a finding is at `fail_on` or above.

    Raise for a false pin and, if `strict`, for unread content. `is_cut` means that the review was
    shortened to fit, and the reader has nowhere to see all of it.
    """
    false_pins = [finding.skill for finding in review.findings if finding.kind == FALSE_PIN]
    if false_pins:
        raise ContentError("the lock does not describe the content that it pins").about(*false_pins)
    if strict and not review.is_complete:
        raise CheckError(
            "the review could not read all that changed",
            hint="its lines marked `unread` say what and why",
        )
    if strict and is_cut:
        raise CheckError(
            "the review was cut to fit, so the rest of it is unread",
            hint="split the change, or run `skillsync diff` as text or with a higher --max-bytes",
        )
    if fail_on is None:
        return True
    if review.blocking(fail_on, strict=strict):
        return False
    if review.blocking(fail_on, strict=True):
        reporter.note("findings outside the lock fail a review only when it is strict")
    return True


def grouped(findings: Iterable[Finding]) -> list[FindingGroup]:
    """Group each skill's findings by level and kind. One on the project is a group of its own."""
    groups: dict[object, FindingGroup] = {}
    for finding in findings:
        level, kind, skill = finding.level, finding.kind, finding.skill
        key = (level, kind, skill, finding.approved_by) if skill else finding
        group = groups.setdefault(key, FindingGroup(level, kind, skill, {}, finding.approved_by))
        subjects = group.subjects.setdefault(finding.message, [])
        if finding.subject:
            subjects.append(finding.subject)
    return list(groups.values())


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    """Sort from high to low, keeping the order within each level."""
    return sorted(findings, key=lambda finding: LEVELS.index(finding.level))


def describe_targets(targets: Targets | None) -> str:
    """Return "" for a skill that uses the manifest's targets, and "none" for one with no target."""
    if targets is None:
        return ""
    return ", ".join(targets) or "none"


def _displayed_fields(entry: LockEntry) -> dict[str, str]:
    return {
        "collection": entry.collection,
        "listed-at": entry.listed_at,
        "source": str(entry.source),
        "requested": entry.requested,
        "tag": entry.version.tag,
        "revision": entry.revision,
        "published": entry.version.published,
        "patch": entry.patch[:19],
        "keep": ", ".join(entry.overrides.keep),
        "targets": describe_targets(entry.overrides.targets),
        "enabled": "" if entry.is_enabled else "false",
        "license": entry.licence,
        "description": entry.content.description,
        "allowed-tools": ", ".join(entry.content.allowed_tools),
    }
