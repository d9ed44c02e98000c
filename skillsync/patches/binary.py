"""Git's encoding of a binary file in a patch: deflated, then in lines of base 85."""

import base64
import hashlib
import string
import zlib
from collections.abc import Iterator
from contextlib import suppress

from skillsync.content.limits import MAX_PATCH, MIB
from skillsync.errors import ContentError
from skillsync.patches.model import Packed, PatchError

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
