"""A link on the way to a target is named, with a way out that works."""

import re
import subprocess

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Link, posix_only, skill, under
from tests.support.user import User

pytestmark = posix_only


def paste(error, program):
    subprocess.run(re.search(rf"`({program} .*?)`", error)[1], shell=True, check=True, cwd="/")


@pytest.mark.parametrize("link", [".claude", ".claude/skills"])
def test_in_a_worktree_a_link_into_the_main_checkout(user, tmp_path, link):
    user.write({**under("kit", skill()), ".gitignore": ".claude"})
    user("add", "./kit", "--agent", "claude-code")
    commit_all(user.folder)
    git(user.folder, "worktree", "add", "--detach", str(tmp_path / "my branch"))
    worktree = User(tmp_path / "my branch")
    worktree.write({link: Link(str(user / link))})
    error = worktree.fails(2, "install")
    assert f"`{link}` is a link to {user / link}" in error
    assert f"run skillsync in {user.folder}" in error
    paste(error, "rm")
    worktree("install")
    for checkout in (user, worktree):
        assert checkout.installed("tea", ".claude/skills") == skill()


@pytest.mark.parametrize(
    ("link", "to", "way"),
    [(".claude/skills", "../.agents/skills", "git"), (".claude", ".agents", "rm")],
)
def test_a_link_that_git_checked_out_as_text(user, tmp_path, link, to, way):
    user.write({**under("kit", skill()), ".agents/skills/.keep": "", link: Link(to)})
    user.write({"skills.toml": 'targets = [".claude/skills"]\n[skills]\ntea = { path = "kit" }'})
    commit_all(user.folder)
    git(tmp_path, "clone", "--quiet", "-c", "core.symlinks=false", str(user.folder), "a clone")
    clone = User(tmp_path / "a clone")
    error = clone.fails(2, "install")
    assert f"`{link}` reads as a link to {to}" in error
    paste(error, way)
    clone("install")
    assert clone.installed("tea", ".claude/skills") == skill()
    assert (clone / link).is_symlink() == (way == "git")


def test_any_other_file_in_the_way_is_named(user):
    user.write({"skills.toml": 'targets = ["notes/skills"]', "notes": "see ../docs\n"})
    assert user.fails(2, "install").endswith("`notes` is a file\n")


@pytest.mark.parametrize(
    ("link", "to"), [("a.md", "../shared/a.md"), ("docs", "../shared"), ("b.md", "SKILL.md")]
)
def test_such_a_link_in_a_folder_source_is_not_locked_as_text(user, tmp_path, link, to):
    plain = {"main.txt": b"SKILL.md"}
    user.write({**under("kit", skill(files=plain)), "shared/a.md": "A", f"kit/{link}": Link(to)})
    commit_all(user.folder)
    user("add", "./kit")
    commit_all(user.folder)
    git(tmp_path, "clone", "--quiet", "-c", "core.symlinks=false", str(user.folder), "a clone")
    clone = User(tmp_path / "a clone")
    error = clone.fails(3, "install")
    assert f"`{link}` is a link to {to} that git checked out as a text file" in error
    paste(error, "git")
    clone("install", "--locked")


def test_a_link_in_the_place_of_a_skill_is_named(user):
    user.write({**under("kit", skill()), "mine/a.md": "", ".skills/tea": Link("../mine")})
    assert f"it is a link to {user / 'mine'}" in user.fails(1, "add", "./kit")
