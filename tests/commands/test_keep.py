"""`keep`: paths in an installed skill that are the user's."""

import json
import os

import pytest

from skillsync import load_skill_index
from tests.support.forgery import relabel
from tests.support.git import commit_all, git
from tests.support.patches import declare, patch_line, steps
from tests.support.skills import Link, posix_only, snapshot, under, write_files, zipped

KEEP = 'keep = [".env", "node_modules/", "config/[a].json"]'
SHELF = ".skillsync-tmp-kept-from-.skills"
MINE = {".env": b"secret", "node_modules/x/SKILL.md": b"x", "config/[a].json": b"secret"}


@pytest.fixture
def keeper(user, registry):
    registry.publish("tea", 1, steps())
    user("add", "tea")
    user.write(under(".skills/tea", MINE))
    declare(user, KEEP)
    user("install")
    return user


def has_mine(user):
    return MINE.items() <= user.installed("tea").items()


def test_a_set_up_stops_an_install_and_the_message_says_what_to_keep(user, registry):
    registry.publish("tea", 1, steps())
    user("add", "tea")
    commit_all(user.folder)
    user.write(
        under(".skills/tea", {".env": "secret", **{f"node_modules/{n}": "" for n in range(50)}})
    )
    error = user.fails(1, "install")
    assert "  added     .env\n  added     node_modules/\nhint" in error
    assert 'keep = [".env", "node_modules/"], or run' in error
    review = user("diff").out
    assert "looks private" in review and "secret" not in review


@pytest.mark.parametrize("source", ["tea", "acme/skills", "./src", "./tea.zip"])
def test_add_says_what_upstream_ignores(user, registry, repo, source):
    rules = {".gitignore": "*.log\r\n.env*\r\n", "js/.gitignore": "/node_modules/\n"}
    files = steps(files={"js/a.js": b"", **rules})
    registry.publish("tea", 1, zipped(files))
    repo.commit(files)
    user.write(under("src", files) | {"tea.zip": zipped(under("wrapper", files))})
    assert 'keep = [".env", "js/node_modules/"]' in user("add", source).err
    assert "keep" not in user("update").err


@posix_only
def test_kept_paths_are_no_edit_and_are_hidden_from_git_and_agents(keeper, empty_cache):
    keeper.write({".skills/tea/node_modules/python": Link("/usr/bin/python3")})
    assert keeper.lock["tea"]["keep"] == [".env", "config/[a].json", "node_modules/"]
    keeper.leaves_alone("install")
    keeper.leaves_alone("patch", "tea")
    keeper("validate", "--strict")
    assert keeper("list", "--json").json["skills"][0]["state"] == "locked"
    assert [x.files() for x in load_skill_index(keeper.folder)] == [["SKILL.md"]]
    commit_all(keeper.folder)
    assert git(keeper / ".skills/tea", "ls-files").split() == [
        *(".gitignore", ".skillsync.json", "SKILL.md")
    ]
    keeper("verify", "--strict")

    empty_cache()
    keeper.edit("skills.toml", '[".skills"]', '[".skills", "more-skills"]')
    keeper("install", "--offline")
    assert keeper.installed("tea", "more-skills").keys() == {"SKILL.md", ".gitignore"}
    keeper.write(under("more-skills/tea", MINE))
    assert "secret" not in keeper("diff", "--strict").out


def test_kept_paths_survive_updates_patches_and_force(keeper, registry, cache):
    inode = (keeper / ".skills/tea/.env").stat().st_ino
    registry.publish("tea", 2, steps((15, "new")))
    keeper("update")
    patch_line(keeper)
    assert b"secret" not in (keeper / "patches/tea.patch").read_bytes()
    keeper.write({".skills/tea/notes.md": "edit"})
    keeper("install", "--force")
    keeper("patch", "tea", "--remove")
    assert has_mine(keeper) and (keeper / ".skills/tea/.env").stat().st_ino == inode
    assert list(cache.glob("replaced/*/tea/notes.md")) and not list(cache.rglob(".env"))
    assert sorted(os.listdir(keeper.folder)) == [".skills", "skills.lock", "skills.toml"]


@pytest.mark.parametrize("how", ["remove tea", "install"])
def test_kept_paths_are_never_deleted_in_silence(keeper, cache, how):
    if how == "install":
        keeper.edit("skills.toml", KEEP, "")
        assert "no longer kept\n  .env" in keeper.fails(1, "patch", "tea")
    error = keeper.fails(1, *how.split())
    assert "kept files that would be lost\n  kept      .env\n  kept      config/\n" in error
    assert "is kept at" in keeper(*how.split(), "--force").err
    assert [file.read_bytes() for file in cache.glob("replaced/*/tea/.env")] == [b"secret"]


