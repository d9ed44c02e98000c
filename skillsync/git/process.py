"""One running git, with the helpers that it starts: waiting for them, and ending them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.content.links import walk
from skillsync.errors import SourceError
from skillsync.pace import SLOWEST, Pace

if TYPE_CHECKING:  # loaded only for a git that takes a while
    import psutil

_LONGEST_PROMPTS = 300  # seconds
_BYTES_FOR_A_BUSY_SECOND = 8 * SLOWEST  # so a git that keeps an eighth of a core busy is working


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

    def output(
        self, timeout: float, *, ok: tuple[int, ...] = (0,), downloads: Path | None = None
    ) -> bytes:
        """Wait for it to end. `downloads` is the folder that it receives objects into."""
        output, complaint = self._wait(timeout, downloads)
        if self.popen.returncode not in ok:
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

    def _wait(self, timeout: float, downloads: Path | None) -> tuple[bytes, bytes]:
        pace = Pace(timeout)
        end_of_prompts = time.monotonic() + (_LONGEST_PROMPTS if self._on_terminal else 0)
        size_at_start = _size_of(downloads) if self._on_terminal else 0
        work_before = None
        while True:
            with suppress(subprocess.TimeoutExpired):
                return self.popen.communicate(timeout=min(1, timeout / 4))
            size = _size_of(downloads)
            work = self._work_done() + size
            if work_before is not None:  # starting up is no progress
                pace.add(work - work_before)
            work_before = work
            if size == size_at_start and time.monotonic() < end_of_prompts:
                pace.restart()  # until the download starts, it may be a person whom git waits for
            if pace.seconds_left <= 0:
                raise Stalled

    def _work_done(self) -> float:
        """In bytes. Git says nothing of its progress until a packet of up to 64 KiB is whole."""
        import psutil

        for member in self._family():
            with suppress(psutil.Error):
                times = member.cpu_times()
                busy = (times.user + times.system) * _BYTES_FOR_A_BUSY_SECOND
                # What curl receives counts as no read, but a long list of refs takes up memory.
                work = busy + _bytes_read(member) + member.memory_info().rss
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


def _size_of(folder: Path | None) -> int:
    size = 0
    for parent, _, names in walk(folder) if folder else ():
        for name in names:
            with suppress(FileNotFoundError):  # git renames a file when it is whole
                size += os.path.getsize(parent / name)
    return size
