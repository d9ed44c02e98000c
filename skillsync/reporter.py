"""The interface through which code reports its progress, so that only the command line prints."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager


class Reporter:
    """Reports nothing. The command line and the library each override what they show."""

    def warn(self, message: str) -> None:
        """Report something that the user should look at."""

    def only_new(self, topic: str, warnings: Sequence[str]) -> list[str]:
        """Take all the warnings that are true of a lasting state, and return those to give now.

        A command that changes a project gives each when it becomes true. A check gives them all.
        """
        return list(warnings)

    def warn_once(self, topic: str, warnings: Sequence[str]) -> None:
        for warning in self.only_new(topic, warnings):
            self.warn(warning)

    def note(self, message: str) -> None:
        """Report something that the user may like to know."""

    def waiting(self, whom: str) -> None:
        """Report that a source has not answered for some seconds."""

    def trace(self, message: str) -> None:
        """Report a request or a git call, for verbose output."""

    @property
    def has_terminal(self) -> bool:
        """Whether a person could answer a prompt, such as ssh's for a passphrase."""
        return False

    @contextmanager
    def lend_terminal(self) -> Iterator[None]:
        """Hand the terminal to a program that may prompt. Only one may have it at a time."""
        yield

    @contextmanager
    def progress(self, verb: str, total: int) -> Iterator[Callable[[str], None]]:
        """Yield a function to call with each skill's name as it finishes."""
        yield lambda name: None
