"""Changes a skill's files: by applying or reverting a patch, or by a three-way merge.

A hunk applies only where all of its context matches, and by default only at its own line. A merge
goes file by file, and git merges the lines of a file that both sides changed.
"""

import io
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillsync.content.paths import fold, parent_folders
from skillsync.content.tree import File, Tree, UncheckedTree
from skillsync.errors import ContentError
from skillsync.git.clones import ScratchRepo
from skillsync.limits import check_totals
from skillsync.patches.parse import (
    BinaryChange,
    Hunk,
    Inflater,
    PatchError,
    Section,
    blob_id,
    parse_patch,
)

_MAX_SHIFTS = 100  # per file, because each one searches the whole file

# If a conflict cannot be marked inside a file, each side's version is saved with its suffix.
YOURS_SUFFIX, UPSTREAM_SUFFIX = ".conflict-yours", ".conflict-upstream"

OUTER_MARKERS = (b"<" * 7, b">" * 7)
ALL_MARKERS = (*OUTER_MARKERS, b"=" * 7)  # `=======` can also underline a heading


class MergeConflict(NamedTuple):
    path: str  # empty for the skill as a whole
    reason: str

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}" if self.path else self.reason


class ConflictedMerge(NamedTuple):
    """A merge for a person to finish. It is not a `Tree`, so it cannot be installed."""

    files: list[File]
    conflicts: list[MergeConflict]


def apply_patch(text: bytes, upstream: Tree, *, may_shift: bool = False) -> Tree:
    """With `may_shift`, a hunk that is not at its line may move, if it fits exactly one place."""
    return _apply(parse_patch(text), upstream, _MAX_SHIFTS if may_shift else 0)


def revert_patch(text: bytes, patched: Tree) -> Tree:
    return _apply([_reverse_section(section) for section in parse_patch(text)], patched, 0)


def merge_trees(base: Tree, yours: Tree, theirs: Tree, git: ScratchRepo) -> Tree | ConflictedMerge:
    base_files, your_files, their_files = base.by_path(), yours.by_path(), theirs.by_path()
    merged: dict[str, File] = {}
    conflicts = {}
    for path in sorted({*base_files, *your_files, *their_files}):
        file, reason = merge_file(
            git, base_files.get(path), your_files.get(path), their_files.get(path)
        )
        if file:
            merged[path] = file
        if reason:
            conflicts[path] = reason
    for path in _clashing_names(merged):
        del merged[path]
        conflicts[path] = "the other side has a folder of this name, or spells it in another case"

    files = list(merged.values())
    for path in conflicts:
        if path in merged:  # it has conflict markers
            continue
        for side, suffix in ((your_files, YOURS_SUFFIX), (their_files, UPSTREAM_SUFFIX)):
            if path in side:
                files.append(side[path]._replace(path=path + suffix))
    if conflicts:
        return ConflictedMerge(files, [MergeConflict(*item) for item in sorted(conflicts.items())])
    try:
        return Tree.check(UncheckedTree(files))
    except ContentError as error:  # as when both sides add one key to the front matter
        return ConflictedMerge(files, [MergeConflict("", f"merged, {error.message}")])


def find_unresolved(result: Tree, sides: Sequence[Tree], markers: Sequence[bytes]) -> list[str]:
    """Return the files of `result` that still have a conflict's suffix or markers."""
    unresolved = []
    for kind, path in sides[0].listing.differences(result.listing):
        if kind == "missing":
            continue
        file = File(path, result.files[path])
        if path.endswith((YOURS_SUFFIX, UPSTREAM_SUFFIX)) or has_new_markers(file, sides, markers):
            unresolved.append(path)
    return unresolved


def has_new_markers(file: File, sides: Sequence[Tree], markers: Sequence[bytes]) -> bool:
    """Whether a file has more conflict markers than any side had. A skill may quote some."""
    for marker in markers:
        pattern = re.compile(rb"^%b(?: |\r?$)" % marker, re.MULTILINE)
        before = max(len(pattern.findall(side.files.get(file.path, b""))) for side in sides)
        if len(pattern.findall(file.data)) > before:
            return True
    return False


def merge_file(
    git: ScratchRepo, base: File | None, yours: File | None, theirs: File | None
) -> tuple[File | None, str]:
    """Return the merged file (None if there is none), and the reason for a conflict, or ""."""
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
    reason = "both changed the same lines" if base else "both added it"
    return file._replace(data=data), "" if is_clean else reason


