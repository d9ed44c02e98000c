"""A `requests` session that detects stalls, and counts every byte received against a limit.

By itself, `requests` applies its timeout to each read of the socket, so a server that trickles its
status line, headers, chunk sizes or body can hold a request for ever.

The session's TLS settings are here too: the authorities it trusts, and its client certificate.
"""

import http.client
import io
import os
import socket
from collections.abc import Callable
from functools import cache, partial
from ssl import SSLContext
from typing import Any, TypeAlias

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPSConnection
from urllib3.util import create_urllib3_context

from skillsync import __version__
from skillsync.errors import UsageError
from skillsync.limits import MAX_FRAMING, MAX_RESPONSE, MIB, OversizeError, StallDetector
from skillsync.parallel import WORKERS
from skillsync.settings import DEFAULT_TIMEOUT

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
        if self.content > MAX_RESPONSE + MIB:  # empty gzip blocks add nothing to a body
            raise _oversize_error(f"{MAX_RESPONSE // MIB} MiB for one response")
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
