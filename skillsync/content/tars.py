"""Reads skills from a gzipped tar. It has no directory, so all of it is inflated, within limits.

`tarfile` only lists the entries. It would stop silently at a damaged header.
"""

import gzip
import io
import stat
import tarfile
import zlib

from skillsync.content import limits
from skillsync.content.archive import Archive, Item, Placed
from skillsync.errors import ContentError

GZIP_MAGIC = b"\x1f\x8b"

_MOST_ENTRIES = 10 * limits.MAX_FILES  # of all the skills in it, with their folders
_FOR_HEADERS = 32 * limits.MIB  # and padding, which are no file's size
_GZIP_FAULTS = (OSError, EOFError, zlib.error)
_TAR_FAULTS = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)


class TarArchive(Archive):
    def __init__(self, data: bytes) -> None:
        limits.check_archive_size(len(data))
        try:
            # A server that calls gzip its `Content-Encoding` has had it undone on the way.
            self._tar = _inflate(data) if data.startswith(GZIP_MAGIC) else data
            self._members = _list(self._tar)
        except (*_GZIP_FAULTS, *_TAR_FAULTS):
            raise _damaged() from None
        items = [
            Item(number, x.name, x.size, _kind(x) | x.mode & 0o777, x.isdir())
            for number, x in enumerate(self._members)
        ]
        super().__init__(len(data), items)

    def _extract(self, items: Placed) -> list[bytes]:
        members = (self._members[item.number] for _, item in items)
        return [self._tar[x.offset_data : x.offset_data + x.size] for x in members]


def is_tar(data: bytes) -> bool:
    return data.startswith(GZIP_MAGIC) or data[257:262] == b"ustar"


def _inflate(data: bytes) -> bytes:
    out = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while part := file.read(limits.MIB):
            out.write(part)
            limits.check_totals(0, out.tell() - _FOR_HEADERS)
            limits.check_ratio("the archive", len(data), out.tell() - _FOR_HEADERS)
    return out.getvalue()


def _list(tar: bytes) -> list[tarfile.TarInfo]:
    members: list[tarfile.TarInfo] = []
    with tarfile.open(fileobj=io.BytesIO(tar), mode="r:", encoding="utf-8") as listing:
        while member := listing.next():
            if member.issparse():
                raise ContentError(f"`{member.name}` is a sparse file", code="unsupported-method")
            if member.size < 0 or member.offset_data + member.size > len(tar):
                raise _damaged()
            members.append(member)
            if len(members) > _MOST_ENTRIES:
                limits.check_totals(len(members))
        ending = tar[listing.offset :]
    if len(ending) < tarfile.BLOCKSIZE or ending.strip(b"\0"):
        raise _damaged()
    return members


def _kind(member: tarfile.TarInfo) -> int:
    if member.issym() or member.islnk():
        return stat.S_IFLNK
    return stat.S_IFREG if member.isreg() else stat.S_IFIFO


def _damaged() -> ContentError:
    return ContentError("the content is a damaged or cut-off tar.gz", code="bad-archive")
