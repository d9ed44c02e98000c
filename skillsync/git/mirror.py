"""A temporary bare repository that fetches from one remote, without leaking credentials.

Git sends `http.extraHeader`, a client certificate and the like to whichever host it ends up at, so
a `Mirror` never lets it follow a redirect. The caller reads the new location, checks it, and calls
`bind_credentials` to tie the user's credentials to the origin that they were meant for. A later
setting cannot unset all of them, so git then gets a rewritten configuration instead of the user's.
"""

import hashlib
import re
import shlex
import sys
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from skillsync.errors import StalledError
from skillsync.git.command import MAX_ON_DISK, Download, Git, GitFailed, LimitExceeded, Stalled
from skillsync.git.traces import Failure, RefList, read_failure, read_refs, trace_variables
from skillsync.limits import MIB, STALL_HINT, OversizeError
from skillsync.reporter import Reporter
from skillsync.settings import Settings

_DEFAULT_PORTS = {"https": 443, "http": 80}

_REF_DISCOVERY_PATH = "/info/refs"

_SENT_OVER_HTTP = ("extraheader", "cookiefile", "sslcert", "sslkey")
_CERTIFICATE_VARIABLES = {"GIT_SSL_CERT": "sslcert", "GIT_SSL_KEY": "sslkey"}
# Credential helpers that store a secret per host. Any other may give one answer for every host.
_PER_HOST_HELPERS = re.compile(
    r"(?i)(.*credential-)?(store|cache|osxkeychain|libsecret|wincred|netrc|manager(-core)?)"
    r"(\.exe)?['\"]?( .*)?|"
)
_REPOSITORY_SECTIONS = ("include", "includeif", "remote", "extensions")

# These would bring some of the user's configuration back after it has been replaced.
_CONFIG_VARIABLES = (
    "GIT_CONFIG",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS",
    *_CERTIFICATE_VARIABLES,
)

REPLACES_CONFIGURATION = (2, 32)  # the first git to know GIT_CONFIG_GLOBAL
REMOTE = "skillsync"  # not `origin`, which a user's global configuration may describe

_NO_DIALOG = {"GCM_INTERACTIVE": "never"}
_NO_PROMPT = {**_NO_DIALOG, "SSH_ASKPASS_REQUIRE": "never"}


class Setting(NamedTuple):
    """One line of git configuration: `section.scope.name = value`."""

    section: str
    scope: str  # the subsection: for most of these, a URL
    name: str
    value: str


