"""A command changes only what it names, what fails stays as it was, and a hint helps."""

import json
import re
import shlex
import time

import pytest

from tests.support.git import Repository, commit_all
from tests.support.skills import skill, skills_at, under
from tests.support.states import set_entry, states, write_manifest
from tests.support.user import User

STEPS = "".join(f"Step {number}.\n" for number in range(20))
BROKEN = {"SKILL.md": b"no front matter"}
MIT, GPL = "license: MIT\n", "license: GPL-3.0-only\n"
WEEK = 'min-age = "7d"'


def named(name, path, body=STEPS, **front):
    return under(path, skill(name, body=body, **front))


def patch(user, name, old="Step 9.", new="Our step."):
    user.edit(f".skills/{name}/SKILL.md", old, new)
    user("patch", name)


def text_of(user, name):
    return user.installed(name)["SKILL.md"].decode()


@pytest.fixture
def stranger(tmp_path):
    """The repository that `stranger/skills` stands for."""
    return Repository(tmp_path / "github/stranger/skills")


@pytest.fixture
def hub(tmp_path):
    return User(tmp_path / "github/acme/hub")


@pytest.fixture
def commit_hub(hub, monkeypatch):
    def commit(days_ago):
        with monkeypatch.context() as patched:
            patched.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - 86400 * days_ago} +0000")
            commit_all(hub.folder)

    return commit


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


def test_a_declared_member_stays_when_the_new_source_lacks_it(follower, stranger):
    patch(follower, "tea", "Boil water.", "Boil milk.")
    stranger.commit(skills_at("skills/pie"))
    set_entry(follower, "collections", "kit", git="stranger/skills")
    before = states(follower)
    follower("install", "--keep-going", code=4)
    assert states(follower)["tea"] == before["tea"]


# A skill's age is that of the newest thing that changes its content.


@pytest.fixture
def cautious(user, repo, hub, commit_hub):
    """It has a `min-age`, and the hub has had an old `pie` and `tea` for a month."""
    repo.commit(skills_at("pie", "tea", body=STEPS), days_ago=60)
    hub("add", "acme/skills", "--all")
    commit_hub(days_ago=30)
    user.set_policy(WEEK)
    return user


@pytest.mark.parametrize("names", [[], ["tea"], ["hub"]], ids=["all", "member", "collection"])
def test_a_hubs_young_patch_of_an_old_pin_waits(cautious, hub, commit_hub, names):
    cautious("add", "acme/hub", "--from-lock")
    before = states(cautious)
    patch(hub, "tea")
    commit_hub(days_ago=0)
    result = cautious("update", *names, "--json")
    assert states(cautious) == before
    assert [each["name"] for each in result.json["waiting"]] == ["tea"]
    cautious("outdated", "--check")
    cautious("update", *names, "--ignore-age")
    assert "Our step." in text_of(cautious, "tea")


def test_a_hubs_young_change_to_an_old_patch_waits(cautious, hub, commit_hub):
    patch(hub, "tea")
    commit_hub(days_ago=20)
    cautious("add", "acme/hub", "--from-lock")
    before = states(cautious)
    patch(hub, "tea", "Step 2.", "Unreviewed.")
    commit_hub(days_ago=0)
    cautious("update")
    assert states(cautious) == before


def test_a_new_follower_does_not_get_a_hubs_young_patch(cautious, hub, commit_hub):
    patch(hub, "tea")
    commit_hub(days_ago=0)
    cautious("add", "acme/hub", "--from-lock")
    assert "pie" in cautious.folders
    assert b"Our step." not in cautious.installed("tea").get("SKILL.md", b"")


def test_a_hubs_young_patch_waits_though_it_comes_with_an_old_pin(cautious, repo, hub, commit_hub):
    cautious("add", "acme/hub", "--from-lock")
    repo.commit(skills_at("pie", "tea", body=f"First.\n{STEPS}"), days_ago=20)
    hub("update")
    patch(hub, "tea")
    commit_hub(days_ago=0)
    cautious("update")
    assert "First." in text_of(cautious, "pie")
    assert "Our step." not in text_of(cautious, "tea")