@pytest.mark.parametrize("path", [".ENV", "node_modules/a", "config"])
def test_keep_cannot_cover_a_file_of_the_skill(keeper, registry, path):
    registry.publish("tea", 2, steps(files={path: b"upstream's"}))
    assert f"`keep` covers files of the skill itself: {path}" in keeper.fails(2, "update")
    keeper.fails(2, "update", "--keep-going", "--force")


@pytest.mark.parametrize(
    "keep",
    [
        '".env"',
        '["../x"]',
        '["/x"]',
        '["*.log"]',
        '["."]',
        '[""]',
        '[".gitignore"]',
        '["skill.md"]',
    ],
)
def test_a_bad_keep_is_named(keeper, keep):
    keeper.edit("skills.toml", KEEP, f"keep = {keep}")
    error = keeper.fails(2, "install")
    assert "keep" in error or "kept" in error


def test_only_the_manifest_can_keep_a_path(keeper):
    keeper.write({".skills/tea/extra.md": "unhashed"})
    receipt = json.loads((keeper / ".skills/tea/.skillsync.json").read_bytes())
    keeper.write({".skills/tea/.skillsync.json": json.dumps(receipt | {"keep": ["extra.md"]})})
    assert "added     extra.md" in keeper.fails(1, "verify")
    relabel(keeper, "tea", keep=("extra.md",))
    assert "locked for another `keep`" in keeper.fails(1, "install", "--locked")
    relabel(keeper, "tea", keep=("SKILL.md",))
    assert "`keep` covers the locked" in keeper.fails(3, "verify")


def test_the_ignore_file_is_checked_and_put_back(keeper):
    (keeper / ".skills/tea/.gitignore").unlink()
    assert "missing   .gitignore" in keeper.fails(1, "verify")
    keeper("install")
    keeper.edit(".skills/tea/.gitignore", "/.env", "")
    assert "modified  .gitignore" in keeper.fails(1, "install")
    assert "no patch can hold it" in keeper.fails(1, "patch", "tea")
    assert has_mine(keeper)


def test_a_change_to_keep_is_a_finding_and_a_tracked_file_fails_the_gate(keeper):
    commit_all(keeper.folder)
    keeper.edit("skills.toml", '".env"', '".env", "bin"')
    keeper("install")
    [finding] = keeper("diff", "--json").json["findings"]
    assert (finding["level"], finding["kind"], finding["subject"]) == ("medium", "keep", "bin")
    keeper.write({".skills/tea/bin/run.sh": "smuggled"})
    git(keeper.folder, "add", "--force", ".skills/tea/bin")
    keeper("verify", code=1)
    keeper.write(under(".skills", {"HEAD": "ref: refs/heads/a", "objects/a": "", "refs/a": ""}))
    [problem] = keeper("verify", "--strict", "--json", code=1).json["problems"]
    assert (problem["kind"], problem["path"]) == ("tracked", "bin/")
    assert "+smuggled" in keeper("diff").out


def test_a_branch_that_changes_keep_merges_with_one_that_updates(keeper, registry):
    commit_all(keeper.folder)
    git(keeper.folder, "checkout", "--quiet", "-b", "other")
    keeper.edit("skills.toml", '".env"', '".env", "bin"')
    keeper("install")
    commit_all(keeper.folder)
    git(keeper.folder, "checkout", "--quiet", "main")
    registry.publish("tea", 2, steps(description="New."))
    keeper("update")
    commit_all(keeper.folder)
    git(keeper.folder, "merge", "other", check=False)
    keeper("lock")
    keeper("install")
    assert keeper.lock["tea"]["revision"] == "2" and "bin" in keeper.lock["tea"]["keep"]
    assert has_mine(keeper)


@posix_only
def test_a_link_on_the_way_to_a_kept_path_is_not_followed(keeper, tmp_path):
    outside = (keeper / ".skills/tea/config").rename(tmp_path / "outside")
    keeper.write({".skills/tea/config": Link(str(outside))})
    keeper("install", "--force")
    assert os.listdir(outside) == ["[a].json"]


def test_a_commit_cannot_pass_files_in_by_the_shelf(keeper):
    (keeper / ".skills/tea/.env").unlink()
    slot = {"kept.json": '["tea", ".env"]', "old/.env": "smuggled"}
    keeper.write(under(f"{SHELF}/1", slot))
    commit_all(keeper.folder)
    assert "was not left by skillsync" in keeper("install").err
    assert ".env" not in keeper.installed("tea")
    assert "git tracks skillsync's own" in keeper.fails(1, "verify", "--strict")


@posix_only
def test_a_shelf_cannot_reach_outside_the_target(keeper, tmp_path):
    outside = write_files(tmp_path / "outside", {"kept.json": '["tea"]', "old/a": "precious"})
    before = snapshot(outside)
    slots = {"1/kept.json": json.dumps([str(outside), "b"]), "1/old/b": "", "2": Link(str(outside))}
    keeper.write(under(SHELF, slots))
    keeper("install")
    assert snapshot(outside) == before


