"""A patch meets upstream's changes, and a teammate's."""

import shutil
import sys

import pytest

from tests.support.forgery import forge
from tests.support.git import commit_all, git
from tests.support.patches import declare, patch_line, steps
from tests.support.skills import Link, Script, posix_only, skill, under

PATCH, WORK = "patches/tea.patch", ".skillsync-rebase/tea"
ZEROS = f"sha256:{'0' * 64}"
SHIFTED = (1, "one\nand a half")


@pytest.fixture
def patched(user, registry):
    registry.publish("tea", 1, steps())
    registry.publish("pie", 1, skill("pie"))
    user("add", "tea", "pie")
    patch_line(user)
    return user


def origins(review):
    return {file["path"]: file["origin"] for skill in review["skills"] for file in skill["files"]}


def kinds(review):
    return {(finding["level"], finding["kind"]) for finding in review["findings"]}


def test_an_update_merges_and_rewrites_the_patch(patched, registry, teammate, empty_cache):
    registry.publish("tea", 2, steps(SHIFTED))
    patched.leaves_alone("install")
    assert "~ tea" in patched.leaves_alone("outdated").out
    patched.leaves_alone("update", "--dry-run")
    shutil.rmtree(registry.folder / "tea/1")  # the old upstream comes from the installed copy
    empty_cache()
    patched("update")
    assert patched.installed("tea") == steps(SHIFTED, (5, "mine"))
    patched("verify", "--remote")
    payloads = registry.count_payloads()
    assert "Every pin is up to date" in patched("outdated").out and not payloads


def test_a_patch_that_upstream_has_absorbed_is_dropped(patched, registry):
    registry.publish("tea", 2, steps(SHIFTED, (5, "mine")))
    assert f"all that {PATCH} did, so it is dropped" in patched("update").err
    assert (patched.manifest["skills"]["tea"], patched.lock_file["version"]) == ("latest", 3)
    assert not (patched / "patches").exists()


def test_a_skill_that_is_held_back_for_an_edit_keeps_its_old_patch(patched, registry):
    registry.publish("tea", 2, steps(SHIFTED))
    patched.edit(".skills/tea/SKILL.md", "step 9", "more")
    patched.fails(1, "update", "--keep-going")


def test_a_conflict_holds_the_skill_until_it_is_rebased(patched, registry):
    commit_all(patched.folder)
    registry.publish("tea", 2, steps((5, "theirs"), (15, "new")))
    registry.publish("pie", 2, skill("pie", body="new"))
    for command in ("update", "update --force", "outdated"):
        assert "`skillsync patch tea --rebase`" in patched.fails(1, *command.split())
    entry = patched.lock["tea"]
    patched("update", "--keep-going", code=1)
    assert (patched.lock["tea"], patched.lock["pie"]["revision"]) == (entry, "2")
    commit_all(patched.folder)

    assert "no rebase of tea" in patched.fails(2, "patch", "tea", "--continue")
    assert f"Resolve in {WORK}" in patched("patch", "tea", "--rebase").out
    assert git(patched.folder, "status", "--porcelain") == ""
    patched("verify", "--strict")
    assert "not finished" in patched.fails(1, "patch", "tea", "--rebase")
    for marker in ("<<<<<<< yours\n", ">>>>>>> upstream\n", "=======\n"):
        assert "still has conflicts" in patched.fails(1, "patch", "tea", "--continue")
        patched.edit(f"{WORK}/SKILL.md", marker, "")
    patched.write({f"{WORK}/.env": "secret"})
    assert "left out of the patch: .env" in patched("patch", "tea", "--continue").err
    assert patched.installed("tea") == steps((5, "mine\ntheirs"), (15, "new"))
    assert not (patched / ".skillsync-rebase").exists()
    patched("verify", "--remote")
    patched.leaves_alone("update")


def test_markers_in_the_front_matter_are_a_conflict_and_no_broken_skill(user, registry):
    registry.publish("tea", 1, skill(description="Old."))
    user("add", "tea")
    user.edit(".skills/tea/SKILL.md", "Old.", "Mine.")
    user("patch", "tea")
    registry.publish("tea", 2, skill(description="Theirs."))
    user("patch", "tea", "--rebase")
    assert "still has conflicts\n  SKILL.md" in user.fails(1, "patch", "tea", "--continue")
    (user / WORK / "SKILL.md").replace(user / ".skills/tea/SKILL.md")
    (user / WORK).rmdir()
    assert "has conflict markers\n  SKILL.md" in user.fails(1, "patch", "tea")


