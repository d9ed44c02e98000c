"""A command changes only what it names, and what fails stays as it was."""

import pytest

from tests.support.git import commit_all
from tests.support.skills import skill, skills_at, under
from tests.support.states import (
    BROKEN,
    GPL,
    MIT,
    STEPS,
    WEEK,
    named,
    patch,
    set_entry,
    states,
    text_of,
)

# A command changes only what it names.


@pytest.mark.parametrize("command", ["update", "install"])
@pytest.mark.parametrize(
    ("source", "folder"), [("acme/skills", "pdf"), ("acme/skills/skills", "skills/pdf")]
)
def test_removing_a_member_spares_one_in_a_folder_of_that_name(user, repo, source, folder, command):
    repo.commit(named("pdf", "skills/documents") | named("forms", folder) | skills_at("skills/tea"))
    user("add", source, "--follow")
    before = states(user)
    user("remove", "pdf")
    user("install", "--locked")
    user(command)
    assert states(user) == {name: before[name] for name in ("forms", "tea")}


def test_removing_a_member_spares_a_registry_skill_with_that_id(user, registry):
    registry.publish("documents", 1, skill("pdf"))
    registry.publish("pdf", 1, skill("forms"))
    registry.publish("tea", 1, skill("tea"))
    user("add", "*", "--follow")
    assert user.folders == ["forms", "pdf", "tea"]
    user("remove", "pdf")
    user("update")
    assert user.folders == list(user.lock) == ["forms", "tea"]


def test_removing_a_member_spares_one_in_a_local_folder_of_that_name(user):
    user.write(named("pdf", "ours/documents") | named("forms", "ours/pdf") | skills_at("ours/tea"))
    user("add", "./ours", "--follow")
    user("remove", "pdf")
    user("update")
    assert user.folders == list(user.lock) == ["forms", "tea"]


def test_removing_a_declared_skill_spares_a_member_in_a_folder_of_that_name(user, repo):
    repo.commit(named("pdf", "documents") | named("forms", "pdf") | skills_at("tea"))
    user("add", "acme/skills/documents")
    user("add", "acme/skills", "--follow")
    user("remove", "pdf")
    user("update")
    assert user.folders == list(user.lock) == ["forms", "tea"]


def test_removing_a_member_of_a_lock_spares_one_in_a_folder_of_that_name(user, repo, hub):
    repo.commit(named("pdf", "documents") | named("forms", "pdf"))
    hub("add", "acme/skills", "--all")
    commit_all(hub.folder)
    user("add", "acme/hub", "--from-lock")
    user("remove", "pdf")
    user("update")
    assert user.folders == list(user.lock) == ["forms"]


def test_a_removed_member_whose_name_is_anothers_path_can_be_brought_back(user, repo):
    repo.commit(named("pdf", "documents") | named("forms", "pdf"))
    user("add", "acme/skills", "--follow", "--name", "kit")
    user("remove", "pdf")
    assert user.manifest["collections"]["kit"]["exclude"] == ["skill:pdf"]
    user("add", "acme/skills", "--follow", "--skill", "pdf")
    assert user.folders == ["forms", "pdf"]


def test_two_members_in_each_others_folders_are_removed_one_at_a_time(user, repo):
    repo.commit(named("pdf", "forms") | named("forms", "pdf") | named("tea", "tea"))
    user("add", "acme/skills", "--follow")
    user("remove", "pdf")
    user("update")
    assert user.folders == ["forms", "tea"]
    user("remove", "forms")
    user("update")
    assert user.folders == ["tea"]


# What fails keeps its manifest line, its pin and its folders.


@pytest.fixture
def follower(user, repo):
    """It follows `pie` and `tea` as the collection `kit`."""
    repo.commit(skills_at("skills/pie", "skills/tea", extra=MIT), days_ago=30)
    user("add", "acme/skills/skills", "--follow", "--name", "kit")
    return user


def assert_fails_and_keeps_all(user, command, code):
    before, manifest = states(user), user.manifest
    user(command, "--keep-going", code=code)
    assert states(user) == before
    assert user.manifest == manifest
    user.fails(1, "install", "--locked")  # it stays stale, so that `install` tries again


@pytest.mark.parametrize("command", ["install", "update"])
def test_members_stay_when_the_new_sources_licences_are_refused(follower, stranger, command):
    stranger.commit(skills_at("skills/fig", "skills/tea", extra=GPL))
    follower.set_policy('allow-licenses = ["MIT"]')
    set_entry(follower, "collections", "kit", git="stranger/skills")
    assert_fails_and_keeps_all(follower, command, 3)


def test_members_stay_when_the_new_folders_licences_are_refused(follower, repo):
    repo.commit(skills_at("skills/pie", "skills/tea", extra=MIT) | skills_at("new/fig", extra=GPL))
    follower.set_policy('allow-licenses = ["MIT"]')
    set_entry(follower, "collections", "kit", path="new")
    assert_fails_and_keeps_all(follower, "install", 3)


