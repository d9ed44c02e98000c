"""A folder of an archive, wherever that came from."""

import posixpath
from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.licences import LARGEST_LICENCE, licence_files_among
from skillsync.content.paths import ends_in_skill_file, is_skill_file
from skillsync.errors import ContentError
from skillsync.sources.source import Found, path_from

if TYPE_CHECKING:
    from skillsync.content.archive import Archive
    from skillsync.sources.client import About


class InArchive(NamedTuple):
    archive: "Archive"
    folder: str  # "." for all of it

    @classmethod
    def at(cls, archive: "Archive", folder: str) -> "InArchive":
        """The path may also start with the folder that wraps everything."""
        if not cls(archive, folder).exists and f"{folder}/".startswith(archive.wrapper):
            folder = folder[len(archive.wrapper) :] or "."
        return cls(archive, folder)

    def or_unwrapped(self) -> "InArchive":
        """When a file is put beside the wrapping folder, that becomes a part of each path."""
        if self.exists:
            return self
        tops = {path.partition("/")[0] for path in self.archive.paths if f"/{self.folder}/" in path}
        found = [x for top in tops if (x := self._replace(folder=f"{top}/{self.folder}")).is_skill]
        return found[0] if len(found) == 1 else self

    def search(self) -> "dict[str, About | None]":
        """The skills by their folders, from here. A broken one has None."""
        found = filter(ends_in_skill_file, self.archive.paths)
        files = {path_from(self.folder, posixpath.dirname(file) or "."): file for file in found}
        # An archive with no skill is refused when it is read, for its own reason.
        folders = [folder for folder in files if folder]
        if "." in folders or not folders:
            folders = ["."]
        return {folder: self._about(files.get(folder)) for folder in folders}

    @property
    def exists(self) -> bool:
        prefix = f"{self.folder}/"
        return self.folder == "." or any(path.startswith(prefix) for path in self.archive.paths)

    @property
    def is_skill(self) -> bool:
        return any(map(is_skill_file, self._names_in(self.folder)))

    def browse(self, paths: Iterable[str]) -> Found:
        files = set(self.archive.paths)
        for path in paths:
            inner = posixpath.normpath(f"{self.folder}/{path}")
            if inner in files:
                yield path, self.archive.read_file(inner)
            elif names := self._names_in(inner):
                yield path, names

    def licence_above(self) -> dict[str, bytes]:
        """The files of the nearest folder that has any."""
        files = set(self.archive.paths)
        for height, folder in enumerate(map(str, PurePosixPath(self.folder).parents), 1):
            paths = {x: posixpath.normpath(f"{folder}/{x}") for x in self._names_in(folder)}
            if names := licence_files_among(x for x in paths if paths[x] in files):
                return {"../" * height + name: self._licence_text(paths[name]) for name in names}
        return {}

    def _about(self, file: str | None) -> "About | None":
        from skillsync.sources.client import read_about

        with suppress(ContentError):
            return read_about(self.archive.read_file(file)) if file else None
        return None

    def _licence_text(self, path: str) -> bytes:
        with suppress(ContentError):  # it is not installed, so its faults refuse nothing
            if len(data := self.archive.read_file(path)) <= LARGEST_LICENCE:
                return data
        return b""

    def _names_in(self, folder: str) -> list[str]:
        below = (path_from(folder, path) for path in self.archive.paths)
        return sorted({path.partition("/")[0] for path in below if path})
