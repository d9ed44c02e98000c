"""The `Client` for one git repository: it lists versions, reads skills and verifies pins.

The code for version ranges and for Git LFS is imported only when it is needed.
"""

import posixpath
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.licences import MAX_LICENCE_SIZE
from skillsync.content.tree import Tree, UncheckedTree, parse_pointer
from skillsync.errors import NotFoundError, SkillsyncError, attempt
from skillsync.git.objects import Node, Objects
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import (
    Fetched,
    FoundSkill,
    Member,
    OldPin,
    Results,
    SkillSummary,
    read_summary,
    valid_members,
)
from skillsync.sources.git.connection import Connection
from skillsync.sources.git.pins import check_abbreviation, check_new_pin, verify_commit
from skillsync.sources.git.remote import Remote
from skillsync.sources.git.snapshot import Layout, Snapshot, find_skill_files
from skillsync.sources.git.spec import HEAD, GitSource, git_source, range_in
from skillsync.sources.source import (
    MAX_BROWSED_SIZE,
    Guard,
    PathContents,
    Pin,
    Request,
    Source,
    Version,
    utc_time,
)

if TYPE_CHECKING:
    from skillsync.sources.git.large_files import LargeFiles
    from skillsync.sources.git.origins import BlobIds, Origins
    from skillsync.sources.git.releases import Ranges


class _SkillFolder(NamedTuple):
    snapshot: Snapshot
    path: str
    content: str = ""  # see `Pin.content`


