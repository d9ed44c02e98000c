"""Reads a folder or an archive, and searches a folder for skills."""

import os
from collections.abc import Iterable
from pathlib import Path

from skillsync.content.folder import LinkError, checkout_root
from skillsync.content.licences import LARGEST_LICENCE, licence_files_among
from skillsync.content.links import is_link, walk
from skillsync.content.paths import RECEIPT_FILE, is_dropped, is_skill_file
from skillsync.content.tree import Unchecked
from skillsync.errors import NotFoundError, SourceError
from skillsync.git.clones import Clones
from skillsync.git.private import find_private
from skillsync.sources.in_archive import InArchive
from skillsync.sources.path.archives import find_in_archive
from skillsync.sources.path.public import is_shared_file, read_public
from skillsync.sources.values import LARGEST_BROWSED, Found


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
