"""Makes HTTP requests over kept-alive connections, with deadlines, size limits and retries.

When a retry has to wait, the user is told why.

By itself, `requests` applies its timeout to each read of the socket, so a server that trickles its
status line, headers, chunk sizes or body can hold a request for ever. The session here detects that
stall, and counts every byte received. It also sets the trusted authorities and client certificate.
"""

import http.client
import io
import os
import socket
import time
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import cache, partial
from ssl import SSLContext
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple, TypeAlias, TypeVar
from urllib.parse import urljoin, urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPSConnection
from urllib3.util import create_urllib3_context

from skillsync import __version__
from skillsync.errors import ContentError, SourceError, UnavailableError, UsageError
from skillsync.limits import (
    KIB,
    MAX_FRAMING,
    MAX_RESPONSE,
    MIB,
    STALL_HINT,
    OversizeError,
    StallDetector,
)
from skillsync.net.retries import Retries, parse_retry_after
from skillsync.net.urls import is_safe_redirect
from skillsync.parallel import WORKERS
from skillsync.reporter import Reporter
from skillsync.settings import DEFAULT_TIMEOUT

T = TypeVar("T")
# Returns the headers to send, given the URL and the `authorization` that just got a 401 (or "").
Authorize: TypeAlias = Callable[[str, str], Mapping[str, str]]

_REDIRECT_STATUSES = (301, 302, 303, 307, 308)
_MAX_ERROR_BODY = 64 * KIB  # no more is read of an error's or a redirect's body
_MAX_STALLS = 2  # each takes the whole timeout
# Of the response that this thread is reading. It is counted beneath `requests`, out of our reach.
_max_content = ContextVar("max_content", default=MAX_RESPONSE)

Identify: TypeAlias = Callable[[SSLContext], None]  # loads a client certificate, if there is one

TLS_HINT = (
    "behind a company's proxy, set REQUESTS_CA_BUNDLE or SSL_CERT_FILE to the PEM file "
    "of its certificate authorities; the first beats the second"
)


class _Adapter(HTTPAdapter):
    def __init__(self, identify: Identify | None) -> None:
        super().__init__(pool_maxsize=WORKERS)
        self._connection_class = cache(partial(_make_connection_class, identify))

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        pool.ConnectionCls = self._connection_class(type(pool).ConnectionCls)
        return pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        try:
            super().cert_verify(conn, url, verify, cert)  # type: ignore[no-untyped-call]
        except OSError:
            raise UsageError(f"the CA bundle `{verify}` does not exist", hint=TLS_HINT) from None


class _LimitedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self._reader = _LimitedReader(self.fp.detach(), sock)
        self.fp = io.BufferedReader(self._reader)

    def read1(self, n: int = -1) -> bytes:
        """Only bytes read here count as content. Any others count against `MAX_FRAMING`."""
        data = super().read1(n)
        self._reader.content += len(data)
        return data


class _LimitedReader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, sock: socket.socket) -> None:
        self._raw = raw
        self._socket = sock
        self._stall_detector = StallDetector(sock.gettimeout() or DEFAULT_TIMEOUT)
        self._received = 0
        self.content = 0  # before it is decompressed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._received - self.content > MAX_FRAMING:
            raise _oversize_error(f"{MAX_FRAMING // MIB} MiB of headers, trailers or chunk sizes")
        if self.content > _max_content.get() + MIB:  # empty gzip blocks add nothing to a body
            raise _oversize_error(f"{_max_content.get() // MIB:,} MiB for one response")
        seconds = self._stall_detector.seconds_left
        if seconds <= 0:
            raise TimeoutError
        self._socket.settimeout(seconds)
        size = self._raw.readinto(buffer) or 0
        self._received += size
        self._stall_detector.add(size)
        return size

    def close(self) -> None:
        self._raw.close()
        super().close()


class HttpStatusError(Exception):
    """The server answered with an error status. The caller explains what that means for it."""

    def __init__(self, status: int, body: bytes, retry_after: float = 0) -> None:
        self.status = status
        self.body = body
        self.retry_after = retry_after


class ConnectionFailure(Exception):
    """No complete reply arrived. The message holds no URL, because a signed URL is a secret."""

    def __init__(self, problem: str, hint: str = "") -> None:
        super().__init__(problem)
        self.hint = hint


