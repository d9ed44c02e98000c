"""Lets one process at a time change a project.

The lock dies with its process, leaves no file behind, and works in a read-only checkout.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skillsync.reporter import Reporter

_WAITING = "waiting for another skillsync to finish in this project"


@contextmanager
def exclusive(folder: Path, reporter: Reporter) -> Iterator[None]:
    """The user's own folder may not exist yet. It stays only if something is written there."""
    missing = [place for place in (folder, *folder.parents) if not place.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(folder, reporter):
            yield
    finally:
        with suppress(OSError):
            for place in missing:
                place.rmdir()


if sys.platform == "win32":
    import ctypes
    import time
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateMutexW.restype = wintypes.HANDLE
    _ANOTHER_USERS, _ALREADY_EXISTS = 5, 183

    @contextmanager
    def _locked(folder: Path, reporter: Reporter) -> Iterator[None]:
        # A folder cannot be locked, so the lock is a name that only one process can create.
        status = folder.stat()
        name = f"Global\\skillsync-{status.st_dev}-{status.st_ino}"
        handle = _create_mutex(name)
        if handle is None:
            reporter.note(_WAITING)
        while handle is None:
            time.sleep(0.1)
            handle = _create_mutex(name)
        try:
            yield
        finally:
            _kernel.CloseHandle(handle)

    def _create_mutex(name: str) -> wintypes.HANDLE | None:
        """None if it exists."""
        handle = wintypes.HANDLE(_kernel.CreateMutexW(None, False, name))
        error = ctypes.get_last_error()
        if error in (_ANOTHER_USERS, _ALREADY_EXISTS):
            _kernel.CloseHandle(handle)
            return None
        if not handle:
            raise ctypes.WinError(error)
        return handle

else:
    import fcntl

    @contextmanager
    def _locked(folder: Path, reporter: Reporter) -> Iterator[None]:
        handle = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                reporter.note(_WAITING)
                fcntl.flock(handle, fcntl.LOCK_EX)
            yield
        finally:
            os.close(handle)
