"""A passing failure is retried. Only a server that turns a request down is asked for everything."""

import random
import time
from types import SimpleNamespace

import pytest

from tests.support.git import GitServer
from tests.support.registry import serving
from tests.support.skills import skill, under

NOISE = random.Random(0).randbytes(200_000)
FILES = {**under("skills/tea", skill()), "noise": NOISE}


def status(code, **headers):
    def fault(handler):
        handler.rfile.read(int(handler.headers.get("Content-Length", 0)))
        handler.send_response(code)
        for name, value in headers.items():
            handler.send_header(name.replace("_", "-"), value)
        handler.end_headers()

    return fault


def hang_up(handler):
    handler.rfile.read(int(handler.headers.get("Content-Length", 0)))


def cut_short(handler):
    """Send the real reply without its last bytes."""
    socket, pieces = handler.wfile, []
    handler.wfile = SimpleNamespace(write=pieces.append)
    handler.answer()
    handler.wfile = socket
    socket.write(b"".join(pieces)[:-30])


FAULTS = {
    "502": status(502),
    "503": status(503),
    "429": status(429),
    "hang-up": hang_up,
    "cut-short": cut_short,
}


@pytest.fixture
def waits(monkeypatch):
    waited = []
    clock = SimpleNamespace(sleep=waited.append)
    monkeypatch.setattr("skillsync.sources.git.connection.time", clock)
    return waited


@pytest.fixture
def host(tmp_path, waits):
    """`faults` has what happens in place of a reply, by the number of the request."""
    server = GitServer(tmp_path / "served")

    class Faulty(server.RequestHandlerClass):
        answer = server.RequestHandlerClass.do_GET

        def do_GET(self):
            server.count += 1
            server.faults.get(server.count, Faulty.answer)(self)

        do_POST = do_GET

    server.RequestHandlerClass, server.faults, server.count = Faulty, {}, 0
    with serving(server):
        yield server


@pytest.fixture
def locked(user, teammate, host, empty_cache):
    """A teammate whose install makes four requests: two for the trees, and two for the files."""
    repo = host.repository()
    repo.commit(FILES)
    user("add", repo.url, "--skill", "skills/tea")
    empty_cache()
    host.count = host.bytes_sent = 0
    return user.hand_over(teammate)


@pytest.mark.parametrize("number", [1, 2, 4])
@pytest.mark.parametrize("fault", FAULTS)
def test_one_failure_is_retried_and_the_repository_is_not_downloaded(
    locked, host, waits, fault, number
):
    host.faults[number] = FAULTS[fault]
    locked("install", "--locked")
    assert locked.installed("tea") == skill()
    assert len(waits) == 1 and host.bytes_sent < len(NOISE) / 10


@pytest.mark.parametrize("fault", ["502", "cut-short"])
def test_a_failed_list_of_refs_is_not_taken_for_an_empty_one(locked, host, waits, fault):
    host.faults[2] = FAULTS[fault]
    locked("outdated", "--check")
    assert len(waits) == 1


@pytest.mark.parametrize(
    ("fault", "hint"), [("502", "keeps answering HTTP 502"), ("hang-up", "keeps failing")]
)
def test_a_lasting_failure_ends_as_an_outage(locked, host, waits, fault, hint):
    host.faults = dict.fromkeys(range(3, 50), FAULTS[fault])
    assert hint in locked.fails(4, "install", "--locked")
    assert len(waits) == 4 and host.bytes_sent < len(NOISE) / 10


@pytest.mark.parametrize("code", [403, 404])
def test_a_denial_is_neither_retried_nor_worked_around(locked, host, code):
    host.faults[2] = status(code)
    assert "cannot read" in locked.fails(4, "install", "--locked")
    assert host.count == 2


def test_retry_after_is_honoured(locked, host, waits):
    in_a_minute = time.strftime("%a, %d %b %Y %H:%M:%S GMT", time.gmtime(time.time() + 60))
    host.faults = {1: status(429, Retry_After="7"), 2: status(503, Retry_After=in_a_minute)}
    assert "waiting 7 s to retry" in locked("install", "--locked").err
    assert waits[0] == 7 and 7 < waits[1] <= 60


def test_a_wait_of_an_hour_is_not_begun(locked, host, waits):
    host.faults[1] = status(429, Retry_After="3600")
    assert "HTTP 429" in locked.fails(4, "install", "--locked")
    assert not waits


def test_a_server_that_lacks_the_feature_is_asked_for_everything(locked, host, waits):
    host.version_2 = False  # so it serves no object by id
    locked("install", "--locked")
    assert locked.installed("tea") == skill() and not waits
