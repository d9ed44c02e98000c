"""No credential follows a git server's redirect to another origin."""

import pytest

from skillsync.git.mirror import Mirror, Setting
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from tests.support.git import GitServer, git
from tests.support.registry import serving
from tests.support.skills import Script, posix_only, skill, write_files
from tests.support.tls import certificate, use_tls

BASIC = "Basic bWU6cHc="
HELPER = "!f() { echo username=me; echo password=pw; }; f"


@pytest.fixture
def elsewhere(tmp_path, git_server):
    """The server that `old` on the first one has moved to."""
    with serving(GitServer(tmp_path / "elsewhere")) as server:
        server.repository("new").commit(skill())
        git_server.moved["old"] = f"{server.origin}/new"
        yield server


@pytest.fixture
def configure(user):
    return lambda key, value: git(user.folder, "config", "--global", "--add", key, value)


def heard(server):
    return str([dict(headers) for headers in server.headers])


@pytest.mark.parametrize("has_policy", [False, True])
@pytest.mark.parametrize("header", ["Authorization: Bearer SECRET", "Private-Token: SECRET"])
def test_a_header_stays_behind(user, git_server, elsewhere, configure, has_policy, header):
    if has_policy:
        user.set_policy('allow-sources = ["127.0.0.1:*"]')
    configure("http.extraHeader", header)
    user("add", f"{git_server.origin}/old")
    assert "SECRET" in heard(git_server)
    assert "SECRET" not in heard(elsewhere)


def test_so_do_scoped_headers_cookies_and_the_environment(
    user, git_server, elsewhere, configure, tmp_path, monkeypatch
):
    write_files(tmp_path, {"jar": "127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tSECRET\n"})
    configure("http.cookieFile", str(tmp_path / "jar"))
    configure(f"http.{git_server.origin}/.extraHeader", "X-Old: SECRET")
    configure(f"http.{git_server.origin}/.followRedirects", "true")
    configure(f"http.{elsewhere.origin}/.extraHeader", 'X-New: "its own"')
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "http.http://127.0.0.*/.extraHeader")
    monkeypatch.setenv("GIT_CONFIG_VALUE_0", "X-Wild: SECRET")
    user("add", f"{git_server.origin}/old")
    assert "session=SECRET" in heard(git_server)
    assert "SECRET" not in heard(elsewhere)
    assert '"its own"' in heard(elsewhere)


@posix_only
@pytest.mark.parametrize("how", ["helper", "askpass"])
def test_a_program_with_one_answer_for_every_host_is_not_asked(
    user, git_server, elsewhere, configure, tmp_path, monkeypatch, how
):
    if how == "helper":
        configure("credential.helper", HELPER)
    else:
        program = b'#!/bin/sh\ncase "$1" in User*) echo me;; *) echo pw;; esac\n'
        write_files(tmp_path, {"ask me": Script(program)})
        monkeypatch.setenv("GIT_ASKPASS", str(tmp_path / "ask me"))
    git_server.authorization = elsewhere.authorization = BASIC
    error = user.fails(4, "add", f"{git_server.origin}/old", "--ref", "main")
    assert f"it redirects to {elsewhere.origin}/new, where no credential follows" in error
    assert BASIC not in heard(elsewhere)

    git_server.repository("near").commit(skill())
    git_server.moved["old"] = "/near"
    user("add", f"{git_server.origin}/old")


def test_the_new_host_gets_what_is_stored_for_it(user, git_server, elsewhere, configure, home):
    write_files(home, {".git-credentials": elsewhere.origin.replace("//", "//me:pw@") + "\n"})
    configure("credential.helper", "store")
    configure("http.extraHeader", "X-Old: SECRET")
    elsewhere.authorization = BASIC
    user("add", f"{git_server.origin}/old")


def test_a_client_certificate_stays_behind(user, git_server, configure, tmp_path, monkeypatch):
    mine, theirs = certificate(tmp_path / "client.pem"), certificate(tmp_path / "server.pem")
    server = GitServer(tmp_path / "secure")
    use_tls(server, theirs, clients=mine)
    url = server.origin.replace("http:", "https:") + "/new"
    server.repository("new").commit(skill())
    git_server.moved["old"] = url
    configure("http.sslCAInfo", str(theirs))
    monkeypatch.setenv("GIT_SSL_CERT", str(mine))
    with serving(server):
        user.fails(4, "add", f"{git_server.origin}/old", "--ref", "main")
        assert not server.requests
        user("add", url)


def test_within_one_origin_a_header_follows(user, git_server, configure):
    git_server.repository("new").commit(skill())
    git_server.moved["old"], git_server.authorization = "/new", BASIC
    configure(f"url.{git_server.origin}/.insteadOf", "https://git.example.com/")
    configure(f"http.{git_server.origin}/old.extraHeader", f"Authorization: {BASIC}")
    user("add", "https://git.example.com/old")
    user("verify", "--remote")


def test_a_header_is_written_to_no_file(tmp_path, git_server):
    folder, url = tmp_path / "mirror", git_server.repository().url
    folder.mkdir()
    mirror = Mirror(folder, url, Settings.from_environment(), Reporter())
    mirror.replace_settings([Setting("http", url, "extraheader", f"Authorization: {BASIC}")], "")
    mirror.run_remote("ls-remote", url)
    assert BASIC in heard(git_server)
    assert not any(BASIC in file.read_text() for file in folder.rglob("*") if file.is_file())


def test_a_user_can_still_forbid_redirects(user, git_server, elsewhere, configure):
    configure("http.followRedirects", "false")
    user.fails(4, "add", f"{git_server.origin}/old", "--ref", "main")
    assert not elsewhere.requests
