"""Picks out the changed files in the agents' folders that the lock does not account for.

`unlocked.py` then reviews them.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import MAX_RECEIPT, hash_file
from skillsync.content.paths import (
    RECEIPT_FILE,
    SKILL_FILE,
    fold,
    installed_path,
    is_clutter,
    is_skill_file,
    setup_prefix,
)
from skillsync.formats.receipt import is_receipt_of
from skillsync.install.attributes import ATTRIBUTES_FILE, find_folded_alone, is_generated_from
from skillsync.install.discoverable import DiscoveredPath
from skillsync.limits import KIB
from skillsync.review.base import Base, Worktree
from skillsync.workspace.agents import known_folders
from skillsync.workspace.project import Project

# Wider than `parse_pointer`: whatever git-lfs might replace counts as unread.
_LFS_POINTER = re.compile(rb"\A\s*version http\S+\s.*^oid sha256:", re.DOTALL | re.MULTILINE)


class UnlockedFile(NamedTuple):
    """A changed file or link, or an agent folder that a changed link leads to."""

    item: DiscoveredPath
    has_old_text: bool = False  # whether agents could already load the base's version of it
    is_removed: bool = False
    folds: tuple[str, ...] = ()  # the skills whose only copy this `.gitattributes` folds


def find_unlocked_files(
    project: Project,
    base: Base,
    other_folders: Iterable[str],
    items: Sequence[DiscoveredPath],
    worktree: Worktree,
) -> Iterator[UnlockedFile]:
    """Yield the changed `items` that the lock does not account for, then those no longer on disk.

    `other_folders` are those that agents read in the base too, beside the project's own.
    """
    label_of = project.workspace.label_of
    labels = [*known_folders(is_global=False), *base.all_targets, *other_folders]
    known = [label_of(project.root / label) for label in labels]
    folded_known = set(map(fold, known))
    targets = [label_of(project.root / label) for label in project.by_label]
    editable = {label_of(path): path for path in project.editable_folders.values()}
    new_targets = {label for label in (*targets, *editable) if fold(label) not in folded_known}
    # No change can bring an untracked SKILL.md, so such a skill is the user's own. A change can
    # name any other untracked folder, and it may hold a CI runner's secrets.
    printable = []
    for label, path in editable.items():
        if path / SKILL_FILE in worktree.changed and not worktree.tracks_any_of(path):
            printable.append(label)

    for item in items:
        is_changed = item.real_path in worktree.changed
        is_behind_changed_link = any(link in worktree.changed for link in item.links)
        # A new link, target or conversion makes unchanged text new to an agent.
        is_new_to_agents = (
            is_behind_changed_link
            or item.folder in new_targets
            or item.real_path in worktree.reconverted
        )
        if _enters_changed_repository(item, worktree):
            yield _unread(item, "is in a submodule or another repository, which changed")
        elif item.kind == "folder":
            # A link inside an agent folder is an item itself. A link to that folder is not, so
            # the folder stands in for it.
            if is_behind_changed_link and not item.parts:
                yield UnlockedFile(item)
        elif not (is_changed or is_new_to_agents) or _is_accounted_for(item, project, worktree):
            continue
        elif _is_desktop_clutter(item) and not worktree.is_tracked(item.real_path):
            continue  # no change can bring it
        elif item.folder in editable and _is_ignored_resource(item, worktree):
            continue  # as in any hand-written skill
        elif _looks_private(item) and not worktree.is_tracked(item.real_path):
            yield _unread(item, "is not tracked by git, and looks private")
        elif item.kind == "file" and not _may_be_printed(item, [*known, *printable], worktree):
            yield _unread(item, "is not tracked by git, and lies behind a link or in a new target")
        elif item.kind == "file" and _is_lfs_pointer(item.real_path):
            yield _unread(item, "is in Git LFS, and this checkout has only its pointer")
        else:
            has_old_text = not is_new_to_agents and item.kind != "unreadable"
            folds = sorted(_find_folded_alone(item, project, worktree) or ())
            yield UnlockedFile(item, has_old_text, folds=tuple(folds))

    for item in _find_missing_files(project.root, known, items, worktree):
        name = item.parts[0]
        if worktree.changed[item.real_path].is_deleted:
            if name not in base.lock:
                yield UnlockedFile(item, has_old_text=True, is_removed=True)
        elif name not in project.lock:
            yield _unread(item, "is not checked out")


def find_new_copies(
    project: Project, items: Sequence[DiscoveredPath], worktree: Worktree
) -> dict[str, set[str]]:
    """Return, by locked skill, the agent folders that gained its files or a link to them."""
    found: dict[str, set[str]] = {}
    for item in items:
        if len(item.parts) < 2:
            continue
        name = item.parts[0]
        if item.folder in found.get(name, ()):
            continue
        is_new = any(path in worktree.changed for path in (item.real_path, *item.links))
        if is_new and _is_accounted_for(item, project, worktree):
            found.setdefault(name, set()).add(item.folder)
    return found


def _unread(item: DiscoveredPath, problem: str) -> UnlockedFile:
    return UnlockedFile(item._replace(kind="unreadable", problem=problem))


def _enters_changed_repository(item: DiscoveredPath, worktree: Worktree) -> bool:
    """Return whether the item is a changed submodule or clone, or an entry point into one.

    An entry point is an agent folder, or anything that a link leads to.
    """
    is_entry_point = bool(item.links) or not item.parts
    paths = (item.real_path, *item.real_path.parents) if is_entry_point else (item.real_path,)
    return any(path in worktree.changed and worktree.changed[path].is_repository for path in paths)


def _is_accounted_for(item: DiscoveredPath, project: Project, worktree: Worktree) -> bool:
    """Return whether a file has the bytes that the lock gives it. The lock's review shows those."""
    if item.kind != "file" or not item.parts:
        return False
    lock, name, path = project.lock, item.parts[0], "/".join(item.parts[1:])
    if item.parts == (ATTRIBUTES_FILE,):
        alone = _find_folded_alone(item, project, worktree)
        repeated = () if alone is None else lock.keys() - alone
        return is_generated_from(lock, item.real_path.read_bytes(), repeated)
    if name not in lock:
        return False
    if path == RECEIPT_FILE:
        with item.real_path.open("rb") as file:
            return is_receipt_of(file.read(MAX_RECEIPT), name, lock[name])
    expected = lock[name].written.files.get(installed_path(path), "")
    return bool(expected) and hash_file(item.real_path)[0] == expected


