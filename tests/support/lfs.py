"""A git server that also speaks the batch API of Git LFS."""

import hashlib
import json
import shutil
from contextlib import suppress

import pytest

from tests.support.git import GitServer, _Backend

needs_lfs = pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")


def pointer_to(data, size=None):
    oid, size = hashlib.sha256(data).hexdigest(), len(data) if size is None else size
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n".encode()


class _Handler(_Backend):
    def do_GET(self):
        server = self.server
        is_batch = self.path.endswith("/objects/batch")
        if not (is_batch or self.path.startswith("/objects/")):
            super().do_GET()
            return
        server.lfs_requests.append(self.path)
        server.headers.append(self.headers)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if server.authorization not in (None, self.headers.get("Authorization")):
            self._reply(401, b"{}", {"LFS-Authenticate": 'Basic realm="private"'})
        elif server.redirects.get("batch" if is_batch else "object"):
            there = server.redirects["batch" if is_batch else "object"]
            self._reply(307, b"", {"Location": there + self.path})
        elif is_batch:
            offers = [self._offer(wanted) for wanted in json.loads(body)["objects"]]
            self._reply(200, json.dumps({"objects": offers}).encode())
        elif isinstance(data := server.objects[self.path.rpartition("/")[2]], bytes):
            self._reply(200, data)
        else:
            self.send_response(200)
            self.end_headers()
            with suppress(OSError):
                for part in data:
                    self.wfile.write(part)

    do_POST = do_GET

    def _offer(self, wanted):
        if wanted["oid"] not in self.server.objects:
            return wanted | {"error": {"code": 404, "message": "No such object"}}
        href = f"{self.server.storage}/objects/{wanted['oid']}"
        return wanted | {
            "actions": {"download": {"href": href, "header": self.server.object_header}}
        }

    def _reply(self, status, body, headers=None):
        self.send_response(status)
        usual = {"Content-Type": "application/vnd.git-lfs+json", "Content-Length": len(body)}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


class LfsServer(GitServer):
    """`objects` has the bytes for each oid, or their parts. `storage` is where it says they are."""

    def __init__(self, folder):
        super().__init__(folder)
        self.RequestHandlerClass = _Handler
        self.objects, self.lfs_requests, self.redirects = {}, [], {}
        self.storage, self.object_header = self.origin, {}

    def store(self, data, *, served=None):
        self.objects[hashlib.sha256(data).hexdigest()] = data if served is None else served
        return pointer_to(data)
