"""Reads and searches folders, on disk or in an archive.

An archive is addressed like a folder: `kit.zip/skills/pdf` is a folder in `kit.zip`.
"""

import os
import posixpath
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.folder import LinkError, checkout_root, is_link, read_folder, walk
from skillsync.content.licences import MAX_LICENCE_SIZE, licence_files_among
from skillsync.content.paths import (
    RECEIPT_FILE,
    SKILL_FILE,
    collapse_to_folders,
    ends_in_skill_file,
    find_kept_collisions,
    is_dropped,
    is_skill_file,
    normalize_disk_name,
)
from skillsync.content.tree import File, UncheckedTree
from skillsync.errors import ContentError, NotFoundError, SourceError
from skillsync.git.clones import Clones, find_private, how_to_restore_link
from skillsync.limits import KIB, MAX_DEPTH, MAX_FILES, check_totals
from skillsync.sources.source import MAX_BROWSED_SIZE, PathContents, path_from

if TYPE_CHECKING:
    from skillsync.content.archive import Archive
    from skillsync.sources.client import FoundSkill, SkillSummary


ZIP_SUFFIXES = (".zip", ".skill")
ARCHIVE_SUFFIXES = (*ZIP_SUFFIXES, ".tar.gz", ".tgz")
OPEN_ARCHIVES = 8  # how many are kept; each may have a temporary file

_MAX_PATHS = 25 * MAX_FILES  # ignored packages can far outnumber the skill's own files


class ArchiveFolder(NamedTuple):
    """A folder in an archive, whether that is a local file or a download."""

    archive: "Archive"
    folder: str  # "." for the whole archive

    @classmethod
    def at(cls, archive: "Archive", folder: str) -> "ArchiveFolder":
        """Find a folder. Its path may include or omit a folder that wraps the whole archive."""
        if not cls(archive, folder).exists and f"{folder}/".startswith(archive.wrapper):
            folder = folder[len(archive.wrapper) :] or "."
        return cls(archive, folder)

    def or_unwrapped(self) -> "ArchiveFolder":
        """If this folder is missing, find the one skill at the same path under a top-level folder.

        Paths leave out a folder that wraps the whole archive. When the publisher adds a file beside
        that folder, it no longer wraps everything, and becomes a part of each path.
        """
        if self.exists:
            return self
        top_folders = set()
        for path in self.archive.paths:
            if f"/{self.folder}/" in path:
                top_folders.add(path.partition("/")[0])
        skills = []
        for top_folder in top_folders:
            candidate = self._replace(folder=f"{top_folder}/{self.folder}")
            if candidate.is_skill:
                skills.append(candidate)
        return skills[0] if len(skills) == 1 else self

    def search(self) -> "dict[str, FoundSkill]":
        """Return each skill by its path from this folder."""
        from skillsync.sources.client import FoundSkill
        from skillsync.sources.marketplaces import MARKETPLACES

        found = {}
        for folder, file in self.skill_files().items():
            found[folder] = FoundSkill(self._summary(file), posixpath.basename(file))
        if found or any(self.browse(MARKETPLACES)):
            return found
        return {".": FoundSkill()}  # one broken skill, so that reading it gives the reason

    def skill_files(self) -> dict[str, str]:
        """Return each skill's SKILL.md, by the skill's path. A skill at the top is the only one."""
        files = {}
        for file in filter(ends_in_skill_file, self.archive.paths):
            if folder := path_from(self.folder, posixpath.dirname(file) or "."):
                files[folder] = file
        return {".": files["."]} if files.get(".", "").endswith(SKILL_FILE) else files

    @property
    def exists(self) -> bool:
        prefix = f"{self.folder}/"
        return self.folder == "." or any(path.startswith(prefix) for path in self.archive.paths)

    @property
    def is_skill(self) -> bool:
        return bool(self.skill_file_name)

    @property
    def skill_file_name(self) -> str:
        """How its SKILL.md is spelt. Empty if it has none."""
        return next(filter(is_skill_file, self._names_in(self.folder)), "")

    def browse(self, paths: Iterable[str]) -> PathContents:
        files = set(self.archive.paths)
        for path in paths:
            full_path = posixpath.normpath(f"{self.folder}/{path}")
            if full_path in files:
                yield path, self.archive.read_file(full_path)
            elif names := self._names_in(full_path):
                yield path, names

    def parent_licences(self) -> dict[str, bytes]:
        """Read the licence files of the nearest parent folder that has any."""
        files = set(self.archive.paths)
        for height, folder in enumerate(map(str, PurePosixPath(self.folder).parents), 1):
            paths = {
                name: posixpath.normpath(f"{folder}/{name}") for name in self._names_in(folder)
            }
            if names := licence_files_among(name for name in paths if paths[name] in files):
                return {"../" * height + name: self._licence_text(paths[name]) for name in names}
        return {}

    def _summary(self, file: str) -> "SkillSummary | None":
        from skillsync.sources.client import read_summary

        with suppress(ContentError):
            return read_summary(self.archive.read_file(file))
        return None

    def _licence_text(self, path: str) -> bytes:
        with suppress(ContentError):  # the file is not installed, so a bad one is no error
            data = self.archive.read_file(path)
            if len(data) <= MAX_LICENCE_SIZE:
                return data
        return b""

    def _names_in(self, folder: str) -> list[str]:
        relative_paths = (path_from(folder, path) for path in self.archive.paths)
        return sorted({path.partition("/")[0] for path in relative_paths if path})


