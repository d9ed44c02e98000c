"""Requests to Google's registries: where they go, who signs them, and decoding the replies."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, TYPE_CHECKING, TypeVar
from urllib.parse import urlencode

from skillsync.net.http import Broken, Http
from skillsync.per_process import PerProcess
from skillsync.reporter import Reporter
from skillsync.sources.registry.credentials import SignIn
from skillsync.sources.registry.endpoint import Endpoint
from skillsync.sources.registry.replies import Json
from skillsync.threads import OneThread

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

T = TypeVar("T")

_decoder = PerProcess(OneThread)


class Transport:
    """Thread-safe."""

    def __init__(
        self,
        endpoint: Endpoint,
        reporter: Reporter,
        timeout: float,
        credentials: "Credentials | None" = None,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self.origin = endpoint.origin
        self.reporter = reporter
        self._http = Http(
            reporter,
            timeout,
            authorize=SignIn(credentials, timeout).headers if endpoint.signed_in else None,
            # Plain HTTP is loopback or an emulator: a proxy has no business seeing it.
            use_proxies=not self.origin.startswith("http:"),
            sleep=sleep,
        )
        # One new reply queues at a time, so those already in memory are finished first.
        self._admission = threading.Lock()

    def close(self) -> None:
        self._http.close()

    def decode(self, work: Callable[[], T]) -> T:
        """Run work that needs several times a download's size in memory, one piece at a time.

        A lock would not do: the allocator keeps freed memory for each thread that used it.
        """
        return _decoder.get().run(work)

    def get_json(self, url: str, query: Mapping[str, str | int] | None = None) -> Json:
        return self._get(f"{url}?{urlencode(query)}" if query else url, _parse_json, redirects=0)

    def get_media(self, url: str) -> bytes:
        return self._get(f"{url}?alt=media", lambda body: body.read(), redirects=5)

    def _get(self, url: str, parse: Callable[[IO[bytes]], T], redirects: int) -> T:
        def parse_in_turn(body: IO[bytes]) -> T:
            with self._admission:
                return self.decode(lambda: parse(body))

        return self._http.get(url, parse_in_turn, redirects=redirects)


def _parse_json(body: IO[bytes]) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.load(body), dict):
            return parsed
    raise Broken("the reply was cut off or is not a JSON object")