def test_a_file_that_upstream_deleted_must_be_chosen_or_given_up(user, registry):
    registry.publish("tea", 1, skill(files={"a.md": b"old"}))
    user("add", "tea")
    user.write({".skills/tea/a.md": b"mine"})
    user("patch", "tea")
    registry.publish("tea", 2, skill())
    user("patch", "tea", "--rebase")
    assert "a.md.conflict-yours" in user.fails(1, "patch", "tea", "--continue")
    (user / WORK / "a.md.conflict-yours").unlink()
    assert f"Updated tea to 2. Dropped {PATCH}" in user("patch", "tea", "--continue").out


def test_a_rebase_cannot_overwrite_edits_or_a_newer_patch(patched, registry):
    registry.publish("tea", 2, steps((5, "theirs")))
    patched("patch", "tea", "--rebase")
    patched.write(under(WORK, steps((5, "both"))))
    patched.edit(".skills/tea/SKILL.md", "step 9", "more")
    assert f"make them in {WORK} too" in patched.fails(1, "patch", "tea", "--continue")
    assert "not finished" in patched.fails(1, "patch", "tea")
    patched.edit(PATCH, "+mine", "+a teammate's")
    patched("install", "--force")
    assert "changed since the rebase began" in patched.fails(1, "patch", "tea", "--continue")


def test_a_rebase_with_no_conflict_is_an_update(patched, registry):
    assert "has no patch" in patched.fails(2, "patch", "pie", "--rebase")
    registry.publish("tea", 2, steps(SHIFTED))
    assert "Updated tea to 2" in patched("patch", "tea", "--rebase").out
    assert patched.installed("tea") == steps(SHIFTED, (5, "mine"))
    patched("verify", "--remote")


@pytest.mark.parametrize("way", ["--skill=tea", "--follow"])
def test_a_patch_follows_its_skill_through_moves_and_past_its_end(user, repo, way):
    pie = under("pie", skill("pie"))
    repo.commit(under("old/tea", steps()) | pie)
    user("add", "acme/skills", way)
    patch_line(user)
    repo.commit(under("old/tea", steps()) | pie | {"README": "more"})
    user.leaves_alone("update")
    user("outdated")
    assert user.count_fetches("outdated") == 0
    repo.commit(under("new/tea", steps(SHIFTED)) | pie)
    user("update")
    assert user.installed("tea") == steps(SHIFTED, (5, "mine"))
    repo.commit(under("last/tea", steps((5, "theirs"))) | pie)
    user("patch", "tea", "--rebase")
    user.write(under(WORK, steps((5, "both"))))
    user("patch", "tea", "--continue")
    assert user.lock["tea"]["source"].endswith("#last/tea")
    user("verify", "--remote")
    repo.commit(pie)
    assert "keeps its pin" in user("update").err
    assert user.installed("tea") == steps((5, "both"))


@posix_only
def test_a_changed_folder_is_merged_by_update_alone(user, empty_cache):
    user.write(under("src/tea", steps(files={"run": b"run"})))
    user("add", "./src/tea")
    patch_line(user)
    user.write(under("src/tea", steps(SHIFTED)))
    empty_cache()
    assert "has changed in src/tea" in user.fails(1, "verify")
    assert "`skillsync update` merges" in user.fails(3, "install")
    user("update")
    assert user.installed("tea") == steps(SHIFTED, (5, "mine"), files={"run": b"run"})
    user.write({"src/tea/run": Script(b"run")})
    user("update")
    assert user.lock["tea"]["executable"] == ["run"]


def test_without_the_old_version_a_patch_goes_where_it_fits(user, empty_cache):
    user.write(under("src/tea", steps()))
    user("add", "./src/tea")
    patch_line(user)
    shutil.rmtree(user / ".skills")
    empty_cache()
    user.write(under("src/tea", steps((4, "theirs"))))
    for command in ("update", "patch tea --rebase", "patch tea --remove"):
        assert "take `patch` out of skills.toml" in user.fails(3, *command.split())
    user.write(under("src/tea", steps(SHIFTED)))
    user("update")
    assert user.installed("tea") == steps(SHIFTED, (5, "mine"))


@pytest.mark.parametrize("side", ["--ours", "--theirs"])
def test_a_branch_that_patches_merges_with_one_that_updates(patched, registry, side):
    patched.write({".gitignore": ".skills/"})
    commit_all(patched.folder)
    git(patched.folder, "checkout", "--quiet", "-b", "other")
    patch_line(patched, 15, "more")
    commit_all(patched.folder)
    git(patched.folder, "checkout", "--quiet", "main")
    registry.publish("tea", 2, steps(SHIFTED))
    patched("update")
    commit_all(patched.folder)
    git(patched.folder, "merge", "other", check=False)
    git(patched.folder, "checkout", side, "skills.lock")
    patched("update", "tea")
    assert patched.installed("tea") == steps(SHIFTED, (5, "mine"), (15, "more"))
    patched("verify", "--remote")


