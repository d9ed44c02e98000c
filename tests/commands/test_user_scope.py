"""`-g`: one manifest for all of a person's projects."""

import json
import shutil

import pytest

from tests.support.git import commit_all
from tests.support.skills import (
    Link,
    posix_only,
    read_files,
    skill,
    skills_at,
    snapshot,
    under,
    write_files,
)
from tests.support.user import User

TARGETS = (".claude/skills", ".agents/skills")


@pytest.fixture(autouse=True)
def own(home, repo, monkeypatch):
    """The folder of the user's manifest, which does not exist yet."""
    repo.commit(skills_at("tea", "pie"))
    monkeypatch.setenv("SKILLSYNC_GLOBAL_DIR", "~/dotfiles/skillsync")
    return home / "dotfiles/skillsync"


def copies(home, name):
    return [read_files(home / target / name) for target in TARGETS]


def test_every_project_command_works_in_the_user_scope(user, home, own, repo):
    user("add", "acme/skills@pie")
    project = snapshot(user.folder)
    said = user("add", "-g", "acme/skills@tea").out
    assert "Added 1 skill to ~/.claude/skills, ~/.agents/skills." in said
    assert User(own).manifest["targets"] == [f"~/{target}" for target in TARGETS]
    commit_all(home / "dotfiles")

    repo.commit(skills_at("tea", body="Steep.\n"))
    assert user("outdated", "-g", "--json").json["count"] == 1
    user("-g", "update")
    assert "+Steep." in user("diff", "-g").out
    User(home).edit(".claude/skills/tea/SKILL.md", "Steep", "Wait")
    assert "~/.claude/skills/tea" in user("verify", "-g", code=1).err
    user("patch", "-g", "tea")
    assert copies(home, "tea") == [skill(description="About tea.", body="Wait.\n")] * 2
    assert (own / "patches/tea.patch").is_file()
    for command in ("lock --check", "install --locked", "verify --strict --remote", "validate"):
        user("--global", *command.split())
    assert user("list", "-g").out.split()[:2] == ["tea", "locked"]
    assert user("match", "-g", "tea", "--json").json["count"] == 1
    assert user("info", "-g", "tea", "--json").json["locked"]
    user("remove", "-g", "tea")
    assert copies(home, "tea") == [{}, {}]
    assert snapshot(user.folder) == project


def test_one_command_restores_a_new_laptop(user, home, tmp_path, monkeypatch, empty_cache):
    write_files(home / "dotfiles/mine", skill("mine"))
    user("add", "-g", "acme/skills@tea", "~/dotfiles/mine")
    laptop = tmp_path / "deeper/another home"
    shutil.copytree(home / "dotfiles", laptop / "dotfiles")
    shutil.copy(home / ".gitconfig", laptop)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(laptop))
    empty_cache()
    assert "warning" not in user("install", "-g", "--locked").err
    for name in ("tea", "mine"):
        assert copies(laptop, name) == copies(home, name) != [{}, {}]


def test_the_default_folder_is_not_one_that_projects_find(home, monkeypatch):
    monkeypatch.delenv("SKILLSYNC_GLOBAL_DIR")
    project = User(home / "code/app")
    project("add", "-g", "acme/skills@tea")
    assert [file.parent.name for file in home.rglob("skills.toml")] == ["skillsync"]
    assert "there is no skills.toml" in project.fails(2, "install")
    monkeypatch.setenv("SKILLSYNC_GLOBAL_DIR", "~")
    assert "every project would find it" in project.fails(2, "init", "-g")


@posix_only
def test_the_manifest_lock_and_targets_may_be_links_into_dotfiles(user, home, own, tmp_path, repo):
    user("add", "-g", "acme/skills@tea")
    kept = tmp_path / "kept"
    kept.mkdir()
    for place in (own / "skills.toml", own / "skills.lock", home / ".claude"):
        place.symlink_to(place.rename(kept / place.name))
    commit_all(kept)
    user("add", "-g", "acme/skills@pie")
    assert sorted(User(kept).lock) == sorted(User(kept).manifest["skills"]) == ["pie", "tea"]
    assert (own / "skills.toml").is_symlink() and (own / "skills.lock").is_symlink()
    assert (kept / ".claude/skills/pie/SKILL.md").is_file()
    assert [x["name"] for x in user("diff", "-g", "--json").json["skills"]] == ["pie"]
    user("verify", "-g", "--strict")


