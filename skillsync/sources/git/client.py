"""One repository as a source."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from skillsync.content.licences import LARGEST_LICENCE
from skillsync.content.paths import is_ignore_file
from skillsync.content.tree import File, Tree, Unchecked, parse_pointer
from skillsync.errors import NotFoundError, SkillsyncError, attempt, some
from skillsync.git.objects import EXECUTABLE, Node, Objects
from skillsync.limits import check_totals
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import About, Fetched, Member, Results, usable_members
from skillsync.sources.git.connection import Connection, History
from skillsync.sources.git.releases import Release, Releases, parse_release
from skillsync.sources.git.remote import (
    Remote,
    Timelines,
    check_abbreviation,
    check_new_pin,
    prove_commit,
)
from skillsync.sources.git.snapshot import LargeFiles, Layout, Snapshot, find_skills
from skillsync.sources.git.spec import HEAD, GitSource, git_source, range_in
from skillsync.sources.source import Found, Guard, Pin, Source, Version, Want

# JOINED sources.git.trees:
# Reads the skills at any number of commits and paths, with one request for all their blobs.


class Folder(NamedTuple):
    snapshot: Snapshot
    path: str
    content: str = ""  # as in `Pin`


def read_trees(folders: Mapping[str, Folder], large_files: LargeFiles) -> Results[Fetched]:
    by_mirror: dict[Objects, dict[str, Folder]] = {}
    for name, folder in folders.items():
        by_mirror.setdefault(folder.snapshot.objects, {})[name] = folder
    for objects, group in by_mirror.items():
        yield from _read_group(objects, group, large_files)


def _read_group(
    objects: Objects, folders: Mapping[str, Folder], large_files: LargeFiles
) -> Results[Fetched]:
    def lay_out() -> dict[str, Layout | SkillsyncError]:
        return {
            name: attempt(partial(folder.snapshot.layout, folder.path))
            for name, folder in folders.items()
        }

    try:
        layouts = objects.with_links(lay_out)
        sound = [layout for layout in layouts.values() if isinstance(layout, Layout)]
        files = (file for x in sound for file in (*x.files, *x.ignore_files, *x.licence_above))
        sizes = objects.sizes({node.oid for _, node in files if node})
    except SkillsyncError as error:
        for name in folders:
            yield name, error
        return

    @cache
    def licence_text(node: Node | None) -> bytes:
        return objects.blob(node.oid) if node and sizes[node.oid] <= LARGEST_LICENCE else b""

    def read(folder: Folder, layout: Layout) -> Fetched:
        above = {path: licence_text(node) for path, node in layout.licence_above}
        version = Version(folder.snapshot.commit, folder.snapshot.published)
        found = _with_large_files(_read_files(objects, layout, sizes), folder, large_files)
        return Fetched(Tree.check(found), version, licence_above=above)

    for name, layout in layouts.items():
        if isinstance(layout, SkillsyncError):
            yield name, layout
        else:
            yield name, attempt(partial(read, folders[name], layout))


def _read_files(objects: Objects, layout: Layout, sizes: Mapping[str, int]) -> Unchecked:
    check_totals(len(layout.files), sum(sizes[node.oid] for _, node in layout.files))
    files = [
        File(path, objects.blob(node.oid), node.mode == EXECUTABLE) for path, node in layout.files
    ]
    ignore_files = [
        File(path, objects.blob(node.oid))
        for path, node in layout.ignore_files
        if is_ignore_file(path, sizes[node.oid])
    ]
    return Unchecked(files, layout.dropped, ignore_files).without_clutter()


def _with_large_files(found: Unchecked, folder: Folder, large_files: LargeFiles) -> Unchecked:
    """A lock that pins the pointers themselves still gets those."""
    if not any(parse_pointer(file.data) for file in found.files):
        return found
    if found.as_locked(folder.content).listing().content == folder.content:
        return found
    real = large_files.resolve(folder.snapshot, {file.path: file.data for file in found.files})
    files = [file._replace(data=real.get(file.path, file.data)) for file in found.files]
    return found._replace(files=files, earlier_files=())


# JOINED sources.git.ranges:
# Answers requests for a range of versions from one repository's tags.

_STABLE = "*"


class Ranges:
    def __init__(self, history: History) -> None:
        self._history = history
        self._tags = {tag: Version(x, is_sealed=True, tag=tag) for tag, x in history.tags().items()}
        self._releases = Releases(self._tags)

    def versions(self, name: str, source: Source, range: str) -> list[Version]:
        """Highest first."""
        names = _names(name, source)
        if found := self._releases.within(range, names):
            return [self._tags[release.tag] for release in found]
        if known := [release.tag for release in self._releases.within(_STABLE, names)]:
            hint = f"its releases are {some(known)}"
        elif other := self._releases.first_named():
            hint = f"a tag such as {other.tag} counts only for a key or folder `{other.name}`"
        else:
            hint = "a range needs tags such as v1.2.3 or NAME@1.2.3; without them, give a ref"
        raise NotFoundError(f"{self._history.url} has no tag in the range {range}", hint=hint)

    def later_release(self, name: str, pin: Pin) -> str:
        """Nothing for a pin that follows a branch, or whose version no tag tells."""
        range = range_in(pin.requested)
        full_name = None if range else self._history.full_name(pin.requested)
        if full_name and not full_name.startswith("refs/tags/"):
            return ""
        pinned = parse_release(pin.version.tag or pin.requested.removeprefix("refs/tags/"))
        names = {*_names(name, pin.source), *([pinned.name] if pinned else [])}
        stable = self._releases.within(_STABLE, names)
        pinned = pinned or self._release_at(pin.version.revision, stable)
        if not (stable and pinned and stable[0].is_after(pinned)):
            return ""
        return "" if range and stable[0].satisfies(range) else stable[0].tag

    def _release_at(self, commit: str, releases: list[Release]) -> Release | None:
        return next((x for x in releases if self._tags[x.tag].revision == commit), None)


def _names(name: str, source: Source) -> tuple[str, str]:
    """What a tag may call a skill: its key, or the last part of its path or repository."""
    return name, posixpath.basename(source.label).removesuffix(".git")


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
