"""Looking for updates downloads trees once, and no file that this machine has."""

import random

import pytest

from tests.support.skills import licence_text, skill, skills_at, under

NOISE = random.Random(0).randbytes(100_000)
TEA = under("skills/tea", skill(files={"noise": NOISE}))
PIE = skills_at("skills/pie")


@pytest.mark.parametrize(
    ("how", "more"),
    [
        ("--all", {}),
        ("--follow", {}),
        ("--all", {"LICENSE": licence_text("MIT")}),
        ("--all", {"skills/tea/.gitignore": b"*.log\n"}),
    ],
    ids=["singly", "collection", "licence-above", "ignore-file"],
)
def test_a_commit_that_changes_no_skill_costs_one_fetch_of_trees(user, git_server, how, more):
    repo, files = git_server.repository(), {**TEA, **PIE, **more}
    repo.commit(files)
    user("add", repo.url, how)
    repo.commit({**files, "README.md": b"New.\n"})
    assert user.count_fetches("outdated", "--check") == 1


def test_so_does_it_with_an_empty_cache_and_pins_at_several_commits(user, git_server, empty_cache):
    repo = git_server.repository()
    repo.commit(TEA)
    user("add", repo.url)
    repo.commit({**TEA, **PIE})
    user("add", repo.url, "--skill", "pie")
    repo.commit({**TEA, **PIE, "README.md": b"New.\n"})
    empty_cache()
    assert user.count_fetches("outdated", "--check") == 1


def test_an_older_pin_also_costs_a_fetch_of_commits(user, git_server, monkeypatch):
    monkeypatch.setattr("skillsync.sources.git.remote._RECENT_COMMITS", 2)
    repo = git_server.repository()
    repo.commit(TEA)
    user("add", repo.url)
    for edition in range(3):
        repo.commit({**TEA, "README.md": b"%d" % edition})
    assert user.count_fetches("outdated", "--check") == 2


def test_a_pin_that_comes_along_is_not_taken_to_be_on_the_branch(user, git_server):
    repo = git_server.repository()
    repo.commit(TEA)
    user("add", repo.url)
    rewritten = repo.commit({**TEA, "README.md": b"New.\n"}, orphan=True)
    user("update")
    assert user.lock["tea"]["revision"] == rewritten


def test_an_update_downloads_only_the_files_that_changed(user, git_server):
    repo = git_server.repository()
    repo.commit(TEA)
    user("add", repo.url)
    changed = skill(body="New.\n", files={"noise": NOISE})
    repo.commit(under("skills/tea", changed))
    git_server.bytes_sent = 0
    user("update")
    assert user.installed("tea") == changed
    assert git_server.bytes_sent < len(NOISE) / 10


def test_an_edited_copy_is_not_taken_for_upstream(user, git_server, empty_cache):
    repo = git_server.repository()
    repo.commit(TEA)
    user("add", repo.url)
    repo.commit({**TEA, "README.md": b"New.\n"})
    empty_cache()
    user.write({".skills/tea/noise": b"mine"})
    assert user.count_fetches("outdated", "--check") == 2


def test_files_from_this_machine_do_not_count_as_downloaded(user, git_server, monkeypatch):
    repo = git_server.repository()
    repo.commit(TEA)
    user("add", repo.url)
    changed = skill(body="New.\n", files={"noise": NOISE})
    repo.commit(under("skills/tea", changed))
    monkeypatch.setattr("skillsync.git.mirror.MAX_ON_DISK", len(NOISE) // 2)
    user("update")
    assert user.installed("tea") == changed
