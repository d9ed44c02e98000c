"""A throwaway bare repository that fetches from one remote."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from skillsync.errors import StalledError
from skillsync.git.command import MOST_ON_DISK, Download, Excess, Git, GitFailed, Stalled
from skillsync.limits import STALL_HINT, OversizeError
from skillsync.reporter import Reporter
from skillsync.settings import Settings

# JOINED git.origins:
# The part of a URL that decides who gets a credential. Each function raises `ValueError`.

_USUAL_PORTS = {"https": 443, "http": 80}


def origin_of(url: str) -> str:
    """`scheme://host:port` in one spelling, without a user."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = "" if parts.port in (None, _USUAL_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def without_secrets(url: str) -> str:
    """Without a user, a password or a query."""
    return origin_of(url) + urlsplit(url).path


# JOINED git.redirects:
# Where a server sent a git that was told not to follow.

_DISCOVERY = "/info/refs"


def tracing_to(file: Path) -> dict[str, str]:
    """Git writes the headers there."""
    return {"GIT_TRACE_CURL": str(file), "GIT_TRACE_CURL_NO_DATA": "1", "GIT_TRACE_REDACT": "1"}


def last_location(trace: Path) -> str:
    """Empty if no reply had that header."""
    if not trace.exists():
        return ""
    locations = re.findall(rb"(?im)<= Recv header: location: *([!-~]+)\r?$", trace.read_bytes())
    return locations[-1].decode() if locations else ""


def repository_at(location: str, url: str) -> str | None:
    """The repository to which a `Location` leads from the one at `url`."""
    try:
        there = urljoin(url + _DISCOVERY, location).partition("?")[0]
        is_on_the_web = origin_of(there).startswith(("https://", "http://"))
    except ValueError:
        return None
    return there.removesuffix(_DISCOVERY) if is_on_the_web and there.endswith(_DISCOVERY) else None


# JOINED git.credentials:
# Ties the credentials in a user's git configuration to the origin that they were meant for.
#
# Git gives `http.extraHeader`, a client certificate and the like to whichever host it ends up at. A
# later setting cannot take all of them back, so git gets a rewritten configuration in place of the
# user's.

_SENT_OVER_HTTP = ("extraheader", "cookiefile", "sslcert", "sslkey")
_VARIABLES = {"GIT_SSL_CERT": "sslcert", "GIT_SSL_KEY": "sslkey"}
# These keep a secret for each host. Any other may be a script that has one answer for all.
_STORES = re.compile(
    r"(?i)(.*credential-)?(store|cache|osxkeychain|libsecret|wincred|netrc|manager(-core)?)"
    r"(\.exe)?['\"]?( .*)?|"
)
_OF_A_REPOSITORY = ("include", "includeif", "remote", "extensions")

# What would bring some of the user's own configuration back.
REPLACED_VARIABLES = ("GIT_CONFIG", "GIT_CONFIG_COUNT", "GIT_CONFIG_PARAMETERS", *_VARIABLES)


class Setting(NamedTuple):
    section: str
    scope: str  # the subsection: for most of these, a URL
    name: str
    value: str


def parse_settings(listing: bytes) -> list[Setting]:
    """From `git config --list --show-scope --null`, without those of the repository."""
    fields = listing.decode(errors="surrogateescape").split("\0")
    settings = []
    for level, field in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = field.partition("\n")
        section, _, rest = key.partition(".")
        scope, _, name = rest.rpartition(".")
        if level != "local" and section not in _OF_A_REPOSITORY:
            settings.append(Setting(section, scope, name, value if has_value else "true"))
    return settings


def render_settings(settings: Sequence[Setting]) -> bytes:
    lines = []
    for section, scope, name, value in settings:
        lines.append(f"[{section} {_quoted(scope)}]" if scope else f"[{section}]")
        lines.append(f"{name} = {_quoted(value)}")
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def bind_credentials(
    settings: Sequence[Setting], variables: Mapping[str, str], url: str, origin: str
) -> list[Setting]:
    """The same settings, but the credentials that `url` would get are for `origin` alone."""
    bound = []
    for setting in settings:
        section, scope, name, value = setting
        if section == "http" and name in _SENT_OVER_HTTP and _covers(scope, url):
            continue
        if (section, scope, name) == ("credential", "", "helper") and not _STORES.fullmatch(value):
            setting = setting._replace(scope=origin)
        bound.append(setting)
    for name in _SENT_OVER_HTTP:
        for value in http_values(settings, name, url):
            bound.append(Setting("http", origin, name, value))
    for variable, name in _VARIABLES.items():
        if variable in variables:
            bound.append(Setting("http", origin, name, variables[variable]))
    askpass = last_value(settings, "core", "askpass") or variables.get("SSH_ASKPASS", "")
    if askpass := variables.get("GIT_ASKPASS", askpass):
        bound.append(Setting("credential", origin, "helper", _as_helper(askpass, origin)))
    return bound


def http_values(settings: Sequence[Setting], name: str, url: str) -> list[str]:
    """As git collects them: a wider scope does not follow a narrower one, and "" starts afresh."""
    values: list[str] = []
    narrowest = 0
    for setting in settings:
        if (setting.section, setting.name) != ("http", name) or not _covers(setting.scope, url):
            continue
        if (length := len(setting.scope.rstrip("/"))) >= narrowest:
            narrowest = length
            values = [*values, setting.value] if setting.value else []
    return values


def last_value(settings: Sequence[Setting], section: str, name: str) -> str:
    for setting in reversed(settings):
        if setting[:3] == (section, "", name):
            return setting.value
    return ""


def _covers(scope: str, url: str) -> bool:
    """See `http.<url>.*` in git-config(1)."""
    if not scope:
        return True
    try:
        wanted, actual = urlsplit(scope), urlsplit(url)
        origin = re.escape(origin_of(scope)).replace(r"\*", "[^.:/]+")
    except ValueError:
        return False
    is_below = f"{actual.path}/".startswith(f"{wanted.path.rstrip('/')}/")
    is_the_user = wanted.username in (None, actual.username)
    return is_below and is_the_user and re.fullmatch(origin, origin_of(url)) is not None


def _as_helper(askpass: str, origin: str) -> str:
    answers = []
    for field in ("Username", "Password"):
        question = shlex.join([askpass, f"{field} for '{origin}': "])
        answers.append(f'printf "{field.lower()}=%s\\n" "$({question})"')
    return f'!ask() {{ test "$1" = get || return 0; {"; ".join(answers)}; }}; ask'


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'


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
