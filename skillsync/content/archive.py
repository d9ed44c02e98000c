"""Reads skills from zip and tar.gz archives.

`Archive` holds the rules and limits for every format, and a subclass lists and unpacks one format.
`zipfile` and `tarfile` are used only to list the entries, because they accept damaged archives.
"""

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
from skillsync.content.tree import File, UncheckedTree
from skillsync.errors import ContentError, short_list

GZIP_MAGIC = b"\x1f\x8b"

_MAX_TAR_ENTRIES = 10 * limits.MAX_FILES  # for all its skills together, folders included
_TAR_OVERHEAD = 32 * limits.MIB  # allowance for headers and padding
_GZIP_ERRORS = (OSError, EOFError, zlib.error)
_TAR_ERRORS = (tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)

_LOCAL_HEADER = struct.Struct("<4s2xHH4xIIIHH")
_ENCRYPTED, _SIZES_FOLLOW_DATA, _UTF8_NAME = 0x41, 0x08, 0x800  # bits of a zip entry's flags
_SEE_ZIP64 = 0xFFFFFFFF
_UNICODE_PATH = 0x7075


class ArchiveItem(NamedTuple):
    """An entry, as the archive declares it."""

    number: int
    name: str
    size: int
    mode: int  # as in `stat`
    is_folder: bool


ItemsWithPaths: TypeAlias = Sequence[tuple[str, ArchiveItem]]  # the paths are relative to the skill


class Archive(ABC):
    """If one top-level folder (the `wrapper`) holds everything, it is stripped from the paths."""

    def __init__(self, packed_size: int, items: Sequence[ArchiveItem]) -> None:
        self._packed_size = packed_size
        try:
            cleaned = [(clean_name(item.name), item) for item in items]
        except ContentError as error:
            raise self._new_pin_error(items) or error from None
        files = []
        for path, item in cleaned:
            if not (is_dropped(path) or item.is_folder):
                files.append(path)
        self.wrapper = find_wrapper([path for path in files if not is_clutter(path)])
        self.paths = sorted(path.removeprefix(self.wrapper) for path in files)
        self._items = [(path.removeprefix(self.wrapper), item) for path, item in cleaned]
        self._by_path = dict(self._items)
        self._size = sum(item.size for path, item in self._items if not is_dropped(path))

    @abstractmethod
    def _extract(self, items: ItemsWithPaths) -> list[bytes]:
        """Return the items' contents, each of exactly its declared size."""

    def _check_ratios(self, items: ItemsWithPaths) -> None:
        limits.check_ratio("the archive", self._packed_size, self._size)

    def _new_pin_error(self, items: Sequence[ArchiveItem]) -> ContentError | None:
        """Return a reason to refuse a new pin of these entries, if there is one."""
        return None

    def _with_legacy_files(self, found: UncheckedTree, items: ItemsWithPaths) -> UncheckedTree:
        """Add the files as the first release read them, for the locks that it wrote."""
        return found

    def read(self, folder: str) -> UncheckedTree:
        """Read the files below one folder of the archive. Entries outside it are not checked."""
        prefix = "" if folder == "." else f"{folder}/"
        file_items, dropped, ignore_items, folder_items = [], [], [], []
        for path, item in self._items:
            if not path.startswith(prefix):
                continue
            path = path.removeprefix(prefix)
            if is_dropped(path):
                dropped.append(path)
                if is_ignore_file(path, item.size):
                    ignore_items.append((path, item))
            elif item.is_folder:
                folder_items.append(item)
            else:
                file_items.append((path, item))

        files = self._unpack(file_items)
        ignore_files = []
        for path, item in ignore_items[: limits.MAX_IGNORE_FILES]:
            with suppress(ContentError):  # it is never installed, so a damaged one is skipped
                ignore_files.append(File(path, self._extract([(path, item)])[0]))
        pin_error = self._new_pin_error([*(item for _, item in file_items), *folder_items])
        found = UncheckedTree(files, dropped, ignore_files, pin_error)
        return found if prefix else self._with_legacy_files(found, file_items)

    def read_file(self, path: str) -> bytes:
        """Read one of `paths`."""
        return self._unpack([(path, self._by_path[path])])[0].data

    def _unpack(self, items: ItemsWithPaths) -> list[File]:
        for path, item in items:
            _require_file(path, item)
        limits.check_totals(len(items), sum(item.size for _, item in items))
        self._check_ratios(items)
        files = []
        for (path, item), data in zip(items, self._extract(items), strict=True):
            files.append(File(path, data, bool(item.mode & stat.S_IXUSR)))
        return files


