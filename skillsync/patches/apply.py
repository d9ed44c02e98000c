"""Applies a patch: each hunk with all of its context, and unless asked, at its own line."""

import io
from collections import Counter
from collections.abc import Sequence

from skillsync.content.limits import check_totals
from skillsync.content.tree import File, Tree, Unchecked
from skillsync.patches.binary import Inflater, blob_id
from skillsync.patches.model import Binary, Hunk, PatchError, Section
from skillsync.patches.parse import parse_patch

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
