"""GitHub's API, for the repository that the job runs in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests

from skillsync.net.session import open_session

from runner import given

TIMEOUT = 30


class Api:
    def __init__(self, session: requests.Session) -> None:
        self._session = session
        self._repository = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}"

    def send(self, method: str, path: str, **fields: str) -> Any:
        return self._call(method, f"{self._repository}/{path}", fields).json()

    def pages(self, path: str) -> Iterator[Any]:
        url: str | None = f"{self._repository}/{path}"
        while url:
            reply = self._call("GET", url, {})
            yield from reply.json()
            url = reply.links.get("next", {}).get("url")

    def own_login(self) -> str:
        """REST's /user refuses a workflow's token; GraphQL answers for any kind."""
        query = {"query": "{ viewer { login } }"}
        who = self._call("POST", os.environ["GITHUB_GRAPHQL_URL"], query).json()
        if not who.get("data"):
            raise requests.RequestException
        return str(who["data"]["viewer"]["login"])

    def _call(self, method: str, url: str, fields: dict[str, str]) -> requests.Response:
        reply = self._session.request(method, url, json=fields or None, timeout=TIMEOUT)
        reply.raise_for_status()
        return reply


@contextmanager
def open_api() -> Iterator[Api]:
    with open_session() as session:
        session.headers["Authorization"] = f"Bearer {given('token').strip()}"
        yield Api(session)


def why_not(error: requests.RequestException, if_denied: str) -> str:
    """Never the error's own text, which can hold the token."""
    status = None if error.response is None else error.response.status_code
    why = f"HTTP {status}" if status else type(error).__name__
    return f"{why}; {if_denied}" if status in (403, 404) else why
