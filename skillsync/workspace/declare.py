"""Edits a project's manifest in memory: declares skills and collections, and takes them out."""

import os
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace

from skillsync.formats.collection import Collection, Patterns
from skillsync.formats.entry import Lock, members_by_collection
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import Manifest
from skillsync.formats.manifest_edit import (
    remove_entries,
    remove_field,
    remove_override,
    set_entries,
    set_fields,
    set_override,
    set_registry,
    with_overrides_of,
    written_entries,
)
from skillsync.formats.names import Named
from skillsync.formats.overrides import INHERITED_KEYS, Targets, target_label, values_set
from skillsync.settings import Settings
from skillsync.sources.registry.tables import NO_FLAGS, Registries, RegistryFlags
from skillsync.sources.source import Declaration, Fields, Request
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import PatchEdit


@dataclass(frozen=True)
class Additions:
    """What `add` or `import` declares. What is declared already loses no target or override."""

    project: Project  # without them
    skills: Mapping[str, Request]
    collections: Mapping[str, Collection] = field(default_factory=dict)
    targets: Sequence[str] = ()  # for all of them, if the user gave any
    flags: RegistryFlags = NO_FLAGS
    members: Set[str] = frozenset()  # of the skills, those that stay in their collections
    editable: bool = False  # whether to make the skills so

    def declare(self, settings: Settings) -> Project:
        manifest, registries = self.project.manifest, self.project.registries(self.flags, settings)
        singles = {name: self.skills[name] for name in self.skills if name not in self.members}
        skills = _skill_entries(manifest, singles, registries)
        collections, patterns = _collection_entries(manifest, self.collections, registries)

        text = manifest.text
        for table, registry in registries.needed.items():
            text = set_registry(text, table, registry)
        text = set_fields(set_entries(text, "collections", collections), "collections", patterns)
        emptied = [name for name, lists in patterns.items() if lists.get("exclude") == []]
        text = remove_field(text, "collections", "exclude", emptied)
        text = self._with_inherited(set_entries(text, "skills", skills), skills.keys())
        if self.editable:
            text = set_override(text, "editable", True, dict.fromkeys(singles, ""))
        project = self.project.with_manifest(text)
        return self._with_targets(project) if self.targets else project

    def only_locked(self, lock: LockFile) -> "Additions":
        """Those that a new lock has. A collection counts if it has only some of its members too."""
        skills, collections = {}, {}
        for name, request in self.skills.items():
            entry = lock.skills.get(name)
            is_as_asked = entry and bool(entry.collection) == (name in self.members)
            if entry and is_as_asked and entry.matches(request):
                skills[name] = request
        old, new = members_by_collection(self.project.lock), members_by_collection(lock.skills)
        for name, collection in self.collections.items():
            is_locked = name in lock.collections and collection.matches(lock.collections[name])
            if is_locked or new[name] != old[name]:
                collections[name] = collection
        return replace(self, skills=skills, collections=collections)

    def _with_inherited(self, text: str, singles: Set[str]) -> str:
        """A member that gets a source of its own keeps what it had from its collection."""
        manifest = self.project.manifest
        for name, owner in manifest.owners(self.project.lock).items():
            if owner and name in singles:
                values = values_set(manifest.overrides_of(name, owner))
                for key in INHERITED_KEYS:
                    if key in values and getattr(manifest.overrides_of(name), key) is None:
                        text = set_override(text, key, values[key], {name: ""})
        return text

    def _with_targets(self, project: Project) -> Project:
        """What is new gets just these targets, and the rest gains them. A default needs no key."""
        old, text = self.project.manifest, project.manifest.text
        for name in self.collections:
            own = project.manifest.collection_overrides[name].targets
            had = old.targets if own is None else own
            labels = self._widened(had if name in old.collections else ())
            if set(labels) == set(had):
                continue
            if set(labels) == set(old.targets):
                text = remove_field(text, "collections", "targets", [name])
            else:
                text = set_fields(text, "collections", {name: {"targets": labels}})

        owners, defaulted = old.owners(self.project.lock), []
        to_set: dict[Targets, dict[str, str]] = {}
        for name in self.skills:
            owner = owners[name] if name in self.members else ""
            had = project.manifest.targets_of(name, owner)
            labels = self._widened(had if name in owners else ())
            if set(labels) == set(had):
                continue
            if set(labels) == set(old.targets_of("", owner)):
                defaulted.append(name)
            else:
                to_set.setdefault(labels, {})[name] = owner
        for labels, skills in to_set.items():
            text = set_override(text, "targets", labels, skills)
        return project.with_manifest(remove_override(text, "targets", defaulted))

    def _widened(self, old: Targets) -> Targets:
        """With the new targets, apart from other spellings of a folder that is there already."""
        locate = self.project.workspace.locate
        folders = {os.path.realpath(locate(label)) for label in old}
        labels = map(target_label, self.targets)
        return *old, *(label for label in labels if os.path.realpath(locate(label)) not in folders)


