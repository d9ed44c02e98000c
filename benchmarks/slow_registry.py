"""The emulator, as far away as a real registry."""

import threading
import time
from contextlib import nullcontext
from pathlib import Path

from benchmarks.skills import Files, zipped
from benchmarks.tally import DOWNLOADS, REQUESTS, Tally
from skillsync.emulator import Emulator, Handler, Reply, answer
from skillsync.reporter import Reporter

LATENCY = 0.1
LOCATION = ("--project", "acme-ai", "--location", "us-central1")


class SlowRegistry(Emulator):
    def __init__(self, folder: Path, *, one_at_a_time: bool = False) -> None:
        super().__init__(folder, 0, Reporter(), _Delayed)
        self.folder = folder
        self.tally = Tally()
        self.turn = threading.Lock() if one_at_a_time else nullcontext()
        self.variables = {"SKILLSYNC_EMULATOR_HOST": self.host}

    def publish(self, name: str, files: Files, revision: int = 1) -> None:
        (self.folder / name).mkdir(parents=True, exist_ok=True)
        (self.folder / name / f"{revision}.zip").write_bytes(zipped(files))


class _Delayed(Handler):
    server: SlowRegistry

    def do_GET(self) -> None:
        with self.server.turn:
            due = time.monotonic() + LATENCY  # the emulator's own work counts towards it
            reply = answer(self.server.catalog, self.path)
            time.sleep(max(0, due - time.monotonic()))
        self.server.tally.add(REQUESTS)
        if _holds_payload(reply):
            self.server.tally.add(DOWNLOADS)
        self.send(reply)


def _holds_payload(reply: Reply) -> bool:
    """Agent Registry sends the zip itself, and Vertex sends it in a field of its JSON."""
    is_zip = reply.headers.get("Content-Type") == "application/zip"
    return is_zip or b'"zippedFilesystem"' in reply.body
