"""The bytes of an archive. They stay on disk, since an archive can be far larger than its skill."""

import io
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from skillsync.errors import ContentError
from skillsync.limits import MIB


class LocalFile:
    """It is open only while it is read, because Windows cannot delete an open file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.size = path.stat().st_size

    def open(self) -> IO[bytes]:
        return self._path.open("rb")


class ScratchFile:
    """A temporary file, which goes when this object does. A small one stays in memory."""

    def __init__(self, parts: Iterable[bytes]) -> None:
        self._file = SpooledTemporaryFile(MIB)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._lock = threading.Lock()
        for part in parts:
            self._file.write(part)
        self.size = self._file.tell()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._lock:
            self._file.seek(0)
            yield self._file


ArchiveFile = LocalFile | ScratchFile


class ListingReader:
    """A file for `zipfile` and `tarfile`, which read as many bytes as a header declares."""

    def __init__(self, file: IO[bytes], allowance: int) -> None:
        self._file = file
        self._allowance = self._left = allowance

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def renew(self) -> None:
        self._left = self._allowance

    def read(self, size: int = -1) -> bytes:
        data = self._file.read(min(size, self._left + 1))
        self._left -= len(data)
        if self._left < 0:
            raise ContentError(
                f"the archive has more than {self._allowance // MIB} MiB of headers in one place",
                code="archive-too-large",
            )
        return data


def read_start(file: ArchiveFile, size: int) -> bytes:
    with file.open() as opened:
        return opened.read(size)


def read_parts(file: IO[bytes] | io.BufferedIOBase) -> Iterator[bytes]:
    while part := file.read(MIB):
        yield part
