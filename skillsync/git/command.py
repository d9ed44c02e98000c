"""Runs the system's git, and stops it when it stalls or goes past a limit.

Git gets the user's configuration, but none of the variables that would point it at another
repository. It has no limit of its own on the time, disk space or memory that a remote can use up,
so `Process` watches all three from outside.
"""

import math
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
from skillsync.limits import MIB, MIN_BYTES_PER_SECOND, StallDetector
from skillsync.reporter import Reporter
from skillsync.settings import Settings

if TYPE_CHECKING:
    import psutil

# `git rev-parse --local-env-vars`, except those that carry configuration. Git sets them for hooks.
_REPOSITORY_VARIABLES = {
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
_PATHSPEC_VARIABLES = {f"GIT_{how}_PATHSPECS" for how in ("LITERAL", "GLOB", "NOGLOB", "ICASE")}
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

MAX_ON_DISK = 1024 * MIB  # in one temporary repository
MAX_LOGGED = 32 * MIB
MAX_PACKET_LOG = 1024 * MIB  # an old server lists every ref in each reply
MAX_MEMORY_FOR_REPLIES = 256 * MIB  # git holds a whole list of refs before it prints one
MAX_MEMORY = 2048 * MIB

_MAX_PROMPT_TIME = 300  # seconds that a person may take to answer prompts
# CPU time counts as progress, at a rate where an eighth of a core is enough not to be stalled.
_BYTES_PER_CPU_SECOND = 8 * MIN_BYTES_PER_SECOND
_BUSY_TIMEOUTS = 4  # how many timeouts git may stay busy while its memory and files do not grow
# In seconds. Sampling git's processes costs far more than measuring its files, so a short command
# is never sampled.
_SIZE_INTERVAL, _SAMPLE_INTERVAL, _FIRST_SAMPLE = 0.05, 0.25, 1
_STDERR_TAIL = 4096  # bytes of error output that are kept

_MIN_VERSION = (2, 29)  # for `fetch --stdin` and `--no-write-fetch-head`
_LOCAL_TIMEOUT = 120  # seconds without progress, for a call that needs no network

_versions: dict[str, str] = {}  # by PATH
_versions_lock = threading.Lock()


class LimitExceeded(Exception):
    """The remote went past a limit. The message says which."""


class OverBudget(Exception):
    """A download was stopped, because it is larger than the caller finds worth waiting for."""


class Download(NamedTuple):
    """The files that a command which talks to a remote writes, and so must be watched."""

    folder: Path  # where the content goes
    max_size: int  # of that folder, in bytes
    messages: Path  # git's error output, to which the remote can add
    trace: Path  # git's log of HTTP headers
    packets: Path | None = None  # git's log of the protocol, without the content
    budget: float = math.inf  # in bytes; unlike a limit, it fails no download that has ended

    def size(self) -> int:
        size = 0
        for parent, _, names in walk(self.folder):
            for name in names:
                size += _size_of(parent / name)
        return size

    def check(self, size: int, memory: int, *, has_content: bool) -> None:
        """Raise if a limit is exceeded. `memory` is that of git's largest process."""
        if size > self.max_size:
            raise LimitExceeded(f"it sends more than {self.max_size // MIB:,} MiB")
        if _size_of(self.messages) + _size_of(self.trace) > MAX_LOGGED:
            raise LimitExceeded(
                f"it sends more than {MAX_LOGGED // MIB} MiB of headers and messages"
            )
        if self.packets and _size_of(self.packets) > MAX_PACKET_LOG:
            raise LimitExceeded(
                f"its list of refs, or another reply, is longer than {MAX_PACKET_LOG // MIB:,} MiB"
            )
        max_memory = MAX_MEMORY if has_content else MAX_MEMORY_FOR_REPLIES
        if memory > max_memory:
            what = "content" if has_content else "list of refs, or another reply,"
            raise LimitExceeded(f"its {what} takes more than {max_memory // MIB:,} MiB of memory")


class GitFailed(SourceError):
    """Git exited with an error. Its output, in `details`, is only shown, and never parsed."""


class Stalled(Exception):
    """Git has received and computed almost nothing for the whole timeout."""


class Process:
    """One running git, with the helper processes that it starts.

    Unless it is `on_terminal`, it runs in a session of its own, where nothing can prompt.
    """

    def __init__(self, popen: "subprocess.Popen[bytes]", *, on_terminal: bool) -> None:
        self.popen = popen
        self._on_terminal = on_terminal
        self._work_by_pid: dict[int, float] = {}
        self._peak_memory = 0

    def output(
        self, timeout: float, *, ok: tuple[int, ...] = (0,), download: Download | None = None
    ) -> bytes:
        """Wait for git to exit, and return its output. Raises unless the exit code is in `ok`."""
        output, stderr = self._wait(timeout, download)
        if download:
            download.check(download.size(), 0, has_content=True)
        if self.popen.returncode not in ok:
            if download:
                stderr = download.messages.read_bytes()[-_STDERR_TAIL:]
            lines = [line.strip() for line in stderr.decode(errors="replace").splitlines()]
            details = [f"git: {line}" for line in lines if line]
            raise GitFailed("git failed", details=details[-6:])
        return output

    def end(self) -> None:
        """Kill git and its helpers, if it is still running."""
        if self.popen.returncode is not None:
            return
        if sys.platform != "win32" and not self._on_terminal:
            with suppress(OSError):
                os.killpg(self.popen.pid, signal.SIGKILL)
            return
        import psutil

        helpers = self._process_tree()[1:]
        self.popen.kill()
        for helper in helpers:
            with suppress(psutil.Error):
                helper.terminate()  # first, so that ssh turns the terminal's echo back on
        _, alive = psutil.wait_procs(helpers, timeout=1)
        for helper in alive:
            with suppress(psutil.Error):
                helper.kill()

    def _wait(self, timeout: float, download: Download | None) -> tuple[bytes, bytes]:
        # Two detectors, because endless keep-alive packets or chunk extensions keep git active
        # while neither its memory nor its files grow.
        activity, growth = StallDetector(timeout), StallDetector(_BUSY_TIMEOUTS * timeout)
        prompt_deadline = time.monotonic() + (_MAX_PROMPT_TIME if self._on_terminal else 0)
        size_at_start = download.size() if download else 0
        work_before, footprint_before = None, 0
        next_sample = time.monotonic() + min(_FIRST_SAMPLE, timeout / 4)
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self.popen.communicate(timeout=min(_SIZE_INTERVAL, timeout / 4))
            size = download.size() if download else 0
            if download and size > download.budget:
                raise OverBudget
            if time.monotonic() < next_sample:
                continue
            next_sample = time.monotonic() + min(_SAMPLE_INTERVAL, timeout / 4)
            work = self._work_done() + size
            footprint = self._peak_memory + size
            if download:
                download.check(size, self._peak_memory, has_content=size != size_at_start)
            if work_before is not None:  # starting up does not count as progress
                activity.add(work - work_before)
                growth.add(footprint - footprint_before)
            work_before, footprint_before = work, footprint
            if size == size_at_start and time.monotonic() < prompt_deadline:
                activity.restart()  # until the download starts, git may be waiting for a person
                growth.restart()
            if activity.seconds_left <= 0 or growth.seconds_left <= 0:
                raise Stalled

    def _work_done(self) -> float:
        """Estimate git's work so far, in bytes, from what the system reports about its processes.

        Git's own progress output is no use: it is silent until a packet of up to 64 KiB is whole.
        """
        import psutil

        for process in self._process_tree():
            with suppress(psutil.Error):
                times = process.cpu_times()
                busy = (times.user + times.system) * _BYTES_PER_CPU_SECOND
                # What curl receives is not counted as read, but a long list of refs takes memory.
                memory = process.memory_info()
                work = busy + _bytes_read(process) + memory.rss
                own_memory = memory.rss - getattr(memory, "shared", 0)  # without mapped packs
                self._peak_memory = max(self._peak_memory, own_memory)
                self._work_by_pid[process.pid] = max(work, self._work_by_pid.get(process.pid, 0))
        return sum(self._work_by_pid.values())

    def _process_tree(self) -> list["psutil.Process"]:
        import psutil

        try:
            git = psutil.Process(self.popen.pid)
            return [git, *git.children(recursive=True)]
        except psutil.Error:  # it has just ended
            return []


class Git:
    """Runs git in one folder. Use it from one thread at a time, except for `stop`."""

    def __init__(self, cwd: Path, settings: Settings, reporter: Reporter) -> None:
        self.cwd = cwd
        self._reporter = reporter
        self._configuration = list(CONFIGURATION)
        self._variables = _git_variables(settings.variables)
        self._running: set[Process] = set()
        self._is_stopped = False
        self._lock = threading.Lock()

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        return self._run_to_end(args, stdin, ok)[0]

    def exit_code(self, *args: str, ok: tuple[int, ...]) -> int:
        return self._run_to_end(args, b"", ok)[1]

    def try_run(self, *args: str) -> bytes | None:
        """Return the output, or None if git failed."""
        try:
            return self.run(*args)
        except GitFailed:
            return None

    @contextmanager
    def open_pipes(self, *args: str) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """Yield the stdin and stdout of a git that answers one request after another."""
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

    def _run_to_end(
        self, args: Sequence[str], stdin: bytes, ok: tuple[int, ...]
    ) -> tuple[bytes, int]:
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
        """Start git, and end it when the block exits. If `stdin` is None, its input is a pipe."""
        self._reporter.trace(f"git {' '.join(args)}")
        options = []
        for setting in self._configuration:
            options += ["-c", setting]
        with ExitStack() as stack:
            source = stack.enter_context(_as_input(stdin))
            with self._lock:
                if self._is_stopped or interrupts.was_interrupted:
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

    def _require_version(
        self, minimum: tuple[int, int] = _MIN_VERSION, needed_by: str = "skillsync"
    ) -> None:
        found = self.version()
        if found and found < minimum:
            raise UnavailableError(
                f"git {found[0]}.{found[1]} is too old: "
                f"{needed_by} needs {minimum[0]}.{minimum[1]} or newer",
                hint="upgrade git",
            )


def _git_variables(inherited: Mapping[str, str]) -> dict[str, str]:
    allowed = inherited.get("GIT_ALLOW_PROTOCOL", ":".join(_PROTOCOLS)).split(":")
    unwanted = _REPOSITORY_VARIABLES | _PATHSPEC_VARIABLES
    return {
        **{name: value for name, value in inherited.items() if name not in unwanted},
        "GIT_ALLOW_PROTOCOL": ":".join(name for name in _PROTOCOLS if name in allowed),
        "GIT_NO_REPLACE_OBJECTS": "1",
        "GIT_TERMINAL_PROMPT": "0",
    }


def _size_of(file: Path) -> int:
    with suppress(FileNotFoundError):  # git renames a file once it is complete
        return os.path.getsize(file)
    return 0


def _bytes_read(process: "psutil.Process") -> int:
    # macOS does not count them, and nor do some Linux kernels.
    counters = process.io_counters() if hasattr(process, "io_counters") else None
    return int(getattr(counters, "read_chars" if sys.platform == "linux" else "read_bytes", 0))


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
