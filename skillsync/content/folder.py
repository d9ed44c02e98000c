"""A skill as a folder: reading one in, and writing one out."""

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
    bare_paths,
    folders_of,
    is_clutter,
    is_dropped,
    is_ignore_file,
    usual_spelling,
)
from skillsync.content.tree import File, Listing, Unchecked
from skillsync.errors import ContentError
from skillsync.limits import MAX_DEPTH, MAX_IGNORE_FILES, MIB, check_depth, check_totals

# JOINED content.links:
# What counts as a link: a symbolic link, or a junction, which Python takes for a plain folder.

_JUNCTION = 0xA0000003  # IO_REPARSE_TAG_MOUNT_POINT. Other tags, as OneDrive's, lead nowhere else


def is_link(place: str | Path | os.DirEntry[str]) -> bool:
    if isinstance(place, os.DirEntry) and place.is_file(follow_symlinks=False):
        return False  # known without a system call
    try:
        status = os.lstat(place)
    except OSError:
        return False
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def is_junction(place: Path) -> bool:
    return is_link(place) and not os.path.islink(place)


def read_link(link: Path) -> str:
    """Without the prefix that Windows puts before a drive letter."""
    return re.sub(r"^\\\\\?\\(?=[A-Za-z]:)", "", os.readlink(link))


def walk(
    top: Path, on_error: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[str], list[str]]]:
    """As `os.walk`: a link to a folder is among the folders, and is not entered."""
    for parent, folders, files in os.walk(top, onerror=on_error):
        yield Path(parent), folders, files
        folders[:] = [name for name in folders if not is_link(os.path.join(parent, name))]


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


def read_folder(
    folder: Path, keep: Iterable[str] = (), is_shared: Callable[[Path], bool] | None = None
) -> Unchecked:
    """Read a folder's files. A link is copied as what it points to.

    That must be inside the folder, unless `is_shared` says so of it. A link to a folder that holds
    the link itself is dropped.
    """
    dropped: list[str] = []
    found = list_folder(folder, dropped, keep, is_shared)
    files = []
    for path, location, status in found:
        with open(location, "rb", buffering=0) as file:
            files.append(File(path, file.readall(), bool(status.st_mode & stat.S_IXUSR)))
    ignore_files = islice(_read_ignore_files(folder, dropped), MAX_IGNORE_FILES)
    return Unchecked(files, dropped, list(ignore_files))


def _read_ignore_files(folder: Path, dropped: Iterable[str]) -> Iterator[File]:
    for path in dropped:
        status = os.lstat(folder / path)
        if stat.S_ISREG(status.st_mode) and is_ignore_file(path, status.st_size):
            yield File(path, (folder / path).read_bytes())


def list_folder(
    folder: Path,
    dropped: list[str],
    keep: Iterable[str] = (),
    is_shared: Callable[[Path], bool] | None = None,
) -> list[tuple[str, str, os.stat_result]]:
    """Each file's path in the skill, place on disk and status, within the limits."""
    kept = bare_paths(keep)
    links = 0

    def visit(
        location: str, prefix: str, is_behind_a_link: bool
    ) -> Iterator[tuple[str, str, os.stat_result]]:
        nonlocal links
        for entry in sorted(os.scandir(location), key=lambda entry: entry.name):
            path = prefix + entry.name
            if usual_spelling(path) in kept:
                continue
            if is_dropped(entry.name):
                dropped.append(path)
                continue
            check_depth(path)
            is_linked = is_behind_a_link
            if is_link(entry):
                is_linked = True
                links += 1
                check_totals(links)  # links to folders multiply without holding a file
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
    for file in visit(str(folder), "", False):
        found.append(file)
        size += file[2].st_size
        check_totals(len(found), size)
    return found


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


def is_present(path: str | Path) -> bool:
    """Like `os.path.lexists`, but a failure to look is raised, not taken for an absence."""
    try:
        os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    return True


def checkout_root(folder: Path) -> Path | None:
    """The top of the git repository that a folder is in."""
    return next((p for p in (folder, *folder.parents) if is_present(p / ".git")), None)


def write_folder(files: Collection[File], folder: Path) -> None:
    """Create `folder`, which must not exist, with the files of a checked tree."""
    os.mkdir(folder)
    parents = {file.path.rpartition("/")[0] for file in files}
    # Not `makedirs`, which would bring back a part of a folder that has been taken away.
    for parent in sorted({above for path in parents for above in folders_of(f"{path}/")} - {""}):
        os.mkdir(f"{folder}/{parent}")
    for path, data, executable in files:
        write_new(f"{folder}/{path}", data, executable=executable)