@posix_only
def test_no_patch_takes_a_kept_file_through_a_link(keeper):
    keeper.write({".skills/tea/notes.md": Link(".env")})
    assert "which no patch can hold" in keeper.fails(3, "patch", "tea")


def test_a_review_does_not_print_what_was_kept_before(keeper):
    commit_all(keeper.folder)
    keeper.edit("skills.toml", KEEP, "")
    keeper("lock")
    (keeper / ".skills/tea/.gitignore").unlink()
    review = keeper("diff").out
    assert "no longer kept" in review and "secret" not in review


def test_what_a_killed_run_left_never_replaces_a_newer_file(keeper):
    slot = {"kept.json": '["tea", ".env"]', "old/.env": "older"}
    keeper.write(under(f"{SHELF}/1", slot))
    assert "an interrupted run left kept files in" in keeper("install").err
    assert has_mine(keeper) and (keeper / SHELF / "1/old/.env").exists()


def test_a_kept_path_may_lie_in_another(keeper, registry):
    keeper.edit("skills.toml", '".env"', '".env", "node_modules/x"')
    registry.publish("tea", 2, steps((15, "new")))
    keeper("update")
    assert has_mine(keeper) and "node_modules/x" not in keeper.lock["tea"]["keep"]


@posix_only
def test_a_link_that_stands_for_a_kept_folder_is_hidden_from_git(keeper, tmp_path):
    outside = (keeper / ".skills/tea/node_modules").rename(tmp_path / "outside")
    keeper.write({".skills/tea/node_modules": Link(str(outside))})
    commit_all(keeper.folder)
    assert "node_modules" not in git(keeper.folder, "ls-files")


@posix_only
def test_what_a_killed_run_left_is_not_put_back_through_a_link(keeper):
    keeper.write({"docs/a.md": "ours", ".skills/tea/node_modules/out": Link("../../../docs")})
    slot = {"kept.json": '["tea", "node_modules/out/b"]', "old/node_modules/out/b": "secret"}
    keeper.write(under(f"{SHELF}/1", slot))
    assert "an interrupted run left kept files in" in keeper("install").err
    assert os.listdir(keeper / "docs") == ["a.md"]


@pytest.mark.parametrize("note", ['["gone", ".env"]', '["tea", ".e'])
def test_what_a_killed_run_left_waits_if_it_has_nowhere_to_go(keeper, note):
    keeper.write(under(f"{SHELF}/1", {"kept.json": note, "old/.env": "older"}))
    assert "an interrupted run left kept files in" in keeper("install").err
    assert keeper.folders == ["tea"] and (keeper / SHELF / "1/old/.env").exists()


@posix_only
def test_a_shelf_that_is_a_link_is_not_emptied(keeper):
    keeper.write({"docs/guide/a.md": "ours", SHELF: Link("docs")})
    assert "was not left by skillsync" in keeper("install").err
    assert (keeper / "docs/guide/a.md").exists()


def test_git_never_sees_what_is_on_the_shelf(keeper, registry):
    keeper.write(under(f"{SHELF}/1", {"kept.json": '["gone", ".env"]', "old/.env": "older"}))
    registry.publish("tea", 2, steps((15, "new")))
    keeper("update")
    commit_all(keeper.folder)
    assert (keeper / SHELF).exists() and SHELF not in git(keeper.folder, "ls-files")


def test_a_tracked_file_under_another_case_of_the_skill_fails_the_gate(keeper):
    commit_all(keeper.folder)
    blob = git(keeper.folder, "hash-object", "-w", "--stdin", stdin=b"smuggled").strip()
    git(keeper.folder, "update-index", "--add", "--cacheinfo", f"100644,{blob},.skills/TEA/.env")
    assert "git tracks kept paths of .skills/tea" in keeper.fails(1, "verify", "--strict")


def test_a_path_that_is_no_longer_kept_is_a_finding(keeper):
    commit_all(keeper.folder)
    (keeper / ".skills/tea/.env").unlink()
    keeper.edit("skills.toml", '".env", ', "")
    keeper("install")
    [finding] = keeper("diff", "--json").json["findings"]
    assert (finding["level"], finding["kind"], finding["subject"]) == ("medium", "keep", ".env")


def test_a_private_name_does_not_hide_a_tracked_file_from_the_review(keeper):
    commit_all(keeper.folder)
    keeper.write({".skills/tea/venv/run.sh": "smuggled"})
    git(keeper.folder, "add", ".skills/tea/venv")
    assert "+smuggled" in keeper("diff").out


def test_the_review_does_not_print_a_kept_file_before_it_is_locked(keeper):
    commit_all(keeper.folder)
    keeper.write({".skills/tea/token": "secret"})
    keeper.edit("skills.toml", '".env"', '".env", "token"')
    assert "secret" not in keeper("diff").out
