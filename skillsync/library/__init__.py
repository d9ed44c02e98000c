"""The library: what an agent needs to find, choose and load skills.

It never prints. Its messages go to the `skillsync` logger. google-adk is optional, and is imported
only when a feature needs it.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from skillsync.errors import DeniedError, SkillsyncError, UsageError
from skillsync.escape import escape_invisible
from skillsync.reporter import Reporter

_log = logging.getLogger("skillsync")
_log.addHandler(logging.NullHandler())


class LogReporter(Reporter):
    def warn(self, message: str) -> None:
        _log.warning("%s", escape_invisible(message))

    def note(self, message: str) -> None:
        _log.info("%s", escape_invisible(message))

    def trace(self, message: str) -> None:
        _log.debug("%s", escape_invisible(message))


def log_left_out(name: str, error: SkillsyncError) -> None:
    """A denied skill is a warning. A disabled one was the user's own choice."""
    log = LogReporter().warn if isinstance(error, DeniedError) else LogReporter().note
    log(f"{name} is left out: {error.message}")


@contextmanager
def needing_adk() -> Iterator[None]:
    """Wrap an import of google-adk, so that its absence raises an error with a remedy."""
    try:
        yield
    except ImportError as error:
        raise UsageError(
            f"google-adk cannot be imported: {error}", hint="install skillsync's `adk` extra"
        ) from None
