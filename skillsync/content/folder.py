"""A skill as a folder on disk: reading, hashing, writing, moving and deleting one.

"Link" means a symbolic link or a Windows junction, which Python takes for a plain folder.
"""

import hashlib
import os
import re
import stat
import sys
import time
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.paths import (
    RECEIPT_FILE,
    Keep,
    bare_paths,
    is_clutter,
    is_dropped,
    is_ignore_file,
    normalize_disk_name,
    parent_folders,
)
from skillsync.content.tree import File, Listing, UncheckedTree
from skillsync.errors import ContentError
from skillsync.limits import MAX_DEPTH, MAX_IGNORE_FILES, MIB, check_depth, check_totals

# IO_REPARSE_TAG_MOUNT_POINT. Other reparse tags, such as OneDrive's, do not point elsewhere.
_JUNCTION = 0xA0000003

# Windows error codes for a file in use. For a folder or a replaced file it only says "denied".
_ACCESS_DENIED = 5
_SHARING_VIOLATIONS = (32, 33)
# In seconds. A virus scanner or an indexer usually closes the file within their sum.
_RETRY_DELAYS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)

_BINARY = getattr(os, "O_BINARY", 0)  # without it, Windows changes line ends

NOT_A_FILE = "not a file"  # stands in for a hash, and never equals a real one
MAX_RECEIPT = 64 * MIB


class LinkError(ContentError):
    """A link cannot be copied as what it points to."""

    @classmethod
    def of(cls, path: str, code: str) -> Self:
        problem = {
            "link-outside-source": "leaves the source",
            "dangling-link": "points at nothing",
            "link-loop": "loops",
        }[code]
        return cls(f"`{path}` is a link that {problem}", code=code)


class Installed(NamedTuple):
    """What an installed skill's folder holds."""

    listing: Listing
    receipt: bytes = b""
    unhashed: tuple[str, ...] = ()  # bytecode and desktop clutter, which do not count as edits
    is_folder: bool = True
    size: int = 0
    keep: tuple[str, ...] = ()  # the paths that were not looked at, whether or not they exist
    has_receipt: bool = False  # tells an empty receipt from a missing one


def is_link(path: str | Path | os.DirEntry[str]) -> bool:
    if isinstance(path, os.DirEntry) and path.is_file(follow_symlinks=False):
        return False  # known without a system call
    try:
        status = os.lstat(path)
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_junction(path: Path) -> bool:
    return is_link(path) and not os.path.islink(path)


def read_link(link: Path) -> str:
    """Return a link's target, without the prefix that Windows puts before a drive letter."""
    return re.sub(r"^\\\\\?\\(?=[A-Za-z]:)", "", os.readlink(link))


