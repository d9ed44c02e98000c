"""An archive reads like a folder: `kit.zip/skills/pdf` is a folder in `kit.zip`."""

import posixpath
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.limits import MAX_ZIP
from skillsync.content.paths import ends_in_skill_file, is_skill_file
from skillsync.sources.values import Found, path_from

if TYPE_CHECKING:
    from skillsync.content.archive import Archive

ARCHIVE_SUFFIXES = (".zip", ".skill")


class InArchive(NamedTuple):
    archive: "Archive"
    folder: str  # "." for all of it

    def skill_files(self) -> dict[str, str]:
        """Each `SKILL.md` by its folder, from here."""
        files = filter(ends_in_skill_file, self.archive.paths)
        found = {path_from(self.folder, posixpath.dirname(file) or "."): file for file in files}
        return {folder: file for folder, file in found.items() if folder}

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

    def _names_in(self, folder: str) -> list[str]:
        below = (path_from(folder, path) for path in self.archive.paths)
        return sorted({path.partition("/")[0] for path in below if path})


def find_in_archive(location: Path) -> InArchive | None:
    """None unless the path is an archive, or leads into one."""
    for file in (location, *location.parents):
        if file.suffix.lower() in ARCHIVE_SUFFIXES and file.is_file():
            status = file.stat()
            archive = _open(file, (status.st_ino, status.st_size, status.st_ctime_ns))
            folder = location.relative_to(file).as_posix()
            if not InArchive(archive, folder).exists and f"{folder}/".startswith(archive.wrapper):
                folder = folder[len(archive.wrapper) :] or "."
            return InArchive(archive, folder)
    return None


@lru_cache(maxsize=1)  # its directory is read once for all of its skills
def _open(file: Path, _state: object) -> "Archive":
    from skillsync.content.archive import Archive

    with file.open("rb") as opened:
        return Archive(opened.read(MAX_ZIP + 1))
