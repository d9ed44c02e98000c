"""Decides how long to wait before a request to GitHub is repeated, by GitHub's documented rules."""

import time
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from skillsync.cli.console import console

DEADLINE = 300  # seconds, for all of a step's requests and waits

_MAX_ATTEMPTS = 5
_SECONDARY_PAUSE = 60  # seconds, when a rate limit does not say how long it lasts
_TEMPORARY_STATUSES = (0, 408, 500, 502, 503, 504)

T = TypeVar("T")


class Failure(NamedTuple):
    """What GitHub said to a request that did not succeed."""

    status: int  # 0 if no whole reply arrived
    headers: Mapping[str, str]  # by their names in lower case
    message: str  # untrusted

    @property
    def status_text(self) -> str:
        return f"HTTP {self.status}" if self.status else "no reply"

    @property
    def is_rate_limit(self) -> bool:
        """REST answers 403 or 429 to too many requests, and GraphQL 200 or 403."""
        says_so = (
            "retry-after" in self.headers
            or self.headers.get("x-ratelimit-remaining") == "0"
            or "rate limit" in self.message.lower()
        )
        return self.status == 429 or (self.status in (200, 403) and says_so)

    def pause(self, attempt: int) -> float | None:
        """Return the seconds to wait after that attempt, from 1, or None if waiting is no use."""
        if not (self.is_rate_limit or self.status in _TEMPORARY_STATUSES):
            return None
        backoff = float(2 ** (attempt - 1))
        asked = []
        if "retry-after" in self.headers:
            asked.append(_parse_retry_after(self.headers["retry-after"]))
        if self.headers.get("x-ratelimit-remaining") == "0":
            asked.append(_seconds_until(self.headers.get("x-ratelimit-reset", "")))
        if known := [seconds for seconds in asked if seconds is not None]:
            return max(backoff, *known)
        return backoff * (_SECONDARY_PAUSE if self.is_rate_limit else 1)


class Retries:
    """One step's time for talking to GitHub."""

    def __init__(self) -> None:
        self._deadline = time.monotonic() + DEADLINE

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def repeat(self, request: Callable[[], T | Failure]) -> T | Failure:
        """Make a request that does no harm when it is repeated, for as long as waiting may help."""
        attempt = 1
        while isinstance(outcome := request(), Failure) and self.wait(outcome, attempt):
            attempt += 1
        return outcome

    def wait(self, failure: Failure, attempt: int) -> bool:
        """Wait and return True if the request should be repeated. Never wait less than asked."""
        pause = failure.pause(attempt)
        if pause is None or attempt >= _MAX_ATTEMPTS or pause >= self.seconds_left:
            return False
        cause = "rate limit" if failure.is_rate_limit else failure.status_text
        console.note(f"waiting {pause:.0f} s for GitHub: {cause}")
        time.sleep(pause)
        return True


def _parse_retry_after(value: str) -> float | None:
    try:
        return Retry().parse_retry_after(value)
    except (InvalidHeader, ValueError, OverflowError):
        return None


def _seconds_until(epoch_seconds: str) -> float | None:
    try:
        return int(epoch_seconds) + 1 - time.time()
    except (ValueError, OverflowError):
        return None