def test_a_hubs_young_patch_of_its_own_old_folder_waits(cautious, hub, commit_hub):
    hub.write(named("style", "ours/style"))
    hub("add", "./ours/style")
    commit_hub(days_ago=20)
    cautious("add", "acme/hub", "--from-lock")
    before = states(cautious)
    patch(hub, "style")
    commit_hub(days_ago=0)
    cautious("update")
    assert states(cautious) == before


def test_a_hubs_old_patch_arrives_though_its_last_commit_is_young(cautious, hub, commit_hub):
    cautious("add", "acme/hub", "--from-lock")
    patch(hub, "tea")
    commit_hub(days_ago=20)
    hub.write({"README.md": "Nothing about skills.\n"})
    commit_hub(days_ago=0)
    assert cautious("update", "--json").json["waiting"] == []
    assert "Our step." in text_of(cautious, "tea")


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


# A hint names only a command that helps.


def hinted_command(args, error):
    """The command with `--ignore-age` that an error spells out, or else this one with the flag."""
    if spelt := re.search(r"`skillsync ([^`]*--ignore-age[^`]*)`", error):
        return shlex.split(spelt[1])
    return [*args, "--ignore-age"] if "--ignore-age" in error else None


@pytest.fixture
def waiter(user, repo):
    """It has a `min-age`. Upstream has an old `tea`, and as `v2` a young one, with `pie`."""
    repo.commit(skills_at("jam", "tea", body=STEPS), days_ago=30)
    repo.git("tag", "v2", repo.commit(skills_at("jam", "pie", "tea", body="New.\n"), days_ago=1))
    user.set_policy(WEEK)
    return user


@pytest.mark.parametrize(
    "words",
    [
        ["acme/skills", "--follow", "--skill", "absent"],
        ["acme/skills", "--follow", "--skill", "tea", "--skill", "absent"],
        ["acme/skills", "acme/absent", "--follow"],
        ["acme/skills/tea", "acme/skills/absent"],
    ],
    ids=["pattern", "second-pattern", "second-repository", "second-folder"],
)
def test_ignore_age_is_not_hinted_for_what_no_version_has(waiter, words):
    assert "--ignore-age" not in waiter.fails(4, "add", *words)
    waiter.fails(4, "add", *words, "--ignore-age")


@pytest.mark.parametrize("words", [["--skill", "pie"], ["--follow", "--skill", "pie"]])
def test_the_hint_for_a_young_skill_helps(waiter, words):
    args = ["add", "acme/skills", *words]
    waiter(*hinted_command(args, waiter(*args, code=None).err))
    assert waiter.folders == ["pie"]


@pytest.mark.parametrize("command", ["install", "lock", "update", "outdated"])
def test_the_hint_for_a_young_ref_helps(waiter, command):
    waiter("add", "acme/skills/tea")
    set_entry(waiter, "skills", "pie", git="acme/skills", path="pie", ref="v2")
    waiter(*hinted_command([command], waiter.fails(3, command)))
    assert "pie" in waiter.lock


def test_the_hint_of_a_rebase_onto_a_young_ref_helps(waiter):
    waiter("add", "acme/skills/tea")
    patch(waiter, "tea")
    set_entry(waiter, "skills", "tea", ref="v2")
    args = ["patch", "tea", "--rebase"]
    started = waiter(*hinted_command(args, waiter.fails(3, *args)), code=None)
    assert "Resolve in" in started.out


def test_the_hint_of_an_import_of_a_young_skill_helps(waiter):
    entry = {"source": "acme/skills", "sourceType": "github", "skillPath": "pie/SKILL.md"}
    waiter.write({"skills-lock.json": json.dumps({"version": 1, "skills": {"pie": entry}})})
    result = waiter("import", code=None)
    waiter(*hinted_command(["import"], result.err))
    assert "pie" in waiter.lock