class Mirror(Git):
    """It follows no redirect. A redirect fails the command, and `failure` says where it led."""

    def __init__(self, folder: Path, url: str, settings: Settings, reporter: Reporter) -> None:
        super().__init__(folder, settings, reporter)
        self._url = url
        self._timeout = settings.timeout
        self._user_git = Git(folder, settings, reporter)
        self._user_git._variables["GIT_DIR"] = str(folder)
        self._user_git._variables.pop("GIT_CONFIG", None)  # it affects only `git config`
        self._base_configuration = [*self._configuration, "core.fsync=none"]
        self.move_to(url)
        self._packet_log = folder / "packet-trace"
        logs = folder / "messages", folder / "http-trace", self._packet_log
        self.download = Download(folder / "objects", MAX_ON_DISK, *logs)
        self._variables |= trace_variables(self.download.trace, self._packet_log)
        # Left to itself, git fetches missing objects one by one, and can do so recursively.
        self._variables |= {"GIT_DIR": str(folder), "GIT_NO_LAZY_FETCH": "1"}
        self._has_answered = False
        # On Windows, ssh cannot be stopped from prompting on the console.
        self._needs_terminal = sys.platform == "win32" and not url.startswith(("http", "file"))

        # The least that gitrepository-layout(5) asks for. `git init` would cost a process.
        (folder / "objects/info").mkdir(parents=True)
        (folder / "objects/pack").mkdir()  # a fetch over dumb HTTP does not create it
        (folder / "refs").mkdir()
        (folder / "HEAD").write_bytes(b"ref: refs/heads/unborn\n")
        (folder / "config").write_bytes(b"[core]\nrepositoryformatversion = 0\nbare = true\n")

    def run_remote(self, *args: str, stdin: bytes = b"") -> bytes:
        """Run a command that talks to the remote.

        Remotes are contacted in parallel, with prompts turned off. If the first command fails that
        way, ssh may need a passphrase, so from then on this remote takes turns at the terminal.
        """
        if not self._reporter.has_terminal:
            return self._run_remote(args, stdin, _NO_DIALOG)
        if not self._needs_terminal:
            try:
                return self._run_remote(args, stdin, _NO_PROMPT)
            except GitFailed:
                if self._has_answered or not self.failure().may_need_a_prompt:
                    raise
                self._needs_terminal = True
        with self._reporter.lend_terminal():
            return self._run_remote(args, stdin, {}, on_terminal=True)

    def failure(self) -> Failure:
        """Return why the last command that talked to the remote failed."""
        return read_failure(self.download.trace, self._packet_log)

    def listed_refs(self) -> RefList | None:
        """Return the refs that the remote listed to the last command. See `read_refs`."""
        return read_refs(self._packet_log)

    def move_to(self, url: str) -> None:
        """Point the remote at `url`."""
        self._configuration = [*self._base_configuration, f"remote.{REMOTE}.url={url}"]
        self._configuration.append("http.followRedirects=false")
        if url.startswith(("https://", "http://")):  # or a setting for that host would win
            self._configuration.append(f"http.{url.replace('=', '%3D')}.followRedirects=false")

    def real_url(self) -> str:
        """Return the URL after the user's `insteadOf` rules. It may hold a password."""
        return self.run("ls-remote", "--get-url", REMOTE).decode(errors="surrogateescape").strip()

    def users_settings(self) -> list[Setting]:
        return _parse_settings(self._user_git.run("config", "--list", "--show-scope", "--null"))

    def replace_settings(self, settings: Sequence[Setting], purpose: str) -> None:
        """Give git these settings from now on, and none of the user's.

        `purpose` names the feature in the error for a git that is too old.
        """
        self._require_version(REPLACES_CONFIGURATION, purpose)
        for name in _CONFIG_VARIABLES:
            self._variables.pop(name, None)
        # A header may hold a token, so it goes into the environment and not into the file.
        headers: list[Setting] = []
        others: list[Setting] = []
        for setting in settings:
            is_header = (setting.section, setting.name) == ("http", "extraheader")
            (headers if is_header else others).append(setting)
        (self.cwd / "settings").write_bytes(_render_settings(others))
        for number, (*key, value) in enumerate(headers):
            self._variables[f"GIT_CONFIG_KEY_{number}"] = ".".join(filter(None, key))
            self._variables[f"GIT_CONFIG_VALUE_{number}"] = value
        self._variables |= {
            "GIT_CONFIG_COUNT": str(len(headers)),
            "GIT_CONFIG_GLOBAL": str(self.cwd / "settings"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_ASKPASS": "",  # which turns every askpass off
        }

    def add_blob(self, data: bytes) -> str:
        """Store a file's content as a loose object, and return its id."""
        header = b"blob %d\0" % len(data)
        digest = hashlib.sha1(header, usedforsecurity=False)
        digest.update(data)
        oid = digest.hexdigest()
        location = self.cwd / "objects" / oid[:2] / oid[2:]
        location.parent.mkdir(exist_ok=True)
        with suppress(FileExistsError), location.open("xb") as file:
            stream = zlib.compressobj(level=0)
            file.write(stream.compress(header))
            for start in range(0, len(data), MIB):
                file.write(stream.compress(data[start : start + MIB]))
            file.write(stream.flush())
            # The limit is on what the remote sends.
            self.download = self.download._replace(max_size=self.download.max_size + file.tell())
        return oid

    def borrow_objects(self, other: "Mirror") -> None:
        location = (other.cwd / "objects").as_posix()
        (self.cwd / "objects/info/alternates").write_bytes(f"{location}\n".encode())

    def _run_remote(
        self,
        args: tuple[str, ...],
        stdin: bytes,
        defaults: Mapping[str, str],
        *,
        on_terminal: bool = False,
    ) -> bytes:
        self._require_version()
        self.download.trace.unlink(missing_ok=True)
        self._packet_log.unlink(missing_ok=True)
        try:
            with (
                self.download.messages.open("wb") as messages,
                self._start(
                    args, stdin, on_terminal=on_terminal, defaults=defaults, stderr=messages
                ) as process,
            ):
                output = process.output(self._timeout, download=self.download)
        except LimitExceeded as excess:
            raise OversizeError(f"cannot read {self._url}: {excess}") from None
        except Stalled:
            message = f"cannot read {self._url}: it timed out after {self._timeout:g} s"
            raise StalledError(message, hint=STALL_HINT) from None
        self._has_answered = True
        return output


def origin_of(url: str) -> str:
    """Return a URL's normalised `scheme://host:port`, without a user. Raises `ValueError`.

    The origin is the part of a URL that decides who gets a credential.
    """
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = "" if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
    if ":" in host:  # IPv6
        host = f"[{host}]"
    return f"{parts.scheme}://{host}{port}"


def without_secrets(url: str) -> str:
    """Return a URL without its user, password and query. Raises `ValueError`."""
    return origin_of(url) + urlsplit(url).path


def repository_at(location: str, url: str) -> str | None:
    """Return the repository to which `url` was redirected, or None if `location` is not one."""
    try:
        destination = urljoin(url + _REF_DISCOVERY_PATH, location).partition("?")[0]
        is_http = origin_of(destination).startswith(("https://", "http://"))
    except ValueError:
        return None
    if is_http and destination.endswith(_REF_DISCOVERY_PATH):
        return destination.removesuffix(_REF_DISCOVERY_PATH)
    return None


def bind_credentials(
    settings: Sequence[Setting], variables: Mapping[str, str], url: str, origin: str
) -> list[Setting]:
    """Return the settings, with the credentials that `url` would get restricted to `origin`."""
    bound = []
    for setting in settings:
        section, scope, name, value = setting
        if section == "http" and name in _SENT_OVER_HTTP and _scope_matches(scope, url):
            continue
        is_global_helper = (section, scope, name) == ("credential", "", "helper")
        if is_global_helper and not _PER_HOST_HELPERS.fullmatch(value):
            setting = setting._replace(scope=origin)
        bound.append(setting)
    for name in _SENT_OVER_HTTP:
        for value in http_values(settings, name, url):
            bound.append(Setting("http", origin, name, value))
    for variable, name in _CERTIFICATE_VARIABLES.items():
        if variable in variables:
            bound.append(Setting("http", origin, name, variables[variable]))
    askpass = last_value(settings, "core", "askpass") or variables.get("SSH_ASKPASS", "")
    askpass = variables.get("GIT_ASKPASS", askpass)
    if askpass:
        bound.append(Setting("credential", origin, "helper", _askpass_as_helper(askpass, origin)))
    return bound


def http_values(settings: Sequence[Setting], name: str, url: str) -> list[str]:
    """Return the values of `http.<name>` that apply to a URL.

    As in git, a wider scope is ignored after a narrower one, and an empty value clears the list.
    """
    values: list[str] = []
    narrowest = 0
    for setting in settings:
        if (setting.section, setting.name) != ("http", name) or not _scope_matches(
            setting.scope, url
        ):
            continue
        length = len(setting.scope.rstrip("/"))
        if length >= narrowest:
            narrowest = length
            values = [*values, setting.value] if setting.value else []
    return values


def last_value(settings: Sequence[Setting], section: str, name: str) -> str:
    for setting in reversed(settings):
        if setting[:3] == (section, "", name):
            return setting.value
    return ""


def _parse_settings(listing: bytes) -> list[Setting]:
    """Parse `git config --list --show-scope --null`, leaving out the repository's own settings."""
    fields = listing.decode(errors="surrogateescape").split("\0")
    settings = []
    for level, field in zip(fields[::2], fields[1::2], strict=False):
        key, has_value, value = field.partition("\n")
        section, _, rest = key.partition(".")
        scope, _, name = rest.rpartition(".")
        if level != "local" and section not in _REPOSITORY_SECTIONS:
            settings.append(Setting(section, scope, name, value if has_value else "true"))
    return settings


def _render_settings(settings: Sequence[Setting]) -> bytes:
    lines = []
    for section, scope, name, value in settings:
        lines.append(f"[{section} {_quoted(scope)}]" if scope else f"[{section}]")
        lines.append(f"{name} = {_quoted(value)}")
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")


def _scope_matches(scope: str, url: str) -> bool:
    """Whether a setting's scope applies to a URL. See `http.<url>.*` in git-config(1)."""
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


def _askpass_as_helper(askpass: str, origin: str) -> str:
    """Wrap an askpass program as a credential helper, which can be restricted to one origin."""
    answers = []
    for field in ("Username", "Password"):
        question = shlex.join([askpass, f"{field} for '{origin}': "])
        answers.append(f'printf "{field.lower()}=%s\\n" "$({question})"')
    return f'!ask() {{ test "$1" = get || return 0; {"; ".join(answers)}; }}; ask'


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
