"""What `outdated` says that no update would take: releases outside a range, and new skills."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Literal

from skillsync.commands.session import Session
from skillsync.errors import (
    SkillsyncError,
    plural,
    short_list,
)
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LockFile
from skillsync.resolve.published import sort_found
from skillsync.sources.client import Client, Member
from skillsync.sources.source import Pin, Request, Source


@dataclass(frozen=True)
class UpstreamNotice:
    """A release outside a range, or skills that a repository has gained."""

    kind: Literal["newer-tag", "new-skills"]
    origin: str
    names: tuple[str, ...]  # of what is held below the tag, or of the new skills
    tag: str = ""

    @property
    def message(self) -> str:
        names = short_list(self.names)
        if self.tag:
            return f"{self.origin} has {self.tag}, outside the range or pin of {names}"
        return f"{self.origin} has {plural(len(self.names), 'new skill')}: {names}"


def find_notices(
    session: Session, old: LockFile, new: LockFile, names: Container[str]
) -> list[UpstreamNotice]:
    """For some skills and collections in git. `new` is the lock that an update would write."""
    singles, pins = {}, []
    for name, entry in old.skills.items():
        is_single_in_git = entry.source.has_history and not entry.collection
        if is_single_in_git and name in names and name in new.skills:
            singles[name] = entry
            pins.append((name, name, new.skills[name].pin))
    for name, collection in new.collections.items():
        if name in names and collection.source.has_history:
            pins.append((name, collection.plugin or name, collection.pin))
    return _find_later_releases(session, pins) + _find_new_skills(session, singles, new)


def _find_later_releases(
    session: Session, pins: Sequence[tuple[str, str, Pin]]
) -> list[UpstreamNotice]:
    """Each pin comes with its name, and with what a tag may call it."""
    by_key = {str(position): item for position, item in enumerate(pins)}

    def later_release(client: Client, key: str) -> str:
        _, release_name, pin = by_key[key]
        return client.later_release(release_name, pin)

    requests = {key: Request(pin.source, pin.requested) for key, (_, _, pin) in by_key.items()}
    held: dict[tuple[str, str], list[str]] = {}
    for key, tag in session.store.sources.with_clients(requests, later_release):
        name, _, pin = by_key[key]
        origin = pin.source.origin
        if isinstance(tag, SkillsyncError):
            session.reporter.warn(f"could not look for newer tags in {origin}: {tag.message}")
        elif tag:
            held.setdefault((origin, tag), []).append(name)

    notices = []
    for (origin, tag), names in sorted(held.items()):
        notices.append(UpstreamNotice("newer-tag", origin, tuple(sorted(names)), tag))
    return notices


def _find_new_skills(session: Session, singles: Lock, new: LockFile) -> list[UpstreamNotice]:
    """The skills that each repository has gained since the newest of its pins."""
    store = session.store
    newest: dict[Request, str] = {}  # by repository and request
    for name in sorted(singles, key=lambda name: (singles[name].version.published, name)):
        entry = singles[name]
        if entry.source.container and entry.requested == new.skills[name].requested:
            newest[Request(entry.source.container, entry.requested)] = name

    tips = dict(store.sources.versions({name: singles[name].request for name in newest.values()}))
    spans = {}
    for (repository, _), name in newest.items():
        versions, pinned = tips[name], singles[name].revision
        if not isinstance(versions, SkillsyncError) and versions[0].revision != pinned:
            spans[Request(repository, pinned)] = Request(repository, versions[0].revision)

    listed = store.members({*spans, *spans.values()})
    found: dict[str, set[str]] = {}
    for start, end in spans.items():
        before, after, origin = listed[start], listed[end], end.source.origin
        if isinstance(after, SkillsyncError):
            session.reporter.note(f"could not look for new skills in {origin}: {after.message}")
        elif isinstance(before, SkillsyncError):
            session.reporter.note(f"could not look for new skills in {origin}: {before.message}")
        elif names := _new_names(end.source, before, after, new):
            found.setdefault(origin, set()).update(names)
    notices = []
    for origin in sorted(found):
        notices.append(UpstreamNotice("new-skills", origin, tuple(sorted(found[origin]))))
    return notices


def _new_names(
    repository: Source, before: list[Member], after: list[Member], lock: LockFile
) -> list[str]:
    """A skill that has only moved is not new, nor is one below a followed collection."""
    known_names = {"", *lock.skills, *(member.name for member in before)}
    known_sources = {entry.source for entry in lock.skills.values()}
    known_sources.update(member.request.source for member in before)
    followed = [record.source for record in lock.collections.values() if not record.is_listed]
    names = []
    for member in sort_found(repository, after).published:
        source = member.request.source
        if member.name in known_names or source in known_sources:
            continue
        if all(place.path_to(source) is None for place in followed):
            names.append(member.name)
    return names
