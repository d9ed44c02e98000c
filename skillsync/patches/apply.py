"""Applies a patch: each hunk with all of its context, and unless asked, at its own line."""

import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillsync.content.paths import fold
from skillsync.content.tree import File, Tree, Unchecked
from skillsync.errors import ContentError
from skillsync.git.scratch import Scratch
from skillsync.limits import check_totals
from skillsync.patches.parse import (
    Binary,
    Hunk,
    Inflater,
    PatchError,
    Section,
    blob_id,
    parse_patch,
)

_MOST_SHIFTS = 100  # in one file, as each is a search of all of it


def apply_patch(text: bytes, upstream: Tree, *, may_shift: bool = False) -> Tree:
    """With `may_shift`, a hunk that is not at its line goes to the one place that it fits."""
    return _apply(parse_patch(text), upstream, _MOST_SHIFTS if may_shift else 0)


def revert_patch(text: bytes, patched: Tree) -> Tree:
    return _apply([_reversed(section) for section in parse_patch(text)], patched, 0)


def _apply(sections: Sequence[Section], tree: Tree, shifts: int) -> Tree:
    old = tree.by_path()
    taken = Counter(x.old_path for x in sections if x.old_path and not x.is_copy)
    if twice := [path for path, times in taken.items() if times > 1]:
        raise PatchError(f"it changes `{twice[0]}` twice")
    new = {path: file for path, file in old.items() if path not in taken}
    size = sum(len(file.data) for file in new.values())
    inflater = Inflater()

    for section in sections:
        if section.old_path and section.old_path not in old:
            raise PatchError(f"the skill has no `{section.old_path}`")
        if section.new_path in new:
            raise PatchError(f"the skill has a `{section.new_path}` already")
        before = old.get(section.old_path, File("", b""))
        data = _changed(before.data, section, shifts, inflater)
        if section.new_path:
            executable = section.is_executable
            new[section.new_path] = File(
                section.new_path, data, before.executable if executable is None else executable
            )
            size += len(data)
            check_totals(len(new), size)
        elif data:
            raise PatchError(f"`{section.old_path}` holds more than the patch deletes")
    return Tree.check(Unchecked(list(new.values())))


def _changed(old: bytes, section: Section, shifts: int, inflater: Inflater) -> bytes:
    path, change = section.old_path or section.new_path, section.change
    if not isinstance(change, Binary):
        return _with_hunks(old, change, path, shifts) if change else old
    if section.is_copy:  # each copy reads the whole file again
        inflater.count(len(old))
    if section.old_path and blob_id(old, len(change.old_id)) != change.old_id:
        raise PatchError(f"`{path}` is not the file that it was made for")
    new = inflater.unpack(change.forward, old)
    if section.new_path and blob_id(new, len(change.new_id)) != change.new_id:
        raise PatchError(f"its binary data for `{path}` is damaged")
    return new


def _with_hunks(data: bytes, hunks: Sequence[Hunk], path: str, shifts: int) -> bytes:
    old = io.BytesIO(data).readlines()
    new: list[bytes] = []
    done = 0
    for hunk in hunks:
        start = hunk.start
        if shifts and old[start : start + len(hunk.old)] != hunk.old:
            start, shifts = _only_place(data, hunk.old), shifts - 1
        end = start + len(hunk.old)
        if not done <= start <= len(old) or old[start:end] != hunk.old:
            raise PatchError(f"`{path}` has other text at line {hunk.start + 1} than it expects")
        new += old[done:start] + hunk.new
        done = end
    return b"".join(new + old[done:])


def _only_place(data: bytes, lines: list[bytes]) -> int:
    """How many lines come before these, if they occur once. Otherwise -1."""
    text, wanted = b"\n" + data, b"".join([b"\n", *lines])
    at = text.find(wanted)
    return text.count(b"\n", 0, at) if at >= 0 and text.find(wanted, at + 1) < 0 else -1


def _reversed(section: Section) -> Section:
    change: list[Hunk] | Binary
    if isinstance(section.change, Binary):
        old_id, new_id, forward, backward = section.change
        if backward is None:
            raise PatchError("it cannot be reversed")
        change = Binary(new_id, old_id, backward, forward)
    else:
        change, growth = [], 0
        for hunk in section.change:
            change.append(Hunk(hunk.start + growth, hunk.new, hunk.old))
            growth += len(hunk.new) - len(hunk.old)
    return Section(
        section.new_path, section.old_path, section.is_executable, section.was_executable, change
    )


# JOINED patches.merge:
# Merges two sets of changes to a skill, file by file. The lines are merged by git.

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
