"""What reaches an agent beside the lock: hand-written skills, strays, links and leftovers."""

import os
import shutil

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Link, posix_only, skill, skill_md, under

MINE = ".claude/skills/mine"
HOOKED = skill("mine", extra="hooks: {Stop: beep}\n", body="See https://a.example/x.\n")


@pytest.fixture(autouse=True)
def project(user, registry):
    registry.publish("tea", 1, skill())
    user("add", "tea")
    user.write(under(MINE, skill("mine", files={"a.md": "https://a.example\n"})))
    commit_all(user.folder)


def findings(user):
    review = user("diff", "--json").json
    found = [*review["findings"], *(x for item in review["unlocked"] for x in item["findings"])]
    return [f"{x['level']} {x['kind']} {x['skill']}" for x in found]


def test_a_hand_written_skill_is_reviewed_and_gates_only_when_strict(user):
    user.write(under(MINE, HOOKED))
    assert findings(user) == [f"high hooks {MINE}", f"low files {MINE}"]
    result = user("diff", "--fail-on", "high")
    assert "  | +hooks: {Stop: beep}\n" in result.out and "only when it is strict" in result.err
    user("diff", "--strict", "--fail-on", "high", code=1)


def test_new_and_removed_ones(user):
    shutil.rmtree(user / ".claude")
    user.write(under(".agents/skills/group/new", skill("new")))
    assert findings(user) == ["medium new-skill .agents/skills/group/new", f"low removed {MINE}"]


def test_a_new_one_with_a_private_file_is_still_new(user):
    user.write(under(".agents/skills/new", skill("new", files={".env": b"KEY=1\n"})))
    assert findings(user) == ["medium new-skill .agents/skills/new"]


def test_touched_ignored_and_converted_files_are_no_change(user):
    user.write({".git/info/exclude": "*.log\n", f"{MINE}/run.log": "x"})
    git(user.folder, "config", "core.autocrlf", "true")
    (user / f"{MINE}/a.md").unlink()
    git(user.folder, "checkout", "--", MINE)
    os.utime(user / f"{MINE}/a.md", (1, 1))
    assert (user / f"{MINE}/a.md").read_bytes().endswith(b"\r\n")
    assert user("diff", "--strict").out == "No skill differs from `HEAD`.\n"


def test_an_edit_to_an_installed_copy_is_shown(user):
    user.edit(".skills/tea/SKILL.md", "Boil", "Freeze")
    assert "? .skills/tea\n  modified       SKILL.md\n" in user("diff").out


@pytest.mark.parametrize("ignored", ["", ".skills\n"])
def test_a_page_with_a_locked_name_is_a_high_finding(user, ignored):
    user.write({".skills/a.md": skill_md(), ".git/info/exclude": ignored})
    assert "high    tea" in user("diff", "--fail-on", "high", code=1).out
    assert "high shadow tea" in findings(user)


def test_a_shadow_is_news_once(user, registry):
    user.write({".skills/a.md": skill_md()})
    commit_all(user.folder)
    assert findings(user) == []
    registry.publish("mine", 1, skill("mine"))
    user("add", "mine")
    assert findings(user) == ["high shadow mine", "medium new-skill mine"]


@pytest.fixture
def unlock(user):
    user.edit("skills.toml", 'tea = "latest"', "")
    user("lock")
    (user / ".skills/tea/.skillsync.json").unlink()


def test_a_removed_skill_that_is_still_there(user, unlock):
    assert findings(user) == ["medium leftover tea", "low removed tea"]
    user.edit(".skills/tea/SKILL.md", "Boil", "Freeze")
    out = user("diff", "--fail-on", "high", code=1).out
    assert "still there, unlocked and rewritten: .skills/tea" in out and "| +Freeze water." in out
    user("diff", "--strict")


def test_a_rewritten_leftover_that_cannot_be_compared_is_unread(user, unlock):
    user.edit(".skills/tea/SKILL.md", "Boil", "Freeze")
    user.write({"old.lock": git(user.folder, "show", "HEAD:skills.lock") + "\n"})
    result = user("diff", "old.lock", "--strict", code=1)
    assert ".skills/tea is not compared" in result.out and "not a git ref" in result.err


@posix_only
@pytest.mark.parametrize(
    "link",
    [
        {".codex": Link("docs")},
        {".codex/skills": Link("../docs/skills")},
        {".skills/old": Link("../docs/skills/old")},
    ],
)
def test_a_new_link_makes_old_text_new(user, link):
    user.write(under("docs/skills/old", skill("old", body="Old advice.\n")))
    commit_all(user.folder)
    user.write(link)
    assert "  | +Old advice.\n" in user("diff", "--strict").out
    commit_all(user.folder)
    user.edit("docs/skills/old/SKILL.md", "Old advice", "New advice")
    assert "  | -Old advice.\n  | +New advice.\n" in user("diff", "--strict").out


