"""Editable skills: a target gets a link to a folder that the project writes itself.

A link is a relative symbolic link, or a junction where Windows allows no other. A filesystem with
neither gets an ordinary copy, which `install` refreshes.

A link has no receipt. It is this project's if the lock puts it there, or if this machine made it.
"""

import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from skillsync.content.folder import is_junction, is_link, read_link
from skillsync.content.tree import Listing
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Lock, LockEntry
from skillsync.git.clones import Clones
from skillsync.limits import KIB
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.state import read_lines, state_file, write_lines
from skillsync.workspace.targets import Target, editable_folder
from skillsync.workspace.workspace import STAGING_PREFIX

_LINKS_FILE = "links"
_MAX_LINK_TEXT = 4 * KIB


def with_present_files(
    project: Project, name: str, entry: LockEntry, settings: Settings, reporter: Reporter
) -> LockEntry:
    """Give an editable skill's entry the files that its folder has now, less the private ones."""
    try:
        editable_folder(project.workspace, entry.source)
        clones = Clones(settings, reporter)
        listing = entry.source.list_local(project.root, "", Listing({}), clones)
    except SkillsyncError as error:
        raise error.about(name) from None
    assert listing is not None
    return entry.with_listing(listing)


def make_link(link: Path, folder: Path, target: Path) -> None:
    """Create `link`, so that it leads to `folder` once it has been moved into `target`."""
    try:
        os.symlink(os.path.relpath(folder, target), link, target_is_directory=True)
    except (OSError, ValueError):  # Windows wants a privilege, and the same drive
        if sys.platform != "win32":
            raise
        import _winapi

        _winapi.CreateJunction(str(folder), str(link))


def can_link(target: Path) -> bool:
    """Try it, on the target's filesystem. Some report success and make nothing."""
    import tempfile

    nearest = next(folder for folder in (target, *target.parents) if folder.is_dir())
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=nearest) as scratch:
        folder, link = Path(scratch, "folder"), Path(scratch, "link")
        folder.mkdir()
        with suppress(OSError):
            make_link(link, folder, Path(scratch))
        return is_link(link)


def is_sound_link(link: Path, folder: Path) -> bool:
    """Whether it leads to the folder, as one that `make_link` made."""
    if not is_link(link) or os.path.realpath(link) != os.path.realpath(folder):
        return False
    return is_junction(link) or not os.path.isabs(read_link(link))


def find_own_links(
    project: Project, lock: Lock, target: Target, names: Iterable[str], settings: Settings
) -> set[str]:
    """Return those of the names that are this project's links in the target. `lock` is the new one.

    A link that leads nowhere counts if its name is needed: it may be the junction of a project
    that has moved.
    """
    recorded = set(read_lines(state_file(project.workspace, settings, _LINKS_FILE)))
    own = set()
    for name in names:
        link = target.path / name
        destination = _destination(link)
        if destination is None:
            continue
        if _record(link, destination) in recorded:
            own.add(name)
        for entry in (lock.get(name), project.lock.get(name)):
            if not (entry and entry.is_editable and target in project.targets_of(entry)):
                continue
            folder = os.path.realpath(entry.linked_folder(project.root))
            if destination == folder or (is_link(link) and not link.exists()):
                own.add(name)
    return own


def record_links(project: Project, lock: Lock, settings: Settings) -> None:
    """Remember the links that are there now, for the day when a pull takes their entries away.

    A failure is ignored, because a link with no record is only left alone.
    """
    file = state_file(project.workspace, settings, _LINKS_FILE)
    with suppress(OSError):
        recorded = set(read_lines(file))
        records = set()
        for line in recorded:
            path, destination = json.loads(line)
            if _destination(Path(path)) == destination:
                records.add(line)
        for name, entry in lock.items():
            for target in project.targets_of(entry) if entry.is_editable else ():
                link = target.path / name
                if is_sound_link(link, entry.linked_folder(project.root)):
                    records.add(_record(link, os.path.realpath(link)))
        if records != recorded:
            write_lines(file, sorted(records))


def _record(link: Path, destination: str) -> str:
    return json.dumps([str(link), destination])


def _destination(link: Path) -> str | None:
    """The real path that a link leads to. Without `core.symlinks`, git writes a link as a file."""
    if is_link(link):
        return os.path.realpath(link)
    if not link.is_file() or link.stat().st_size > _MAX_LINK_TEXT:
        return None
    with suppress(ValueError):  # it is no path
        return os.path.realpath(link.parent / os.fsdecode(link.read_bytes()))
    return None
