"""Decides whether to repeat a failed request, and how long to wait first, for HTTP and for git."""

import random
import time

PASSING_STATUSES = (408, 429, 500, 502, 503, 504)

_MAX_FAILURES = 5
_MAX_TOTAL_WAIT = 150  # seconds; quotas are per minute, and a big install needs several minutes


class Retries:
    """Counts the failures of one request."""

    def __init__(self) -> None:
        self._pauses: list[float] = []
        self._failures = 0

    def next_pause(self, status: int = 0, retry_after: float = 0) -> float | None:
        """Count a failure. Return the seconds to wait before the next try, or None to give up.

        A connection that broke has no `status`. A rate limit is bounded only by the total wait.
        """
        if status and status not in PASSING_STATUSES:
            return None
        if status != 429:
            self._failures += 1
        if self._failures == _MAX_FAILURES or sum(self._pauses) + retry_after > _MAX_TOTAL_WAIT:
            return None
        backoff: float = min(0.25 * 2 ** len(self._pauses), 15) * random.uniform(0.5, 1)
        self._pauses.append(max(retry_after, backoff))
        return self._pauses[-1]


def parse_retry_after(header: str) -> float:
    """Return the seconds that a `Retry-After` header asks for, or 0 if it cannot be read."""
    if header.strip().isdecimal():
        return float(header)
    from email.utils import mktime_tz, parsedate_tz  # slow to load

    try:
        date = parsedate_tz(header)
        return max(0, mktime_tz(date) - time.time()) if date else 0
    except (ValueError, OverflowError):
        return 0
