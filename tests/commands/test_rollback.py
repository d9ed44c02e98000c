"""`rollback` and `hold`."""

import shutil

import pytest

from tests.support.git import commit_all, git
from tests.support.patches import patch_line, steps
from tests.support.skills import skill, snapshot, under
from tests.support.states import set_entry
from tests.support.user import User


def version(number, name="tea"):
    return steps((1, f"version {number}"), name=name)


def publish(repo, number, path="skills/tea", **settings):
    files = under(path, version(number)) | under("skills/pie", version(number, "pie"))
    return repo.commit(files, **settings)


@pytest.fixture(params=["journal", "git", "both"])
def update_to(request, user, repo, home):
    """Takes a version. Earlier pins are then only on this machine, only in git, or in both."""

    def update_to(number, *add, **settings):
        commit = publish(repo, number, **settings)
        user(*(("add", *add) if add else ("update",)))
        update_to.remember()
        return commit

    def remember():
        if request.param != "journal":
            commit_all(user.folder)
        if request.param == "git":
            for journal in home.rglob("pins-*"):
                journal.unlink()

    update_to.remember = remember
    return update_to


@pytest.mark.parametrize("add", ["acme/skills --all", "acme/skills --follow"])
def test_a_skill_goes_back_step_by_step_and_stays(user, repo, update_to, add):
    update_to(1, *add.split())
    first, manifest = user.lock["tea"], user.manifest
    update_to(2)
    update_to(3)
    assert "Would roll back" in user.leaves_alone("rollback", "tea", "--dry-run").out

    user("rollback", "tea")
    update_to.remember()
    assert user.installed("tea") == version(2) and user.manifest["skills"]["tea"]["hold"] is True
    user("rollback", "tea")
    assert user.lock["tea"] == first and user.installed("pie") == version(3, "pie")
    assert "tea: it has no earlier pin" in user.fails(2, "rollback", "tea")
    user("verify", "--strict", "--remote")

    update_to(4)
    assert (user.installed("tea"), user.installed("pie")) == (version(1), version(4, "pie"))
    for names in ([], ["tea"]):
        assert "(held)" in user("outdated", "--check", *names).out
    outdated = user("outdated", "--json").json
    assert outdated["count"] == 0 and [held["name"] for held in outdated["held"]] == ["tea"]

    assert "tea is no longer held" in user("update", "tea").err
    assert user.installed("tea") == version(4) and user.manifest == manifest
    update_to.remember()
    user("rollback", "tea")
    assert user.installed("tea") == version(1)


@pytest.mark.parametrize("add", ["acme/skills --all", "acme/skills --follow"])
def test_it_gets_the_path_and_the_patch_of_that_time(user, update_to, cache, add):
    update_to(1, *add.split())
    patch_line(user, 5, "early")
    update_to.remember()
    entry, patch = user.lock["tea"], (user / "patches/tea.patch").read_bytes()
    update_to(2, path="drinks/tea")
    patch_line(user, 15, "late")

    assert "a copy is at" in user("rollback", "tea").err
    assert (user.lock["tea"], (user / "patches/tea.patch").read_bytes()) == (entry, patch)
    assert b"+late" in next(cache.glob("replaced/*/tea.patch")).read_bytes()
    assert "drinks/tea" in user("outdated", "--check").out
    user("verify", "--strict", "--remote")
    user("update", "tea")
    assert user.installed("tea") == steps((1, "version 2"), (5, "early"))


def test_a_patch_that_came_later_goes_and_one_that_was_absorbed_returns(user, repo, update_to):
    update_to(1, "acme/skills", "--all")
    patch_line(user, 1 + 4, "mine")
    update_to.remember()
    absorbed = steps((1, "version 1"), (5, "mine"))
    repo.commit(under("skills/tea", absorbed) | under("skills/pie", version(2, "pie")))
    user("update")
    update_to.remember()
    patch_line(user, name="pie")

    user("rollback", "tea", "pie")
    assert [file.name for file in (user / "patches").iterdir()] == ["tea.patch"]
    assert (user.installed("tea"), user.installed("pie")) == (absorbed, version(1, "pie"))
    user("verify", "--strict", "--remote")


def test_to_a_ref_on_another_clone(user, repo, tmp_path, empty_cache):
    publish(repo, 1)
    user("add", "acme/skills", "--skill", "tea")
    patch_line(user)
    commit_all(user.folder)
    for number in (2, 3):
        publish(repo, number)
        user("add", "acme/skills", "--skill", "pie")
        user("update")
        commit_all(user.folder)
    git(tmp_path, "clone", "--quiet", user.folder, "clone")
    clone = User(tmp_path / "clone")
    empty_cache()

    assert "pie: the lock did not have it then" in clone.fails(
        2, "rollback", "pie", "--to", "HEAD~2"
    )
    assert "is not a git ref" in clone.fails(2, "rollback", "tea", "--to", "absent")
    git(tmp_path, "clone", "--quiet", "--depth=1", user.folder.as_uri(), "shallow")
    assert "git fetch --unshallow" in User(tmp_path / "shallow").fails(2, "rollback", "tea")
    clone("rollback", "tea", "--to", "HEAD~2")
    assert clone.installed("tea") == steps((1, "version 1"), (5, "mine"))


