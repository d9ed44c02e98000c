"""Backs up edits before they are replaced. A backup is flushed before the original goes."""

import os
import shutil
import sys
import time
from collections.abc import Iterable
from pathlib import Path

from skillsync.content.folder import discard, is_junction, walk
from skillsync.errors import CheckError


def back_up(place: Path, backups: Path, keep: Iterable[str] = ()) -> Path:
    """Copy a folder or a file, without `keep`, to where only the user can read it.

    A junction is left out, as `copytree` would copy all that it leads to.
    """
    kept = {place / path for path in keep}

    def ignore(folder: str, names: list[str]) -> list[str]:
        children = (Path(folder, name) for name in names)
        return [child.name for child in children if child in kept or is_junction(child)]

    backup_folder = backups / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    copy = backup_folder / place.name
    try:
        backup_folder.mkdir(mode=0o700, parents=True)
        if place.is_dir():
            shutil.copytree(
                place, copy, symlinks=True, ignore=ignore, copy_function=_copy_and_flush
            )
        else:
            _copy_and_flush(place, copy)
        for folder in (*(parent for parent, _, _ in walk(backup_folder)), backups, backups.parent):
            _flush_folder(folder)
    except OSError as error:
        discard(backup_folder)
        raise CheckError(
            f"cannot keep a copy of your edits in {backups}, so nothing was replaced",
            details=[error.strerror or "a file in it could not be copied"],
            hint="set SKILLSYNC_CACHE_DIR to a writable folder, or move the edits yourself",
        ) from None
    return copy


def _copy_and_flush(source: str | Path, destination: str | Path) -> None:
    shutil.copyfile(source, destination)
    with open(destination, "r+b") as file:
        os.fsync(file.fileno())
    shutil.copystat(source, destination)


def _flush_folder(folder: Path) -> None:
    """Flush a folder's entries. Windows cannot open a folder, but NTFS journals them anyway."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
