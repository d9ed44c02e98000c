"""A `requests` session whose timeout is a deadline, and in which every byte counts against a limit.

By itself, `requests` applies its timeout to each read of the socket, so a server that drips its
status line, headers, chunk sizes or body can hold a request for ever.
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
from skillsync.limits import MAX_FRAMING, MAX_RESPONSE, MIB, OversizeError, Pace
from skillsync.parallel import WORKERS
from skillsync.settings import DEFAULT_TIMEOUT

# JOINED net.tls:
# Whom a TLS connection trusts, and who it says that we are.

Identify: TypeAlias = Callable[[SSLContext], None]  # loads a client certificate, if there is one

TLS_HINT = (
    "behind a company's proxy, set REQUESTS_CA_BUNDLE or SSL_CERT_FILE to the PEM file "
    "of its certificate authorities; the first beats the second"
)


def new_context(identify: Identify | None) -> SSLContext:
    """For one connection: urllib3 alters a context, and a client certificate may be rotated.

    requests then adds the bundle that its own variables name, or else the public authorities.
    """
    context = create_urllib3_context()
    if _is_set("SSL_CERT_FILE", "SSL_CERT_DIR") and not _is_set(
        "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"
    ):
        context.set_default_verify_paths()
    if identify:
        identify(context)
    return context


def _is_set(*names: str) -> bool:
    return any(map(os.environ.get, names))


def open_session(identify: Identify | None = None) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = f"skillsync/{__version__}"
    session.auth = lambda request: request  # or a ~/.netrc would replace the caller's token
    # It would send a POST's secrets on to any host, and read a redirect's body with no limit.
    session.get_redirect_target = lambda resp: None  # type: ignore[method-assign]
    for scheme in ("http://", "https://"):
        session.mount(scheme, _Adapter(identify))
    return session


class _Adapter(HTTPAdapter):
    def __init__(self, identify: Identify | None) -> None:
        super().__init__(pool_maxsize=WORKERS)
        self._ours = cache(partial(_our_connection, identify))

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        pool.ConnectionCls = self._ours(type(pool).ConnectionCls)
        return pool

    def cert_verify(self, conn: Any, url: Any, verify: Any, cert: Any) -> None:
        try:
            super().cert_verify(conn, url, verify, cert)  # type: ignore[no-untyped-call]
        except OSError:
            raise UsageError(f"the CA bundle `{verify}` does not exist", hint=TLS_HINT) from None


def _our_connection(identify: Identify | None, theirs: type[Any]) -> type:
    """Theirs depends on the scheme, and on the kind of proxy."""

    class Connection(theirs):  # type: ignore[misc]
        response_class = _PacedResponse

        def connect(self) -> None:
            if isinstance(self, HTTPSConnection):
                self.ssl_context = new_context(identify)
            super().connect()

    return Connection


class _PacedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self._reader = _PacedReader(self.fp.detach(), sock)
        self.fp = io.BufferedReader(self._reader)

    def read1(self, n: int = -1) -> bytes:
        """Only this counts as content, so a reply that is read in another way must be small."""
        data = super().read1(n)
        self._reader.content += len(data)
        return data


class _PacedReader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, sock: socket.socket) -> None:
        self._raw = raw
        self._socket = sock
        self._pace = Pace(sock.gettimeout() or DEFAULT_TIMEOUT)
        self._received = 0
        self.content = 0  # before it is decompressed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if self._received - self.content > MAX_FRAMING:
            raise _flood(f"{MAX_FRAMING // MIB} MiB of headers, trailers or chunk sizes")
        if self.content > MAX_RESPONSE + MIB:  # empty gzip blocks add nothing to a body
            raise _flood(f"{MAX_RESPONSE // MIB} MiB for one response")
        if (seconds := self._pace.seconds_left) <= 0:
            raise TimeoutError
        self._socket.settimeout(seconds)
        size = self._raw.readinto(buffer) or 0
        self._received += size
        self._pace.add(size)
        return size

    def close(self) -> None:
        self._raw.close()
        super().close()


def _flood(what: str) -> OversizeError:
    return OversizeError(f"the server sent more than {what}", hint="tell whoever runs it")
