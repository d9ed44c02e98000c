"""A client for GitHub's API. The token goes to the API's own origin, and into no message."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias, TypeVar
from urllib.parse import urljoin

import requests
import urllib3

from skillsync.errors import SourceError
from skillsync.escape import one_line
from skillsync.git.mirror import origin_of
from skillsync.limits import KIB, MIB
from skillsync.net.http import open_http_session

from retries import DEADLINE, Failure, Retries

TIMEOUT = 30  # seconds
MAX_PAGES = 100
MAX_REPLY = 32 * MIB

_MAX_REDIRECTS = 3
_REDIRECT_STATUSES = (301, 302, 307, 308)  # as after a repository is renamed
# GitHub also answers 403 for other causes, such as a locked conversation or an archived repository.
_PERMISSION_MESSAGES = ("not accessible", "not permitted", "not found")

T = TypeVar("T")
JsonObject: TypeAlias = dict[str, Any]


class Reply(NamedTuple):
    value: Any
    next_page: str = ""


class Api:
    """Raises `SourceError`, with GitHub's own message."""

    def __init__(self, session: requests.Session, token: str, permission_hint: str) -> None:
        self.retries = Retries()
        self._session = session
        self._token = token
        self._permission_hint = permission_hint
        self._repositories = f"{os.environ['GITHUB_API_URL']}/repos"
        self._repository = f"{self._repositories}/{os.environ['GITHUB_REPOSITORY']}"

    def edit(self, path: str, **fields: str) -> None:
        self._call("PATCH", f"{self._repository}/{path}", fields)

    def create(self, path: str, find: Callable[[], JsonObject | None], **fields: str) -> JsonObject:
        """Create something once. A POST that fails may have worked, so `find` looks for it."""
        url, attempt = f"{self._repository}/{path}", 1
        while isinstance(outcome := self._attempt("POST", url, fields), Failure):
            will_retry = self.retries.wait(outcome, attempt)
            if (will_retry or attempt > 1) and (existing := find()):
                return existing
            if not will_retry:
                raise self._error(outcome)
            attempt += 1
        return _as_object(outcome.value)

    def list_all(self, path: str) -> Iterator[JsonObject]:
        """Yield the items of a list, from all of its pages."""
        url = f"{self._repository}/{path}"
        for _ in range(MAX_PAGES):
            items, url = self._call("GET", url, {})
            if not isinstance(items, list):
                raise SourceError("GitHub's reply is not a list")
            yield from map(_as_object, items)
            if not url:
                return
        raise SourceError(f"GitHub's list has more than {MAX_PAGES} pages")

    def own_login(self) -> str:
        """Return the token's user. Use GraphQL, since REST's /user refuses a workflow's token."""
        query = {"query": "{ viewer { login } }"}
        reply = self._call("POST", os.environ["GITHUB_GRAPHQL_URL"], query)
        return field(reply.value, str, "data", "viewer", "login")

    def is_public(self, repository: str) -> bool:
        reply = self._call("GET", f"{self._repositories}/{repository}", {})
        return _as_object(reply.value).get("private") is False

    def _call(self, method: str, url: str, fields: Mapping[str, str]) -> Reply:
        outcome = self.retries.repeat(lambda: self._attempt(method, url, fields))
        if isinstance(outcome, Failure):
            raise self._error(outcome)
        return outcome

    def _attempt(self, method: str, url: str, fields: Mapping[str, str]) -> Reply | Failure:
        try:
            for _ in range(_MAX_REDIRECTS + 1):
                response, body = self._send(method, url, fields)
                if response.status_code not in _REDIRECT_STATUSES:
                    return _parse(response, body)
                url = urljoin(url, response.headers.get("Location", ""))
        # Never quote these errors: their text can hold the token.
        except ValueError as error:
            raise SourceError(f"a request is not valid ({type(error).__name__})") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
            return Failure(0, {}, type(error).__name__)
        raise SourceError(f"GitHub redirects more than {_MAX_REDIRECTS} times")

    def _send(
        self, method: str, url: str, fields: Mapping[str, str]
    ) -> tuple[requests.Response, bytes]:
        if origin_of(url) != origin_of(self._repository):
            raise SourceError(f"GitHub points to {origin_of(url)}, which does not get the token")
        self._check_deadline()
        headers, body = {"Authorization": f"Bearer {self._token}"}, bytearray()
        with self._session.request(
            method, url, json=fields or None, headers=headers, timeout=TIMEOUT, stream=True
        ) as response:
            while chunk := response.raw.read1(64 * KIB, decode_content=True):
                body += chunk
                self._check_deadline()
                if len(body) > MAX_REPLY:
                    raise SourceError(f"GitHub's reply is larger than {MAX_REPLY // MIB} MiB")
        return response, bytes(body)

    def _check_deadline(self) -> None:
        if self.retries.seconds_left <= 0:
            raise SourceError(f"GitHub took more than {DEADLINE} s")

    def _error(self, failure: Failure) -> SourceError:
        said = failure.message.replace(self._token, "***") if self._token else failure.message
        hint = ""
        if failure.is_rate_limit:
            hint = "that is a rate limit: run the job again later"
        elif failure.status in (403, 404) and _may_be_about_permission(said):
            hint = self._permission_hint
        message = ": ".join(filter(None, [failure.status_text, one_line(said, 600)]))
        return SourceError(message, hint=hint)


@contextmanager
def open_api(token: str, permission_hint: str = "") -> Iterator[Api]:
    with open_http_session() as session:
        yield Api(session, token.strip(), permission_hint)


def field(value: Any, kind: type[T], *keys: str) -> T:
    """Return a nested field that a reply must have."""
    for key in keys:
        value = _as_object(value).get(key)
    if not isinstance(value, kind):
        raise SourceError(f"GitHub's reply has no `{'.'.join(keys)}`")
    return value


def _as_object(value: Any) -> JsonObject:
    if not isinstance(value, dict):
        raise SourceError("GitHub's reply lacks an object that it should have")
    return value


def _parse(response: requests.Response, body: bytes) -> Reply | Failure:
    headers = {name.lower(): text for name, text in response.headers.items()}
    is_success = 200 <= response.status_code < 300
    try:
        value = json.loads(body)
    except (ValueError, RecursionError):
        if is_success:
            return Failure(0, headers, "it was cut off, or is not JSON")
        value = None
    has_errors = isinstance(value, dict) and value.get("errors")  # GraphQL's come with a 200
    if is_success and not has_errors:
        next_page = response.links.get("next", {}).get("url")
        return Reply(value, urljoin(response.url, next_page) if next_page else "")
    return Failure(response.status_code, headers, _message(value))


def _message(value: Any) -> str:
    """Join an error's message and those of its causes. A cause may have only a field and a code."""
    if not isinstance(value, dict):
        return ""
    parts, causes = [value.get("message")], value.get("errors")
    for cause in causes if isinstance(causes, list) else [causes]:
        if isinstance(cause, dict):
            cause = cause.get("message") or f"{cause.get('field', '')} {cause.get('code', '')}"
        parts.append(cause)
    return "; ".join(part for part in parts if isinstance(part, str) and part)


def _may_be_about_permission(message: str) -> bool:
    return not message or any(words in message.lower() for words in _PERMISSION_MESSAGES)
