"""skillsync on a terminal of its own, as under a person's shell."""

import os
import select
import signal
import subprocess
import time

from tests.support.user import SKILLSYNC

PATIENCE = 60


class Terminal:
    def __init__(self, user, *args):
        import fcntl
        import termios

        def take_the_terminal():
            fcntl.ioctl(0, termios.TIOCSCTTY, 0)
            # A test run in the background, or under nohup, would pass them on as ignored.
            for number in (signal.SIGINT, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)

        self._ours, self._theirs = os.openpty()
        self.screen = ""
        self.process = subprocess.Popen(
            [*SKILLSYNC, *map(str, args)],
            cwd=user.folder,
            env={**os.environ, "TERM": "xterm"},
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            start_new_session=True,
            preexec_fn=take_the_terminal,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()
        os.close(self._theirs)

    @property
    def echoes(self):
        import termios

        return bool(termios.tcgetattr(self._theirs)[3] & termios.ECHO)

    def read_until(self, is_done):
        deadline = time.monotonic() + PATIENCE
        while not is_done():
            assert time.monotonic() < deadline, self.screen
            self._read(0.02)
        self._read(0)

    def finish(self):
        self.read_until(lambda: self.process.poll() is not None)
        return self.process.returncode

    def type(self, line):
        os.write(self._ours, f"{line}\n".encode())

    def hang_up(self):
        if self._ours is not None:
            os.close(self._ours)
            self._ours = None

    def _read(self, seconds):
        while select.select([self._ours], [], [], seconds)[0]:
            self.screen += os.read(self._ours, 65536).decode(errors="replace")
