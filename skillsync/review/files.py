"""How a review reads a skill's files: what type each is, what text it holds, and its diff.

A file is read as an agent would read it, so invalid bytes must never hide text from the review.
Files may be large, so they stay on disk until needed and are searched in blocks.
"""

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
from skillsync.content.paths import is_skill_file
from skillsync.content.secrets import HEAD_SIZE, is_secret
from skillsync.content.tree import Listing
from skillsync.errors import ContentError
from skillsync.formats.entry import LockEntry
from skillsync.limits import KIB, MIB
from skillsync.patches.render import unified_diff
from skillsync.review.model import NOT_READ, PRIVATE, TOO_LARGE, FileChange

MAX_SHOWN = 8 * MIB  # of a file's old and new text together

_SCRIPTS = """
    .applescript .awk .bash .bat .cjs .cmd .command .cts .dll .exe .fish .jar .js .ksh .lua .mjs
    .mts .php .pl .ps1 .psm1 .pth .py .pyc .pyw .r .rb .sh .so .tcl .ts .vbs .wasm .zsh .ipynb
    .jsx .kts .tsx
"""
_SCRIPT_SUFFIXES = frozenset(_SCRIPTS.split())
_RUN_BY_TOOLS = ("makefile", "dockerfile", "justfile", "package.json", "hooks.json", ".mcp.json")
_PROSE_SUFFIXES = (".md", ".txt", ".rst")
_TEXT_SUFFIXES = (*_PROSE_SUFFIXES, ".csv", ".html", ".json", ".xml", ".xsd", ".yaml", ".yml")

_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_MARGIN = 64 * KIB  # of unchanged bytes, kept around the changed part of a large file
_SAMPLE_SIZE = 64 * KIB  # for telling text from binary
_TO_ASCII = bytes(range(128)) + b"?" * 128
# A shell command continues after a backslash or a pipe, so a block must not end there.
_END_OF_COMMAND = re.compile(rb"(?<![\\|])(?<![\\|]\r)\n")

# For finding the text in a binary file.
_INVALID = "\ufffd"
_INVALID_RUN = re.compile(f"[\x7f{_INVALID}]+")
_CONTROLS_TO_INVALID = bytes(
    255 if byte < 32 and byte not in b"\t\n\r" else byte for byte in range(256)
)
_MAX_SHOWN_WHOLE = 2 * KIB  # characters
# 20 valid characters in a row, or ten words with invalid bytes between. Both are rare by chance.
_PASSAGE = re.compile(f"[^{_INVALID}]{{20,}}|(?:[A-Z]?[a-z ,.]++{_INVALID}){{10}}[^\n]{{0,200}}")
_PASSAGE_CONTEXT = 60  # characters

Blob: TypeAlias = bytes | Path  # a file's content, or where to read it
Fields: TypeAlias = Mapping[str, Value]  # parsed front matter, or a YAML file


@dataclass(frozen=True)
class Side:
    """The old or the new version of a skill."""

    listing: Listing
    blobs: Mapping[str, Blob]  # lacks the files that could not be read, and the private ones
    entry: LockEntry | None = None  # None for content outside the lock
    private: frozenset[str] = frozenset()

    def hiding(self, private: Set[str]) -> "Side":
        """Return this side with some files marked private, and their content removed."""
        private = self.listing.files.keys() & private
        if not private:
            return self
        blobs = {path: blob for path, blob in self.blobs.items() if path not in private}
        return replace(self, blobs=blobs, private=self.private.union(private))

    def read(self, path: str, limit: int = -1) -> bytes | None:
        """Return b"" for a file that this side lacks, and None for one that could not be read."""
        if path not in self.listing.files:
            return b""
        if path not in self.blobs:
            return None
        with _open(self.blobs[path]) as file:
            return file.read(limit)

    def head(self, path: str) -> bytes | None:
        return self.read(path, 80)

    def chunks(self, path: str) -> Iterator[bytes]:
        """Yield a readable file about a MiB at a time, in whole lines."""
        with _open(self.blobs[path]) as file:
            while chunk := file.read(MIB) + file.readline(MIB):
                yield chunk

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


ABSENT = Side(Listing({}), {})  # the old side of a new skill, or the new side of a removed one


class FileVersions(NamedTuple):
    """A file's old and new content, each as from `Side.read`."""

    old: bytes | None
    new: bytes | None
    skipped_lines: int = 0  # unchanged lines that were left out at the start

    @property
    def size(self) -> int:
        return max(len(self.old or b""), len(self.new or b""))


def file_changes(
    old: Side, new: Side, renames: Mapping[str, str], *, diffs: bool
) -> Iterator[FileChange]:
    """Describe each file that differs. `renames` maps new paths to old ones."""
    renamed_to = {old_path: new_path for new_path, old_path in renames.items()}
    for kind, path in old.listing.differences(new.listing):
        is_removed = kind == "missing"
        is_executable = path in new.listing.executable
        notes = []
        if not is_removed and (path in old.listing.executable) != is_executable:
            notes.append("executable" if is_executable else "no longer executable")
        hunks: tuple[str, ...] = ()
        if path in renames:
            notes.append(f"renamed from {renames[path]}")
        elif path in renamed_to:
            notes.append(f"renamed to {renamed_to[path]}")
        elif kind != "mode" and path in (old.private if is_removed else new.private):
            notes.append(PRIVATE)
        elif diffs and kind != "mode":
            note, hunks = _diff(path, read_versions(old, new, path))
            if note:
                notes.append(note)
        yield FileChange(path, "removed" if kind == "missing" else kind, ", ".join(notes), hunks)