class _Stalled(ConnectionFailure):
    pass


class _Request(NamedTuple):
    session: requests.Session
    url: str
    headers: Mapping[str, str]
    posted: object  # JSON, or None for a GET
    max_size: int  # bytes of content


class Http:
    """An HTTP client. Thread-safe."""

    def __init__(
        self,
        reporter: Reporter,
        timeout: float,
        *,
        authorize: Authorize | None = None,
        identify: Identify | None = None,
        use_proxies: bool = True,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._reporter = reporter
        self._timeout = timeout
        self._authorize = authorize
        self._sleep = sleep
        self._quiet_until = 0.0
        self._session = open_http_session(identify)
        self._anonymous_session = open_http_session() if identify else self._session
        for session in (self._session, self._anonymous_session):
            session.trust_env = use_proxies

    def close(self) -> None:
        self._session.close()
        self._anonymous_session.close()

    def get(
        self,
        url: str,
        parse: Callable[[IO[bytes]], T],
        *,
        posted: object = None,
        max_size: int = MAX_RESPONSE,
        redirects: int = 0,
        before_redirect: Callable[[str], None] = lambda url: None,
    ) -> T:
        """Download a URL, and return what `parse` makes of the body.

        `parse` may raise `ConnectionFailure` to have the request retried. With `posted`, the
        request is a POST of that JSON. It is retried like a GET, so it must not change anything.
        """
        host, retries, stalls = urlsplit(url).netloc, Retries(), 0
        refused_token = ""
        while True:
            headers = self._authorize(url, refused_token) if self._authorize else {}
            try:
                with SpooledTemporaryFile(MIB) as body:
                    request = _Request(self._session, url, headers, posted, max_size)
                    self._download(request, body, redirects, before_redirect)
                    body.seek(0)
                    return parse(body)
            except HttpStatusError as reply:
                if reply.status == 401 and "authorization" in headers and not refused_token:
                    refused_token = headers["authorization"]
                    continue
                pause = retries.next_pause(reply.status, reply.retry_after)
                if pause is None:
                    raise
                why = "the read quota is used up" if reply.status == 429 else f"HTTP {reply.status}"
                if pause >= 1:
                    self._explain_wait(f"waiting {pause:.0f} s to retry {host}: {why}")
            except ConnectionFailure as problem:
                has_stalled = isinstance(problem, _Stalled)
                stalls += has_stalled
                pause = retries.next_pause()
                if pause is None or stalls == _MAX_STALLS:
                    message = f"could not read from {host}: {problem}"
                    raise UnavailableError(message, hint=problem.hint) from None
                if pause >= 1 or has_stalled:
                    self._explain_wait(f"waiting to retry {host}: {problem}")
            self._sleep(pause)

    def _explain_wait(self, message: str) -> None:
        if time.monotonic() >= self._quiet_until:
            self._quiet_until = time.monotonic() + 10  # every worker meets the same problem
            self._reporter.note(message)

    def _download(
        self,
        request: _Request,
        body: IO[bytes],
        redirects: int,
        before_redirect: Callable[[str], None],
    ) -> None:
        self._reporter.trace(f"{_method(request)} {request.url}")
        origin = urlsplit(request.url)
        try:
            reply = self._send(request, body)
            for _ in range(redirects):
                if reply.status_code not in _REDIRECT_STATUSES:
                    break
                url = urljoin(request.url, reply.headers.get("Location", ""))
                destination = urlsplit(url)
                changes_origin = urlsplit(request.url)[:2] != destination[:2]
                if changes_origin and not is_safe_redirect(request.url, url):
                    raise SourceError(f"{origin.netloc} redirected a download to plain HTTP")
                if destination[:2] != origin[:2]:  # credentials are only for the first origin
                    request = request._replace(session=self._anonymous_session, headers={})
                request = request._replace(url=url)
                before_redirect(url)
                reply = self._send(request, body)
        except (requests.RequestException, urllib3.exceptions.HTTPError, ValueError) as error:
            raise _classify_error(error) from None
        if reply.status_code != 200:
            body.seek(0)
            retry_after = parse_retry_after(reply.headers.get("Retry-After", "0"))
            raise HttpStatusError(reply.status_code, body.read(_MAX_ERROR_BODY), retry_after)

    def _send(self, request: _Request, body: IO[bytes]) -> requests.Response:
        url, headers = request.url, request.headers
        body.seek(0)
        body.truncate()
        # Some servers declare a .gz file's own compression as its `Content-Encoding`. Keep it.
        is_gzip = urlsplit(url).path.lower().endswith((".gz", ".tgz"))
        sent = dict(headers)
        if is_gzip or request.max_size > MAX_RESPONSE:
            sent["Accept-Encoding"] = "identity"
        # Plain HTTP is only used for loopback. Through a proxy, that would be the proxy's machine.
        direct = {"http": "", "all": ""} if url.startswith("http:") else None
        with request.session.request(
            _method(request),
            url,
            json=request.posted,
            headers=sent,
            stream=True,
            timeout=self._timeout,
            allow_redirects=False,
            proxies=direct,
        ) as reply:
            _read_body(reply, body, request.max_size, decodes=not is_gzip)
        return reply


def open_http_session(identify: Identify | None = None) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = f"skillsync/{__version__}"
    session.auth = lambda request: request  # or a ~/.netrc would replace the caller's token
    # Hide redirects from requests, which would send a POST's secrets on to any host, and read a
    # redirect's body with no limit.
    session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(identify))
    return session


