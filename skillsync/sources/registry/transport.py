"""Requests to Google's registries: where they go, who signs them, and decoding the replies."""

import json
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import IO, TYPE_CHECKING, TypeAlias, TypeVar
from urllib.parse import urlencode

from skillsync.net.http import Broken, Http, Rejected
from skillsync.per_process import PerProcess
from skillsync.reporter import Reporter
from skillsync.sources.registry.certificate import uses_mtls_hosts
from skillsync.sources.registry.credentials import SignIn
from skillsync.sources.registry.endpoint import Endpoint
from skillsync.sources.registry.refusals import USER_PROJECT_DENIED, read_refusal
from skillsync.sources.registry.replies import Json
from skillsync.threads import OneThread

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

T = TypeVar("T")
Query: TypeAlias = Mapping[str, str | int]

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
        self._sign_in = sign_in = SignIn(credentials, timeout) if endpoint.signed_in else None
        self.reporter = reporter
        self._http = Http(
            reporter,
            timeout,
            authorize=sign_in.headers if sign_in else None,
            identify=sign_in.identify if sign_in else None,
            # Plain HTTP is loopback or an emulator: a proxy has no business seeing it.
            use_proxies=not self.origin.startswith("http:"),
            sleep=sleep,
        )
        self._uses_mtls_hosts: bool | None = None
        # One new reply queues at a time, so those already in memory are finished first.
        self._admission = threading.Lock()

    def close(self) -> None:
        self._http.close()

    def origin_of(self, host: str) -> str:
        """Where one of Google's hosts is reached."""
        if self.origin:
            return self.origin
        if self._uses_mtls_hosts is None:
            self._uses_mtls_hosts = uses_mtls_hosts()
        if self._uses_mtls_hosts and ".rep." not in host:  # a multi-region's has no such twin
            host = host.replace(".googleapis.", ".mtls.googleapis.")
        return f"https://{host}"

    def decode(self, work: Callable[[], T]) -> T:
        """Run work that needs several times a download's size in memory, one piece at a time.

        A lock would not do: the allocator keeps freed memory for each thread that used it.
        """
        return _decoder.get().run(work)

    def get_json(self, url: str, query: Query | None = None) -> Json:
        return self._get(f"{url}?{urlencode(query)}" if query else url, _parse_json)

    def post_json(self, url: str, query: Query) -> Json:
        """For a search, which changes nothing."""
        return self._get(url, _parse_json, posted=query)

    def get_media(self, url: str) -> bytes:
        return self._get(f"{url}?alt=media", lambda body: body.read(), redirects=5)

    def _get(
        self,
        url: str,
        parse: Callable[[IO[bytes]], T],
        *,
        posted: Query | None = None,
        redirects: int = 0,
    ) -> T:
        def parse_in_turn(body: IO[bytes]) -> T:
            with self._admission:
                return self.decode(lambda: parse(body))

        request = partial(self._http.get, url, parse_in_turn, posted=posted, redirects=redirects)
        try:
            return request()
        except Rejected as reply:
            # A viewer may not bill a project, and many reads need no quota project.
            is_denied = USER_PROJECT_DENIED in read_refusal(reply).reasons
            if not (is_denied and self._sign_in and self._sign_in.stop_billing(url)):
                raise
        return request()


def _parse_json(body: IO[bytes]) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.load(body), dict):
            return parsed
    raise Broken("the reply was cut off or is not a JSON object")
