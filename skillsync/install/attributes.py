"""Writes a target's `.gitattributes`, so that `core.autocrlf` and filters change no skill.

It lists each file that skillsync installed, and no other. The user's own files thus keep the
project's rules, such as git-crypt's. Lines that the user added to it are preserved.
"""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from skillsync.content.folder import is_link
from skillsync.content.paths import RECEIPT_FILE, usual_spelling
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import read_receipt
from skillsync.git.clones import attribute_pattern
from skillsync.install.plan import Step

ATTRIBUTES_FILE = ".gitattributes"

_VERBATIM = b" -text -filter -ident"
_BLANKET_RULE = b"*" + _VERBATIM  # earlier releases wrote this in place of a list of files
_HEADER = (
    b"# Written by skillsync, so that git changes no byte of the files that it installed.",
    b"/.gitattributes -text merge=union",
)


def read_attributes(target: Path) -> bytes | None:
    """Return the target's `.gitattributes` if skillsync wrote any of it, or else None."""
    file = target / ATTRIBUTES_FILE
    if is_link(file) or not file.is_file():
        return None
    text = file.read_bytes()
    return None if {_BLANKET_RULE, *_HEADER}.isdisjoint(_lines(text)) else text


def has_blanket_rule(target: Path) -> bool:
    return _BLANKET_RULE in _lines(read_attributes(target) or b"")


def hides_a_filter(target: Path) -> bool:
    """Whether the blanket rule overrides a filter, such as git-crypt, that is set above it."""
    if not has_blanket_rule(target):
        return False
    for folder in target.parents:
        file = folder / ATTRIBUTES_FILE
        if file.is_file() and b"filter=" in file.read_bytes():
            return True
    return False


def render_attributes(old: bytes, target: Path, steps: Iterable[Step]) -> bytes:
    """Render the file for the target as it will be after `steps`.

    The files of a folder that has no step are taken from its receipt.
    """
    changing = {step.name: step.entry for step in steps}
    files = {name: entry.written.files for name, entry in changing.items() if entry}
    folders = os.scandir(target) if target.is_dir() else ()
    for folder in folders:
        name = usual_spelling(folder.name)
        if name in changing or is_link(folder) or not folder.is_dir():
            continue
        if receipt := read_receipt(Path(folder)):
            files[name] = receipt.listing.files

    user_lines = [line for line in _lines(old) if not _is_generated(line)]
    user_text = b"\n".join(user_lines).strip(b"\n")
    generated = b"\n".join(_generated_lines(files)) + b"\n"
    return user_text + b"\n\n" + generated if user_text else generated


def follows_from(lock: Lock, text: bytes) -> bool:
    """Whether every line of a `.gitattributes` is one that this lock would generate."""
    known = _generated_lines({name: entry.written.files for name, entry in lock.items()})
    return set(_lines(text)) <= {b"", *known}


def _generated_lines(files: Mapping[str, Iterable[str]]) -> list[bytes]:
    """Return the lines for each skill's files. Blank lines let git merge changes to two skills."""
    lines = list(_HEADER)
    for name in sorted(files):
        lines.append(b"")
        for path in (RECEIPT_FILE, *sorted(files[name])):
            lines.append(os.fsencode(attribute_pattern(f"{name}/{path}")) + _VERBATIM)
    return lines


def _is_generated(line: bytes) -> bool:
    is_for_a_file = line.startswith((b"/", b'"/')) and line.endswith(_VERBATIM)
    return line in (_BLANKET_RULE, *_HEADER) or (is_for_a_file and b"*" not in line)


def _lines(text: bytes) -> list[bytes]:
    return text.removeprefix(b"\xef\xbb\xbf").splitlines()