@pytest.mark.parametrize("how", [["--skill", "tea"], ["--follow"]])
def test_a_pin_of_another_ref_brings_that_ref_back(user, repo, how):
    for number in (1, 2):
        repo.git("tag", f"v{number}", publish(repo, number))
        user("add", "acme/skills", *how, "--ref", f"v{number}", "--target", ".agents/skills")
    user("rollback", "tea")
    assert user.manifest["skills"]["tea"]["ref"] == "v1"
    assert user.installed("tea", ".agents/skills") == version(1)
    user("verify", "--strict", "--remote")


def test_a_registry_skill_of_your_own_manifest(user, registry, home):
    for number in (1, 2):
        registry.publish("tea", number, version(number))
        user("add" if number == 1 else "update", "-g", "tea")
    user("rollback", "-g", "tea")
    user("update", "-g")
    assert b"version 1" in next(home.glob(".*/skills/tea/SKILL.md")).read_bytes()


def test_a_pin_that_its_source_has_lost_is_refused_even_if_it_is_cached(user, repo, update_to):
    update_to(1, "acme/skills", "--all")
    update_to(2, orphan=True)
    repo.git("gc", "--quiet", "--prune=now")
    assert "tea: its source no longer has the pin" in user.fails(4, "rollback", "tea")


def test_what_cannot_go_back_changes_nothing(user, repo):
    publish(repo, 1)
    user("add", "acme/skills", "--follow", "--name", "kit")
    user.write(under("own/jam", skill("jam")))
    user("add", "./own/jam")
    publish(repo, 2)
    user("update", "tea")
    assert "did you mean `tea`" in user.fails(2, "rollback", "tae")
    assert "`kit` is a collection" in user.fails(2, "rollback", "kit")
    assert "is its own pin" in user.fails(2, "rollback", "jam")
    assert "pie: it has no earlier pin" in user.fails(2, "rollback", "tea", "pie")
    user.write({".skills/tea/notes.md": "mine"})
    assert "local edits" in user.fails(1, "rollback", "tea")
    assert "is kept at" in user("rollback", "tea", "--force").err


def test_a_denied_pin_is_passed_over(user, update_to):
    update_to(1, "acme/skills", "--all")
    update_to(2)
    user("deny", "tea", "--reason", "Harmful.")
    update_to(3)
    user("enable", "tea")
    assert "Harmful." in user("rollback", "tea").err
    assert user.installed("tea") == version(1)


def test_a_pin_that_was_never_committed_is_not_left_for_the_bad_one(user, repo):
    publish(repo, 1)
    user("add", "acme/skills", "--all")
    commit_all(user.folder)
    for number in (2, 3):
        publish(repo, number)
        user("update")
    commit_all(user.folder)
    for number in (2, 1):
        user("rollback", "tea")
        commit_all(user.folder)
        assert user.installed("tea") == version(number)


def test_a_failed_update_ends_no_hold(user, repo):
    publish(repo, 1)
    user("add", "acme/skills", "--all")
    set_entry(user, "skills", "tea", hold=True)
    user("install", "--locked")
    user.write({".skills/tea/notes.md": "mine"})
    publish(repo, 2)
    user("update", "tea", "pie", "--keep-going", code=1)
    assert user.manifest["skills"]["tea"]["hold"] and user.installed("pie") == version(2, "pie")


def test_a_held_skill_whose_source_is_gone_fails_no_run(user, repo):
    publish(repo, 1)
    user("add", "acme/skills", "--skill", "tea")
    set_entry(user, "skills", "tea", hold=True)
    shutil.rmtree(repo.folder)
    before = snapshot(user.folder)
    assert "left tea on hold" in user("update").err and snapshot(user.folder) == before
    assert "tea is held, and" in user("outdated", "--check").err


@pytest.mark.parametrize("key", ["hold", "enabled"])
def test_a_switch_in_quotes_is_named(user, key):
    user.write({"skills.toml": f'[skills]\ntea = {{ git = "acme/skills", {key} = "false" }}\n'})
    assert f"`{key}` must be true or false" in user.fails(2, "install")


@pytest.mark.parametrize("commits", [False, True])
def test_it_never_returns_to_a_pin_that_it_has_left(user, repo, commits):
    for number in (1, 2):
        publish(repo, number)
        user("add", "acme/skills", "--all") if number == 1 else user("update")
        commit_all(user.folder)
    user("rollback", "tea")
    publish(repo, 3)
    user("update", "tea")
    if commits:
        commit_all(user.folder)
    patch_line(user)
    assert "would be deleted, because" in user("rollback", "tea", "--dry-run").err
    user("rollback", "tea")
    assert user.installed("tea") == version(1)
