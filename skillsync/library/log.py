"""The library's messages, which go to the `skillsync` logger."""

import logging

from skillsync.errors import DeniedError, SkillsyncError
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
