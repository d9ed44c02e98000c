"""Lets one process at a time change a project."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from skillsync.errors import CheckError
from skillsync.reporter import Reporter
from skillsync.settings import Settings

_Release: TypeAlias = Callable[[], object]

_LOCK_POLL_INTERVAL = 0.05  # seconds


@contextmanager
def exclusive(folder: Path, settings: Settings, reporter: Reporter) -> Iterator[None]:
    """Hold the folder's lock.

    The lock ends with its process, leaves no file behind, and works in a read-only checkout. A
    missing folder, such as the one for `-g`, is created, and removed again if it stays empty.
    """
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    release = _try_lock(folder) or _wait_for_lock(folder, settings.timeout, reporter)
    try:
        yield
    finally:
        release()
        with suppress(OSError):
            for path in missing:
                path.rmdir()


def _wait_for_lock(folder: Path, timeout: float, reporter: Reporter) -> _Release:
    reporter.note("waiting for another skillsync to finish in this project")
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        time.sleep(_LOCK_POLL_INTERVAL)
        folder.mkdir(parents=True, exist_ok=True)  # the other run may have removed it
        if release := _try_lock(folder):
            return release
    raise CheckError(
        f"another skillsync is still working in {folder} after {timeout:g} s",
        hint="run this again when it has ended, or set SKILLSYNC_TIMEOUT to wait longer",
    )


if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    _kernel.CreateMutexW.restype = wintypes.HANDLE
    _ERROR_ACCESS_DENIED = 5  # another user holds the lock
    _ERROR_ALREADY_EXISTS = 183

    def _try_lock(folder: Path) -> _Release | None:
        # A folder cannot be locked, so the lock is a name that only one process can create.
        status = folder.stat()
        name = f"Global\\skillsync-{status.st_dev}-{status.st_ino}"
        handle = wintypes.HANDLE(_kernel.CreateMutexW(None, False, name))
        error = ctypes.get_last_error()
        if error in (_ERROR_ACCESS_DENIED, _ERROR_ALREADY_EXISTS):
            _kernel.CloseHandle(handle)
            return None
        if not handle:
            raise ctypes.WinError(error)
        return lambda: _kernel.CloseHandle(handle)

else:
    import fcntl

    def _try_lock(folder: Path) -> _Release | None:
        handle = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(handle)
            return None
        return lambda: os.close(handle)
