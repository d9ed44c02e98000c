"""GET for both of Google's registries: kept-alive connections, limits, timeouts and retries."""

import json
import random
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, Any, TypeAlias, TypeVar
from urllib.parse import urlencode, urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from skillsync import __version__
from skillsync.content.limits import KIB, MAX_RESPONSE, MIB
from skillsync.errors import ContentError, SourceError
from skillsync.parallel import WORKERS
from skillsync.reporter import Reporter
from skillsync.sources.registry.credentials import SignIn
from skillsync.sources.registry.endpoint import Endpoint, is_private_channel
from skillsync.visible import one_line

if TYPE_CHECKING:
    from google.auth.credentials import Credentials

T = TypeVar("T")
Json: TypeAlias = dict[str, Any]

_RETRIED = (408, 429, 500, 502, 503, 504)
_REDIRECTS = (301, 302, 303, 307, 308)
_ATTEMPTS = 5
_QUOTA_PATIENCE = 150  # seconds; quotas are per minute, and a big install needs several minutes
_SLOWEST = 4 * KIB  # bytes a second; a reply that drips more slowly has stalled


class Rejected(Exception):
    """An HTTP error, for the caller to explain in its service's terms."""

    def __init__(self, status: int, body: bytes, retry_after: float = 0) -> None:
        self.status, self.retry_after = status, retry_after
        self.message = self.reasons = ""
        with suppress(ValueError, LookupError, TypeError, RecursionError):  # a proxy sends HTML
            error = json.loads(body)["error"]
            self.message = one_line(str(error["message"]), 400)
            self.reasons = str(error["details"])


class _Broken(Exception):
    """No complete reply. Its text holds no URL, since a signed one is a secret."""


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
        self._timeout = timeout
        self._sleep = sleep
        self._sign_in = SignIn(credentials, timeout) if endpoint.signed_in else None
        self._quiet_until = 0.0
        self._decoder = ThreadPoolExecutor(1)
        # One new reply queues at a time, so those already in memory are finished first.
        self._admission = threading.Lock()
        self._session = requests.Session()
        self._session.headers["User-Agent"] = f"skillsync/{__version__}"
        self._session.auth = lambda request: request  # or a ~/.netrc would replace the token
        # requests reads a redirect's whole body, with no limit, even when told not to follow it.
        self._session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]
        # Plain HTTP is loopback or an emulator: a proxy has no business seeing it.
        self._session.trust_env = not self.origin.startswith("http:")
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(pool_maxsize=WORKERS))

    def close(self) -> None:
        self._session.close()

    def decode(self, work: Callable[[], T]) -> T:
        """Run work that needs several times a download's size in memory, one piece at a time.

        A lock would not do: the allocator keeps freed memory for each thread that used it.
        """
        return self._decoder.submit(work).result()

    def get_json(self, url: str, query: Mapping[str, str | int] | None = None) -> Json:
        return self._get(f"{url}?{urlencode(query)}" if query else url, _parse_json, redirects=0)

    def get_media(self, url: str) -> bytes:
        return self._get(f"{url}?alt=media", lambda body: body.read(), redirects=5)

    def _get(self, url: str, parse: Callable[[IO[bytes]], T], redirects: int) -> T:
        failures, waited, rejected_token = 0, 0.0, ""
        for attempt in count():
            headers = self._sign_in.headers(url, rejected_token) if self._sign_in else {}
            try:
                with SpooledTemporaryFile(MIB) as body:
                    self._download(url, headers, body, redirects)
                    body.seek(0)
                    with self._admission:
                        return self.decode(lambda: parse(body))
            except Rejected as reply:
                if reply.status == 401 and "authorization" in headers and not rejected_token:
                    rejected_token = headers["authorization"]
                    continue
                failures += reply.status != 429
                spent = failures == _ATTEMPTS or waited + reply.retry_after > _QUOTA_PATIENCE
                if reply.status not in _RETRIED or spent:
                    raise
                quota = reply.status == 429
                why = "the read quota is used up" if quota else f"HTTP {reply.status}"
                least = reply.retry_after
            except _Broken as problem:
                failures += 1
                why, least = str(problem), 0
                if failures == _ATTEMPTS:
                    raise SourceError(
                        f"could not read from {urlsplit(url).netloc}: {why}", code="unavailable"
                    ) from None
            pause = max(least, min(0.25 * 2**attempt, 15) * random.uniform(0.5, 1))
            self._explain_wait(why, pause)
            self._sleep(pause)
            waited += pause
        raise AssertionError("unreachable")

    def _explain_wait(self, why: str, pause: float) -> None:
        if pause >= 1 and time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + 10  # every worker hits the same wall
            self.reporter.note(f"waiting {pause:.0f} s to retry the registry: {why}")

    def _download(self, url: str, headers: dict[str, str], body: IO[bytes], redirects: int) -> None:
        self.reporter.trace(f"GET {url}")
        home = urlsplit(url)[:2]
        try:
            for remaining in range(redirects, -1, -1):
                with self._session.get(
                    url, headers=headers, stream=True, timeout=self._timeout, allow_redirects=False
                ) as reply:
                    body.seek(0)
                    body.truncate()
                    self._read(reply, body)
                if reply.status_code == 200:
                    return
                if not (remaining and reply.status_code in _REDIRECTS):
                    break
                url = urljoin(url, reply.headers.get("Location", ""))
                if urlsplit(url)[:2] != home:
                    headers = {}
                    if not is_private_channel(url) or (home[0], url[:5]) == ("https", "http:"):
                        raise SourceError("the registry redirected a download to plain HTTP")
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise _Broken(_describe(error)) from None
        body.seek(0)
        raise Rejected(reply.status_code, body.read(64 * KIB), _retry_after(reply))

    def _read(self, reply: requests.Response, body: IO[bytes]) -> None:
        deadline = time.monotonic() + self._timeout
        while chunk := reply.raw.read1(64 * KIB, decode_content=True):
            body.write(chunk)
            if body.tell() > MAX_RESPONSE:
                raise ContentError(
                    f"the registry's response is larger than {MAX_RESPONSE // MIB} MiB",
                    code="response-too-large",
                )
            if time.monotonic() > deadline + body.tell() / _SLOWEST:
                raise _Broken("the reply came too slowly")


def _parse_json(body: IO[bytes]) -> Json:
    with suppress(ValueError, RecursionError):
        if isinstance(parsed := json.load(body), dict):
            return parsed
    raise _Broken("the reply was cut off or is not a JSON object")


def _retry_after(reply: requests.Response) -> float:
    try:
        return urllib3.Retry().parse_retry_after(reply.headers.get("Retry-After", "0"))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0


def _describe(error: Exception) -> str:
    causes = {
        (requests.Timeout, urllib3.exceptions.TimeoutError): "it timed out",
        (requests.exceptions.SSLError,): "the TLS handshake or certificate check failed",
        (requests.exceptions.ProxyError,): "the proxy refused the connection",
        (requests.ConnectionError,): "the connection failed",
        (ValueError,): "the address is not valid",
    }
    return next(
        (why for kinds, why in causes.items() if isinstance(error, kinds)), "it was cut off"
    )
