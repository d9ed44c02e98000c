"""Which entry a download showed to be right, so that the next run need not download it again."""

import hashlib
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path

from skillsync.formats.entry import Entry


class Evidence(Enum):
    NONE = auto()
    AGREES = auto()
    DIFFERS = auto()


class Confirmations:
    """One small file for each pin and best revision. A lost or damaged one costs a download."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._has_folder = False

    def record(self, entry: Entry, best_revision: str) -> None:
        """Note that `entry` is right while its source's best revision is this one."""
        if not best_revision:
            return
        with suppress(OSError):
            if not self._has_folder:
                self.folder.mkdir(parents=True, exist_ok=True)
                self._has_folder = True
            self._file(entry, best_revision).write_bytes(_fingerprint(entry))

    def look_up(self, entry: Entry, best_revision: str) -> Evidence:
        try:
            recorded = self._file(entry, best_revision).read_bytes()
        except OSError:
            return Evidence.NONE
        return Evidence.AGREES if recorded == _fingerprint(entry) else Evidence.DIFFERS

    def _file(self, entry: Entry, best_revision: str) -> Path:
        key = _hash(entry.source.identity, entry.requested, entry.revision, best_revision)
        return self.folder / key


def _fingerprint(entry: Entry) -> bytes:
    content = entry.upstream.content, sorted(entry.upstream.executable)
    claims = entry.published, entry.archive, entry.description, entry.allowed_tools, entry.tag
    return _hash(content, claims).encode()


def _hash(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()
