"""A folder or archive has one version: what is in it now."""

import os
import posixpath
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path

from skillsync.content.folder import checkout_root, keeps_modes
from skillsync.content.frontmatter import read_skill_file
from skillsync.content.paths import SKILL_FILE, is_skill_file, spelt_as_on_disk, way_from
from skillsync.content.tree import Tree
from skillsync.errors import ContentError, SkillsyncError, attempt
from skillsync.git.clones import Clones
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import About, Fetched, Member, Results, read_about, usable_members
from skillsync.sources.path.files import (
    browse_folder,
    find_in_archive,
    read_licence_above,
    read_local,
    require_local,
    skill_folders,
)
from skillsync.sources.path.spec import PathSource, path_source
from skillsync.sources.source import Found, Pin, Source, Version, Want


class PathClient:
    def __init__(self, root: Path, settings: Settings, reporter: Reporter) -> None:
        self._root = root
        self._reporter = reporter
        self._clones = Clones(settings, reporter)
        self._clones_for_pins = Clones(settings, reporter, for_a_pin=True)

    def versions(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        for name, want in wants.items():
            found = attempt(partial(require_local, self._root, _path_of(want.source)))
            yield name, found if isinstance(found, SkillsyncError) else [Version()]

    def timelines(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        return self.versions(wants)

    def members(self, place: Want) -> list[Member]:
        location = self._root / _path_of(place.source)
        if inner := find_in_archive(location):
            about = inner.search()
        else:
            paths = skill_folders(location) if location.is_dir() else ["."]
            about = {path: _about_in_folder(location / path) for path in paths}
        return usable_members(
            about, lambda path: self._member(location, path, about[path]), self._reporter.warn
        )

    def members_at(self, place: Want, paths: Collection[str]) -> dict[str, Member]:
        location = self._root / _path_of(place.source)
        members = {}
        for path in paths:
            relative = spelt_as_on_disk(location, posixpath.normpath(f"./{path}"))
            if (location / relative).is_dir():
                is_skill = any(map(is_skill_file, os.listdir(location / relative)))
            elif inner := find_in_archive(location / relative):
                is_skill = inner.is_skill
            else:
                is_skill = relative == "." and location.exists()
            if is_skill:
                members[path] = self._member(location, relative)
        return members

    def browse(self, place: Want, paths: Collection[str]) -> Found:
        location = self._root / _path_of(place.source)
        inner = find_in_archive(location)
        return inner.browse(paths) if inner else browse_folder(location, paths)

    def later_release(self, name: str, pin: Pin) -> str:
        return ""

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        for name, pin in pins.items():
            clones = self._clones_for_pins if pin.is_locked else self._clones
            yield name, attempt(partial(self._read, _path_of(pin.source), clones))

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        return iter(())  # its content is all that there is to a pin

    def close(self) -> None:
        """Nothing is kept."""

    def _read(self, path: str, clones: Clones) -> Fetched:
        location = self._root / path
        tree = Tree.check(read_local(self._root, path, clones))
        if (on_disk := spelt_as_on_disk(self._root, path)) != path:
            self._reporter.warn(f"Linux will not find `{path}`: write it as on disk, `{on_disk}`")
        above = read_licence_above(self._root, path, clones)
        if not location.is_dir():
            return Fetched(tree, Version(), licence_above=above)
        return Fetched(tree, Version(), location, above, self._modes_in_git(location, tree))

    def _modes_in_git(self, folder: Path, tree: Tree) -> dict[str, bool]:
        """Where none are kept, Windows shows no file as executable, and other systems every one."""
        may_keep_none = sys.platform == "win32" or SKILL_FILE in tree.listing.executable
        if not may_keep_none or keeps_modes(folder):
            return {}
        top = checkout_root(folder.resolve())
        if top is None:
            return {}
        tracked = self._clones.tracked_modes(top)
        places = {path: way_from(top, (folder / path).resolve()) for path in tree.files}
        return {path: tracked[place] for path, place in places.items() if place in tracked}

    def _member(self, location: Path, path: str, about: About | None = None) -> Member:
        source = path_source(way_from(self._root, location / path))
        return Member.read(Want(source), path, about)


def _path_of(source: Source) -> str:
    assert isinstance(source, PathSource)
    return source.path


def _about_in_folder(skill: Path) -> About | None:
    with suppress(ContentError, OSError):
        for file in skill.iterdir():
            if is_skill_file(file.name):
                return read_about(read_skill_file(file))
    return None