def _read_body(reply: requests.Response, body: IO[bytes], max_size: int, *, decodes: bool) -> None:
    if decodes and reply.headers.get("Content-Encoding", "identity") != "identity":
        max_size = min(max_size, MAX_RESPONSE)  # a few bytes can decode to any number
    _max_content.set(max(max_size, MAX_RESPONSE))
    declared_size = reply.raw.length_remaining or 0
    while chunk := reply.raw.read1(64 * KIB, decode_content=decodes):
        body.write(chunk)
        if reply.status_code != 200:
            if body.tell() >= _MAX_ERROR_BODY:
                break
        elif max(body.tell(), declared_size) > max_size:
            raise ContentError(
                f"the response is larger than {max_size // MIB:,} MiB", code="response-too-large"
            )


def _method(request: _Request) -> str:
    return "GET" if request.posted is None else "POST"


def _classify_error(error: Exception) -> ConnectionFailure:
    if isinstance(error, requests.Timeout | urllib3.exceptions.TimeoutError):
        return _Stalled("it timed out", STALL_HINT)
    if isinstance(error, requests.exceptions.SSLError):
        return ConnectionFailure("the TLS handshake or certificate check failed", TLS_HINT)
    if isinstance(error, requests.exceptions.ProxyError):
        return ConnectionFailure(
            "the proxy refused the connection", "check HTTPS_PROXY and NO_PROXY"
        )
    if isinstance(error, requests.ConnectionError):
        return ConnectionFailure("the connection failed")
    if isinstance(error, ValueError):
        return ConnectionFailure("the address is not valid")
    return ConnectionFailure("it was cut off")


def _new_ssl_context(identify: Identify | None) -> SSLContext:
    """Make a context for a single connection.

    It is not shared, because urllib3 alters it and a client certificate may be rotated. requests
    then adds the CA bundle that its own variables name, or else the public authorities.
    """
    context = create_urllib3_context()
    has_requests_bundle = _any_is_set("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
    if _any_is_set("SSL_CERT_FILE", "SSL_CERT_DIR") and not has_requests_bundle:
        context.set_default_verify_paths()
    if identify:
        identify(context)
    return context


def _any_is_set(*names: str) -> bool:
    return any(map(os.environ.get, names))


def _make_connection_class(identify: Identify | None, base: type[Any]) -> type:
    """Subclass urllib3's connection class, which depends on the scheme and the kind of proxy."""

    class Connection(base):  # type: ignore[misc]
        response_class = _LimitedResponse

        def connect(self) -> None:
            if isinstance(self, HTTPSConnection):
                self.ssl_context = _new_ssl_context(identify)
            super().connect()

    return Connection


def _oversize_error(what: str) -> OversizeError:
    return OversizeError(f"the server sent more than {what}", hint="tell whoever runs it")
