"""Reads a skill from a zip, checking all of its directory before inflating a byte.

`zipfile` only lists the entries. It would cut names at NUL, trust the central directory
over the local headers, and stop silently at a declared size that is a lie.
"""

import io
import stat
import struct
import zipfile
import zlib
from contextlib import suppress

from skillsync.content import limits
from skillsync.content.paths import check_contained, is_dropped, is_ignore_file
from skillsync.content.tree import File, Unchecked
from skillsync.errors import ContentError

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _SIZES_FOLLOW_DATA, _UTF8_NAME = 0x41, 0x08, 0x800
_SEE_ZIP64 = 0xFFFFFFFF


def read_zip(data: bytes) -> Unchecked:
    limits.check_zip_size(len(data))
    try:
        entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error):
        problem = "a damaged or cut-off zip" if data.startswith(b"PK") else "not an archive"
        raise ContentError(f"the content is {problem}", code="bad-archive") from None

    kept, dropped, rules = [], [], []
    for entry in entries:
        path = _path(entry)
        if is_dropped(path):
            dropped.append(path)
            if is_ignore_file(path, entry.file_size):
                rules.append((path, entry))
        elif not _is_folder(entry, path):
            kept.append((path, entry))

    unpacked = sum(entry.file_size for _, entry in kept)
    limits.check_totals(len(kept), unpacked)
    for path, entry in kept:
        limits.check_ratio(f"`{path}`", entry.compress_size, entry.file_size)
    limits.check_ratio("the archive", len(data), unpacked)

    wrapper = _wrapper([path for path, _ in kept])
    packed = [_packed_bytes(data, path, entry) for path, entry in kept]
    files = [
        File(path.removeprefix(wrapper), _inflate(raw, path, entry), bool(_mode(entry) & 0o100))
        for (path, entry), raw in zip(kept, packed, strict=True)
    ]
    ignore_files = []
    for path, entry in rules[: limits.MAX_IGNORE_FILES]:
        with suppress(ContentError):  # it is not installed, so its faults refuse nothing
            text = _inflate(_packed_bytes(data, path, entry), path, entry)
            ignore_files.append(File(path.removeprefix(wrapper), text))
    return Unchecked(files, [path.removeprefix(wrapper) for path in dropped], ignore_files)


def _raw_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437")


def _path(entry: zipfile.ZipInfo) -> str:
    try:
        name = _raw_name(entry).decode()  # Finder writes UTF-8 without setting the flag
    except UnicodeDecodeError:
        name = entry.orig_filename
    name = name.replace("\\", "/")
    check_contained(name)
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _mode(entry: zipfile.ZipInfo) -> int:
    return entry.external_attr >> 16


def _is_folder(entry: zipfile.ZipInfo, path: str) -> bool:
    """Tell a folder from a file, and refuse an entry that is neither."""
    kind = stat.S_IFMT(_mode(entry))
    if kind == stat.S_IFLNK:
        raise ContentError(f"`{path}` is a symbolic link", code="link-in-archive")
    if kind not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise ContentError(f"`{path}` is a device, pipe or socket", code="special-file")
    return kind == stat.S_IFDIR or entry.orig_filename.endswith(("/", "\\"))


def _wrapper(paths: list[str]) -> str:
    """The one folder that holds everything, with its slash, or nothing."""
    tops = {path[: path.find("/") + 1] for path in paths}
    return tops.pop() if len(tops) == 1 else ""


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
