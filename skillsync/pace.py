"""Tells a slow transfer from a stalled one, for HTTP and git alike."""

import time

SLOWEST = 1024  # bytes a second
STALL_HINT = "check the network; SKILLSYNC_TIMEOUT gives a slow server more seconds"


class Pace:
    """A transfer has stalled when `timeout` seconds pass at less than `SLOWEST`."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.restart()

    def restart(self) -> None:
        self._deadline = time.monotonic() + self._timeout
        self._owed = SLOWEST * self._timeout

    def add(self, size: float) -> None:
        self._owed -= size
        if self._owed <= 0:
            self.restart()

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()
