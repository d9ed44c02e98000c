import json
import shutil
import subprocess
import sys

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Link, Script, posix_only, read_files, skill, snapshot, under
from tests.support.user import User

OLD = skill(files={"old.md": b"old\n", "run.py": Script(b"print()\n")})
NEW = skill(body="new", files={"run.py": Script(b"print()\n")})
BYTECODE = {".skills/tea/__pycache__/run.cpython-311.pyc": b"\0", ".skills/tea/.DS_Store": b""}


@pytest.fixture(autouse=True)
def tea(user, registry):
    """A project with tea at revision 1, and a registry that has moved on to 2."""
    registry.publish("tea", 1, OLD)
    registry.publish("pie", 1, skill("pie"))
    user("add", "tea")
    registry.publish("tea", 2, NEW)
    registry.forget()


def test_a_second_install_asks_nothing_and_writes_nothing(user, registry, tmp_path):
    before = snapshot(tmp_path, times=True)
    assert user("install") == (0, "Up to date: 1 skill.\n", "")
    assert snapshot(tmp_path, times=True) == before
    assert not registry.paths


SLOW = "filelock google nodesemver psutil pydantic requests rich sqlite3 tomli_w typer"


def loaded(user, line):
    """What a command says, and the packages that it loads."""
    script = "import sys, skillsync.cli as c; c.run(sys.argv[1:]); print(*sys.modules)"
    command = [sys.executable, "-c", script, *line.split()]
    *said, modules = subprocess.check_output(command, cwd=user.folder, text=True).splitlines()
    return "\n".join(said), {name.partition(".")[0] for name in modules.split()}


@pytest.mark.parametrize(
    ("line", "says", "also_unloaded"),
    [
        ("install", "Up to date: 2 skills.", "dataclasses platformdirs yaml"),
        ("install --locked -v", "Up to date: 2 skills.", "dataclasses platformdirs yaml"),
        ("lock --check", "is up to date", "dataclasses platformdirs yaml"),
        ("verify", "Verified 2 skills.", "dataclasses platformdirs"),
        ("list", "2 skills, with", "logging subprocess"),
        ("--help", "Start here", "dataclasses hashlib json pathlib tomli yaml"),
        ("--version", "skillsync", "dataclasses hashlib json pathlib tomli yaml"),
    ],
)
def test_a_short_command_loads_nothing_slow(user, line, says, also_unloaded):
    user.write(under("src/pie", skill("pie")))
    user("add", "./src", "--follow", "--exclude", "x*")
    said, packages = loaded(user, line)
    assert says in said
    assert packages.isdisjoint(f"{SLOW} {also_unloaded}".split())


def test_nor_does_an_install_from_the_cache(user):
    shutil.rmtree(user / ".skills")
    said, packages = loaded(user, "install --locked")
    assert "Installed 1 skill." in said
    assert packages.isdisjoint(f"{SLOW} dataclasses subprocess".split())


def test_a_locked_install_is_one_read_per_skill(user, teammate, registry, empty_cache):
    empty_cache()
    result = user.hand_over(teammate)("install", "--frozen")
    assert result == (0, "+ tea  1\nInstalled 1 skill.\n", "Fetching 1 skill\n")
    assert teammate.installed("tea") == OLD
    assert len(registry.paths) == 1


def test_offline_restores_from_the_cache_or_says_what_is_missing(user, registry, empty_cache):
    shutil.rmtree(user / ".skills")
    user("install", "--offline")
    assert user.installed("tea") == OLD
    shutil.rmtree(user / ".skills")
    empty_cache()
    assert "tea: it is not in the cache" in user.fails(4, "install", "--offline")
    assert not registry.paths


def test_locked_fails_on_a_stale_or_missing_lock(user):
    user.edit("skills.toml", 'tea = "latest"', 'tea = 2\npie = "latest"')
    for command in ("install --locked", "lock --check"):
        error = user.fails(1, *command.split())
        assert "pie is declared but not locked\n  tea is locked for another" in error
    (user / "skills.lock").unlink()
    assert "there is no skills.lock" in user.fails(1, "install", "--locked")


def test_only_update_moves_a_pin(user):
    user("add", "pie", "tea")
    user("lock")
    user("update", "pie")
    assert user.lock["tea"]["revision"] == "1"
    assert user("update").out == (
        "~ tea  2026-01-01 -> 2026-01-02  2 files changed\n"
        "Updated 1 of 2 skills. Next time, `skillsync update --dry-run --diff` reviews first.\n"
    )
    assert user.installed("tea") == NEW


def test_a_revision_with_the_same_files_does_not_move_the_pin(user, registry):
    registry.publish("tea", 3, OLD)
    before = snapshot(user.folder, times=True)
    assert user("update").out == "Up to date: 1 skill.\n"
    assert snapshot(user.folder, times=True) == before


