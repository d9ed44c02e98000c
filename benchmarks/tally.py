"""What the servers see while a command runs."""

import threading
from collections import Counter

CONNECTIONS, BYTES = "connections", "bytes"  # counted by the link, in both directions
REQUESTS = "requests"
DOWNLOADS = "downloads"  # requests for content: a git fetch, or a reply that holds a skill's zip


class Tally:
    """Any thread may add. A server adds before it replies, so no count arrives late."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def add(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self._counts[name] += amount

    def take(self) -> Counter[str]:
        """The counts since the last call."""
        with self._lock:
            counts, self._counts = self._counts, Counter()
        return counts
