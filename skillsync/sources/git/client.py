"""One repository as a source."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from skillsync.errors import NotFoundError, SkillsyncError, attempt
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import About, Fetched, Member, Results
from skillsync.sources.git.connection import Connection
from skillsync.sources.git.large_files import LargeFiles
from skillsync.sources.git.proof import check_abbreviation, check_new_pin, prove_commit
from skillsync.sources.git.refs import HEAD, range_in
from skillsync.sources.git.remote import Remote
from skillsync.sources.git.search import find_skills
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.git.spec import GitSource, git_source
from skillsync.sources.git.timelines import Timelines
from skillsync.sources.git.trees import Folder, read_trees
from skillsync.sources.guard import Guard
from skillsync.sources.source import Pin, Source, Want
from skillsync.sources.usable import usable_members
from skillsync.sources.values import Found, Version

if TYPE_CHECKING:
    from skillsync.sources.git.ranges import Ranges


class GitClient:
    def __init__(self, url: str, settings: Settings, reporter: Reporter, guard: Guard) -> None:
        self._connection = Connection(url, settings, reporter, guard)
        self._remote = Remote(self._connection)
        self._timelines = Timelines(self._remote)
        self._large_files = LargeFiles(self._connection, settings.variables)
        self._reporter = reporter
        self._skills: dict[tuple[str, str], dict[str, About | None]] = {}  # by commit and path
        self._ranges: Ranges | None = None

    def versions(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        by_ref: dict[str, Version | SkillsyncError] = {}
        for name, (source, requested) in wants.items():
            if range := range_in(requested):
                yield name, attempt(partial(self._versions_within, name, source, range))
                continue
            if requested not in by_ref:
                by_ref[requested] = attempt(partial(self._remote.version, requested))
            version = by_ref[requested]
            yield name, version if isinstance(version, SkillsyncError) else [version]

    def timelines(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        for name, versions in self.versions(wants):
            if not isinstance(versions, SkillsyncError):
                versions = attempt(partial(self._timelines.of, versions))
            yield name, versions

    def members(self, place: Want) -> list[Member]:
        with self._remote.reading():
            skills = self._search(self._snapshot_of(place), _path_of(place.source))
        return usable_members(
            skills, lambda path: self._member(place, path, skills[path]), self._reporter.warn
        )

    def members_at(self, place: Want, paths: Collection[str]) -> dict[str, Member]:
        base = _path_of(place.source)
        from_root = {
            path: posixpath.normpath(path if path.startswith(f"{base}/") else f"{base}/{path}")
            for path in paths
        }
        with self._remote.reading():
            snapshot = self._snapshot_of(place)
            found = snapshot.objects.with_links(
                lambda: [path for path in paths if snapshot.is_skill(from_root[path])]
            )
        return {path: self._member(place, from_root[path]) for path in found}

    def browse(self, place: Want, paths: Collection[str]) -> Found:
        base = _path_of(place.source)
        given = {f"{base}/{path}": path for path in paths}
        with self._remote.reading():
            snapshot = self._snapshot_of(place)
            for from_root, found in snapshot.browse(given):
                if isinstance(found, bytes):
                    found = self._large_files.browse(snapshot, given[from_root], found)
                yield given[from_root], found

    def later_release(self, name: str, pin: Pin) -> str:
        if pin.requested == HEAD:  # without loading what reads versions
            return ""
        return self._tags().later_release(name, pin)

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        with self._remote.reading():
            with suppress(SkillsyncError):  # each pin meets it again
                self._remote.prefetch({pin.version.revision for pin in pins.values()})
            snapshots: dict[str, Snapshot | SkillsyncError] = {}
            folders = {}
            for name, pin in pins.items():
                commit = pin.version.revision
                if commit not in snapshots:
                    snapshots[commit] = attempt(partial(self._snapshot, pin))
                snapshot = snapshots[commit]
                if isinstance(snapshot, SkillsyncError):
                    yield name, snapshot
                elif error := attempt(partial(self._check, pin)):
                    yield name, error
                else:
                    folders[name] = Folder(snapshot, _path_of(pin.source), pin.content)
            for name, result in read_trees(folders, self._large_files):
                yield name, _with_tag(result, pins[name].version.tag)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        for name, pin in pins.items():
            if error := attempt(partial(self._prove, name, pin)):
                yield error.about(name)

    def close(self) -> None:
        self._connection.close()

    def _tags(self) -> "Ranges":
        from skillsync.sources.git.ranges import Ranges

        self._ranges = self._ranges or Ranges(self._remote.history)
        return self._ranges

    def _versions_within(self, name: str, source: Source, range: str) -> list[Version]:
        return self._tags().versions(name, source, range)

    def _check(self, pin: Pin) -> None:
        if pin.is_locked:
            check_abbreviation(self._remote.history, pin)
        else:
            check_new_pin(self._remote.history, pin)

    def _prove(self, name: str, pin: Pin) -> None:
        range = range_in(pin.requested)
        if range and not pin.version.tag:  # any commit that the best release holds
            best = self._versions_within(name, pin.source, range)[0]
            pin = pin._replace(requested=f"refs/tags/{best.tag}")
        prove_commit(self._remote.history, name, pin, self._reporter)

    def _snapshot_of(self, place: Want) -> Snapshot:
        """Where each skill has releases of its own, they are found on the default branch."""
        ref = place.requested
        if range := range_in(ref):
            try:
                ref = self._versions_within("", place.source, range)[0].revision
            except NotFoundError:
                ref = HEAD
        return self._remote.snapshot(ref)

    def _snapshot(self, pin: Pin) -> Snapshot:
        commit = pin.version.revision
        try:
            snapshot = self._remote.snapshot(commit)
        except NotFoundError as error:
            if not pin.is_locked:
                raise
            raise NotFoundError(
                f"the pinned commit is gone, perhaps by a force push: {error.message}",
                hint="a committed or cached copy still works; `skillsync update` moves the pin",
            ) from None
        if snapshot.commit != commit:
            hint = f"use the tag's name, or its commit {snapshot.commit}"
            raise NotFoundError(f"{commit} is a tag object, not a commit", hint=hint)
        return snapshot

    def _search(self, snapshot: Snapshot, under: str) -> dict[str, About | None]:
        key = snapshot.commit, under
        if key not in self._skills:
            self._skills[key] = find_skills(snapshot, under, self._large_files)
        return self._skills[key]

    def _member(self, place: Want, path: str, about: About | None = None) -> Member:
        return Member.read(Want(git_source(self._remote.url, path), place.requested), path, about)


def _with_tag(result: Fetched | SkillsyncError, tag: str) -> Fetched | SkillsyncError:
    if isinstance(result, SkillsyncError):
        return result
    return replace(result, version=result.version._replace(tag=tag))


def _path_of(source: Source) -> str:
    assert isinstance(source, GitSource)
    return source.path