def test_a_locked_entry_ignores_the_environment(user, registry, monkeypatch, empty_cache):
    user.write({"skills.toml": '[skills]\ntea = "latest"\n'})
    monkeypatch.setenv("GOOGLE_CLOUD_PROJECT", "other")
    monkeypatch.setenv("GOOGLE_CLOUD_LOCATION", "global")
    shutil.rmtree(user / ".skills")
    empty_cache()
    user("install", "--locked")
    user("update")
    assert all("/projects/acme-ai/locations/us-central1/" in path for path in registry.paths)


@pytest.mark.parametrize("command", ["update", "add pie", "remove tea"])
def test_a_dry_run_previews_and_changes_nothing(user, command):
    before = snapshot(user.folder, times=True)
    preview = user(*command.split(), "--dry-run").out.splitlines()
    assert snapshot(user.folder, times=True) == before
    assert preview[-1].startswith("Would ")
    assert preview[:-1] == user(*command.split()).out.splitlines()[:-1]


@pytest.mark.parametrize("command", ["install", "update", "remove tea"])
def test_edits_stop_the_run_and_force_keeps_them(user, cache, command):
    user.write({".skills/tea/SKILL.md": b"mine", ".skills/tea/notes.md": b"mine too"})
    edited = user.installed("tea")
    error = user.fails(1, *command.split())
    assert ".skills/tea has local edits that would be lost\n" in error
    assert "  modified  SKILL.md\n  added     notes.md\n" in error
    said = user(*command.split(), "--force").err
    user("verify")
    user("cache", "clean")
    [copy] = cache.glob("replaced/*/tea")
    assert str(copy) in said
    assert read_files(copy) == edited


def test_force_replaces_nothing_that_it_cannot_keep(user, tmp_path, monkeypatch):
    user.write({".skills/tea/notes.md": b"mine"})
    monkeypatch.setenv("SKILLSYNC_CACHE_DIR", str(user / "skills.toml/cache"))
    assert "nothing was replaced" in user.fails(1, "update", "--force")


def test_an_edit_made_during_the_download_is_not_lost(user, registry, empty_cache):
    user.edit("skills.toml", '"latest"', "2")
    user("lock")
    empty_cache()
    registry.rewrite(lambda _: user.write({".skills/tea/notes.md": b"mine"}))
    assert "changed while skillsync was working" in user("install", code=1).err
    assert user.installed("tea") == {**OLD, "notes.md": b"mine"}


def test_nor_is_an_edit_to_a_skill_that_was_about_to_be_removed(user, registry, empty_cache):
    user.edit("skills.toml", "tea =", "pie =")
    user("lock")
    empty_cache()
    registry.rewrite(lambda _: user.write({".skills/tea/notes.md": b"mine"}))
    assert ".skills/tea changed while skillsync was working" in user("install", code=1).err
    assert user.installed("tea") == {**OLD, "notes.md": b"mine"}


@pytest.mark.parametrize("path", [".git/HEAD", ".gitignore", "__pycache__/notes.md"])
def test_what_a_source_would_drop_is_still_the_users_work(user, path):
    user.write({f".skills/tea/{path}": b"mine"})
    assert f"added     {path}" in user.fails(1, "update")


def test_an_edit_in_another_skill_does_not_block_and_is_not_forced(user):
    user.write({".skills/tea/notes.md": b"mine"})
    assert "was left as it is" in user("add", "pie", "--force").err
    user("remove", "pie")
    assert user.installed("tea")["notes.md"] == b"mine"


def test_the_users_own_folder_under_another_skills_name_does_not_block(user):
    shutil.rmtree(user / ".skills/tea")
    user.write({".skills/tea/SKILL.md": b"mine"})
    assert ".skills/tea was not written by skillsync, and was left" in user("add", "pie").err
    assert user.installed("tea") == {"SKILL.md": b"mine"}


def test_bytecode_is_not_an_edit_and_goes_with_an_update(user):
    user.write(BYTECODE)
    assert "holds Python bytecode" in user("verify").err
    user("update")
    assert user.installed("tea") == NEW


@posix_only
def test_changed_modes_are_repaired(user):
    (user / ".skills/tea/run.py").chmod(0o644)
    user("install")
    assert user.installed("tea") == OLD
    assert (user / ".skills/tea/run.py").stat().st_mode & 0o100


def test_a_copy_that_equals_the_lock_is_adopted(user, registry, empty_cache):
    receipt = (user / ".skills/tea/.skillsync.json").read_bytes()
    (user / ".skills/tea/.skillsync.json").unlink()
    inode = (user / ".skills/tea/SKILL.md").stat().st_ino
    empty_cache()
    user("install")
    assert (user / ".skills/tea/.skillsync.json").read_bytes() == receipt
    assert (user / ".skills/tea/SKILL.md").stat().st_ino == inode
    assert not registry.paths


