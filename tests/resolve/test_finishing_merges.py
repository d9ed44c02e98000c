"""What `lock` and `install` make of particular merges. test_merge_model.py has random ones."""

import shutil

import pytest

from tests.support.git import commit_all, git
from tests.support.patches import patch_line, steps
from tests.support.skills import snapshot, under

WORK = ".skillsync-rebase/tea"


def publish(repo, *changes, **settings):
    files = under("tea", steps(*changes)) | under("pie", steps(*changes, name="pie"))
    repo.commit(
        files | under("jam", steps(name="jam")) | under("bun", steps(name="bun")), **settings
    )


@pytest.fixture
def project(user, repo):
    publish(repo)
    user("add", "acme/skills", "--skill", "tea", "pie")
    return user


def merge(user, ours, theirs, how="merge --no-edit theirs"):
    commit_all(user.folder)
    git(user.folder, "switch", "--quiet", "--create", "theirs")
    theirs()
    commit_all(user.folder)
    git(user.folder, "switch", "--quiet", "main")
    user("install")
    ours()
    commit_all(user.folder)
    git(user.folder, *how.split(), check=False)


def finish(user):
    user("lock")
    user("install")
    user("verify", "--strict", "--remote")


def update(user, repo, *changes, **settings):
    publish(repo, *changes, **settings)
    user("update")


@pytest.mark.parametrize("state", ["conflicted", "staged", "committed", "squashed"])
def test_a_patch_and_an_update_give_the_patched_update(project, repo, empty_cache, state):
    how = "merge --squash theirs" if state == "squashed" else "merge --no-edit theirs"
    merge(project, lambda: patch_line(project), lambda: update(project, repo, (1, "new")), how)
    if state == "staged":
        git(project.folder, "add", "--all")
    elif state == "committed":
        commit_all(project.folder)
    empty_cache()
    finish(project)
    assert project.installed("tea") == steps((1, "new"), (5, "mine"))
    assert project.installed("pie") == steps((1, "new"), name="pie")


def test_a_stash_that_is_popped_onto_an_update(project, repo):
    commit_all(project.folder)
    patch_line(project)
    git(project.folder, "stash", "--include-untracked")
    update(project, repo, (1, "new"))
    commit_all(project.folder)
    git(project.folder, "stash", "pop", check=False)
    finish(project)
    assert project.installed("tea") == steps((1, "new"), (5, "mine"))


def test_a_revert_of_an_update_keeps_a_later_patch(project, repo):
    commit_all(project.folder)
    update(project, repo, (1, "new"))
    commit_all(project.folder)
    patch_line(project)
    commit_all(project.folder)
    git(project.folder, "revert", "--no-edit", "HEAD~1", check=False)
    finish(project)
    assert project.installed("tea") == steps((5, "mine"))


@pytest.mark.parametrize("patcher", ["ours", "theirs"])
def test_an_edit_to_an_updated_line_waits_in_the_work_folder(project, repo, patcher):
    sides = [lambda: patch_line(project), lambda: update(project, repo, (5, "new"))]
    merge(project, *(sides if patcher == "ours" else reversed(sides)))
    assert "SKILL.md: both changed the same lines" in project("lock", code=1).err
    text = (project / f"{WORK}/SKILL.md").read_text()
    assert "mine" in text and "new" in text
    for line in ("lock", "lock --check", "install", "update", "verify"):
        assert "skillsync patch tea --continue" in project.fails(1, *line.split())

    project.write(under(WORK, steps((5, "both"))))
    project("patch", "tea", "--continue")
    finish(project)
    assert project.installed("tea") == steps((5, "both"))
    assert project.installed("pie") == steps((5, "new"), name="pie")


def test_a_merge_that_is_given_up_and_tried_again_loses_no_work(project, repo):
    merge(project, lambda: patch_line(project), lambda: update(project, repo, (5, "new")))
    project("lock", code=1)
    git(project.folder, "reset", "--hard")
    git(project.folder, "merge", "theirs", check=False)
    assert f"the old {WORK} is kept at" in project("lock", code=1).err


def test_a_patch_is_merged_after_a_force_push_took_its_version(project, repo, empty_cache):
    merge(project, lambda: patch_line(project, 15), lambda: update(project, repo, (1, "new")))
    git(project.folder, "merge", "--abort")
    git(project.folder, "switch", "--quiet", "theirs")
    update(project, repo, (1, "new\nand more"), orphan=True)
    commit_all(project.folder)
    repo.git("gc", "--quiet", "--prune=now")
    empty_cache()
    git(project.folder, "merge", "main", check=False)
    finish(project)
    assert project.installed("tea") == steps((1, "new\nand more"), (15, "mine"))


