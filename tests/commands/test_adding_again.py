"""`add` takes nothing away from what is declared."""

import pytest

from tests.support.skills import skills_at
from tests.support.states import set_entry

CLAUDE, AGENTS = ".claude/skills", ".agents/skills"


@pytest.fixture(autouse=True)
def upstream(repo):
    repo.commit(skills_at("pie", "tea"))
    repo.git("tag", "v1", "main")
    repo.commit(skills_at("pie", "tea", body="New.\n"))


def places(user, name):
    return {folder for folder in (".skills", CLAUDE, AGENTS) if (user / folder / name).is_dir()}


@pytest.mark.parametrize("again", [["tea"], ["acme/skills@tea"], ["acme/skills", "--all"]])
def test_a_skill_gains_targets(user, again):
    user("add", "acme/skills", "--all")
    user("add", *again, "--agent", "claude-code")
    user("add", *again, "--target", AGENTS)
    assert places(user, "tea") == {".skills", CLAUDE, AGENTS}
    user.leaves_alone("add", *again, "--target", "./.skills")
    user("verify", "--strict")


def test_a_skill_that_reaches_the_manifests_targets_needs_no_key(user):
    user("init", "--agent", "claude-code", "--target", ".skills")
    user("add", "acme/skills@tea", "--agent", "claude-code")
    assert places(user, "tea") == {CLAUDE}
    user("add", "tea", "--target", ".skills")
    assert "targets" not in user.manifest["skills"]["tea"]


def test_a_user_wide_skill_gains_targets(user, home):
    user("add", "-g", "acme/skills@tea", "--agent", "codex")
    user("add", "-g", "tea", "--agent", "claude-code")
    assert (home / CLAUDE / "tea").is_dir() and (home / AGENTS / "tea").is_dir()


def test_a_member_stays_one_and_a_collection_gains_targets(user):
    user("init")
    user("add", "acme/skills", "--follow", "--name", "kit", "--agent", "codex")
    user.leaves_alone("add", "acme/skills", "--all")
    user("add", "tea", "--agent", "claude-code")
    assert user.lock["tea"]["collection"] == "kit"
    assert (places(user, "tea"), places(user, "pie")) == ({AGENTS, CLAUDE}, {AGENTS})
    assert "tea: own `targets`" in user("add", "acme/skills", "--follow", "--target", ".skills").err
    assert places(user, "pie") == {AGENTS, ".skills"}
    user("verify", "--strict")


def test_a_member_at_another_ref_keeps_what_it_inherited(user):
    user("init")
    user("add", "acme/skills", "--follow", "--name", "kit", "--agent", "codex")
    user("disable", "kit")
    said = user("add", "tea", "--ref", "v1").err
    assert "no longer follows kit" in said and "tea stays disabled" in said
    assert places(user, "tea") == set()
    user("enable", "tea")
    assert places(user, "tea") == {AGENTS}


def test_a_ref_stays_under_any_name(user):
    user("add", "acme/skills@tea", "--ref", "v1")
    user("add", "acme/skills@tea", "--name", "tea-next")
    user.leaves_alone("add", "acme/skills@tea", "--name", "tea")
    user.leaves_alone("add", "acme/skills@tea")


def test_a_collection_keeps_its_ref_and_patterns(user):
    user("add", "acme/skills", "--follow", "--ref", "v1", "--exclude", "pie")
    before = user.manifest["collections"]["acme"]
    user("add", "acme/skills", "--follow", "--agent", "codex")
    assert user.manifest["collections"]["acme"] == before | {"targets": [".skills", AGENTS]}


def test_a_held_or_disabled_skill_stays_so_and_add_says_it(user):
    user("add", "acme/skills", "--all")
    set_entry(user, "skills", "tea", hold=True)
    user("disable", "pie")
    assert "`skillsync update tea` releases it" in user.leaves_alone("add", "tea").err
    assert "stays held" in user("add", "tea", "--ref", "v1").err
    assert user.manifest["skills"]["tea"]["hold"] is True
    assert "`skillsync enable pie` installs it" in user("add", "pie", "--agent", "codex").err
    assert places(user, "pie") == set()
    user("enable", "pie")
    assert places(user, "pie") == {".skills", AGENTS}
