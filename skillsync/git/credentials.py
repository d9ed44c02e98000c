"""Ties the credentials in a user's git configuration to the origin that they were meant for.

Git gives `http.extraHeader`, a client certificate and the like to whichever host it ends up at. A
later setting cannot take all of them back, so git gets a rewritten configuration in place of the
user's.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

from skillsync.git.origins import origin_of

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