def read_versions(old: Side, new: Side, path: str) -> FileVersions:
    """Read both versions of a file. Of a large one, read only the part that differs."""
    # A SKILL.md is read whole: its front matter and code fences decide what later lines mean.
    if path in old.blobs and path in new.blobs and not is_skill_file(path):
        with _open(old.blobs[path]) as old_file, _open(new.blobs[path]) as new_file:
            is_large = min(_size(old_file), _size(new_file)) > MIB
            if is_large and new_file.read(2) not in _UTF16_MARKS:
                return _differing_part(old_file, new_file)
    return FileVersions(old.read(path), new.read(path))


def is_script(path: str, head: bytes | None) -> bool:
    """Judge by the path and first bytes. `head` is None when the content could not be read."""
    *folders, name = path.lower().split("/")
    if head == b"":
        return False
    if posixpath.splitext(name)[1] in _SCRIPT_SUFFIXES or name in _RUN_BY_TOOLS:
        return True
    is_in_script_folder = any(folder in ("scripts", "bin", "hooks") for folder in folders)
    return (head or b"").startswith(b"#!") or (is_in_script_folder and not is_data(path))


def is_data(path: str) -> bool:
    """Return whether the name is that of a document or data file, which nobody runs."""
    return has_text_name(path) or path.lower().endswith(".png")


def is_prose(path: str) -> bool:
    return path.lower().endswith(_PROSE_SUFFIXES) or may_be_licence(path)


def has_text_name(path: str) -> bool:
    return path.lower().endswith(_TEXT_SUFFIXES) or may_be_licence(path)


def may_be_licence(path: str) -> bool:
    """Match more names than licence detection does: a change to `license.json` matters too."""
    is_code = posixpath.splitext(path.lower())[1] in _SCRIPT_SUFFIXES
    return has_licence_name(path) and not is_code


def is_text(path: str, data: bytes) -> bool:
    """A file is text if it is named or starts like text, or at most a tenth of it is invalid."""
    if has_text_name(path) or data.startswith(_UTF16_MARKS):
        return True
    head = data[:80]
    # Cutting at 80 bytes can split a character, which leaves up to three invalid bytes.
    if b"\0" not in head and (is_script(path, head) or _count_invalid_bytes(head) <= 3):
        return True
    sample = data[:_SAMPLE_SIZE]
    return _count_invalid_bytes(sample) * 10 <= len(sample)


def is_plain_utf8(data: bytes) -> bool:
    return b"\0" not in data and not any(map(_count_invalid_bytes, _blocks(data)))


def as_text(data: bytes) -> str:
    """Decode a file as UTF-8, which is how agents read it whatever its BOM says.

    PowerShell also runs UTF-16, so a UTF-16 file gives the lines of both decodings.
    """
    if not (data.startswith(_UTF16_MARKS) and b"\0" in data):
        return data.decode("utf-8-sig", "replace")
    as_utf16 = data.decode("utf-16", "replace")
    high_bytes = data[3::2] if data.startswith(codecs.BOM_UTF16_LE) else data[2::2]
    if len(data) % 2 == 0 and not any(high_bytes):
        return as_utf16  # every second byte is NUL, so both decodings give the same lines
    as_utf8 = data[2:].replace(b"\0", b"").decode(errors="replace")
    utf16_lines = set(as_utf16.split("\n"))
    other_lines = [line for line in as_utf8.split("\n") if line not in utf16_lines]
    return "\n".join([as_utf16, *other_lines])


def text_blocks(data: bytes) -> Iterator[str]:
    """Like `as_text`, but in blocks, so that searching a large file needs no second copy of it."""
    if data.startswith(_UTF16_MARKS):
        return iter([as_text(data)])
    return map(as_text, _blocks(data))


def ascii_blocks(data: bytes) -> Iterator[str]:
    """Decode a binary file as ASCII, for searching. UTF-8 would take many times as long."""
    return (block.translate(_TO_ASCII).decode() for block in _blocks(data))


def _open(blob: Blob) -> BinaryIO:
    return io.BytesIO(blob) if isinstance(blob, bytes) else blob.open("rb")


def _size(file: BinaryIO) -> int:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    return size


def _read_at(file: BinaryIO, offset: int, size: int) -> bytes:
    file.seek(offset)
    return file.read(size)


