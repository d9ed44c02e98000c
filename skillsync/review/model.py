"""What a review consists of."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from skillsync.errors import CheckError, ContentError, count, some
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry, Targets
from skillsync.reporter import Reporter

Level: TypeAlias = Literal["high", "medium", "low"]
LEVELS: tuple[Level, ...] = ("high", "medium", "low")
Origin: TypeAlias = Literal["upstream", "project", "both", "unknown"]

CAVEAT = "Findings are prompts for a reviewer, not a malware verdict."
FALSE_PIN, MOVED, PATCH = "false-pin", "moved", "patch"
MOVED_TAG, SHARED_TEXT = "moved-tag", "shared-text"
NOT_READ, PRIVATE, TOO_LARGE = "not read", "private, not shown", "too large to show"


class Finding(NamedTuple):
    level: Level
    kind: str
    skill: str  # empty for the project as a whole
    message: str  # our words
    subject: str = ""  # a skill's or a lock's words: never to be trusted as markup
    path: str = ""  # the file whose diff shows it


class FileChange(NamedTuple):
    path: str
    status: Literal["added", "removed", "modified", "mode"]
    note: str = ""  # may hold a path
    diff: tuple[str, ...] = ()  # the hunks of a unified diff
    origin: Origin = "upstream"

    def lines(self, signs: str = "+-") -> int:
        return sum(line[0] in signs for line in self.diff)


@dataclass(frozen=True)
class SkillChange:
    """With neither entry, it is content outside the lock, and `name` is its path."""

    name: str
    old: Entry | None
    new: Entry | None
    files: tuple[FileChange, ...]
    findings: tuple[Finding, ...]
    unread: tuple[str, ...]

    @property
    def status(self) -> str:
        if self.new:
            return "changed" if self.old else "added"
        return "removed" if self.old else "unlocked"

    @property
    def sign(self) -> str:
        return {"changed": "~", "added": "+", "removed": "-", "unlocked": "?"}[self.status]

    @property
    def has_only_moved(self) -> bool:
        return not self.files and [finding.kind for finding in self.findings] == [MOVED]

    @property
    def compare_url(self) -> str | None:
        """The source's own page for what happened between the two pins."""
        old, new = self.old, self.new
        if not (old and new) or old.revision == new.revision:
            return None
        return new.source.compare_page(old.pin, new.version)

    def lines(self, signs: str = "+-") -> int:
        return sum(file.lines(signs) for file in self.files)

    @property
    def rank(self) -> int:
        """Lower for a higher finding."""
        return min((LEVELS.index(x.level) for x in self.findings), default=len(LEVELS))

    @property
    def has_high_finding(self) -> bool:
        return any(finding.level == "high" for finding in self.findings)

    def changed_facts(self) -> list[tuple[str, list[str]]]:
        """All of a new skill's facts, and none of a removed one's."""
        if self.status == "added":
            return self.facts()
        return [(key, values) for key, values in self.facts() if len(values) > 1]

    def facts(self) -> list[tuple[str, list[str]]]:
        """Each lock field that has a value: one, or the old and the new."""
        sides = [_fields(entry) for entry in (self.old, self.new) if entry]
        return [
            (key, [value or "(none)" for value in values])
            for key in (sides[0] if sides else ())
            if any(values := dict.fromkeys(side[key] for side in sides))
        ]


class CollectionChange(NamedTuple):
    name: str
    old: Collection | None
    new: Collection | None