def write_new(
    location: str | Path, data: bytes, *, executable: bool = False, durable: bool = False
) -> None:
    mode = 0o777 if executable else 0o666  # the umask takes it from here, as for git
    with open(location, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def replace_file(file: Path, data: bytes) -> None:
    """For a file outside any transaction. A reader sees the old one or the new one."""
    draft = file.with_name(f"{file.name}.{os.urandom(4).hex()}.tmp")
    try:
        write_new(draft, data, durable=True)
        os.replace(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def discard(location: Path) -> None:
    """Delete a file, link or folder of ours as far as possible, read-only parts too.

    What a link leads to is never touched: `rmtree` enters no junction either.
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
                for child in (parent / name for name in (*folders, *files)):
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


# JOINED content.moving:
# Renames. Windows refuses one while any program has the file, or a file in the folder, open.

# Access denied, which is all that it says of a folder or a replaced file; and the two violations.
_DENIED, _HELD = 5, (32, 33)
# A virus scanner or an indexer lets go within these seconds.
_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 0.6)


def move(source: Path, destination: Path, *, replacing: bool = False) -> None:
    """Try again for two seconds if it may be in use."""
    rename = os.replace if replacing else os.rename
    for pause in _PAUSES:
        try:
            return rename(source, destination)
        except OSError as error:
            if not may_be_in_use(error):
                raise
        time.sleep(pause)
    return rename(source, destination)


def may_be_in_use(error: OSError) -> bool:
    return getattr(error, "winerror", None) in (_DENIED, *_HELD)


def find_held(place: Path) -> Path:
    """The open file that keeps a folder from moving, or else the place itself."""
    for parent, _, files in () if is_link(place) else walk(place):
        for file in (parent / name for name in sorted(files)):
            try:
                os.rename(file, file)
            except OSError as error:
                if getattr(error, "winerror", None) in _HELD:
                    return file
    return place


# JOINED content.installed:
# Looks at an installed folder. Every byte is hashed, and no link is followed.

NOT_A_FILE = "not a file"  # in place of a hash: equal to no file's
MAX_RECEIPT = 64 * MIB


class Installed(NamedTuple):
    listing: Listing
    receipt: bytes = b""
    unhashed: tuple[str, ...] = ()  # litter that is no edit: bytecode and a desktop's files
    is_folder: bool = True
    size: int = 0
    keep: tuple[str, ...] = ()  # the paths that were not looked at, whether or not they exist
    has_receipt: bool = False  # which may be empty


def inspect(
    folder: str | Path, keep: tuple[str, ...] = (), listed: Container[str] = ()
) -> Installed:
    """Clutter counts as a file only if it is `listed`."""
    if not stat.S_ISDIR(os.lstat(folder).st_mode) or is_link(folder):
        return Installed(Listing({}), is_folder=False)
    files: dict[str, str] = {}
    executable = set()
    receipt, unhashed, size = None, [], 0
    pending, kept = [(str(folder), "")], bare_paths(keep)
    while pending:
        location, prefix = pending.pop()
        for entry in os.scandir(location):
            path = prefix + usual_spelling(entry.name)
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
            elif path not in listed and _is_litter(prefix, path):
                unhashed.append(path)
            else:
                files[path], status = hash_file(entry.path)
                size += status.st_size
                if status.st_mode & stat.S_IXUSR:
                    executable.add(path)
    listing = Listing(files, frozenset(executable))
    litter, has_receipt = tuple(sorted(unhashed)), receipt is not None
    return Installed(listing, receipt or b"", litter, size=size, keep=keep, has_receipt=has_receipt)


def _is_litter(folder: str, path: str) -> bool:
    is_bytecode = path.endswith(".pyc") and f"/{folder}".endswith("/__pycache__/")
    return is_bytecode or path == f"{folder}.DS_Store" or is_clutter(path)


def as_comparable(actual: Listing, expected: Listing, folder: Path) -> Listing:
    """`actual`, with the expected modes if `folder` is on a filesystem that keeps none."""
    same_modes = actual.executable == expected.executable
    return actual if same_modes or keeps_modes(folder) else actual.with_modes_of(expected)


def hash_file(location: str | Path) -> tuple[str, os.stat_result]:
    with open(location, "rb", buffering=0) as file:
        status = os.fstat(file.fileno())
        digest = hashlib.sha256()
        while piece := file.read(min(status.st_size + 1, MIB // 4)):
            digest.update(piece)
    return digest.hexdigest(), status
