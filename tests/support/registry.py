"""The emulator, with a record of its requests and faults around it."""

import json
import select
import shutil
import socket
import threading
from contextlib import contextmanager

from skillsync.emulator import Emulator, Handler, Reply, answer
from skillsync.reporter import Reporter
from tests.support.skills import write_files


class _Handler(Handler):
    def answer(self, posted):
        registry = self.server.registry
        self.posted = posted.decode(errors="replace")
        registry.requests.append(self)
        registry.methods.append(self.command)
        registry.paths.append(self.path)
        registry.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = answer(self.server.catalog, self.path, posted)
        for fault in registry.faults:
            if reply is not None:
                reply = fault(self, reply)
        if reply is None:
            self.close_connection = True
        else:
            self.send(reply)


class Registry:
    """A fault takes the request and the reply, and returns a reply, or None to hang up."""

    def __init__(self, folder):
        folder.mkdir()
        self.folder = folder
        self.faults = []
        self.forget()
        self.server = Emulator(folder, 0, Reporter(), _Handler)
        self.server.registry = self
        self.host = self.server.host

    def forget(self):
        self.requests, self.methods, self.paths, self.headers = [], [], [], []

    def publish(self, name, revision, content):
        """`content` is a dictionary of files, or the bytes of a zip."""
        if isinstance(content, bytes):
            write_files(self.folder / name, {f"{revision}.zip": content})
        else:
            shutil.rmtree(self.folder / name / str(revision), ignore_errors=True)
            write_files(self.folder / name / str(revision), content)

    def rewrite(self, change, where=""):
        """Let `change` alter the JSON body of each good reply whose request holds `where`."""

        def fault(request, reply):
            asked = request.path + request.posted
            if where not in asked or not reply.body.startswith(b"{") or reply.status != 200:
                return reply
            body = json.loads(reply.body)
            change(body)
            return reply._replace(body=json.dumps(body).encode())

        self.faults.append(fault)

    def count_payloads(self):
        """Returns a list that grows with each reply that holds a skill."""
        payloads = []

        def count(request, reply):
            if b"zippedFilesystem" in reply.body or reply.body.startswith(b"PK"):
                payloads.append(request.path)
            return reply

        self.faults.append(count)
        return payloads

    def first(self, times, fault):
        """Apply a fault to the next few requests only."""
        left = iter(range(times))
        self.faults.append(lambda r, reply: reply if next(left, None) is None else fault(r, reply))


def forbidden(reason, message="Denied.", consumer="projects/123"):
    """A 403 with Google's ErrorInfo."""
    details = [{"reason": reason, "metadata": {"consumer": consumer}}]
    return Reply(403, json.dumps({"error": {"message": message, "details": details}}).encode())


@contextmanager
def serving(server):
    """Unlike `serve_forever`, it stops at once, not at its next poll."""
    stop, stopped = socket.socketpair()
    listening = server.fileno()  # which stays the same if a test wraps the socket in TLS

    def serve():
        while stopped not in select.select([listening, stopped], [], [])[0]:
            server.handle_request()

    server.timeout = 0
    thread = threading.Thread(target=serve, daemon=True)
    thread.start()
    with server, stopped:
        try:
            yield server
        finally:
            stop.close()
            thread.join()
