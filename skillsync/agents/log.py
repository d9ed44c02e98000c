"""The library never prints: what it has to say goes to the `skillsync` logger."""

import logging

from skillsync.reporter import Reporter
from skillsync.visible import visible

_log = logging.getLogger("skillsync")
_log.addHandler(logging.NullHandler())


class LogReporter(Reporter):
    def warn(self, message: str) -> None:
        _log.warning("%s", visible(message))

    def note(self, message: str) -> None:
        _log.info("%s", visible(message))

    def trace(self, message: str) -> None:
        _log.debug("%s", visible(message))
