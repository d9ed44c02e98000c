"""Decides how far a run may change each collection, and whether its source must be asked. Pure."""

from collections.abc import Container

from skillsync.content.paths import fold
from skillsync.formats.collection import Collection
from skillsync.formats.entry import members_of
from skillsync.resolve.draft import Scope
from skillsync.resolve.members import Task
from skillsync.workspace.project import Project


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
    asked = old.keys() if name in scope.updated else old.keys() & scope.updated
    held = scope.held - changed
    movable = (changed | asked) - held

    if name in scope.updated or not (locked and collection.follows_the_same(locked)):
        return Task(name, collection, old, movable, held, changed, taken, declared), collection

    frozen = held | (old.keys() - movable)
    pinned = collection.at(locked.version)
    task = Task(name, pinned, old, movable, frozen, changed, taken, declared, locked.patterns)
    if movable:
        return task, collection
    if declared <= old.keys() and collection.patterns.are_within(locked.patterns):
        return task, None
    return task, pinned
