"""Looks at what lies around skills that are not where they were.

Each repository or registry is searched once, however many of its skills are missing.
"""

import posixpath
from collections.abc import Container, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from skillsync.errors import NotFoundError, SkillsyncError, some
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection
from skillsync.resolve.ages import list_eligible
from skillsync.resolve.folders import is_set_aside
from skillsync.sources.client import Member
from skillsync.sources.source import Source, Version, Want
from skillsync.store.store import Store


@dataclass(frozen=True)
class Surroundings:
    """Every skill of a repository at one commit, or of a registry."""

    place: Want
    members: Mapping[Source, Member]
    by_name: Mapping[str, list[Member]]


@dataclass
class Lost:
    want: Want
    version: Version
    around: Surroundings
    own_name: str
    text: str = ""  # of its SKILL.md
    likely: list[Member] = field(default_factory=list)
    error: SkillsyncError | None = None  # its source stopped answering during the search


def look_around(store: Store, missing: Mapping[str, Want]) -> dict[str, Lost]:
    """The skills whose surroundings can be listed."""
    versions = {name: Version() for name, x in missing.items() if not x.source.has_history}
    in_history = {name: want for name, want in missing.items() if want.source.has_history}
    for name, listed in list_eligible(store, in_history):
        if not isinstance(listed, SkillsyncError):
            versions[name] = listed[0]
    places = {
        name: Want(whole, version.revision)
        for name, version in versions.items()
        if (whole := missing[name].source.surroundings)
    }
    found = {
        place: _index(place, members)
        for place, members in store.members(set(places.values())).items()
        if not isinstance(members, SkillsyncError)
    }
    return {
        name: Lost(missing[name], versions[name], found[place], own_name=name)
        for name, place in sorted(places.items())
        if place in found
    }


def only_absent(lost: Mapping[str, Lost]) -> dict[str, Lost]:
    return {name: x for name, x in lost.items() if x.want.source not in x.around.members}


def suggest_paths(
    store: Store, missing: Mapping[str, Want], errors: Mapping[str, SkillsyncError]
) -> dict[str, SkillsyncError]:
    """For skills that have no pin to go by: their errors with advice, where there is any."""
    in_history = {name: want for name, want in missing.items() if want.source.has_history}
    advised: dict[str, SkillsyncError] = {}
    for name, skill in only_absent(look_around(store, in_history)).items():
        by_name = skill.around.by_name
        found = by_name.get(name) or by_name.get(posixpath.basename(skill.want.source.label), [])
        advised[name] = _with_advice(errors[name], [member.path for member in found])
    return advised


def find_members_elsewhere(
    store: Store, collection: Collection, names: Container[str]
) -> list[Member] | SkillsyncError:
    """For a collection whose own path holds no skill any more."""
    whole = collection.source.surroundings
    if collection.plugin or not (whole and collection.revision):
        return []
    [members] = store.members([Want(whole, collection.revision)]).values()
    if isinstance(members, SkillsyncError):
        return members
    return [member for member in members if member.name in names]


def is_deleted_folder(root: Path, source: Source) -> bool:
    """Without the folder above it, a source is merely not on this machine."""
    if source.local_path is None:
        return False
    place = root / source.local_path
    return place.parent.is_dir() and not place.exists()


def _index(place: Want, members: list[Member]) -> Surroundings:
    by_name: dict[str, list[Member]] = {}
    for member in members:
        if not is_set_aside(place.source, member.want.source):
            by_name.setdefault(member.name, []).append(member)
    return Surroundings(place, {member.want.source: member for member in members}, by_name)


def _with_advice(error: SkillsyncError, paths: list[str]) -> NotFoundError:
    if not paths:
        return NotFoundError(error.message, hint="correct its `path`, or `skillsync remove` it")
    return NotFoundError(
        f"{error.message}; it seems to have moved to {some(paths)}",
        hint=f"set path = {toml_text.quote(paths[0])} in skills.toml, then run `skillsync install`",
    )
