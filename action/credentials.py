"""Makes git sign in to the job's own GitHub server with its first request.

GitHub throttles anonymous downloads, and git looks for a login only after a 401, which a public
repository never sends. So the login is sent as a header, which overrides every other credential:

- If the job has set up a login for that server, the header holds that login.
- If the job offers one login to every host, it may be meant for another, so there is no header.
- Otherwise the header holds the job's token.

These settings are environment variables, so they are on no command line.
"""

import base64
import os
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypeAlias
from urllib.parse import unquote, urlsplit

from skillsync.git.command import Git
from skillsync.git.mirror import Mirror, Setting, bind_credentials, http_values, origin_of
from skillsync.reporter import Reporter
from skillsync.settings import Settings

from runner import get_input, with_git_setting

# The header for each scope of `http.<url>.extraHeader`. With "", git signs in as it would have.
Headers: TypeAlias = dict[str, str]


def job_token() -> str:
    """Return `github.token`, which reaches no other private repository. Few steps have it."""
    return os.environ.get("JOB_TOKEN", "").strip()


def sign_in_for_reading() -> None:
    if not job_token():
        return
    server = f"{os.environ['GITHUB_SERVER_URL']}/"
    settings = Settings({**os.environ, "GCM_INTERACTIVE": "never"})
    with tempfile.TemporaryDirectory() as folder:
        git = Mirror(Path(folder), server, settings, Reporter())  # it sees what a source's git sees
        configured = git.users_settings()
        headers = _headers_for_sources(git, configured, server)
    # An Enterprise Server may keep large files here, each with a login that must be the only one.
    headers[f"{server}storage/lfs"] = ""
    headers |= _header_of_checkout(settings, server)
    for scope, header in headers.items():
        kept = http_values(configured, "extraheader", scope)
        if not any(map(_is_login, kept)):
            os.environ.update(_with_headers(os.environ, scope, [*kept, header]))


def settings_for_pushing() -> Settings:
    scope = f"{os.environ['GITHUB_SERVER_URL']}/"
    return Settings(_with_headers(os.environ, scope, [_token_header(get_input("token"))]))


def _headers_for_sources(git: Git, configured: Sequence[Setting], server: str) -> Headers:
    from requests.utils import get_netrc_auth

    scopes = [server]
    for setting in configured:
        if setting.section == "credential" and _is_on(setting.scope, server):
            scopes.append(setting.scope)
    stored = get_netrc_auth(server)
    headers = {}
    for scope in dict.fromkeys(scopes):
        if stored:
            is_default = stored == get_netrc_auth("https://unlisted.invalid")
            headers[scope] = "" if is_default else _basic(*stored)
        elif _helper_goes_by_path(git, scope):
            headers[scope] = ""
        elif own := _ask_helpers(git, scope):
            headers[scope] = "" if _has_helper_for_every_host(configured, server) else own
        else:
            headers[scope] = _token_header(job_token())
    return headers | _headers_of_rewrites(configured, server)


def _has_helper_for_every_host(configured: Sequence[Setting], server: str) -> bool:
    """Such a helper, or an askpass program, is what `bind_credentials` has to restrict."""
    helpers = [setting for setting in configured if setting.section in ("credential", "core")]
    bound = bind_credentials(helpers, os.environ, server, origin_of(server))
    return any(setting.section == "credential" and setting not in helpers for setting in bound)


def _helper_goes_by_path(git: Git, url: str) -> bool:
    """Whether each repository may have another login, so that none can be known beforehand."""
    value = git.try_run("config", "--type=bool", "--get-urlmatch", "credential.useHttpPath", url)
    return (value or b"").strip() == b"true"


def _ask_helpers(git: Git, url: str) -> str:
    """Return the header for the login that a helper or an askpass program has, or ""."""
    reply = git.run("credential", "fill", stdin=f"url={url}\n\n".encode(), ok=(0, 128))
    fields = {}
    for line in reply.decode(errors="surrogateescape").split("\n"):
        name, _, value = line.partition("=")
        fields[name] = value
    if not (fields.get("username") or fields.get("password")):
        return ""
    return _basic(fields.get("username", ""), fields.get("password", ""))


def _headers_of_rewrites(configured: Sequence[Setting], server: str) -> Headers:
    """Return a scope for each user that an `insteadOf` rule puts into a URL."""
    headers: Headers = {}
    for setting in configured:
        if setting.section != "url" or not _is_on(setting.scope, server):
            continue
        url = urlsplit(setting.scope)
        if url.username:
            scope = server.replace("://", f"://{url.username}@", 1)
            header = _basic(unquote(url.username), unquote(url.password)) if url.password else ""
            # One user with two passwords: only git knows which rule applies.
            headers[scope] = header if headers.get(scope, header) == header else ""
    return headers


def _header_of_checkout(settings: Settings, server: str) -> Headers:
    """Keep the login that actions/checkout has left for the checkout's own `origin`."""
    folder = Path(get_input("working-directory"))
    if not folder.is_dir():
        return {}
    git = Git(folder, settings, Reporter())
    url = os.fsdecode(git.try_run("ls-remote", "--get-url", "origin") or b"").strip()
    if not _is_on(url, server):
        return {}
    value = git.try_run("config", "--get-urlmatch", "http.extraHeader", url)
    header = os.fsdecode(value or b"").strip()
    return {url: header} if _is_login(header) else {}


def _with_headers(variables: Mapping[str, str], scope: str, headers: list[str]) -> dict[str, str]:
    """Replace a scope's headers. The empty value clears those that are configured already."""
    result = dict(variables)
    for value in ["", *filter(None, headers)]:
        result = with_git_setting(result, f"http.{scope}.extraheader", value)
    return result


def _is_on(url: str, server: str) -> bool:
    try:
        return origin_of(url) == origin_of(server)
    except ValueError:
        return False


def _is_login(header: str) -> bool:
    return header.lower().startswith("authorization:")


def _token_header(token: str) -> str:
    return _basic("x-access-token", token.strip())


def _basic(user: str, password: str) -> str:
    secret = base64.b64encode(f"{user}:{password}".encode(errors="surrogateescape"))
    return f"Authorization: Basic {secret.decode()}"
