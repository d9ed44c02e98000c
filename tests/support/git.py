"""Real repositories, and git's own smart-HTTP server in front of them."""

import math
import os
import subprocess
import time
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from tests.support.skills import Link, Script

_QUICKLY = (
    *("-c", "core.compression=0", "-c", "core.bigFileThreshold=1m"),
    *("-c", "fastimport.unpackLimit=0"),  # which would start a second git
)


def git(folder, *args, stdin=None, check=True):
    done = subprocess.run(["git", *args], cwd=folder, input=stdin, capture_output=True)
    assert done.returncode == 0 or not check, done.stderr.decode()
    return done.stdout.decode().strip()


def commit_all(folder, message="change"):
    if not (folder / ".git").exists():
        git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", message)
    return git(folder, "rev-parse", "HEAD")


class Repository:
    """A bare repository whose commits hold exactly the given blobs, on any system."""

    def __init__(self, folder, url=None, *, filters=True):
        folder.mkdir(parents=True)
        self.folder, self.url = folder, url or folder.as_uri()
        self._day = 0
        self.git("init", "--quiet", "--bare", "--initial-branch=main", "--template=")
        with (folder / "config").open("a") as config:
            config.write(f"[uploadpack]\nallowFilter = {filters}\n")

    def git(self, *args, **settings):
        return git(self.folder, *args, **settings)

    def commit(self, files, branch="main", *, orphan=False, days_ago=None):
        self._day += 1
        ref = f"refs/heads/{branch}"
        parent = "" if orphan else self.git("rev-parse", "--verify", "-q", ref, check=False)
        when = 1767139200 + 86400 * self._day  # the first commit is on 2026-01-01
        if days_ago is not None:
            when = int(time.time() - 86400 * days_ago)
        head = f"commit {ref}\nmark :1\ncommitter T <t@example.com> {when} +0000\ndata 0\n"
        parts = [f"{head}{f'from {parent}{chr(10)}' if parent else ''}deleteall\n".encode()]
        for path, data in files.items():
            mode = {Link: "120000", Script: "100755"}.get(type(data), "100644")
            data = data.encode() if isinstance(data, str) else data
            header = f"M {mode} inline {path}\ndata {len(data)}\n"
            parts += [header.encode(errors="surrogateescape"), data, b"\n"]
        parts.append(b"\nget-mark :1\n")
        return self.git(*_QUICKLY, "fast-import", "--quiet", "--force", stdin=b"".join(parts))


class _Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests.append(self.path)
        server.headers.append(self.headers)
        if len(server.requests) > server.most_requests:
            self.send_error(503)
            return
        for old, new in server.moved.items():
            if self.path.startswith(f"/{old}/"):
                self.send_response(301)
                self.send_header("Location", self.path.replace(f"/{old}", new, 1))
                self.end_headers()
                return
        if server.authorization not in (None, self.headers.get("Authorization")):
            self.send_response(401)
            self.send_header("WWW-Authenticate", 'Basic realm="private"')
            self.end_headers()
            return
        path, _, query = self.path.partition("?")
        env = {
            **{name: value for name, value in os.environ.items() if not name.startswith("GIT_")},
            "GIT_PROJECT_ROOT": str(server.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", "") if server.version_2 else "",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        request = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        done = subprocess.run(["git", "http-backend"], input=request, env=env, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in headers.items():
            self.send_header(name, value)
        if "Content-Length" not in headers:
            self.send_header("Content-Length", len(body))
        self.end_headers()
        server.bytes_sent += len(body)
        piece = server.bytes_a_second // 10 if server.bytes_a_second else len(body) + 1
        for start in range(0, len(body), piece):
            time.sleep(0.1 if start else 0)
            self.wfile.write(body[start : start + piece])

    do_POST = do_GET

    def log_message(self, *_):
        pass


class GitServer(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Backend)
        self.folder = folder
        self.origin = f"http://127.0.0.1:{self.server_address[1]}"
        self.authorization, self.version_2 = None, True
        self.moved = {}
        self.requests, self.headers, self.bytes_sent = [], [], 0
        self.bytes_a_second, self.most_requests = None, math.inf

    def repository(self, name="skills", **settings):
        return Repository(self.folder / name, f"{self.origin}/{name}", **settings)