class TarArchive(Archive):
    """A tar has no central directory, so all of it is inflated, within the limits."""

    def __init__(self, data: bytes) -> None:
        limits.check_archive_size(len(data))
        try:
            # It is already inflated if the server declared gzip as its `Content-Encoding`.
            self._tar = _gunzip(data) if data.startswith(GZIP_MAGIC) else data
            self._members = _list_tar(self._tar)
        except (*_GZIP_ERRORS, *_TAR_ERRORS):
            raise _damaged_tar() from None
        items = []
        for number, member in enumerate(self._members):
            mode = _tar_file_type(member) | (member.mode & 0o777)
            items.append(ArchiveItem(number, member.name, member.size, mode, member.isdir()))
        super().__init__(len(data), items)

    def _extract(self, items: ItemsWithPaths) -> list[bytes]:
        contents = []
        for _, item in items:
            start = self._members[item.number].offset_data
            contents.append(self._tar[start : start + item.size])
        return contents


class ZipArchive(Archive):
    """The whole central directory is checked before a byte is inflated.

    `zipfile` does not unpack it. That would cut names at NUL, trust the central directory over the
    local headers, and stop silently at a false declared size.
    """

    def __init__(self, data: bytes) -> None:
        limits.check_archive_size(len(data))
        try:
            self._entries = zipfile.ZipFile(io.BytesIO(data)).infolist()
        except UnicodeDecodeError as error:  # a name is flagged as UTF-8, but is not
            raise _not_utf8_error([error.object]) from None
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error):
            problem = "a damaged or cut-off zip" if data.startswith(b"PK") else "not an archive"
            raise ContentError(f"the content is {problem}", code="bad-archive") from None
        self._data = data
        items = [
            ArchiveItem(
                number, _zip_name(entry), entry.file_size, _zip_mode(entry), _is_zip_folder(entry)
            )
            for number, entry in enumerate(self._entries)
        ]
        super().__init__(len(data), items)

    def _extract(self, items: ItemsWithPaths) -> list[bytes]:
        checked = []  # every local header is checked before anything is inflated
        for path, item in items:
            entry = self._entries[item.number]
            checked.append((_packed_bytes(self._data, path, entry), path, entry))
        return [_inflate(packed, path, entry) for packed, path, entry in checked]

    def _check_ratios(self, items: ItemsWithPaths) -> None:
        for path, item in items:
            limits.check_ratio(f"`{path}`", self._entries[item.number].compress_size, item.size)
        super()._check_ratios(items)

    def _new_pin_error(self, items: Sequence[ArchiveItem]) -> ContentError | None:
        entries = (self._entries[item.number] for item in items)
        unreadable = [_raw_name(entry) for entry in entries if _unicode_name(entry) is None]
        return _not_utf8_error(unreadable) if unreadable else None

    def _with_legacy_files(self, found: UncheckedTree, items: ItemsWithPaths) -> UncheckedTree:
        in_order = [self._entries[item.number] for _, item in items]
        return found._replace(legacy_files=_legacy_files(found.files, in_order))


def clean_name(name: str) -> str:
    """Normalise an entry's name, and refuse one that points outside the archive."""
    name = name.replace("\\", "/")
    # Control characters pass here. They are refused later, only for the skill that holds them.
    check_contained(name if name.isprintable() else ascii(name)[1:-1])
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def find_wrapper(paths: list[str]) -> str:
    """Return the one top-level folder that holds everything, with its slash, or ""."""
    tops = {path[: path.find("/") + 1] for path in paths}
    return tops.pop() if len(tops) == 1 else ""


def is_tar(data: bytes) -> bool:
    return data.startswith(GZIP_MAGIC) or data[257:262] == b"ustar"


def read_zip(data: bytes) -> UncheckedTree:
    return ZipArchive(data).read(".")


def _require_file(path: str, item: ArchiveItem) -> None:
    kind = stat.S_IFMT(item.mode)
    if kind == stat.S_IFLNK:
        raise ContentError(f"`{path}` is a symbolic link, or a hard one", code="link-in-archive")
    if kind not in (0, stat.S_IFREG):
        raise ContentError(f"`{path}` is a device, pipe or socket", code="special-file")