def set_paths(project: Project, paths: Mapping[str, str]) -> Project:
    """Give declared skills the paths that they have moved to."""
    fields = {name: {"path": path} for name, path in paths.items()}
    return project.with_manifest(set_fields(project.manifest.text, "skills", fields))


def switch(project: Project, named: Named, *, enabled: bool) -> Project:
    """Enable or disable skills and collections. A skill has the key only where it must."""
    text = project.manifest.text
    if enabled:
        text = remove_field(text, "collections", "enabled", named.collections)
    else:
        fields = {name: {"enabled": False} for name in named.collections}
        text = set_fields(text, "collections", fields)
    manifest = project.with_manifest(text).manifest

    to_set, to_remove = {}, []
    for name, owner in manifest.owners(project.lock).items():
        own = manifest.overrides_of(name).enabled
        inherited = manifest.overrides_of("", owner).enabled is not False
        if name in named.skills and not (enabled and inherited):
            to_set[name] = owner
        elif (name in named.skills and own is not None) or (own and owner in named.collections):
            to_remove.append(name)
    text = set_override(text, "enabled", enabled, to_set)
    return project.with_manifest(remove_override(text, "enabled", to_remove))


def edit_patches(project: Project, lock: Lock, edits: Mapping[str, PatchEdit]) -> Project:
    """Declare the patches that are new, and undeclare those that are dropped."""
    text, declared = project.manifest.text, project.manifest.patches
    dropped = []
    for name, (file, patch) in edits.items():
        if patch and name not in declared:
            text = set_override(text, "patch", file.label, {name: lock[name].collection})
        elif patch is None and name in declared:
            dropped.append(name)
    text = remove_override(text, "patch", dropped)
    return project.with_manifest(text).with_patch_edits(edits.values())


def undeclare(project: Project, skills: Set[str], collections: Set[str]) -> Project:
    """A collection takes the entries of its members with it."""
    manifest = project.manifest
    names = {name for name in skills if name in manifest.skills}
    for name, owner in manifest.members.items():
        if name in skills or owner in collections:
            names.add(name)
    return project.with_manifest(remove_entries(manifest.text, names, collections))


def exclude(project: Project, patterns: Mapping[str, Sequence[str]]) -> Project:
    """Add to the `exclude` of some collections."""
    written = written_entries(project.manifest.text, "collections")
    fields = {}
    for name, more in patterns.items():
        fields[name] = {"exclude": list(dict.fromkeys([*written[name].get("exclude", ()), *more]))}
    return project.with_manifest(set_fields(project.manifest.text, "collections", fields))


def _skill_entries(
    manifest: Manifest, skills: Mapping[str, Request], registries: Registries
) -> dict[str, Declaration]:
    """The entries to write. One that asks for the same already is left as it is written."""
    entries, written = {}, written_entries(manifest.text, "skills")
    for name, request in skills.items():
        declaration = request.source.declare(name, request.requested, registries)
        old = manifest.skills.get(name)
        if not (old and old.requested == request.requested and old.source.matches(request.source)):
            entries[name] = with_overrides_of(written.get(name), declaration)
    return entries


def _collection_entries(
    manifest: Manifest, collections: Mapping[str, Collection], registries: Registries
) -> tuple[dict[str, Declaration], dict[str, Fields]]:
    """The whole entries to write, and the new patterns of entries that otherwise stay."""
    entries: dict[str, Declaration] = {}
    patterns: dict[str, Fields] = {}
    written = written_entries(manifest.text, "collections") if collections else {}
    for name, collection in collections.items():
        source = collection.source.declare_collection(collection.requested, registries)
        old = written.get(name, {})
        lists = _pattern_lists(collection.patterns, old)
        declared = manifest.collections.get(name)
        if declared and declared.follows_the_same(collection):
            patterns[name] = {key: new for key, new in lists.items() if new != old.get(key, [])}
        else:
            fields = {**source, "plugin": collection.plugin, "lock": collection.lock, **lists}
            given = {key: value for key, value in fields.items() if value}
            entries[name] = with_overrides_of(old, given)
    return entries, patterns


def _pattern_lists(patterns: Patterns, written: Fields) -> dict[str, Sequence[str]]:
    """In the user's order, with the new patterns last."""
    lists: dict[str, Sequence[str]] = {}
    for key, globs in patterns._asdict().items():
        kept = [glob for glob in written.get(key, ()) if glob in globs]
        lists[key] = kept + sorted(globs.difference(kept))
    return lists