def test_the_hint_for_a_young_declared_member_helps(waiter):
    waiter("add", "acme/skills", "--follow", "--name", "kit")
    set_entry(waiter, "skills", "pie", collection="kit")
    result = waiter("update", code=None)
    waiter(*hinted_command(["update"], result.err))
    assert "pie" in waiter.lock


def test_ignore_age_is_not_hinted_for_a_new_pattern_which_is_read_at_the_pin(waiter):
    waiter("add", "acme/skills", "--follow", "--skill", "tea")
    args = ["add", "acme/skills", "--follow", "--skill", "pie"]
    assert "--ignore-age" not in waiter.fails(4, *args)
    waiter.fails(4, *args, "--ignore-age")


# An older lock is rewritten only when an entry changes.


@pytest.fixture
def veteran(user, repo):
    """It has `pie` and `tea` in a lock of version 1."""
    repo.commit(skills_at("pie", "tea", extra=MIT))
    user("add", "acme/skills", "--all")
    user.use_lock_version_1()
    return user


@pytest.mark.parametrize(
    "words",
    ["verify", "lock --check", "install --locked", "install", "lock", "update", "add tea"],
)
def test_a_lock_of_version_1_stays_as_it_is(veteran, repo, empty_cache, words):
    repo.commit(skills_at("pie", "tea", extra=MIT) | {"README.md": b"New."})
    empty_cache()
    veteran.leaves_alone(*words.split())


@pytest.mark.parametrize("words", ["update tea", "remove tea", "add acme/skills/jam"])
def test_a_changed_entry_upgrades_the_whole_lock_and_moves_no_other_pin(veteran, repo, words):
    before = veteran.lock["pie"]
    repo.commit(skills_at("jam", "pie", "tea", body="New.\n", extra=MIT))
    assert "pie" not in veteran(*words.split()).out
    assert veteran.lock_file["version"] == 2
    assert veteran.lock["pie"] == {**before, "license": "MIT"}


def test_a_removed_member_whose_name_is_anothers_path_can_be_brought_back(user, repo):
    repo.commit(named("pdf", "documents") | named("forms", "pdf"))
    user("add", "acme/skills", "--follow", "--name", "kit")
    user("remove", "pdf")
    assert user.manifest["collections"]["kit"]["exclude"] == ["skill:pdf"]
    user("add", "acme/skills", "--follow", "--skill", "pdf")
    assert user.folders == ["forms", "pdf"]


# What waits for `min-age` is neither removed nor moved back.


def rename_the_collection(user, old, new):
    manifest = user.manifest
    manifest["collections"][new] = manifest["collections"].pop(old)
    write_manifest(user, manifest)


def test_a_young_patch_does_not_cost_a_renamed_collection_its_member(cautious, hub, commit_hub):
    cautious("add", "acme/hub", "--from-lock")
    patch(hub, "tea")
    commit_hub(days_ago=0)
    rename_the_collection(cautious, "hub", "two")
    before = states(cautious)
    assert "--ignore-age" in cautious.fails(3, "install")
    cautious("install", "--keep-going", code=3)
    assert states(cautious)["tea"] == before["tea"]
    cautious("install", "--ignore-age")
    cautious("verify", "--remote")


def test_a_renamed_collection_keeps_the_young_pins_that_it_had(cautious, repo, hub, commit_hub):
    repo.commit(skills_at("pie", "tea", body="New.\n"), days_ago=1)
    hub("update")
    commit_hub(days_ago=0)
    cautious("add", "acme/hub", "--from-lock", "--ignore-age")
    rename_the_collection(cautious, "hub", "two")
    cautious("install")
    assert cautious.folders == ["pie", "tea"]
    cautious("verify", "--remote")


def test_a_young_patch_of_another_hub_fails_rather_than_keep_a_false_member(cautious, tmp_path):
    cautious("add", "acme/hub", "--from-lock")
    other = User(tmp_path / "github/acme/other")
    other("add", "acme/skills", "--all")
    patch(other, "tea")
    commit_all(other.folder)
    set_entry(cautious, "collections", "hub", git="acme/other")
    cautious("install", *hinted_command([], cautious.fails(3, "install")))
    cautious("verify", "--remote")


