"""A target's `.gitattributes`, without which `core.autocrlf` or a filter would change a copy.

It names each file that skillsync wrote, and no other. A user's own files keep the project's rules,
such as git-crypt's, and the user's own lines in it stay.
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
_BLANKET_RULE = b"*" + _VERBATIM  # as earlier releases wrote it
_HEADER = (
    b"# Written by skillsync, so that git changes no byte of the files that it installed.",
    b"/.gitattributes -text merge=union",
)


def read_attributes(target: Path) -> bytes | None:
    """None unless there is one that skillsync wrote, or wrote a part of."""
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
    """For the target as it will be after its steps. The receipts tell of the other folders."""
    changing = {step.name: step.entry for step in steps}
    files = {name: entry.written.files for name, entry in changing.items() if entry}
    for folder in os.scandir(target) if target.is_dir() else ():
        name = usual_spelling(folder.name)
        if name not in changing and not is_link(folder) and folder.is_dir():
            receipt = read_receipt(Path(folder))
            files |= {name: receipt.listing.files} if receipt else {}
    own = b"\n".join(line for line in _lines(old) if not _is_ours(line)).strip(b"\n")
    return b"\n".join([*([own, b""] if own else []), *_our_lines(files), b""])


def follows_from(lock: Lock, text: bytes) -> bool:
    """Whether the file says nothing that the lock does not."""
    known = _our_lines({name: entry.written.files for name, entry in lock.items()})
    return set(_lines(text)) <= {b"", *known}


def _our_lines(files: Mapping[str, Iterable[str]]) -> list[bytes]:
    """The blank lines let git merge changes to two skills."""
    lines = list(_HEADER)
    for name in sorted(files):
        lines.append(b"")
        for path in (RECEIPT_FILE, *sorted(files[name])):
            lines.append(os.fsencode(attribute_pattern(f"{name}/{path}")) + _VERBATIM)
    return lines


def _is_ours(line: bytes) -> bool:
    is_for_a_file = line.startswith((b"/", b'"/')) and line.endswith(_VERBATIM)
    return line in (_BLANKET_RULE, *_HEADER) or (is_for_a_file and b"*" not in line)


def _lines(text: bytes) -> list[bytes]:
    return text.removeprefix(b"\xef\xbb\xbf").splitlines()
