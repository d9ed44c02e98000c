"""What goes into the resolver, and what comes out. All of it is frozen."""

from collections.abc import Iterable, Mapping, Sequence, Set
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from skillsync.content.lint import Lint
from skillsync.errors import SkillsyncError
from skillsync.formats.collection import Collection
from skillsync.formats.entry import LockEntry
from skillsync.formats.names import Named
from skillsync.formats.overrides import NO_OVERRIDES, Overrides
from skillsync.policy import AgeLimit, in_minutes
from skillsync.sources.client import Member
from skillsync.sources.source import Request, Source, Version
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import PatchEdit, PatchFile

if TYPE_CHECKING:
    from skillsync.patches.apply import ConflictedMerge


IGNORE_AGE_HINT = "only a version younger than `min-age` has it; --ignore-age takes that"


class Requirement(NamedTuple):
    """One skill that the project asks for, by itself or as a member of a collection."""

    name: str  # for a member of a registry, a guess until it is fetched
    request: Request
    collection: str = ""
    overrides: Overrides = NO_OVERRIDES
    locked: LockEntry | None = None  # the entry that it starts from
    is_stale: bool = False  # the locked pin, if any, cannot stay
    may_move: bool = False  # an update asks for it
    label: str = ""  # such as its path: tells it from others of its name until each has its own

    # What its collection has decided.
    version: Version | None = None  # the commit at which all the members are read
    listed_at: str = ""
    exact: LockEntry | None = None  # the entry of a followed lock
    changed_at: Version | None = None  # a young commit of the collection that changes its content

    @classmethod
    def of(cls, name: str, entry: LockEntry, locked: LockEntry | None = None) -> "Requirement":
        """For a skill whose entry is chosen already. `locked` is the one that it replaces."""
        return cls(name, entry.request, entry.collection, locked=locked or entry)

    @property
    def needs_source(self) -> bool:
        return self.locked is None or self.is_stale or self.may_move

    @property
    def current(self) -> LockEntry | None:
        """The locked entry, if it was resolved for the same source and request."""
        return self.locked if self.locked and self.locked.matches(self.request) else None

    @property
    def key(self) -> str:
        """Unique among the requirements of a run. A source reads release tags by it."""
        if self.collection:
            return f"{self.collection}/{self.label or self.name}"
        return self.label or self.name


class Selection(NamedTuple):
    """The versions that could answer a requirement. With none that is eligible, its pin stays."""

    requirement: Requirement
    eligible: Sequence[Version] = ()  # the best first
    too_young: Sequence[Version] = ()  # better ones that `limit` refuses, the best first
    limit: AgeLimit | None = None
    error: SkillsyncError | None = None


class Download(NamedTuple):
    """What a fetched skill showed that its entry does not record. Its files are in the cache."""

    own_name: str  # in the front matter, or else at its source
    lints: Sequence[Lint] = ()
    ignored_paths: Sequence[str] = ()  # what its own `.gitignore` expects a set-up to make


class Missing(NamedTuple):
    """A declared skill or collection that its source no longer has."""

    name: str
    source: Source
    likely: tuple[Member, ...] = ()  # what it may have become
    is_ambiguous: bool = False  # it has moved, and the user must say where
    is_collection: bool = False
    withdrawn_by: str = ""  # the collection whose lock had it; its source may still have it


class Unchanged(NamedTuple):
    """Its pin stays. Its overrides may have changed."""

    requirement: Requirement
    entry: LockEntry
    because: SkillsyncError | None = None  # if it was to move, and could not
    patch_edit: PatchEdit | None = None  # if its patch must change

    @property
    def name(self) -> str:
        return self.requirement.name


class Resolved(NamedTuple):
    """It has a pin that was just fetched."""

    requirement: Requirement
    entry: LockEntry
    download: Download | None = None  # None for the pin of a followed lock
    has_younger: bool = False  # `min-age` passed over a newer version
    patch_edit: PatchEdit | None = None

    @property
    def name(self) -> str:
        return self.requirement.name


class Gone(NamedTuple):
    """Its source no longer has it. Its pin stays."""

    requirement: Requirement
    entry: LockEntry
    missing: Missing
    patch_edit: PatchEdit | None = None

    @property
    def name(self) -> str:
        return self.requirement.name


class TooYoung(NamedTuple):
    """A new member that no version is old enough for. It joins at a later update."""

    requirement: Requirement

    @property
    def name(self) -> str:
        return self.requirement.name


class Conflict(NamedTuple):
    """A patch that conflicts with the version that an update would take."""

    onto: LockEntry
    file: PatchFile
    merge: "ConflictedMerge"