def walk(
    top: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Like `os.walk`, but it enters no junction either. A link is listed, and not followed."""
    for parent, folders, files in os.walk(top, onerror=on_error):
        yield Path(parent), folders, files
        folders[:] = [name for name in folders if not is_link(os.path.join(parent, name))]


def read_folder(
    folder: Path, keep: Iterable[str] = (), is_shared: Callable[[Path], bool] | None = None
) -> UncheckedTree:
    """Read a folder's files, except the kept paths. A link is copied as what it points to.

    A link must point inside the folder, unless `is_shared` accepts its target. A link to one of
    its own parent folders is dropped.
    """
    dropped: list[str] = []
    found = list_folder(folder, dropped, keep, is_shared)
    files = []
    for path, location, status in found:
        with open(location, "rb", buffering=0) as file:
            files.append(File(path, file.readall(), bool(status.st_mode & stat.S_IXUSR)))
    ignore_files = islice(_read_ignore_files(folder, dropped), MAX_IGNORE_FILES)
    return UncheckedTree(files, dropped, list(ignore_files))


def list_folder(
    folder: Path,
    dropped: list[str],
    keep: Iterable[str] = (),
    is_shared: Callable[[Path], bool] | None = None,
) -> list[tuple[str, str, os.stat_result]]:
    """Return each file's path in the skill, location on disk and status, enforcing the limits.

    The paths that are left out are appended to `dropped`. Links are treated as in `read_folder`.
    """
    kept = bare_paths(keep)
    links = 0

    def visit(
        location: str, prefix: str, is_behind_a_link: bool
    ) -> Iterator[tuple[str, str, os.stat_result]]:
        nonlocal links
        for entry in sorted(os.scandir(location), key=lambda entry: entry.name):
            path = prefix + entry.name
            if normalize_disk_name(path) in kept:
                continue
            if is_dropped(entry.name):
                dropped.append(path)
                continue
            check_depth(path)
            is_linked = is_behind_a_link
            if is_link(entry):
                is_linked = True
                links += 1
                check_totals(links)  # links to folders can multiply paths without adding a file
                if Path(location).resolve().is_relative_to(os.path.realpath(entry.path)):
                    dropped.append(path)
                    continue
            if is_linked:
                _check_link(Path(entry.path), path, folder, is_shared)
            status = entry.stat()
            if stat.S_ISDIR(status.st_mode):
                yield from visit(entry.path, f"{path}/", is_linked)
            elif stat.S_ISREG(status.st_mode):
                yield path, entry.path, status
            else:
                raise ContentError(f"`{path}` is a device, pipe or socket", code="special-file")

    found, size = [], 0
    for path, location, status in visit(str(folder), "", False):
        found.append((path, location, status))
        size += status.st_size
        check_totals(len(found), size)
    return found


def is_present(path: str | Path) -> bool:
    """Like `os.path.lexists`, but an error such as a denied permission is raised, not hidden."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def checkout_root(folder: Path) -> Path | None:
    """Return the top of the git working tree that a folder is in, if there is one."""
    for candidate in (folder, *folder.parents):
        if is_present(candidate / ".git"):
            return candidate
    return None


def write_folder(files: Collection[File], folder: Path) -> None:
    """Create `folder`, which must not exist, with the files of a checked tree."""
    os.mkdir(folder)
    parents: set[str] = set()
    for file in files:
        parents.update(parent_folders(file.path))
    # Not `makedirs`: if another process deletes `folder`, that would recreate only a part of it.
    for parent in sorted(parents):
        os.mkdir(f"{folder}/{parent}")
    for path, data, executable in files:
        write_new(f"{folder}/{path}", data, executable=executable)


def write_new(
    location: str | Path, data: bytes, *, executable: bool = False, durable: bool = False
) -> None:
    """Create a file, which must not exist. With `durable`, wait until it is on disk."""
    mode = 0o777 if executable else 0o666  # the umask then applies, as it does in git
    handle = os.open(location, os.O_WRONLY | os.O_CREAT | os.O_EXCL | _BINARY, mode)
    try:
        rest = memoryview(data)
        while rest:
            rest = rest[os.write(handle, rest) :]
        if durable:
            os.fsync(handle)
    finally:
        os.close(handle)


def replace_file(file: Path, data: bytes) -> None:
    """Replace a file atomically, outside any transaction. A reader sees the old or the new one."""
    temporary = file.with_name(f"{file.name}.{os.urandom(4).hex()}.tmp")
    try:
        write_new(temporary, data, durable=True)
        os.replace(temporary, file)
    finally:
        temporary.unlink(missing_ok=True)


def discard(location: Path) -> None:
    """Delete a file, link or folder that we made, including read-only parts. Errors are ignored.

    A link's target is never touched: `rmtree` does not enter junctions either.
    """
    import shutil

    with suppress(OSError):
        if is_link(location) or not location.is_dir():
            location.unlink(missing_ok=True)
            return
        shutil.rmtree(location, ignore_errors=True)
        if location.exists():
            location.chmod(0o700)
            for parent, folders, files in walk(location):
                for name in (*folders, *files):
                    child = parent / name
                    if not is_link(child):
                        child.chmod(0o700)
            shutil.rmtree(location)


def keeps_modes(folder: Path) -> bool:
    """Whether the filesystem under `folder` stores the executable bit (FAT, for one, does not)."""
    if sys.platform == "win32":
        return False
    import tempfile

    with suppress(OSError), tempfile.TemporaryFile(dir=folder) as probe:
        before = os.fstat(probe.fileno()).st_mode
        with suppress(OSError):
            os.fchmod(probe.fileno(), before ^ stat.S_IXUSR)
        return os.fstat(probe.fileno()).st_mode != before
    return True  # a read-only checkout cannot be probed


def move(source: Path, destination: Path, *, replacing: bool = False) -> None:
    """Rename a file or folder, retrying for two seconds while it may be in use.

    Windows refuses a rename while any program has the file, or a file in the folder, open.
    """
    rename = os.replace if replacing else os.rename
    for delay in _RETRY_DELAYS:
        try:
            return rename(source, destination)
        except OSError as error:
            if not may_be_in_use(error):
                raise
        time.sleep(delay)
    return rename(source, destination)


def may_be_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in (_ACCESS_DENIED, *_SHARING_VIOLATIONS)


def find_open_file(path: Path) -> Path:
    """Return the open file that stops Windows from moving a folder, or else `path` itself."""
    if is_link(path):
        return path
    for parent, _, names in walk(path):
        for name in sorted(names):
            file = parent / name
            try:
                os.rename(file, file)
            except OSError as error:
                if getattr(error, "winerror", None) in _SHARING_VIOLATIONS:
                    return file
    return path


def inspect(
    folder: str | Path, keep: tuple[str, ...] = (), listed: Container[str] = ()
) -> Installed:
    """Hash every file of an installed skill, except the kept paths. No link is followed.

    Bytecode and desktop clutter are hashed only if they are `listed`.
    """
    if not stat.S_ISDIR(os.lstat(folder).st_mode) or is_link(folder):
        return Installed(Listing({}), is_folder=False)
    files: dict[str, str] = {}
    executable = set()
    receipt, unhashed, size = None, [], 0
    pending, kept = [(str(folder), "")], bare_paths(keep)
    while pending:
        location, prefix = pending.pop()
        for entry in os.scandir(location):
            path = prefix + normalize_disk_name(entry.name)
            if path in kept:
                continue
            if entry.name == "__pycache__" and not os.access(entry.path, os.R_OK):
                unhashed.append(path)  # left by a script that another user ran
            elif is_link(entry):
                files[path] = NOT_A_FILE
            elif entry.is_dir() and prefix.count("/") <= MAX_DEPTH:
                pending.append((entry.path, f"{path}/"))
            elif not entry.is_file():
                files[path] = NOT_A_FILE
            elif path == RECEIPT_FILE:
                with open(entry.path, "rb", buffering=0) as file:
                    receipt = file.read(min(entry.stat().st_size, MAX_RECEIPT))
            elif path not in listed and _is_generated(prefix, path):
                unhashed.append(path)
            else:
                files[path], status = hash_file(entry.path)
                size += status.st_size
                if status.st_mode & stat.S_IXUSR:
                    executable.add(path)
    return Installed(
        Listing(files, frozenset(executable)),
        receipt=receipt or b"",
        unhashed=tuple(sorted(unhashed)),
        size=size,
        keep=keep,
        has_receipt=receipt is not None,
    )


def find_copy(folder: Path, listing: Listing, keep: Keep = ()) -> Installed | None:
    """Hash a folder without loading it. Return None unless it has exactly the listed files."""
    try:
        found = inspect(folder, keep, listing.files)
    except OSError:
        return None
    return found if found.listing.files == listing.files else None


def as_comparable(actual: Listing, expected: Listing, folder: Path) -> Listing:
    """Return `actual`, with the expected modes if the filesystem of `folder` stores none."""
    same_modes = actual.executable == expected.executable
    return actual if same_modes or keeps_modes(folder) else actual.with_modes_of(expected)


def hash_file(location: str | Path) -> tuple[str, os.stat_result]:
    """Most files take four system calls here. A file object would add two."""
    handle = os.open(location, os.O_RDONLY | _BINARY)
    try:
        status = os.fstat(handle)
        digest, left = hashlib.sha256(), status.st_size
        most = min(status.st_size + 1, MIB // 4)
        while piece := os.read(handle, most):
            digest.update(piece)
            left -= len(piece)
            if left == 0 and len(piece) < most:
                break
    finally:
        os.close(handle)
    return digest.hexdigest(), status


def _read_ignore_files(folder: Path, dropped: Iterable[str]) -> Iterator[File]:
    for path in dropped:
        status = os.lstat(folder / path)
        if stat.S_ISREG(status.st_mode) and is_ignore_file(path, status.st_size):
            yield File(path, (folder / path).read_bytes())


def _check_link(
    link: Path, path: str, folder: Path, is_shared: Callable[[Path], bool] | None
) -> None:
    root, real = folder.resolve(), Path(os.path.realpath(link))
    if real.is_relative_to(root):
        # A clone's `.git` is in the folder but not in the skill, and can hold credentials.
        is_in_the_source = not is_dropped(real.relative_to(root).as_posix())
    else:
        is_in_the_source = is_shared is not None and is_shared(real)
    if not is_in_the_source:
        raise LinkError.of(path, "link-outside-source")
    if not os.path.exists(link):
        raise LinkError.of(path, "dangling-link")


def _is_generated(folder: str, path: str) -> bool:
    is_bytecode = path.endswith(".pyc") and f"/{folder}".endswith("/__pycache__/")
    return is_bytecode or path == f"{folder}.DS_Store" or is_clutter(path)
