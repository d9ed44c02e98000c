"""The text diff of each file that a change touches."""

import codecs
import io
import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping, Set
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from skillsync.content.frontmatter import Value, read_fields, read_page_fields
from skillsync.content.licences import has_licence_name
from skillsync.content.notices import HEAD_SIZE, is_secret
from skillsync.content.paths import is_skill_file
from skillsync.content.tree import Listing
from skillsync.errors import ContentError
from skillsync.formats.entry import Entry
from skillsync.limits import KIB, MIB
from skillsync.patches.render import unified_diff
from skillsync.review.model import NOT_READ, PRIVATE, TOO_LARGE, FileChange

# JOINED review.side:
# A skill before or after a change. Its files stay where they are until one is needed.

Blob: TypeAlias = bytes | Path
Fields: TypeAlias = Mapping[str, Value]

_MARGIN = 64 * KIB


@dataclass(frozen=True)
class Side:
    listing: Listing
    blobs: Mapping[str, Blob]  # lacks the files that could not be read
    entry: Entry | None = None  # None outside the lock
    private: frozenset[str] = frozenset()  # `blobs` lacks these too

    def hiding(self, private: Set[str]) -> "Side":
        private = self.listing.files.keys() & private
        if not private:
            return self
        blobs = {path: blob for path, blob in self.blobs.items() if path not in private}
        return replace(self, blobs=blobs, private=self.private.union(private))

    def read(self, path: str, most: int = -1) -> bytes | None:
        """Nothing for a file that this side lacks, and None for one that could not be read."""
        if path not in self.listing.files:
            return b""
        if path not in self.blobs:
            return None
        with _open(self.blobs[path]) as file:
            return file.read(most)

    def head(self, path: str) -> bytes | None:
        return self.read(path, 80)

    def find_secrets(self, paths: Collection[str]) -> set[str]:
        """Return the paths that look like secrets, by their names or first bytes."""
        return {path for path in paths if is_secret(path, self.read(path, HEAD_SIZE) or b"")}

    def settings(self, path: str) -> Fields | None:
        """Parse a page's front matter, or a YAML file. Return None if it could not be read."""
        data = self.read(path)
        if data is None:
            return None
        if path.lower().endswith(".md"):
            return read_page_fields(data)
        return read_fields(as_text(data))

    def valid_settings(self, path: str) -> Fields | None:
        """Like `settings`, but return None for invalid settings instead of raising."""
        try:
            return self.settings(path)
        except ContentError:
            return None

    def chunks(self, path: str) -> Iterator[bytes]:
        """A readable file, about a MiB of whole lines at a time."""
        with _open(self.blobs[path]) as file:
            while piece := file.read(MIB) + file.readline(MIB):
                yield piece


ABSENT = Side(Listing({}), {})


class Edit(NamedTuple):
    """Two versions of a file, as `Side.read` gives them. Of a large one, the part that differs."""

    old: bytes | None
    new: bytes | None
    lines_before: int = 0


def read_versions(old: Side, new: Side, path: str) -> Edit:
    # Front matter and fences give a SKILL.md's start a say in what its end means.
    if path in old.blobs and path in new.blobs and not is_skill_file(path):
        with _open(old.blobs[path]) as before, _open(new.blobs[path]) as after:
            is_large = min(_size(before), _size(after)) > MIB
            if is_large and after.read(2) != codecs.BOM_UTF16_LE:
                return _differing_part(before, after)
    return Edit(old.read(path), new.read(path))


