import contextlib
import gzip
import time

import pytest

from skillsync.emulator import Reply, error_reply
from skillsync.errors import SourceError
from skillsync.reporter import Reporter
from skillsync.sources.registry.client import VertexApi
from skillsync.sources.registry.tables import Registry
from skillsync.sources.registry.transport import Endpoint, Transport
from tests.support.skills import skill


class Clock(Reporter):
    """Counts the waits instead of sitting through them."""

    def __init__(self):
        self.waits, self.notes = [], []
        self.note = self.notes.append


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def fetch(registry, clock):
    registry.publish("tea", 1, skill())

    def fetch(timeout=10):
        endpoint = Endpoint(f"http://{registry.host}", signed_in=False)
        transport = Transport(endpoint, clock, timeout, sleep=clock.waits.append)
        with contextlib.closing(transport):
            api = VertexApi(Registry("vertex", "p", "us-east5"), transport)
            return api.fetch_requested("tea", "1")

    return fetch


def cut(request, reply):
    request.send(Reply(200, reply.body[:40], {"Content-Length": str(len(reply.body))}))


def stall(request, reply):
    request.rfile.read(1)  # until the client hangs up


def dripping(start):
    def drip(request, reply):
        request.wfile.write(start)
        for _ in range(5000):
            request.wfile.write(b"0")
            time.sleep(0.02)

    return drip


STALLS = {
    "silence": stall,
    "status": dripping(b"HTTP/1.1 200 "),
    "header": dripping(b"HTTP/1.1 200 OK\r\nX-Padding: "),
    "chunk-size": dripping(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"),
    "body": dripping(b"HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n"),
    "after-a-fast-start": dripping(b"HTTP/1.1 200 OK\r\n\r\n" + bytes(1 << 20)),
}
PASSING = {
    **{status: lambda *_, s=status: error_reply(s, "Later.") for status in (408, 429, 500, 503)},
    "html": lambda *_: Reply(502, b"<html>Bad gateway"),
    "cut": cut,
    "half-json": lambda _, reply: reply._replace(body=reply.body[:40]),
    "hang-up": lambda *_: None,
}


@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried(registry, fetch, clock, fault):
    registry.first(3, PASSING[fault])
    assert fetch().tree.files == skill()
    assert len(clock.waits) == 3


def test_a_lasting_fault_ends_in_an_error(registry, fetch, clock):
    registry.faults.append(cut)
    with pytest.raises(SourceError, match="cut off"):
        fetch()
    assert len(clock.waits) == 4


@pytest.mark.parametrize("where", STALLS)
def test_a_reply_that_stalls_or_drips_is_tried_once_more(registry, fetch, clock, where):
    registry.faults.append(STALLS[where])
    with pytest.raises(SourceError, match=f"{registry.host}: it timed out"):
        fetch(timeout=0.2)
    assert len(clock.waits) == 1


def test_a_slow_download_may_outlast_the_timeout(registry, fetch, clock):
    def slowly(request, reply):
        request.send(Reply(200, b"", {"Content-Length": str(len(reply.body) + 30 * 4096)}))
        for _ in range(30):
            request.wfile.write(b" " * 4096)
            time.sleep(0.1)
        request.wfile.write(reply.body)

    registry.faults.append(slowly)
    assert fetch(timeout=2).tree.files == skill()
    assert not clock.waits


def test_retries_outlast_a_quota_minute_and_say_why(registry, fetch, clock):
    registry.faults.append(
        lambda _, ok: ok if sum(clock.waits) > 65 else error_reply(429, "Quota.")
    )
    assert fetch().version.revision == "1"
    assert "the read quota is used up" in clock.notes[0]


def test_a_quota_that_never_returns(registry, fetch, clock):
    registry.faults.append(lambda *_: error_reply(429, "Quota."))
    with pytest.raises(SourceError, match="quota stayed used up"):
        fetch()
    assert 120 < sum(clock.waits) < 180


def test_retry_after_is_honoured(registry, fetch, clock):
    registry.first(1, lambda *_: Reply(503, b"", {"Retry-After": "7"}))
    fetch()
    assert clock.waits == [7]


def test_a_response_is_limited_after_decompression(user, registry):
    bomb = Reply(200, gzip.compress(bytes(65 << 20), 1), {"Content-Encoding": "gzip"})
    registry.faults.append(lambda *_: bomb)
    assert "larger than 64 MiB" in user.fails(3, "add", "tea")
