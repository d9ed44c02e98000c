"""A client for GitHub's API, for the repository that the job runs in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import requests

from skillsync.net.http import open_http_session

from runner import get_input

TIMEOUT = 30  # seconds

JsonObject: TypeAlias = dict[str, Any]


class Api:
    def __init__(self, session: requests.Session) -> None:
        self._session = session
        self._repository = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}"

    def send(self, method: str, path: str, **fields: str) -> JsonObject:
        reply: JsonObject = self._call(method, f"{self._repository}/{path}", fields).json()
        return reply

    def list_all(self, path: str) -> Iterator[JsonObject]:
        """Yield the items of a list, from all of its pages."""
        url: str | None = f"{self._repository}/{path}"
        while url:
            reply = self._call("GET", url, {})
            yield from reply.json()
            url = reply.links.get("next", {}).get("url")

    def own_login(self) -> str:
        """Return the token's user. Use GraphQL, since REST's /user refuses a workflow's token."""
        query = {"query": "{ viewer { login } }"}
        reply = self._call("POST", os.environ["GITHUB_GRAPHQL_URL"], query).json()
        if not reply.get("data"):
            raise requests.RequestException
        return str(reply["data"]["viewer"]["login"])

    def _call(self, method: str, url: str, fields: dict[str, str]) -> requests.Response:
        reply = self._session.request(method, url, json=fields or None, timeout=TIMEOUT)
        reply.raise_for_status()
        return reply


@contextmanager
def open_api() -> Iterator[Api]:
    with open_http_session() as session:
        session.headers["Authorization"] = f"Bearer {get_input('token').strip()}"
        yield Api(session)


def describe_failure(error: requests.RequestException, permission_hint: str) -> str:
    """Give the HTTP status or the error's type. Never quote its text, which can hold the token."""
    status = None if error.response is None else error.response.status_code
    reason = f"HTTP {status}" if status else type(error).__name__
    return f"{reason}; {permission_hint}" if status in (403, 404) else reason
