"""Looks at an installed folder. Every byte is hashed, and no link is followed."""

import hashlib
import os
import stat
from collections.abc import Container
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import keeps_modes
from skillsync.content.kept import bare_paths
from skillsync.content.limits import MAX_DEPTH, MIB
from skillsync.content.links import is_link
from skillsync.content.listing import Listing
from skillsync.content.paths import RECEIPT_FILE, is_clutter, usual_spelling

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
