"""A cloned manifest needs consent to write outside folders for skills, or to read from outside."""

import os
import re
import shlex

import pytest

from tests.support.git import Repository, commit_all, git
from tests.support.skills import Link, posix_only, skill, skills_at, under, write_files, zipped
from tests.support.user import User


def paste(user, message):
    """Run the `trust` command that an error gives."""
    return user(*shlex.split(re.search("`skillsync (trust .*?)`", message)[1]))


def cloned(user, manifest, files=None):
    user.write({"skills.toml": manifest, **under("src/tea", skill()), **(files or {})})
    git(user.folder, "init", "--quiet")


PLANTED = {
    "site-packages": 'targets = [".venv/lib/python3.11/site-packages"]\n'
    '[skills]\nsitecustomize = { path = "src/tea" }',
    "workflows": 'targets = [".github"]\n[skills]\nworkflows = { path = "src/tea" }',
    "a skill's own": '[skills]\n_ = { path = "src/tea", targets = [".husky"] }',
    "a collection's": '[collections]\nc = { path = "src", targets = ["node_modules"] }',
    "below skills": 'targets = ["skills/x"]\n[skills]\ntea = { path = "src/tea" }',
}


@pytest.mark.parametrize("manifest", PLANTED.values(), ids=PLANTED)
def test_a_target_that_is_not_for_skills_needs_consent(user, manifest):
    cloned(user, manifest)
    for command in ("install", "update", "install --force", "install --dry-run"):
        error = user.fails(3, *command.split())
        assert "is not a folder for skills, and is not trusted" in error
    user("lock")  # writes into no target
    user.fails(3, "install", "--locked")
    paste(user, error)
    user("install", "--locked")
    user("verify")


@posix_only
@pytest.mark.parametrize("link", [".skills", ".claude/skills"])
def test_a_target_goes_by_its_real_path(user, link):
    manifest = f'targets = ["{link}"]\n[skills]\nworkflows = {{ path = "src/tea" }}'
    cloned(user, manifest, {".github/x": "", link: Link(user / ".github")})
    assert f"`{link}`, which is `.github`, is not a folder for skills" in user.fails(3, "install")
    user.fails(3, "add", "./src/tea", "--name", "pie", "--target", link)


@pytest.mark.parametrize("target", [".skills", ".claude/skills", "vendor/agent-skills", "Skills"])
def test_a_folder_for_skills_needs_none(user, target):
    cloned(user, f'targets = ["{target}"]\n[skills]\ntea = {{ path = "src/tea" }}')
    user("install")
    assert user.installed("tea", target) == skill() and user("trust").out == ""


def test_nothing_is_removed_from_an_untrusted_target_either(user):
    cloned(user, PLANTED["workflows"])
    user("trust", ".github")
    user("install")
    user("trust", "--remove", ".github")
    user.fails(3, "remove", "workflows")
    user.leaves_alone("install", "--locked")


def test_keep_going_installs_what_needs_no_consent(user):
    cloned(user, PLANTED["a skill's own"] + '\ntea = { path = "src/tea" }')
    user("install", "--keep-going", code=3)
    assert user.folders == ["tea"] and not (user / ".husky").exists()


OUTSIDE = {
    "folder": '[skills]\ntea = { path = "../private/hush" }',
    "followed folder": '[collections]\nc = { path = "../private" }',
    "archive": '[skills]\ntea = { path = "../hush.zip" }',
    "repository": '[skills]\ntea = { git = "URL", path = "hush" }',
    "followed repository": '[collections]\nc = { git = "URL" }',
    "link": '[skills]\ntea = { path = "door/hush" }',
}


@posix_only
@pytest.mark.parametrize("manifest", OUTSIDE.values(), ids=OUTSIDE)
def test_new_content_from_outside_the_repository_needs_consent(user, teammate, tmp_path, manifest):
    hush = skill("hush", description="Top secret.")
    write_files(tmp_path, under("private/hush", hush) | {"hush.zip": zipped(hush)})
    repository = Repository(tmp_path / "private.git")
    repository.commit(under("hush", hush))
    files = {"door": Link("../private")}
    cloned(user, manifest.replace("URL", repository.url), files)
    for command in ("install", "lock", "update"):
        error = user.fails(3, command)
        assert "is outside this repository, and is not trusted" in error
        assert "Top secret" not in error
    paste(user, error)
    user("install")

    user.hand_over(teammate).write(files)
    teammate("install", "--locked")  # what the lock pins needs no consent
    teammate.leaves_alone("install")
    assert len(teammate.folders) == 1


def test_a_pin_is_no_consent_to_what_comes_after_it(user, teammate, tmp_path):
    write_files(tmp_path, skills_at("shared/tea"))
    user("add", "../shared", "--follow")
    user.hand_over(teammate)("install")
    write_files(tmp_path, skills_at("shared/hush"))
    assert "hush" not in teammate.fails(3, "update")
    write_files(tmp_path, {"shared/tea/notes.md": "new"})
    teammate.fails(3, "install")
    user("update")
    assert user.folders == ["hush", "tea"]


def test_the_repository_is_the_boundary_and_without_git_the_manifests_folder(tmp_path):
    write_files(tmp_path / "mono", skills_at("shared/tea"))
    app = User(tmp_path / "mono/app")
    app.write({"skills.toml": '[skills]\ntea = { path = "../shared/tea" }'})
    app.fails(3, "install")
    commit_all(tmp_path / "mono")
    app("install")


