"""Reads a tar.gz. It has no central directory, so all of it is inflated, into a temporary file."""

import gzip
import stat
import tarfile
import zlib
from collections.abc import Iterator
from typing import IO, NamedTuple, cast

from skillsync import limits
from skillsync.content.archive import Archive, ArchiveItem, ItemsWithPaths
from skillsync.content.archive_file import (
    ArchiveFile,
    ListingReader,
    ScratchFile,
    read_parts,
    read_start,
)
from skillsync.errors import ContentError

_GZIP_MAGIC = b"\x1f\x8b"
_MAX_HEADERS = limits.MIB  # of one entry
_GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)
_TAR_ERRORS = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)


class _Listing(NamedTuple):
    items: list[ArchiveItem]
    offsets: list[int]  # of each item's data


class TarArchive(Archive):
    def __init__(self, file: ArchiveFile) -> None:
        limits.check_archive_size(file.size)
        try:
            # It is already inflated if the server declared gzip as its `Content-Encoding`.
            is_packed = read_start(file, 2) == _GZIP_MAGIC
            self._tar = ScratchFile(_gunzip(file)) if is_packed else file
            with self._tar.open() as opened:
                items, self._offsets = _list_tar(opened, self._tar.size)
        except (*_GZIP_ERRORS, *_TAR_ERRORS):
            raise _damaged_tar() from None
        super().__init__(file.size, items)

    def _extract(self, items: ItemsWithPaths) -> list[bytes]:
        contents = []
        with self._tar.open() as opened:
            for _, item in items:
                opened.seek(self._offsets[item.number])
                contents.append(opened.read(item.size))
        return contents


def is_tar(file: ArchiveFile) -> bool:
    """Go by the first bytes, and never by a name."""
    start = read_start(file, tarfile.BLOCKSIZE)
    if start.startswith(b"PK\3\4"):
        return False
    return start.startswith(_GZIP_MAGIC) or start[257:262] == b"ustar"


def _gunzip(file: ArchiveFile) -> Iterator[bytes]:
    """A large file's ratio is of what has been read so far, so that any bomb stops early."""
    size, at_least = 0, min(file.size, limits.MAX_UNPACKED // limits.MAX_RATIO)
    with file.open() as opened, gzip.GzipFile(fileobj=opened, mode="rb") as inflating:
        for part in read_parts(inflating):
            size += len(part)
            limits.check_archive_unpacked(max(opened.tell(), at_least), size)
            yield part


def _list_tar(tar: IO[bytes], size: int) -> _Listing:
    """List the members, and check the end of the tar: `tarfile` stops silently at a bad header."""
    listing, names_size = _Listing([], []), 0
    reader = ListingReader(tar, _MAX_HEADERS)
    with tarfile.open(fileobj=cast(IO[bytes], reader), mode="r:", encoding="utf-8") as members:
        while member := members.next():
            if member.issparse():
                raise ContentError(f"`{member.name}` is a sparse file", code="unsupported-method")
            if member.size < 0 or member.offset_data + member.size > size:
                raise _damaged_tar()
            mode = _file_type(member) | (member.mode & 0o777)
            number = len(listing.items)
            listing.items.append(
                ArchiveItem(number, member.name, member.size, mode, member.isdir())
            )
            listing.offsets.append(member.offset_data)
            names_size += len(member.name)
            limits.check_archive_listing(number + 1, names_size)
            member.pax_headers, member.linkname = {}, ""  # `tarfile` keeps every member
            member.uname = member.gname = ""
            reader.renew()
        end = members.offset
    tar.seek(end)
    if size - end < tarfile.BLOCKSIZE or any(part.strip(b"\0") for part in read_parts(tar)):
        raise _damaged_tar()
    return listing


def _file_type(member: tarfile.TarInfo) -> int:
    if member.issym() or member.islnk():
        return stat.S_IFLNK
    return stat.S_IFREG if member.isreg() else stat.S_IFIFO


def _damaged_tar() -> ContentError:
    return ContentError("the content is a damaged or cut-off tar.gz", code="bad-archive")
