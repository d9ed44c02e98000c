"""Reads a folder source without its private files."""

import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from skillsync.content.folder import checkout_root, read_folder
from skillsync.content.kept import outermost
from skillsync.content.limits import MAX_DEPTH, MAX_FILES, check_totals
from skillsync.content.links import is_link
from skillsync.content.paths import is_dropped, is_skill_file, usual_spelling
from skillsync.content.tree import Unchecked
from skillsync.errors import ContentError
from skillsync.git.clones import Clones
from skillsync.git.private import find_private

_MOST_PATHS = 25 * MAX_FILES  # ignored packages can far outnumber the skill's own files


def read_public(folder: Path, clones: Clones) -> Unchecked:
    """A link is as private as what it leads to, and leaves the folder only for a tracked file."""
    folder = folder.resolve()
    paths, has_links = _list_paths(folder)
    private = find_private(clones, folder, paths)
    skipped = outermost(private, set(paths) - private)
    is_shared = partial(clones.tracks, checkout_root(folder))
    found = read_folder(folder, map(usual_spelling, skipped), is_shared)
    if has_links:
        is_private = partial(_leads_to_a_private_file, folder, private, clones)
        found, linked = _without(found, is_private)
        skipped += linked
    return found._replace(private=skipped)


def is_shared_file(real: Path, top: Path | None, clones: Clones) -> bool:
    """Whether a link may be followed to a file outside the skill."""
    if top is None or not clones.tracks(top, real):
        return False
    return not find_private(clones, top, [real.relative_to(top).as_posix()])


def _list_paths(folder: Path) -> tuple[list[str], bool]:
    """The files and links, with no link followed; and whether there is a link."""
    paths, has_links, pending = [], False, [""]
    while pending:
        start = pending.pop()
        for entry in os.scandir(folder / start):
            if is_dropped(entry.name):
                continue
            is_a_link = is_link(entry)
            has_links |= is_a_link
            if not is_a_link and entry.is_dir() and start.count("/") <= MAX_DEPTH:
                pending.append(f"{start}{entry.name}/")
            else:
                paths.append(start + entry.name)
        if len(paths) + len(pending) > _MOST_PATHS:
            check_totals(_MOST_PATHS)
    return paths, has_links


def _leads_to_a_private_file(
    folder: Path, private: Collection[str], clones: Clones, path: str
) -> bool:
    real = (folder / path).resolve()
    if not real.is_relative_to(folder):
        return not is_shared_file(real, checkout_root(folder), clones)
    return real.relative_to(folder).as_posix() in private


def _without(
    found: Unchecked, is_private: Callable[[str], bool]
) -> tuple[Unchecked, tuple[str, ...]]:
    private = {file.path for file in found.files if is_private(file.path)}
    if skill_file := next(filter(is_skill_file, private), None):
        raise ContentError(f"`{skill_file}` is a link to a private file", code="private-file")
    public = [file for file in found.files if file.path not in private]
    return found._replace(files=public), tuple(private)