def _gunzip(data: bytes) -> bytes:
    out = io.BytesIO()
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        while part := file.read(limits.MIB):
            out.write(part)
            limits.check_totals(0, out.tell() - _TAR_OVERHEAD)
            limits.check_ratio("the archive", len(data), out.tell() - _TAR_OVERHEAD)
    return out.getvalue()


def _list_tar(tar: bytes) -> list[tarfile.TarInfo]:
    """List the members, and check the end of the tar: `tarfile` stops silently at a bad header."""
    members: list[tarfile.TarInfo] = []
    with tarfile.open(fileobj=io.BytesIO(tar), mode="r:", encoding="utf-8") as listing:
        while member := listing.next():
            if member.issparse():
                raise ContentError(f"`{member.name}` is a sparse file", code="unsupported-method")
            if member.size < 0 or member.offset_data + member.size > len(tar):
                raise _damaged_tar()
            members.append(member)
            if len(members) > _MAX_TAR_ENTRIES:
                limits.check_totals(len(members))
        ending = tar[listing.offset :]
    if len(ending) < tarfile.BLOCKSIZE or ending.strip(b"\0"):
        raise _damaged_tar()
    return members


def _tar_file_type(member: tarfile.TarInfo) -> int:
    if member.issym() or member.islnk():
        return stat.S_IFLNK
    return stat.S_IFREG if member.isreg() else stat.S_IFIFO


def _damaged_tar() -> ContentError:
    return ContentError("the content is a damaged or cut-off tar.gz", code="bad-archive")


def _not_utf8_error(names: Sequence[bytes]) -> ContentError:
    shown = short_list([name.decode("ascii", "backslashreplace") for name in names], 3)
    return ContentError(
        f"the zip has names that are not UTF-8, with no Unicode Path field: {shown}",
        hint="a zip does not say which encoding they are in; make it again with UTF-8 names",
        code="unportable-path",
    )


def _legacy_files(files: Sequence[File], entries: list[zipfile.ZipInfo]) -> list[File]:
    """Return the files as the first release named them, or [] if the names are the same.

    That release ignored the Unicode Path field.
    """
    if all(_decode_utf8(_raw_name(entry)) or not _unicode_name(entry) for entry in entries):
        return []
    paths = [clean_name(_decode_utf8(_raw_name(entry)) or entry.orig_filename) for entry in entries]
    wrapper = find_wrapper(paths)
    renamed = []
    for file, path in zip(files, paths, strict=True):
        renamed.append(file._replace(path=path.removeprefix(wrapper)))
    return renamed


def _raw_name(entry: zipfile.ZipInfo) -> bytes:
    return entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF8_NAME else "cp437")


def _zip_name(entry: zipfile.ZipInfo) -> str:
    """A name in an unknown encoding is read as cp437, as in old locks. A new pin refuses it."""
    return _unicode_name(entry) or entry.orig_filename


def _unicode_name(entry: zipfile.ZipInfo) -> str | None:
    """Return the name if it is UTF-8 or has a Unicode Path field. A zip names no other encoding."""
    raw = _raw_name(entry)
    name = _decode_utf8(raw)  # whatever the flag says: Finder writes UTF-8 without setting it
    if name is not None:
        return name
    extra = memoryview(entry.extra)
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = bytes(extra[4 : 4 + size]), extra[4 + size :]
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(raw)):
            return _decode_utf8(field[5:])
    return None


def _decode_utf8(data: bytes) -> str | None:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return None


def _zip_mode(entry: zipfile.ZipInfo) -> int:
    return entry.external_attr >> 16


def _is_zip_folder(entry: zipfile.ZipInfo) -> bool:
    kind = stat.S_IFMT(_zip_mode(entry))
    ends_in_a_slash = _zip_name(entry).endswith(("/", "\\"))
    return kind == stat.S_IFDIR or (kind in (0, stat.S_IFREG) and ends_in_a_slash)


def _packed_bytes(data: bytes, path: str, entry: zipfile.ZipInfo) -> memoryview:
    """Return an entry's compressed data, once its local and central headers agree."""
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
            while out.tell() <= entry.file_size:
                part = inflater.decompress(rest, limits.MIB)
                if not part:
                    break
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
