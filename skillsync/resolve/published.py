"""Decides which of the skills that a search finds are the ones that their source publishes. Pure.

| What was found | Is taken |
|---|---|
| Test data, a dependency, or a page called `skill.md` | Only by its path |
| A skill with `metadata.internal` | Only by its name or path |
| A skill in an agent's folder, beside published skills | Likewise: it is the publisher's own |
| A link to another skill | As that skill, so it counts once |
"""

import re
from collections.abc import Iterable, Sequence, Set
from typing import NamedTuple

from skillsync.errors import short_list
from skillsync.formats.collection import Collection, is_test_data, listed_name, original_first
from skillsync.formats.entry import Lock
from skillsync.resolve.builds import agent_folder
from skillsync.sources.client import Member
from skillsync.sources.source import Source

_SAMPLE = r"(?i)(^|/)_?(examples?|samples?|templates?|demos?|docs?)(/|$)"


class Found(NamedTuple):
    """The result of a search, by what it takes to get each skill."""

    published: Sequence[Member]
    by_name: Sequence[Member] = ()
    by_path: Sequence[Member] = ()


def sort_found(place: Source, members: Sequence[Member]) -> Found:
    skills, by_path = [], []
    for member in members:
        is_page = member.is_page and not (len(members) == 1 and member.request.source == place)
        if is_page or is_test_data(place, member.request.source):
            by_path.append(member)
        else:
            skills.append(member)
    own = _find_own(place, skills)
    published, by_name = [], []
    for member in skills:
        if member.is_internal or member.path in own:
            by_name.append(member)
        else:
            published.append(member)
    return Found(published, by_name, by_path)


def without_links(members: Sequence[Member], locked: Set[Source] = frozenset()) -> list[Member]:
    """Of the paths that lead to one skill, keep the locked one, or else the one with no link."""
    paths_to: dict[tuple[str, str], list[Member]] = {}
    for member in members:
        paths_to.setdefault((member.real_path, member.name), []).append(member)

    def rank(member: Member) -> tuple[object, ...]:
        source = member.request.source
        return source not in locked, bool(member.link), original_first(source)

    return [min(same, key=rank) for same in paths_to.values()]


def offered_members(
    collection: Collection,
    members: Sequence[Member],
    locked: Lock,
    declared: Set[str] = frozenset(),
) -> Found:
    """A collection's `published` also has what its `include` or the manifest names.

    A locked member stays one, whatever its source calls it now.
    """
    if collection.lock:
        return Found(members)
    if collection.plugin:
        internal = [member for member in members if member.is_internal]
        found = Found([member for member in members if not member.is_internal], internal)
    else:
        found = sort_found(collection.source, members)

    patterns, sources = collection.patterns, {entry.source for entry in locked.values()}
    moved = {*locked, *declared} - {listed_name(member) for member in found.published}
    published_names = {member.name for member in found.published}
    taken, by_name, by_path = list(found.published), [], []
    for member in found.by_name:
        name, source = listed_name(member), member.request.source
        names = collection.names_of(name, source)
        is_named = patterns.name_exactly(*(names[1:] if name in published_names else names))
        is_placed = not member.is_internal and patterns.name_a_folder_of(*names)
        if is_named or is_placed or source in sources or name in moved:
            taken.append(member)
        elif name not in published_names and patterns.admit(*names):
            by_name.append(member)
    for member in found.by_path:
        source = member.request.source
        names = collection.names_of("", source)
        is_placed = not member.is_page and patterns.name_a_folder_of(*names)
        if is_placed or patterns.name_exactly(*names) or source in sources:
            taken.append(member)
        else:
            by_path.append(member)

    # An `include` may know a skill only by its link. An `exclude` of the skill covers its links.
    included, others = [], []
    for member in taken:
        source = member.request.source
        names = collection.names_of(listed_name(member), source)
        if source in sources or patterns._replace(exclude=frozenset()).admit(*names):
            included.append(member)
        else:
            others.append(member)
    return Found([*without_links(included, sources), *others], by_name, by_path)


def describe_unpublished(members: Iterable[Member]) -> list[str]:
    """A notice that names the skills which are taken only by name, if there are any."""
    names = sorted(set(map(listed_name, members)))
    if not names:
        return []
    return [f"the publisher's own and internal skills are taken only by name: {short_list(names)}"]


def _find_own(place: Source, skills: Sequence[Member]) -> set[str]:
    """The paths of the skills in agents' folders, if the source publishes skills elsewhere.

    A link from elsewhere publishes one. So does a published namesake, if several agents have a
    build of it.
    """
    in_agent_folders, outside = [], []
    for member in skills:
        path = place.path_to(member.request.source) or "."
        if agent_folder(path):
            in_agent_folders.append(member)
        elif member.name and not (member.is_internal or re.search(_SAMPLE, path)):
            outside.append(member)
    if not outside:
        return set()

    builds: dict[str, set[str]] = {member.name: set() for member in outside}
    for member in in_agent_folders:
        if member.name in builds:
            builds[member.name].add(member.real_path)
    linked = {member.real_path for member in outside}
    own = set()
    for member in in_agent_folders:
        if member.real_path not in linked and len(builds.get(member.name, ())) < 2:
            own.add(member.path)
    return own
