"""Finds every project at or below a folder."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillsync.content.links import walk
from skillsync.errors import SkillsyncError
from skillsync.formats.lockfile import LOCK_FILE, is_our_lock
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace

_NOT_SEARCHED = (".git", "node_modules")


def find_projects(top: Path) -> Iterator[Workspace]:
    """A lock that has lost its manifest counts. Links to folders are not followed."""

    def refuse(error: OSError) -> None:
        raise error

    installed: set[Path] = set()  # a skill may hold a manifest of its own, as data
    for here, folders, files in walk(top, refuse):
        if MANIFEST_FILE in (*files, *folders) or (LOCK_FILE in files and _has_our_lock(here)):
            yield Workspace(here)
            with suppress(SkillsyncError):  # verifying it says why
                installed |= load_project(Workspace(here)).installed_folders
        folders[:] = sorted(
            x for x in folders if x not in _NOT_SEARCHED and here / x not in installed
        )


def _has_our_lock(folder: Path) -> bool:
    file = folder / LOCK_FILE
    if not file.is_file():
        return False
    with file.open(encoding="utf-8", errors="replace") as opened:
        return is_our_lock(opened.read(4096))
