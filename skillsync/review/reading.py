"""A file's bytes as an agent would read them. No stray byte may hide text from the review."""

import codecs
import re
from collections.abc import Iterator

from skillsync.content.limits import KIB, MIB
from skillsync.review.filetypes import has_text_name, is_script

_SAMPLE = 64 * KIB
_TO_ASCII = bytes(range(128)) + b"?" * 128
# A command goes on after a backslash or a pipe, so no block may end there.
_END_OF_COMMAND = re.compile(rb"(?<![\\|])(?<![\\|]\r)\n")

_STRAY = "\ufffd"
_CONTROLS_TO_INVALID = bytes(
    255 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256)
)
_STRAYS = re.compile(f"[\x7f{_STRAY}]+")
_LITTLE = 2 * KIB  # characters
# An unbroken stretch, or letters and words with stray bytes between. Chance hardly makes either.
_PASSAGE = re.compile(f"[^{_STRAY}]{{20,}}|(?:[A-Z]?[a-z ,.]++{_STRAY}){{10}}[^\n]{{0,200}}")
_AROUND = 60  # characters


def is_text(path: str, data: bytes) -> bool:
    if has_text_name(path) or data.startswith(codecs.BOM_UTF16_LE):
        return True
    head = data[:80]
    # The cut can split a character, which leaves up to three stray bytes.
    if 0 not in head and (is_script(path, head) or _stray_bytes(head) <= 3):
        return True
    sample = data[:_SAMPLE]
    return _stray_bytes(sample) * 10 <= len(sample)


def is_plain_utf8(data: bytes) -> bool:
    return 0 not in data and not any(map(_stray_bytes, _blocks(data)))


def _stray_bytes(data: bytes) -> int:
    """How many bytes are NUL or not UTF-8."""
    if data.isascii():
        return data.count(0)
    return data.count(0) + len(data) - len(data.decode(errors="ignore").encode())


def as_text(data: bytes) -> str:
    """Agents read UTF-8, whatever a file starts with. PowerShell also runs UTF-16."""
    if not (data.startswith(codecs.BOM_UTF16_LE) and 0 in data):
        return data.decode("utf-8-sig", "replace")
    wide = data.decode("utf-16", "replace")
    if len(data) % 2 == 0 and not any(data[3::2]):
        return wide  # every other byte is NUL, so both readings are the same
    narrow = data[2:].replace(b"\0", b"").decode(errors="replace")
    known = set(wide.split("\n"))
    return "\n".join([wide, *(line for line in narrow.split("\n") if line not in known)])


def text_in_binary(data: bytes) -> list[str]:
    """The lines that a binary file holds as text: all that decodes if it is little, or passages.

    NULs are left out, which also reads the Latin letters of UTF-16 and UTF-32.
    """
    blocks = (block.translate(_CONTROLS_TO_INVALID, b"\0") for block in _blocks(data))
    passages = []
    for block in blocks:
        text = _STRAYS.sub(_STRAY, block.decode(errors="replace"))
        passages += [text] if len(text) <= _LITTLE else _passages(text)
    lines = (line.strip(f"{_STRAY}\r") for passage in passages for line in passage.split("\n"))
    return [line for line in lines if line.strip()]


def _passages(text: str) -> list[str]:
    """Each with what lies around it, which may be the rest of its sentence."""
    spans: list[tuple[int, int]] = []
    for match in _PASSAGE.finditer(text):
        start, end = match.span()
        if _STRAY in match[0]:
            start = max(0, start - _AROUND)
        if spans and start <= spans[-1][1] + _AROUND:
            start = spans.pop()[0]
        spans.append((start, end))
    return [text[start:end] for start, end in spans]


def text_blocks(data: bytes) -> Iterator[str]:
    """`as_text` in pieces, so that searching a large file needs no second copy of it."""
    if data.startswith(codecs.BOM_UTF16_LE):
        return iter([as_text(data)])
    return map(as_text, _blocks(data))


def ascii_blocks(data: bytes) -> Iterator[str]:
    """What can be read of a binary file. Decoding it as UTF-8 would take many times as long."""
    return (block.translate(_TO_ASCII).decode() for block in _blocks(data))


def _blocks(data: bytes) -> Iterator[bytes]:
    start = 0
    while start < len(data):
        boundary = _END_OF_COMMAND.search(data, start + MIB)
        end = boundary.end() if boundary else len(data)
        yield data[start:end]
        start = end
