"""Finds the files that git now writes out differently, whatever their stored bytes are."""

from collections.abc import Iterable
from pathlib import Path

from skillsync.content.links import is_link
from skillsync.content.paths import fold
from skillsync.git.scratch import Scratch
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.review.worktree import Worktree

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
