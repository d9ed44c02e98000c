"""What a command's function is told about its run, and how it ends one early."""

from typing import NamedTuple

from skillsync.settings import Settings


class Context(NamedTuple):
    settings: Settings
    changes_project: bool = False  # false for a dry run and for a check


class Exit(Exception):
    """Ends the run with an exit code. What there is to say has been printed."""

    def __init__(self, code: int) -> None:
        self.code = code
