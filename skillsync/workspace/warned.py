"""The warnings that this machine has already given about the state of a project."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress

from skillsync.settings import Settings
from skillsync.workspace.state import read_lines, state_file, write_lines
from skillsync.workspace.workspace import Workspace

_WARNED_FILE = "warned"


class Warned:
    """If the record cannot be read or written, a warning is just given again."""

    def __init__(self, workspace: Workspace, settings: Settings) -> None:
        self._file = state_file(workspace, settings, _WARNED_FILE)
        self._by_topic: dict[str, set[str]] = {}  # both as hashes
        with suppress(OSError):
            for line in read_lines(self._file):
                topic, _, warnings = line.partition(" ")
                self._by_topic[topic] = set(warnings.split())

    def only_new(self, topic: str, warnings: Sequence[str]) -> list[str]:
        """Record all that is true of a topic now. What has ended is new if it comes back."""
        key = _hash(topic)
        old, now = self._by_topic.pop(key, set()), set(map(_hash, warnings))
        if now:
            self._by_topic[key] = now
        if now != old:
            lines = [" ".join([key, *sorted(said)]) for key, said in self._by_topic.items()]
            with suppress(OSError):
                write_lines(self._file, lines)
        return [warning for warning in warnings if _hash(warning) not in old]


def _hash(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
