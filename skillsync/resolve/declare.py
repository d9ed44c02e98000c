"""Puts skills and collections into a project's manifest, and takes them out. Nothing is written."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, count

from skillsync.content.paths import fold, is_folder_name
from skillsync.errors import Failures, UsageError
from skillsync.formats.collection import Collection, Patterns
from skillsync.formats.entry import Lock
from skillsync.formats.manifest import MANIFEST_FILE, check_name
from skillsync.formats.manifest_edit import (
    remove_entries,
    set_entries,
    set_fields,
    set_registry,
    written_entries,
)
from skillsync.resolve.naming import name_taken
from skillsync.resolve.wants import Resolved
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import Fields
from skillsync.workspace.project import Project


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
    declarations = {}
    for name, skill in skills.items():
        declaration = skill.entry.source.declare(name, skill.entry.requested, registries)
        if name not in manifest.skills or not skill.entry.matches(manifest.skills[name]):
            declarations[name] = declaration

    whole, patterns = {}, {}
    written = written_entries(manifest.text, "collections") if collections else {}
    for name, collection in collections.items():
        fields = collection.source.declare_collection(collection.requested, registries)
        lists = _pattern_lists(collection.patterns, written.get(name, {}))
        declared = manifest.collections.get(name)
        if declared and declared.follows_the_same(collection):
            patterns[name] = {key: x for key, x in lists.items() if x != written[name].get(key, [])}
        else:
            own = {**fields, "plugin": collection.plugin, **lists}
            whole[name] = {key: value for key, value in own.items() if value}

    text = manifest.text
    for table, registry in registries.needed.items():
        text = set_registry(text, table, registry)
    text = set_fields(set_entries(text, "collections", whole), "collections", patterns)
    return project.with_manifest(set_entries(text, "skills", declarations))


def name_collections(
    project: Project, new: Iterable[tuple[Collection, bool]], name: str | None
) -> dict[str, Collection]:
    """Each comes with whether the user chose its request. One followed already is merged."""
    known = dict(project.manifest.collections)
    named = {}
    for collection, names_revision in new:
        same = [
            key
            for key, other in known.items()
            if other.plugin == collection.plugin and other.source.matches(collection.source)
        ]
        key = check_name(name) if name is not None else min(same, default="")
        if key in same:
            requested = collection.requested if names_revision else known[key].requested
            patterns = _merged(known[key].patterns, collection.patterns)
            collection = collection._replace(requested=requested, patterns=patterns)
        elif not key:
            key = _free_name(collection, {*map(fold, (*known, *project.manifest.skills))})
        elif fold(key) in map(fold, known):
            raise UsageError(
                f"another collection is called `{key}`",
                hint=f"choose another --name, or take the old one out of {MANIFEST_FILE}",
            )
        known[key] = named[key] = collection
    return named


def follow_moves(project: Project, lock: Lock) -> Project:
    """Rewrite the `path` of each declared skill that the lock has found elsewhere."""
    paths: dict[str, Fields] = {}
    for name, want in project.manifest.skills.items():
        old, new = project.lock.get(name), lock.get(name)
        if not (old and new and want.source.is_sibling(new.source)):
            continue
        whole = new.source.surroundings
        if whole and new != old and new.source != want.source:
            paths[name] = {"path": whole.path_to(new.source) or "."}
    return project.with_manifest(set_fields(project.manifest.text, "skills", paths))


def undeclare(project: Project, skills: Iterable[str], collections: Iterable[str] = ()) -> Project:
    """A collection takes the entries of its members with it."""
    sets = set(collections)
    members = (name for name, owner in project.manifest.members.items() if owner in sets)
    return project.with_manifest(remove_entries(project.manifest.text, {*skills, *members}, sets))


def exclude(project: Project, patterns: Mapping[str, Sequence[str]]) -> Project:
    """Add to the `exclude` of some collections."""
    written = written_entries(project.manifest.text, "collections")
    fields = {
        name: {"exclude": list(dict.fromkeys([*written[name].get("exclude", ()), *more]))}
        for name, more in patterns.items()
    }
    return project.with_manifest(set_fields(project.manifest.text, "collections", fields))


def _merged(old: Patterns, new: Patterns) -> Patterns:
    """What is asked for now is included, and what is turned down now is not."""
    include = old.include | new.include if old.include else old.include
    return Patterns(include, (old.exclude - new.include) | new.exclude)


def _pattern_lists(patterns: Patterns, written: Fields) -> dict[str, Sequence[str]]:
    """In the user's order, with the new ones last."""
    return {
        key: [
            *(x for x in written.get(key, ()) if x in globs),
            *sorted(globs - {*written.get(key, ())}),
        ]
        for key, globs in patterns._asdict().items()
    }


def _free_name(collection: Collection, taken: set[str]) -> str:
    usual = next(
        filter(is_folder_name, (collection.plugin, collection.source.collection_name, "skills"))
    )
    names = chain([usual], (f"{usual}-{number}" for number in count(2)))
    return next(name for name in names if fold(name) not in taken)
