"""Nothing of the user's is lost, or exposed to git."""

import os
import shutil
import subprocess
import threading

import pytest

from skillsync.store import cache as cache_module
from tests.support.git import commit_all, git
from tests.support.patches import declare
from tests.support.skills import Script, read_files, skill, under
from tests.support.user import User

TEA = skill(files={"a b.md": b"one\r\ntwo\n", "x[1].md": b"$Id$\r\n", "run.sh": Script(b"run")})
OLD_RULE = "* -text -filter -ident\n"


@pytest.fixture
def tea(user, registry):
    registry.publish("tea", 1, TEA)
    git(user.folder, "init", "--quiet")
    user("add", "tea")


def attribute(user, name, path):
    return git(user.folder, "check-attr", "-z", name, "--", path).split("\0")[2]


@pytest.mark.parametrize("path", ["mine/a.secret", "a.secret", "tea/a.secret", "tea-2/SKILL.md"])
def test_our_attributes_touch_only_what_we_wrote(user, tea, path):
    user.write({".gitattributes": "* filter=crypt text ident\n"})
    assert attribute(user, "filter", f".skills/{path}") == "crypt"
    for ours in (*TEA, ".skillsync.json"):
        for name in ("filter", "text", "ident"):
            assert attribute(user, name, f".skills/tea/{ours}") == "unset"


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="needs git-crypt")
def test_git_crypt_encrypts_a_hand_written_skills_secret(user, tea):
    subprocess.run(["git-crypt", "init"], cwd=user.folder, check=True, capture_output=True)
    user.write({".gitattributes": "*.secret filter=git-crypt\n"})
    user.write(under(".skills/mine", skill("mine", {"a.secret": "hunter2"})))
    commit_all(user.folder)
    show = ["git", "cat-file", "blob", "HEAD:.skills/mine/a.secret"]
    assert subprocess.check_output(show, cwd=user.folder).startswith(b"\0GITCRYPT")


@pytest.mark.parametrize("command", ["install", "install --locked", "update", "add tea"])
@pytest.mark.parametrize(
    "old", [OLD_RULE, OLD_RULE.replace("\n", "\r\n"), OLD_RULE + "*.bin filter=lfs\n"]
)
def test_the_blanket_rule_of_earlier_releases_is_mended(user, tea, command, old):
    user.write({".gitattributes": "*.secret filter=crypt\n", ".skills/.gitattributes": old})
    user("verify", "--strict")
    user(*command.split())
    assert attribute(user, "filter", ".skills/mine/a.secret") == "crypt"
    assert attribute(user, "text", ".skills/tea/SKILL.md") == "unset"
    assert ("lfs" in old) == (attribute(user, "filter", ".skills/mine/a.bin") == "lfs")
    assert "warning" not in user.leaves_alone("install").err


def test_locked_leaves_a_blanket_rule_that_hides_no_filter(user, tea):
    user.write({".gitattributes": "* text=auto\n", ".skills/.gitattributes": OLD_RULE})
    assert user.leaves_alone("install", "--locked").err == ""


def test_a_removed_skills_name_gets_the_projects_rules_back(user, tea):
    user("remove", "tea")
    assert attribute(user, "text", ".skills/tea/SKILL.md") == "unspecified"


@pytest.mark.parametrize("how", ["pull", "branch", "removal", "worktree"])
def test_what_was_once_kept_stays_ignored(user, tea, tmp_path, how):
    before = commit_all(user.folder)
    if how == "worktree":
        git(user.folder, "worktree", "add", "--quiet", str(tmp_path / "tree"))
        user = User(tmp_path / "tree")
    declare(user, 'keep = [".env", "my data/"]')
    user("install")
    user.write(under(".skills/tea", {".env": "secret", "my data/a": "a"}))
    commit_all(user.folder)
    if how == "branch":
        git(user.folder, "checkout", "--quiet", before)
    elif how == "removal":
        git(user.folder, "rm", "--quiet", "-r", ".skills/tea")
    else:
        git(user.folder, "revert", "--no-edit", "HEAD")
    assert (user / ".skills/tea/.env").exists()
    assert git(user.folder, "ls-files", "--others", "--exclude-standard") == ""


def test_a_clone_with_nothing_to_install_hides_them_too(user, tea, tmp_path):
    declare(user, 'keep = [".env"]')
    user("install")
    commit_all(user.folder)
    git(tmp_path, "clone", "--quiet", "project", "clone")
    User(tmp_path / "clone")("install", "--locked")
    (tmp_path / "clone/.skills/tea/.gitignore").unlink()
    assert git(tmp_path / "clone", "check-ignore", ".skills/tea/.env")


