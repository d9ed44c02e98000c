"""Reads skills from a zip, checking all of its directory before inflating a byte.

`zipfile` only lists the entries. It would cut names at NUL, trust the central directory
over the local headers, and stop silently at a declared size that is a lie.
"""

import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Sequence

from skillsync.content import limits
from skillsync.content.archive import Archive, Item, Placed, clean_name, find_wrapper
from skillsync.content.tree import File, Unchecked
from skillsync.errors import ContentError, some

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _SIZES_FOLLOW_DATA, _UTF8_NAME = 0x41, 0x08, 0x800
_SEE_ZIP64 = 0xFFFFFFFF
_UNICODE_PATH = 0x7075


def read_zip(data: bytes) -> Unchecked:
    return ZipArchive(data).read(".")


class ZipArchive(Archive):
    def __init__(self, data: bytes) -> None:
        limits.check_archive_size(len(data))
        try:
            self._entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
        except UnicodeDecodeError as error:  # in spite of the flag
            raise _not_utf8([error.object]) from None
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error):
            problem = "a damaged or cut-off zip" if data.startswith(b"PK") else "not an archive"
            raise ContentError(f"the content is {problem}", code="bad-archive") from None
        self._data = data
        items = [
            Item(number, _name(entry), entry.file_size, _mode(entry), _is_folder(entry))
            for number, entry in enumerate(self._entries)
        ]
        super().__init__(len(data), items)

    def _extract(self, items: Placed) -> list[bytes]:
        entries = [(path, self._entries[item.number]) for path, item in items]
        packed = [_packed_bytes(self._data, path, entry) for path, entry in entries]
        return [_inflate(raw, *entry) for entry, raw in zip(entries, packed, strict=True)]

    def _check_ratios(self, items: Placed) -> None:
        for path, item in items:
            limits.check_ratio(f"`{path}`", self._entries[item.number].compress_size, item.size)
        super()._check_ratios(items)

    def _objection(self, items: Sequence[Item]) -> ContentError | None:
        entries = (self._entries[item.number] for item in items)
        unreadable = [_raw_name(entry) for entry in entries if _stated_name(entry) is None]
        return _not_utf8(unreadable) if unreadable else None

    def _with_earlier_reading(self, found: Unchecked, items: Placed) -> Unchecked:
        in_order = [self._entries[item.number] for _, item in items]
        return found._replace(earlier_files=_as_first_read(found.files, in_order))


def _not_utf8(names: Sequence[bytes]) -> ContentError:
    shown = some([name.decode("ascii", "backslashreplace") for name in names], 3)
    return ContentError(
        f"the zip has names that are not UTF-8, with no Unicode Path field: {shown}",
        hint="a zip does not say which encoding they are in; make it again with UTF-8 names",
        code="unportable-path",
    )


def _as_first_read(files: Sequence[File], entries: list[zipfile.ZipInfo]) -> list[File]:
    """The first release passed over the Unicode Path field."""
    if all(_utf8(_raw_name(entry)) or not _stated_name(entry) for entry in entries):
        return []
    paths = [clean_name(_utf8(_raw_name(entry)) or entry.orig_filename) for entry in entries]
    wrapper = find_wrapper(paths)
    return [x._replace(path=p.removeprefix(wrapper)) for x, p in zip(files, paths, strict=True)]


def _raw_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437")


def _name(entry: zipfile.ZipInfo) -> str:
    """An unreadable one is spelt as in the locks that have it, and gets no new pin."""
    return _stated_name(entry) or entry.orig_filename


def _stated_name(entry: zipfile.ZipInfo) -> str | None:
    """None for a name in some code page, which a zip does not name."""
    raw = _raw_name(entry)
    if (name := _utf8(raw)) is not None:  # Finder writes UTF-8 without setting the flag
        return name
    extra = memoryview(entry.extra)
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = bytes(extra[4 : 4 + size]), extra[4 + size :]
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(raw)):
            return _utf8(field[5:])
    return None


def _utf8(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _mode(entry: zipfile.ZipInfo) -> int:
    return entry.external_attr >> 16


def _is_folder(entry: zipfile.ZipInfo) -> bool:
    kind = stat.S_IFMT(_mode(entry))
    ends_in_a_slash = _name(entry).endswith(("/", "\\"))
    return kind == stat.S_IFDIR or (kind in (0, stat.S_IFREG) and ends_in_a_slash)


def _packed_bytes(data: bytes, path: str, entry: zipfile.ZipInfo) -> memoryview:
    name_at = entry.header_offset + _LOCAL_HEADER.size
    if entry.header_offset < 0 or name_at > len(data):
        raise _damaged(path)
    magic, flags, method, crc, packed, size, name_size, extra_size = _LOCAL_HEADER.unpack_from(
        data, entry.header_offset
    )
    if (flags | entry.flag_bits) & _ENCRYPTED:
        raise ContentError(f"`{path}` is encrypted", code="encrypted-entry")
    name = data[name_at : name_at + name_size]
    same_sizes = flags & _SIZES_FOLLOW_DATA or (
        crc == entry.CRC
        and packed in (entry.compress_size, _SEE_ZIP64)
        and size in (entry.file_size, _SEE_ZIP64)
    )
    expected = (b"PK\3\4", _raw_name(entry), entry.compress_type)
    if (magic, name, method) != expected or not same_sizes:
        raise ContentError(
            f"the local and central headers of `{path}` disagree", code="header-mismatch"
        )
    if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ContentError(
            f"`{path}` uses a compression method other than deflate", code="unsupported-method"
        )
    start = name_at + name_size + extra_size
    return memoryview(data)[start : start + entry.compress_size]


def _inflate(packed: memoryview, path: str, entry: zipfile.ZipInfo) -> bytes:
    out = io.BytesIO()
    if entry.compress_type == zipfile.ZIP_STORED:
        out.write(packed)
    else:
        inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        rest: memoryview | bytes = packed
        try:
            while out.tell() <= entry.file_size and (part := inflater.decompress(rest, limits.MIB)):
                out.write(part)
                rest = inflater.unconsumed_tail
        except zlib.error:
            raise _damaged(path) from None
    if out.tell() > entry.file_size:
        raise ContentError(f"`{path}` is larger than the archive declares", code="false-size")
    data = out.getvalue()
    if len(data) != entry.file_size or zlib.crc32(data) != entry.CRC:
        raise _damaged(path)
    return data


def _damaged(path: str) -> ContentError:
    return ContentError(f"`{path}` is damaged in the archive", code="bad-archive")
