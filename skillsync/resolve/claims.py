"""Who has each name in a project, indexed once so that no collection searches the whole lock."""

from collections import defaultdict

from skillsync.content.paths import fold
from skillsync.formats.entry import LockEntry, members_by_collection
from skillsync.workspace.project import Project


class Claims:
    def __init__(self, project: Project) -> None:
        manifest = project.manifest
        self.locked = members_by_collection(project.lock)

        # By collection, the members that have a `[skills]` entry.
        self.declared: dict[str, set[str]] = defaultdict(set)
        self._owners = dict.fromkeys(map(fold, manifest.skills), "")
        for name, owner in manifest.members.items():
            self.declared[owner].add(name)
            self._owners[fold(name)] = owner

        # The entries whose declaration or collection has left the manifest.
        self.unclaimed: dict[str, LockEntry] = {}
        for name, entry in project.lock.items():
            if name not in manifest.skills and entry.collection not in manifest.collections:
                self.unclaimed[name] = entry

    def is_taken(self, name: str, collection: str) -> bool:
        """Whether the manifest gives this folder name to a skill outside the collection."""
        return self._owners.get(fold(name), collection) != collection
