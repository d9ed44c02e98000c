"""Carries kept files from a skill's old folder to its new one.

The old folder is moved to a slot on the target's shelf, beside a note of its kept paths. A slot is
deleted only once it holds none of them, so a kill at any step loses nothing.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import discard, is_present, write_new
from skillsync.content.kept import Keep, bare_paths
from skillsync.content.links import is_link
from skillsync.content.moving import move
from skillsync.content.paths import is_folder_name

_NOTE, _OLD = "kept.json", "old"


class Slot(NamedTuple):
    path: Path

    @property
    def old_folder(self) -> Path:
        return self.path / _OLD

    def prepare(self, name: str, keep: Keep) -> None:
        self.path.mkdir()
        write_new(self.path / _NOTE, json.dumps([name, *keep]).encode(), durable=True)

    def empty_into(self, target: Path) -> bool:
        """Put back whatever has a place to go. True if that was all, and the slot is gone."""
        try:
            if is_present(self.old_folder) and not self._put_back(target):
                return False
        except (OSError, ValueError, TypeError, RecursionError):
            return False
        discard(self.old_folder)
        if not os.path.lexists(self.old_folder):  # or the note is still needed
            discard(self.path)
        return True

    def _put_back(self, target: Path) -> bool:
        name, *keep = map(str, json.loads((self.path / _NOTE).read_bytes()))
        if not is_folder_name(name):
            return False
        folder = target / name
        for path in find_kept(self.old_folder, keep):
            if folder.is_dir() and _is_direct(folder / path) and not is_present(folder / path):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                move(self.old_folder / path, folder / path)
        return not find_kept(self.old_folder, keep)


def find_kept(folder: Path, keep: Iterable[str]) -> list[str]:
    """The kept paths that are really in the folder."""
    paths = sorted(bare_paths(keep))
    return [path for path in paths if _is_direct(folder / path) and is_present(folder / path)]


def remove_if_empty(shelf: Path) -> None:
    with suppress(OSError):
        if not slots_of(shelf):
            discard(shelf)


def slots_of(shelf: Path) -> list[Slot]:
    return [Slot(x) for x in sorted(shelf.iterdir()) if x.is_dir() and not is_link(x)]


def _is_direct(place: Path) -> bool:
    """Whether the way to it has no link and no `..`."""
    return Path(os.path.realpath(place.parent)) == place.parent
