"""A throwaway bare repository that fetches from one remote."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from skillsync.content.limits import OversizeError
from skillsync.errors import StalledError
from skillsync.git.command import Git
from skillsync.git.credentials import REPLACED_VARIABLES, Setting, parse_settings, render_settings
from skillsync.git.download import MOST_ON_DISK, Download, Excess
from skillsync.git.process import GitFailed, Stalled
from skillsync.git.redirects import last_location, tracing_to
from skillsync.pace import STALL_HINT
from skillsync.reporter import Reporter
from skillsync.settings import Settings

REPLACES_CONFIGURATION = (2, 32)  # the first git to know GIT_CONFIG_GLOBAL
REMOTE = "skillsync"  # not `origin`, which a user's global configuration may describe

_NO_DIALOG = {"GCM_INTERACTIVE": "never"}
_NO_PROMPT = {**_NO_DIALOG, "SSH_ASKPASS_REQUIRE": "never"}


class Mirror(Git):
    """It follows no redirect: one fails the command, and `location` tells of it."""

    def __init__(self, folder: Path, url: str, settings: Settings, reporter: Reporter) -> None:
        super().__init__(folder, settings, reporter)
        self._url = url
        self._timeout = settings.timeout
        self._users_git = Git(folder, settings, reporter)
        self._users_git._variables["GIT_DIR"] = str(folder)
        self._users_git._variables.pop("GIT_CONFIG", None)  # it binds `git config` alone
        self._own_configuration = [*self._configuration, "core.fsync=none"]
        self.move_to(url)
        self.download = Download(
            folder / "objects", MOST_ON_DISK, folder / "messages", folder / "http-trace"
        )
        self._variables |= tracing_to(self.download.trace)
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
                if self._has_answered or self.location():
                    raise
                self._needs_terminal = True
        with self._reporter.lend_terminal():
            return self._contact(args, stdin, {}, on_terminal=True)

    def location(self) -> str:
        """Where the last contact was redirected to, as the server wrote it."""
        return last_location(self.download.trace)

    def move_to(self, url: str) -> None:
        self._configuration = [*self._own_configuration, f"remote.{REMOTE}.url={url}"]
        self._configuration.append("http.followRedirects=false")
        if url.startswith(("https://", "http://")):  # or a setting for that host would win
            self._configuration.append(f"http.{url.replace('=', '%3D')}.followRedirects=false")

    def real_url(self) -> str:
        """After the user's `insteadOf` rules, so it may hold a password."""
        return self.run("ls-remote", "--get-url", REMOTE).decode(errors="surrogateescape").strip()

    def users_settings(self) -> list[Setting]:
        return parse_settings(self._users_git.run("config", "--list", "--show-scope", "--null"))

    def replace_settings(self, settings: Sequence[Setting], purpose: str) -> None:
        """From now on git has these, and none of the user's."""
        self._require_version(REPLACES_CONFIGURATION, purpose)
        (self.cwd / "settings").write_bytes(render_settings(settings))
        for name in REPLACED_VARIABLES:
            self._variables.pop(name, None)
        self._variables |= {
            "GIT_CONFIG_GLOBAL": str(self.cwd / "settings"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ASKPASS": "",  # which turns every askpass off
        }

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
        self.download.trace.unlink(missing_ok=True)
        try:
            with (
                self.download.messages.open("wb") as messages,
                self._start(
                    args, stdin, on_terminal=on_terminal, defaults=defaults, stderr=messages
                ) as process,
            ):
                output = process.output(self._timeout, download=self.download)
        except Excess as excess:
            raise OversizeError(f"cannot read {self._url}: {excess}") from None
        except Stalled:
            message = f"cannot read {self._url}: it timed out after {self._timeout:g} s"
            raise StalledError(message, hint=STALL_HINT) from None
        self._has_answered = True
        return output
