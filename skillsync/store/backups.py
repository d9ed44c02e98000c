"""Copies of what is about to be replaced. Each is on disk, in full, before the original goes."""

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

    def left_out(folder: str, names: list[str]) -> list[str]:
        children = (Path(folder, name) for name in names)
        return [child.name for child in children if child in kept or is_junction(child)]

    home = backups / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    copy = home / place.name
    try:
        home.mkdir(mode=0o700, parents=True)
        if place.is_dir():
            shutil.copytree(place, copy, True, left_out, copy_function=_copy_and_flush)
        else:
            _copy_and_flush(place, copy)
        for folder in (*(parent for parent, _, _ in walk(home)), backups, backups.parent):
            _flush_folder(folder)
    except OSError as error:
        discard(home)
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
    """Its list of names. Windows cannot open a folder, and NTFS journals that by itself."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
