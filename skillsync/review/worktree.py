"""Asks git how the working tree differs from the base commit."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import is_link
from skillsync.content.paths import fold
from skillsync.git.clones import Scratch
from skillsync.git.command import Git
from skillsync.git.objects import SUBMODULE, Node, Objects
from skillsync.install.attributes import ATTRIBUTES_FILE

_ABSENT_MODE = "000000"
# The attributes that convert a file on checkout. Any others can change only its line ends.
_CONVERSIONS = ("working-tree-encoding", "filter", "ident")


class Difference(NamedTuple):
    """How one path differs from the base."""

    old: Node | None  # None if the base has nothing there
    is_deleted: bool = False
    is_repository: bool = False  # a submodule, or a clone that git does not track


@dataclass(frozen=True)
class Worktree:
    top: Path  # the repository's root
    changed: dict[Path, Difference]  # includes untracked files, but not ignored ones
    tracked: frozenset[str]  # relative to `top`
    objects: Objects
    reconverted: frozenset[Path] = frozenset()  # from `find_reconverted`

    def is_tracked(self, file: Path) -> bool:
        if not file.is_relative_to(self.top):
            return False
        return file.relative_to(self.top).as_posix() in self.tracked

    def tracks_any_of(self, path: Path) -> bool:
        """Return whether git tracks a file, or anything in a folder."""
        if not path.is_relative_to(self.top):
            return False
        return self.is_tracked(path) or path.relative_to(self.top) in self._tracked_folders

    def is_as_committed(self, path: Path) -> bool:
        """Return whether git tracks a file or folder, and sees no change in it."""
        return path not in self._changed_files_and_folders and self.tracks_any_of(path)

    def old_blobs(self, files: Iterable[Path]) -> dict[Path, bytes]:
        """Return the base's content of each of these files that changed, and that the base has."""
        object_ids = {}
        for file in files:
            old = self.changed[file].old if file in self.changed else None
            if old and old.mode != SUBMODULE:
                object_ids[file] = old.oid
        with self.objects:
            return {file: self.objects.blob(oid) for file, oid in object_ids.items()}

    @cached_property
    def _changed_files_and_folders(self) -> set[Path]:
        return _with_parents(self.changed)

    @cached_property
    def _tracked_folders(self) -> set[Path]:
        folders = {path.rpartition("/")[0] for path in self.tracked}
        return _with_parents(map(Path, folders))


def read_worktree(git: Git, commit: str) -> Worktree:
    top = Path(os.fsdecode(git.run("rev-parse", "--show-toplevel").removesuffix(b"\n"))).resolve()

    def read_fields(*args: str) -> list[str]:
        return os.fsdecode(git.run("-C", str(top), *args)).split("\0")[:-1]

    # Unlike `diff-index`, this leaves out a file whose timestamp alone changed.
    diff = ("-c", "diff.autoRefreshIndex=true", "diff", "--raw", "-z", "--no-abbrev")
    # Set `--ignore-submodules`, or the change itself could hide a submodule through .gitmodules.
    fields = read_fields(*diff, "--no-renames", "--ignore-submodules=dirty", commit, "--")
    changed = {}
    for status, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_oid, *_ = status.removeprefix(":").split()
        old = None if old_mode == _ABSENT_MODE else Node(old_mode, old_oid)
        changed[top / path] = Difference(
            old, is_deleted=new_mode == _ABSENT_MODE, is_repository=new_mode == SUBMODULE
        )
    for path in read_fields("ls-files", "-z", "--others", "--exclude-standard"):
        changed.setdefault(top / path, Difference(None, is_repository=path.endswith("/")))
    return Worktree(top, changed, frozenset(read_fields("ls-files", "-z")), Objects(git))


def find_reconverted(worktree: Worktree, files: Iterable[Path], scratch: Scratch) -> set[Path]:
    """Return which tracked `files` a changed `.gitattributes` makes git check out differently.

    An agent then reads other bytes, although the stored ones may be the same.
    """
    changed_rules = [file for file in worktree.changed if fold(file.name) == ATTRIBUTES_FILE]
    if not changed_rules:
        return set()
    folders = {file.parent for file in changed_rules}
    affected = {}
    for file in files:
        if worktree.is_tracked(file) and not folders.isdisjoint(file.parents):
            affected[file.relative_to(worktree.top).as_posix()] = file
    if not affected:
        return set()

    rule_files = set(changed_rules)
    for path in worktree.tracked:
        if fold(path.rpartition("/")[2]) == ATTRIBUTES_FILE:
            rule_files.add(worktree.top / path)
    new_rules = {}
    for file in rule_files:
        if file.is_file() and not is_link(file):  # git follows no link to a `.gitattributes`
            new_rules[file] = file.read_bytes()
    old_rules = {file: data for file, data in new_rules.items() if file not in worktree.changed}
    old_rules.update(worktree.old_blobs(changed_rules))

    def conversions(rules: dict[Path, bytes]) -> dict[str, dict[str, str]]:
        rules_by_path = {}
        for file, data in sorted(rules.items(), reverse=True):
            # On a file system that ignores case, git reads the file under any spelling.
            usual_spelling = file.parent / ATTRIBUTES_FILE
            rules_by_path[usual_spelling.relative_to(worktree.top).as_posix()] = data
        return scratch.read_attributes(rules_by_path, affected, _CONVERSIONS)

    old, new = conversions(old_rules), conversions(new_rules)
    return {file for path, file in affected.items() if old.get(path) != new.get(path)}


def _with_parents(paths: Iterable[Path]) -> set[Path]:
    found = set()
    for path in paths:
        found.add(path)
        found.update(path.parents)
    return found