class Failed(NamedTuple):
    requirement: Requirement
    error: SkillsyncError  # about the skill, or about its whole collection
    conflict: Conflict | None = None

    @property
    def name(self) -> str:
        return self.requirement.name


Pinned: TypeAlias = Unchanged | Resolved | Gone  # the skill has an entry for the new lock
Result: TypeAlias = Pinned | TooYoung | Failed  # what became of a requirement


def failed(requirement: Requirement, error: SkillsyncError) -> Failed:
    return Failed(requirement, error.about(requirement.name))


class CollectionResult(NamedTuple):
    """What became of a declared collection. Its members have results of their own."""

    record: Collection | None = None  # for the new lock
    error: SkillsyncError | None = None
    missing: Missing | None = None
    left_out: Mapping[str, str] = {}  # its broken members, and why
    notices: Sequence[str] = ()  # on how it was read
    unmatched: Mapping[str, Sequence[str]] = {}  # patterns, by their key


class Waiting(NamedTuple):
    """A change that an update would take but for `min-age`."""

    name: str
    version: Version  # the first that has the change
    short_revision: str
    until: str

    @property
    def message(self) -> str:
        until = in_minutes(self.until)
        return f"{self.name}: {self.short_revision} waits for min-age until {until}"


class Scope(NamedTuple):
    """What a command lets the resolver change. By default, only what is stale."""

    updated: Set[str] = frozenset()  # the skills and members whose pins may move
    updated_collections: Set[str] = frozenset()
    held: Set[str] = frozenset()  # the skills and members that stay as they are, or stay out
    released: Set[str] = frozenset()  # asked for by name: each loses its `hold`, and can fail
    prunes: bool = False
    is_locked: bool = False  # the lock is fresh, and must stay exactly as it is
    is_preview: bool = False  # nothing will be written, so the lock's own pins are believed
    pinned: Mapping[str, Pinned] = {}  # by the command itself
    added_collections: Set[str] = frozenset()  # each must offer a skill
    agents: Sequence[str] = ()  # named on the command line; each may have a build of a skill
    only: Named | None = None  # if set, all else stays as it is, even if stale or refused

    @property
    def is_update(self) -> bool:
        return bool(self.updated or self.updated_collections)

    def may_move(self, name: str, collection: str) -> bool:
        is_asked_for = name in self.updated or collection in self.updated_collections
        return is_asked_for and name not in self.held


class Resolution(NamedTuple):
    """The results of one run. A locked skill that is in the scope and has none leaves the lock."""

    project: Project
    scope: Scope
    results: Sequence[Result]
    collections: Mapping[str, CollectionResult]
    pruned: Sequence[Missing] = ()
    waiting: Sequence[Waiting] = ()  # only an update looks for these
    passed_over: Sequence[Requirement] = ()  # those whose best versions are too young
    held_out: Set[str] = frozenset()  # the held names that some collection offers

    # What could not be read, and fails nothing.
    absent_folders: Mapping[str, SkillsyncError] = {}
    unknown_licences: Sequence[str] = ()
    too_young_errors: Mapping[str, SkillsyncError] = {}

    @property
    def errors(self) -> list[SkillsyncError]:
        """Each once, though the members of a failed collection share its error."""
        errors = [result.error for result in self.collections.values() if result.error]
        errors += [result.error for result in self.results if isinstance(result, Failed)]
        return list({(error.skills, error.message): error for error in errors}.values())

    @property
    def records(self) -> dict[str, Collection]:
        """The collections as a new lock would have them, if nothing failed."""
        records = {}
        for name, old in self.project.lock_file.collections.items():
            if name in self.project.manifest.collections:
                records[name] = old
        for name, result in self.collections.items():
            if result.record:
                records[name] = result.record
        return records

    def only(self, named: Named) -> "Resolution":
        """Without what does not concern these names. A member is locked with its collection."""
        owners = self.project.manifest.owners(self.project.lock)
        collections = {*named.collections, *(owners.get(name, "") for name in named.skills)} - {""}
        skills = {*named.skills, *(name for name in owners if owners[name] in collections)}
        results = []
        for result in self.results:
            if result.name in skills or result.requirement.collection in collections:
                results.append(result)
        skills.update(result.name for result in results)
        return self._replace(
            scope=self.scope._replace(only=Named(skills, collections)),
            results=results,
            collections={name: self.collections[name] for name in collections},
            pruned=[missing for missing in self.pruned if missing.name in skills],
        )

    @property
    def missing(self) -> list[Missing]:
        skills = [result.missing for result in self.results if isinstance(result, Gone)]
        return skills + [result.missing for result in self.collections.values() if result.missing]


def pinned_entries(results: Iterable[Result]) -> dict[str, LockEntry]:
    return {result.name: result.entry for result in results if isinstance(result, Pinned)}