def test_a_patched_folder_that_both_sides_changed(user, empty_cache):
    user.write(under("own/tea", steps()))
    user("add", "./own/tea")
    patch_line(user, 10)

    def change(number):
        user.edit("own/tea/SKILL.md", f"step {number}\n", f"new {number}\n")
        user("update")

    merge(user, lambda: change(1), lambda: change(20))
    empty_cache()
    finish(user)
    assert user.installed("tea") == steps((1, "new 1"), (10, "mine"), (20, "new 20"))


@pytest.mark.parametrize("where", ["committed", "uncommitted", "after the install"])
def test_a_hand_edit_is_not_taken_for_gits(project, repo, where):
    def edit():
        project.write({".skills/tea/notes.md": "mine"})

    def theirs():
        update(project, repo, (1, "new"))
        if where == "committed":
            edit()

    merge(project, lambda: patch_line(project), theirs)
    project("lock")
    if where == "after the install":
        project("install")
        project.edit(".skills/tea/SKILL.md", "step 9", "later")
    elif where == "uncommitted":
        edit()
    assert "has local edits" in project.fails(1, "install")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_manifest_keeps_both_sides_entries_keys_and_comments(project, newline):
    file = project / "skills.toml"
    file.write_bytes(b"\xef\xbb\xbf" + file.read_text().replace("\n", newline).encode())

    def side(name, target, *args):
        project("add", "acme/skills", "--skill", name)
        project.edit("skills.toml", f"{name} = ", f"# Why we have {name}.{newline}{name} = ")
        project.edit("skills.toml", '".skills"', f'".skills", "{target}"')
        project(*args)
        project("install")

    merge(
        project,
        lambda: side("bun", "a/skills", "deny", "pie", "--reason", "Ours."),
        lambda: side("jam", "b/skills", "deny", "tea", "--reason", "Theirs."),
    )
    finish(project)
    text = file.read_bytes().decode()
    assert f"# Why we have bun.{newline}bun" in text and f"# Why we have jam.{newline}jam" in text
    assert text.startswith("\ufeff# Agent") and text.count("\n") == text.count(newline)
    assert project.manifest["targets"] == [".skills", "a/skills", "b/skills"]
    assert [rule["reason"] for rule in project.manifest["policy"]["deny"]] == ["Ours.", "Theirs."]
    assert project.folders == ["bun", "jam"]


def test_one_table_that_two_sides_add_in_two_places(project):
    merge(
        project,
        lambda: project.edit("skills.toml", "[skills]", '[policy]\nmin-age = "1d"\n\n[skills]'),
        lambda: project.set_policy('allow-sources = ["github.com/acme"]'),
    )
    finish(project)
    assert project.manifest["policy"] == {"min-age": "1d", "allow-sources": ["github.com/acme"]}
    project.edit("skills.toml", "[skills]", "[skills]\n[skills]")
    assert "is not valid TOML" in project.fails(2, "lock")


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_two_refs_for_one_skill_are_a_dispute(project, repo, side):
    def take(ref):
        publish(repo, (1, ref))
        repo.git("tag", ref, "main")
        project("add", "acme/skills", "--skill", "tea", "--ref", ref)

    merge(project, lambda: (take("ours"), patch_line(project)), lambda: take("theirs"))
    assert "tea: the two sides of the merge change its source" in project.fails(2, "lock")
    project("lock", "--keep", side)
    finish(project)
    assert project.installed("tea") == steps((1, side), (5, "mine"))


def test_what_a_person_has_resolved_already_stays(project):
    merge(
        project,
        lambda: project("add", "acme/skills", "--skill", "bun"),
        lambda: project("add", "acme/skills", "--skill", "jam"),
    )
    project.edit("skills.toml", "[skills]", '[policy]\nmin-age = "1d"\n[skills]')
    finish(project)
    assert project.manifest["policy"] == {"min-age": "1d"} and len(project.lock) == 4


@pytest.mark.parametrize("removed", ["tea", "kit"])
def test_a_removal_beside_a_patch_leaves_the_patch_file(user, repo, removed):
    publish(repo)
    user("add", "acme/skills", "--follow", "--name", "kit")
    merge(user, lambda: user("remove", removed), lambda: patch_line(user))
    assert "tea is removed, though their side changed it" in user("lock").err
    finish(user)
    assert "tea" not in user.folders and (user / "patches/tea.patch").exists()


