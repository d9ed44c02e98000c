"""Undoes what commit hooks and editors do to a patch's white space.

They trim the ends of lines, and add or remove line breaks at the end of the file. Most of that can
be put back from the diff's own structure. For the rest, which is white space at the end of a line
of the skill itself, a patch that we write ends with notes. `git apply` skips them.
"""

import io
import json
import re
from contextlib import suppress

from skillsync.patches.parse import BINARY_HEADER, HUNK_HEADER, comment_of

_NOTES_HEADER = "# These lines of the diff end in white space. If it is trimmed, it is put back.\n"
_NOTE = re.compile(rb'# ([1-9]\d{0,8}): (".*")\n')
_BLANK_LINES = (b"\n", b"\r\n")
_MAX_LOST_LINES = 100  # of blank context, at the end of the file


def render_notes(diff: str) -> str:
    """Return notes for the lines that could not be restored without one. Most diffs need none."""
    lines = diff.split("\n")
    trimmed = "\n".join(line.rstrip() for line in lines)
    restored = restore_whitespace(trimmed.encode()).decode().split("\n")
    notes = []
    for number, (line, without_note) in enumerate(zip(lines, restored, strict=True), 1):
        if line != without_note:
            notes.append(f"# {number}: {json.dumps(line)}\n")
    return "".join([_NOTES_HEADER, *notes]) if notes else ""


def restore_whitespace(text: bytes) -> bytes:
    """Return a patch in the form that git writes, with no white space after a line of comment."""
    comment = comment_of(text)
    lines = _restore_structure(io.BytesIO(text[len(comment) :].rstrip(b"\n") + b"\n").readlines())
    _apply_notes(lines)
    return b"".join([*map(_trimmed, io.BytesIO(comment)), *lines])


def _restore_structure(lines: list[bytes]) -> list[bytes]:
    restored = []
    old_left = new_left = 0  # the lines that the current hunk still has on each side
    is_in_binary = ends_in_binary = False
    for line in lines:
        if old_left > 0 or new_left > 0:
            old_left -= not line.startswith((b"+", b"\\"))
            new_left -= not line.startswith((b"-", b"\\"))
            restored.append(b" " + line if line in _BLANK_LINES else line)
            continue
        line = _trimmed(line)
        if header := HUNK_HEADER.match(line):
            old_left, new_left = int(header[2] or 1), int(header[3] or 1)
        elif line.startswith((b"--- ", b"+++ ")) and b" " in line[4:] and b"\t" not in line:
            line = line[:-1] + b"\t\n"  # it ends a name that has a space
        elif BINARY_HEADER.fullmatch(line) or line == b"\n":
            is_in_binary = line != b"\n"
        if line != b"\n":
            ends_in_binary = is_in_binary
        restored.append(line)

    if 0 < old_left == new_left <= _MAX_LOST_LINES:
        return restored + [b" \n"] * old_left
    while restored and restored[-1] == b"\n":
        restored.pop()
    return [*restored, b"\n"] if ends_in_binary else restored


def _apply_notes(lines: list[bytes]) -> None:
    """A note is ignored if an edit by hand has changed or moved its line."""
    untrimmed = set(lines)
    for note in filter(None, map(_NOTE.fullmatch, list(lines))):
        index = int(note[1]) - 1
        with suppress(ValueError, IndexError):
            noted = json.loads(note[2])
            line = f"{noted}\n".encode()
            is_its_line = lines[index].decode().rstrip() == noted.rstrip()
            if is_its_line and "\n" not in noted and line not in untrimmed:
                lines[index] = line


def _trimmed(line: bytes) -> bytes:
    return line.rstrip() + b"\n"
