"""A look before installing: `add --list`, `info`, the picker and completion."""

import os

import pytest

from tests.support.skills import Script, posix_only, skill, skills_at, under
from tests.support.terminal import Terminal

TEA = skill(
    files={"LICENSE.txt": b"MIT License\n", "run.sh": Script(b"#!/bin/sh\n"), "a.bin": b"\0" * 9},
    extra="license: MIT\n",
)


@pytest.fixture(autouse=True)
def upstream(repo):
    return repo.commit({**under("skills/tea", TEA), **skills_at("skills/pie", "skills/jam")})


def test_list_gives_names_and_descriptions_and_writes_nothing(user):
    listed = "jam  About jam.\npie  About pie.\ntea  Brews tea.\n"
    assert user.leaves_alone("add", "acme/skills", "--list").out == listed
    assert user.leaves_alone("info", "acme/skills").out == listed
    assert user("add", "acme/skills", "-l", "-s", "t*").out == "tea  Brews tea.\n"
    assert user("info", "acme/skills", "--json").json["count"] == 3


def test_list_tells_namesakes_apart_shows_the_broken_and_keeps_text_as_text(user):
    loud = skill("loud", description='"a\\e[2J\\nb"')
    user.write({**skills_at("kit/a/tea", "kit/b/tea"), **under("kit/loud", loud)})
    user.write({"kit/bad/SKILL.md": "todo"})
    lines = user("add", "./kit", "--list").out.splitlines()
    assert [line.split()[0] for line in lines] == ["a/tea", "b/tea", "bad", "loud"]
    assert "does not start with front matter" in lines[2]
    assert "\x1b" not in lines[3]


def test_list_takes_a_pattern_of_registry_ids(user, registry):
    for name in ("finance-a", "other"):
        registry.publish(name, 1, skill(name))
    assert user.leaves_alone("add", "finance-*", "--list").out == "finance-a  Brews tea.\n"


def test_info_shows_a_skill_that_is_not_installed(user, upstream):
    shown = user.leaves_alone("info", "acme/skills", "--skill", "tea").out
    for fact in ("Brews tea.", upstream, "MIT (LICENSE.txt)", "run.sh (executable)", "new script"):
        assert fact in shown
    data = user("info", "acme/skills@tea", "--json").json
    assert (data["locked"], data["license"], data["pin"]["revision"]) == (False, "MIT", upstream)
    assert {x["path"]: x["size"] for x in data["files"]} == {p: len(x) for p, x in TEA.items()}


def test_info_prints_one_file(user):
    assert user("info", "acme/skills@tea", "--file", "SKILL.md").out == TEA["SKILL.md"].decode()
    assert "is not text" in user.fails(2, "info", "acme/skills@tea", "--file", "a.bin")
    assert "no file" in user.fails(4, "info", "acme/skills@tea", "--file", "../pie/SKILL.md")
    assert "--skill" in user.fails(2, "info", "acme/skills", "--file", "SKILL.md")


def test_a_declared_skill_is_shown_at_its_pin_with_its_patch(user, repo, upstream):
    user("add", "acme/skills@tea", "--name", "brew")
    user.edit(".skills/brew/SKILL.md", "Boil", "Heat")
    user("patch", "brew")
    newer = repo.commit(under("skills/tea", skill(body="Steep.\n")))
    data = user.leaves_alone("info", "brew", "--json").json
    assert (data["name"], data["locked"], data["pin"]["revision"]) == ("brew", True, upstream)
    assert "Heat water." in user("info", "brew", "--file", "SKILL.md").out
    assert user("info", "brew@main", "--json").json["pin"]["revision"] == newer


def test_a_skill_of_a_second_registry_is_asked_there(user, registry):
    registry.publish("tea", 1, skill())
    user("init")
    user("add", "projects/other/locations/us-east5/skills/tea")
    assert "/locations/us-east5/" in user("info", "tea", "--json").json["skillName"]


@posix_only
def test_the_picker_searches_descriptions_and_takes_several(user):
    with Terminal(user, "add", "acme/skills") as terminal:
        terminal.read_until(lambda: "Brews tea." in terminal.screen)
        terminal.type(" brews ")  # the first row, then the one that the search leaves
        assert terminal.finish() == 0
    assert user.folders == ["jam", "tea"]


@posix_only
def test_the_picker_puts_a_name_first_and_offers_nothing_for_no_match(user):
    user.write({**skills_at("kit/tea", "kit/iced-tea"), **under("kit/cup", skill("cup"))})
    user.write({"kit/bad/SKILL.md": "todo"})
    with Terminal(user, "add", "./kit") as terminal:
        terminal.read_until(lambda: "1 broken" in terminal.screen)
        terminal.type("teaz \x7f ")
        assert terminal.finish() == 0
    assert user.folders == ["tea"]


@posix_only
def test_giving_up_in_the_picker_writes_nothing(user):
    with Terminal(user, "add", "acme/skills") as terminal:
        terminal.read_until(lambda: "Brews tea." in terminal.screen)
        terminal.type("\x03")
        assert terminal.finish() == 130
        assert terminal.echoes
    assert list(user.folder.iterdir()) == []


def test_the_pickers_library_is_not_loaded_otherwise(user):
    variables = {**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}
    _, imports = user.spawn("add", "acme/skills", "--all", env=variables).communicate()
    assert "skillsync.commands.add" in imports
    assert "prompt_toolkit" not in imports


def complete(user, line):
    variables = {
        **os.environ,
        "_SKILLSYNC_COMPLETE": "complete_bash",
        "COMP_WORDS": f"skillsync {line}",
        "COMP_CWORD": str(len(line.split(" "))),
    }
    out, err = user.spawn(env=variables).communicate()
    assert err == ""
    return out.split()


def test_the_shell_completes_commands_skills_and_agents(user, monkeypatch):
    monkeypatch.setenv("SKILLSYNC_GLOBAL_DIR", "~/own")
    assert complete(user, "remove ") == []
    user("add", "acme/skills", "-s", "tea", "pie")
    user("add", "acme/skills@jam", "--name", "$(jam)")
    user("add", "-g", "acme/skills@jam")
    assert complete(user, "in") == ["install", "info", "init"]
    assert complete(user, "update ") == ["pie", "tea"]
    for command in ("patch", "install", "rollback", "disable", "enable", "deny"):
        assert complete(user, f"{command} t") == ["tea"]
    assert complete(user, "remove -g ") == ["jam"]
    assert complete(user, "add x/y --agent cla") == ["claude-code"]
