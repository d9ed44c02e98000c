"""Everything that is printed passes through here, where untrusted text is made inert."""

import errno
import json
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from skillsync.errors import SkillsyncError, count
from skillsync.escape import inert
from skillsync.reporter import Reporter

if TYPE_CHECKING:
    from skillsync.cli.bar import Bar

# Git's own messages, and a usage error's, can repeat a URL that holds a secret.
_SECRET = r"(?<=://)[^/\s]+(?=@)|(?<=token=)[^&\s]+"
_SUGGESTED = r"`skillsync (?!cache|pull|trust)[a-z]+"


class Console(Reporter):
    """Results go to stdout; progress, warnings and errors go to stderr.

    A stream that is closed or full never stops a command half way. Only a result that could not
    be written is a failure, which `lost_result` keeps for the end.
    """

    def __init__(self) -> None:
        self._terminal = threading.Lock()
        self._bar: Bar | None = None
        self.reset()

    def reset(self, *, allows_colour: bool = False) -> None:
        self.quiet = False
        self.verbose = False
        self.is_global = False
        self.subject = ""  # of the warnings and errors, where one run has several projects
        self.lost_result: OSError | None = None
        self._allows_colour = allows_colour
        self._said: set[str] = set()

    def result(self, line: str = "", colour: str = "") -> None:
        """What a reading command was asked for. `-q` does not silence it."""
        self._write_result(self._styled(sys.stdout, line, colour))

    def json(self, value: object) -> None:
        self._write_result(json.dumps(value, indent=2).replace("##", "#\\u0023") + "\n")

    def markdown(self, text: str) -> None:
        """The renderer has already made this inert."""
        self._write_result(text)

    def status(self, line: str, colour: str = "") -> None:
        """What a command did."""
        if not self.quiet:
            with suppress(OSError):
                _write(sys.stdout, self._styled(sys.stdout, self._in_scope(line), colour))

    def aside(self, line: str, colour: str = "") -> None:
        line = re.sub(_SECRET, _unless_ssh_user, self._in_scope(line))
        with suppress(OSError):
            _write(sys.stderr, self._styled(sys.stderr, line, colour))

    def error(self, error: SkillsyncError) -> None:
        for each in (error, *error.others):
            self.aside(f"error: {self._about(each.headline)}", "red")
            for detail in each.details:
                self.aside(f"  {detail}")
            if each.hint:
                self.aside(f"hint: {each.hint}", "cyan")

    def warn(self, message: str) -> None:
        message = self._about(message)
        if message not in self._said:
            self._said.add(message)
            self.aside(f"warning: {message}", "yellow")

    def note(self, message: str) -> None:
        if not self.quiet:
            self.aside(f"note: {self._about(message)}")

    def waiting(self, whom: str) -> None:
        if not self._terminal.locked():  # or it is the user whom we wait for
            self.note(f"waiting for {whom}")

    def trace(self, message: str) -> None:
        if self.verbose:
            self.aside(message)

    @property
    def has_terminal(self) -> bool:
        return _is_terminal(sys.stdin)

    @property
    def can_ask(self) -> bool:
        return self.has_terminal and _is_terminal(sys.stderr)

    @property
    def stdout_is_terminal(self) -> bool:
        return _is_terminal(sys.stdout)

    @contextmanager
    def lend_terminal(self) -> Iterator[None]:
        with self._terminal:
            if self._bar:
                self._bar.hide()
            yield

    @contextmanager
    def progress(self, verb: str, total: int) -> Iterator[Callable[[str], None]]:
        if self.quiet or self.verbose or not _is_terminal(sys.stderr):
            if not self.quiet:
                self.aside(f"{verb} {count(total, 'skill')}")
            yield lambda name: self.trace(f"done: {name}")
            return
        from skillsync.cli.bar import Bar

        bar = self._bar = Bar(verb, total)

        def advance(name: str) -> None:
            bar.advance(name)
            if self._terminal.acquire(blocking=False):  # never over a prompt
                try:
                    bar.show()
                finally:
                    self._terminal.release()

        try:
            bar.show()
            yield advance
        finally:
            self._bar = None
            bar.hide()

    def _about(self, message: str) -> str:
        return f"{self.subject}: {message}" if self.subject else message

    def _in_scope(self, line: str) -> str:
        """A command that we suggest must work on the same manifest."""
        return re.sub(_SUGGESTED, r"\g<0> -g", line) if self.is_global else line

    def _write_result(self, text: str) -> None:
        try:
            _write(sys.stdout, text)
        except OSError as error:
            self.lost_result = error

    def _styled(self, stream: TextIO | None, line: str, colour: str) -> str:
        line = inert(line)
        if colour and self._allows_colour and _is_terminal(stream):
            from typer import style

            line = style(line, bold=True) if colour == "bold" else style(line, fg=colour)
        return f"{line}\n"


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:  # closed before we started, as by `>&-`
        raise OSError(errno.EBADF, "it is closed")
    try:
        stream.write(text)
    except OSError as error:
        if error.errno == errno.EINVAL and sys.platform == "win32":  # its word for a closed pipe
            raise BrokenPipeError from None
        raise


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _unless_ssh_user(match: re.Match[str]) -> str:
    return match[0] if match[0] == "git" else "***"


console = Console()