@pytest.mark.parametrize("command", ["install", "update", "install --force", "remove tea"])
def test_a_folder_from_another_project_is_left_alone(user, teammate, registry, tea, command):
    registry.publish("pie", 1, skill("pie"))
    teammate("add", "pie")
    shutil.move(teammate / ".skills/pie", user / ".skills")
    assert ".skills/pie: left alone" in user(*command.split()).err
    assert user.installed("pie") == skill("pie")


def test_one_whose_name_is_needed_is_saved_first(user, teammate, tea, cache):
    teammate.write(under("src/tea", skill(body="The only copy.")))
    teammate("add", "./src/tea")
    shutil.rmtree(user / ".skills/tea")
    shutil.move(teammate / ".skills/tea", user / ".skills")
    user("install")
    [saved] = cache.glob("replaced/*/tea")
    assert read_files(saved) == skill(body="The only copy.") and user.installed("tea") == TEA


def test_two_manifests_share_a_target(user, registry):
    inner = User(user / "app")
    for manifest, name, target in ((user, "tea", "app/.skills"), (inner, "pie", ".skills")):
        registry.publish(name, 1, skill(name))
        manifest.write({"skills.toml": f'targets = ["{target}"]\n[skills]\n{name} = "latest"'})
    for manifest in (user, inner, user, inner):
        manifest("install")
    assert inner.folders == ["pie", "tea"]


@pytest.mark.parametrize("knows_by", ["this machine", "git"])
def test_a_skill_that_left_the_lock_is_still_pruned(user, tea, home, knows_by):
    if knows_by == "git":
        commit_all(user.folder)
        shutil.rmtree(next(home.rglob("projects")))
    user.write({"skills.toml": "[skills]\n", "skills.lock": "version = 1\n"})
    user("install")
    assert user.folders == []


@pytest.mark.parametrize("path", ["run.sh", "a b.md", "SKILL.md"])
@pytest.mark.parametrize("command", ["install", "install --locked", "update tea"])
def test_a_deletion_is_an_edit(user, tea, path, command):
    (user / ".skills/tea" / path).unlink()
    assert f"missing   {path}" in user.fails(1, *command.split())
    user("install", "--force")
    assert user.installed("tea") == TEA


def test_a_missing_file_that_git_ignores_is_put_back(user, tea):
    user.write({".gitignore": "*.sh\n"})
    (user / ".skills/tea/run.sh").unlink()
    user("install", "--locked")
    assert user.installed("tea") == TEA


def test_a_rule_against_the_whole_target_excuses_no_deletion(user, tea):
    user.write({".gitignore": ".skills/\n"})
    (user / ".skills/tea/run.sh").unlink()
    user.fails(1, "install")


@pytest.mark.parametrize("receipt", [b"", b"\0" * 300, b'{"version": 1', b"[]"])
def test_force_gets_past_a_damaged_receipt(user, tea, cache, receipt):
    user.write(under(".skills/tea", {".skillsync.json": receipt, "run.sh": b""}))
    assert "has a damaged .skillsync.json" in user.fails(1, "install")
    user("install", "--force")
    [saved] = cache.glob("replaced/*/tea")
    assert (saved / "run.sh").read_bytes() == b"" and user.installed("tea") == TEA


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="reads a descriptor's name")
def test_a_saved_copy_is_on_disk_before_the_original_goes(user, tea, cache, monkeypatch):
    user.write({".skills/tea/deep/notes.md": "mine"})
    flushed, fsync = set(), os.fsync

    def record(handle):
        if (user / ".skills/tea/deep/notes.md").exists():
            flushed.add(os.readlink(f"/proc/self/fd/{handle}"))
        fsync(handle)

    monkeypatch.setattr(os, "fsync", record)
    user("install", "--force")
    assert {str(path) for path in (cache / "replaced").rglob("*")} <= flushed


@pytest.mark.parametrize("after", [0, 1, 2])
def test_cache_clean_beside_an_install(user, teammate, registry, monkeypatch, after):
    for name in ("tea", "pie", "jam"):
        registry.publish(name, 1, skill(name, {"deep/a.md": b"a"}))
    write_folder, calls, alone = cache_module.write_folder, [], threading.Lock()

    def write_then_clean(files, folder):
        with alone:
            write_folder(files, folder)
            calls.append(folder)
            if len(calls) == after + 1:
                assert teammate.spawn("cache", "clean").wait(60) == 0

    monkeypatch.setattr(cache_module, "write_folder", write_then_clean)
    assert "warning" not in user("add", "tea", "pie", "jam").err
    user("verify")
