"""Merges two sets of changes to a skill, file by file. The lines are merged by git."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillsync.content.paths import fold
from skillsync.content.tree import File, Tree, Unchecked
from skillsync.errors import ContentError
from skillsync.git.scratch import Scratch

# Where there are no lines to mark, each side's file gets one of these after its name.
YOURS, UPSTREAMS = ".conflict-yours", ".conflict-upstream"

OUTER_MARKERS = (b"<" * 7, b">" * 7)
ALL_MARKERS = (*OUTER_MARKERS, b"=" * 7)  # which can also underline a heading


class Conflict(NamedTuple):
    path: str  # empty for the skill as a whole
    why: str

    def __str__(self) -> str:
        return f"{self.path}: {self.why}" if self.path else self.why


class Conflicted(NamedTuple):
    """For a person to finish. It is no `Tree`, so it cannot be installed."""

    files: list[File]
    conflicts: list[Conflict]


def merge_trees(base: Tree, yours: Tree, theirs: Tree, git: Scratch) -> Tree | Conflicted:
    sides = [tree.by_path() for tree in (base, yours, theirs)]
    merged: dict[str, File] = {}
    conflicts = {}
    for path in sorted({path for side in sides for path in side}):
        file, why = merge_file(git, *(side.get(path) for side in sides))
        if file:
            merged[path] = file
        if why:
            conflicts[path] = why
    for path in _clashing_names(merged):
        del merged[path]
        conflicts[path] = "the other side has a folder of this name, or spells it in another case"

    files = list(merged.values())
    for path in conflicts.keys() - merged.keys():
        for side, suffix in ((sides[1], YOURS), (sides[2], UPSTREAMS)):
            if path in side:
                files.append(side[path]._replace(path=path + suffix))
    if conflicts:
        return Conflicted(files, [Conflict(*item) for item in sorted(conflicts.items())])
    try:
        return Tree.check(Unchecked(files))
    except ContentError as error:  # as when both sides add one key to the front matter
        return Conflicted(files, [Conflict("", f"merged, {error.message}")])


def find_unresolved(result: Tree, sides: Sequence[Tree], markers: Sequence[bytes]) -> list[str]:
    """The files that show a conflict."""
    return [
        path
        for kind, path in sides[0].listing.differences(result.listing)
        if kind != "missing"
        and (
            path.endswith((YOURS, UPSTREAMS))
            or has_new_markers(File(path, result.files[path]), sides, markers)
        )
    ]


def has_new_markers(file: File, sides: Sequence[Tree], markers: Sequence[bytes]) -> bool:
    """A skill may itself speak of markers, so they are counted."""
    for marker in markers:
        pattern = re.compile(rb"^%b(?: |\r?$)" % marker, re.MULTILINE)
        before = max(len(pattern.findall(side.files.get(file.path, b""))) for side in sides)
        if len(pattern.findall(file.data)) > before:
            return True
    return False


def merge_file(
    git: Scratch, base: File | None, yours: File | None, theirs: File | None
) -> tuple[File | None, str]:
    """The file, if there is to be one, and what is in conflict."""
    if yours == base:
        return theirs, ""
    if theirs in (base, yours):
        return yours, ""
    if yours is None:
        return None, "you deleted it, and upstream changed it"
    if theirs is None:
        return None, "you changed it, and upstream deleted or renamed it"

    was_executable = base is not None and base.executable
    file = theirs if yours.executable == was_executable else yours
    old = base.data if base else None
    if yours.data == old:
        return file._replace(data=theirs.data), ""
    if theirs.data in (old, yours.data):
        return file._replace(data=yours.data), ""
    if any(b"\0" in data for data in (old or b"", yours.data, theirs.data)):
        return None, "both changed this binary file"
    data, is_clean = git.merge_file(old or b"", yours.data, theirs.data)
    why = "both changed the same lines" if base else "both added it"
    return file._replace(data=data), "" if is_clean else why


def _clashing_names(files: Mapping[str, File]) -> list[str]:
    spellings: dict[str, set[str]] = {}
    for path in files:
        spellings.setdefault(fold(path), set()).add(path)
        while path := path.rpartition("/")[0]:
            spellings.setdefault(fold(path), set()).add(f"{path}/")
    return [path for path in files if len(spellings[fold(path)]) > 1]