def test_a_patch_is_dated_from_the_commit_that_is_read(cautious, hub, commit_hub):
    patch(hub, "tea")
    commit_hub(days_ago=25)
    cautious("add", "acme/hub", "--from-lock", "--skill", "pie")
    patch(hub, "tea", "Step 2.", "Later.")
    commit_hub(days_ago=20)
    hub.write({"README.md": "Young.\n"})
    commit_hub(days_ago=1)
    cautious("add", "acme/hub", "--from-lock", "--skill", "tea")
    assert "Our step." in text_of(cautious, "tea") and "Later." not in text_of(cautious, "tea")


def test_dropping_a_hubs_patch_waits_too(cautious, hub, commit_hub):
    patch(hub, "tea")
    commit_hub(days_ago=20)
    cautious("add", "acme/hub", "--from-lock")
    hub("patch", "tea", "--remove")
    commit_hub(days_ago=0)
    assert [each["name"] for each in cautious("update", "--json").json["waiting"]] == ["tea"]
    assert "Our step." in text_of(cautious, "tea")


def test_a_member_that_was_excluded_from_an_urgent_update_waits(waiter):
    waiter("add", "acme/skills", "--follow")
    waiter("update", "--ignore-age", "--exclude", "tea", "--exclude", "pie")
    before = states(waiter)
    waiting = waiter("update", "--json").json["waiting"]
    assert [each["name"] for each in waiting] == ["pie", "tea"]
    assert states(waiter) == before


def list_plugin(market, days_ago, **source):
    plugin = {"name": "kit", "source": {"source": "github", "repo": "acme/skills", **source}}
    text = json.dumps({"name": "market", "plugins": [plugin]})
    market.commit({".claude-plugin/marketplace.json": text.encode()}, days_ago=days_ago)


def test_a_young_plugin_that_was_taken_stays(user, repo, stranger):
    repo.commit(skills_at("skills/tea"), days_ago=1)
    list_plugin(stranger, 30)
    user.set_policy(WEEK)
    user("add", "stranger/skills", "--plugin", "kit", "--ignore-age")
    user.leaves_alone("update")
    user("outdated", "--check")


def test_an_older_marketplace_does_not_move_a_member_back(user, repo, stranger):
    list_plugin(stranger, 30, sha=repo.commit(skills_at("skills/jam", "skills/tea"), days_ago=60))
    user.set_policy(WEEK)
    user("add", "stranger/skills", "--plugin", "kit")
    fixed = repo.commit(skills_at("skills/jam", "skills/tea", body="Fixed.\n"), days_ago=40)
    list_plugin(stranger, 1, sha=fixed)
    user("update", "tea", "--ignore-age")
    assert [each["name"] for each in user("update", "--json").json["waiting"]] == ["jam"]
    assert "Fixed." in text_of(user, "tea")


def test_the_hints_of_an_urgent_conflict_lead_through_it(waiter):
    waiter("add", "acme/skills/tea")
    patch(waiter, "tea")
    started = waiter(*hinted_command([], waiter.fails(1, "update", "--ignore-age")), code=None)
    folder = re.search(r"Resolve in (\S+),", started.out)[1]
    waiter.write({f"{folder}/SKILL.md": skill("tea", body="New.\nOurs.\n")["SKILL.md"]})
    waiter(*hinted_command([], started.out))
    assert "Ours." in text_of(waiter, "tea")


def test_dating_many_changes_takes_no_more_fetches_than_dating_a_few(user, repo, empty_cache):
    names = [f"skill-{number}" for number in range(12)]
    repo.commit(skills_at(*names), days_ago=30)
    user.set_policy(WEEK)
    user("add", "acme/skills", "--follow")
    for days in (5, 4, 3, 2):
        repo.commit(skills_at(*names, body=f"{days}\n"), days_ago=days)
    few = user.count_fetches("outdated", *names[:2])
    empty_cache()
    assert user.count_fetches("outdated", *names) <= few + 2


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
