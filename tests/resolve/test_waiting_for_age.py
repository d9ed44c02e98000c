"""What is too young for `min-age` waits, costs the project nothing, and gets a hint that helps."""

import json
import re
import shlex

import pytest

from tests.support.git import commit_all
from tests.support.skills import skill, skills_at
from tests.support.states import (
    STEPS,
    WEEK,
    named,
    patch,
    set_entry,
    states,
    text_of,
    write_manifest,
)
from tests.support.user import User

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


def test_a_patch_that_the_hub_has_just_taken_from_another_waits(user, repo, hub, commit_hub):
    repo.commit(skills_at("tea", body=STEPS), days_ago=60)
    top = User(hub.folder.with_name("top"))
    top("add", "acme/skills")
    commit_all(top.folder)
    hub("add", "acme/top", "--from-lock")
    commit_hub(days_ago=30)
    user.set_policy(WEEK)
    user("add", "acme/hub", "--from-lock")
    patch(top, "tea")
    commit_all(top.folder)
    hub("update")
    commit_hub(days_ago=0)
    assert [each["name"] for each in user("update", "--json").json["waiting"]] == ["tea"]
    assert "Our step." not in text_of(user, "tea")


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
