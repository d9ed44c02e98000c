"""Each agent's marketplace and manifest, and what a list of skills means."""

import json

import pytest

from skillsync.errors import ContentError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.path.client import PathClient
from skillsync.sources.path.spec import path_source
from skillsync.sources.plugins import find_remote_plugins, locate_plugin, plugin_skills
from skillsync.sources.source import Request
from tests.support.forgery import pass_off_as_member
from tests.support.skills import skills_at, under

CLAUDE, CODEX = ".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json"
COPILOT, CURSOR = ".github/plugin/marketplace.json", ".cursor-plugin/marketplace.json"
SKILLS = skills_at("skills/pie", "skills/tea", "more/jam", "p/skills/nut", "p/extra/fig")
BASE = Request(path_source("kit"))


def market(file=CLAUDE, source="./", name="kit", **entry):
    return {file: json.dumps({"plugins": [{"name": name, "source": source, **entry}]})}


def manifest(folder, **fields):
    return {f"{folder}/plugin.json": json.dumps({"name": "kit", **fields})}


@pytest.fixture
def client_of(user):
    def write(files):
        user.write(under("kit", SKILLS | files))
        return PathClient(user.folder, Settings.from_environment(), Reporter())

    return write


@pytest.mark.parametrize(
    ("files", "members"),
    [
        (market(skills=["./skills/tea"]), "tea"),
        (market(source=".", skills="skills/tea/", strict=True), "tea"),
        (market(skills=["./skills/tea", "./absent"]), "tea"),
        (market(skills=["./skills/tea"]) | manifest(".claude-plugin", skills="./more"), "tea"),
        (market(skills=["./skills/", "./more"], strict=False), "jam pie tea"),
        (market(skills=["./"], strict=False), "pie tea"),
        (market(skills=["./absent"], strict=False), "pie tea"),
        (market(skills=[]), "pie tea"),
        (market(source="./p", skills=["./extra/fig"], strict=False), "fig nut"),
        (market(CODEX, {"source": "local", "path": "./p"}), "nut"),
        (market(CODEX, {"source": "url", "url": "./"}), "pie tea"),
        (market(CODEX, "./p") | manifest("p/.codex-plugin", skills="./extra/"), "fig nut"),
        (market(COPILOT, "p") | manifest("p/.github/plugin", skills=["extra"]), "fig nut"),
        (market(COPILOT, skills=["./more/jam"]), "jam"),
        (market(".plugin/marketplace.json", "p"), "nut"),
        (market("marketplace.json", "p"), "nut"),
        (market(CURSOR, "p"), "nut"),
        (market(CURSOR, {"path": "p"}), "nut"),
        (market(CURSOR, "p") | manifest("p/.cursor-plugin", skills="extra/*/SKILL.md"), "fig"),
        (market(source="./p") | manifest("p/.cursor-plugin", skills="extra"), "nut"),
        (market(name="other") | market(CODEX, "./p"), "nut"),
        (market() | market(CODEX, "./p"), "pie tea"),
        (manifest(".codex-plugin", skills="./more"), "jam pie tea"),
        (manifest(".cursor-plugin") | {"marketplace.json": "[]"}, "pie tea"),
    ],
)
def test_which_skills_a_plugin_has(client_of, files, members):
    client = client_of(files)
    found = plugin_skills(client, BASE, locate_plugin(client, BASE, "kit"))
    assert sorted(member.name for member in found.members) == members.split()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ({"source": "local", "path": "../outside"}, "leads outside"),
        ({"source": "local"}, "has no `path`"),
        ({"source": "url", "url": "./", "path": "/etc"}, "leads outside"),
        ({"source": "url", "url": "./../outside"}, "leads outside"),
        ({"source": "url", "url": "./", "ref": "v1"}, "not a git URL"),
    ],
)
def test_a_path_in_an_object_stays_inside_the_marketplace(client_of, source, message):
    with pytest.raises(ContentError, match=f"{CODEX}.*{message}"):
        locate_plugin(client_of(market(CODEX, source)), BASE, "kit")


def test_the_plugins_in_other_repositories_are_found_in_every_marketplace(client_of):
    files = market(source={"source": "github", "repo": "acme/a"}, name="a", description="First.")
    files |= market(CURSOR, "https://git.example.com/b.git", "b") | market(CODEX, "./p")
    files |= market(COPILOT, {"source": "npm"}, "c")
    descriptions, [fault] = find_remote_plugins(client_of(files), BASE)
    assert descriptions == {"a": "First.", "b": ""} and "npm package" in fault


def test_a_skill_that_an_old_lock_took_beside_the_list_is_proved_until_an_update(user, repo):
    repo.commit(SKILLS | market(skills=["./skills/tea"]))
    user("add", "acme/skills", "--plugin", "kit")
    user("add", "acme/skills", "--skill", "pie")
    pass_off_as_member(user, "pie", "kit")
    user("install", "--locked")
    user("verify", "--remote")
    assert "- pie" in user("update").out and user.folders == ["tea"]