def _differing_part(old: BinaryIO, new: BinaryIO) -> Edit:
    """Leave out what both start and end with, but for a margin. Neither is held whole."""
    old_size, new_size = _size(old), _size(new)
    shorter = min(old_size, new_size)

    start = lines = 0
    while start + 2 * _MARGIN <= shorter:
        ahead = _read_at(old, start, 2 * _MARGIN)
        if ahead != _read_at(new, start, 2 * _MARGIN):
            break
        step = ahead.rfind(b"\n", _MARGIN // 2, _MARGIN) + 1 or _MARGIN
        lines += ahead.count(b"\n", 0, step)
        start += step

    tail = 0
    while start + tail + 2 * _MARGIN <= shorter:
        behind = _read_at(old, old_size - tail - 2 * _MARGIN, 2 * _MARGIN)
        if behind != _read_at(new, new_size - tail - 2 * _MARGIN, 2 * _MARGIN):
            break
        kept = behind.find(b"\n", _MARGIN, _MARGIN * 3 // 2) + 1 or _MARGIN
        tail += len(behind) - kept

    return Edit(
        _read_at(old, start, old_size - tail - start),
        _read_at(new, start, new_size - tail - start),
        lines,
    )


def _open(blob: Blob) -> BinaryIO:
    return io.BytesIO(blob) if isinstance(blob, bytes) else blob.open("rb")


def _size(file: BinaryIO) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def _read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


# JOINED review.filetypes:
# What kind of file a path and its first bytes make it.

_SCRIPTS = """
    .applescript .awk .bash .bat .cjs .cmd .command .cts .dll .exe .fish .jar .js .ksh .lua .mjs
    .mts .php .pl .ps1 .psm1 .pth .py .pyc .pyw .r .rb .sh .so .tcl .ts .vbs .wasm .zsh .ipynb
    .jsx .kts .tsx
"""
_SCRIPT_SUFFIXES = frozenset(_SCRIPTS.split())
_RUN_BY_TOOLS = ("makefile", "dockerfile", "justfile", "package.json", "hooks.json", ".mcp.json")
_PROSE_SUFFIXES = (".md", ".txt", ".rst")
_TEXT_SUFFIXES = (*_PROSE_SUFFIXES, ".csv", ".html", ".json", ".xml", ".xsd", ".yaml", ".yml")


def is_script(path: str, head: bytes | None) -> bool:
    """`head` is None when the content could not be read."""
    *folders, name = path.lower().split("/")
    if head == b"":
        return False
    if posixpath.splitext(name)[1] in _SCRIPT_SUFFIXES or name in _RUN_BY_TOOLS:
        return True
    among_scripts = not {"scripts", "bin", "hooks"}.isdisjoint(folders)
    return (head or b"").startswith(b"#!") or (among_scripts and not is_data(path))


def is_data(path: str) -> bool:
    """Whether the name is that of a page or of data, which nobody runs."""
    return has_text_name(path) or path.lower().endswith(".png")


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_SUFFIXES) or may_be_licence(path)


def has_text_name(path: str) -> bool:
    return path.lower().endswith(_TEXT_SUFFIXES) or may_be_licence(path)


def may_be_licence(path: str) -> bool:
    """Wider than what is read as a licence: a reviewer should see `license.json` change, too."""
    is_code = posixpath.splitext(path.lower())[1] in _SCRIPT_SUFFIXES
    return has_licence_name(path) and not is_code


# JOINED review.reading:
# A file's bytes as an agent would read them. No stray byte may hide text from the review.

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
    """`as_text` in chunks, so that searching a large file needs no second copy of it."""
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


MAX_SHOWN = 8 * MIB


def file_changes(
    old: Side, new: Side, renames: Mapping[str, str], *, diffs: bool
) -> Iterator[FileChange]:
    """`renames` has the old path of each file that moved unchanged."""
    moved_to = {before: after for after, before in renames.items()}
    for kind, path in old.listing.differences(new.listing):
        notes = []
        is_executable = path in new.listing.executable
        if kind != "missing" and (path in old.listing.executable) != is_executable:
            notes.append("executable" if is_executable else "no longer executable")
        lines: tuple[str, ...] = ()
        if path in renames:
            notes.append(f"renamed from {renames[path]}")
        elif path in moved_to:
            notes.append(f"renamed to {moved_to[path]}")
        elif kind != "mode" and path in (old if kind == "missing" else new).private:
            notes.append(PRIVATE)
        elif diffs and kind != "mode":
            note, lines = _diff(path, read_versions(old, new, path))
            if note:
                notes.append(note)
        yield FileChange(path, "removed" if kind == "missing" else kind, ", ".join(notes), lines)


def _diff(path: str, edit: Edit) -> tuple[str, tuple[str, ...]]:
    old, new = edit.old, edit.new
    if new is None or (old is None and not new):
        return NOT_READ, ()
    if not is_text(path, new or old or b""):
        return _diff_of_binary(old, new)
    if old is not None and not is_text(path, old):
        old = None
    if len(old or b"") + len(new) > MAX_SHOWN:
        return TOO_LARGE, ()
    before, after = as_text(old or b""), as_text(new)
    hunks = tuple(unified_diff(_lines(before), _lines(after), edit.lines_before))
    if old is None:
        return "shown whole, as the old text could not be read", hunks
    if not (old and new):
        return "", hunks
    was, now = _form(old, before), _form(new, after)
    if changed := [aspect for aspect in was if was[aspect] != now[aspect]]:
        return f"{' and '.join(changed)} changed", hunks
    return ("", hunks) if hunks else ("encoding changed", ())


def _diff_of_binary(old: bytes | None, new: bytes) -> tuple[str, tuple[str, ...]]:
    """Of the text in it, which an agent that opens the file can read."""
    after = text_in_binary(new)
    if sum(map(len, after)) > MAX_SHOWN:
        return TOO_LARGE, ()
    before = text_in_binary(old) if old and after else []
    hunks = tuple(unified_diff(before, after, 0))
    return "binary, with this text" if hunks else "binary", hunks


def _form(data: bytes, text: str) -> dict[str, object]:
    """What the lines of a diff leave out."""
    return {
        "BOM": (data.startswith(codecs.BOM_UTF8), data.startswith(codecs.BOM_UTF16_LE)),
        "line ends": _is_crlf(text),
        "final newline": text.endswith("\n"),
    }


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _lines(text: str) -> list[str]:
    """Split at the file's own line ends. Any other separator stays in its line, to be spelt out."""
    end = "\r\n" if _is_crlf(text) else "\n"
    return text.removesuffix(end).split(end) if text else []
