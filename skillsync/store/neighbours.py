"""What a skill's source has around it: the things that the skill needs, and its plugin.

`look_nearby` only lists folders. A fetch of the skill has brought those, so it costs no request.
`search` reads the names of all the source's skills, and is for a need that is known to be unmet.
Answers about a commit are cached, so that `validate` has them offline.
"""

import posixpath
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from skillsync.content.needs import Confidence, Need, Needs, linked_sibling
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import SkillsyncError, SourceError, UsageError
from skillsync.formats.collection import is_test_data, original_first
from skillsync.sources.client import Client, Member, read_summary
from skillsync.sources.marketplaces import MANIFESTS
from skillsync.sources.plugins import PARTS
from skillsync.sources.pool import Sources
from skillsync.sources.source import Pin, Request, Source
from skillsync.store.cache import Cache

_HEIGHT = 4  # how many folders above a skill are listed
_MOST_CATEGORIES = 50


class Found(NamedTuple):
    """What a need turns out to be at the source."""

    kind: Literal["skill", "file", "command", "agent", "nothing"]
    source: str = ""  # of a skill, as a lock writes it


@dataclass
class Neighbours:
    """What is known of one skill's source. A need with no answer was not settled."""

    found: dict[str, Found] = field(default_factory=dict)  # by the need's name
    plugin: str = ""  # the folder of the plugin that the skill is a part of
    plugin_parts: list[str] = field(default_factory=list)  # what that has besides skills


class Question(NamedTuple):
    pin: Pin
    needs: Needs


class NeighbourFinder:
    def __init__(self, sources: Sources, cache: Cache) -> None:
        self.errors: dict[str, SkillsyncError] = {}  # by the origin that could not be read
        self._sources = sources
        self._cache = cache
        self._known: dict[tuple[Source, str], Neighbours] = {}

    def of(self, pin: Pin) -> Neighbours:
        """Return what this run or an earlier one has learnt."""
        key = pin.source, pin.version.revision
        if key not in self._known:
            self._known[key] = Neighbours()
            if pin.source.has_history and (stored := self._cache.neighbours.get(key)):
                found = {name: Found(*answer) for name, answer in stored[0].items()}
                self._known[key] = Neighbours(found, *stored[1:])
        return self._known[key]

    def look_nearby(self, questions: Iterable[Question]) -> None:
        self._ask(questions, self._look_nearby)

    def search(self, questions: Iterable[Question]) -> None:
        """Settle each of the needs. Some may have been settled by `look_nearby` first."""
        self._ask(questions, self._search)

    def _ask(
        self,
        questions: Iterable[Question],
        answer: Callable[[Client, Request, list[Question]], None],
    ) -> None:
        groups: dict[Request, list[Question]] = {}
        for question in questions:
            source = question.pin.source
            revision = question.pin.version.revision if source.has_history else ""
            top = Request(_top_of(source, self._sources.root), revision)
            groups.setdefault(top, []).append(question)
            self.of(question.pin)
        tops = {repr(top): top for top in groups}

        def ask(client: Client, key: str) -> None:
            try:
                answer(client, tops[key], groups[tops[key]])
            except OSError as error:  # such as a folder near a local source that is not the user's
                raise SourceError(f"{error.filename}: {error.strerror}") from None

        for key, error in self._sources.with_clients(tops, ask):
            if error:
                self.errors[tops[key].source.origin] = error
            elif tops[key].source.has_history:
                for pin, _ in groups[tops[key]]:
                    known = self.of(pin)
                    if known != Neighbours():
                        stored = [known.found, known.plugin, known.plugin_parts]
                        self._cache.neighbours.put((pin.source, pin.version.revision), stored)

    def _look_nearby(self, client: Client, top: Request, questions: list[Question]) -> None:
        paths = {pin: top.source.path_to(pin.source) or "." for pin, _ in questions}
        folders = _Folders(client, top)
        folders.read(parent for path in paths.values() for parent in _parents(path))
        plugins = _find_plugins(folders, paths.values())

        places: dict[tuple[Pin, Need], list[str]] = {}
        for pin, needs in questions:
            for need in needs:
                places[pin, need] = _likely_places(folders, paths[pin], need)
        skills = client.members_at(top, {path for near in places.values() for path in near})
        files = {}
        for pin, need in places:
            if need.kind == "path":
                files[pin, need] = _join(paths[pin], need.name)
        folders.read(_folder_of(path) for path in files.values())

        for pin, _ in questions:
            if plugin := plugins.get(paths[pin]):
                self.of(pin).plugin = top.source.below(plugin).label
                parts = {part for name, part in PARTS.items() if folders.has(plugin, name)}
                self.of(pin).plugin_parts = sorted(parts)
        for pin, needs in questions:
            found, plugin = self.of(pin).found, plugins.get(paths[pin])
            for need, confidence in needs.items():
                near = [skills[path] for path in places[pin, need] if path in skills]
                file = files.get((pin, need), "..")
                if near:
                    found[need.name] = Found("skill", str(near[0].request.source))
                elif not _leaves_the_top(file) and folders.has(_folder_of(paths[pin])):
                    found[need.name] = Found("file" if folders.has(file) else "nothing")
                elif plugin and need.kind == "call":
                    if folders.has(plugin, "agents", f"{need.name}.md"):
                        found[need.name] = Found("agent")
                    elif confidence > Confidence.POSSIBLE and folders.has(
                        plugin, "commands", f"{need.name}.md"
                    ):
                        found[need.name] = Found("command")

    def _search(self, client: Client, top: Request, questions: list[Question]) -> None:
        by_place: dict[Source, dict[str, list[Source]]] = {}
        for pin, needs in questions:
            is_local = pin.source.local_path is not None
            place = pin.source.below("..") if is_local and top.source != pin.source else top.source
            if place not in by_place:  # the folders above a local source may be the whole home
                members = (
                    _direct_members(client, Request(place))
                    if is_local
                    else self._cache.listings.members(client, top)
                )
                by_place[place] = _by_name(place, members)
            for need in needs:
                namesakes = by_place[place].get(linked_sibling(need) or need.name, [])
                answer = Found("nothing")
                if namesakes:
                    answer = Found("skill", str(nearest(pin.source, namesakes)))
                self.of(pin).found[need.name] = answer


