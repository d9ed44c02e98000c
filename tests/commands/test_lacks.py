"""What commands say that a skill lacks, when they say it, and that their remedies work."""

import re
import shlex

import pytest

from tests.support.skills import Link, posix_only, skill, skills_at, under, zipped

CALLS_PIE = "Run a `/pie` session.\n"
LACKS = "needs a skill that is not installed beside it"


def kit(top="kit", body=CALLS_PIE):
    return {**skills_at(f"{top}/tea", body=body), **skills_at(f"{top}/pie")}


def warnings(result):
    return re.findall(r"(?m)^warning: (.*)", result.err)


def commands(result):
    return re.findall(r"(?m)^note: to get .*, run `skillsync (.*)`$", result.err)


def follow(user, result):
    """Run each suggested command. That must leave nothing lacking."""
    assert commands(result), result
    for command in commands(result):
        assert "needs" not in user(*shlex.split(command)).err
    assert "needs" not in user("validate").err


def test_one_command_brings_siblings_of_siblings_at_the_same_ref(user, repo):
    files = {
        **skills_at("skills/drinks/tea", body=CALLS_PIE + "Use /jam-jar, and then run `/deploy`."),
        **skills_at("skills/food/pie", body="Use the `oven` skill, then run /tea."),
        **under("far/away/jar", skill("jam-jar")),
        **skills_at("skills/food/oven"),
    }
    repo.commit(files)
    repo.git("tag", "v1")
    added = user("add", "acme/skills", "--skill", "skills/drinks/tea", "--ref", "v1")
    assert warnings(added) == ["tea: needs skills that are not installed beside it: jam-jar, pie"]
    skills = "--skill far/away/jar --skill skills/food/oven --skill skills/food/pie"
    assert commands(added) == [f"add acme/skills {skills} --ref v1"]

    validated = user("validate")
    assert warnings(validated)[0].endswith("beside it: jam-jar, pie")
    assert "--skill skills/food/pie --ref v1" in commands(validated)[0]
    follow(user, added)
    assert user.folders == ["jam-jar", "oven", "pie", "tea"]


def test_the_command_that_search_prints_brings_the_siblings(user, repo):
    repo.commit({**kit(), **skills_at("kit/pie", body="Use kit:jam."), **skills_at("more/jam")})
    found = user("search", "tea", "--source", "acme/skills", "--top-k", "1").out.splitlines()
    assert found[1] == "  needs jam, pie"
    assert warnings(user(*shlex.split(found[2])[1:])) == []
    assert user.folders == ["jam", "pie", "tea"]
    assert "needs" not in user("search", "tea", "--source", "acme/skills").out


def test_an_update_speaks_only_of_a_new_need_and_looking_costs_no_fetch(user, repo, teammate):
    others = skills_at("kit/pie", "kit/jam", "plain")
    repo.commit({**others, **skills_at("kit/tea", body="Then /pie. Write to /out.")})
    plain = teammate.count_fetches("add", "acme/skills/plain")
    assert user.count_fetches("add", "acme/skills/kit/tea", "acme/skills/kit/pie") == plain
    assert warnings(user("remove", "pie")) == [f"tea: {LACKS}: pie"]

    repo.commit({**others, **skills_at("kit/tea", body="Then /pie. More.")})
    assert warnings(user("update")) == []
    repo.commit({**others, **skills_at("kit/tea", body="Then /pie. Use kit:jam.")})
    assert warnings(user("update")) == [f"tea: {LACKS}: jam"]
    assert warnings(user("install")) == []


def test_a_call_is_met_under_any_key_and_a_link_only_by_the_folder(user):
    user.write({**kit(), **skills_at("kit/jam", body="[Pie](../pie/SKILL.md)")})
    user("add", "./kit/pie", "--name", "tart")
    assert warnings(user("add", "./kit/tea")) == []
    added = user("add", "./kit/jam")
    assert warnings(added) == [f"jam: {LACKS}: pie"]
    assert "a link does not find it as tart" in added.err
    user(*shlex.split(commands(added)[0]))
    assert user.folders == ["jam", "pie", "tart", "tea"]


@pytest.mark.parametrize(
    ("arguments", "command"),
    [
        ("./kit/tea --target other", "add ./kit/pie --target other"),
        ("./kit/tea --editable", "add ./kit/pie --editable"),
        ("./kit.zip --skill tea", "add ./kit.zip/in/pie"),
        ("./linked/tea", "add ./linked/pie --name pie"),
        ("./named/tea", "add ./named/folder"),
        ("./kit --follow --skill tea", "add ./kit --follow --skill pie"),
        ("./kit --follow --exclude pie", "add ./kit --follow --skill pie"),
        ("./kit --follow --exclude 'p*'", "add ./kit/pie"),
        ("./plug --plugin plug --skill tea", "add ./plug --plugin plug --skill pie"),
    ],
)
def test_the_command_fits_how_the_skill_was_added(user, arguments, command):
    user.write(
        {
            "skills.toml": "[skills]\n",
            **kit(),
            "kit.zip": zipped({**kit("in"), "LICENSE": b""}),
            **skills_at("linked/tea", body="[Pie](../pie/SKILL.md)"),
            **under("linked/pie", skill("apple-pie")),
            **skills_at("named/tea", body=CALLS_PIE),
            **under("named/folder", skill("pie")),
            **kit("plug/skills"),
            "plug/plugin.json": '{"name": "plug"}',
        }
    )
    added = user("add", *shlex.split(arguments))
    assert commands(added) == [command]
    follow(user, added)