def test_a_line_that_the_project_moves_is_not_put_down_to_upstream(user, registry):
    registry.publish("tea", 1, steps())
    user("add", "tea")
    patch_line(user, 5, "step 5\nask first")
    commit_all(user.folder)
    registry.publish("tea", 2, steps(SHIFTED))
    user("update")
    user.write(under(".skills/tea", steps(SHIFTED, (19, "step 19\nask first"))))
    user("patch", "tea")
    assert origins(user("diff", "--json").json) == {"SKILL.md": "both"}


def test_the_review_shows_what_a_patch_does_and_who_did_what(patched, registry, empty_cache):
    patched.write({".gitignore": ".skills/"})
    commit_all(patched.folder)
    script = {"run.sh": Script(b"#!/bin/sh\n")}
    patched.write(under(".skills/tea", script))
    patched("patch", "tea")
    review = patched("diff", "--json").json
    assert origins(review) == {"run.sh": "project"}
    assert kinds(review) == {("high", "script"), ("medium", "patch")}
    mode = "" if sys.platform == "win32" else "executable, "
    assert f"run.sh ({mode}from the project)" in patched("diff").out
    commit_all(patched.folder)

    registry.publish("tea", 2, steps(SHIFTED, files={"a.md": b"a"}))
    patched("update")
    review = patched("diff", "--json").json
    assert origins(review) == {"SKILL.md": "upstream", "a.md": "upstream"}
    assert kinds(review) == {("low", "files"), ("low", "patch")}

    patched.write({".skills/tea/run.sh": Script(b"#!/bin/sh\nls\n")})
    patch_line(patched, 15, "slipped in with the update")
    shutil.rmtree(patched / ".skills")
    empty_cache()  # as in CI, where the old patch comes from git
    review = patched("diff", "--json", "--strict").json
    assert origins(review) == {"SKILL.md": "both", "a.md": "upstream", "run.sh": "project"}
    assert ("medium", "patch") in kinds(review)
    empty_cache()
    assert set(origins(patched("diff", "--json", "--offline").json).values()) == {"unknown"}

    commit_all(patched.folder)
    patched.edit(PATCH, "+mine", "+unlocked")
    assert f"not locked with {PATCH}" in patched("diff", "--strict", code=1).out


@pytest.mark.parametrize("line", [5, 15])
def test_two_branches_that_patch_one_skill_can_be_merged(patched, line):
    commit_all(patched.folder)
    git(patched.folder, "checkout", "--quiet", "-b", "other")
    patched.write(
        under(
            ".skills/tea",
            steps((5, "mine"), (line, "theirs")) if line == 15 else steps((5, "theirs")),
        )
    )
    patched("patch", "tea")
    commit_all(patched.folder)
    git(patched.folder, "checkout", "--quiet", "main")
    patched.write(under(".skills/tea", steps((5, "ours"))))
    patched("patch", "tea")
    commit_all(patched.folder)
    git(patched.folder, "merge", "other", check=False)

    if line == 15:
        merged = steps((5, "ours"), (15, "theirs"))
        patched("lock")
        patched("install")
    else:
        merged = steps((5, "ours and theirs"))
        assert "run `skillsync patch tea --continue`" in patched("lock", code=1).err
        patched.write(under(WORK, merged))
        patched("patch", "tea", "--continue")
    assert patched.installed("tea") == merged
    patched("verify", "--strict", "--remote")


def test_a_committed_work_folder_is_not_continued(patched, registry):
    registry.publish("tea", 2, steps((5, "theirs")))
    patched("patch", "tea", "--rebase")
    patched.write(under(WORK, steps((5, "planted"))))
    commit_all(patched.folder)
    git(patched.folder, "add", "--force", ".skillsync-rebase")
    assert "came with a commit" in patched.fails(1, "patch", "tea", "--continue")
    patched.fails(1, "verify", "--strict")


def test_no_trace_of_a_conflict_is_continued(user, registry):
    registry.publish("tea", 1, skill(files={".env.bin": b"\0", "dos.md": b"old\r\n"}))
    user("add", "tea")
    (user / ".skills/tea/.env.bin").unlink()
    user.write({".skills/tea/dos.md": b"mine\r\n"})
    user("patch", "tea")
    registry.publish("tea", 2, skill(files={".env.bin": b"\0\0", "dos.md": b"theirs\r\n"}))
    user("patch", "tea", "--rebase")
    user.write({f"{WORK}/dos.md": b"mine\r\n=======\r\ntheirs\r\n"})
    error = user.fails(1, "patch", "tea", "--continue")
    assert "still has conflicts\n  .env.bin.conflict-upstream\n  dos.md" in error


