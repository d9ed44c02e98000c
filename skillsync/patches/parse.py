"""Reads the diffs that `git diff --binary` writes, and plain unified ones.

Text before or between the files' sections is a comment. Git's encoding of binary files (deflated,
then in lines of base 85) is here too, in both directions.

An error gives a line's number and never its text, because the manifest may name any file of the
project as a patch.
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

FILE_MODE, EXECUTABLE_MODE = "100644", "100755"

# The first letter of a line of binary data gives its length, from 1 to 52 bytes.
_LENGTH_LETTERS = string.ascii_uppercase + string.ascii_lowercase
_MAX_DELTA_SIZE = 8 * MIB  # in all; low, since every byte can be an instruction

_GIT_HEADER = b"diff --git "
_SECTION_START = re.compile(rb"^(diff --git |--- .*\n\+\+\+ )", re.MULTILINE)
_FIELD = re.compile(
    rb"((?:old|new|new file|deleted file) mode|(?:rename|copy) (?:from|to)"
    rb"|(?:dis)?similarity index|index|---|\+\+\+) (.*)\n"
)
HUNK_HEADER = re.compile(rb"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@")
BINARY_HEADER = re.compile(rb"(literal|delta) (\d{1,18})\n")
_QUOTED = re.compile(rb'"((?:[^"\\]|\\[0-3][0-7]{2})*)"')
_CONFLICT = re.compile(rb"<{7}|={7}\n|>{7}")
_NO_FILE = re.compile(rb"/dev/null(\t|$)|.*\t(1970-01-01|1969-12-31) ")  # or as `diff -N` says it
_OUTSIDE_HUNK = "belongs to no hunk; check the `@@` line above it"
_SIGNATURE = b"-- \n"  # ends a mail from `git format-patch`


class PatchError(ContentError):
    """A patch is malformed, or does not fit the files."""

    code = "bad-patch"


class MarkersError(ContentError):
    """The patch file itself holds git's conflict markers."""

    code = PatchError.code


class Hunk(NamedTuple):
    start: int  # how many lines of the old file come before it
    old: list[bytes]  # with their line ends
    new: list[bytes]


class BinaryData(NamedTuple):
    """A whole file, or a delta that makes one, deflated."""

    is_delta: bool
    size: int
    data: bytes


class BinaryChange(NamedTuple):
    old_id: str  # git's blob id of the file that it applies to
    new_id: str
    forward: BinaryData
    backward: BinaryData | None


class Section(NamedTuple):
    """What happens to one file. With two different paths, it is renamed or copied."""

    old_path: str  # empty for a new file
    new_path: str  # empty for a deleted one
    was_executable: bool | None  # None where the patch does not say
    is_executable: bool | None
    change: list[Hunk] | BinaryChange
    is_copy: bool = False


class Inflater:
    """Inflates the binary data of one patch. Sizes are checked before anything is inflated."""

    def __init__(self) -> None:
        self._size = 0
        self._size_of_deltas = 0

    def count(self, size: int) -> None:
        self._size += size
        if self._size > MAX_PATCH:
            raise _too_large_error(f"binary data inflates to more than {MAX_PATCH // MIB} MiB")

    def unpack(self, packed: BinaryData, old: bytes) -> bytes:
        if packed.is_delta:
            self._size_of_deltas += packed.size
            if self._size_of_deltas > _MAX_DELTA_SIZE:
                raise _too_large_error(f"deltas inflate to more than {_MAX_DELTA_SIZE // MIB} MiB")
        else:
            self.count(packed.size)
        with suppress(zlib.error, IndexError):
            data = zlib.decompressobj().decompress(packed.data, packed.size + 1)
            if len(data) == packed.size:
                return self._apply_delta(data, old) if packed.is_delta else data
        raise PatchError("its binary data is damaged")

    def _apply_delta(self, delta: bytes, old: bytes) -> bytes:
        """See "Deltified representation" in gitformat-pack(5). Raises `IndexError`."""
        _, position = _read_size(delta, 0)
        size, position = _read_size(delta, position)
        self.count(size)
        new = bytearray()
        while position < len(delta):
            command, position = delta[position], position + 1
            if command < 0x80:  # insert that many bytes
                piece = delta[position : position + command]
                position += command
            else:
                fields = bytearray(7)  # copy: an offset of four bytes and a length of three
                for number in range(len(fields)):
                    if command >> number & 1:
                        fields[number], position = delta[position], position + 1
                offset = int.from_bytes(fields[:4], "little")
                piece = old[offset : offset + (int.from_bytes(fields[4:], "little") or 0x10000)]
            if not 0 < len(piece) <= size - len(new):
                raise IndexError
            new += piece
        return bytes(new)