def test_only_the_users_manifest_has_targets_in_the_home(user, home, own):
    user("add", "-g", "acme/skills@tea", "--agent", "windsurf", "--target", home / "my skills")
    assert User(own).manifest["targets"] == ["~/.codeium/windsurf/skills", "~/my skills"]
    user.write({"skills.toml": (own / "skills.toml").read_bytes()})
    assert "-g" in user.fails(2, "install")
    assert "-g" in User(own).fails(2, "install")
    for target in ("~", "~/dotfiles", "~/../elsewhere"):
        assert "home folder" in user.fails(2, "add", "-g", "tea", "--target", target)


def test_nothing_is_made_by_a_command_that_fails_or_only_looks(user, home):
    before = snapshot(home)
    assert "SKILLSYNC_GLOBAL_DIR" in user.fails(2, "install", "-g")
    user.fails(4, "add", "-g", "acme/skills", "--skill", "absent")
    user("add", "-g", "acme/skills@tea", "--dry-run")
    user("list", "-g")
    assert snapshot(home) == before
    assert "-g does not apply" in user.fails(2, "cache", "dir", "-g")


def test_a_rebase_says_how_to_continue_in_the_same_scope(user, home, repo):
    user("add", "-g", "acme/skills@tea")
    write_files(home, skills_at(".claude/skills/tea", body="mine\n"))
    user("patch", "-g", "tea")
    repo.commit(skills_at("tea", body="theirs\n"))
    assert "`skillsync patch -g tea --continue`" in user("patch", "-g", "tea", "--rebase").out


def test_a_hint_keeps_the_scope(user, home):
    user("add", "-g", "acme/skills@tea")
    shutil.rmtree(home / ".claude")
    assert "`skillsync install -g`" in user.fails(1, "verify", "-g")


@posix_only
def test_import_adopts_what_npx_skills_installed_for_the_user(user, home, own):
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "tea/SKILL.md"}
    tea = skill(description="About tea.")
    files = {
        ".agents/.skill-lock.json": json.dumps({"version": 3, "skills": {"tea": entry}}),
        ".claude/skills/tea": Link("../../.agents/skills/tea"),
        ".kiro/skills/gone": Link("../../.agents/skills/gone"),
    }
    write_files(home, {**files, **under(".agents/skills/tea", tea)})
    assert "~/.kiro/skills/gone" in user("import", "-g").err
    assert (list(User(own).lock), copies(home, "tea")) == (["tea"], [tea, tea])
    user("verify", "-g")


def test_forgetting_g_in_the_home_leaves_the_users_skills(user, home):
    user("add", "-g", "acme/skills@tea")
    at_home = User(home)
    assert "pass -g" in at_home.fails(2, "add", "acme/skills@pie", "--agent", "claude-code")
    assert "use -g" in at_home("add", "acme/skills@pie").err
    at_home("install")
    assert at_home.manifest["targets"] == [".skills"]
    user("verify", "-g")


def test_a_manifest_that_is_made_by_mistake_removes_nothing(user, home, monkeypatch):
    user("add", "-g", "acme/skills@tea")
    monkeypatch.setenv("SKILLSYNC_GLOBAL_DIR", "~/mistyped")
    assert "this project did not install it" in user("add", "-g", "acme/skills@pie").err
    assert {} not in copies(home, "tea")


@posix_only
def test_a_home_behind_a_link_leaves_no_trace_in_the_manifest(user, home, own, monkeypatch):
    (link := home.with_name("linked home")).symlink_to(home)
    monkeypatch.setenv("HOME", str(link))
    write_files(home / "dotfiles/mine", skill("mine"))
    user("add", "-g", link / "dotfiles/mine", "--target", link / ".foo/skills")
    assert User(own).manifest == {
        "targets": ["~/.foo/skills"],
        "skills": {"mine": {"path": "../mine"}},
    }


@posix_only
def test_a_patch_that_the_dotfiles_would_lack_gets_a_warning(user, home, own, tmp_path):
    user("add", "-g", "acme/skills@tea")
    (kept := tmp_path / "kept").mkdir()
    for place in (own / "skills.toml", own / "skills.lock"):
        place.symlink_to(place.rename(kept / place.name))
    commit_all(kept)
    User(home).edit(".claude/skills/tea/SKILL.md", "Boil", "Heat")
    assert "outside the repository" in user("patch", "-g", "tea").err
    (own / "patches").symlink_to((own / "patches").rename(kept / "patches"))
    User(home).edit(".claude/skills/tea/SKILL.md", "Heat", "Warm")
    assert "warning" not in user("patch", "-g", "tea").err
