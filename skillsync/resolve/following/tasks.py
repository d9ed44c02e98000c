"""Decides how far a run may change each collection, and whether its source must be asked. Pure."""

from collections.abc import Container
from dataclasses import dataclass, replace

from skillsync.content.paths import fold
from skillsync.formats.collection import Collection, Patterns
from skillsync.formats.entry import Lock, members_of
from skillsync.resolve.draft import Scope
from skillsync.resolve.folders import is_set_aside
from skillsync.sources.source import Source
from skillsync.workspace.project import Project


@dataclass(frozen=True)
class Task:
    """How far a run may change one collection. All names are keys of the lock."""

    name: str
    collection: Collection
    old: Lock  # the members that still can be
    movable: frozenset[str]  # their pins may move, though they match
    frozen: frozenset[str]  # they stay, or stay out, whatever is offered
    stale: frozenset[str]  # they cannot keep their pins
    taken: frozenset[str]  # folded, the names that the manifest gives to others
    declared: frozenset[str]  # the members that have a `[skills]` entry
    freed: frozenset[str] = frozenset()  # it may offer these, which nothing else declares any more
    old_patterns: Patterns | None = None  # if given, only a skill that these left out can join

    def may_join(self, name: str, source: Source) -> bool:
        if not offers(self.collection, source):
            return False
        if self.old_patterns is None or any(
            name in x for x in (self.declared, self.freed, self.movable)
        ):
            return True
        return not self.old_patterns.admit(*self.collection.names_of(name, source))

    def is_free(self, name: str) -> bool:
        return name not in self.frozen and fold(name) not in self.taken

    def admits(self, name: str, source: Source) -> bool:
        return self.is_free(name) and self.collection.admits(name, source)


def offers(collection: Collection, source: Source) -> bool:
    """Test data only if a plugin or a lock lists it, or a pattern names its path."""
    if collection.is_listed or not is_set_aside(collection.source, source):
        return True
    paths = frozenset(x for x in collection.patterns.include if "/" in x and x[0] != "*")
    return bool(paths) and Patterns(paths).admit(*collection.names_of("", source))


def plan_task(
    project: Project, name: str, collection: Collection, scope: Scope, stale: Container[str]
) -> tuple[Task, Collection | None]:
    """The task, and the collection to read for it: at its pin, at its best version, or not at all.

    Only an update of the collection, or a new source or request, takes in all that it offers.
    Other patterns admit only what the old ones left out, as it was at the pin.
    """
    manifest, locked = project.manifest, project.lock_file.collections.get(name)
    others = (member for member, owner in manifest.members.items() if owner != name)
    taken = frozenset(map(fold, (*manifest.skills, *others)))
    declared = frozenset(member for member, owner in manifest.members.items() if owner == name)
    by_folded = {
        fold(member): (member, entry)
        for member, entry in members_of(name, project.lock).items()
        if fold(member) not in taken and collection.admits(member, entry.source)
    }
    old = dict(by_folded.values())
    changed = frozenset(member for member in old if member in stale)
    is_updated = name in scope.updated_collections
    asked = old.keys() if is_updated else old.keys() & scope.updated
    held = scope.held - changed
    movable = (changed | asked) - held

    task = Task(
        name, collection, old, movable, frozen=held, stale=changed, taken=taken, declared=declared
    )
    if is_updated or not (locked and collection.follows_the_same(locked)):
        return task, collection

    frozen = held | (old.keys() - movable)
    pinned = collection.at(locked.version)
    freed = frozenset(
        member
        for member, entry in unclaimed_entries(project).items()
        if member not in held and collection.covers(member, entry.source)
    )
    task = replace(
        task, collection=pinned, frozen=frozen, freed=freed, old_patterns=locked.patterns
    )
    if movable:
        return task, collection
    if freed or declared - old.keys() or not collection.patterns.are_within(locked.patterns):
        return task, pinned
    return task, None


def unclaimed_entries(project: Project) -> Lock:
    """Those whose own entry, or whose collection, has left the manifest."""
    manifest = project.manifest
    return {
        name: entry
        for name, entry in project.lock.items()
        if name not in manifest.skills and entry.collection not in manifest.collections
    }
