"""Runs the system's git. Every call has a deadline."""

import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from skillsync.errors import UnavailableError
from skillsync.git.environment import CONFIGURATION, git_variables
from skillsync.git.process import GitFailed, Process, Stalled
from skillsync.interrupts import interrupts
from skillsync.reporter import Reporter
from skillsync.settings import Settings

_OLDEST = (2, 29)  # for `fetch --stdin` and `--no-write-fetch-head`
_LOCAL_TIMEOUT = 120  # seconds without progress, for a call that needs no network

_versions: dict[str, str] = {}  # by PATH
_versions_lock = threading.Lock()


class Git:
    """Git in one folder. One thread at a time, except for `stop`."""

    def __init__(self, cwd: Path, settings: Settings, reporter: Reporter) -> None:
        self.cwd = cwd
        self._reporter = reporter
        self._configuration = list(CONFIGURATION)
        self._variables = git_variables(settings.variables)
        self._running: set[Process] = set()
        self._is_stopped = False
        self._lock = threading.Lock()

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        return self._finish(args, stdin, ok)[0]

    def exit_code(self, *args: str, ok: tuple[int, ...]) -> int:
        return self._finish(args, b"", ok)[1]

    def attempt(self, *args: str) -> bytes | None:
        """The output, or None if git failed."""
        try:
            return self.run(*args)
        except GitFailed:
            return None

    @contextmanager
    def converse(self, *args: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The input and output of a git that answers one request after another."""
        self._require_version()
        with self._start(args, None) as process:
            assert process.popen.stdin and process.popen.stdout
            yield process.popen.stdin, process.popen.stdout

    def stop(self) -> None:
        """End whatever other threads still have running, and start nothing more."""
        with self._lock:
            self._is_stopped = True
            running = list(self._running)
        for process in running:
            process.end()

    def _finish(self, args: Sequence[str], stdin: bytes, ok: tuple[int, ...]) -> tuple[bytes, int]:
        self._require_version()
        try:
            with self._start(args, stdin) as process:
                return process.output(_LOCAL_TIMEOUT, ok=ok), process.popen.returncode
        except Stalled:
            raise UnavailableError(
                f"git did nothing for {_LOCAL_TIMEOUT} s in {self.cwd}"
            ) from None

    @contextmanager
    def _start(
        self,
        args: Sequence[str],
        stdin: bytes | None,
        *,
        on_terminal: bool = False,
        defaults: Mapping[str, str] = {},
        stderr: IO[bytes] | int = subprocess.PIPE,
    ) -> Iterator[Process]:
        """With None for `stdin`, the input is a pipe."""
        self._reporter.trace(f"git {' '.join(args)}")
        options = [part for setting in self._configuration for part in ("-c", setting)]
        with ExitStack() as stack:
            source = stack.enter_context(_as_input(stdin))
            with self._lock:
                if self._is_stopped or interrupts.has_happened:
                    raise UnavailableError("git was interrupted")
                try:
                    popen = subprocess.Popen(
                        ["git", *options, *args],
                        cwd=self.cwd,
                        env={**defaults, **self._variables},
                        stdin=source,
                        stdout=subprocess.PIPE,
                        stderr=stderr,
                        start_new_session=not on_terminal,
                    )
                except OSError as error:
                    is_absent = isinstance(error, FileNotFoundError)
                    hint = "install git and put it on PATH" if is_absent else ""
                    raise UnavailableError(f"cannot run git: {error.strerror}", hint=hint) from None
                process = Process(stack.enter_context(popen), on_terminal=on_terminal)
                self._running.add(process)
            stack.callback(self._running.discard, process)
            stack.callback(process.end)
            yield process

    def version(self) -> tuple[int, int] | None:
        search_path = self._variables.get("PATH", "")
        with _versions_lock:
            if search_path not in _versions:
                with self._start(["--version"], b"") as process:
                    _versions[search_path] = process.output(_LOCAL_TIMEOUT).decode("latin-1")
        found = re.search(r"(\d+)\.(\d+)", _versions[search_path])
        return (int(found[1]), int(found[2])) if found else None

    def _require_version(self, oldest: tuple[int, int] = _OLDEST, who: str = "skillsync") -> None:
        if (found := self.version()) and found < oldest:
            raise UnavailableError(
                f"git {found[0]}.{found[1]} is too old: "
                f"{who} needs {oldest[0]}.{oldest[1]} or newer",
                hint="upgrade git",
            )


@contextmanager
def _as_input(data: bytes | None) -> Iterator[IO[bytes] | int]:
    if data is None:
        yield subprocess.PIPE
    elif not data:
        yield subprocess.DEVNULL
    else:  # `communicate` stops feeding a pipe after its first timeout
        with tempfile.TemporaryFile() as file:
            file.write(data)
            file.seek(0)
            yield file