def test_members_stay_when_the_new_source_is_off_the_list(follower, stranger):
    stranger.commit(skills_at("skills/fig", "skills/tea"))
    follower.set_policy('allow-sources = ["github.com/acme/*"]')
    set_entry(follower, "collections", "kit", git="stranger/skills")
    assert_fails_and_keeps_all(follower, "install", 3)


def test_members_stay_when_the_new_source_is_too_young(follower, stranger):
    stranger.commit(skills_at("skills/fig", "skills/tea"), days_ago=1)
    follower.set_policy(WEEK)
    set_entry(follower, "collections", "kit", git="stranger/skills")
    assert_fails_and_keeps_all(follower, "install", 3)


def test_members_stay_when_the_new_locks_sources_are_off_the_list(follower, stranger, hub):
    stranger.commit(skills_at("fig", "tea"))
    hub("add", "stranger/skills", "--all")
    commit_all(hub.folder)
    follower.set_policy('allow-sources = ["github.com/acme/*"]')
    set_entry(follower, "collections", "kit", git="acme/hub", path=None, lock="skills.lock")
    assert_fails_and_keeps_all(follower, "install", 3)


def test_members_stay_when_a_folder_is_in_the_way_of_the_new_sources(follower, stranger):
    stranger.commit(skills_at("skills/fig"))
    follower.write({".skills/fig/SKILL.md": "Mine."})
    set_entry(follower, "collections", "kit", git="stranger/skills")
    assert_fails_and_keeps_all(follower, "install", 1)


def test_a_declared_member_stays_when_the_new_source_lacks_it(follower, stranger):
    patch(follower, "tea", "Boil water.", "Boil milk.")
    stranger.commit(skills_at("skills/pie"))
    set_entry(follower, "collections", "kit", git="stranger/skills")
    before = states(follower)
    follower("install", "--keep-going", code=4)
    assert states(follower)["tea"] == before["tea"]


# A `path` that the user has edited stays, also when the skill fails.


@pytest.fixture
def declarer(user, repo):
    """It declares `pie` and `tea`. Upstream has a new `pie`, and two other skills named `tea`."""
    files = skills_at("pie", "tea", body=STEPS, extra=MIT)
    repo.commit(files)
    user("add", "acme/skills", "--all")
    files |= skills_at("pie", body=f"First.\n{STEPS}", extra=MIT)
    repo.commit(files | under("broken/tea", BROKEN) | named("tea", "gpl/tea", extra=GPL))
    return user


def assert_the_edited_path_stays(user, path):
    set_entry(user, "skills", "tea", path=path)
    line, pin = user.manifest["skills"]["tea"], user.lock["tea"]["revision"]
    files = user.installed("tea")
    assert user("update", "--keep-going", code=None).code in (3, 4)
    assert user.manifest["skills"]["tea"] == line
    assert (user.lock["tea"]["revision"], user.installed("tea")) == (pin, files)
    assert "First." in text_of(user, "pie")
    user.fails(1, "install", "--locked")


@pytest.mark.parametrize("path", ["absent/tea", "broken/tea", "gpl/tea"])
def test_an_edited_path_that_fails_stays_when_a_policy_is_new(declarer, path):
    declarer.set_policy('allow-licenses = ["MIT"]')
    assert_the_edited_path_stays(declarer, path)


def test_an_edited_path_that_fails_stays_when_the_policy_has_gone(declarer):
    declarer.set_policy()
    declarer("lock")
    declarer.edit("skills.toml", "[policy]", "")
    assert_the_edited_path_stays(declarer, "absent/tea")


def test_an_edited_path_that_fails_stays_when_the_patch_has_changed_too(declarer):
    patch(declarer, "tea")
    declarer.edit("patches/tea.patch", "Our step.", "Another step.")
    assert_the_edited_path_stays(declarer, "absent/tea")


def test_an_edited_path_that_fails_stays_when_the_patch_is_taken_out_too(declarer):
    patch(declarer, "tea")
    set_entry(declarer, "skills", "tea", patch=None)
    assert_the_edited_path_stays(declarer, "broken/tea")


# A member that upstream has renamed is not lost, nor is its patch.


@pytest.fixture
def patcher(user, repo):
    """It follows `pie` and `tea` as the collection `kit`, and has patched `tea`."""
    repo.commit(named("pie", "pie", extra=MIT) | named("tea", "tea", extra=MIT))
    user("add", "acme/skills", "--follow", "--name", "kit")
    patch(user, "tea")
    return user


def rename_tea(repo, name, body=STEPS, licence=MIT):
    repo.commit(named("pie", "pie", extra=MIT) | named(name, "tea", body, extra=licence))


def move_the_entry(user, old, new):
    user.edit("skills.toml", f"\n{old} = ", f"\n{new} = ")


def test_a_renamed_member_stays_when_its_patch_conflicts_under_the_new_name(patcher, repo):
    rename_tea(repo, "chai", STEPS.replace("Step 9.", "Their step."))
    move_the_entry(patcher, "tea", "chai")
    before = states(patcher)
    assert patcher("update", "--keep-going", code=None).code in (1, 3)
    assert states(patcher) == before


