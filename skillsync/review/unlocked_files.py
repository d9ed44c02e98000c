"""Picks out what changed in the agents' folders, and does not follow from the lock."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import hash_file
from skillsync.content.paths import RECEIPT_FILE, fold, installed_path, usual_part
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import render_receipt
from skillsync.install.attributes import ATTRIBUTES_FILE, follows_from
from skillsync.install.discoverable import Reached
from skillsync.limits import KIB
from skillsync.review.base import Base
from skillsync.review.worktree import Worktree
from skillsync.workspace.agents import known_folders
from skillsync.workspace.project import Project

_LFS_POINTER = re.compile(rb"\A\s*version http\S+\s.*^oid sha256:", re.DOTALL | re.MULTILINE)


class Stray(NamedTuple):
    item: Reached
    has_old_text: bool = False  # whether agents had what the base holds at this place
    is_removed: bool = False


def find_unlocked_files(
    project: Project,
    base: Base,
    others: Iterable[str],
    reached: Sequence[Reached],
    worktree: Worktree,
) -> Iterator[Stray]:
    """`others` are the agents' folders in the rest of the repository."""

    def plain(labels: Iterable[str]) -> list[str]:
        return [project.workspace.label_of(project.root / label) for label in labels]

    known = plain([*known_folders(is_global=False), *base.all_targets, *others])
    new_targets = {x for x in plain(project.by_label) if fold(x) not in map(fold, known)}

    for item in reached:
        is_changed = item.place in worktree.changed
        # A new link or target makes old text new to an agent.
        is_rerouted = any(link in worktree.changed for link in item.links)
        is_newly_reached = (
            is_rerouted or item.folder in new_targets or item.place in worktree.reconverted
        )
        if _is_way_into_a_changed_repository(item, worktree):
            yield _unread(item, "is in a submodule or another repository, which changed")
        elif item.kind == "folder":
            # A link in an agent's folder is an item of its own. One to that folder is not.
            if is_rerouted and not item.parts:
                yield Stray(item)
        elif not (is_changed or is_newly_reached) or _is_accounted_for(item, project.lock):
            continue
        elif _looks_private(item) and not worktree.is_tracked(item.place):
            yield _unread(item, "is not tracked by git, and looks private")
        elif item.kind == "file" and not _may_be_printed(item, known, worktree):
            yield _unread(item, "is not tracked by git, and lies behind a link or in a new target")
        elif item.kind == "file" and _is_lfs_pointer(item.place):
            yield _unread(item, "is in Git LFS, and this checkout has only its pointer")
        else:
            yield Stray(item, has_old_text=not is_newly_reached and item.kind != "unreadable")

    for item in _absent(project.root, known, reached, worktree):
        if not worktree.changed[item.place].is_deleted:
            if item.parts[0] not in project.lock:
                yield _unread(item, "is not checked out")
        elif item.parts[0] not in base.lock:
            yield Stray(item, has_old_text=True, is_removed=True)


def find_new_copies(
    project: Project, reached: Sequence[Reached], worktree: Worktree
) -> dict[str, set[str]]:
    """The folders that gained a locked skill's files, or a link to them, by skill."""
    found: dict[str, set[str]] = {}
    for item in reached:
        if len(item.parts) < 2 or item.folder in found.get(item.parts[0], ()):
            continue
        is_new = any(place in worktree.changed for place in (item.place, *item.links))
        if is_new and _is_accounted_for(item, project.lock):
            found.setdefault(item.parts[0], set()).add(item.folder)
    return found


def _is_lfs_pointer(file: Path) -> bool:
    with file.open("rb") as opened:
        return _LFS_POINTER.search(opened.read(KIB)) is not None


def _unread(item: Reached, problem: str) -> Stray:
    return Stray(item._replace(kind="unreadable", problem=problem))


def _looks_private(item: Reached) -> bool:
    """Such as a `.env` that is not kept yet."""
    return bool(usual_part("/".join(item.parts[1:])))


def _may_be_printed(file: Reached, known_folders: Sequence[str], worktree: Worktree) -> bool:
    """A change chooses its own links and targets, and must not get a runner's secrets printed."""
    return worktree.is_tracked(file.place) or (file.folder in known_folders and not file.links)


def _is_way_into_a_changed_repository(item: Reached, worktree: Worktree) -> bool:
    """The repository itself, or an agent's folder or a link's end that lies in one."""
    is_a_way_in = bool(item.links) or not item.parts
    places = (item.place, *item.place.parents) if is_a_way_in else (item.place,)
    differences = filter(None, map(worktree.changed.get, places))
    return any(difference.is_repository for difference in differences)


def _is_accounted_for(item: Reached, lock: Lock) -> bool:
    """Whether a file's bytes follow from the lock, whose own review shows them."""
    if item.kind != "file" or not item.parts:
        return False
    name, path = item.parts[0], "/".join(item.parts[1:])
    if item.parts == (ATTRIBUTES_FILE,):
        return follows_from(lock, item.place.read_bytes())
    if name not in lock:
        return False
    if path == RECEIPT_FILE:
        expected = hashlib.sha256(render_receipt(name, lock[name])).hexdigest()
    else:
        expected = lock[name].written.files.get(installed_path(path), "")
    return bool(expected) and hash_file(item.place)[0] == expected


def _absent(
    root: Path, labels: Sequence[str], reached: Sequence[Reached], worktree: Worktree
) -> Iterator[Reached]:
    """The changed files that are not on disk: deleted, or left out of a sparse checkout."""
    tops = (Reached("folder", x, (), Path(os.path.realpath(root / x))) for x in labels)
    folders: dict[Path, Reached] = {}
    for item in (*reached, *tops):
        if item.kind == "folder":
            folders.setdefault(item.place, item)
    for place in worktree.changed:
        folder = next((folders[parent] for parent in place.parents if parent in folders), None)
        if folder and not os.path.lexists(place):
            parts = (*folder.parts, *place.relative_to(folder.place).parts)
            if parts != (ATTRIBUTES_FILE,):
                yield Reached("file", folder.folder, parts, place)
