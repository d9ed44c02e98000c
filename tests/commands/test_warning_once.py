"""A command that changes a project gives a lasting warning when it becomes true."""

import shutil

import pytest

from tests.support.git import commit_all
from tests.support.skills import Link, posix_only, skill, skills_at, under


@pytest.fixture
def kit(user):
    user.write(under("kit", skills_at("a", "b", "c", "d", "e")))


def test_gemini_is_named_when_the_target_comes_to_be_ignored(user, kit):
    commit_all(user.folder)
    assert "Gemini" not in user("add", "./kit/a", "--agent", "gemini-cli").err
    user.write({".gitignore": ".agents\n"})
    assert "Gemini" in user("add", "./kit/b").err
    assert "Gemini" not in user("add", "./kit/c").err
    user("remove", "c")
    shutil.rmtree(user / ".agents")
    assert "Gemini" not in user("install").err

    user.write({".geminiignore": "!.agents/\n"})
    assert "Gemini" not in user("add", "./kit/d").err
    user.write({".geminiignore": ""})
    assert "Gemini" in user("add", "./kit/e").err


def test_an_ignored_file_is_named_once(user):
    user.write(under("tea", skill(files={"a.log": "1"})) | {".skills/.gitignore": "*.log\n"})
    commit_all(user.folder)
    assert "git ignores part of .skills/tea: a.log;" in user("add", "./tea").err
    user.write({"tea/a.log": "2"})
    assert "git ignores" not in user("update").err
    user.write({"tea/b.log": "1"})
    assert "git ignores part of .skills/tea: b.log;" in user("update").err


def test_a_preview_and_a_check_say_it_every_time(user, kit):
    user("add", "./kit/a", "--agent", "codex")
    user.edit("skills.toml", '[".agents/skills"]', '[".skills"]')
    runs = ["install --dry-run", "install", "install", "install --locked", "add ./kit/b", "verify"]
    said = ["no longer updates" in user(*run.split()).err for run in runs]
    assert said == [True, True, False, False, False, True]


def test_another_projects_skill_is_named_once(user, kit):
    user("add", "./kit/a")
    user.write({"other/skills.toml": "[skills]\n"})
    user("-C", "other", "add", "../kit/b")
    shutil.move(user / "other/.skills/b", user / ".skills/b")
    assert ["left alone" in user("install").err for _ in range(2)] == [True, False]


@posix_only
def test_a_dangling_link_is_named_once(user, kit):
    user("add", "./kit", "--skill", "a", "b")
    user.write({".claude/skills/a": Link("../../.skills/a")})
    assert ["points at nothing" in user("remove", name).err for name in "ab"] == [True, False]


def test_an_absent_source_is_named_once(user, kit):
    user("add", "./kit/a")
    shutil.rmtree(user / "kit/a")
    runs = ["install", "install", "add ./kit/b", "update", "install", "install --locked"]
    said = ["using the lock" in user(*run.split()).err for run in runs]
    assert said == [True, False, False, False, False, True]


def test_what_a_collection_leaves_out_is_named_once(user, kit):
    user.write({"skills.toml": '[collections]\nkit = { path = "kit", exclude = ["old/none"] }\n'})
    assert "no skill matches old/none" in user("install").err
    user.write({"kit/bad/SKILL.md": "---\nname: bad\n---\n"})
    assert "bad is left out" in user("update").err
    assert "warning" not in user("update").err + user("install").err
    assert "bad is left out" in user("outdated").err