def test_a_renamed_patched_member_stays_when_the_new_name_is_refused(patcher, repo):
    rename_tea(repo, "chai", licence=GPL)
    move_the_entry(patcher, "tea", "chai")
    patcher.set_policy('allow-licenses = ["MIT"]')
    before = states(patcher)
    patcher("update", "--keep-going", code=3)
    assert states(patcher) == before


def test_a_renamed_patched_member_stays_when_the_patterns_take_the_new_name(user, repo):
    repo.commit(named("pie", "pie") | named("tea", "drink"))
    user("add", "acme/skills", "--follow", "--name", "kit", "--skill", "pie", "--skill", "tea")
    patch(user, "tea")
    repo.commit(named("pie", "pie") | named("chai", "drink"))
    set_entry(user, "collections", "kit", include=["pie", "chai"])
    before = states(user)
    user("update", "--keep-going", code=None)
    assert states(user)["tea"] == before["tea"]


def test_a_renamed_member_with_a_hubs_patch_stays_when_the_new_name_is_refused(user, repo, hub):
    repo.commit(named("pie", "pie", extra=MIT) | named("tea", "tea", extra=MIT))
    hub("add", "acme/skills", "--all")
    patch(hub, "tea")
    commit_all(hub.folder)
    user.set_policy('allow-licenses = ["MIT"]')
    user("add", "acme/hub", "--from-lock")
    rename_tea(repo, "chai", licence=GPL)
    hub("update")
    move_the_entry(hub, "tea", "chai")
    hub("install")
    commit_all(hub.folder)
    before = states(user)
    user("update", "--keep-going", code=3)
    assert states(user) == before


def test_a_renamed_member_stays_when_the_new_name_is_refused(patcher, repo):
    repo.commit(named("tart", "pie", extra=GPL) | named("tea", "tea", extra=MIT))
    patcher.set_policy('allow-licenses = ["MIT"]')
    before = states(patcher)
    patcher("update", "--keep-going", code=3)
    assert states(patcher) == before


@pytest.mark.parametrize("name", ["chai", "tisane"])  # one sorts before `tea`, and one after
@pytest.mark.parametrize("flags", [[], ["--prune"]], ids=["plain", "prune"])
def test_updating_a_patched_member_under_its_new_name_keeps_it(patcher, repo, name, flags):
    rename_tea(repo, name)
    patcher("update")
    patch(patcher, name)
    before = states(patcher)
    patcher("update", name, *flags)
    assert states(patcher) == before


@pytest.mark.parametrize("words", [["chai"], ["--exclude", "tea"]], ids=["named", "old-held"])
def test_a_patched_members_old_name_does_not_cost_it_the_new_one(patcher, repo, words):
    rename_tea(repo, "chai")
    patcher("update")
    before = states(patcher)
    assert list(before) == ["chai", "pie", "tea"]
    patcher("update", *words)
    assert states(patcher) == before


# A skill is not lost to a collection that fails, and what is gone can always be pruned.


def test_a_skill_stays_when_it_is_given_to_a_collection_that_cannot_be_read(patcher):
    set_entry(patcher, "collections", "two", git="acme/absent")
    set_entry(patcher, "skills", "tea", collection="two")
    before = states(patcher)
    patcher("install", "--keep-going", code=4)
    assert states(patcher) == before
    assert "two" in patcher.fails(4, "patch", "tea", "--rebase")


def test_the_members_of_a_refused_hub_are_not_installed(user, teammate, repo, hub):
    repo.commit(skills_at("tea"))
    hub("add", "acme/skills")
    commit_all(hub.folder)
    user("add", "acme/hub", "--from-lock")
    user.set_policy('allow-sources = ["github.com/acme/skills"]')
    user.hand_over(teammate)("install", "--keep-going", code=3)
    assert teammate.folders == []


@pytest.mark.parametrize("problem", ["refused", "lost-patch"])
def test_a_gone_skill_is_pruned_whatever_else_is_wrong_with_it(user, repo, problem):
    repo.commit(named("pie", "pie", extra=MIT) | named("tea", "tea", extra=GPL))
    user("add", "acme/skills", "--all")
    patch(user, "tea")
    repo.commit(named("pie", "pie", extra=MIT))
    if problem == "refused":
        user.set_policy('allow-licenses = ["MIT"]')
    else:
        (user / "patches/tea.patch").unlink()
    user("update", "--prune")
    assert user.folders == list(user.lock) == list(user.manifest["skills"]) == ["pie"]


def test_a_collection_is_pruned_whole_or_not_at_all(follower, repo):
    patch(follower, "tea", "Boil water.", "Boil milk.")
    follower.write({".skills/pie/notes.md": "Mine."})
    repo.commit({"README.md": b"No skills."})
    before = states(follower)
    follower("update", "--prune", "--keep-going", code=1)
    assert states(follower) == before
    follower("lock", "--check")
