"""Reads skills from a zip, checking all of its directory before inflating a byte.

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
from skillsync.content.notices import Notice, Oddity
from skillsync.content.paths import check_contained, is_clutter, is_dropped, is_ignore_file
from skillsync.content.tree import File, Unchecked
from skillsync.errors import ContentError, some

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _SIZES_FOLLOW_DATA, _UTF8_NAME = 0x41, 0x08, 0x800
_SEE_ZIP64 = 0xFFFFFFFF
_UNICODE_PATH = 0x7075


def read_zip(data: bytes) -> Unchecked:
    return Archive(data).read(".")


class Archive:
    """Its paths are without the one folder that holds everything, if there is one."""

    def __init__(self, data: bytes) -> None:
        limits.check_zip_size(len(data))
        try:
            entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error):
            problem = "a damaged or cut-off zip" if data.startswith(b"PK") else "not an archive"
            raise ContentError(f"the content is {problem}", code="bad-archive") from None
        self._data = data
        paths = [_path(_name(entry)) for entry in entries]
        files = [
            path
            for path, entry in zip(paths, entries, strict=True)
            if not (is_dropped(path) or _is_folder(entry))
        ]
        self.wrapper = _wrapper([path for path in files if not is_clutter(path)])
        self.paths = sorted(path.removeprefix(self.wrapper) for path in files)
        self._entries = [
            (path.removeprefix(self.wrapper), entry)
            for path, entry in zip(paths, entries, strict=True)
        ]
        self._by_path = dict(self._entries)
        self._size = sum(x.file_size for path, x in self._entries if not is_dropped(path))

    def read(self, folder: str) -> Unchecked:
        """What lies below a folder of the archive. The other entries refuse nothing."""
        prefix = "" if folder == "." else f"{folder}/"
        kept, dropped, rules = [], [], []
        for path, entry in self._entries:
            if not path.startswith(prefix):
                continue
            path = path.removeprefix(prefix)
            if is_dropped(path):
                dropped.append(path)
                if is_ignore_file(path, entry.file_size):
                    rules.append((path, entry))
            elif not _is_folder(entry):
                _require_file(entry, path)
                kept.append((path, entry))

        files = self._unpack(kept)
        ignore_files = []
        for path, entry in rules[: limits.MAX_IGNORE_FILES]:
            with suppress(ContentError):  # it is not installed, so its faults refuse nothing
                text = _inflate(_packed_bytes(self._data, path, entry), path, entry)
                ignore_files.append(File(path, text))
        guessed = [path for path, x in kept if not path.isascii() and _stated_name(x) is None]
        notices = [Notice(Oddity.LEGACY_NAMES, some(guessed))] if guessed else []
        earlier = [] if prefix else _as_first_read(files, [entry for _, entry in kept])
        return Unchecked(files, dropped, ignore_files, notices, earlier)

    def read_file(self, path: str) -> bytes:
        """One of `paths`."""
        return self._unpack([(path, self._by_path[path])])[0].data

    def _unpack(self, entries: list[tuple[str, zipfile.ZipInfo]]) -> list[File]:
        limits.check_totals(len(entries), sum(entry.file_size for _, entry in entries))
        for path, entry in entries:
            limits.check_ratio(f"`{path}`", entry.compress_size, entry.file_size)
        limits.check_ratio("the archive", len(self._data), self._size)
        packed = [_packed_bytes(self._data, path, entry) for path, entry in entries]
        return [
            File(path, _inflate(raw, path, entry), bool(_mode(entry) & 0o100))
            for (path, entry), raw in zip(entries, packed, strict=True)
        ]


def _as_first_read(files: list[File], entries: list[zipfile.ZipInfo]) -> list[File]:
    """The first release passed over the Unicode Path field."""
    if all(_utf8(_raw_name(entry)) or not _stated_name(entry) for entry in entries):
        return []
    paths = [_path(_utf8(_raw_name(entry)) or entry.orig_filename) for entry in entries]
    wrapper = _wrapper(paths)
    return [x._replace(path=p.removeprefix(wrapper)) for x, p in zip(files, paths, strict=True)]


def _raw_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437")


def _name(entry: zipfile.ZipInfo) -> str:
    return _stated_name(entry) or entry.orig_filename


def _stated_name(entry: zipfile.ZipInfo) -> str | None:
    """None for a name in some code page, which a zip does not name."""
    raw = _raw_name(entry)
    if name := _utf8(raw):  # Finder writes UTF-8 without setting the flag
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


def _path(name: str) -> str:
    name = name.replace("\\", "/")
    check_contained(name)
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _mode(entry: zipfile.ZipInfo) -> int:
    return entry.external_attr >> 16


def _is_folder(entry: zipfile.ZipInfo) -> bool:
    kind = stat.S_IFMT(_mode(entry))
    ends_in_a_slash = entry.orig_filename.endswith(("/", "\\"))
    return kind == stat.S_IFDIR or (kind in (0, stat.S_IFREG) and ends_in_a_slash)


def _require_file(entry: zipfile.ZipInfo, path: str) -> None:
    kind = stat.S_IFMT(_mode(entry))
    if kind == stat.S_IFLNK:
        raise ContentError(f"`{path}` is a symbolic link", code="link-in-archive")
    if kind not in (0, stat.S_IFREG):
        raise ContentError(f"`{path}` is a device, pipe or socket", code="special-file")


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
