"""One running git, with the helpers that it starts: waiting for them, and ending them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from skillsync.errors import SourceError
from skillsync.git.download import Download
from skillsync.pace import SLOWEST, Pace

if TYPE_CHECKING:  # loaded only for a git that takes a while
    import psutil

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
