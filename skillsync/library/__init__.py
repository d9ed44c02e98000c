"""The library: what an agent needs to find, choose and load skills. It never prints."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from skillsync.errors import UsageError
from skillsync.escape import visible
from skillsync.reporter import Reporter

# JOINED agents.log:
# The library never prints: what it has to say goes to the `skillsync` logger.

_log = logging.getLogger("skillsync")
_log.addHandler(logging.NullHandler())


class LogReporter(Reporter):
    def warn(self, message: str) -> None:
        _log.warning("%s", visible(message))

    def note(self, message: str) -> None:
        _log.info("%s", visible(message))

    def trace(self, message: str) -> None:
        _log.debug("%s", visible(message))


# JOINED agents.extras:
# Optional dependencies, which are imported only when they are asked for.


@contextmanager
def needing_adk() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UsageError(
            f"google-adk cannot be imported: {error}", hint="install skillsync's `adk` extra"
        ) from None
