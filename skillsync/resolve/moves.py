"""Decides what became of locked skills that are no longer at their sources."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeAlias

from skillsync.content.paths import SKILL_FILE
from skillsync.errors import NotFoundError, SkillsyncError, SourceError
from skillsync.formats.entry import Entry
from skillsync.resolve.draft import Gone
from skillsync.resolve.folders import are_copies, plainness
from skillsync.resolve.similarity import find_similar
from skillsync.resolve.surroundings import Lost, is_deleted_folder, look_around, only_absent
from skillsync.resolve.wants import Resolved, try_wants
from skillsync.sources.client import Client, Fetched, Member
from skillsync.sources.source import Pin, Want
from skillsync.store.store import Store
from skillsync.workspace.project import Project

Fate: TypeAlias = Resolved | Gone | SkillsyncError  # it has moved; it has not; nobody can tell


def trace_missing(store: Store, project: Project, missing: Mapping[str, Want]) -> dict[str, Fate]:
    """For locked skills. One that is left out is not shown to be absent: its own error stands."""
    fates: dict[str, Fate] = {
        name: Gone(name, want.source)
        for name, want in missing.items()
        if is_deleted_folder(project.root, want.source)
    }
    lost = only_absent(look_around(store, missing))
    for name, (own_name, text) in _read_pins(store, project, lost).items():
        lost[name].own_name, lost[name].text = own_name, text

    fates |= _follow_namesakes(store, project, lost)
    rest = {name: skill for name, skill in lost.items() if name not in fates}
    _find_lookalikes(store, project, rest)
    already_there = _already_there(store, project, rest)
    for name, skill in rest.items():
        likely = [x for x in skill.likely if (name, x.path) not in already_there]
        fates[name] = skill.error or Gone(name, skill.want.source, tuple(likely[:1]))
    return fates


def trace_displaced(
    store: Store, project: Project, found: Mapping[str, Resolved]
) -> dict[str, Fate]:
    """For skills that were read afresh. One whose path has gone to another may have moved."""
    suspects = [
        name
        for name, now in found.items()
        if now.entry.source.has_history
        and now.own_name != name
        and now.entry.listing.files[SKILL_FILE] != project.lock[name].listing.files[SKILL_FILE]
    ]
    old_names = {name: own for name, (own, _) in _read_pins(store, project, suspects).items()}
    renamed = {x: found[x].entry.want for x in old_names if old_names[x] != found[x].own_name}
    lost = {
        name: replace(x, own_name=old_names[name])
        for name, x in look_around(store, renamed).items()
    }
    return _follow_namesakes(store, project, lost)


def _read_pins(store: Store, project: Project, names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """The own name and the SKILL.md of each locked skill that can still be had."""
    return {
        name: (
            tree.front.name or project.lock[name].source.usual_name,
            tree.files[SKILL_FILE].decode(),
        )
        for name, tree in store.upstreams({x: project.lock[x] for x in names}, project.targets)
        if not isinstance(tree, SkillsyncError)
    }


def _follow_namesakes(store: Store, project: Project, lost: Mapping[str, Lost]) -> dict[str, Fate]:
    wants, chosen = {}, {}
    for name, skill in lost.items():
        skill.likely = skill.around.by_name.get(skill.own_name, [])
        for member in skill.likely:
            key = _key(name, member)
            wants[key], chosen[key] = Want(member.want.source, skill.want.requested), skill.version
    results = try_wants(store, wants, chosen=chosen)
    already_there = _already_there(store, project, lost)

    fates: dict[str, Fate] = {}
    for name, skill in lost.items():
        found = {member: results[_key(name, member)] for member in skill.likely}
        same = {x: got for x, got in found.items() if _has_content_of(got, project.lock[name])}
        arrivals = same or {
            x: got for x, got in found.items() if (name, x.path) not in already_there
        }
        if skill.error:
            fates[name] = skill.error
        elif arrivals:
            fates[name] = _choose(Gone(name, skill.want.source), arrivals)
    return fates


def _has_content_of(result: Resolved | SkillsyncError, old: Entry) -> bool:
    return isinstance(result, Resolved) and result.entry.upstream == old.upstream


def _choose(gone: Gone, arrivals: Mapping[Member, Resolved | SkillsyncError]) -> Fate:
    sound = [result for result in arrivals.values() if isinstance(result, Resolved)]
    errors = [result for result in arrivals.values() if isinstance(result, SkillsyncError)]
    if unread := [error for error in errors if isinstance(error, SourceError)]:
        return unread[0]
    if not sound:
        return errors[0]
    if not errors and are_copies(result.entry for result in sound):
        return min(sound, key=lambda result: plainness(result.entry.source))
    return replace(gone, likely=tuple(arrivals), is_ambiguous=True)


def _already_there(
    store: Store, project: Project, lost: Mapping[str, Lost]
) -> set[tuple[str, str]]:
    """Each name and likely path where that other skill stood already, at the old pin."""
    pairs = {
        _key(name, member): (name, member)
        for name, skill in lost.items()
        if skill.want.source.has_history
        for member in skill.likely
    }
    pins = {
        key: Pin(member.want.source, project.lock[name].requested, project.lock[name].version)
        for key, (name, member) in pairs.items()
    }
    already_there = set()
    for key, then in store.sources.fetch(pins):
        name, member = pairs[key]
        if isinstance(then, Fetched):
            is_a_copy = then.tree.listing.content == project.lock[name].upstream
            if then.tree.front.name in (member.name, "") and not is_a_copy:
                already_there.add((name, member.path))
        elif isinstance(then, SourceError) and not isinstance(then, NotFoundError):
            lost[name].error = then
    return already_there


def _find_lookalikes(store: Store, project: Project, lost: Mapping[str, Lost]) -> None:
    groups: dict[Want, dict[str, Lost]] = {}
    for name, skill in lost.items():
        groups.setdefault(skill.around.place, {})[name] = skill
    by_key = {repr(place): group for place, group in groups.items()}
    locked = {entry.source for entry in project.lock.values()}

    def look(client: Client, key: str) -> None:
        group = by_key[key]
        around = next(iter(group.values())).around
        unlocked = sorted(around.members.keys() - locked, key=plainness)
        others = {around.members[source].path: around.members[source] for source in unlocked}
        if around.place.source.has_history:
            old = {name: skill.text for name, skill in group.items()}
            new = _skill_texts(client, around.place, others)
        else:  # a listing is all that can be had without downloading every skill
            old = {name: f"{name} {project.lock[name].description}" for name in group}
            new = ((path, f"{x.title} {x.description}") for path, x in others.items())
        for name, paths in find_similar(old, new).items():
            group[name].likely = [others[path] for path in paths]

    for key, error in store.sources.visit({repr(place): place for place in groups}, look):
        for skill in by_key[key].values():
            skill.error = error


def _skill_texts(client: Client, place: Want, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    files = {f"{path}/{SKILL_FILE}": path for path in paths}
    for file, data in client.browse(place, files):
        if isinstance(data, bytes):
            yield files[file], data.decode(errors="replace")


def _key(name: str, member: Member) -> str:
    return f"{name}/{member.path}"
