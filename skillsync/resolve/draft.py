"""What a run may change in a lock, and the new lock while it is being made."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from skillsync.errors import SkillsyncError
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry, Lock
from skillsync.patches.apply import Conflicted
from skillsync.resolve.wants import Resolved
from skillsync.sources.client import Member
from skillsync.sources.source import Source
from skillsync.workspace.workspace import PatchEdit, PatchFile


@dataclass(frozen=True)
class Scope:
    """By default, nothing but what is stale."""

    updated: frozenset[str] = frozenset()  # skills and members
    updated_collections: frozenset[str] = frozenset()
    held: frozenset[str] = frozenset()  # skills and members that stay as they are, or stay out
    is_preview: bool = False
    ready: Mapping[str, Resolved] = field(default_factory=dict)  # skills that are being added
    added_collections: frozenset[str] = frozenset()  # each must offer something

    def moves(self, name: str, collection: str) -> bool:
        is_asked_for = name in self.updated or collection in self.updated_collections
        return is_asked_for and name not in self.held


@dataclass(frozen=True)
class Gone:
    """A declared skill or collection that its source no longer has. It keeps its pin."""

    name: str
    source: Source
    likely: tuple[Member, ...] = ()  # what it may have become
    is_ambiguous: bool = False  # it has moved, and the user must say where
    is_collection: bool = False
    withdrawn_by: str = ""  # the collection whose lock had it; its source may have it still


@dataclass(frozen=True)
class Unmerged:
    """A patch that conflicts with the version that an update would take."""

    onto: Entry
    file: PatchFile
    merge: Conflicted


@dataclass
class Draft:
    """Whatever fails keeps what the old lock had for it."""

    skills: dict[str, Entry] = field(default_factory=dict)
    collections: dict[str, Collection] = field(default_factory=dict)
    fresh: dict[str, Resolved] = field(default_factory=dict)  # the skills that were just read
    gone: list[Gone] = field(default_factory=list)
    errors: list[SkillsyncError] = field(default_factory=list)
    held_out: set[str] = field(default_factory=set)  # new members that the scope held
    left_out: dict[str, str] = field(default_factory=dict)  # broken members, and why
    unfinished: set[str] = field(default_factory=set)  # collections of which a member failed
    patch_edits: dict[str, PatchEdit] = field(default_factory=dict)
    unmerged: dict[str, Unmerged] = field(default_factory=dict)

    @property
    def failed(self) -> set[str]:
        return {name for error in self.errors for name in error.skills}

    def take(self, name: str, resolved: Resolved) -> None:
        self.skills[name] = resolved.entry
        self.fresh[name] = resolved

    def fail(self, name: str, error: SkillsyncError, old: Lock) -> None:
        self.errors.append(error.about(name))
        self.put_back(name, old)

    def put_back(self, name: str, old: Lock) -> None:
        self.unfinished.add(self.skills.pop(name).collection)
        self.fresh.pop(name, None)
        self.patch_edits.pop(name, None)
        if name in old:
            self.skills[name] = old[name]
