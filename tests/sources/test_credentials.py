"""Who is told who we are: tokens, quota projects and certificates."""

import json
import threading
from contextlib import closing
from urllib.parse import parse_qs

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from google.oauth2.credentials import Credentials

from skillsync import SkillRegistryClient, SkillRegistryConfig, SkillsyncError
from skillsync.emulator import Emulator, Handler, Reply, error_reply
from skillsync.reporter import Reporter
from skillsync.sources.registry.client import RegistryClient
from skillsync.sources.registry.tables import Registry
from skillsync.sources.registry.transport import Endpoint, Transport
from tests.support.registry import Registry as Server
from tests.support.registry import forbidden, serving
from tests.support.skills import skill
from tests.support.tls import Proxy, certificate, private_pem, use_tls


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

    key = private_pem(rsa.generate_private_key(65537, 2048))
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


def send_downloads_to(origin, registry):
    def redirect(_, reply):
        if reply.status != 302:
            return reply
        return Reply(302, b"", {"Location": origin + reply.headers["Location"]})

    registry.faults.append(redirect)


@pytest.fixture
def second(tmp_path, registry):
    """A server for another port, not yet started. Both have the same skill."""
    second = Server(tmp_path / "second")
    for each in (registry, second):
        each.publish("tea", 1, skill())
    return second


def test_another_port_is_another_origin(user, registry, second, tokens):
    send_downloads_to(f"http://{second.host}", registry)
    with serving(second.server):
        user("add", "tea", "--service", "agent-registry")
    [download] = second.headers
    assert "authorization" not in download


def test_a_download_never_leaves_https(user, registry, second, tokens, tmp_path, monkeypatch):
    use_tls(second.server, certificate(tmp_path / "server.pem"))
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "server.pem"))
    monkeypatch.setenv("SKILLSYNC_ENDPOINT", f"https://{second.host}")
    send_downloads_to(f"http://{registry.host}", second)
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


def quota_projects(registry, credentials, *names):
    endpoint = f"http://{registry.host}"
    config = SkillRegistryConfig("acme-ai", "us-east5", endpoint=endpoint, credentials=credentials)
    registry.publish("tea", 1, skill())
    with SkillRegistryClient(config) as client:
        for name in names:
            client.get_skill(name)
    return [headers.get("x-goog-user-project") for headers in registry.headers]


def test_a_person_without_a_quota_project_bills_the_registrys(registry):
    other = "projects/example.com:other/locations/us-east5/skills/tea"
    billed = quota_projects(registry, Credentials("x"), "tea", other)
    assert billed == ["acme-ai", "example.com:other"]


def test_a_persons_own_quota_project_stands(registry):
    assert quota_projects(registry, Credentials("x", quota_project_id="mine"), "tea") == ["mine"]


def test_a_service_account_is_given_none(registry, tokens, monkeypatch):
    monkeypatch.delenv("GOOGLE_CLOUD_QUOTA_PROJECT")
    assert quota_projects(registry, None, "tea") == [None]


def test_a_viewer_who_may_not_bill_the_project_still_reads(registry):
    denied = forbidden("USER_PROJECT_DENIED")
    registry.faults.append(lambda r, ok: denied if "x-goog-user-project" in r.headers else ok)
    assert quota_projects(registry, Credentials("x"), "tea", "tea") == ["acme-ai", None, None]
    registry.forget()
    with pytest.raises(SkillsyncError, match=r"serviceusage\.services\.use"):
        quota_projects(registry, Credentials("x", quota_project_id="mine"), "tea")
    assert len(registry.paths) == 1


def read_tea(endpoint, service="vertex", location="us-east5", timeout=30):
    transport = Transport(endpoint, Reporter(), timeout, Credentials("x"), sleep=lambda _: None)
    with closing(RegistryClient(transport)) as client:
        api = client.api(Registry(service, "acme-ai", location))
        return api.fetch_requested("tea", "1").tree.files


@pytest.fixture
def client_certificate(tmp_path, monkeypatch):
    """Configured as google-auth reads it."""
    file = certificate(tmp_path / "client.pem")
    text = file.read_text()
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    cert.write_text(text[: text.index("-----BEGIN PRIVATE")])
    key.write_text(text[text.index("-----BEGIN PRIVATE") :])
    config = {"cert_configs": {"workload": {"cert_path": str(cert), "key_path": str(key)}}}
    (tmp_path / "config.json").write_text(json.dumps(config))
    monkeypatch.setenv("GOOGLE_API_CERTIFICATE_CONFIG", str(tmp_path / "config.json"))
    return file


@pytest.fixture
def trusted(tmp_path, monkeypatch):
    hosts = ["*.googleapis.com", "*.mtls.googleapis.com", "aiplatform.eu.rep.googleapis.com"]
    file = certificate(tmp_path / "server.pem", *hosts)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(file))
    return file


