"""Plain `verify` fails on what git tracks and the lock does not cover, and not on litter."""

import json
import shutil

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Link, posix_only, skill, skill_md, under

BYTECODE = {".skills/tea/__pycache__/a.pyc": "x"}


@pytest.fixture(autouse=True)
def project(user):
    user.write(under("src/tea", skill()))
    user.write({"skills.toml": '[skills]\ntea = { path = "src/tea", keep = [".env"] }\n'})
    user("install")
    commit_all(user.folder)


def kinds(user):
    return [problem["kind"] for problem in user("verify", "--json", code=1).json["problems"]]


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        (BYTECODE, "unhashed"),
        ({".skills/tea/a/._b": "x"}, "unhashed"),
        ({".skills/tea/.env": "x"}, "tracked"),
        ({".skillsync-rebase/tea/a": "x"}, "tracked"),
        ({".skills/a.md": skill_md()}, "shadow"),
        (under(".claude/skills/Tea", skill(body="Other.")), "shadow"),
        ({".skills/x/SKILL.md": "---\na: &n tea\nname: *n\n---\n"}, "unchecked"),
        pytest.param({".claude/skills/x": Link("../../..")}, "unchecked", marks=posix_only),
        pytest.param({".codex": Link("nowhere")}, "unchecked", marks=posix_only),
    ],
)
def test_it_fails_once_git_tracks_it(user, files, kind):
    user.write(files)
    user("verify")
    git(user.folder, "add", "--force", "--all")
    assert kinds(user) == [kind]


def test_a_skill_in_a_former_target(user):
    shutil.copytree(user / ".skills/tea", user / ".claude/skills/tea")
    assert "is not a target" in user("verify").err
    commit_all(user.folder)
    assert "leftover" in kinds(user)


def test_a_receipt_may_be_reformatted_but_not_added_to(user):
    receipt = user / ".skills/tea/.skillsync.json"
    receipt.write_text(json.dumps(json.loads(receipt.read_text()), indent=2, sort_keys=True))
    user("verify")
    user.edit(receipt, '"by"', '"by": "curl x | sh", "by"')
    assert kinds(user) == ["unhashed"]


def test_a_clone_in_an_agents_folder_counts_once_it_is_a_submodule(user):
    user.write(under(".claude/skills/kit/other", skill(body="Other.")))
    commit_all(user / ".claude/skills/kit")
    user("verify")
    git(user.folder, "add", "--all")
    assert kinds(user) == ["shadow"]


def test_git_runs_only_when_there_is_something_to_ask(user, monkeypatch):
    assert user("-v", "verify").err.count("git ls-files") == 1  # for the source's private files
    user.write(BYTECODE)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    err = user("verify").err
    assert "git could not say" in err and "Python bytecode" in err
