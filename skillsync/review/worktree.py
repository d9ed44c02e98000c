"""How the working tree differs from a commit, as git sees it."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import is_link
from skillsync.content.paths import fold
from skillsync.git.command import Git
from skillsync.git.objects import SUBMODULE, Node, Objects
from skillsync.git.scratch import Scratch
from skillsync.install.attributes import ATTRIBUTES_FILE

_ABSENT = "000000"


class Difference(NamedTuple):
    old: Node | None
    is_deleted: bool = False
    is_repository: bool = False  # a submodule, or a clone that git does not track


@dataclass(frozen=True)
class Worktree:
    top: Path
    changed: dict[Path, Difference]  # untracked files too, but not ignored ones
    tracked: frozenset[str]  # from the top
    objects: Objects
    reconverted: frozenset[Path] = frozenset()  # a changed `.gitattributes` gives them other bytes

    def is_tracked(self, file: Path) -> bool:
        return (
            file.is_relative_to(self.top) and file.relative_to(self.top).as_posix() in self.tracked
        )

    def is_as_committed(self, place: Path) -> bool:
        """Whether git knows a file or folder, and sees no change in it."""
        return place not in self._changed_places and self.tracks_any_of(place)

    def tracks_any_of(self, place: Path) -> bool:
        if not place.is_relative_to(self.top):
            return False
        return self.is_tracked(place) or place.relative_to(self.top) in self._tracked_folders

    def old_blobs(self, places: Iterable[Path]) -> dict[Path, bytes]:
        leaves = {place: self.changed[place].old for place in places if place in self.changed}
        oids = {place: x.oid for place, x in leaves.items() if x and x.mode != SUBMODULE}
        with self.objects:
            return {place: self.objects.blob(oid) for place, oid in oids.items()}

    @cached_property
    def _changed_places(self) -> set[Path]:
        return {place for file in self.changed for place in (file, *file.parents)}

    @cached_property
    def _tracked_folders(self) -> set[Path]:
        folders = {Path(folder) for folder in {x.rpartition("/")[0] for x in self.tracked}}
        return {place for folder in folders for place in (folder, *folder.parents)}


def read_worktree(git: Git, commit: str) -> Worktree:
    top = Path(os.fsdecode(git.run("rev-parse", "--show-toplevel").removesuffix(b"\n"))).resolve()

    def fields(*args: str) -> list[str]:
        return os.fsdecode(git.run("-C", str(top), *args)).split("\0")[:-1]

    # Unlike `diff-index`, this leaves out a file that was only touched.
    diff = ("-c", "diff.autoRefreshIndex=true", "diff", "--raw", "-z", "--no-abbrev")
    # A change could tell git, in .gitmodules, to ignore a submodule.
    rows = fields(*diff, "--no-renames", "--ignore-submodules=dirty", commit, "--")
    changed = {}
    for row, path in zip(rows[::2], rows[1::2], strict=True):
        old_mode, new_mode, old_oid, *_ = row.removeprefix(":").split()
        old = None if old_mode == _ABSENT else Node(old_mode, old_oid)
        changed[top / path] = Difference(old, new_mode == _ABSENT, new_mode == SUBMODULE)
    for path in fields("ls-files", "-z", "--others", "--exclude-standard"):
        changed.setdefault(top / path, Difference(None, is_repository=path.endswith("/")))
    return Worktree(top, changed, frozenset(fields("ls-files", "-z")), Objects(git))


_CONVERSIONS = ("working-tree-encoding", "filter", "ident")  # the others change only line ends


def find_reconverted(worktree: Worktree, files: Iterable[Path], scratch: Scratch) -> set[Path]:
    """The tracked files among these that a changed `.gitattributes` converts in another way."""
    changed = [place for place in worktree.changed if fold(place.name) == ATTRIBUTES_FILE]
    folders = {place.parent for place in changed}
    governed = {
        file.relative_to(worktree.top).as_posix(): file
        for file in (files if changed else ())
        if worktree.is_tracked(file) and not folders.isdisjoint(file.parents)
    }
    if not governed:
        return set()

    tracked = (worktree.top / path for path in worktree.tracked if ATTRIBUTES_FILE in fold(path))
    places = {place for place in (*tracked, *changed) if fold(place.name) == ATTRIBUTES_FILE}
    # Git follows no link to its rules.
    now = {place: place.read_bytes() for place in places if place.is_file() and not is_link(place)}
    before = {place: rules for place, rules in now.items() if place not in worktree.changed}
    before |= worktree.old_blobs(changed)

    def conversions(rules: dict[Path, bytes]) -> dict[str, dict[str, str]]:
        by_path = {
            # A checkout that ignores case reads any spelling.
            (place.parent / ATTRIBUTES_FILE).relative_to(worktree.top).as_posix(): data
            for place, data in sorted(rules.items(), reverse=True)
        }
        return scratch.read_attributes(by_path, governed, _CONVERSIONS)

    old, new = conversions(before), conversions(now)
    return {file for path, file in governed.items() if old.get(path) != new.get(path)}
