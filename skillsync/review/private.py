"""Finds the private files of a change. A review names them, and quotes nothing of them."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE
from skillsync.content.secrets import HEAD_SIZE, is_secret
from skillsync.errors import SkillsyncError, SourceError, some
from skillsync.formats.entry import Entry
from skillsync.git.clones import Clones
from skillsync.git.private import find_private
from skillsync.install.reach import Reached
from skillsync.reporter import Reporter
from skillsync.review.side import Side
from skillsync.review.strays import Stray
from skillsync.review.worktree import Worktree
from skillsync.sources.pool import Sources
from skillsync.sources.source import Source
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def find_secrets(side: Side, paths: Collection[str]) -> set[str]:
    """By their names and first bytes."""
    return {path for path in paths if is_secret(path, side.read(path, HEAD_SIZE) or b"")}


def find_left_behind(source: Source, paths: Collection[str], sources: Sources) -> set[str]:
    """The files that a folder source does not give out, though an earlier lock may list them."""
    if source.local_path is None:
        return set()
    folder = Path(os.path.realpath(sources.root / source.local_path))
    if not (os.path.isdir(folder) and os.listdir(folder)):
        return set()
    places = {folder / path: path for path in paths if path != SKILL_FILE}
    return {places[place] for place in find_private_places(sources.clones, folder, places)}


def find_private_places(clones: Clones, folder: Path, places: Collection[Path]) -> set[Path]:
    """A link is as private as what it leads to, and so is whatever git cannot say is not."""
    top = checkout_root(folder)
    groups: dict[Path, dict[Path, str]] = {}
    for place in places:
        real = Path(os.path.realpath(place))
        own_top = checkout_root(real.parent)
        is_inside = own_top == top and real.parent.is_relative_to(folder)
        start = folder if is_inside else own_top or real.parent
        groups.setdefault(start, {})[place] = real.relative_to(start).as_posix()

    found: set[Path] = set()
    for start, paths in groups.items():
        try:
            private = find_private(clones, start, set(paths.values()))
        except SourceError:
            private = set(paths.values())
        found.update(place for place, path in paths.items() if path in private)
    return found


def find_private_strays(
    strays: Sequence[Stray], project: Project, worktree: Worktree, store: Store, reporter: Reporter
) -> set[Reached]:
    """Their names count as an agent sees them, and as the repository has them."""
    files = [stray.item for stray in strays if stray.item.kind == "file"]
    places = {file.place for file in files}
    private_places = find_private_places(store.sources.clones, worktree.top, places)
    private = set()
    installed, edited = project.installed_folders, dict[Path, dict[Reached, str]]()
    for file in files:
        if file.place in private_places or is_secret("/".join(file.parts), b""):
            private.add(file)
        elif folder := next((place for place in file.place.parents if place in installed), None):
            edited.setdefault(folder, {})[file] = file.place.relative_to(folder).as_posix()
    for folder, paths in edited.items():
        entry = project.lock[folder.name]
        ignored = _find_ignored_upstream(folder.name, entry, {*paths.values()}, store, reporter)
        private.update(file for file, path in paths.items() if path in ignored)
    return private


def _find_ignored_upstream(
    name: str, entry: Entry, paths: Collection[str], store: Store, reporter: Reporter
) -> set[str]:
    """Of the files that differ in an installed copy. Only an added one is worth a download."""
    known = {*entry.written.files, RECEIPT_FILE}
    added = sorted(path for path in paths if path not in known)
    rules = store.ignore_files(name, entry, may_fetch=bool(added))
    if isinstance(rules, SkillsyncError):
        reporter.warn(
            f"{name}: cannot tell whether upstream ignores {some(added)}: {rules.message}"
        )
        return set(added)
    return store.sources.clones.find_named(rules, paths)