@pytest.mark.parametrize("kind", ["own", "copy", "file", pytest.param("link", marks=posix_only)])
def test_the_users_own_skill_is_never_touched(user, kind):
    if kind == "copy":
        shutil.copytree(user / ".skills/tea", user / ".skills/pie")
    else:
        own = {"own": {"pie/SKILL.md": b"mine"}, "file": {"pie": b""}, "link": {"pie": Link("tea")}}
        user.write(under(".skills", own[kind]))
    assert user.fails(0, "install") == ""
    user("verify")
    assert ".skills/pie is in the way" in user.fails(1, "add", "pie", "--force")


def test_removing_the_last_skill(user):
    assert user("remove", "tea").out == "- tea\nRemoved 1 skill, wrote skills.lock.\n"
    assert (user.lock, user.manifest["skills"]) == ({}, {})
    assert [path.name for path in (user / ".skills").iterdir()] == [".gitattributes"]
    assert "`tea` is not declared" in user.fails(2, "remove", "tea")


def test_a_committed_tree_survives_autocrlf_and_needs_no_source(
    user, registry, tmp_path, empty_cache
):
    commit_all(user.folder)
    git(tmp_path, "clone", "--quiet", "--config", "core.autocrlf=true", "project", "clone")
    clone = User(tmp_path / "clone")
    assert b"\r\n" in (clone / "skills.lock").read_bytes()
    empty_cache()
    before = snapshot(clone.folder, times=True)
    clone("verify")
    clone("install")
    assert snapshot(clone.folder, times=True) == before
    clone.edit("skills.toml", '[".skills"]', '[".skills", ".claude/skills"]')
    clone("install", "--locked")
    assert clone.installed("tea", ".claude/skills") == OLD
    assert not registry.paths


def test_a_folder_left_behind_by_a_branch_switch_is_not_in_the_way(user):
    shutil.rmtree(user / ".skills/tea")
    user.write(BYTECODE)
    user("install")
    assert user.installed("tea") == OLD


def test_ignore_rules_that_hide_part_of_a_skill_get_a_warning(user):
    user.write({".gitignore": "*.py\n"})
    commit_all(user.folder)
    assert "git ignores part of .skills/tea: run.py" in user("update").err
    user.write({".gitignore": ".skills/\n"})
    assert "git ignores" not in user("add", "tea@1").err


@posix_only
def test_targets_that_are_one_folder_count_once(user):
    user.write({".claude/skills": Link("../.skills")})
    user.edit("skills.toml", '[".skills"]', '[".claude/skills", ".skills", "./.skills/"]')
    user("update")
    assert (user / ".claude/skills").is_symlink()
    assert user.installed("tea") == NEW


@pytest.mark.parametrize(
    "target",
    [
        "..",
        "../x",
        "/tmp/x",
        "~/x",
        ".",
        "",
        ".git/hooks",
        "a/.GIT/b",
        ".skills/a",
        "skills.lock/a",
        ".skillsync-tmp-.skills",
        "aux/skills",
    ],
)
def test_a_target_in_the_wrong_place_is_refused(user, target):
    user.edit("skills.toml", '[".skills"]', json.dumps([".skills", target]))
    assert f"`{target}`" in user.fails(2, "install")


@posix_only
@pytest.mark.parametrize("link", [".skills", "skills.lock"])
def test_a_link_cannot_lead_a_write_outside(user, tmp_path, link):
    (user / link).rename(tmp_path / "outside")
    user.write({link: Link("../outside")})
    assert "leads outside the project" in user.fails(2, "update")


@posix_only
def test_a_planted_staging_link_is_not_followed(user, tmp_path):
    user.write({"../outside/keep": b"", ".skillsync-tmp-.skills": Link("../outside")})
    user("update")
    assert read_files(tmp_path / "outside") == {"keep": b""}


def test_a_version_1_receipt_still_says_what_is_safe_to_remove(user):
    user.write(under("old", skill("old")))
    user("add", "./old")
    digest = user.lock["old"]["files"]["SKILL.md"].removeprefix("sha256:")
    receipt = (
        '{"version": 1, "name": "old", "by": "install", "description": "Old.", '
        f'"allowed-tools": [], "executable": [], "files": {{"SKILL.md": "{digest}"}}}}\n'
    )
    user.write({".skills/old/.skillsync.json": receipt})
    assert user("remove", "old").out.startswith("- old\nRemoved 1 skill")
    assert not (user / ".skills/old").exists()


@posix_only
def test_modes_are_not_compared_where_the_filesystem_keeps_none(user, monkeypatch):
    user.write(under("src", skill("pie", files={"run.py": Script(b"x")})))
    user("add", "./src")
    for file in user.folder.rglob("*.py"):
        file.chmod(0o644)
    monkeypatch.setattr("os.fchmod", lambda *_: None)  # as on FAT
    user("verify")
    user.write({"src/new.md": b""})
    user("install")
    assert user.lock["pie"]["executable"] == ["run.py"]
