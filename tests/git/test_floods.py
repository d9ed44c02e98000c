"""A git server that sends without end meets a stated limit."""

import random

import pytest

from tests.support.floods import CHUNKED, OK, Flood, packet
from tests.support.registry import serving
from tests.support.skills import skill

MIB = 1 << 20
REF = packet(b"1" * 40 + b" refs/heads/" + b"a" * 200 + b"\n")
SMART = OK + b"Content-Type: application/x-git-upload-pack-advertisement\r\n\r\n"
FLOODS = {
    "interim": ("http", b"", b"HTTP/1.1 100 Continue\r\nX: " + b"x" * 900 + b"\r\n\r\n", "headers"),
    "refs": ("http", SMART + packet(b"# service=git-upload-pack\n") + b"0000", REF, "list of refs"),
    "refs-of-a-daemon": ("git", b"", REF, "list of refs"),
}


@pytest.fixture(autouse=True)
def low_limits(monkeypatch):
    monkeypatch.setattr("skillsync.git.command.MAX_LOGGED", MIB // 4)
    monkeypatch.setattr("skillsync.git.command.MAX_MEMORY_FOR_REPLIES", 48 * MIB)
    monkeypatch.setattr("skillsync.git.mirror.MAX_ON_DISK", MIB)


def declare(user, url):
    entries = "".join(f'{ref} = {{ git = "{url}", ref = "{ref}" }}\n' for ref in ("x", "y"))
    user.write({"skills.toml": f"[skills]\n{entries}"})


@pytest.mark.parametrize("flood", FLOODS)
def test_an_endless_reply_is_refused_and_not_asked_for_again(user, flood):
    scheme, start, repeated, cause = FLOODS[flood]
    with serving(Flood(start, repeated)) as server:
        declare(user, f"{scheme}://{server.host}/r")
        assert cause in user.fails(3, "install")
    assert server.connections == 1


def test_a_reply_that_only_keeps_git_busy_has_stalled(user, monkeypatch):
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "0.25")
    with serving(Flood(CHUNKED + b"1;", b"x")) as server:
        declare(user, f"http://{server.host}/r")
        assert "it timed out" in user.fails(4, "install")


def test_endless_messages(user, monkeypatch):
    monkeypatch.setenv("GIT_SSH_COMMAND", "yes >&2 #")
    monkeypatch.setenv("GIT_SSH_VARIANT", "simple")
    declare(user, "ssh://host/r")
    assert "headers and messages" in user.fails(3, "install")


def test_a_fetch_cannot_fill_the_disk_and_blames_no_member(user, repo):
    repo.commit(skill(files={"noise": random.Random(0).randbytes(2 * MIB)}))
    assert "it sends more than 1 MiB" in user.fails(3, "add", repo.url, "--follow")
