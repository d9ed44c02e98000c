"""`info NAME` says what a locked skill's state is, and where it can go back to."""

import re
import shlex

import pytest

from tests.support.git import commit_all
from tests.support.skills import skills_at, under
from tests.support.user import User


@pytest.fixture
def history(user, repo):
    """Upstream's revisions and the project's commits. The third pin is not committed."""
    revisions, commits = [], []
    for number in range(3):
        revisions.append(repo.commit(skills_at("tea", body=f"Version {number}.\n")))
        user("update") if number else user("add", "acme/skills/tea")
        if number < 2:
            commits.append(commit_all(user.folder))
    return revisions, commits


def earlier(user, *args):
    pins = user("info", "tea", "--json", *args).json["earlierPins"]
    return [(pin["pin"]["revision"], pin["commit"]) for pin in pins]


def test_each_has_the_commit_that_rollback_takes(user, history):
    revisions, commits = history
    assert earlier(user) == [(revisions[1], commits[1]), (revisions[0], commits[0])]
    result = user("info", "tea")
    assert f"2026-01-01  in commit {commits[0][:12]}" in result.out
    user(*shlex.split(re.search("`skillsync (.*)`", result.err)[1]))
    assert user.lock["tea"]["revision"] == revisions[1]
    assert re.search(r"held +yes", user("info", "tea").out)
    assert user("info", "tea", "--json").json["held"]


def test_after_a_denied_commit_is_force_pushed_away(user, repo, history, empty_cache):
    revisions, commits = history
    user("deny", "tea", "--reason", "Leaks.")
    repo.git("update-ref", "refs/heads/main", revisions[1])
    repo.git("gc", "--quiet", "--prune=now")
    empty_cache()
    result = user("info", "tea")
    assert "its content is not shown" in result.err
    assert "denied by skills.toml: Leaks." in result.out and commits[1][:12] in result.out
    details = user("info", "tea", "--json").json
    assert details["disabled"] and details["pin"]["revision"] == revisions[2]
    user("info", "tea", "--file", "SKILL.md", code=4)


def test_a_denied_earlier_pin_is_marked_and_not_suggested(user, history):
    _, commits = history
    bad = user("info", "tea", "--json").json["earlierPins"][0]["pin"]["content"]
    user.set_policy(f'deny = [{{ content = "{bad}", reason = "Leaks." }}]')
    result = user("info", "tea")
    assert "Leaks.)" in result.out and f"--to {commits[0][:12]}`" in result.err


def test_without_git(user, repo):
    first = repo.commit(skills_at("tea"))
    user("add", "-g", "acme/skills/tea")
    assert "No earlier pins." in user("info", "-g", "tea").out
    repo.commit(skills_at("tea", body="New.\n"))
    user("update", "-g")
    assert earlier(user, "-g") == [(first, None)]
    assert "`skillsync rollback -g tea`" in user("info", "-g", "tea").err


def test_a_long_history_is_cut(user, repo):
    revision = repo.commit(skills_at("tea"))
    user("add", "acme/skills/tea")
    lock = (user / "skills.lock").read_text()
    for number in range(23):
        user.write({"skills.lock": lock.replace(revision, f"{number:040}")})
        commit_all(user.folder)
    user.write({"skills.lock": lock})
    details = user("info", "tea", "--json").json
    assert (len(details["earlierPins"]), details["earlierPinCount"]) == (20, 23)
    assert "and 3 more" in user("info", "tea").out


def test_content_that_is_refused_still_fails_it(user, empty_cache):
    user.write(under("kit", skills_at("tea")))
    user("add", "./kit/tea")
    user("disable", "tea")
    user.edit("kit/tea/SKILL.md", "water", "milk")
    empty_cache()
    assert "No earlier pins." in user("info", "tea", code=3).out


@pytest.mark.parametrize("header", ['[skills."tea"{}]', "  [ skills.tea{} ]"])
def test_a_lock_that_a_formatter_rewrote_still_has_its_pin(user, repo, tmp_path, header):
    first = repo.commit(skills_at("tea"))
    user("add", "acme/skills/tea")
    for table in "", ".files":
        user.edit("skills.lock", f"[skills.tea{table}]", header.format(table))
    commit_all(user.folder)
    repo.commit(skills_at("tea", body="New.\n"))
    user("update")
    moved = User(user.folder.rename(tmp_path / "moved"))  # so that only git knows the old pin
    moved("rollback", "tea")
    assert moved.lock["tea"]["revision"] == first
