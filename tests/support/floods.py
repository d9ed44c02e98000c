"""A server whose reply has no end."""

import socketserver
from contextlib import suppress

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"


class Flood(socketserver.ThreadingTCPServer):
    """Sends `start`, and then `repeated` until the client hangs up."""

    daemon_threads = True

    def __init__(self, start, repeated):
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.start, self.block = start, repeated * (1 + (1 << 16) // len(repeated))
        self.connections = 0

    def finish_request(self, request, address):
        self.connections += 1
        with suppress(OSError):
            request.recv(1 << 16)
            request.sendall(self.start)
            while True:
                request.sendall(self.block)


def packet(data):
    return b"%04x" % (len(data) + 4) + data
