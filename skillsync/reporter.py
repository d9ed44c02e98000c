"""How work in progress reaches a person, without the code that does the work printing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Reporter:
    """Says nothing. The command line and the library each override what they show."""

    def warn(self, message: str) -> None:
        """Something the user should look at."""

    def note(self, message: str) -> None:
        """Something the user may like to know."""

    def waiting(self, whom: str) -> None:
        """A source has taken some seconds to answer."""

    def trace(self, message: str) -> None:
        """A request or a git call."""

    @property
    def has_terminal(self) -> bool:
        """Whether a person could answer a prompt, such as ssh's for a passphrase."""
        return False

    @contextmanager
    def lend_terminal(self) -> Iterator[None]:
        """Leave the terminal to a program that may prompt, and to one at a time."""
        yield

    @contextmanager
    def progress(self, verb: str, total: int) -> Iterator[Callable[[str], None]]:
        """Yield a function to call with each skill's name as it finishes."""
        yield lambda name: None
