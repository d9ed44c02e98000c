"""A web site with archives and well-known indexes."""

import hashlib
import json
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import unquote

from tests.support.skills import tarred, zipped

INDEX, OLDER_INDEX = "/.well-known/agent-skills/index.json", "/.well-known/skills/index.json"
SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"


class Redirect(str):
    """Where a path leads."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server
        site.paths.append(self.path)
        site.headers.append({name.lower(): value for name, value in self.headers.items()})
        found = site.files.get(unquote(self.path.partition("?")[0]), site.otherwise)
        if isinstance(found, Redirect):
            self.send_response(302)
            self.send_header("Location", found)
        else:
            self.send_response(found if isinstance(found, int) else 200)
        if site.calls_gzip_an_encoding and self.path.endswith(".gz"):
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        if isinstance(found, bytes):
            self.wfile.write(found)

    def log_message(self, *_):
        pass


class Site(ThreadingTCPServer):
    """`files` has bytes, a status or a `Redirect` for each path."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host = f"127.0.0.1:{self.server_address[1]}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"
        self.files, self.otherwise = {}, 404
        self.calls_gzip_an_encoding = False
        self.paths, self.headers = [], []
        self.entries = {INDEX: {}, OLDER_INDEX: {}}

    def publish(self, name, files, form="tar.gz", **fields):
        """`form` is an archive's suffix, `md`, or `files` for the older index."""
        if form == "files":
            self.files |= {f"/.well-known/skills/{name}/{path}": x for path, x in files.items()}
            self.list(name, {"files": list(files), **fields}, OLDER_INDEX)
            return
        data = files["SKILL.md"] if form == "md" else {"zip": zipped, "tar.gz": tarred}[form](files)
        self.files[f"/.well-known/agent-skills/{name}.{form}"] = data
        entry = {
            "type": "skill-md" if form == "md" else "archive",
            "url": f"{name}.{form}",
            "digest": f"sha256:{hashlib.sha256(data).hexdigest()}",
        }
        self.list(name, entry | fields)

    def list(self, name, fields, index=INDEX):
        """None takes the entry out."""
        entries = self.entries[index]
        entries[name] = fields and {"name": name, "description": f"About {name}.", **fields}
        schema = {"$schema": SCHEMA} if index == INDEX else {}
        self.files[index] = json.dumps(
            {**schema, "skills": [*filter(None, entries.values())]}
        ).encode()
