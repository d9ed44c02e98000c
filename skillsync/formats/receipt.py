"""`.skillsync.json`: what skillsync wrote into a folder, and so what is safe to replace."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from skillsync.content.folder import MAX_RECEIPT, Installed
from skillsync.content.paths import RECEIPT_FILE, normalize_disk_name
from skillsync.content.tree import Listing
from skillsync.formats.entry import LockEntry

VERSION = 1

Writer: TypeAlias = Literal["install", "pull"]


class Receipt(NamedTuple):
    by: str  # the command that wrote it: see `Writer`
    listing: Listing
    source: str
    keep: tuple[str, ...]
    is_conflicted: bool  # the file has merge conflict markers, and this is its first side


def render_receipt(name: str, entry: LockEntry, by: Writer = "install") -> bytes:
    fields: dict[str, object] = {"version": VERSION, "name": name, "by": by}
    if by == "pull":
        fields["source"] = str(entry.source)
        fields["revision"] = entry.revision
    # The description and tools are here so that a lock which changes only them is checked again.
    fields["description"] = entry.content.description
    fields["allowed-tools"] = entry.content.allowed_tools
    fields["executable"] = sorted(entry.listing.executable)
    if entry.overrides.keep:
        fields["keep"] = entry.overrides.keep
    fields["files"] = dict(sorted(entry.written.files.items()))
    return json.dumps(fields).encode() + b"\n"


def is_receipt_of(data: bytes, name: str, entry: LockEntry, by: Writer = "install") -> bool:
    """Whether a file has the data of this receipt and no more, however a formatter laid it out."""
    expected = render_receipt(name, entry, by)
    if data == expected:
        return True
    if len(data) >= MAX_RECEIPT:  # the rest was not read
        return False
    with suppress(ValueError, RecursionError):
        return _canonical(data) == _canonical(expected)
    return False


def has_conflict(data: bytes) -> bool:
    return data.startswith(b"<<<<<<<") or b"\n<<<<<<<" in data


def unhashed_paths(name: str, entry: LockEntry, found: Installed) -> list[str]:
    """Return the files in a copy of a locked skill whose content the lock does not determine."""
    paths = list(found.unhashed)
    if found.receipt and not is_receipt_of(found.receipt, name, entry):
        paths.append(RECEIPT_FILE)
    return sorted(paths)


def parse_receipt(data: bytes, folder: str) -> Receipt | None:
    """Return None unless it is a valid receipt for a folder of this name.

    So a skill that the user has copied to another name is the user's own.
    """
    is_conflicted = has_conflict(data)
    if is_conflicted:
        data = _first_side(data)
    with suppress(ValueError, RecursionError, TypeError):
        fields = json.loads(data)
        match fields:
            case {
                "version": 1,
                "name": str(name),
                "by": "install" | "pull" as by,
                "executable": list(executable),
                "files": dict(files),
            } if name == folder:
                listing = Listing(files, frozenset(executable))
                keep = tuple(fields.get("keep", ()))
                # This raises unless every one of them is valid text.
                "".join([*files, *files.values(), *executable, *keep]).encode()
                return Receipt(by, listing, str(fields.get("source")), keep, is_conflicted)
    return None


def is_damaged(found: Installed) -> bool:
    """Whether a folder has a receipt that is invalid under any name, as after a power cut."""
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        return parse_receipt(found.receipt, json.loads(found.receipt)["name"]) is None
    return found.has_receipt


def read_receipt(folder: Path) -> Receipt | None:
    file = folder / RECEIPT_FILE
    if not file.is_file():
        return None
    with file.open("rb") as opened:
        data = opened.read(min(file.stat().st_size, MAX_RECEIPT))
    return parse_receipt(data, normalize_disk_name(folder.resolve().name))


def read_kept_paths(folder: Path) -> tuple[str, ...]:
    """Return the receipt's kept paths, for readers without a lock. Checks must use the lock."""
    receipt = read_receipt(folder)
    return receipt.keep if receipt else ()


def _canonical(data: bytes) -> str:
    """Spell JSON in one way. Raises `ValueError` for a repeated key, which could hide any text."""

    def without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
        fields = dict(pairs)
        if len(fields) < len(pairs):
            raise ValueError
        return fields

    fields = json.loads(data.decode("utf-8-sig"), object_pairs_hook=without_repeats)
    return json.dumps(fields, sort_keys=True)


def _first_side(data: bytes) -> bytes:
    """We write one line. Once a formatter has split it, a receipt can have several conflicts."""
    lines, is_kept = [], True
    for line in data.splitlines():
        if re.match(rb"<{7}|\|{7}|={7}|>{7}", line):
            is_kept = line.startswith((b"<", b">"))
        elif is_kept:
            lines.append(line)
    return b"\n".join(lines)
