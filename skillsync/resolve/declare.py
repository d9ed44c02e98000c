"""Puts skills and collections into a project's manifest, and takes them out. Nothing is written."""

from collections.abc import Iterable, Mapping, Sequence, Set

from skillsync.content.paths import fold
from skillsync.errors import Failures
from skillsync.formats.collection import Collection, Patterns
from skillsync.formats.entry import Lock
from skillsync.formats.manifest_edit import (
    remove_entries,
    remove_field,
    remove_setting,
    set_entries,
    set_fields,
    set_registry,
    set_setting,
    with_settings_of,
    written_entries,
)
from skillsync.resolve.naming import name_taken
from skillsync.resolve.wants import Resolved
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import Fields
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import PatchEdit


def without_taken_names(
    project: Project, skills: Mapping[str, Resolved], failures: Failures
) -> dict[str, Resolved]:
    holders = {fold(name): (name, want.source) for name, want in project.manifest.skills.items()}
    taken = {}
    for name, skill in skills.items():
        holder, source = holders.setdefault(fold(name), (name, skill.entry.source))
        if holder != name or not source.matches(skill.entry.source):
            taken[name] = name_taken(holder, source, skill.entry.source)
    failures.add_named(taken.items())
    return {name: skill for name, skill in skills.items() if name not in taken}


def declare(
    project: Project,
    registries: Registries,
    skills: Mapping[str, Resolved],
    collections: Mapping[str, Collection],
) -> Project:
    manifest = project.manifest
    declarations, entries = {}, written_entries(manifest.text, "skills")
    for name, skill in skills.items():
        declaration = skill.entry.source.declare(name, skill.entry.requested, registries)
        if name not in manifest.skills or not skill.entry.matches(manifest.skills[name]):
            declarations[name] = with_settings_of(entries.get(name), declaration)

    whole, patterns = {}, {}
    written = written_entries(manifest.text, "collections") if collections else {}
    for name, collection in collections.items():
        fields = collection.source.declare_collection(collection.requested, registries)
        lists = _pattern_lists(collection.patterns, written.get(name, {}))
        declared = manifest.collections.get(name)
        if declared and declared.follows_the_same(collection):
            patterns[name] = {key: x for key, x in lists.items() if x != written[name].get(key, [])}
        else:
            own = {**fields, "plugin": collection.plugin, "lock": collection.lock, **lists}
            kept = {key: value for key, value in own.items() if value}
            whole[name] = with_settings_of(written.get(name), kept)

    text = manifest.text
    for table, registry in registries.needed.items():
        text = set_registry(text, table, registry)
    text = set_fields(set_entries(text, "collections", whole), "collections", patterns)
    emptied = [name for name, lists in patterns.items() if lists.get("exclude") == []]
    text = remove_field(text, "collections", "exclude", emptied)
    return project.with_manifest(set_entries(text, "skills", declarations))


def set_targets(
    project: Project, skills: Set[str], collections: Set[str], targets: Sequence[str]
) -> Project:
    """For declared skills and collections. The manifest's own targets need no key."""
    manifest, text = project.manifest, project.manifest.text
    if set(targets) == set(manifest.targets):
        text = remove_setting(text, "targets", skills & manifest.skill_targets.keys())
        own = collections & manifest.collection_targets.keys()
        text = remove_field(text, "collections", "targets", own)
    else:
        text = set_setting(text, "targets", targets, dict.fromkeys(skills, ""))
        text = set_fields(text, "collections", {name: {"targets": targets} for name in collections})
    return project.with_manifest(text)


def follow_moves(project: Project, lock: Lock) -> Project:
    """Rewrite the `path` of each declared skill that the lock has found elsewhere."""
    paths: dict[str, Fields] = {}
    for name, want in project.manifest.skills.items():
        old, new = project.lock.get(name), lock.get(name)
        if not (old and new and want.source.is_sibling(new.source)):
            continue
        if new != old and new.source != want.source:
            paths[name] = {"path": new.source.place}
    return project.with_manifest(set_fields(project.manifest.text, "skills", paths))


def edit_patches(project: Project, lock: Lock, edits: Mapping[str, PatchEdit]) -> Project:
    """Declare the patches that are new, and undeclare those that are dropped."""
    text, declared = project.manifest.text, project.manifest.patches
    for name, (file, patch) in edits.items():
        if patch and name not in declared:
            text = set_setting(text, "patch", file.label, {name: lock[name].collection})
    text = remove_setting(
        text, "patch", [x for x in edits if edits[x].text is None and x in declared]
    )
    return project.with_manifest(text)._replace(patch_edits=tuple(edits.values()))


def undeclare(project: Project, skills: Iterable[str], collections: Iterable[str] = ()) -> Project:
    """A collection takes the entries of its members with it."""
    manifest, owners = project.manifest, set(collections)
    names = {*skills} & {*manifest.skills, *manifest.members}
    names.update(name for name, owner in manifest.members.items() if owner in owners)
    return project.with_manifest(remove_entries(manifest.text, names, owners))


def exclude(project: Project, patterns: Mapping[str, Sequence[str]]) -> Project:
    """Add to the `exclude` of some collections."""
    written = written_entries(project.manifest.text, "collections")
    fields = {
        name: {"exclude": list(dict.fromkeys([*written[name].get("exclude", ()), *more]))}
        for name, more in patterns.items()
    }
    return project.with_manifest(set_fields(project.manifest.text, "collections", fields))


def _pattern_lists(patterns: Patterns, written: Fields) -> dict[str, Sequence[str]]:
    """In the user's order, with the new ones last."""
    return {
        key: [
            *(x for x in written.get(key, ()) if x in globs),
            *sorted(globs - {*written.get(key, ())}),
        ]
        for key, globs in patterns._asdict().items()
    }