def test_the_command_works_user_wide(user):
    user.write(kit())
    user("init", "-g")
    [command] = commands(user("add", "-g", "./kit/tea", "--agent", "claude-code"))
    assert command == "add -g ./kit/pie --target '~/.claude/skills'"
    user(*shlex.split(command))
    assert warnings(user("validate", "-g")) == []


def test_a_sibling_in_another_target_gains_this_one(user):
    user.write({**kit(), "skills.toml": "[skills]\n"})
    user("add", "./kit/pie", "--target", "other")
    added = user("add", "./kit/tea")
    assert commands(added) == ["add pie --target .skills"]
    follow(user, added)


@pytest.mark.parametrize(
    ("verb", "follows", "command"),
    [
        ("disable", [], "enable pie"),
        ("remove", [], "add ./kit/pie"),
        ("remove", ["--follow"], "add ./kit --follow --skill pie"),
    ],
)
def test_taking_a_sibling_away_warns_once(user, verb, follows, command):
    user.write({**kit(), **skills_at("kit/jam"), **skills_at(".skills/mine", body=CALLS_PIE)})
    assert warnings(user("add", "./kit", "--all", *follows)) == []
    result = user(verb, "pie")
    assert (warnings(result), commands(result)) == ([f"mine, tea: each {LACKS}: pie"], [command])
    assert warnings(user(verb, "jam")) == []
    follow(user, result)


def test_what_cannot_be_vendored_is_named(user):
    body = (
        "Read [this](../../references/list.md) and `../shared/a.txt`, but not ../../src/app.py.\n"
        "Run `/kit:brew`, use the `taster` agent, and start ${CLAUDE_PLUGIN_ROOT}/bin/go.\n"
    )
    parts = ["references/list.md", "skills/shared/a.txt", "commands/brew.md", "agents/taster.md"]
    files = dict.fromkeys([*parts, ".mcp.json", ".claude-plugin/plugin.json"], "{}")
    user.write(under("kit", {**files, **skills_at("skills/tea", body=body)}))
    for result in user("add", "./kit/skills/tea"), user("validate"):
        assert [line.rpartition(": ")[2] for line in warnings(result)] == [
            "../../references/list.md, ../shared/a.txt",
            "brew",
            "taster",
            "${CLAUDE_PLUGIN_ROOT}",
        ]
        assert "the plugin kit also has MCP servers, agents, commands" in result.err
    assert warnings(user("validate", "--path", "kit/skills")) == []


@posix_only
def test_odd_paths_stay_text(user):
    body = f"[a](../-p%20$x) [a](../-p%20ie/SKILL.md) [b](../%0a/c) [d](../{'d' * 400}/e)"
    user.write({**skills_at("k $(it)/tea", body=body), **under("k $(it)/-p ie", skill("pie"))})
    added = user("add", "./k $(it)/tea")
    assert warnings(added) == [f"tea: {LACKS}: -p ie"]
    assert shlex.split(commands(added)[0]) == ["add", "./k $(it)/-p ie", "--name=-p ie"]


def test_a_followed_plugin_names_its_other_parts_once(user):
    files = {"plugin.json": '{"name": "kit"}', "commands/a.md": "", **skills_at("skills/tea")}
    user.write(under("kit", files))
    assert user("add", "./kit", "--plugin", "kit").err.count("commands") == 1
    assert "commands" not in user("update").err


def test_many_skills_make_few_lines(user):
    for number in range(12):
        user.write(skills_at(f"kit/s{number}", body=f"[a](../../{number // 2}.md)"))
    lines = warnings(user("add", "./kit", "--all"))
    assert lines[0].startswith("s0, s1: each needs a file")
    assert lines[5:] == ["more is missing for 2 skills: s8, s9; `skillsync validate` says what"]


@posix_only
def test_validate_reads_hand_written_and_linked_skills(user):
    user.write(
        {
            **skills_at(".skills/mine", body="Run /pie, use the `jam` skill, and run /compact."),
            **skills_at("src/jam", body="[a](../shared/a.md) [b](../shared/b.md)"),
            "src/shared/a.md": "",
            ".skills/jam": Link("../src/jam"),
        }
    )
    found = [issue["message"] for issue in user("validate", "--strict", "--json").json["warnings"]]
    assert [message.rpartition(": ")[2] for message in found] == ["../shared/b.md", "pie"]


@pytest.mark.parametrize("follows", [[], ["--follow"]])
def test_with_nothing_cached_validate_asks_for_a_sibling_by_name(user, repo, empty_cache, follows):
    repo.commit({**skills_at("a/tea", body=CALLS_PIE + "Run /deploy."), **skills_at("b/c/pie")})
    user("add", "acme/skills", "--skill", "tea", *follows)
    empty_cache()
    result = user("validate")
    assert "to get pie, if that source has it" in result.err
    wrong, right = map(shlex.split, commands(result))
    assert (wrong[-1], right) == ("deploy", ["add", "acme/skills", *follows, "--skill", "pie"])
    user(*right)
    assert user.folders == ["pie", "tea"]