class _Folders:
    """Lists each folder of a source once, and many in one go."""

    def __init__(self, client: Client, top: Request) -> None:
        self._client = client
        self._top = top
        self._names: dict[str, Collection[str]] = {}

    def read(self, paths: Iterable[str]) -> None:
        new = {path for path in paths if path not in self._names and not _leaves_the_top(path)}
        self._names.update(dict.fromkeys(new, ()))
        for path, names in self._client.browse(self._top, new) if new else ():
            if isinstance(names, list):
                self._names[path] = dict.fromkeys(names).keys()

    def names_in(self, folder: str) -> Collection[str]:
        return self._names.get(folder, ())

    def has(self, *parts: str) -> bool:
        """Whether a path exists, going by the folders that were read."""
        path = _join(*parts)
        return bool(self.names_in(path)) or posixpath.basename(path) in self.names_in(
            _folder_of(path)
        )


def _top_of(source: Source, root: Path) -> Source:
    """Its repository, index or archive, or else a folder a few levels above it."""
    if source.container:
        return source.container
    top = source
    with suppress(UsageError):  # the top of an archive
        for _ in range(_HEIGHT):
            location, parent = top.location(root), top.below("..")
            if (location and location.is_file()) or parent.path_to(source) is None:
                break
            top = parent
    return top


def _find_plugins(folders: _Folders, skills: Collection[str]) -> Mapping[str, str]:
    """Return the folder of each skill's plugin, and read the folders of its other parts."""
    parents = {parent for skill in skills for parent in _parents(skill)}
    manifests = [(parent, _join(parent, file)) for parent in parents for file in MANIFESTS]
    folders.read(_folder_of(path) for _, path in manifests)
    roots = {parent for parent, path in manifests if folders.has(path)}
    folder_parts = {"commands", "agents", *map(_folder_of, PARTS)}
    folders.read(_join(root, part) for root in roots for part in folder_parts)

    plugins = {}
    for skill in skills:
        for parent in _parents(skill):
            if parent in roots:
                if not posixpath.relpath(f"/{skill}", f"/{parent}").startswith("."):
                    plugins[skill] = parent  # and not one of the publisher's own, in `.claude`
                break
    return plugins


def _likely_places(folders: _Folders, skill: str, need: Need) -> list[str]:
    """Beside the skill. One that is called may also be in another category of `skills/`."""
    name = need.name if need.kind == "call" else linked_sibling(need)
    if skill == "." or not name:
        return []
    places, above = [_join(skill, "..", name)], _join(skill, "../..")
    categories = folders.names_in(above) if posixpath.basename(above) == "skills" else ()
    if need.kind == "call" and len(categories) <= _MOST_CATEGORIES:
        places += [_join(above, category, name) for category in categories if "." not in category]
    return places


def _direct_members(client: Client, folder: Request) -> list[Member]:
    names = dict(client.browse(folder, ["."])).get(".", [])
    paths = [f"{name}/{SKILL_FILE}" for name in names if isinstance(name, str)]
    members = []
    for path, data in client.browse(folder, paths):
        with suppress(UsageError):  # no manifest could name it
            request = Request(folder.source.below(_folder_of(path)))
            if isinstance(data, bytes):
                members.append(Member.read(request, _folder_of(path), read_summary(data)))
    return members


def _by_name(place: Source, members: Iterable[Member]) -> dict[str, list[Source]]:
    sources: dict[str, list[Source]] = {}
    for member in members:
        source = member.request.source
        if not (member.is_skipped or is_test_data(place, source)):
            for name in {member.name, member.title, source.default_name}:
                sources.setdefault(name, []).append(source)
    return sources


def nearest(skill: Source, others: Iterable[Source]) -> Source:
    """Of several skills with one name, the one that shares most of its path with `skill`."""

    def shared(other: Source) -> int:
        return len(posixpath.commonprefix([skill.label.split("/"), other.label.split("/")]))

    return min(others, key=lambda other: (-shared(other), original_first(other)))


def _parents(path: str) -> list[str]:
    """The nearest first."""
    parents: list[str] = []
    while path != "." and len(parents) < _HEIGHT:
        path = _folder_of(path)
        parents.append(path)
    return parents


def _leaves_the_top(path: str) -> bool:
    return path.partition("/")[0] == ".."


def _join(*parts: str) -> str:
    return posixpath.normpath("/".join(parts))


def _folder_of(path: str) -> str:
    return posixpath.dirname(path) or "."
