"""Talks to the checkout's `origin` with git, and repeats a request that GitHub may yet accept."""

import os
import re
import tempfile
from pathlib import Path

from skillsync.errors import SourceError
from skillsync.escape import one_line
from skillsync.git.command import MAX_ON_DISK, Download, Git, GitFailed, LimitExceeded, Stalled
from skillsync.reporter import Reporter
from skillsync.settings import Settings

from retries import Failure, Retries

_TIMEOUT = 120  # seconds without progress
_MAX_LINES = 30  # of git's messages
_FINAL = -1  # as a status: the failure is not one of HTTP


class Origin(Git):
    def __init__(
        self, cwd: Path, settings: Settings, retries: Retries, permission_hint: str
    ) -> None:
        super().__init__(cwd, settings, Reporter())
        self._retries = retries
        self._permission_hint = permission_hint
        # Git would take the token's header along to wherever it is redirected.
        for scope in ("", f"{os.environ['GITHUB_SERVER_URL']}/."):
            self._configuration.append(f"http.{scope}followRedirects=false")

    def contact(self, *args: str) -> bytes:
        """Run a command that does no harm when it is repeated. Raise with all that GitHub said."""
        outcome = self._retries.repeat(lambda: self._attempt(args))
        if isinstance(outcome, Failure):
            is_denied = outcome.status in (401, 403, 404) and not outcome.is_rate_limit
            hint = self._permission_hint if is_denied else ""
            details = outcome.message.split("\n")
            raise SourceError(f"git {args[0]} failed", details=details, hint=hint)
        return outcome

    def _attempt(self, args: tuple[str, ...]) -> bytes | Failure:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            return self._run_traced(args, Path(folder))

    def _run_traced(self, args: tuple[str, ...], folder: Path) -> bytes | Failure:
        download = Download(folder, MAX_ON_DISK, folder / "messages", folder / "trace")
        trace = {"GIT_TRACE_CURL": str(download.trace), "GIT_TRACE_CURL_NO_DATA": "1"}
        self._variables["GIT_TRACE_REDACT"] = "1"
        try:
            with (
                download.messages.open("wb") as messages,
                self._start(args, b"", defaults=trace, stderr=messages) as process,
            ):
                return process.output(_TIMEOUT, download=download)
        except GitFailed:
            return _read_failure(download)
        except Stalled:
            return Failure(0, {}, f"it did nothing for {_TIMEOUT} s")
        except LimitExceeded as excess:
            return Failure(_FINAL, {}, str(excess))


def _read_failure(download: Download) -> Failure:
    """Take the last reply's status and headers from git's trace. Its messages are only shown."""
    status = _FINAL
    headers: dict[str, str] = {}
    trace = download.trace.read_bytes().decode("latin-1") if download.trace.exists() else ""
    for line in trace.split("\n"):
        header = line.partition("<= Recv header: ")[2].strip()
        if found := re.match(r"HTTP/[\d.]+ (\d{3})", header):
            status, headers = int(found[1]), {}
        elif header:
            name, _, value = header.partition(":")
            headers[name.lower()] = value.strip()
        elif "=> Send header: " in line:
            status, headers = 0, {}
    if status == 200:  # a push that is refused: no header says why, nor that waiting would help
        status = _FINAL
    lines = []
    for line in download.messages.read_bytes().decode(errors="replace").split("\n"):
        if line.strip() not in ("", "remote:"):
            lines.append(one_line(line, 300))
    if len(lines) > _MAX_LINES:  # GitHub names the rule first, and git ends with the outcome
        lines[_MAX_LINES - 4 : -3] = ["..."]
    return Failure(status, headers, "\n".join(lines))
