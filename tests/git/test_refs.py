"""Only the refs that are needed cross the wire."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.registry import serving
from tests.support.skills import skill, under

TEA = under("skills/tea", skill())
NEW_TEA = under("skills/tea", skill(body="New.\n"))
PULLS = 2_000  # 130 KB of refs


@pytest.fixture
def busy(git_server):
    repo = git_server.repository()
    commit = repo.commit(TEA)
    repo.git("tag", "--annotate", "--message", "One", "v1.0.0", commit)
    repo.git("branch", "feature/thé", commit)
    lines = "".join(f"{commit} refs/pull/{number}/head\n" for number in range(PULLS))
    (repo.folder / "packed-refs").write_bytes(lines.encode())
    return repo


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--ref", "main"],
        ["--ref", "v1.0.0"],
        ["--ref", "feature/thé"],
        ["--ref", "pull/7/head"],
        ["--range", "^1"],
        ["--follow"],
    ],
    ids=str,
)
def test_no_command_downloads_the_pull_requests(user, git_server, busy, options):
    commit = busy.git("rev-parse", "main")
    user("add", busy.url, *options)
    user("outdated", "--check")
    user("verify", "--remote")
    assert user.lock["tea"]["revision"] == commit
    assert git_server.bytes_sent < 10 * PULLS


def test_nor_does_a_name_that_is_not_there(user, git_server, busy):
    assert "main" in user.fails(4, "add", busy.url, "--ref", "mian")
    assert git_server.bytes_sent < 10 * PULLS


def test_many_names_are_listed_in_one_request(user, git_server, busy):
    entries = []
    for number in range(5):
        busy.git("branch", f"b{number}", "main")
        source = f'git = "{busy.url}", path = "skills/tea"'
        entries.append(f't{number} = {{ {source}, ref = "b{number}" }}')
    user.write({"skills.toml": "\n".join(["[skills]", *entries])})
    user("install")
    git_server.requests.clear()
    user("outdated", "--check")
    assert len(git_server.requests) == 2  # the server's features, then the refs


@pytest.mark.parametrize("version_2", [True, False])
def test_tags_and_odd_names_are_read_from_either_protocol(user, git_server, busy, version_2):
    git_server.version_2 = version_2
    user("add", busy.url, "--range", "^1")
    user("add", busy.url, "--ref", "feature/thé", "--name", "other")
    newer = busy.commit(NEW_TEA, "feature/thé")
    busy.git("tag", "--annotate", "--message", "Two", "v1.1.0", newer)
    user("update")
    assert user.lock["tea"]["revision"] == user.lock["other"]["revision"] == newer


def test_a_server_of_plain_files_lists_refs_too(user, git_server, busy):
    busy.git("repack", "-adq")  # which also writes the lists that such a server needs
    handler = partial(SimpleHTTPRequestHandler, directory=git_server.folder)
    with serving(ThreadingHTTPServer(("127.0.0.1", 0), handler)) as server:
        user("add", f"http://127.0.0.1:{server.server_port}/skills", "--range", "^1")
    assert user.lock["tea"]["revision"] == busy.git("rev-parse", "main")