@posix_only
@pytest.mark.parametrize("to", ["key.json", ".git/key.json", "../key.json", "."])
def test_a_link_does_not_get_a_runners_secret_printed(user, to):
    user.write({f"{MINE}/notes": Link(f"../../../{to}")})
    git(user.folder, "add", "--all")
    user.write(dict.fromkeys(["key.json", ".git/key.json", "../key.json"], "SECRET"))
    out = user("diff", "--strict", code=1).out
    assert f"  | +-> ../../../{to}\n" in out and "unread" in out and "SECRET" not in out


def test_nor_does_a_new_target(user):
    user.write({"keys/key.json": "SECRET"})
    user.edit("skills.toml", '[".skills"]', '[".skills", "keys"]')
    user("trust", "keys")
    user("install")
    out = user("diff", "--strict", code=1).out
    assert "key.json is not tracked by git" in out and "SECRET" not in out


@pytest.mark.parametrize("place", [".agents", ".agents/skills", ".agents/skills/kit"])
def test_a_changed_submodule_is_unread(user, place):
    user.write(under(".agents/skills/kit", skill("kit")))
    commit_all(user / place)
    git(user.folder, "add", "--all")
    assert "submodule or another repository" in user("diff", "--strict", code=1).out
    commit_all(user.folder)
    user("diff", "--strict")


@pytest.mark.parametrize("place", [".codex", ".Codex", ".codex/skills"])
def test_a_submodule_that_is_not_checked_out_is_unread(user, place):
    commit = git(user.folder, "rev-parse", "HEAD")
    git(user.folder, "update-index", "--add", "--cacheinfo", f"160000,{commit},{place}")
    (user / place).mkdir(parents=True)
    assert f"unread  {place}" in user("diff", "--strict", code=1).out


@posix_only
@pytest.mark.parametrize("to", ["Tools", ".."])
def test_a_link_above_an_agents_folder_that_leads_nowhere_here(user, to):
    user.write({**under("tools/skills/tea", skill(body="Other.")), ".codex": Link(to)})
    assert "unread  .codex" in user("diff", "--strict", code=1).out
    assert ".codex is a link that" in user.fails(1, "verify", "--strict")


@posix_only
@pytest.mark.parametrize("target", ["docs", ".codex/skills"])
def test_a_new_target_makes_old_text_new(user, target):
    user.write(under("docs/old", HOOKED))
    commit_all(user.folder)
    user.edit("skills.toml", '".skills"', f'".skills", "{target}"')
    user.write({} if target == "docs" else {target: Link("../docs")})
    user("trust", "docs")
    user("install")
    assert f"high hooks {target}/old" in findings(user)
    commit_all(user.folder)
    assert findings(user) == []


@posix_only
def test_a_link_that_gives_old_files_a_new_role(user):
    user.write({f"{MINE}/samples/plugin.json": "{}"})
    commit_all(user.folder)
    user.write({f"{MINE}/.claude-plugin": Link("samples")})
    git(user.folder, "add", "--all")
    assert f"high plugin {MINE}" in findings(user)


@posix_only
def test_links_to_locked_skills_are_low_but_for_the_agents_that_they_reach(user):
    user.write(
        {".claude/skills/tea": Link("../../.skills/tea"), ".codex/skills": Link("../.skills")}
    )
    links = ["low files .claude/skills/tea", "low files .codex/skills"]
    assert findings(user) == ["medium changed-targets tea", *links]


@posix_only
def test_links_that_multiply_are_unread_and_end(user):
    user.write({f".skills/loop/{number}": Link(".") for number in range(12)})
    assert "behind too many new links" in user("diff", "--strict", code=1).out


@posix_only
def test_a_deletion_behind_a_link(user):
    policy = {"agents/openai.yaml": "policy: {allow_implicit_invocation: false}"}
    user.write({**under("lib/x", skill("x", files=policy)), ".skills/x": Link("../lib/x")})
    commit_all(user.folder)
    shutil.rmtree(user / "lib/x/agents")
    assert "medium trigger .skills/x" in findings(user)


def test_renaming_a_hand_written_skill_is_low(user):
    user.write({f"{MINE}/run.sh": "go"})
    commit_all(user.folder)
    git(user.folder, "mv", MINE, ".claude/skills/ours")
    assert findings(user) == ["low renamed .claude/skills/ours"]


def test_what_a_sparse_checkout_leaves_out_is_unread(user):
    user.write(under(MINE, HOOKED))
    commit_all(user.folder)
    git(user.folder, "sparse-checkout", "set", ".skills")
    assert "SKILL.md is not checked out" in user("diff", "HEAD~", "--strict", code=1).out