def test_a_merge_does_not_bring_back_what_a_hub_denied(user, hub, repo):
    publish(repo)
    hub("add", "acme/skills", "--all")
    commit_all(hub.folder)
    user("add", "acme/hub", "--from-lock")
    hub("deny", "tea", "--reason", "Harmful.")
    commit_all(hub.folder)
    merge(user, lambda: patch_line(user), lambda: user("update"))
    finish(user)
    assert "tea" not in user.folders and user.lock["tea"]["patch"]


def test_a_source_that_is_down_stops_the_merge_before_it_writes(project, repo, empty_cache):
    merge(project, lambda: patch_line(project), lambda: update(project, repo, (1, "new")))
    shutil.rmtree(repo.folder)
    empty_cache()
    before = snapshot(project.folder)
    project("lock", code=4)
    assert snapshot(project.folder) == before


def test_a_patch_that_one_side_dropped_is_found_where_it_was(project, repo):
    patch_line(project)
    (project / "patches/tea.patch").rename(project / "tea.diff")
    project.edit("skills.toml", "patches/tea.patch", "tea.diff")
    merge(project, lambda: project("patch", "tea", "--remove"), lambda: patch_line(project, 15))
    finish(project)
    assert project.installed("tea") == steps((15, "mine"))


def test_branches_that_have_each_merged_the_other(project, repo):
    merge(project, lambda: update(project, repo, (1, "new")), lambda: patch_line(project))
    before = git(project.folder, "rev-parse", "HEAD")
    finish(project)
    commit_all(project.folder)
    project("patch", "tea", "--remove")
    commit_all(project.folder)
    git(project.folder, "switch", "--quiet", "theirs")
    git(project.folder, "merge", before, check=False)
    finish(project)
    commit_all(project.folder)
    patch_line(project, 15)
    commit_all(project.folder)

    git(project.folder, "merge", "main", check=False)
    finish(project)
    assert project.installed("tea") == steps((1, "new"), (15, "mine"))


@pytest.mark.parametrize("how", ["joins a collection", "its collection is renamed"])
def test_overrides_stay_with_a_skill_that_lives_on_as_a_member(user, repo, how):
    publish(repo)
    is_renamed = how == "its collection is renamed"
    user("add", "acme/skills", *(["--follow", "--name", "old"] if is_renamed else ["--all"]))

    def regroup():
        user("remove", *(["old"] if is_renamed else user.lock))
        user("add", "acme/skills", "--follow", "--name", "kit")

    merge(user, regroup, lambda: (patch_line(user), user("disable", "pie")))
    finish(user)
    assert user.folders == ["bun", "jam", "tea"] and user.installed("tea") == steps((5, "mine"))


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_a_hold_goes_with_the_pin_of_its_rollback(project, repo, side):
    update(project, repo, (1, "bad"))
    merge(project, lambda: project("rollback", "tea"), lambda: update(project, repo, (1, "fixed")))
    project.fails(2, "lock")
    project("lock", "--keep", side)
    finish(project)
    assert project.installed("tea") == (steps() if side == "ours" else steps((1, "fixed")))
    assert ("hold" in project.manifest["skills"]["tea"]) == (side == "ours")


@pytest.mark.parametrize("side", ["ours", "theirs"])
def test_a_patch_here_and_one_from_a_hub_are_a_dispute(user, hub, repo, side):
    publish(repo)
    hub("add", "acme/skills", "--all")
    commit_all(hub.folder)
    user("add", "acme/hub", "--from-lock")
    patch_line(hub, 15, "the hub's")
    commit_all(hub.folder)
    merge(user, lambda: patch_line(user), lambda: user("update"))
    assert "patched by hub" in user.fails(2, "lock")
    user("lock", "--keep", side)
    finish(user)
    assert user.installed("tea") == steps((5, "mine") if side == "ours" else (15, "the hub's"))
    assert (user / "patches/tea.patch").exists()


def test_an_edit_that_was_made_in_one_of_two_crossing_merges_stays(project):
    merge(project, lambda: patch_line(project, 3), lambda: patch_line(project, 9))
    before = git(project.folder, "rev-parse", "HEAD")
    finish(project)
    commit_all(project.folder)
    git(project.folder, "switch", "--quiet", "theirs")
    git(project.folder, "merge", before, check=False)
    finish(project)
    patch_line(project, 15)
    commit_all(project.folder)

    git(project.folder, "merge", "main", check=False)
    finish(project)
    assert project.installed("tea") == steps((3, "mine"), (9, "mine"), (15, "mine"))
