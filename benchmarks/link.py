"""A distant network on loopback: a TCP relay that delays every byte, and limits nothing.

It has no loss, no slow start and no limit on bandwidth, so it prices round trips only.
"""

import socket
import statistics
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from socketserver import BaseRequestHandler, TCPServer, ThreadingTCPServer

from benchmarks.serving import serving
from benchmarks.tally import BYTES, CONNECTIONS, Tally

ROUND_TRIP = 0.05
_CHUNK = 1 << 18
_PROBES = 9

# When each chunk is due. An empty chunk is the end of the stream.
_InFlight = SimpleQueue[tuple[float, bytes]]


class Link(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, far_end: TCPServer, tally: Tally) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        self.far_end = far_end
        self.tally = tally
        self.round_trip = ROUND_TRIP

    @contextmanager
    def undelayed(self) -> Iterator[None]:
        """For setting up what is not timed."""
        self.round_trip = 0
        try:
            yield
        finally:
            self.round_trip = ROUND_TRIP


class _Relay(BaseRequestHandler):
    server: Link

    def handle(self) -> None:
        opened = time.monotonic() + self.server.round_trip  # when TCP's handshake ends
        self.server.tally.add(CONNECTIONS)
        with socket.create_connection(self.server.far_end.server_address) as far:
            threads = []
            for source, destination in ((self.request, far), (far, self.request)):
                destination.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                in_flight = _InFlight()
                threads += [
                    threading.Thread(target=self._receive, args=(source, in_flight, opened)),
                    threading.Thread(target=_deliver, args=(in_flight, destination)),
                ]
            for thread in threads:
                thread.start()
            for thread in threads:
                thread.join()

    def _receive(self, source: socket.socket, in_flight: _InFlight, opened: float) -> None:
        while True:
            try:
                chunk = source.recv(_CHUNK)
            except OSError:
                chunk = b""
            self.server.tally.add(BYTES, len(chunk))
            in_flight.put((max(time.monotonic(), opened) + self.server.round_trip / 2, chunk))
            if not chunk:
                return


def _deliver(in_flight: _InFlight, destination: socket.socket) -> None:
    with suppress(OSError):  # either end may hang up at any time
        while True:
            due, chunk = in_flight.get()
            if (wait := due - time.monotonic()) > 0:
                time.sleep(wait)
            if not chunk:
                destination.shutdown(socket.SHUT_WR)
                return
            destination.sendall(chunk)


def describe_link() -> str:
    """The delays of a link as they are on this machine now, measured with an echo server."""
    with (
        serving(TCPServer(("127.0.0.1", 0), _Echo)) as echo,
        serving(Link(echo, Tally())) as link,
        socket.create_connection(link.server_address) as connection,
    ):
        first = _time_echo(connection)
        later = statistics.median(_time_echo(connection) for _ in range(_PROBES))
    return (
        f"a measured round trip of {later * 1000:.1f} ms, "
        f"and {first * 1000:.1f} ms for a connection's first"
    )


def _time_echo(connection: socket.socket) -> float:
    started = time.monotonic()
    connection.sendall(b".")
    connection.recv(1)
    return time.monotonic() - started


class _Echo(BaseRequestHandler):
    def handle(self) -> None:
        while byte := self.request.recv(1):
            self.request.sendall(byte)
