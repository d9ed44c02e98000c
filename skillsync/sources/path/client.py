"""The `Client` for local folders and archives. Each has one version: its current content."""

import os
import posixpath
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from skillsync.content.folder import checkout_root, keeps_modes
from skillsync.content.frontmatter import read_skill_file
from skillsync.content.paths import SKILL_FILE, is_skill_file, relative_path, spelt_as_on_disk
from skillsync.content.tree import Tree
from skillsync.errors import ContentError, SkillsyncError, attempt
from skillsync.git.clones import Clones
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import (
    Fetched,
    FoundSkill,
    Member,
    OldPin,
    Results,
    read_summary,
    valid_members,
)
from skillsync.sources.path.files import (
    browse_folder,
    find_in_archive,
    read_local,
    read_parent_licences,
    require_local,
    skill_folders,
)
from skillsync.sources.path.spec import PathSource, path_source
from skillsync.sources.source import PathContents, Pin, Request, Source, Version


class PathClient:
    def __init__(self, root: Path, settings: Settings, reporter: Reporter) -> None:
        self._root = root
        self._reporter = reporter
        self._clones = Clones(settings, reporter)
        self._clones_for_pins = Clones(settings, reporter, for_a_pin=True)

    def versions(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        for name, request in requests.items():
            found = attempt(partial(require_local, self._root, _path_of(request.source)))
            yield name, found if isinstance(found, SkillsyncError) else [Version()]

    def version_history(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        return self.versions(requests)

    def members(self, base: Request) -> list[Member]:
        location = self._root / _path_of(base.source)
        if in_archive := find_in_archive(location):
            found = in_archive.search()
        else:
            paths = skill_folders(self._root, location) if location.is_dir() else ["."]
            found = {path: _read_found(location, path) for path in paths}
        return valid_members(
            found, lambda path: self._member(location, path, found[path]), self._reporter.warn
        )

    def members_at(self, base: Request, paths: Collection[str]) -> dict[str, Member]:
        location = self._root / _path_of(base.source)
        members = {}
        for path in paths:
            relative = spelt_as_on_disk(location, posixpath.normpath(f"./{path}"))
            if (location / relative).is_dir():
                found = _find_skill_file(location, relative)
            elif in_archive := find_in_archive(location / relative):
                found = FoundSkill(None, name) if (name := in_archive.skill_file_name) else None
            else:
                found = FoundSkill() if relative == "." and location.exists() else None
            if found:
                members[path] = self._member(location, relative, found)
        return members

    def browse(self, base: Request, paths: Collection[str]) -> PathContents:
        location = self._root / _path_of(base.source)
        in_archive = find_in_archive(location)
        return in_archive.browse(paths) if in_archive else browse_folder(location, paths)

    def reuse(self, old_pins: Sequence[OldPin]) -> None:
        pass  # nothing is downloaded

    def later_release(self, name: str, pin: Pin) -> str:
        return ""

    def commit_subjects(self, pins: Mapping[str, tuple[Pin, Pin]]) -> Results[list[str]]:
        return ((name, []) for name in pins)

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        for name, pin in pins.items():
            clones = self._clones_for_pins if pin.is_locked else self._clones
            yield name, attempt(partial(self._read, _path_of(pin.source), clones))

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        return iter(())  # a pin has only its content, which a fetch checks

    def close(self) -> None:
        """There is nothing to release."""

    def _read(self, path: str, clones: Clones) -> Fetched:
        location = self._root / path
        tree = Tree.check(read_local(self._root, path, clones))
        on_disk = spelt_as_on_disk(self._root, path)
        if on_disk != path:
            self._reporter.warn(f"Linux will not find `{path}`: write it as on disk, `{on_disk}`")
        licences = read_parent_licences(self._root, path, clones)
        if not location.is_dir():
            return Fetched(tree, Version(), parent_licences=licences)
        return Fetched(tree, Version(), location, licences, self._modes_in_git(location, tree))

    def _modes_in_git(self, folder: Path, tree: Tree) -> dict[str, bool]:
        """Return git's executable bit for each tracked file, if the filesystem stores none.

        On such a filesystem, Windows shows no file as executable and other systems show every file
        as executable.
        """
        may_lack_modes = sys.platform == "win32" or SKILL_FILE in tree.listing.executable
        if not may_lack_modes or keeps_modes(folder):
            return {}
        clone_root = checkout_root(folder.resolve())
        if clone_root is None:
            return {}
        tracked = self._clones.tracked_modes(clone_root)
        modes = {}
        for path in tree.files:
            path_in_clone = relative_path(clone_root, (folder / path).resolve())
            if path_in_clone in tracked:
                modes[path] = tracked[path_in_clone]
        return modes

    def _member(self, location: Path, path: str, found: FoundSkill) -> Member:
        source = path_source(relative_path(self._root, location / path))
        return Member.read(Request(source), path, *found)


def _path_of(source: Source) -> str:
    assert isinstance(source, PathSource)
    return source.path


def _find_skill_file(location: Path, path: str) -> FoundSkill | None:
    """Find a folder's SKILL.md, and where it really is. It is not read."""
    for name in sorted(filter(is_skill_file, os.listdir(location / path))):
        file = Path(os.path.realpath(location / path / name))
        real = relative_path(location.resolve(), file.parent)
        return FoundSkill(None, name, real if real != path and is_skill_file(file.name) else "")
    return None


def _read_found(location: Path, path: str) -> FoundSkill:
    found = FoundSkill()
    with suppress(ContentError, OSError):  # reading the whole skill gives the reason
        found = _find_skill_file(location, path) or found
        summary = read_summary(read_skill_file(location / path / found.file_name))
        found = found._replace(summary=summary)
    return found
