"""What upstream has that no update would take: later releases, and skills that are not declared."""

from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from skillsync.errors import SkillsyncError, count, some
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LockFile
from skillsync.reporter import Reporter
from skillsync.resolve.folders import is_set_aside
from skillsync.sources.client import Member
from skillsync.sources.source import Pin, Want
from skillsync.store.store import Store


@dataclass(frozen=True)
class News:
    kind: Literal["newer-tag", "new-skills"]
    origin: str
    names: tuple[str, ...]  # of what is held below the tag, or of the new skills
    tag: str = ""

    @property
    def message(self) -> str:
        if self.tag:
            return f"{self.origin} has {self.tag}, outside the range or pin of {some(self.names)}"
        return f"{self.origin} has {count(len(self.names), 'new skill')}: {some(self.names)}"


def find_news(
    store: Store, reporter: Reporter, old: LockFile, new: LockFile, names: Container[str]
) -> list[News]:
    """For some skills and collections. `new` is the lock that an update would write."""
    singles = {
        name: entry
        for name, entry in old.skills.items()
        if name in names
        and name in new.skills
        and entry.source.has_history
        and not entry.collection
    }
    pins = {(name, name): new.skills[name].pin for name in singles}
    pins |= {
        (name, collection.plugin or name): collection.pin
        for name, collection in new.collections.items()
        if name in names and collection.source.has_history
    }
    return [*_later_releases(store, reporter, pins), *_new_skills(store, reporter, singles, new)]


def _later_releases(
    store: Store, reporter: Reporter, pins: Mapping[tuple[str, str], Pin]
) -> Iterator[News]:
    """`pins` are keyed by their names, and what a tag may call them."""
    keys = {"/".join(names): names for names in pins}
    wants = {key: Want(pins[x].source, pins[x].requested) for key, x in keys.items()}
    held: dict[tuple[str, str], list[str]] = {}
    for key, tag in store.sources.visit(
        wants, lambda client, key: client.later_release(keys[key][1], pins[keys[key]])
    ):
        origin = wants[key].source.origin
        if isinstance(tag, SkillsyncError):
            reporter.warn(f"could not look for newer tags in {origin}: {tag.message}")
        elif tag:
            held.setdefault((origin, tag), []).append(keys[key][0])
    for (origin, tag), names in sorted(held.items()):
        yield News("newer-tag", origin, tuple(sorted(names)), tag)


def _new_skills(
    store: Store, reporter: Reporter, singles: Mapping[str, Entry], new: LockFile
) -> Iterator[News]:
    """Those that a repository has gained since the newest of its pins."""
    newest: dict[Want, str] = {}
    for name, entry in sorted(singles.items(), key=lambda item: (item[1].published, item[0])):
        if (whole := entry.source.surroundings) and entry.requested == new.skills[name].requested:
            newest[Want(whole, entry.requested)] = name
    tips = dict(store.sources.versions({name: singles[name].want for name in newest.values()}))

    spans = {}
    for (whole, _), name in newest.items():
        versions, pinned = tips[name], singles[name].revision
        if not isinstance(versions, SkillsyncError) and versions[0].revision != pinned:
            spans[Want(whole, pinned)] = Want(whole, versions[0].revision)
    listed = store.members({*spans, *spans.values()})

    found: dict[str, set[str]] = {}
    for start, end in spans.items():
        before, after, origin = listed[start], listed[end], end.source.origin
        if isinstance(before, SkillsyncError) or isinstance(after, SkillsyncError):
            error = next(x for x in (after, before) if isinstance(x, SkillsyncError))
            reporter.note(f"could not look for new skills in {origin}: {error.message}")
        else:
            offered = [x for x in after if not is_set_aside(end.source, x.want.source)]
            found.setdefault(origin, set()).update(_arrivals(before, offered, new))
    for origin, names in sorted(found.items()):
        if names:
            yield News("new-skills", origin, tuple(sorted(names)))


def _arrivals(before: list[Member], after: list[Member], lock: LockFile) -> Iterator[str]:
    """Not those that moved, nor those that a collection has taken or turned down."""
    names = {"", *lock.skills, *(member.name for member in before)}
    sources = {*(x.source for x in lock.skills.values()), *(x.want.source for x in before)}
    followed = [x.source for x in lock.collections.values() if not x.is_listed]
    for member in after:
        source = member.want.source
        is_known = member.name in names or source in sources
        if not is_known and all(place.path_to(source) is None for place in followed):
            yield member.name
