"""Runs the system's git with the user's configuration, but never in a repository by accident."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skillsync.errors import SourceError
from skillsync.reporter import Reporter

REMOTE = "skillsync"  # not `origin`, which a user's global configuration may describe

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
_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "safe.bareRepository=explicit",  # a project can carry a bare repository, config and all
    # Keep git's own memory small when a repository holds something huge.
    "core.bigFileThreshold=32m",
    "core.packedGitWindowSize=32m",
    "core.packedGitLimit=128m",
)


class GitFailed(SourceError):
    """Git's complaint, in `details`, is for showing; never for deciding what happened."""


class Git:
    def __init__(self, cwd: Path, reporter: Reporter, *, mirror_of: str = "") -> None:
        """With `mirror_of`, `cwd` is a bare repository of ours whose remote has that URL."""
        self.cwd = cwd
        self._settings = [*_SETTINGS, *([f"remote.{REMOTE}.url={mirror_of}"] if mirror_of else [])]
        self._reporter = reporter
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False
        # Only on a terminal can ssh usefully ask for a passphrase. Elsewhere git gets none.
        self._detached = not (sys.stdin and sys.stdin.isatty())
        allowed = os.environ.get("GIT_ALLOW_PROTOCOL", ":".join(_PROTOCOLS)).split(":")
        self._env = {
            "GIT_HTTP_LOW_SPEED_LIMIT": "1",
            "GIT_HTTP_LOW_SPEED_TIME": "120",
            **({"GCM_INTERACTIVE": "never"} if self._detached else {}),
            **{name: value for name, value in os.environ.items() if name not in _LOCATING},
            # Left to itself, git fetches missing objects one by one, and can do so recursively.
            **({"GIT_DIR": str(cwd), "GIT_NO_LAZY_FETCH": "1"} if mirror_of else {}),
            "GIT_ALLOW_PROTOCOL": ":".join(name for name in _PROTOCOLS if name in allowed),
            "GIT_DEFAULT_HASH": "sha1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_TERMINAL_PROMPT": "0",
        }

    def run(self, *args: str, stdin: bytes = b"", ok: tuple[int, ...] = (0,)) -> bytes:
        with self.start(*args) as process:
            out, complaint = process.communicate(stdin)
        if process.returncode not in ok:
            lines = filter(None, map(str.strip, complaint.decode(errors="replace").splitlines()))
            raise GitFailed("git failed", details=[f"git: {line}" for line in lines][-6:])
        return out

    def attempt(self, *args: str) -> bytes | None:
        """The output, or None if git failed."""
        try:
            return self.run(*args)
        except GitFailed:
            return None

    @contextmanager
    def start(self, *args: str) -> Iterator["subprocess.Popen[bytes]"]:
        if self._stopped:
            raise SourceError("git was interrupted")
        self._reporter.trace(f"git {' '.join(args)}")
        try:
            process = subprocess.Popen(
                ["git", *(part for setting in self._settings for part in ("-c", setting)), *args],
                cwd=self.cwd,
                env=self._env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                start_new_session=self._detached,
            )
        except OSError as error:
            raise SourceError(
                f"cannot run git: {error.strerror}", hint="install git and put it on PATH"
            ) from None
        self._running.add(process)
        with process:
            try:
                yield process
            except BaseException:
                self._kill(process)
                raise
            finally:
                self._running.discard(process)

    def stop(self) -> None:
        """End whatever other threads still have running."""
        self._stopped = True
        for process in list(self._running):
            self._kill(process)

    def _kill(self, process: "subprocess.Popen[bytes]") -> None:
        with suppress(OSError):
            if sys.platform != "win32" and self._detached and process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
