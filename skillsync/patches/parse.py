"""Reads the diffs that `git diff --binary` writes, and plain unified ones.

Text before or between the files' sections is a comment. Errors give a line's number and never its
text: the manifest may name any file of the project as a patch.
"""

import base64
import codecs
import hashlib
import io
import re
import string
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from skillsync.content.paths import check_contained, check_portable, installed_path, is_dropped
from skillsync.errors import ContentError
from skillsync.limits import MAX_PATCH, MIB, check_totals

# JOINED patches.model:
# What a patch says.

FILE_MODE, EXECUTABLE_MODE = "100644", "100755"


class PatchError(ContentError):
    """A patch is malformed, or does not fit the files."""

    code = "bad-patch"


class MarkersError(ContentError):
    """Git could not merge two changes to the patch itself."""

    code = PatchError.code


class Hunk(NamedTuple):
    start: int  # how many lines of the old file come before it
    old: list[bytes]  # with their line ends
    new: list[bytes]


class Packed(NamedTuple):
    """A whole file, or a delta that makes one, deflated."""

    is_delta: bool
    size: int
    data: bytes


class Binary(NamedTuple):
    old_id: str  # git's name for the file that it applies to
    new_id: str
    forward: Packed
    backward: Packed | None


class Section(NamedTuple):
    """What happens to one file. With two different paths, it is renamed or copied."""

    old_path: str  # empty for a new file
    new_path: str  # empty for a deleted one
    was_executable: bool | None  # None where the patch does not say
    is_executable: bool | None
    change: list[Hunk] | Binary
    is_copy: bool = False


# JOINED patches.binary:
# Git's encoding of a binary file in a patch: deflated, then in lines of base 85.

_LENGTHS = string.ascii_uppercase + string.ascii_lowercase  # a line's first letter: 1 to 52 bytes
_MOST_IN_DELTAS = 8 * MIB  # any byte of one can be an instruction


