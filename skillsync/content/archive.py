"""Reads skills from archives: the rules for every format, and the zip. The tar is in `tar.py`.

A subclass of `Archive` lists and unpacks one format. The content limits bind the folder that is
read, and not what lies beside it. `zipfile` and `tarfile` are used only to list the entries,
because they accept damaged archives.
"""

import io
import stat
import struct
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, NamedTuple, TypeAlias

from skillsync import limits
from skillsync.content.archive_file import ArchiveFile, ListingReader, ScratchFile, read_start
from skillsync.content.paths import (
    SKILL_FILE,
    check_contained,
    is_clutter,
    is_dropped,
    is_ignore_file,
)
from skillsync.content.tree import File, UncheckedTree
from skillsync.errors import ContentError, short_list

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

    @abstractmethod
    def _extract(self, items: ItemsWithPaths) -> list[bytes]:
        """Return the items' contents, each of exactly its declared size."""

    def _check_ratios(self, items: ItemsWithPaths) -> None:
        limits.check_ratio("the archive", self._packed_size, sum(item.size for _, item in items))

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


class LoneSkillFile(Archive):
    """A SKILL.md by itself, as an archive of one file."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        super().__init__(len(data), [ArchiveItem(0, SKILL_FILE, len(data), stat.S_IFREG, False)])

    def _extract(self, items: ItemsWithPaths) -> list[bytes]:
        return [self._data for _ in items]


class ZipArchive(Archive):
    """The whole central directory is checked before a byte is inflated.

    `zipfile` does not unpack it. That would cut names at NUL, trust the central directory over the
    local headers, and stop silently at a false declared size.
    """

    def __init__(self, file: ArchiveFile) -> None:
        limits.check_archive_size(file.size)
        try:
            with file.open() as opened:
                reader = ListingReader(opened, limits.MAX_ARCHIVE_LISTING)
                self._entries = zipfile.ZipFile(reader).infolist()
        except UnicodeDecodeError as error:  # a name is flagged as UTF-8, but is not
            raise _not_utf8_error([error.object]) from None
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error):
            is_a_zip = read_start(file, 2) == b"PK"
            problem = "a damaged or cut-off zip" if is_a_zip else "not an archive"
            raise ContentError(f"the content is {problem}", code="bad-archive") from None
        limits.check_archive_listing(len(self._entries))
        self._file = file
        self._counted: set[int] = set()  # the numbers of the entries in the two totals
        self._total_packed = self._total_unpacked = 0
        items = [
            ArchiveItem(
                number, _zip_name(entry), entry.file_size, _zip_mode(entry), _is_zip_folder(entry)
            )
            for number, entry in enumerate(self._entries)
        ]
        super().__init__(file.size, items)

    def _extract(self, items: ItemsWithPaths) -> list[bytes]:
        with self._file.open() as opened:
            checked = []  # every local header is checked before anything is inflated
            for path, item in items:
                entry = self._entries[item.number]
                checked.append((_find_data(opened, self._file.size, path, entry), path, entry))
            self._count(items)
            return [
                _inflate(_packed_parts(opened, start, entry), path, entry)
                for start, path, entry in checked
            ]

    def _count(self, items: ItemsWithPaths) -> None:
        """Refuse a bomb that is spread over many skills, or whose entries share their data."""
        for _, item in items:
            if item.number not in self._counted:
                self._counted.add(item.number)
                self._total_packed += self._entries[item.number].compress_size
                self._total_unpacked += item.size
        limits.check_archive_unpacked(self._file.size, self._total_unpacked)
        if self._total_packed > self._file.size:
            raise ContentError("the zip is damaged: its entries overlap", code="bad-archive")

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


def read_zip(data: bytes) -> UncheckedTree:
    """Read a registry's zip, which is one skill."""
    limits.check_archive_size(len(data), limits.MAX_REGISTRY_ZIP)
    return ZipArchive(ScratchFile([data])).read(".")


def _require_file(path: str, item: ArchiveItem) -> None:
    kind = stat.S_IFMT(item.mode)
    if kind == stat.S_IFLNK:
        raise ContentError(f"`{path}` is a symbolic link, or a hard one", code="link-in-archive")
    if kind not in (0, stat.S_IFREG):
        raise ContentError(f"`{path}` is a device, pipe or socket", code="special-file")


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


def _find_data(file: IO[bytes], file_size: int, path: str, entry: zipfile.ZipInfo) -> int:
    """Return where an entry's compressed data starts, once its local and central headers agree."""
    name_at = entry.header_offset + _LOCAL_HEADER.size
    if entry.header_offset < 0 or name_at > file_size:
        raise _damaged_zip(path)
    file.seek(entry.header_offset)
    header = file.read(_LOCAL_HEADER.size).ljust(_LOCAL_HEADER.size)  # the file may have shrunk
    magic, flags, method, crc, packed, size, name_size, extra_size = _LOCAL_HEADER.unpack(header)
    if (flags | entry.flag_bits) & _ENCRYPTED:
        raise ContentError(f"`{path}` is encrypted", code="encrypted-entry")
    name = file.read(name_size)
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
    return int(name_at + name_size + extra_size)


def _packed_parts(file: IO[bytes], start: int, entry: zipfile.ZipInfo) -> Iterator[bytes]:
    file.seek(start)
    left = entry.compress_size
    while part := file.read(min(left, 16 * limits.KIB)):  # deflate makes at most 17 MiB of that
        left -= len(part)
        yield part


def _inflate(packed: Iterator[bytes], path: str, entry: zipfile.ZipInfo) -> bytes:
    out = io.BytesIO()
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    is_stored = entry.compress_type == zipfile.ZIP_STORED
    for part in packed:
        try:
            out.write(part if is_stored else inflater.decompress(part))
        except zlib.error:
            raise _damaged_zip(path) from None
        if out.tell() > entry.file_size:
            raise ContentError(f"`{path}` is larger than the archive declares", code="false-size")
        if inflater.eof:
            break
    data = out.getvalue()
    if len(data) != entry.file_size or zlib.crc32(data) != entry.CRC:
        raise _damaged_zip(path)
    return data


def _damaged_zip(path: str) -> ContentError:
    return ContentError(f"`{path}` is damaged in the archive", code="bad-archive")