class GitClient:
    def __init__(self, url: str, settings: Settings, reporter: Reporter, guard: Guard) -> None:
        self._connection = Connection(url, settings, reporter, guard)
        self._remote = Remote(self._connection)
        self._settings = settings
        self._reporter = reporter
        # The result of each search, by its commit and path.
        self._skills: dict[tuple[str, str], dict[str, FoundSkill]] = {}
        self._branch_versions: dict[Version, list[Version]] = {}  # by the branch's tip
        self._ranges: Ranges | None = None
        self._origins: Origins | None = None
        self._large_files: LargeFiles | None = None

    def versions(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        with suppress(SkillsyncError):  # the error comes up again below, for each request
            self._remote.expect({request.requested for request in requests.values()})
        by_ref: dict[str, Version | SkillsyncError] = {}
        for name, (source, requested) in requests.items():
            if range := range_in(requested):
                yield name, attempt(partial(self._versions_within, name, source, range))
                continue
            if requested not in by_ref:
                by_ref[requested] = attempt(partial(self._remote.version, requested))
            version = by_ref[requested]
            yield name, version if isinstance(version, SkillsyncError) else [version]

    def version_history(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        for name, versions in self.versions(requests):
            if not isinstance(versions, SkillsyncError):
                versions = attempt(partial(self._with_history, versions))
            yield name, versions

    def members(self, base: Request) -> list[Member]:
        with self._remote.reading():
            skills = self._search(self._snapshot_of(base), _path_of(base.source))
        return valid_members(
            skills, lambda path: self._member(base, path, skills[path]), self._reporter.warn
        )

    def members_at(self, base: Request, paths: Collection[str]) -> dict[str, Member]:
        base_path = _path_of(base.source)
        from_root = {}
        for path in paths:
            full_path = path if path.startswith(f"{base_path}/") else f"{base_path}/{path}"
            from_root[path] = posixpath.normpath(full_path)
        with self._remote.reading():
            snapshot = self._snapshot_of(base)
            files = snapshot.objects.with_links(
                lambda: {
                    path: snapshot.skill_file(from_root[path])
                    for path in paths
                    if snapshot.is_skill(from_root[path])
                }
            )
        members = {}
        for path, file in files.items():
            found = FoundSkill(None, file.name, file.link) if file else FoundSkill()
            members[path] = self._member(base, from_root[path], found)
        return members

    def browse(self, base: Request, paths: Collection[str]) -> PathContents:
        base_path = _path_of(base.source)
        given = {f"{base_path}/{path}": path for path in paths}
        with self._remote.reading():
            snapshot = self._snapshot_of(base)
            for from_root, contents in snapshot.browse(given):
                if isinstance(contents, bytes):
                    contents = self._lfs().browse(snapshot, given[from_root], contents)
                yield given[from_root], contents

    def reuse(self, old_pins: Sequence[OldPin]) -> None:
        self._remote.reuse(old_pins)

    def later_release(self, name: str, pin: Pin) -> str:
        if pin.requested == HEAD:  # a branch, which is known without a request
            return ""
        range = range_in(pin.requested)
        full_name = None if range else self._remote.history.full_name(pin.requested)
        if full_name and not full_name.startswith("refs/tags/"):  # a branch has no releases
            return ""
        return self._tags().later_release(name, pin, range)

    def commit_subjects(self, pins: Mapping[str, tuple[Pin, Pin]]) -> Results[list[str]]:
        from skillsync.sources.git.log import Span, list_subjects

        spans = {}
        for name, (old, new) in pins.items():
            paths = _path_of(old.source), _path_of(new.source)
            spans[name] = Span(old.version.revision, new.version.revision, paths)
        return list_subjects(self._connection, spans)

    def find_origins(self, base: Request, paths: Sequence[str], copy: "BlobIds") -> list[Pin]:
        """Search a ref's history for the versions that a copy may be, the likeliest first."""
        from skillsync.sources.git.origins import Origins

        tip = self._remote.version(base.requested)
        if not tip.name:  # a commit was asked for, and no other answers that
            return []
        self._origins = self._origins or Origins(self._connection)
        pins = []
        for commit, path, _ in self._origins.find(tip.revision, paths, copy):
            version = tip._replace(revision=commit.id, published=utc_time(commit.time))
            pins.append(Pin(git_source(self._remote.url, path), base.requested, version))
        return pins

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        with self._remote.reading():
            with suppress(SkillsyncError):  # the error comes up again below, for each pin
                self._remote.prefetch(pins.values())
            snapshots: dict[str, Snapshot | SkillsyncError] = {}
            folders = {}
            for name, pin in pins.items():
                commit = pin.version.revision
                if commit not in snapshots:
                    snapshots[commit] = attempt(partial(self._snapshot, pin))
                snapshot = snapshots[commit]
                if isinstance(snapshot, SkillsyncError):
                    yield name, snapshot
                elif error := attempt(partial(self._check_fetched_pin, pin)):
                    yield name, error
                else:
                    folders[name] = _SkillFolder(snapshot, _path_of(pin.source), pin.content)
            for name, result in self._read_skills(folders):
                yield name, _with_tag(result, pins[name].version.tag)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        with suppress(SkillsyncError):  # the error comes up again below, for each pin
            self._remote.history.expect({pin.requested or HEAD for pin in pins.values()})
        for name, pin in pins.items():
            if error := attempt(partial(self._verify_pin, name, pin)):
                yield error.about(name)

    def close(self) -> None:
        self._connection.close()

    def _tags(self) -> "Ranges":
        from skillsync.sources.git.releases import Ranges

        if self._ranges is None:
            tags = self._remote.history.tags()
            self._ranges = Ranges(self._remote.url, tags, self._skill_folders, self._reporter)
        return self._ranges

    def _skill_folders(self, commit: str) -> Collection[str]:
        with self._remote.reading():
            return find_skill_files(self._remote.snapshot(commit), ".").keys()

    def _lfs(self) -> "LargeFiles":
        from skillsync.sources.git.large_files import LargeFiles

        if self._large_files is None:
            self._large_files = LargeFiles(self._connection, self._settings.variables)
        return self._large_files

    def _with_history(self, versions: list[Version]) -> list[Version]:
        """Add each version's time, by the committer's clock, and a branch's earlier versions.

        Those are the first parents of its tip. A tag or commit has no earlier versions.
        """
        best, history = versions[0], self._remote.history
        full_name = history.full_name(best.name) if best.name else None
        is_a_branch = full_name is not None and not full_name.startswith("refs/tags/")
        if not (is_a_branch and history.reaches(best.revision)):
            return [version._replace(published=self._time_of(version)) for version in versions]
        if best not in self._branch_versions:
            self._branch_versions[best] = [
                best._replace(revision=commit, published=history.time_of(commit))
                for commit in history.first_parents(best.revision)
            ]
        return self._branch_versions[best]

    def _time_of(self, version: Version) -> str:
        if version.tag and self._remote.history.reaches(version.revision):
            return self._remote.history.time_of(version.revision)
        with self._remote.reading():
            return self._remote.snapshot(version.revision).published

    def _versions_within(self, name: str, source: Source, range: str) -> list[Version]:
        return self._tags().versions(name, source, range)

    def _check_fetched_pin(self, pin: Pin) -> None:
        if pin.is_locked:
            check_abbreviation(self._remote.history, pin)
        else:
            check_new_pin(self._remote.history, pin)

    def _verify_pin(self, name: str, pin: Pin) -> None:
        range = range_in(pin.requested)
        if range and not pin.version.tag:  # accept any commit in the best release's history
            best = self._versions_within(name, pin.source, range)[0]
            pin = pin._replace(requested=f"refs/tags/{best.tag}")
        verify_commit(self._remote.history, name, pin, self._reporter)

    def _snapshot_of(self, base: Request) -> Snapshot:
        """Return the commit in which to look for skills.

        For a range, that is the repository's best release. If it has none, each skill may have its
        own releases, so the default branch is searched.
        """
        ref = base.requested
        if range := range_in(ref):
            try:
                ref = self._versions_within("", base.source, range)[0].revision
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

    def _search(self, snapshot: Snapshot, under: str) -> dict[str, FoundSkill]:
        """Return each skill by its folder."""
        key = snapshot.commit, under
        if key not in self._skills:
            files = find_skill_files(snapshot, under)
            summaries = self._read_summaries(snapshot, {file.oid for file in files.values()})
            self._skills[key] = {
                folder: FoundSkill(summaries.get(file.oid), file.name, file.link)
                for folder, file in sorted(files.items())
            }
        return self._skills[key]

    def _read_summaries(self, snapshot: Snapshot, oids: set[str]) -> dict[str, SkillSummary]:
        """Parse SKILL.md blobs, by id. Leave out any that is too large or fails to download."""
        summaries, pointers = {}, {}
        for oid, data in snapshot.objects.small_blobs(oids, MAX_BROWSED_SIZE):
            pointer = parse_pointer(data)
            if pointer is None:
                summaries[oid] = read_summary(data)
            elif pointer.size <= MAX_BROWSED_SIZE and not pointer.has_extensions:
                pointers[oid] = data
        if pointers:
            with suppress(SkillsyncError):  # the error comes up again if the skill is fetched
                for oid, data in self._lfs().resolve(snapshot, pointers).items():
                    summaries[oid] = read_summary(data)
        return summaries

    def _read_skills(self, folders: Mapping[str, _SkillFolder]) -> Results[Fetched]:
        """Read skills at any commits and paths, with one request for all the blobs of a mirror."""
        by_mirror: dict[Objects, dict[str, _SkillFolder]] = {}
        for name, folder in folders.items():
            by_mirror.setdefault(folder.snapshot.objects, {})[name] = folder
        for objects, group in by_mirror.items():
            yield from self._read_from_mirror(objects, group)

    def _read_from_mirror(
        self, objects: Objects, folders: Mapping[str, _SkillFolder]
    ) -> Results[Fetched]:
        def list_files() -> dict[str, Layout | SkillsyncError]:
            return {
                name: attempt(partial(folder.snapshot.layout, folder.path))
                for name, folder in folders.items()
            }

        try:
            layouts = objects.with_links(list_files)
            oids: set[str] = set()
            for layout in layouts.values():
                if isinstance(layout, Layout):
                    oids.update(layout.blob_ids())
            sizes = objects.sizes(oids)
        except SkillsyncError as error:
            for name in folders:
                yield name, error
            return

        @cache
        def licence_text(node: Node | None) -> bytes:
            return objects.blob(node.oid) if node and sizes[node.oid] <= MAX_LICENCE_SIZE else b""

        def read(folder: _SkillFolder, layout: Layout) -> Fetched:
            licences = {path: licence_text(node) for path, node in layout.parent_licences}
            version = Version(folder.snapshot.commit, folder.snapshot.published)
            skill = self._with_large_files(folder.snapshot.read_files(layout, sizes), folder)
            return Fetched(Tree.check(skill), version, parent_licences=licences)

        for name, layout in layouts.items():
            if isinstance(layout, SkillsyncError):
                yield name, layout
            else:
                yield name, attempt(partial(read, folders[name], layout))

    def _with_large_files(self, skill: UncheckedTree, folder: _SkillFolder) -> UncheckedTree:
        """Replace Git LFS pointers with their content, unless the lock pins the pointers."""
        if not any(parse_pointer(file.data) for file in skill.files):
            return skill
        if skill.as_locked(folder.content).listing().content == folder.content:
            return skill
        blobs = {file.path: file.data for file in skill.files}
        downloaded = self._lfs().resolve(folder.snapshot, blobs)
        files = [file._replace(data=downloaded.get(file.path, file.data)) for file in skill.files]
        return skill._replace(files=files, legacy_files=())

    def _member(self, base: Request, path: str, found: FoundSkill) -> Member:
        return Member.read(
            Request(git_source(self._remote.url, path), base.requested), path, *found
        )


def _with_tag(result: Fetched | SkillsyncError, tag: str) -> Fetched | SkillsyncError:
    if isinstance(result, SkillsyncError):
        return result
    return result._replace(version=result.version._replace(tag=tag))


def _path_of(source: Source) -> str:
    assert isinstance(source, GitSource)
    return source.path
