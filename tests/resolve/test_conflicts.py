"""Real merges of two branches that each changed the lock."""

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import skill, under


@pytest.fixture(params=["merge", "diff3", "zdiff3"])
def merge(request, user, registry):
    for name in "abcz":
        for revision in (1, 2, 3):
            registry.publish(name, revision, skill(name, body=str(revision)))
    user.write({".gitignore": ".skills\n"})
    user("add", "a@1", "z@1")
    user.edit("skills.toml", '"1"', '"latest"')
    user.edit("skills.lock", 'requested = "1"', 'requested = "latest"')
    commit_all(user.folder)

    def merge(ours, theirs):
        git(user.folder, "switch", "--quiet", "--create", "theirs")
        theirs()
        commit_all(user.folder)
        git(user.folder, "switch", "--quiet", "main")
        ours()
        commit_all(user.folder)
        for name in "abcz":
            registry.publish(name, 9, skill(name, body="nobody reviewed this"))
        registry.forget()
        style = f"merge.conflictStyle={request.param}"
        git(user.folder, "-c", style, "merge", "--no-edit", "theirs", check=False)

    return merge


def pins(user):
    return {name: entry["revision"] for name, entry in user.lock.items()}


def test_updates_of_two_skills_merge_by_themselves(user, merge):
    merge(lambda: user("update", "a"), lambda: user("update", "z"))
    assert pins(user) == {"a": "3", "z": "3"}


@pytest.mark.parametrize("markers_only", [False, True])
def test_two_additions_keep_both_reviewed_pins(user, registry, merge, markers_only):
    merge(lambda: user("add", "b"), lambda: (user("add", "c"), user("update", "z")))
    assert "skills.toml has merge conflict markers" in user.fails(2, "install")
    if markers_only:
        (user / ".git").rename(user / "../elsewhere")
    for command in ("install", "verify", "diff", "update", "lock --check"):
        assert "run `skillsync lock`" in user.fails(2, *command.split())
    user("lock")
    assert pins(user) == {"a": "1", "b": "3", "c": "3", "z": "3"}
    assert not registry.paths
    user("install", "--locked")


def test_a_removal_beside_an_update(user, merge):
    merge(lambda: user("remove", "a"), lambda: user("update"))
    user("lock")
    assert pins(user) == {"z": "3"}


@pytest.mark.parametrize(("side", "pin"), [("ours", "4"), ("theirs", "3")])
def test_two_pins_for_one_skill_stop_with_a_way_out(user, registry, merge, side, pin):
    def ours():
        registry.publish("a", 4, skill("a", body="4"))
        user("update", "a")

    merge(ours, lambda: user("update"))
    error = user.fails(2, "lock")
    assert "a: the two sides of the merge pin it differently\n  ours    4" in error
    assert "skillsync lock --keep ours" in error
    user("lock", "--keep", side)
    assert pins(user) == {"a": pin, "z": "3"}


def test_the_merged_manifest_settles_two_pins(user, merge):
    merge(lambda: user("add", "a@2"), lambda: user("update"))
    user("lock")
    assert pins(user) == {"a": "2", "z": "3"}


def test_a_folder_that_both_sides_changed_is_locked_as_merged(user, merge):
    user.write(under("tea", skill()))
    user("add", "./tea")
    commit_all(user.folder)

    def add_file(name):
        user.write({f"tea/{name}": name})
        user("lock")

    merge(lambda: add_file("ours.md"), lambda: add_file("theirs.md"))
    user("lock")
    assert list(user.lock["tea"]["files"]) == ["SKILL.md", "ours.md", "theirs.md"]


@pytest.mark.parametrize("state", ["conflicted", "staged", "committed", "cloned"])
def test_an_update_beside_an_addition_however_far_the_merge_got(user, registry, merge, state):
    def ours():
        registry.publish("z", 4, skill("z", files={"last.md": b""}))
        user("update", "z")

    merge(ours, lambda: user("add", "b@1", "--name", "zz"))
    assert "<<<<<<<" in (user / "skills.lock").read_text()
    if state != "conflicted":
        git(user.folder, "add", "--all")
    if state in ("committed", "cloned"):
        commit_all(user.folder)
    if state == "cloned":
        git(user.folder, "update-index", "--clear-resolve-undo")
    user("search", "tea")
    registry.forget()
    user("lock")
    assert pins(user) == {"a": "1", "z": "4", "zz": "1"}
    assert not registry.paths


def test_a_committed_copy_whose_receipt_conflicts_is_still_ours(user, registry):
    registry.publish("tea", 1, skill(body="1\n"))
    user("add", "tea")
    base = commit_all(user.folder)
    for revision in (2, 3):
        git(user.folder, "checkout", "--quiet", "-b", f"to-{revision}", base)
        registry.publish("tea", revision, skill(body=f"{revision}\n"))
        user("update")
        commit_all(user.folder)
    git(user.folder, "merge", "to-2", check=False)
    user("lock", "--keep", "theirs")
    assert "the old .skills/tea is kept at" in user("install").err
    assert user.installed("tea") == skill(body="2\n")
    user("verify", "--strict")
