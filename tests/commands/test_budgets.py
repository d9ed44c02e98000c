"""Each agent's budget for its list of skills. `make agents` holds the figures to the agents."""

import shutil
from pathlib import Path

import pytest

from skillsync.content.frontmatter import parse_front_matter
from skillsync.workspace.budgets import BUDGETS, FoundSkill, measure
from tests.support.skills import posix_only, skill, skill_md, under, write_files
from tests.support.user import User

CLAUDE, CODEX, GEMINI, _, COPILOT = BUDGETS
PAST = "past Copilot's budget"


def found(folder="tea", **front):
    return FoundSkill(Path(folder), parse_front_matter(skill_md(**front)))


def large(*names, length=1000):
    files = {}
    for name in names:
        files |= under(name, skill(name, description="x" * length))
    return files


@pytest.fixture
def small_budget(monkeypatch):
    """Copilot has room for two large skills."""
    monkeypatch.setenv("SKILL_CHAR_BUDGET", "2500")


@pytest.mark.parametrize(
    ("front", "claude", "codex", "copilot"),
    [
        ({}, 18, 8, 107),
        ({"description": "a<b&"}, 15, 8, 108),
        ({"description": "é电😀"}, 13, 8, 101),
        ({"description": "x" * 2000}, 1544, 8, 0),
        ({"name": "green-tea"}, 30, 10, 113),
        ({"extra": "when_to_use: Now.\n"}, 25, 8, 107),
        ({"extra": "disable-model-invocation: true\n"}, 0, 8, 0),
        ({"extra": "disable-model-invocation: false\n"}, 18, 8, 107),
        ({"extra": "paths: '*.py'\n"}, 0, 8, 107),
    ],
)
def test_what_a_skill_costs(front, claude, codex, copilot):
    uses = [measure(budget, [found(**front)], {}) for budget in (CLAUDE, CODEX, COPILOT)]
    assert [use.used - use.budget.bundled for use in uses] == [claude, codex, copilot]


def test_only_codex_lists_two_copies_of_a_skill():
    copies = [found("a/tea"), found("b/tea")]
    assert [len(measure(budget, copies, {}).costs) for budget in BUDGETS] == [1, 2, 1, 1, 1]


@pytest.mark.parametrize(
    ("value", "limit"), [("900", 900), ("", 15_000), ("0", 15_000), ("-1", 15_000), ("x", 15_000)]
)
def test_the_agents_own_variable_sets_its_limit(value, limit):
    assert measure(COPILOT, [], {"SKILL_CHAR_BUDGET": value}).limit == limit
    assert measure(GEMINI, [], {"SKILL_CHAR_BUDGET": value}).limit is None


def test_only_the_crossing_is_warned_of(user, small_budget, tmp_path):
    user.write(under("kit", large("a", "c", "d") | large("b", length=1010)))
    assert PAST not in user("add", "./kit", "--skill", "a", "b", "--agent", "codex").err
    for options in [], ["--editable"]:
        said = user("add", "./kit/c", "--dry-run", *options).err
        assert f"would be {PAST}, at 3,295 of" in said
    said = user("add", "./kit/c").err
    assert f"{PAST}, at 3,295 of 2,500 characters" in said
    assert "the largest are b (1,105), a (1,095), c (1,095)" in said
    assert PAST not in user("add", "./kit/d").err

    shutil.rmtree(user / ".agents")
    shutil.copytree(user.folder, tmp_path / "clone")
    assert PAST not in user("install").err
    assert PAST not in User(tmp_path / "clone")("install").err

    assert PAST not in user("disable", "c", "d").err
    assert PAST in user("enable", "c").err


def test_a_longer_description_or_a_new_target_can_cross(user, small_budget):
    user.write(under("kit", large("a", "b") | large("c", length=20)))
    user("add", "./kit", "--all", "--agent", "codex")
    user.write(under("kit", large("c")))
    assert PAST in user("update", "--dry-run").err
    assert PAST in user("update").err

    shutil.rmtree(user / ".agents")
    user.edit("skills.toml", ".agents/skills", ".skills")
    assert PAST not in user("install").err
    user.edit("skills.toml", '".skills"', '".skills", ".github/skills"')
    assert PAST in user("install").err


@posix_only
def test_hand_written_user_wide_and_editable_skills_count(user, home, small_budget):
    write_files(home / ".agents/skills", large("mine"))
    user.write(under(".claude/skills", large("ours")) | under("kit", large("live")))
    assert PAST in user("add", "./kit/live", "--editable", "--agent", "codex").err

    user.write(under("kit", large("live", length=20)))
    by_agent = {use.pop("agent"): use for use in user("list", "--json").json["budgets"]}
    expected = {"used": 2314, "limit": 2500, "unit": "characters", "over": False}
    assert by_agent["Copilot"] == expected
    assert by_agent["Gemini CLI"]["limit"] is None
    assert "  Copilot      2,314 of 2,500 characters\n" in user("list").out


def test_a_folder_that_no_agent_reads_has_no_budget(user, small_budget):
    user.write(under("kit", large("a", "b", "c")))
    assert "budget" not in user("add", "./kit", "--all").err
    assert user("list", "--json").json["budgets"] == []
