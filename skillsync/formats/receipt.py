"""`.skillsync.json`: what skillsync wrote into a folder, and so what is safe to replace."""

import json
from contextlib import suppress
from typing import Literal, NamedTuple, TypeAlias

from skillsync.content.installed import Installed
from skillsync.content.listing import Listing
from skillsync.content.paths import RECEIPT_FILE
from skillsync.formats.entry import Entry

VERSION = 1

Writer: TypeAlias = Literal["install", "pull"]


class Receipt(NamedTuple):
    by: str
    listing: Listing
    source: str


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
        "files": dict(sorted(entry.listing.files.items())),
    }
    return json.dumps(fields).encode() + b"\n"


def unhashed_paths(name: str, entry: Entry, found: Installed) -> list[str]:
    """The files in a copy of a locked skill whose bytes do not follow from the lock."""
    is_odd = found.receipt not in (b"", render_receipt(name, entry))
    return sorted([*found.unhashed, *([RECEIPT_FILE] if is_odd else [])])


def parse_receipt(data: bytes, folder: str) -> Receipt | None:
    """None unless this is a sound receipt for a folder of this name. A copy is the user's."""
    with suppress(ValueError, RecursionError, TypeError):
        match fields := json.loads(data):
            case {
                "version": 1,
                "name": str(name),
                "by": "install" | "pull" as by,
                "executable": list(executable),
                "files": dict(files),
            } if name == folder:
                return Receipt(by, Listing(files, frozenset(executable)), str(fields.get("source")))
    return None
