"""`.skillsync.json`: what skillsync wrote into a folder, and so what is safe to replace."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

from skillsync.content.folder import MAX_RECEIPT, Installed
from skillsync.content.paths import RECEIPT_FILE, usual_spelling
from skillsync.content.tree import Listing
from skillsync.formats.entry import Entry

VERSION = 1

Writer: TypeAlias = Literal["install", "pull"]


class Receipt(NamedTuple):
    by: str
    listing: Listing
    source: str
    keep: tuple[str, ...]
    is_conflicted: bool  # git could not merge two, and this is the first of them


def render_receipt(name: str, entry: Entry, by: Writer = "install") -> bytes:
    # The description and tools are here so that a lock which changes only them is checked again.
    fields = {
        "version": VERSION,
        "name": name,
        "by": by,
        **({"source": str(entry.source), "revision": entry.revision} if by == "pull" else {}),
        "description": entry.description,
        "allowed-tools": entry.allowed_tools,
        "executable": sorted(entry.listing.executable),
        **({"keep": entry.keep} if entry.keep else {}),
        "files": dict(sorted(entry.written.files.items())),
    }
    return json.dumps(fields).encode() + b"\n"


def unhashed_paths(name: str, entry: Entry, found: Installed) -> list[str]:
    """The files in a copy of a locked skill whose bytes do not follow from the lock."""
    is_odd = found.receipt not in (b"", render_receipt(name, entry))
    return sorted([*found.unhashed, *([RECEIPT_FILE] if is_odd else [])])


def parse_receipt(data: bytes, folder: str) -> Receipt | None:
    """None unless this is a sound receipt for a folder of this name. A copy is the user's."""
    is_conflicted = data.startswith(b"<<<<<<<")
    if is_conflicted:  # a receipt is one line
        data = data.partition(b"\n")[2].partition(b"\n")[0]
    with suppress(ValueError, RecursionError, TypeError):
        match fields := json.loads(data):
            case {
                "version": 1,
                "name": str(name),
                "by": "install" | "pull" as by,
                "executable": list(executable),
                "files": dict(files),
            } if name == folder:
                listing, keep = Listing(files, frozenset(executable)), tuple(fields.get("keep", ()))
                "".join([*files, *files.values(), *executable, *keep]).encode()  # all must be text
                return Receipt(by, listing, str(fields.get("source")), keep, is_conflicted)
    return None


def is_damaged(found: Installed) -> bool:
    """Whether a folder has a receipt that is sound for no folder, as a power cut can leave."""
    with suppress(ValueError, RecursionError, TypeError, KeyError):
        return parse_receipt(found.receipt, json.loads(found.receipt)["name"]) is None
    return found.has_receipt


def read_receipt(folder: Path) -> Receipt | None:
    file = folder / RECEIPT_FILE
    if not file.is_file():
        return None
    with file.open("rb") as opened:
        data = opened.read(min(file.stat().st_size, MAX_RECEIPT))
    return parse_receipt(data, usual_spelling(folder.resolve().name))


def read_kept_paths(folder: Path) -> tuple[str, ...]:
    """For readers that have no lock. A check must go by the lock instead."""
    receipt = read_receipt(folder)
    return receipt.keep if receipt else ()
