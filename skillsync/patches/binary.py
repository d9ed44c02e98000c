"""Git's encoding of a binary file in a patch: deflated, then in lines of base 85."""

import base64
import hashlib
import string
import zlib
from collections.abc import Iterator

from skillsync.content.limits import check_totals
from skillsync.patches.model import Packed, PatchError

_LENGTHS = string.ascii_uppercase + string.ascii_lowercase  # a line's first letter: 1 to 52 bytes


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


def unpack(packed: Packed, old: bytes) -> bytes:
    check_totals(1, packed.size)
    try:
        data = zlib.decompressobj().decompress(packed.data, packed.size + 1)
        if len(data) == packed.size:
            return _apply_delta(data, old) if packed.is_delta else data
    except (zlib.error, IndexError):
        pass
    raise PatchError("its binary data is damaged")


def _apply_delta(delta: bytes, old: bytes) -> bytes:
    """See "Deltified representation" in gitformat-pack(5). The caller checks the result's id."""
    _, at = _read_size(delta, 0)
    size, at = _read_size(delta, at)
    check_totals(1, size)
    new = bytearray()
    while at < len(delta) and len(new) < size:
        command, at = delta[at], at + 1
        if command < 0x80:  # insert that many bytes
            new += delta[at : at + command]
            at += command
            continue
        fields = bytearray(7)  # copy: an offset of four bytes and a length of three
        for number in range(len(fields)):
            if command >> number & 1:
                fields[number], at = delta[at], at + 1
        offset = int.from_bytes(fields[:4], "little")
        new += old[offset : offset + (int.from_bytes(fields[4:], "little") or 0x10000)]
    return bytes(new)


def _read_size(delta: bytes, start: int) -> tuple[int, int]:
    """The number, in seven bits a byte, and where it ends."""
    size = 0
    for number, byte in enumerate(delta[start : start + 9]):
        size |= (byte & 0x7F) << (7 * number)
        if byte < 0x80:
            return size, start + number + 1
    raise IndexError
