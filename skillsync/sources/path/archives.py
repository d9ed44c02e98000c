"""An archive reads like a folder: `kit.zip/skills/pdf` is a folder in `kit.zip`."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.content.limits import MAX_ARCHIVE
from skillsync.sources.in_archive import InArchive

if TYPE_CHECKING:
    from skillsync.content.archive import Archive

ARCHIVE_SUFFIXES = (".zip", ".skill")


def find_in_archive(location: Path) -> InArchive | None:
    """None unless the path is an archive, or leads into one."""
    for file in (location, *location.parents):
        if file.suffix.lower() in ARCHIVE_SUFFIXES and file.is_file():
            status = file.stat()
            archive = _open(file, (status.st_ino, status.st_size, status.st_ctime_ns))
            return InArchive.at(archive, location.relative_to(file).as_posix())
    return None


@lru_cache(maxsize=1)  # its directory is read once for all of its skills
def _open(file: Path, _state: object) -> "Archive":
    from skillsync.content.zips import ZipArchive

    with file.open("rb") as opened:
        return ZipArchive(opened.read(MAX_ARCHIVE + 1))