def find_in_archive(location: Path) -> ArchiveFolder | None:
    """Return the archive folder that a path names, or None if it leads into no archive."""
    for file in (location, *location.parents):
        if file.name.lower().endswith(ARCHIVE_SUFFIXES) and file.is_file():
            status = file.stat()
            archive = _open_archive(file, (status.st_ino, status.st_size, status.st_ctime_ns))
            return ArchiveFolder.at(archive, location.relative_to(file).as_posix())
    return None


def read_public(
    folder: Path, clones: Clones, keep: Collection[str] = (), public: Collection[str] = ()
) -> UncheckedTree:
    """Read a folder without its private files and kept paths. No `public` file counts as private.

    A symlink to a private file is private too. A symlink may leave the folder only for a file that
    git tracks.
    """
    folder = folder.resolve()
    paths, has_links = _list_paths(folder)
    private = set(find_kept_collisions(keep, paths)) if keep else set()
    private |= find_private(clones, folder, set(paths).difference(private, public))
    skipped = collapse_to_folders(private, set(paths) - private)
    is_shared = partial(clones.tracks, checkout_root(folder))
    found = read_folder(folder, map(normalize_disk_name, skipped), is_shared)
    if has_links:
        is_private = partial(_leads_to_a_private_file, folder, private, clones)
        found, linked = _drop_private(found, is_private)
        skipped += linked
    return found._replace(private=skipped)


def is_shared_file(real: Path, clone_root: Path | None, clones: Clones) -> bool:
    """Whether a symlink may lead to this file outside the skill: it is tracked and not private."""
    if clone_root is None or not clones.tracks(clone_root, real):
        return False
    return not find_private(clones, clone_root, [real.relative_to(clone_root).as_posix()])


def require_local(root: Path, path: str) -> Path | ArchiveFolder:
    """Return the folder, on disk or in an archive, that a path source names. Raise if none."""
    location = root / path
    try:
        if location.is_dir():
            return location
        in_archive = find_in_archive(location)
        if in_archive and in_archive.exists:
            return in_archive
    except OSError as error:
        raise _unreadable(error) from None
    if location.exists():
        message = f"`{path}` is not a folder, .zip, .skill or .tar.gz file"
        raise NotFoundError(message, hint="if it is another kind of archive, unpack it")
    raise NotFoundError(f"`{path}` does not exist", hint="paths are relative to skills.toml")


def read_local(root: Path, path: str, clones: Clones) -> UncheckedTree:
    """Read the files of a path source."""
    location = require_local(root, path)
    if isinstance(location, ArchiveFolder):
        return location.archive.read(location.folder).without_clutter()
    try:
        found = read_public(location, clones).without_clutter()
        return found._replace(new_pin_error=_link_as_text_error(location, found.files, clones))
    except LinkError as error:
        if error.code == "link-outside-source":
            error.hint = "a link may lead within the folder, or to a file that its clone tracks"
        raise
    except OSError as error:
        raise _unreadable(error) from None


def _link_as_text_error(folder: Path, files: Iterable[File], clones: Clones) -> ContentError | None:
    """With `core.symlinks=false`, git writes a link as a file that holds the link's path."""
    for path, data, _ in files:
        text = data.decode(errors="replace") if len(data) <= KIB else ""
        if not (text and text.isprintable() and os.path.lexists((folder / path).parent / text)):
            continue
        file = (folder / path).resolve()
        if top := checkout_root(file.parent):
            in_clone = file.relative_to(top).as_posix()
            try:
                if clones.tracks_as_a_link(top, in_clone):
                    return ContentError(
                        f"`{path}` is a link to {text} that git checked out as a text file, "
                        "as it does with core.symlinks=false",
                        hint=how_to_restore_link(top, in_clone),
                    )
            except SourceError as error:
                clones.handle_git_failure(error)
    return None


def read_parent_licences(root: Path, path: str, clones: Clones) -> dict[str, bytes]:
    """Read the licence files of the nearest parent that has any, within the archive or clone."""
    location = require_local(root, path)
    if isinstance(location, ArchiveFolder):
        return location.parent_licences()
    location = location.resolve()
    try:
        clone_root = checkout_root(location)
        if clone_root is None:
            return {}
        folders = [parent for parent in location.parents if parent.is_relative_to(clone_root)]
        for height, folder in enumerate(folders, 1):
            found = licence_files_among(os.listdir(folder))
            files = [folder / name for name in found if not (folder / name).is_dir()]
            if files:
                texts = {file.name: _licence_text(file, clone_root, clones) for file in files}
                return {"../" * height + name: text for name, text in texts.items()}
    except OSError as error:
        raise _unreadable(error) from None
    return {}