def test_a_rebase_does_not_start_over_unsaved_edits(patched, registry):
    registry.publish("tea", 2, steps((5, "theirs")))
    patched.edit(".skills/tea/SKILL.md", "step 9", "more")
    assert "local edits" in patched.fails(1, "patch", "tea", "--rebase")


def test_a_rebase_cannot_take_back_a_newer_pin(patched, registry):
    registry.publish("tea", 2, steps((5, "theirs")))
    patched("patch", "tea", "--rebase")
    patched.write(under(WORK, steps((5, "both"))))
    registry.publish("tea", 3, steps((15, "new")))
    patched("update")
    assert "changed since the rebase began" in patched.fails(1, "patch", "tea", "--continue")


def test_what_a_rebase_leaves_out_is_saved(patched, registry, cache):
    registry.publish("tea", 2, steps((5, "theirs")))
    patched("patch", "tea", "--rebase")
    patched.write(under(WORK, steps((5, "both"), files={".env": b"secret"})))
    assert f"{WORK} is kept at" in patched("patch", "tea", "--continue").err
    assert [file.read_bytes() for file in cache.glob("replaced/*/tea/.env")] == [b"secret"]


def test_an_underline_that_the_patch_adds_is_no_marker(patched, registry):
    patch_line(patched, 15, "Heading\n=======")
    registry.publish("tea", 2, steps((5, "theirs")))
    patched("patch", "tea", "--rebase")
    resolved = steps((5, "both"), (15, "Heading\n======="))
    patched.write(under(WORK, resolved))
    patched("patch", "tea", "--continue")
    assert patched.installed("tea") == resolved


@posix_only
def test_a_work_folder_is_never_reached_by_a_link(patched, registry):
    registry.publish("tea", 2, steps((5, "theirs")))
    patched.write({"docs/a.md": "ours", ".skillsync-rebase": Link("docs")})
    assert f"{WORK} is a link" in patched.fails(2, "patch", "tea", "--rebase")


def test_finishing_one_rebase_leaves_another_alone(patched, registry):
    registry.publish("tea", 2, steps((5, "theirs")))
    patched("patch", "tea", "--rebase")
    patched.write(under(WORK, steps((5, "both"))) | {".skillsync-rebase/pie/a.md": "half done"})
    patched("patch", "tea", "--continue")
    assert (patched / ".skillsync-rebase/pie/a.md").read_text() == "half done"


def test_an_excluded_members_patch_is_not_merged(user, repo):
    repo.commit(under("tea", steps()))
    user("add", "acme/skills", "--follow")
    patch_line(user)
    user.edit(PATCH, "@@ -6,", "@@ -7,")
    assert "does not apply" in user.fails(3, "update", "--exclude=tea")


def test_a_merge_that_keep_stops_leaves_the_old_patch(patched, registry):
    patched.edit("skills.toml", "patch =", 'keep = ["notes"], patch =')
    patched("install")
    registry.publish("tea", 2, steps(SHIFTED, files={"notes": b"upstream's"}))
    assert "`keep` covers" in patched.fails(2, "update", "--keep-going")


@pytest.mark.parametrize("fields", [{}, {"patch": ZEROS, "before_patch": ZEROS}])
def test_a_patch_does_not_excuse_other_content_at_one_revision(patched, fields):
    commit_all(patched.folder)
    forge(patched, "tea", {"extra.md": b"more"}, **fields)
    assert ("high", "same-revision") in kinds(patched("diff", "--json", code=None).json)


def test_dropping_a_patch_is_a_medium_finding(patched):
    commit_all(patched.folder)
    patched("patch", "tea", "--remove")
    assert ("medium", "patch") in kinds(patched("diff", "--json").json)


def test_a_change_of_unknown_origin_is_not_put_down_to_upstream(patched, registry, empty_cache):
    commit_all(patched.folder)
    registry.publish("tea", 2, steps(SHIFTED))
    patched("update")
    empty_cache()
    review = patched("diff", "--json", "--offline").json
    assert origins(review) == {"SKILL.md": "unknown"} and ("medium", "patch") in kinds(review)


def test_no_secret_passes_through_the_work_folder(user, registry):
    template = {".ENV": b"KEY=\n"}
    registry.publish("tea", 1, steps(files=template))
    user("add", "tea")
    declare(user, 'keep = ["token"]')
    patch_line(user)
    registry.publish("tea", 2, steps((5, "theirs"), files=template))
    user("patch", "tea", "--rebase")
    user.write(under(WORK, steps((5, "both"), files={".ENV": b"KEY=secret\n", "token": b"secret"})))
    assert "not to be committed\n  .ENV" in user.fails(1, "patch", "tea", "--continue")
    user.write(under(WORK, template))
    assert "left out of the patch: token" in user("patch", "tea", "--continue").err
    assert b"secret" not in (user / PATCH).read_bytes()
