"""HTTP for the emulator's routes."""

import sys
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any

from skillsync.emulator.catalog import Catalog
from skillsync.emulator.routes import Reply, answer, error_reply, is_search
from skillsync.reporter import Reporter

_LARGEST_BODY = 1 << 24


class Handler(BaseHTTPRequestHandler):
    server: "Emulator"
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may hang up at any time
            super().handle()

    def do_GET(self) -> None:
        self.answer(b"")

    def do_POST(self) -> None:
        size = self.headers.get("Content-Length", "")
        # Also one that is refused: closing on unread data resets the reply.
        body = self.rfile.read(min(int(size[:9]), _LARGEST_BODY)) if size.isdecimal() else b""
        if self.command == "POST" and is_search(self.path) and len(body) < _LARGEST_BODY:
            self.answer(body)
            return
        refusal = error_reply(405, "The emulator is read-only.")
        self.send(refusal._replace(headers={**refusal.headers, "Connection": "close"}))

    do_PUT = do_PATCH = do_DELETE = do_POST

    def answer(self, posted: bytes) -> None:
        self.send(answer(self.server.catalog, self.path, posted))

    def send(self, reply: Reply) -> None:
        self.send_response(reply.status)
        for name, value in {"Content-Length": str(len(reply.body)), **reply.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    def log_message(self, format: str, *args: Any) -> None:
        self.server.reporter.trace(format % args)


class Emulator(ThreadingTCPServer):
    allow_reuse_address = sys.platform != "win32"  # where it would allow two on one port
    daemon_threads = True
    request_queue_size = 128

    def __init__(
        self, folder: Path, port: int, reporter: Reporter, handler: type[Handler] = Handler
    ) -> None:
        self.catalog = Catalog(folder)
        self.reporter = reporter
        super().__init__(("127.0.0.1", port), handler)

    @property
    def host(self) -> str:
        """The value for SKILLSYNC_EMULATOR_HOST."""
        return f"127.0.0.1:{self.server_address[1]}"
