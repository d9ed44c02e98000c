"""A throwaway bare repository that fetches from one remote."""

import sys
from collections.abc import Mapping
from pathlib import Path

from skillsync.errors import StalledError
from skillsync.git.command import Git
from skillsync.git.process import GitFailed, Stalled
from skillsync.git.redirects import find_redirect, tracing_to
from skillsync.pace import STALL_HINT
from skillsync.reporter import Reporter
from skillsync.settings import Settings

REMOTE = "skillsync"  # not `origin`, which a user's global configuration may describe

_NO_DIALOG = {"GCM_INTERACTIVE": "never"}
_NO_PROMPT = {**_NO_DIALOG, "SSH_ASKPASS_REQUIRE": "never"}


class Mirror(Git):
    def __init__(self, folder: Path, url: str, settings: Settings, reporter: Reporter) -> None:
        super().__init__(folder, settings, reporter)
        self._url = url
        self._timeout = settings.timeout
        self._configuration += [f"remote.{REMOTE}.url={url}", "core.fsync=none"]
        self._trace = folder / "http-trace"
        # Left to itself, git fetches missing objects one by one, and can do so recursively.
        self._variables |= {"GIT_DIR": str(folder), "GIT_NO_LAZY_FETCH": "1"}
        self._has_answered = False
        # Windows cannot keep ssh from the console.
        self._needs_terminal = sys.platform == "win32" and not url.startswith(("http", "file"))

        # The least that gitrepository-layout(5) asks for. `git init` would cost a process.
        (folder / "objects/info").mkdir(parents=True)
        (folder / "refs").mkdir()
        (folder / "HEAD").write_bytes(b"ref: refs/heads/unborn\n")
        (folder / "config").write_bytes(b"[core]\nrepositoryformatversion = 0\nbare = true\n")

    def contact(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run a command that talks to the remote.

        Remotes are contacted side by side, where nothing can prompt. If that fails at the first
        contact, ssh may want a passphrase: from then on, this remote takes turns at the terminal.
        """
        if not self._reporter.has_terminal:
            return self._contact(args, stdin, _NO_DIALOG)
        if not self._needs_terminal:
            try:
                return self._contact(args, stdin, _NO_PROMPT)
            except GitFailed:
                if self._has_answered:
                    raise
                self._needs_terminal = True
        with self._reporter.lend_terminal():
            return self._contact(args, stdin, {}, on_terminal=True)

    def stop_at_redirects(self) -> None:
        """From now on one fails the command, and `redirected_to` tells of it."""
        self._configuration += ["http.followRedirects=false"]
        self._variables |= tracing_to(self._trace)

    def redirected_to(self) -> str | None:
        return find_redirect(self._trace, self._url)

    def move_to(self, url: str) -> None:
        self._configuration.remove(f"remote.{REMOTE}.url={self._url}")
        self._configuration.append(f"remote.{REMOTE}.url={url}")
        self._url = url

    def borrow_objects(self, other: "Mirror") -> None:
        location = (other.cwd / "objects").as_posix()
        (self.cwd / "objects/info/alternates").write_bytes(f"{location}\n".encode())

    def _contact(
        self,
        args: tuple[str, ...],
        stdin: bytes,
        defaults: Mapping[str, str],
        *,
        on_terminal: bool = False,
    ) -> bytes:
        self._require_version()
        try:
            with self._start(args, stdin, on_terminal=on_terminal, defaults=defaults) as process:
                output = process.output(self._timeout, downloads=self.cwd / "objects")
        except Stalled:
            message = f"cannot read {self._url}: it timed out after {self._timeout:g} s"
            raise StalledError(message, hint=STALL_HINT) from None
        self._has_answered = True
        return output