class _Lines:
    def __init__(self, text: bytes) -> None:
        self._lines = io.BytesIO(text if text.endswith(b"\n") else text + b"\n").readlines()
        self._position = 0

    def peek(self, ahead: int = 0) -> bytes:
        """Return a line without consuming it, or b"" past the end."""
        index = self._position + ahead
        return self._lines[index] if index < len(self._lines) else b""

    def is_at_section(self) -> bool:
        return _SECTION_START.match(self.peek() + self.peek(1)) is not None

    def take(self) -> bytes:
        line = self.peek()
        if _CONFLICT.match(line):
            raise self.error("is a merge conflict marker")
        self._position += 1
        return line

    def error(self, problem: str) -> PatchError | MarkersError:
        number = min(self._position + 1, len(self._lines))
        if _CONFLICT.match(self.peek()):
            return MarkersError(f"line {number} is a merge conflict marker")
        return PatchError(f"line {number} {problem}")


def blob_id(data: bytes, length: int = 40) -> str:
    """Return git's id for a blob: SHA-1, or SHA-256 if the id's `length` is over 40."""
    header = b"blob %d\0" % len(data)
    digest = hashlib.new("sha256" if length > 40 else "sha1", header, usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def render_literal(data: bytes) -> Iterator[str]:
    """Yield the lines that encode a whole file in a binary patch."""
    yield f"literal {len(data)}\n"
    packed = zlib.compress(data)
    for start in range(0, len(packed), len(_LENGTH_LETTERS)):
        piece = packed[start : start + len(_LENGTH_LETTERS)]
        yield f"{_LENGTH_LETTERS[len(piece) - 1]}{base64.b85encode(piece, pad=True).decode()}\n"
    yield "\n"


def comment_of(text: bytes) -> bytes:
    """Return the text above the first section."""
    start = _SECTION_START.search(text)
    return text[: start.start()] if start else b""


def is_a_diff(text: bytes) -> bool:
    return _SECTION_START.search(text) is not None


def parse_patch(text: bytes) -> list[Section]:
    lines = _Lines(text)
    sections: list[Section] = []
    while line := lines.peek():
        if lines.is_at_section():
            sections.append(_parse_section(lines))
            check_totals(len(sections) // 2)  # every file may go, and another come
            if _looks_like_hunk_line(lines.peek()) and not lines.is_at_section():
                raise lines.error(_OUTSIDE_HUNK)
        elif line.startswith(b"@@"):
            raise lines.error(_OUTSIDE_HUNK)
        elif line.startswith(b"Binary files "):
            raise lines.error("leaves a binary file out; make the patch with `git diff --binary`")
        else:
            lines.take()
    if not sections:
        raise PatchError("it holds no diff")
    return sections


def _decode_base85_line(line: bytes) -> bytes:
    """Raises `ValueError` if the line is damaged."""
    return base64.b85decode(line[1:])[: _LENGTH_LETTERS.index(chr(line[0])) + 1]


def _too_large_error(problem: str) -> ContentError:
    return ContentError(f"the patch's {problem}", code="too-large")


def _read_size(delta: bytes, start: int) -> tuple[int, int]:
    """Read a number stored as seven bits a byte. Returns it, and the position after it."""
    size = 0
    for number, byte in enumerate(delta[start : start + 9]):
        size |= (byte & 0x7F) << (7 * number)
        if byte < 0x80:
            return size, start + number + 1
    raise IndexError


def _looks_like_hunk_line(line: bytes) -> bool:
    return line.startswith((b"+", b"-", b" ")) and line not in (_SIGNATURE, b"--\n")


def _parse_section(lines: _Lines) -> Section:
    malformed = lines.error("starts a header that does not name one file, as a/PATH and b/PATH")
    header = lines.take()[len(_GIT_HEADER) : -1] if lines.peek().startswith(_GIT_HEADER) else b""
    fields: dict[str, bytes] = {}
    while "+++" not in fields and (field := _FIELD.fullmatch(lines.peek())):
        fields[field[1].decode()] = field[2]
        lines.take()
    try:
        old_path, new_path = _parse_paths(header, fields)
    except ValueError:
        raise malformed from None

    ids, _, same_mode = fields.get("index", b"").decode("latin-1").partition(" ")
    path = new_path or old_path
    _is_executable(path, same_mode.encode("latin-1"))  # raises unless it is a file's mode
    return Section(
        old_path,
        new_path,
        _is_executable(path, fields.get("old mode") or fields.get("deleted file mode")),
        _is_executable(path, fields.get("new mode") or fields.get("new file mode")),
        _parse_binary(lines, ids) if lines.peek() == b"GIT binary patch\n" else _parse_hunks(lines),
        is_copy="copy from" in fields,
    )


def _parse_paths(header: bytes, fields: dict[str, bytes]) -> tuple[str, str]:
    """Return a section's old and new path, with "" for a side on which the file is absent.

    A header names its file up to three times. Raises `ValueError` unless they agree.
    """
    absent, named = set(), {}
    for key in ("---", "+++"):
        if key not in fields:
            continue
        if _NO_FILE.match(fields[key]):
            absent.add(key)
        else:
            named[key] = _parse_path(fields[key].partition(b"\t")[0], has_prefix=True)

    verb = "copy" if "copy from" in fields else "rename"
    if f"{verb} from" in fields:
        old = _parse_path(fields[f"{verb} from"])
        new = _parse_path(fields.get(f"{verb} to", b""))
    elif header:
        middle = len(header) // 2
        old = _parse_path(header[:middle], has_prefix=True)
        new = _parse_path(header[middle + 1 :], has_prefix=True)
        if old != new:
            raise ValueError
    else:
        [old] = set(named.values())  # raises unless there is exactly one
        new = old
    if (named.get("---", old), named.get("+++", new)) != (old, new):
        raise ValueError
    is_new = "---" in absent or "new file mode" in fields
    is_deleted = "+++" in absent or "deleted file mode" in fields
    if is_new and is_deleted:
        raise ValueError
    return "" if is_new else old, "" if is_deleted else new


def _parse_path(written: bytes, *, has_prefix: bool = False) -> str:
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


def _parse_hunks(lines: _Lines) -> list[Hunk]:
    hunks = []
    while header := HUNK_HEADER.match(lines.peek()):
        lines.take()
        start, old_count, new_count = (int(number or 1) for number in header.groups())
        hunk = Hunk(start - 1 if old_count else start, [], [])
        while len(hunk.old) < old_count or len(hunk.new) < new_count:
            line = lines.peek()
            # An editor may have trimmed the space from a blank line of context.
            sign, text = (b" ", line) if line == b"\n" else (line[:1], line[1:])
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


def _parse_binary(lines: _Lines, ids: str) -> BinaryChange:
    lines.take()
    old_id, _, new_id = ids.partition("..")
    forward = _parse_binary_data(lines)
    if forward is None:
        raise lines.error("is not binary data")
    return BinaryChange(old_id, new_id, forward, _parse_binary_data(lines))


def _parse_binary_data(lines: _Lines) -> BinaryData | None:
    header = BINARY_HEADER.fullmatch(lines.peek())
    if not header:
        return None
    lines.take()
    data = bytearray()
    while line := lines.peek().strip():
        try:
            data += _decode_base85_line(line)
        except ValueError:
            raise lines.error("is not binary data") from None
        lines.take()
    lines.take()
    return BinaryData(header[1] == b"delta", int(header[2]), bytes(data))
