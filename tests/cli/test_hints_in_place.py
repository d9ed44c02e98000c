"""A hint works where it is given: without git, with -g, and from another folder."""

import re
import shlex

import pytest

from tests.support.git import commit_all
from tests.support.skills import skills_at
from tests.support.user import User


def follow(user, message):
    """Run the last command that a message suggests."""
    return user(*shlex.split(re.findall("`skillsync ([^`]*)`", message)[-1]))


@pytest.mark.parametrize("has_git", [False, True])
@pytest.mark.parametrize("where", [[], ["-g"], ["-C", "my app"], ["-C", "../elsewhere"]])
def test_after_an_update(user, repo, monkeypatch, where, has_git):
    folder = User(user / (where[1] if "-C" in where else "dotfiles" if where else ".")).folder
    if where == ["-g"]:
        monkeypatch.setenv("SKILLSYNC_GLOBAL_DIR", str(folder))
    repo.commit(skills_at("tea"))
    user(*where, "add", "acme/skills/tea")
    if has_git:
        commit_all(folder)
    repo.commit(skills_at("tea", body="New.\n"))
    updated = follow(user, user(*where, "outdated").out).out
    assert "Updated 1 of 1" in updated
    assert ("+New." in follow(user, updated).out) == has_git


def test_outdated_suggests_moving_only_what_it_showed(user, repo):
    repo.commit(skills_at("tea", "pie"))
    user("add", "acme/skills", "--all")
    repo.commit(skills_at("tea", "pie", body="New.\n"))
    assert "Updated 1 of 2" in follow(user, user("outdated", "tea").out).out


def test_adding_a_held_skill_again(user, repo):
    repo.commit(skills_at("tea"))
    user("add", "acme/skills/tea")
    user.edit("skills.toml", 'path = "tea"', 'path = "tea", hold = true')
    repo.commit(skills_at("tea", body="New.\n"))
    hint = user("add", "acme/skills/tea").out
    assert "Updated 1 of 1" in follow(user, hint.replace("NAME", "tea")).out


def test_a_dry_run_has_nothing_to_export_yet(user, repo):
    repo.commit(skills_at("tea", extra="license: Proprietary\n"))
    assert "once it is added, `skillsync export" in user("add", "acme/skills/tea", "--dry-run").err
    assert "Proprietary" in follow(user, user("add", "acme/skills/tea").err).out