def skill_folders(
    root: Path, location: Path, is_searched: Callable[[str], bool] = lambda path: True
) -> list[str]:
    """Return the relative path of each skill at or below `location`, except installed copies.

    `is_searched` says whether to look below the folder at a relative path. A link counts if it
    leads to a skill, or to a folder with skills directly in it. Such a folder must be in the
    source, its clone, or the project at `root`.
    """
    source = location.resolve()
    tops = checkout_root(source) or source, root.resolve()

    def refuse(error: OSError) -> None:
        raise _unreadable(error)

    found = []
    for parent, folders, files in walk(location, refuse):
        path = parent.relative_to(location).as_posix()
        if _has_skill_file(parent, files):
            found.append(path)
        if not is_searched(path):
            folders.clear()
        folders[:] = [name for name in folders if _should_search(parent, name)]
        for link in filter(is_link, (parent / name for name in folders)):
            try:
                for skill in _linked_skills(link, tops):
                    found.append(skill.relative_to(location).as_posix())
            except OSError as error:
                refuse(error)
    return sorted(found)


def browse_folder(location: Path, paths: Iterable[str]) -> PathContents:
    """Implement `Client.browse` for a folder. Symlinks that leave the folder count as missing."""
    real_root = Path(os.path.realpath(location))
    for path in paths:
        real = Path(os.path.realpath(real_root / path))
        if not real.is_relative_to(real_root):
            continue
        try:
            if real.is_dir():
                yield path, sorted(os.listdir(real))
            elif real.is_file():
                yield path, real.read_bytes() if real.stat().st_size <= MAX_BROWSED_SIZE else b""
        except OSError as error:
            raise _unreadable(error) from None


@lru_cache(maxsize=OPEN_ARCHIVES)  # so an archive is listed once for all of its skills
def _open_archive(path: Path, _state: object) -> "Archive":
    """`_state` is only a cache key, so that a changed file is read again."""
    from skillsync.content.archive import ZipArchive
    from skillsync.content.archive_file import LocalFile
    from skillsync.content.tar import TarArchive, is_tar

    file = LocalFile(path)
    return TarArchive(file) if is_tar(file) else ZipArchive(file)


def _list_paths(folder: Path) -> tuple[list[str], bool]:
    """List the files and symlinks, following none. Also return whether there is a symlink."""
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
        if len(paths) + len(pending) > _MAX_PATHS:
            check_totals(_MAX_PATHS)
    return paths, has_links


def _leads_to_a_private_file(
    folder: Path, private: Collection[str], clones: Clones, path: str
) -> bool:
    real = (folder / path).resolve()
    if not real.is_relative_to(folder):
        return not is_shared_file(real, checkout_root(folder), clones)
    return real.relative_to(folder).as_posix() in private


def _drop_private(
    found: UncheckedTree, is_private: Callable[[str], bool]
) -> tuple[UncheckedTree, tuple[str, ...]]:
    """Return the files that are not private, and the paths of those that are."""
    private = {file.path for file in found.files if is_private(file.path)}
    if skill_file := next(filter(is_skill_file, private), None):
        raise ContentError(f"`{skill_file}` is a link to a private file", code="private-file")
    public = [file for file in found.files if file.path not in private]
    return found._replace(files=public), tuple(private)


def _licence_text(file: Path, clone_root: Path | None, clones: Clones) -> bytes:
    """Read a licence file. It reads as empty if it is private or too large.

    A symlink is followed only to a file that the same repository tracks.
    """
    real = Path(os.path.realpath(file))
    if real == file:
        is_public = not find_private(clones, file.parent, [file.name])
    else:
        is_public = is_shared_file(real, clone_root, clones)
    is_readable = is_public and real.is_file() and real.stat().st_size <= MAX_LICENCE_SIZE
    return real.read_bytes() if is_readable else b""


def _unreadable(error: OSError) -> SourceError:
    return SourceError(f"cannot read {error.filename}: {error.strerror}")


def _has_skill_file(folder: Path, names: Iterable[str]) -> bool:
    return any(is_skill_file(name) and (folder / name).is_file() for name in names)


def _linked_skills(link: Path, tops: Iterable[Path]) -> list[Path]:
    names = os.listdir(link)
    if _has_skill_file(link, names):
        return [link]
    real = link.resolve()
    if link.parent.resolve().is_relative_to(real):  # it leads to a parent
        return []
    if not any(map(real.is_relative_to, tops)):
        return []
    folders = [link / name for name in names if _should_search(link, name)]
    return [path for path in folders if path.is_dir() and _has_skill_file(path, os.listdir(path))]


def _should_search(parent: Path, name: str) -> bool:
    """Skip a folder that is never part of a skill, or that is an installed copy."""
    return not is_dropped(name) and not os.path.exists(f"{parent}/{name}/{RECEIPT_FILE}")
