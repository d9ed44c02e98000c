"""A `requests` session whose timeout is a deadline.

By itself, `requests` applies its timeout to each read of the socket, so a server that drips its
status line, headers, chunk sizes or body can hold a request for ever.
"""

import http.client
import io
import socket
from functools import cache
from typing import Any

import requests
from requests.adapters import HTTPAdapter

from skillsync import __version__
from skillsync.content.limits import MAX_RESPONSE
from skillsync.pace import Pace
from skillsync.parallel import WORKERS
from skillsync.settings import DEFAULT_TIMEOUT


def open_session() -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = f"skillsync/{__version__}"
    session.auth = lambda request: request  # or a ~/.netrc would replace the caller's token
    for scheme in ("http://", "https://"):
        session.mount(scheme, _PacedAdapter(pool_maxsize=WORKERS))
    return session


class _PacedAdapter(HTTPAdapter):
    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        pool.ConnectionCls = _with_paced_responses(type(pool).ConnectionCls)
        return pool


@cache
def _with_paced_responses(connection: type) -> type:
    return type(connection.__name__, (connection,), {"response_class": _PacedResponse})


class _PacedResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **options: Any) -> None:
        super().__init__(sock, *args, **options)
        self.fp = io.BufferedReader(_PacedReader(self.fp.detach(), sock))


class _PacedReader(io.RawIOBase):
    def __init__(self, raw: io.RawIOBase, sock: socket.socket) -> None:
        self._raw = raw
        self._socket = sock
        self._pace = Pace(sock.gettimeout() or DEFAULT_TIMEOUT)
        self._received = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        # Endless `100 Continue` replies or empty gzip blocks come fast, and add nothing to a body.
        if self._received > 2 * MAX_RESPONSE:
            raise ConnectionAbortedError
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
