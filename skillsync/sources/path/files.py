"""Reads a folder or an archive, and searches a folder for skills."""

import os
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.content.folder import LinkError, checkout_root, is_link, read_folder, walk
from skillsync.content.licences import LARGEST_LICENCE, licence_files_among
from skillsync.content.paths import (
    RECEIPT_FILE,
    is_dropped,
    is_skill_file,
    outermost,
    usual_spelling,
)
from skillsync.content.tree import Unchecked
from skillsync.errors import ContentError, NotFoundError, SourceError
from skillsync.git.clones import Clones, find_private
from skillsync.limits import MAX_ARCHIVE, MAX_DEPTH, MAX_FILES, check_totals
from skillsync.sources.in_archive import InArchive
from skillsync.sources.source import LARGEST_BROWSED, Found

if TYPE_CHECKING:
    from skillsync.content.archive import Archive


# JOINED sources.path.archives:
# An archive reads like a folder: `kit.zip/skills/pdf` is a folder in `kit.zip`.

ARCHIVE_SUFFIXES = (".zip", ".skill")


def find_in_archive(location: Path) -> InArchive | None:
    """None unless the path is an archive, or leads into one."""
    for file in (location, *location.parents):
        if file.suffix.lower() in ARCHIVE_SUFFIXES and file.is_file():
            status = file.stat()
            archive = _open(file, (status.st_ino, status.st_size, status.st_ctime_ns))
            return InArchive.at(archive, location.relative_to(file).as_posix())
    return None


@lru_cache(maxsize=1)  # its directory is read once for all of its skills
def _open(file: Path, _state: object) -> "Archive":
    from skillsync.content.archive import ZipArchive

    with file.open("rb") as opened:
        return ZipArchive(opened.read(MAX_ARCHIVE + 1))


# JOINED sources.path.public:
# Reads a folder source without its private files.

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


def require_local(root: Path, path: str) -> Path | InArchive:
    location = root / path
    try:
        if location.is_dir():
            return location
        if (inner := find_in_archive(location)) and inner.exists:
            return inner
    except OSError as error:
        raise _unreadable(error) from None
    if location.exists():
        message = f"`{path}` is not a folder, .zip or .skill file"
        raise NotFoundError(message, hint="if it is another kind of archive, unpack it")
    raise NotFoundError(f"`{path}` does not exist", hint="paths are relative to skills.toml")


def read_local(root: Path, path: str, clones: Clones) -> Unchecked:
    location = require_local(root, path)
    if isinstance(location, InArchive):
        return location.archive.read(location.folder).without_clutter()
    try:
        return read_public(location, clones).without_clutter()
    except LinkError as error:
        if error.code == "link-outside-source":
            error.hint = "a link may lead within the folder, or to a file that its clone tracks"
        raise
    except OSError as error:
        raise _unreadable(error) from None


def read_licence_above(root: Path, path: str, clones: Clones) -> dict[str, bytes]:
    """The files of the nearest folder that has any, within the skill's archive or clone."""
    location = require_local(root, path)
    if isinstance(location, InArchive):
        return location.licence_above()
    location = location.resolve()
    try:
        top = checkout_root(location)
        folders = [x for x in location.parents if top and x.is_relative_to(top)]
        for height, folder in enumerate(folders, 1):
            found = licence_files_among(os.listdir(folder))
            if files := [folder / name for name in found if not (folder / name).is_dir()]:
                texts = {file.name: _licence_text(file, top, clones) for file in files}
                return {"../" * height + name: text for name, text in texts.items()}
    except OSError as error:
        raise _unreadable(error) from None
    return {}


def _licence_text(file: Path, top: Path | None, clones: Clones) -> bytes:
    """A link is followed only to what the same repository tracks."""
    real = Path(os.path.realpath(file))
    if real == file:
        is_public = not find_private(clones, file.parent, [file.name])
    else:
        is_public = is_shared_file(real, top, clones)
    is_sound = is_public and real.is_file() and real.stat().st_size <= LARGEST_LICENCE
    return real.read_bytes() if is_sound else b""


def skill_folders(location: Path) -> list[str]:
    """Every skill's folder at or below `location`, relative to it, but for installed copies."""

    def refuse(error: OSError) -> None:
        raise _unreadable(error)

    found = []
    for parent, folders, _ in walk(location, refuse):
        folders[:] = [
            name
            for name in folders
            if not is_dropped(name) and not os.path.exists(f"{parent}/{name}/{RECEIPT_FILE}")
        ]
        links = [parent / name for name in folders if is_link(parent / name)]
        for folder in (parent, *links):
            if any(is_skill_file(file.name) and file.is_file() for file in folder.iterdir()):
                found.append(folder.relative_to(location).as_posix())
    return sorted(found)


def browse_folder(location: Path, paths: Iterable[str]) -> Found:
    """A link that leaves the folder leads nowhere."""
    top = Path(os.path.realpath(location))
    for path in paths:
        place = Path(os.path.realpath(top / path))
        if not place.is_relative_to(top):
            continue
        try:
            if place.is_dir():
                yield path, sorted(os.listdir(place))
            elif place.is_file():
                yield path, place.read_bytes() if place.stat().st_size <= LARGEST_BROWSED else b""
        except OSError as error:
            raise _unreadable(error) from None


def _unreadable(error: OSError) -> SourceError:
    return SourceError(f"cannot read {error.filename}: {error.strerror}")