@dataclass(frozen=True)
class Review:
    base: str
    skills: tuple[SkillChange, ...]
    project_findings: tuple[Finding, ...] = ()
    unlocked: tuple[SkillChange, ...] = ()
    project_unread: tuple[str, ...] = ()
    collections: tuple[CollectionChange, ...] = ()

    @property
    def changes(self) -> tuple[SkillChange, ...]:
        return *self.skills, *self.unlocked

    @property
    def is_empty(self) -> bool:
        return not (self.changes or self.project_findings or self.project_unread)

    @property
    def lock_findings(self) -> list[Finding]:
        return ranked([*self.project_findings, *(x for s in self.skills for x in s.findings)])

    @property
    def findings(self) -> list[Finding]:
        return ranked([*self.lock_findings, *(x for s in self.unlocked for x in s.findings)])

    @property
    def unread(self) -> list[tuple[str, str]]:
        """Each skill's name, or nothing for the project, and what could not be read of it."""
        of_skills = [(skill.name, why) for skill in self.changes for why in skill.unread]
        return [*(("", why) for why in self.project_unread), *of_skills]

    @property
    def is_complete(self) -> bool:
        """Whether everything was read. The text of a removed skill reaches no agent."""
        staying = (skill for skill in self.changes if skill.status != "removed")
        return not self.project_unread and not any(skill.unread for skill in staying)

    def lines(self) -> int:
        return sum(skill.lines() for skill in self.changes)

    def reaches(self, level: Level, *, strict: bool) -> bool:
        """Findings outside the lock count only when strict."""
        findings = self.findings if strict else self.lock_findings
        return any(LEVELS.index(x.level) <= LEVELS.index(level) for x in findings)

    def headline(self) -> str:
        """`2 skills changed`."""
        parts = [count(len(self.skills), "skill")] if self.skills else []
        if self.unlocked:
            parts.append(f"{count(len(self.unlocked), 'item')} outside the lock")
        return f"{' and '.join(parts) or 'No locked skill'} changed"

    def tally(self) -> str:
        """`1 high, 2 low`."""
        levels = [finding.level for finding in self.findings]
        parts = [f"{levels.count(level)} {level}" for level in LEVELS if level in levels]
        if self.unread:
            parts.append(f"{len(self.unread)} unread")
        return ", ".join(parts) or "none"


class Group(NamedTuple):
    """One skill's findings of one level and kind, which a person reads as one line."""

    level: Level
    kind: str
    skill: str
    subjects: dict[str, list[str]]  # by message

    def words(self, quote: Callable[[str, int], str]) -> str:
        """`quote` takes a subject and the length to cut it to."""
        longest = 300 if self.skill else 1400  # a project's finding may quote a paragraph
        return "; ".join(
            f"{message} {some([quote(x, longest) for x in subjects], 8)}".rstrip()
            for message, subjects in self.subjects.items()
        )


def grouped(findings: Iterable[Finding]) -> list[Group]:
    groups: dict[object, Group] = {}
    for finding in findings:
        level, kind, skill = finding.level, finding.kind, finding.skill
        key = (level, kind, skill) if skill else finding
        subjects = groups.setdefault(key, Group(level, kind, skill, {})).subjects
        subjects.setdefault(finding.message, []).extend(filter(None, [finding.subject]))
    return list(groups.values())


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: LEVELS.index(finding.level))


def describe_targets(targets: Targets | None) -> str:
    return "" if targets is None else ", ".join(targets) or "none"


def _fields(entry: Entry) -> dict[str, str]:
    return {
        "collection": entry.collection,
        "listed-at": entry.listed_at,
        "source": str(entry.source),
        "requested": entry.requested,
        "tag": entry.tag,
        "revision": entry.revision,
        "published": entry.published,
        "patch": entry.patch[:19],
        "keep": ", ".join(entry.keep),
        "targets": describe_targets(entry.targets),
        "license": entry.licence,
        "description": entry.description,
        "allowed-tools": ", ".join(entry.allowed_tools),
    }


# JOINED review.gate:
# Decides whether a review lets a change through.


def passes(
    review: Review, fail_on: Level | None, reporter: Reporter, *, strict: bool, is_cut: bool = False
) -> bool:
    """False for a finding at `fail_on` or above. Raises for a false pin or unread content.

    A review `is_cut` if its reader is given no place that has all of it.
    """
    if false := [finding.skill for finding in review.findings if finding.kind == FALSE_PIN]:
        raise ContentError("the lock does not describe the content that it pins").about(*false)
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
    if review.reaches(fail_on, strict=strict):
        return False
    if review.reaches(fail_on, strict=True):
        reporter.note("findings outside the lock fail a review only when it is strict")
    return True