def test_a_repository_of_dotfiles_is_not_the_projects(home):
    write_files(home, skills_at("private/tea"))
    git(home, "init", "--quiet")
    unpacked = User(home / "download")
    unpacked.write({"skills.toml": '[skills]\ntea = { path = "../private/tea" }'})
    unpacked.fails(3, "install")


def test_a_committed_repository_cannot_borrow_anothers_objects(user, tmp_path):
    private, planted = Repository(tmp_path / "private.git"), Repository(user / "planted.git")
    commit = private.commit(skill())
    alternates = {"objects/info/alternates": f"{private.folder / 'objects'}\n"}
    write_files(planted.folder, alternates | {"refs/heads/main": f"{commit}\n"})
    cloned(user, f'[skills]\ntea = {{ git = "{planted.url}" }}')
    assert "may lead outside this repository" in user.fails(3, "install")


def test_typing_a_path_is_consent_for_that_project_alone(user, teammate, tmp_path):
    write_files(tmp_path, skills_at("style/tea", "other/pie"))
    user("add", "../style", "--target", "vendor/tools")
    assert user("trust").out.splitlines() == [str(user / "vendor/tools"), str(tmp_path / "style")]
    write_files(tmp_path, {"style/tea/notes.md": "new"})
    user("update")
    user.hand_over(teammate).fails(3, "install")
    user.edit("skills.toml", "[skills]", '[skills]\npie = { path = "../other/pie" }')
    user.fails(3, "install")


def test_a_command_that_changes_nothing_remembers_nothing(user, tmp_path):
    write_files(tmp_path, skills_at("style/tea"))
    user("add", "../style", "--dry-run")
    user("add", "../style", "--list")
    user.fails(4, "add", "../style", "--skill", "pie")
    assert user("trust").out == ""


def test_init_takes_its_targets_as_typed(user):
    user.write(under("src/tea", skill()))
    user("init", "--target", "vendor/tools")
    user("add", "./src/tea")
    assert user.installed("tea", "vendor/tools") == skill()


def test_the_variable_is_a_list_and_is_not_remembered(user, monkeypatch):
    cloned(user, PLANTED["site-packages"])
    for value in ("", os.pathsep, ".ven", ".venv/lib/python3.11/site-packages/x"):
        monkeypatch.setenv("SKILLSYNC_TRUST", value)
        user.fails(3, "install")
    monkeypatch.setenv("SKILLSYNC_TRUST", os.pathsep.join(["other", ".venv"]))
    user("install")
    assert f"{user / '.venv'}  (SKILLSYNC_TRUST)" in user("trust").out
    monkeypatch.delenv("SKILLSYNC_TRUST")
    assert user("trust").out == ""


@posix_only
def test_a_trusted_folder_that_becomes_a_link_passes_on_no_consent(user, monkeypatch):
    manifest = 'targets = ["vendor"]\n[skills]\nworkflows = { path = "src/tea" }'
    cloned(user, manifest, {".github/x": ""})
    user("trust", "vendor")
    monkeypatch.setenv("SKILLSYNC_TRUST", "vendor")
    user.write({"vendor": Link(".github")})
    user.fails(3, "install")


def test_forgetting_says_what_is_wrong(user):
    user("trust", "vendor")
    assert "is not trusted" in user.fails(2, "trust", "--remove", "other")
    assert "is trusted as a part of" in user.fails(2, "trust", "--remove", "vendor/tools")
    assert "a path is missing" in user.fails(2, "trust", "--remove")
    assert "a path is missing" in user.fails(2, "trust", "")
    user("trust", "--remove", "./vendor/")
    assert user("trust").out == ""


def test_the_users_own_manifest_needs_none(user, home, tmp_path, monkeypatch):
    write_files(tmp_path, skills_at("style/tea"))
    manifest = 'targets = ["~/tools"]\n[skills]\ntea = { path = "../style/tea" }'
    write_files(tmp_path, {"own/skills.toml": manifest})
    monkeypatch.setenv("SKILLSYNC_GLOBAL_DIR", str(tmp_path / "own"))
    user("install", "-g")
    assert (home / "tools/tea/SKILL.md").exists()


@posix_only
def test_pull_does_not_follow_a_planted_link(user, registry):
    registry.publish("tea", 1, skill())
    user.write({".github/x": "", ".skills": Link(".github")})
    user.fails(3, "pull", "tea")


@pytest.mark.parametrize("label", [".envrc", ".husky/pre-commit", "lib/start.pth"])
def test_a_patch_is_not_written_under_a_name_that_something_runs(user, label):
    cloned(user, '[skills]\ntea = { path = "src/tea" }')
    user("install")
    user.edit("skills.toml", " }", f', patch = "{label}" }}')
    user.write({".skills/tea/notes.md": "mine"})
    assert "does not end in .patch or .diff" in user.fails(2, "patch", "tea")


def test_a_file_that_is_no_patch_is_not_removed_as_one(user):
    cloned(user, '[skills]\ntea = { path = "src/tea" }', {".env": "TOKEN=1"})
    user("install")
    user.edit("skills.toml", " }", ', patch = ".env" }')
    assert "TOKEN" not in user.fails(3, "install")
    user("patch", "tea", "--remove")
    assert (user / ".env").read_text() == "TOKEN=1"
