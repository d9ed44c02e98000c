"""Everything that is printed passes through here, where untrusted text is escaped."""

import _thread
import errno
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, TextIO

from skillsync.errors import SkillsyncError, plural
from skillsync.escape import escape_for_log, escape_invisible, quote
from skillsync.reporter import Reporter
from skillsync.settings import Settings

if TYPE_CHECKING:
    from skillsync.workspace.warned import Warned
    from skillsync.workspace.workspace import Workspace

# Git's own messages, and a usage error's, can repeat a URL that holds a secret.
_SECRET = r"(?<=://)[^/\s]+(?=@)|(?<=token=)[^&\s]+"
_SUGGESTED_COMMAND = r"`skillsync ([a-z]+)"
_ANSI_CODES = {"bold": 1, "red": 31, "green": 32, "yellow": 33, "cyan": 36}
_NEVER_GLOBAL = ("cache", "pull", "trust")


class Console(Reporter):
    """Results go to stdout; progress, warnings and errors go to stderr.

    A stream that is closed or full never stops a command half way. Only a result that could not be
    written is a failure, which is saved in `stdout_error` and reported at the end.
    """

    def __init__(self) -> None:
        self._terminal_lock = _thread.allocate_lock()  # a `threading.Lock`, without that import
        self._bar: _ProgressBar | None = None
        self.reset()

    def reset(self, *, allows_colour: bool = False) -> None:
        self.quiet = False
        self.verbose = False
        self.is_global = False
        self.subject = ""  # the project that messages are about, if a run has several
        self._started_in = _current_folder()
        self.stdout_error: OSError | None = None
        self._allows_colour = allows_colour
        self._shown_warnings: set[str] = set()
        self._warned: Callable[[], Warned] | None = None

    def remember_warnings(self, workspace: "Workspace", settings: Settings) -> None:
        """Leave out, from now on, the lasting warnings that this project has been given."""

        @cache
        def load() -> "Warned":  # most runs with nothing to do never need it
            from skillsync.workspace.warned import Warned

            return Warned(workspace, settings)

        self._warned = load

    def only_new(self, topic: str, warnings: Sequence[str]) -> list[str]:
        return self._warned().only_new(topic, warnings) if self._warned else list(warnings)

    def result(self, line: str = "", colour: str = "") -> None:
        """Print what a read-only command was asked for. `-q` does not silence it."""
        self._write_result(self._styled(sys.stdout, line, colour))

    def json(self, value: object) -> None:
        import json

        self._write_result(json.dumps(value, indent=2).replace("##", "#\\u0023") + "\n")

    def markdown(self, text: str) -> None:
        """Print text that its renderer has already escaped."""
        self._write_result(text)

    def status(self, line: str, colour: str = "") -> None:
        """Print what a command did. `-q` silences it."""
        if not self.quiet:
            with suppress(OSError):
                _write(sys.stdout, self._styled(sys.stdout, self.for_this_project(line), colour))

    def to_stderr(self, line: str, colour: str = "") -> None:
        line = re.sub(_SECRET, _redact, self.for_this_project(line))
        with suppress(OSError):
            _write(sys.stderr, self._styled(sys.stderr, line, colour))

    def error(self, error: SkillsyncError) -> None:
        for failure in (error, *error.others):
            self.to_stderr(f"error: {self._with_subject(failure.headline)}", "red")
            for detail in failure.details:
                self.to_stderr(f"  {detail}")
            if failure.hint:
                self.to_stderr(f"hint: {failure.hint}", "cyan")

    def warn(self, message: str) -> None:
        message = self._with_subject(message)
        if message not in self._shown_warnings:
            self._shown_warnings.add(message)
            self.to_stderr(f"warning: {message}", "yellow")

    def note(self, message: str) -> None:
        if not self.quiet:
            self.to_stderr(f"note: {self._with_subject(message)}")

    def waiting(self, whom: str) -> None:
        if not self._terminal_lock.locked():  # while it is locked, a prompt is waiting for the user
            self.note(f"waiting for {whom}")

    def trace(self, message: str) -> None:
        if self.verbose:
            self.to_stderr(message)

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
        with self._terminal_lock:
            if self._bar:
                self._bar.hide()
            yield

    @contextmanager
    def progress(self, verb: str, total: int) -> Iterator[Callable[[str], None]]:
        if self.quiet or self.verbose or not _is_terminal(sys.stderr):
            if not self.quiet:
                self.to_stderr(f"{verb} {plural(total, 'skill')}")
            yield lambda name: self.trace(f"done: {name}")
            return

        bar = self._bar = _ProgressBar(verb, total)

        def advance(name: str) -> None:
            bar.advance(name)
            if self._terminal_lock.acquire(blocking=False):  # never over a prompt
                try:
                    bar.show()
                finally:
                    self._terminal_lock.release()

        try:
            bar.show()
            yield advance
        finally:
            self._bar = None
            bar.hide()

    def for_this_project(self, text: str) -> str:
        """Add `-g` or `-C` to each suggested command, so that it works where this one was typed."""
        if "`skillsync " not in text:
            return text
        return re.sub(
            _SUGGESTED_COMMAND,
            lambda match: f"{match[0]} {self.flags_for(match[1])}".rstrip(),
            text,
        )

    def flags_for(self, command: str) -> str:
        flags = ["-g"] if self.is_global and command not in _NEVER_GLOBAL else []
        if folder := self._project_folder():
            flags += ["-C", quote(folder)]
        return " ".join(flags)

    def _project_folder(self) -> str:
        """Where `-C` or a recursive run has led from the user's folder; empty if nowhere."""
        folder = os.path.normpath(os.path.join(_current_folder(), self.subject))
        if not self._started_in or folder == self._started_in:
            return ""
        return folder.removeprefix(os.path.join(self._started_in, "")).replace(os.sep, "/")

    def _with_subject(self, message: str) -> str:
        return f"{self.subject}: {message}" if self.subject else message

    def _write_result(self, text: str) -> None:
        try:
            _write(sys.stdout, text)
        except OSError as error:
            self.stdout_error = error

    def _styled(self, stream: TextIO | None, line: str, colour: str) -> str:
        line = escape_for_log(line)
        if colour and self._allows_colour and _is_terminal(stream):
            line = f"\x1b[{_ANSI_CODES[colour]}m{line}\x1b[0m"
        return f"{line}\n"


