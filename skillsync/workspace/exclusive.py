"""Lets one process at a time change a project. The lock dies with its process."""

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

    @contextmanager
    def _locked(folder: Path, reporter: Reporter) -> Iterator[None]:
        import filelock

        lock = filelock.FileLock(folder / ".skillsync-running")
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            reporter.note(_WAITING)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()

else:
    import fcntl

    @contextmanager
    def _locked(folder: Path, reporter: Reporter) -> Iterator[None]:
        # Locking the folder itself leaves no file behind, and works in a read-only checkout.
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
