"""The rules and limits for an archive of any format, which a subclass lists and unpacks."""

import gzip
import io
import stat
import struct
import tarfile
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from skillsync import limits
from skillsync.content.paths import check_contained, is_clutter, is_dropped, is_ignore_file
from skillsync.content.tree import File, Unchecked
from skillsync.errors import ContentError, some


class Item(NamedTuple):
    """An entry, as the archive declares it."""

    number: int
    name: str
    size: int
    mode: int  # as in `stat`
    is_folder: bool


Placed: TypeAlias = Sequence[tuple[str, Item]]  # each with its path in the skill


class Archive(ABC):
    """Its paths are without the one folder that holds everything, if there is one."""

    def __init__(self, packed_size: int, items: Sequence[Item]) -> None:
        self._packed_size = packed_size
        try:
            placed = [(clean_name(item.name), item) for item in items]
        except ContentError as error:
            raise self._objection(items) or error from None
        files = [path for path, item in placed if not (is_dropped(path) or item.is_folder)]
        self.wrapper = find_wrapper([path for path in files if not is_clutter(path)])
        self.paths = sorted(path.removeprefix(self.wrapper) for path in files)
        self._items = [(path.removeprefix(self.wrapper), item) for path, item in placed]
        self._by_path = dict(self._items)
        self._size = sum(item.size for path, item in self._items if not is_dropped(path))

    @abstractmethod
    def _extract(self, items: Placed) -> list[bytes]:
        """Of exactly the declared sizes."""

    def _check_ratios(self, items: Placed) -> None:
        limits.check_ratio("the archive", self._packed_size, self._size)

    def _objection(self, items: Sequence[Item]) -> ContentError | None:
        """To a new pin of what holds these entries."""
        return None

    def _with_earlier_reading(self, found: Unchecked, items: Placed) -> Unchecked:
        return found

    def read(self, folder: str) -> Unchecked:
        """What lies below a folder of the archive. The other entries refuse nothing."""
        prefix = "" if folder == "." else f"{folder}/"
        kept, dropped, rules, folders = [], [], [], []
        for path, item in self._items:
            if not path.startswith(prefix):
                continue
            path = path.removeprefix(prefix)
            if is_dropped(path):
                dropped.append(path)
                if is_ignore_file(path, item.size):
                    rules.append((path, item))
            elif item.is_folder:
                folders.append(item)
            else:
                kept.append((path, item))

        files = self._unpack(kept)
        ignore_files = []
        for path, item in rules[: limits.MAX_IGNORE_FILES]:
            with suppress(ContentError):  # it is not installed, so its faults refuse nothing
                ignore_files.append(File(path, self._extract([(path, item)])[0]))
        objection = self._objection([*(item for _, item in kept), *folders])
        found = Unchecked(files, dropped, ignore_files, objection)
        return found if prefix else self._with_earlier_reading(found, kept)

    def read_file(self, path: str) -> bytes:
        """One of `paths`."""
        return self._unpack([(path, self._by_path[path])])[0].data

    def _unpack(self, items: Placed) -> list[File]:
        for path, item in items:
            _require_file(path, item)
        limits.check_totals(len(items), sum(item.size for _, item in items))
        self._check_ratios(items)
        return [
            File(path, data, bool(item.mode & stat.S_IXUSR))
            for (path, item), data in zip(items, self._extract(items), strict=True)
        ]


def clean_name(name: str) -> str:
    name = name.replace("\\", "/")
    # A control character refuses only the skill that holds it, when that is read.
    check_contained(name if name.isprintable() else ascii(name)[1:-1])
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def find_wrapper(paths: list[str]) -> str:
    """The one folder that holds everything, with its slash, or nothing."""
    tops = {path[: path.find("/") + 1] for path in paths}
    return tops.pop() if len(tops) == 1 else ""


def _require_file(path: str, item: Item) -> None:
    kind = stat.S_IFMT(item.mode)
    if kind == stat.S_IFLNK:
        raise ContentError(f"`{path}` is a symbolic link, or a hard one", code="link-in-archive")
    if kind not in (0, stat.S_IFREG):
        raise ContentError(f"`{path}` is a device, pipe or socket", code="special-file")


# JOINED content.tars:
# Reads skills from a gzipped tar. It has no directory, so all of it is inflated, within limits.
#
# `tarfile` only lists the entries. It would stop silently at a damaged header.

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
            self._tar = _gunzip(data) if data.startswith(GZIP_MAGIC) else data
            self._members = _list(self._tar)
        except (*_GZIP_FAULTS, *_TAR_FAULTS):
            raise _damaged_tar() from None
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


def _gunzip(data: bytes) -> bytes:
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
                raise _damaged_tar()
            members.append(member)
            if len(members) > _MOST_ENTRIES:
                limits.check_totals(len(members))
        ending = tar[listing.offset :]
    if len(ending) < tarfile.BLOCKSIZE or ending.strip(b"\0"):
        raise _damaged_tar()
    return members


def _kind(member: tarfile.TarInfo) -> int:
    if member.issym() or member.islnk():
        return stat.S_IFLNK
    return stat.S_IFREG if member.isreg() else stat.S_IFIFO


def _damaged_tar() -> ContentError:
    return ContentError("the content is a damaged or cut-off tar.gz", code="bad-archive")


# JOINED content.zips:
# Reads skills from a zip, checking all of its directory before inflating a byte.
#
# `zipfile` only lists the entries. It would cut names at NUL, trust the central directory
# over the local headers, and stop silently at a declared size that is a lie.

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
        raise _damaged_zip(path)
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
            raise _damaged_zip(path) from None
    if out.tell() > entry.file_size:
        raise ContentError(f"`{path}` is larger than the archive declares", code="false-size")
    data = out.getvalue()
    if len(data) != entry.file_size or zlib.crc32(data) != entry.CRC:
        raise _damaged_zip(path)
    return data


def _damaged_zip(path: str) -> ContentError:
    return ContentError(f"`{path}` is damaged in the archive", code="bad-archive")
