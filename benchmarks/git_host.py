"""HTTPS git on loopback: `git http-backend`, with filters allowed as on the big hosts."""

import gzip
import http.client
import os
import ssl
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from benchmarks import fast_import
from benchmarks.link import Link
from benchmarks.serving import serving
from benchmarks.skills import Files, Skills, repository_files
from benchmarks.tally import DOWNLOADS, REQUESTS, Tally

BRANCH = "main"
_ENV = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
_SERVE = ("-c", "uploadpack.allowFilter=true", "-c", "uploadpack.allowAnySHA1InWant=true")
_AUTHOR = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid")


def commit_files(folder: Path, files: Files) -> None:
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data)
    commit_all(folder)


def commit_all(folder: Path) -> None:
    _git(folder, "-c", f"init.defaultBranch={BRANCH}", "init")
    _git(folder, "add", "--all")
    _git(folder, *_AUTHOR, "-c", "gc.auto=0", "commit", "--message=Publish")


def _git(folder: Path, *arguments: str, stdin: bytes = b"") -> str:
    return subprocess.check_output(["git", *arguments], cwd=folder, env=_ENV, input=stdin).decode()


class GitHost(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Backend)
        folder.mkdir()
        self.folder = folder
        self.tally = Tally()
        self.link: Link | None = None  # that its URLs lead over
        certificate, key = _self_signed(folder)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        # Each connection shakes hands in its own thread, not in the one that accepts.
        self.socket = context.wrap_socket(
            self.socket, server_side=True, do_handshake_on_connect=False
        )
        names = ("GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE")
        self.trust = dict.fromkeys(names, str(certificate))

    def folder_of(self, repository: str) -> Path:
        return self.folder / _route(repository)

    def publish(self, repository: str, skills: Skills) -> str:
        """Commit the skills under `skills/`, and return the repository's URL."""
        return self.commit(repository, repository_files(skills))

    def commit(self, repository: str, files: Files) -> str:
        """Commit the files over those that the repository has, and return its URL."""
        commit_files(self.folder_of(repository), files)
        return self._serve(repository)

    def import_history(self, repository: str, commits: Sequence[Files]) -> tuple[str, list[str]]:
        """Make a new repository, and return its URL and its commit ids, oldest first."""
        folder = self.folder_of(repository)
        folder.mkdir(parents=True)
        _git(folder, "-c", f"init.defaultBranch={BRANCH}", "init", "--bare")
        _git(folder, "fast-import", "--quiet", stdin=b"".join(fast_import.stream(BRANCH, commits)))
        _git(folder, "repack", "-adfq")  # fast-import's own deltas are poorer than a host's
        return self._serve(repository), _git(folder, "rev-list", "--reverse", BRANCH).split()

    def _serve(self, repository: str) -> str:
        _git(self.folder_of(repository), "repack", "-adq")  # no fetch waits for compression
        port = (self.link or self).server_address[1]
        return f"https://127.0.0.1:{port}/{_route(repository)}"


def _route(repository: str) -> str:
    return f"acme/{repository}.git"


@contextmanager
def distant_host(folder: Path) -> Iterator[GitHost]:
    """A running host whose URLs lead over a link."""
    with serving(GitHost(folder)) as host, serving(Link(host, host.tally)) as link:
        host.link = link
        yield host


def _self_signed(folder: Path) -> tuple[Path, Path]:
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-nodes", "-days", "2", "-subj", "/CN=127.0.0.1"),
            *("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"),
            *("-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key),
        ],
        check=True,
        capture_output=True,
    )
    return certificate, key


class _Backend(BaseHTTPRequestHandler):
    server: GitHost
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError, ssl.SSLError):  # a client may hang up at any time
            super().handle()

    def do_GET(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._count(body)
        with subprocess.Popen(
            ["git", *_SERVE, "http-backend"],
            env=self._cgi_variables(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        ) as backend:
            backend.stdin.write(body)
            backend.stdin.close()
            headers = http.client.parse_headers(backend.stdout)
            self.send_response(int(headers.get("Status", "200")[:3]))
            self.send_header("Content-Type", headers.get("Content-Type", "text/plain"))
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            while chunk := backend.stdout.read1(1 << 16):
                self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
            self.wfile.write(b"0\r\n\r\n")

    do_POST = do_GET

    def _count(self, body: bytes) -> None:
        """In every version of git's protocol, only a `want` line makes the server send objects."""
        if self.headers.get("Content-Encoding") == "gzip":
            body = gzip.decompress(body)
        self.server.tally.add(REQUESTS)
        if b"want " in body:
            self.server.tally.add(DOWNLOADS)

    def _cgi_variables(self) -> dict[str, str]:
        path, _, query = self.path.partition("?")
        return {
            **_ENV,
            "GIT_PROJECT_ROOT": str(self.server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "HTTP_GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }

    def log_message(self, format: str, *args: object) -> None:
        pass