def _differing_part(old: BinaryIO, new: BinaryIO) -> FileVersions:
    """Skip the common prefix and suffix, except for a margin. Cut at line ends where possible."""
    old_size, new_size = _size(old), _size(new)
    shorter = min(old_size, new_size)

    prefix = skipped_lines = 0
    while prefix + 2 * _MARGIN <= shorter:
        window = _read_at(old, prefix, 2 * _MARGIN)
        if window != _read_at(new, prefix, 2 * _MARGIN):
            break
        step = window.rfind(b"\n", _MARGIN // 2, _MARGIN) + 1 or _MARGIN
        skipped_lines += window.count(b"\n", 0, step)
        prefix += step

    suffix = 0
    while prefix + suffix + 2 * _MARGIN <= shorter:
        window = _read_at(old, old_size - suffix - 2 * _MARGIN, 2 * _MARGIN)
        if window != _read_at(new, new_size - suffix - 2 * _MARGIN, 2 * _MARGIN):
            break
        kept = window.find(b"\n", _MARGIN, _MARGIN * 3 // 2) + 1 or _MARGIN
        suffix += len(window) - kept

    return FileVersions(
        _read_at(old, prefix, old_size - suffix - prefix),
        _read_at(new, prefix, new_size - suffix - prefix),
        skipped_lines,
    )


def _count_invalid_bytes(data: bytes) -> int:
    """Count the bytes that are NUL or not UTF-8."""
    if data.isascii():
        return data.count(0)
    return data.count(0) + len(data) - len(data.decode(errors="ignore").encode())


def _blocks(data: bytes) -> Iterator[bytes]:
    """Split data into blocks of about a MiB, never within a shell command."""
    start = 0
    while start < len(data):
        boundary = _END_OF_COMMAND.search(data, start + MIB)
        end = boundary.end() if boundary else len(data)
        yield data[start:end]
        start = end


def _diff(path: str, versions: FileVersions) -> tuple[str, tuple[str, ...]]:
    """Return a note on the file, which may be empty, and the lines of its unified diff."""
    old, new = versions.old, versions.new
    if new is None or (old is None and not new):
        return NOT_READ, ()
    if not is_text(path, new or old or b""):
        return _diff_binary(old, new)
    if old is not None and not is_text(path, old):
        old = None
    if len(old or b"") + len(new) > MAX_SHOWN:
        return TOO_LARGE, ()
    old_text, new_text = as_text(old or b""), as_text(new)
    hunks = tuple(unified_diff(_lines(old_text), _lines(new_text), versions.skipped_lines))
    if old is None:
        return "shown whole, as the old text could not be read", hunks
    if not (old and new):
        return "", hunks
    old_format, new_format = _text_format(old, old_text), _text_format(new, new_text)
    changed = [aspect for aspect in old_format if old_format[aspect] != new_format[aspect]]
    if changed:
        return f"{' and '.join(changed)} changed", hunks
    return ("", hunks) if hunks else ("encoding changed", ())


def _diff_binary(old: bytes | None, new: bytes) -> tuple[str, tuple[str, ...]]:
    """Diff the text in a binary file, since an agent that opens the file can read that text."""
    new_lines = _text_in_binary(new)
    if sum(map(len, new_lines)) > MAX_SHOWN:
        return TOO_LARGE, ()
    old_lines = _text_in_binary(old) if old and new_lines else []
    hunks = tuple(unified_diff(old_lines, new_lines, 0))
    return "binary, with this text" if hunks else "binary", hunks


def _text_in_binary(data: bytes) -> list[str]:
    """Return all that decodes if that is short, and otherwise the passages that look like text.

    NULs are dropped, which also makes the Latin letters of UTF-16 and UTF-32 readable.
    """
    passages = []
    for block in _blocks(data):
        decoded = block.translate(_CONTROLS_TO_INVALID, b"\0").decode(errors="replace")
        text = _INVALID_RUN.sub(_INVALID, decoded)
        passages += [text] if len(text) <= _MAX_SHOWN_WHOLE else _find_passages(text)
    lines = []
    for passage in passages:
        lines += [line.strip(f"{_INVALID}\r") for line in passage.split("\n")]
    return [line for line in lines if line.strip()]


def _find_passages(text: str) -> list[str]:
    """Include some context, which may be the rest of a sentence, and join nearby passages."""
    spans: list[tuple[int, int]] = []
    for match in _PASSAGE.finditer(text):
        start, end = match.span()
        if _INVALID in match[0]:
            start = max(0, start - _PASSAGE_CONTEXT)
        if spans and start <= spans[-1][1] + _PASSAGE_CONTEXT:
            start = spans.pop()[0]
        spans.append((start, end))
    return [text[start:end] for start, end in spans]


def _text_format(data: bytes, text: str) -> dict[str, object]:
    """Return the properties of a text file that a line diff does not show."""
    return {
        "BOM": [data.startswith(mark) for mark in (codecs.BOM_UTF8, *_UTF16_MARKS)],
        "line ends": _is_crlf(text),
        "final newline": text.endswith("\n"),
    }


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _lines(text: str) -> list[str]:
    """Split at the file's own line ends. Any other separator stays, and is escaped when shown."""
    line_end = "\r\n" if _is_crlf(text) else "\n"
    return text.removesuffix(line_end).split(line_end) if text else []