def _find_folded_alone(
    item: DiscoveredPath, project: Project, worktree: Worktree
) -> set[str] | None:
    """Return the skills whose only copy a target's `.gitattributes` folds. Otherwise None."""

    def is_committed(file: Path) -> bool:
        if file in worktree.changed:
            return not worktree.changed[file].is_deleted
        return worktree.is_tracked(file)

    for target in project.targets:
        if item.real_path == target.path / ATTRIBUTES_FILE:
            return find_folded_alone(project, target, is_committed)
    return None


def _is_ignored_resource(item: DiscoveredPath, worktree: Worktree) -> bool:
    """Return whether git ignores the item and every link to it. A SKILL.md never counts."""
    if not item.parts or is_skill_file(item.parts[-1]) or worktree.tracks_any_of(item.real_path):
        return False
    for path in (item.real_path, *item.links):
        for place in (path, *path.parents):  # a parent may be a submodule or another clone
            if place in worktree.changed or worktree.is_tracked(place):
                return False
    return True


def _is_desktop_clutter(item: DiscoveredPath) -> bool:
    """Judge by the name that an agent sees, not by that of a link's destination."""
    name = item.parts[-1] if item.parts else ""
    return item.kind == "file" and (name == ".DS_Store" or is_clutter(name))


def _looks_private(item: DiscoveredPath) -> bool:
    """Return whether setting up a skill usually creates it, as with `.env` or `node_modules`."""
    return bool(setup_prefix("/".join(item.parts[1:])))


def _may_be_printed(file: DiscoveredPath, known_labels: Sequence[str], worktree: Worktree) -> bool:
    """Never print an untracked file behind a link or in a new target.

    A change chooses its own links and targets, and could point them at a CI runner's secrets.
    """
    return worktree.is_tracked(file.real_path) or (file.folder in known_labels and not file.links)


def _is_lfs_pointer(file: Path) -> bool:
    with file.open("rb") as opened:
        return _LFS_POINTER.search(opened.read(KIB)) is not None


def _find_missing_files(
    root: Path, labels: Sequence[str], items: Sequence[DiscoveredPath], worktree: Worktree
) -> Iterator[DiscoveredPath]:
    """Yield the changed files that are not on disk: deleted, or left out of a sparse checkout."""
    folders: dict[Path, DiscoveredPath] = {}
    for item in items:
        if item.kind == "folder":
            folders.setdefault(item.real_path, item)
    for label in labels:  # the whole agent folder may be gone
        real = Path(os.path.realpath(root / label))
        folders.setdefault(real, DiscoveredPath("folder", label, (), real))

    for file in worktree.changed:
        nearest = next((folders[parent] for parent in file.parents if parent in folders), None)
        if nearest and not os.path.lexists(file):
            parts = (*nearest.parts, *file.relative_to(nearest.real_path).parts)
            if parts != (ATTRIBUTES_FILE,):
                yield DiscoveredPath("file", nearest.folder, parts, file)