def test_a_server_that_wants_a_client_certificate(
    user, second, tokens, trusted, client_certificate, monkeypatch
):
    use_tls(second.server, trusted, clients=client_certificate)
    with serving(second.server):
        user("add", "tea", "--endpoint", f"https://{second.host}")
        monkeypatch.setenv("GOOGLE_API_USE_CLIENT_CERTIFICATE", "false")
        second.forget()
        with pytest.raises(SkillsyncError, match="could not read from"):
            read_tea(Endpoint(f"https://{second.host}"))
    assert user.installed("tea") == skill() and not second.paths


@pytest.mark.parametrize(
    ("service", "location", "mode", "host"),
    [
        ("vertex", "us-east5", "auto", "us-east5-aiplatform.mtls.googleapis.com"),
        ("vertex", "us-east5", "never", "us-east5-aiplatform.googleapis.com"),
        ("vertex", "eu", "auto", "aiplatform.eu.rep.googleapis.com"),
        ("agent-registry", "global", "auto", "agentregistry.mtls.googleapis.com"),
    ],
)
def test_googles_hosts_as_a_proxy_is_asked_for_them(
    second, trusted, client_certificate, monkeypatch, service, location, mode, host
):
    monkeypatch.setenv("GOOGLE_API_USE_MTLS_ENDPOINT", mode)
    use_tls(second.server, trusted, clients=client_certificate)
    with serving(second.server), serving(Proxy(second.server)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        assert read_tea(Endpoint(), service, location) == skill()
    assert set(proxy.asked) == {f"{host}:443"}


def test_without_a_certificate_the_plain_host_is_asked(second, trusted, monkeypatch):
    use_tls(second.server, trusted)
    with serving(second.server), serving(Proxy(second.server)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        assert read_tea(Endpoint(), "agent-registry", "global") == skill()
    assert set(proxy.asked) == {"agentregistry.googleapis.com:443"}


def test_another_origin_is_shown_no_certificate(second, trusted, client_certificate, tmp_path):
    storage, shown = Server(tmp_path / "storage"), []
    storage.publish("tea", 1, skill())
    storage.faults.append(lambda r, reply: (shown.append(r.connection.getpeercert()), reply)[1])
    use_tls(second.server, trusted, clients=client_certificate)
    use_tls(storage.server, trusted, clients=client_certificate, required=False)
    send_downloads_to(f"https://{storage.host}", second)
    with serving(second.server), serving(storage.server):
        assert read_tea(Endpoint(f"https://{second.host}"), "agent-registry") == skill()
    assert shown == [None]


@pytest.mark.parametrize("broken", ["config.json", "key.pem"])
def test_a_broken_client_certificate(
    second, trusted, client_certificate, tmp_path, monkeypatch, broken
):
    monkeypatch.setenv("GOOGLE_API_USE_CLIENT_CERTIFICATE", "true")
    (tmp_path / broken).write_text("[]")
    use_tls(second.server, trusted)
    with serving(second.server), pytest.raises(SkillsyncError, match="cannot set up mutual TLS"):
        read_tea(Endpoint(f"https://{second.host}"))


@pytest.mark.parametrize("variable", ["REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"])
def test_a_tls_failure_names_variables_that_mend_it(second, tmp_path, monkeypatch, variable):
    use_tls(second.server, certificate(tmp_path / "company.pem"))
    endpoint = Endpoint(f"https://{second.host}")
    with serving(second.server):
        with pytest.raises(SkillsyncError, match=f"certificate check failed\nhint: .*{variable}"):
            read_tea(endpoint)
        monkeypatch.setenv(variable, str(tmp_path / "company.pem"))
        assert read_tea(endpoint) == skill()


def test_so_does_one_at_the_token_endpoint(user, second, tokens, tmp_path):
    use_tls(second.server, certificate(tmp_path / "company.pem"))
    account = json.loads((tmp_path / "key.json").read_text())
    account["token_uri"] = f"https://{second.host}/token"
    (tmp_path / "key.json").write_text(json.dumps(account))
    with serving(second.server):
        assert "set REQUESTS_CA_BUNDLE" in user.fails(4, "add", "tea")


def test_a_ca_bundle_that_is_not_there(user, second, tokens, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "absent.pem")
    error = user.fails(2, "add", "tea", "--endpoint", f"https://{second.host}")
    assert "the CA bundle `absent.pem` does not exist" in error


def test_a_grant_does_not_follow_the_token_endpoints_redirect(user, tokens, tmp_path):
    account = json.loads((tmp_path / "key.json").read_text())

    class Moved(Handler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send(Reply(307, b"", {"Location": account["token_uri"]}))

    with serving(Emulator(tmp_path, 0, Reporter(), Moved)) as server:
        moved = {**account, "token_uri": f"http://{server.host}/token"}
        (tmp_path / "key.json").write_text(json.dumps(moved))
        assert "could not get a Google access token" in user.fails(4, "add", "tea")
    assert not tokens