class _ProgressBar:
    """It is redrawn only by `show`. A terminal that has hung up is not an error."""

    def __init__(self, verb: str, total: int) -> None:
        import rich.console  # slow to load, and most runs draw no bar
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

        self._progress = Progress(
            verb,
            BarColumn(),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False),
            console=rich.console.Console(stderr=True),
            transient=True,
            auto_refresh=False,
        )
        self._task = self._progress.add_task("", total=total)

    def advance(self, name: str) -> None:
        self._progress.update(self._task, advance=1, description=escape_invisible(name))

    def show(self) -> None:
        with suppress(OSError):
            self._progress.start()
            self._progress.refresh()

    def hide(self) -> None:
        if self._progress.live.is_started:
            with suppress(OSError):
                self._progress.stop()


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:  # closed before we started, as by `>&-`
        raise OSError(errno.EBADF, "it is closed")
    try:
        stream.write(text)
    except OSError as error:
        if (
            error.errno == errno.EINVAL and sys.platform == "win32"
        ):  # how Windows reports a closed pipe
            raise BrokenPipeError from None
        raise


def _current_folder() -> str:
    """Empty if it has been deleted."""
    try:
        return os.getcwd()
    except OSError:
        return ""


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _redact(match: re.Match[str]) -> str:
    """Hide a secret. The usual ssh user, `git`, is not one."""
    return match[0] if match[0] == "git" else "***"


console = Console()
