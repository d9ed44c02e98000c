"""One repository as a source."""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial

from skillsync.content.tree import Tree
from skillsync.errors import NotFoundError, SkillsyncError, attempt
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Fetched, Member, Results
from skillsync.sources.git.connection import Connection
from skillsync.sources.git.proof import check_abbreviation, prove_commits
from skillsync.sources.git.remote import Remote
from skillsync.sources.git.search import Moves, find_skills
from skillsync.sources.git.snapshot import NoSuchPathError, Snapshot
from skillsync.sources.git.spec import GitSource, git_source
from skillsync.sources.git.trees import Folder, read_trees
from skillsync.sources.source import Pin, Source, Want
from skillsync.sources.values import Version


class GitClient:
    def __init__(self, url: str, settings: Settings, reporter: Reporter) -> None:
        self._connection = Connection(url, settings, reporter)
        self._remote = Remote(self._connection)
        self._reporter = reporter
        self._skills: dict[tuple[str, str], dict[str, str]] = {}  # by commit and path
        self._moves: dict[str, Moves] = {}  # by commit

    def versions(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        refs = {want.requested for want in wants.values()}
        found = {ref: attempt(partial(self._remote.version, ref)) for ref in sorted(refs)}
        for name, want in wants.items():
            version = found[want.requested]
            yield name, version if isinstance(version, SkillsyncError) else [version]

    def members(self, place: Want) -> list[Member]:
        with self._remote.reading():
            skills = self._search(self._remote.snapshot(place.requested), _path_of(place.source))
        return [self._member(place, path, name) for path, name in skills.items()]

    def members_at(self, place: Want, paths: Collection[str]) -> dict[str, Member]:
        base = _path_of(place.source)
        from_root = {
            path: posixpath.normpath(path if path.startswith(f"{base}/") else f"{base}/{path}")
            for path in paths
        }
        with self._remote.reading():
            snapshot = self._remote.snapshot(place.requested)
            found = snapshot.objects.with_links(
                lambda: [path for path in paths if snapshot.is_skill(from_root[path])]
            )
        return {path: self._member(place, from_root[path]) for path in found}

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
                elif error := attempt(partial(check_abbreviation, self._remote.history, pin)):
                    yield name, error
                else:
                    folders[name] = Folder(snapshot, _path_of(pin.source))
            for name, tree in read_trees(folders):
                yield name, self._as_result(name, pins[name], folders[name], tree)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        return prove_commits(self._remote.history, pins, self._reporter)

    def close(self) -> None:
        self._connection.close()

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

    def _as_result(
        self, name: str, pin: Pin, folder: Folder, tree: Tree | SkillsyncError
    ) -> Fetched | SkillsyncError:
        snapshot = folder.snapshot
        if isinstance(tree, Tree):
            return Fetched(tree, Version(snapshot.commit, snapshot.published))
        if pin.is_locked or not isinstance(tree, NoSuchPathError):
            return tree
        if snapshot.commit not in self._moves:
            skills = attempt(partial(self._search, snapshot, "."))
            if isinstance(skills, SkillsyncError):  # the skill is lost all the same
                skills = {}
            self._moves[snapshot.commit] = Moves(skills)
        return self._moves[snapshot.commit].explain(name, folder.path, tree)

    def _search(self, snapshot: Snapshot, under: str) -> dict[str, str]:
        key = snapshot.commit, under
        if key not in self._skills:
            self._skills[key] = find_skills(snapshot, under)
        return self._skills[key]

    def _member(self, place: Want, path: str, name: str = "") -> Member:
        return Member(Want(git_source(self._remote.url, path), place.requested), path, name)


def _path_of(source: Source) -> str:
    assert isinstance(source, GitSource)
    return source.path
