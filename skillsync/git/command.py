"""Runs the system's git. Every call has a deadline."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from skillsync.content.folder import walk
from skillsync.errors import SourceError, UnavailableError
from skillsync.interrupts import interrupts
from skillsync.limits import MIB, SLOWEST, Pace
from skillsync.reporter import Reporter
from skillsync.settings import Settings

if TYPE_CHECKING:
    import psutil


# JOINED git.environment:
# What git is started with: the user's configuration, but never a repository by accident.

# `git rev-parse --local-env-vars` without those that carry configuration. A hook sets them.
_LOCATING = {
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
}
_READING_PATHS = {f"GIT_{how}_PATHSPECS" for how in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
_PROTOCOLS = ("https", "http", "ssh", "git", "file")

CONFIGURATION = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "safe.bareRepository=explicit",  # a project can carry a bare repository, config and all
    # Keep git's own memory small when a repository holds something huge.
    "core.bigFileThreshold=32m",
    "core.packedGitWindowSize=32m",
    "core.packedGitLimit=128m",
)


def git_variables(inherited: Mapping[str, str]) -> dict[str, str]:
    allowed = inherited.get("GIT_ALLOW_PROTOCOL", ":".join(_PROTOCOLS)).split(":")
    unwanted = _LOCATING | _READING_PATHS
    return {
        **{name: value for name, value in inherited.items() if name not in unwanted},
        "GIT_ALLOW_PROTOCOL": ":".join(name for name in _PROTOCOLS if name in allowed),
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_TERMINAL_PROMPT": "0",
    }


# JOINED git.download:
# What one contact with a remote may cost. Git has no limit of its own for any of it.

MOST_ON_DISK = 1024 * MIB  # in one throwaway repository
MOST_LOGGED = 32 * MIB
MOST_MEMORY_FOR_REPLIES = 256 * MIB  # git holds a whole list of refs before it prints one
MOST_MEMORY = 2048 * MIB


class Excess(Exception):
    """The text says which limit the remote went past."""


class Download(NamedTuple):
    folder: Path  # that the content goes into
    most: int  # bytes in it
    messages: Path  # git's error output, to which the remote can add
    trace: Path  # of the HTTP headers

    def size(self) -> int:
        size = 0
        for parent, _, names in walk(self.folder):
            for name in names:
                size += _size_of(parent / name)
        return size

    def check(self, size: int, memory: int, *, has_begun: bool) -> None:
        """`memory` is that of the largest process. `has_begun` once content has arrived."""
        if size > self.most:
            raise Excess(f"it sends more than {self.most // MIB:,} MiB")
        if _size_of(self.messages) + _size_of(self.trace) > MOST_LOGGED:
            raise Excess(f"it sends more than {MOST_LOGGED // MIB} MiB of headers and messages")
        most_memory = MOST_MEMORY if has_begun else MOST_MEMORY_FOR_REPLIES
        if memory > most_memory:
            what = "content" if has_begun else "list of refs, or another reply,"
            raise Excess(f"its {what} takes more than {most_memory // MIB:,} MiB of memory")


def _size_of(file: Path) -> int:
    with suppress(FileNotFoundError):  # git renames a file when it is whole
        return os.path.getsize(file)
    return 0


# JOINED git.process:
# One running git, with the helpers that it starts: waiting for them, and ending them.

_LONGEST_PROMPTS = 300  # seconds
_BYTES_FOR_A_BUSY_SECOND = 8 * SLOWEST  # so a git that keeps an eighth of a core busy is working
_BUSY_TIMEOUTS = 4  # for so many, git may be busy without growing
_LAST_WORDS = 4096  # bytes


class GitFailed(SourceError):
    """Git's complaint, in `details`, is for showing; never for deciding what happened."""


class Stalled(Exception):
    """Git has neither received nor computed anything to speak of for the whole timeout."""


class Process:
    """Unless `on_terminal`, it has a session of its own, in which nothing can prompt."""

    def __init__(self, popen: "subprocess.Popen[bytes]", *, on_terminal: bool) -> None:
        self.popen = popen
        self._on_terminal = on_terminal
        self._work_by_pid: dict[int, float] = {}
        self._most_memory = 0

    def output(
        self, timeout: float, *, ok: tuple[int, ...] = (0,), download: Download | None = None
    ) -> bytes:
        """Wait for it to end."""
        output, complaint = self._wait(timeout, download)
        if download:
            download.check(download.size(), 0, has_begun=True)
        if self.popen.returncode not in ok:
            if download:
                complaint = download.messages.read_bytes()[-_LAST_WORDS:]
            lines = filter(None, map(str.strip, complaint.decode(errors="replace").splitlines()))
            raise GitFailed("git failed", details=[f"git: {line}" for line in lines][-6:])
        return output

    def end(self) -> None:
        if self.popen.returncode is not None:
            return
        if sys.platform != "win32" and not self._on_terminal:
            with suppress(OSError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            return
        import psutil

        helpers = self._family()[1:]
        self.popen.kill()
        for helper in helpers:
            with suppress(psutil.Error):
                helper.terminate()  # first, so that ssh turns the terminal's echo back on
        _, alive = psutil.wait_procs(helpers, timeout=1)
        for helper in alive:
            with suppress(psutil.Error):
                helper.kill()

    def _wait(self, timeout: float, download: Download | None) -> tuple[bytes, bytes]:
        # Endless keep-alive packets or chunk extensions are work for git, and add to nothing.
        pace, growth = Pace(timeout), Pace(_BUSY_TIMEOUTS * timeout)
        end_of_prompts = time.monotonic() + (_LONGEST_PROMPTS if self._on_terminal else 0)
        size_at_start = download.size() if download else 0
        work_before, held_before = None, 0
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self.popen.communicate(timeout=min(0.25, timeout / 4))
            size = download.size() if download else 0
            work = self._work_done() + size
            held = self._most_memory + size
            if download:
                download.check(size, self._most_memory, has_begun=size != size_at_start)
            if work_before is not None:  # starting up is no progress
                pace.add(work - work_before)
                growth.add(held - held_before)
            work_before, held_before = work, held
            if size == size_at_start and time.monotonic() < end_of_prompts:
                pace.restart()  # until the download starts, it may be a person whom git waits for
                growth.restart()
            if pace.seconds_left <= 0 or growth.seconds_left <= 0:
                raise Stalled

    def _work_done(self) -> float:
        """In bytes. Git says nothing of its progress until a packet of up to 64 KiB is whole."""
        import psutil

        for member in self._family():
            with suppress(psutil.Error):
                times = member.cpu_times()
                busy = (times.user + times.system) * _BYTES_FOR_A_BUSY_SECOND
                # What curl receives counts as no read, but a long list of refs takes up memory.
                memory = member.memory_info()
                work = busy + _bytes_read(member) + memory.rss
                own_memory = memory.rss - getattr(memory, "shared", 0)  # without mapped packs
                self._most_memory = max(self._most_memory, own_memory)
                self._work_by_pid[member.pid] = max(work, self._work_by_pid.get(member.pid, 0))
        return sum(self._work_by_pid.values())

    def _family(self) -> list["psutil.Process"]:
        import psutil

        try:
            git = psutil.Process(self.popen.pid)
            return [git, *git.children(recursive=True)]
        except psutil.Error:  # it has just ended
            return []


def _bytes_read(process: "psutil.Process") -> int:
    # macOS does not count them, and nor do some Linux kernels.
    counters = process.io_counters() if hasattr(process, "io_counters") else None
    return int(getattr(counters, "read_chars" if sys.platform == "linux" else "read_bytes", 0))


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
