"""Asks git which changed files are private. A review names those, and quotes nothing from them.

`Side.find_secrets` covers the files that look private by their name or content.
"""

import os
from collections.abc import Collection, Sequence, Set
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.content.paths import RECEIPT_FILE, SKILL_FILE
from skillsync.content.secrets import is_secret
from skillsync.errors import SkillsyncError, SourceError, short_list
from skillsync.formats.entry import LockEntry
from skillsync.git.clones import Clones, find_private
from skillsync.install.discoverable import DiscoveredPath
from skillsync.reporter import Reporter
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def find_private_source_files(clones: Clones, folder: Path, paths: Collection[str]) -> set[str]:
    """Return the paths that are private in a local source's folder.

    Such a file is not copied from the source, but an earlier lock may still list it.
    """
    folder = Path(os.path.realpath(folder))
    if not (os.path.isdir(folder) and os.listdir(folder)):
        return set()
    paths_by_file = {folder / path: path for path in paths if path != SKILL_FILE}
    return {paths_by_file[file] for file in _find_private_files(clones, folder, paths_by_file)}


def find_private_agent_files(
    items: Sequence[DiscoveredPath], project: Project, top: Path, store: Store, reporter: Reporter
) -> set[DiscoveredPath]:
    """Return the private files among some items of the agents' folders.

    A link can give a file two paths: the one that an agent sees, and the one in the repository at
    `top`. Either can make it private. So can upstream's ignore rules, in an installed skill.
    """
    files = [item for item in items if item.kind == "file"]
    real_paths = {file.real_path for file in files}
    private_paths = _find_private_files(store.sources.clones, top, real_paths)
    installed = project.installed_folders

    private = set()
    edits_by_folder: dict[Path, dict[DiscoveredPath, str]] = {}
    for file in files:
        if file.real_path in private_paths or is_secret("/".join(file.parts), b""):
            private.add(file)
            continue
        for folder in file.real_path.parents:
            if folder in installed:
                edits = edits_by_folder.setdefault(folder, {})
                edits[file] = file.real_path.relative_to(folder).as_posix()
                break

    for folder, edits in edits_by_folder.items():
        entry, paths = project.lock[folder.name], set(edits.values())
        added = paths - {*entry.written.files, RECEIPT_FILE}
        ignored = find_ignored_upstream(folder.name, entry, paths, added, store, reporter)
        private.update(file for file, path in edits.items() if path in ignored)
    return private


def find_ignored_upstream(
    name: str, entry: LockEntry, paths: Set[str], added: Set[str], store: Store, reporter: Reporter
) -> set[str]:
    """Return which edited files of an installed skill upstream's `.gitignore` files name.

    The rules are downloaded only if a file was added. Without them, every added file is private.
    """
    rules = store.ignore_files(name, entry, may_fetch=bool(added))
    if isinstance(rules, SkillsyncError):
        which = short_list(sorted(added))
        reporter.warn(f"{name}: cannot tell whether upstream ignores {which}: {rules.message}")
        return set(added)
    return store.sources.clones.find_ignored_by(rules, paths)


def _find_private_files(clones: Clones, folder: Path, files: Collection[Path]) -> set[Path]:
    """Judge a link by the file that it leads to. If git cannot answer, assume private."""
    top = checkout_root(folder)
    paths_by_root: dict[Path, dict[Path, str]] = {}
    for file in files:
        real = Path(os.path.realpath(file))
        real_top = checkout_root(real.parent)
        is_inside = real_top == top and real.parent.is_relative_to(folder)
        root = folder if is_inside else real_top or real.parent
        paths_by_root.setdefault(root, {})[file] = real.relative_to(root).as_posix()

    found: set[Path] = set()
    for root, paths in paths_by_root.items():
        try:
            private = find_private(clones, root, set(paths.values()))
        except SourceError:
            private = set(paths.values())
        found.update(file for file, path in paths.items() if path in private)
    return found