def blob_id(data: bytes, length: int = 40) -> str:
    """A repository names its objects by SHA-1, or with longer ids by SHA-256."""
    header = b"blob %d\0" % len(data)
    digest = hashlib.new("sha256" if length > 40 else "sha1", header, usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def render_literal(data: bytes) -> Iterator[str]:
    yield f"literal {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), len(_LENGTHS)):
        piece = packed[start : start + len(_LENGTHS)]
        yield f"{_LENGTHS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
    yield "\n"


def decode_line(line: bytes) -> bytes:
    """Raises `ValueError`."""
    return base64.b85decode(line[1:])[: _LENGTHS.index(chr(line[0])) + 1]


class Inflater:
    """For the binary data of one patch. Each declared size is counted before it is made."""

    def __init__(self) -> None:
        self._size = 0
        self._size_of_deltas = 0

    def count(self, size: int) -> None:
        self._size += size
        if self._size > MAX_PATCH:
            raise _too_large(f"binary data inflates to more than {MAX_PATCH // MIB} MiB")

    def unpack(self, packed: Packed, old: bytes) -> bytes:
        if packed.is_delta:
            self._size_of_deltas += packed.size
            if self._size_of_deltas > _MOST_IN_DELTAS:
                raise _too_large(f"deltas inflate to more than {_MOST_IN_DELTAS // MIB} MiB")
        else:
            self.count(packed.size)
        with suppress(zlib.error, IndexError):
            data = zlib.decompressobj().decompress(packed.data, packed.size + 1)
            if len(data) == packed.size:
                return self._apply_delta(data, old) if packed.is_delta else data
        raise PatchError("its binary data is damaged")

    def _apply_delta(self, delta: bytes, old: bytes) -> bytes:
        """See "Deltified representation" in gitformat-pack(5). Raises `IndexError`."""
        _, at = _read_size(delta, 0)
        size, at = _read_size(delta, at)
        self.count(size)
        new = bytearray()
        while at < len(delta):
            command, at = delta[at], at + 1
            if command < 0x80:  # insert that many bytes
                piece = delta[at : at + command]
                at += command
            else:
                fields = bytearray(7)  # copy: an offset of four bytes and a length of three
                for number in range(len(fields)):
                    if command >> number & 1:
                        fields[number], at = delta[at], at + 1
                offset = int.from_bytes(fields[:4], "little")
                piece = old[offset : offset + (int.from_bytes(fields[4:], "little") or 0x10000)]
            if not 0 < len(piece) <= size - len(new):
                raise IndexError
            new += piece
        return bytes(new)


def _too_large(problem: str) -> ContentError:
    return ContentError(f"the patch's {problem}", code="too-large")


def _read_size(delta: bytes, start: int) -> tuple[int, int]:
    """The number, in seven bits a byte, and where it ends."""
    size = 0
    for number, byte in enumerate(delta[start : start + 9]):
        size |= (byte & 0x7F) << (7 * number)
        if byte < 0x80:
            return size, start + number + 1
    raise IndexError


_GIT_HEADER = b"diff --git "
_START = re.compile(rb"^(diff --git |--- .*\n\+\+\+ )", re.MULTILINE)
_FIELD = re.compile(
    rb"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)"
    rb"|(?:dis)?similarity index|index|---|\+\+\+) (.*)\n"
)
_HUNK = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
_PACKED = re.compile(rb"(literal|delta) (\d{1,18})\n")
_QUOTED = re.compile(rb'"((?:[^"\\]|\\[0-3][0-7]{2})*)"')
_CONFLICT = re.compile(rb"<{7}|={7}\n|>{7}")
_NO_FILE = re.compile(rb"/dev/null(\t|$)|.*\t(1970-01-01|1969-12-31) ")  # or as `diff -N` says it
_STRAY = "belongs to no hunk; check the `@@` line above it"
_SIGNATURE = b"-- \n"  # ends a mail from `git format-patch`


def comment_of(text: bytes) -> bytes:
    """What stands above the first section."""
    start = _START.search(text)
    return text[: start.start()] if start else b""


def is_a_diff(text: bytes) -> bool:
    return _START.search(text) is not None


def parse_patch(text: bytes) -> list[Section]:
    lines = _Lines(text)
    sections: list[Section] = []
    while line := lines.peek():
        if _START.match(line + lines.peek(1)):
            sections.append(_section(lines))
            check_totals(len(sections) // 2)  # every file may go, and another come
            if _is_stray(lines.peek()) and not _START.match(lines.peek() + lines.peek(1)):
                raise lines.error(_STRAY)
        elif line.startswith(b"@@"):
            raise lines.error(_STRAY)
        elif line.startswith(b"Binary files "):
            raise lines.error("leaves a binary file out; make the patch with `git diff --binary`")
        else:
            lines.take()
    if not sections:
        raise PatchError("it holds no diff")
    return sections


class _Lines:
    def __init__(self, text: bytes) -> None:
        self._lines = io.BytesIO(text if text.endswith(b"\n") else text + b"\n").readlines()
        self._at = 0

    def peek(self, ahead: int = 0) -> bytes:
        """Nothing after the end."""
        return self._lines[self._at + ahead] if self._at + ahead < len(self._lines) else b""

    def take(self) -> bytes:
        line = self.peek()
        if _CONFLICT.match(line):
            raise self.error("is a marker")
        self._at += 1
        return line

    def error(self, problem: str) -> PatchError | MarkersError:
        number = min(self._at + 1, len(self._lines))
        if _CONFLICT.match(self.peek()):
            return MarkersError(f"line {number} is a merge conflict marker")
        return PatchError(f"line {number} {problem}")


def _is_stray(line: bytes) -> bool:
    return line.startswith((b"+", b"-", b" ")) and line not in (_SIGNATURE, b"--\n")


def _section(lines: _Lines) -> Section:
    malformed = lines.error("starts a header that does not name one file, as a/PATH and b/PATH")
    header = lines.take()[len(_GIT_HEADER) : -1] if lines.peek().startswith(_GIT_HEADER) else b""
    fields: dict[str, bytes] = {}
    while "+++" not in fields and (field := _FIELD.fullmatch(lines.peek())):
        fields[field[1].decode()] = field[2]
        lines.take()
    try:
        old_path, new_path = _paths(header, fields)
    except ValueError:
        raise malformed from None

    ids, _, same_mode = fields.get("index", b"").decode("latin-1").partition(" ")
    path = new_path or old_path
    _is_executable(path, same_mode.encode("latin-1"))
    return Section(
        old_path,
        new_path,
        _is_executable(path, fields.get("old mode") or fields.get("deleted file mode")),
        _is_executable(path, fields.get("new mode") or fields.get("new file mode")),
        _binary(lines, ids) if lines.peek() == b"GIT binary patch\n" else _hunks(lines),
        is_copy="copy from" in fields,
    )


def _paths(header: bytes, fields: dict[str, bytes]) -> tuple[str, str]:
    """A header names its file up to three times. Raises `ValueError` unless they agree."""
    marked = {key: fields[key].partition(b"\t")[0] for key in ("---", "+++") if key in fields}
    absent = {key for key in marked if _NO_FILE.match(fields[key])}
    named = {key: _path(name, has_prefix=True) for key, name in marked.items() if key not in absent}

    verb = "copy" if "copy from" in fields else "rename"
    if f"{verb} from" in fields:
        old, new = (_path(fields.get(f"{verb} {end}", b"")) for end in ("from", "to"))
    elif header:
        middle = len(header) // 2
        [old] = {_path(half, has_prefix=True) for half in (header[:middle], header[middle + 1 :])}
        new = old
    else:
        [old] = set(named.values())
        new = old
    if (named.get("---", old), named.get("+++", new)) != (old, new):
        raise ValueError
    is_new = "---" in absent or "new file mode" in fields
    is_deleted = "+++" in absent or "deleted file mode" in fields
    if is_new and is_deleted:
        raise ValueError
    return "" if is_new else old, "" if is_deleted else new


def _path(written: bytes, *, has_prefix: bool = False) -> str:
    if quoted := _QUOTED.fullmatch(written):
        written = codecs.decode(quoted[1], "unicode_escape").encode("latin-1")
    path = written.decode()
    check_contained(path)
    if has_prefix:
        _, path = path.split("/", 1)
    check_portable(path)
    if is_dropped(path):
        raise PatchError(f"`{path}` is not a path that skillsync installs")
    return installed_path(path)


def _is_executable(path: str, mode: bytes | None) -> bool | None:
    if not mode:
        return None
    if not re.fullmatch(rb"100[0-7]{3}", mode):
        raise PatchError(f"`{path}` would be a link, a submodule or a folder, and not a file")
    return mode.decode() == EXECUTABLE_MODE


def _hunks(lines: _Lines) -> list[Hunk]:
    hunks = []
    while header := _HUNK.match(lines.peek()):
        lines.take()
        start, old_count, new_count = (int(number or 1) for number in header.groups())
        hunk = Hunk(start - 1 if old_count else start, [], [])
        while len(hunk.old) < old_count or len(hunk.new) < new_count:
            line = lines.peek()
            sign, text = (b" ", line) if line == b"\n" else (line[:1], line[1:])  # trimmed blanks
            is_old, is_new = sign in (b" ", b"-"), sign in (b" ", b"+")
            fits = len(hunk.old) + is_old <= old_count and len(hunk.new) + is_new <= new_count
            if not (fits and (is_old or is_new)):
                raise lines.error("does not fit the counts in the `@@` line above it")
            lines.take()
            if lines.peek().startswith(b"\\"):  # No newline at end of file
                text = text[:-1]
                lines.take()
            if is_old:
                hunk.old.append(text)
            if is_new:
                hunk.new.append(text)
        hunks.append(hunk)
    return hunks


def _binary(lines: _Lines, ids: str) -> Binary:
    lines.take()
    old_id, _, new_id = ids.partition("..")
    forward = _packed(lines)
    if forward is None:
        raise lines.error("is not binary data")
    return Binary(old_id, new_id, forward, _packed(lines))


def _packed(lines: _Lines) -> Packed | None:
    header = _PACKED.fullmatch(lines.peek())
    if not header:
        return None
    lines.take()
    data = bytearray()
    while line := lines.peek().strip():
        try:
            data += decode_line(line)
        except ValueError:
            raise lines.error("is not binary data") from None
        lines.take()
    lines.take()
    return Packed(header[1] == b"delta", int(header[2]), bytes(data))
