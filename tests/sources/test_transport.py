import contextlib
import gzip
import json
import ssl
import threading
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from urllib.parse import parse_qs

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from skillsync.emulator.routes import Reply, error_reply
from skillsync.emulator.server import Emulator, Handler
from skillsync.errors import SourceError
from skillsync.reporter import Reporter
from skillsync.sources.registry.endpoint import Endpoint
from skillsync.sources.registry.tables import Registry
from skillsync.sources.registry.transport import Transport
from skillsync.sources.registry.vertex import VertexApi
from tests.support.registry import Registry as Server
from tests.support.registry import serving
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


@pytest.fixture
def tokens(tmp_path, registry, monkeypatch):
    """A service account whose token endpoint is on loopback. Yields the grants it was sent."""
    grants, lock = [], threading.Lock()

    class TokenEndpoint(Handler):
        def do_POST(self):
            with lock:
                grants.append(parse_qs(self.rfile.read(int(self.headers["Content-Length"]))))
                token = {"access_token": f"token-{len(grants)}", "expires_in": 3600}
            self.send(Reply(200, json.dumps(token).encode()))

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    with serving(Emulator(tmp_path, 0, Reporter(), TokenEndpoint)) as server:
        account = {
            "type": "service_account",
            "client_email": "ci@example.com",
            "private_key": key.decode(),
            "token_uri": f"http://{server.host}/token",
        }
        (tmp_path / "key.json").write_text(json.dumps(account))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "key.json"))
        monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "billed-here")
        monkeypatch.delenv("SKILLSYNC_EMULATOR_HOST")
        monkeypatch.setenv("SKILLSYNC_ENDPOINT", f"http://{registry.host}")
        yield grants


def test_a_service_account_signs_every_request_with_one_token(user, registry, tokens, home):
    (home / ".netrc").write_text("default login me password other-secret\n")
    names = [f"s{number}" for number in range(20)]
    for name in names:
        registry.publish(name, 1, skill(name))
    user("add", *names)
    assert [grant[b"grant_type"] for grant in tokens] == [
        [b"urn:ietf:params:oauth:grant-type:jwt-bearer"]
    ]
    sent = {(h["authorization"], h["x-goog-user-project"]) for h in registry.headers}
    assert sent == {("Bearer token-1", "billed-here")}


def test_a_rejected_token_is_refreshed_once(user, registry, tokens):
    names = [f"s{number}" for number in range(8)]
    for name in names:
        registry.publish(name, 1, skill(name))
    registry.faults.append(
        lambda r, ok: error_reply(401, "Old.") if r.headers["Authorization"].endswith("1") else ok
    )
    user("add", *names)
    assert len(tokens) == 2


def test_a_redirect_to_another_origin_gets_no_credentials(user, registry, tokens):
    registry.publish("tea", 1, skill())
    storage = f"http://{registry.host.replace('127.0.0.1', 'localhost')}"

    def sign(_, reply):
        if reply.status != 302:
            return reply
        return Reply(302, b"", {"Location": f"{storage}{reply.headers['Location']}?sig=SECRET"})

    registry.faults.append(sign)
    result = user("-v", "add", "tea", "--service", "agent-registry")
    *to_registry, to_storage = registry.headers
    assert all("authorization" in headers for headers in to_registry)
    assert not [name for name in to_storage if name.startswith(("authorization", "x-goog"))]
    assert "SECRET" not in result.err


def send_downloads_to(host, registry):
    def redirect(_, reply):
        if reply.status != 302:
            return reply
        return Reply(302, b"", {"Location": f"http://{host}{reply.headers['Location']}"})

    registry.faults.append(redirect)


@pytest.fixture
def second(tmp_path, registry):
    """A server for another port, not yet started. Both have the same skill."""
    second = Server(tmp_path / "second")
    for each in (registry, second):
        each.publish("tea", 1, skill())
    return second


def test_another_port_is_another_origin(user, registry, second, tokens):
    send_downloads_to(second.host, registry)
    with serving(second.server):
        user("add", "tea", "--service", "agent-registry")
    [download] = second.headers
    assert "authorization" not in download


def use_tls(server, folder):
    """Give a server a self-signed certificate for 127.0.0.1, and return its file."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=test")
    day = timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))])
    draft = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    certificate = draft.add_extension(address, critical=False).sign(key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file = folder / "server.pem"
    file.write_bytes(certificate.public_bytes(pem) + secret)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(file)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    return file


def test_a_download_never_leaves_https(user, registry, second, tokens, tmp_path, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(use_tls(second.server, tmp_path)))
    monkeypatch.setenv("SKILLSYNC_ENDPOINT", f"https://{second.host}")
    send_downloads_to(registry.host, second)
    with serving(second.server):
        error = user.fails(4, "add", "tea", "--service", "agent-registry")
    assert "redirected a download to plain HTTP" in error
    assert not registry.paths


def test_a_redirect_on_the_same_origin_keeps_them(user, registry, tokens):
    registry.publish("tea", 1, skill())
    user("add", "tea", "--service", "agent-registry")
    assert registry.paths[-1].startswith("/download/")
    assert registry.headers[-1]["authorization"] == "Bearer token-1"


def test_an_emulator_is_sent_no_credentials(user, registry, tokens, monkeypatch):
    monkeypatch.setenv("SKILLSYNC_EMULATOR_HOST", registry.host)
    registry.publish("tea", 1, skill())
    user("add", "tea")
    assert not tokens
    assert not any("authorization" in headers for headers in registry.headers)


@pytest.mark.parametrize("key", [None, "not json", '{"type": "service_account"}', "[]"])
def test_no_usable_credentials_is_one_error_with_advice(user, registry, tmp_path, monkeypatch, key):
    if key:
        (tmp_path / "key.json").write_text(key)
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "key.json"))
    error = user.fails(4, "add", "a", "b", "--endpoint", f"http://{registry.host}")
    assert error.count("error: ") == 1
    assert "error: a, b: found no usable Google credentials" in error
    assert "gcloud auth application-default login" in error
    assert not registry.paths


@pytest.mark.parametrize(
    "endpoint", ["http://example.com", "ftp://localhost", "https://u:SECRET@localhost", "x", "//["]
)
def test_an_endpoint_that_could_leak_credentials_is_refused(user, registry, endpoint):
    error = user.fails(2, "add", "tea", "--endpoint", endpoint)
    assert "the endpoint must" in error
    assert "SECRET" not in error


@pytest.mark.parametrize("extra", ["/v1", "?key=1", "#a"])
def test_an_endpoint_is_an_origin_and_no_more(user, registry, monkeypatch, extra):
    monkeypatch.delenv("SKILLSYNC_EMULATOR_HOST")
    error = user.fails(2, "add", "tea", "--endpoint", f"http://{registry.host}{extra}")
    assert "the endpoint must have the form" in error