def _apply(sections: Sequence[Section], tree: Tree, max_shifts: int) -> Tree:
    old = tree.by_path()
    changed: Counter[str] = Counter()
    for section in sections:
        if section.old_path and not section.is_copy:
            changed[section.old_path] += 1
    for path, times in changed.items():
        if times > 1:
            raise PatchError(f"it changes `{path}` twice")
    new = {path: file for path, file in old.items() if path not in changed}
    size = sum(len(file.data) for file in new.values())
    inflater = Inflater()

    for section in sections:
        if section.old_path and section.old_path not in old:
            raise PatchError(f"the skill has no `{section.old_path}`")
        if section.new_path in new:
            raise PatchError(f"the skill has a `{section.new_path}` already")
        before = old.get(section.old_path, File("", b""))
        data = _apply_section(before.data, section, max_shifts, inflater)
        if section.new_path:
            executable = section.is_executable
            new[section.new_path] = File(
                section.new_path, data, before.executable if executable is None else executable
            )
            size += len(data)
            check_totals(len(new), size)
        elif data:
            raise PatchError(f"`{section.old_path}` holds more than the patch deletes")
    return Tree.check(UncheckedTree(list(new.values())))


def _apply_section(old: bytes, section: Section, max_shifts: int, inflater: Inflater) -> bytes:
    path, change = section.old_path or section.new_path, section.change
    if not isinstance(change, BinaryChange):
        return _apply_hunks(old, change, path, max_shifts) if change else old
    if section.is_copy:  # each copy reads the whole file again
        inflater.count(len(old))
    if section.old_path and blob_id(old, len(change.old_id)) != change.old_id:
        raise PatchError(f"`{path}` is not the file that it was made for")
    new = inflater.unpack(change.forward, old)
    if section.new_path and blob_id(new, len(change.new_id)) != change.new_id:
        raise PatchError(f"its binary data for `{path}` is damaged")
    return new


def _apply_hunks(data: bytes, hunks: Sequence[Hunk], path: str, shifts_left: int) -> bytes:
    old = io.BytesIO(data).readlines()
    new: list[bytes] = []
    done = 0
    for hunk in hunks:
        start = hunk.start
        if shifts_left and old[start : start + len(hunk.old)] != hunk.old:
            start, shifts_left = _find_unique_position(data, hunk.old), shifts_left - 1
        end = start + len(hunk.old)
        if not done <= start <= len(old) or old[start:end] != hunk.old:
            raise _mismatch(path, old, hunk)
        new += old[done:start] + hunk.new
        done = end
    return b"".join(new + old[done:])


def _mismatch(path: str, old: list[bytes], hunk: Hunk) -> PatchError:
    found = old[hunk.start : hunk.start + len(hunk.old)]
    has_same_words = b"".join(found).split() == b"".join(hunk.old).split()
    what = "white space or line ends" if has_same_words and found != hunk.old else "text"
    return PatchError(f"`{path}` has other {what} at line {hunk.start + 1} than the patch expects")


def _find_unique_position(data: bytes, lines: list[bytes]) -> int:
    """Return how many lines of `data` come before `lines`, or -1 unless they occur exactly once."""
    text, wanted = b"\n" + data, b"".join([b"\n", *lines])
    offset = text.find(wanted)
    if offset < 0 or text.find(wanted, offset + 1) >= 0:
        return -1
    return text.count(b"\n", 0, offset)


def _reverse_section(section: Section) -> Section:
    change: list[Hunk] | BinaryChange
    if isinstance(section.change, BinaryChange):
        old_id, new_id, forward, backward = section.change
        if backward is None:
            raise PatchError("it cannot be reversed")
        change = BinaryChange(new_id, old_id, backward, forward)
    else:
        change, growth = [], 0
        for hunk in section.change:
            change.append(Hunk(hunk.start + growth, hunk.new, hunk.old))
            growth += len(hunk.new) - len(hunk.old)
    return Section(
        section.new_path, section.old_path, section.is_executable, section.was_executable, change
    )


def _clashing_names(files: Mapping[str, File]) -> list[str]:
    """Return the files whose name also occurs as a folder, or in another case."""
    spellings: dict[str, set[str]] = {}
    for path in files:
        spellings.setdefault(fold(path), set()).add(path)
        for folder in parent_folders(path):
            spellings.setdefault(fold(folder), set()).add(f"{folder}/")
    return [path for path in files if len(spellings[fold(path)]) > 1]
