"""Which entry a download showed to be right, so that the next run need not download it again."""

import hashlib
from enum import Enum, auto
from pathlib import Path

from skillsync.formats.entry import Entry
from skillsync.store.notes import Notes

_READING = 2  # goes up when the same revision comes to give other content


class Evidence(Enum):
    NONE = auto()
    AGREES = auto()
    DIFFERS = auto()


class Confirmations:
    """One small file for each pin and best revision. A lost or damaged one costs a download."""

    def __init__(self, folder: Path) -> None:
        self.notes = Notes(folder)

    def record(self, entry: Entry, best_revision: str) -> None:
        """Note that `entry` is right while its source's best revision is this one."""
        if best_revision:
            self.notes.put(_key(entry, best_revision), _fingerprint(entry))

    def look_up(self, entry: Entry, best_revision: str) -> Evidence:
        recorded = self.notes.get(_key(entry, best_revision))
        if recorded is None:
            return Evidence.NONE
        return Evidence.AGREES if recorded == _fingerprint(entry) else Evidence.DIFFERS


def _key(entry: Entry, best_revision: str) -> object:
    pin = entry.source.identity, entry.requested, entry.revision
    return _READING, pin, entry.patch, best_revision


def _fingerprint(entry: Entry) -> str:
    content = entry.before_patch, entry.listing.content, sorted(entry.listing.executable)
    claims = entry.published, entry.archive, entry.description, entry.allowed_tools, entry.tag
    return hashlib.sha256(ascii((content, claims)).encode()).hexdigest()
