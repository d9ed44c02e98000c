"""A user-wide target is where its agents look on this machine, and the files do not say where."""

import json
import shutil

import pytest

from skillsync import load_locked_skills
from skillsync.settings import Settings
from skillsync.workspace.agents import find_moves, folders_for
from tests.support.skills import read_files, skill, skills_at, write_files

CLAUDE, SHARED = "~/.claude/skills", "~/.agents/skills"


@pytest.fixture
def own(home):
    """The folder of the user's own manifest."""
    write_files(home / "kit", skills_at("tea", "pie"))
    return Settings.from_environment().global_folder


@pytest.mark.parametrize(
    ("variable", "value", "target", "folders"),
    [
        ("CLAUDE_CONFIG_DIR", "{home}/work/", CLAUDE, ["~/work/skills"]),
        ("CLAUDE_CONFIG_DIR", "{home}", CLAUDE, ["~/skills"]),
        ("CLAUDE_CONFIG_DIR", "{home}/.claude", CLAUDE, [CLAUDE]),
        ("CLAUDE_CONFIG_DIR", "", CLAUDE, [CLAUDE]),
        ("CLAUDE_CONFIG_DIR", "{home}/x", SHARED, [SHARED]),
        ("CODEX_HOME", "{home}/x", SHARED, [SHARED]),
        ("CODEX_HOME", "{home}/x", "~/.codex/skills", ["~/x/skills"]),
        ("GEMINI_CLI_HOME", "{home}/x", SHARED, [SHARED, "~/x/.agents/skills"]),
        ("GEMINI_CLI_HOME", "{home}", SHARED, [SHARED]),
        ("GEMINI_CLI_HOME", "{home}/x", "~/.gemini/config/skills", ["~/.gemini/config/skills"]),
        ("COPILOT_HOME", "{home}/x", SHARED, [SHARED, "~/x/skills"]),
        ("COPILOT_HOME", "{home}/.copilot", SHARED, [SHARED]),
        ("XDG_CONFIG_HOME", "{home}/x", "~/.config/goose/skills", ["~/x/goose/skills"]),
        ("XDG_CONFIG_HOME", "{home}/x", "~/.config/mine/skills", ["~/.config/mine/skills"]),
        ("VIBE_HOME", "{home}/x", "~/.vibe/skills", ["~/x/skills"]),
    ],
)
def test_the_folders_that_a_target_stands_for(home, variable, value, target, folders):
    assert folders_for(target, find_moves({variable: value.format(home=home)})) == folders


def test_every_command_agrees_on_a_home_outside_the_users(user, home, own, tmp_path, monkeypatch):
    moved = tmp_path / "claude/skills"
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(moved.parent))
    said = user("add", "-g", "~/kit/tea", "--agent", "claude-code").out
    assert f"Added 1 skill to {moved.as_posix()}." in said
    user("add", "-g", "~/kit/pie", "--target", moved)
    assert read_files(moved / "tea") == read_files(home / "kit/tea")
    assert not (home / ".claude").exists()
    for file in ("skills.toml", "skills.lock"):
        assert "claude/skills" not in (own / file).read_text().replace(CLAUDE, "")

    assert f"locked  {moved.as_posix()}/tea" in user("list", "-g").out
    [match] = user("match", "-g", "tea", "--json").json["matches"]
    assert str(moved / "tea") in match["skill"]["path"]
    assert user("verify", "-g", "--strict").err == ""
    shutil.rmtree(tmp_path / "cache")
    assert len(load_locked_skills(own)) == 2
    write_files(moved / "tea", skill(body="Edited."))
    assert f"{moved.as_posix()}/tea" in user("verify", "-g", code=1).err
    user("remove", "-g", "pie")
    assert not (moved / "pie").exists()


def test_a_shared_target_reaches_each_agent_that_moved(user, home, own, monkeypatch):
    monkeypatch.setenv("GEMINI_CLI_HOME", str(home / "g"))
    monkeypatch.setenv("COPILOT_HOME", str(home / "c"))
    user("add", "-g", "~/kit/tea")
    copies = [home / folder / "skills/tea" for folder in (".claude", ".agents", "g/.agents", "c")]
    assert all(copy.is_dir() for copy in copies)
    user("remove", "-g", "tea")
    assert not any(copy.exists() for copy in copies)


def test_copies_in_the_old_place_stay_and_are_named(user, home, own, monkeypatch):
    user("add", "-g", "~/kit", "--skill", "tea", "pie", "--agent", "claude-code")
    files = {file: file.read_bytes() for file in own.glob("skills.*")}
    with monkeypatch.context() as moved:
        moved.setenv("CLAUDE_CONFIG_DIR", str(home / "work"))
        said = user("install", "-g", "--locked").err
        assert f"CLAUDE_CONFIG_DIR moves {CLAUDE} to ~/work/skills" in said
        assert {file: file.read_bytes() for file in own.glob("skills.*")} == files != {}
        assert user("install", "-g").err == ""
        assert "no longer updates" in user("verify", "-g").err

        write_files(home / "kit/tea", skill(description="Brews green tea."))
        assert f"no longer updates {CLAUDE}/tea;" in user("update", "-g").err
        assert f"no longer updates {CLAUDE}/pie;" in user("remove", "-g", "pie").err
        [best, *_] = user("match", "-g", "tea", "--json").json["matches"]
        assert best["skill"]["description"] == "Brews green tea."
    user("install", "-g")
    assert read_files(home / ".claude/skills/tea") == skill(description="Brews green tea.")
    assert not (home / ".claude/skills/pie").exists()


@pytest.mark.parametrize("value", ["work", "~/work"])
def test_a_relative_home_stops_only_the_targets_that_need_it(user, own, monkeypatch, value):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", value)
    assert "CLAUDE_CONFIG_DIR is not an absolute path" in user.fails(2, "add", "-g", "~/kit/tea")
    user("add", "-g", "~/kit/tea", "--agent", "codex")
    user("add", "~/kit/tea", "--agent", "claude-code")
    assert (user / ".claude/skills/tea").is_dir()


def test_antigravity_has_a_user_wide_folder_of_its_own(user, home, own):
    user("add", "-g", "~/kit/tea", "--agent", "antigravity")
    assert (home / ".gemini/config/skills/tea").is_dir()


def test_import_adopts_a_copy_in_a_moved_home_under_its_usual_name(user, home, own, monkeypatch):
    monkeypatch.setenv("VIBE_HOME", str(home / "vibe"))
    entry = {"source": str(home / "kit/tea"), "sourceType": "local"}
    lock = json.dumps({"version": 3, "skills": {"tea": entry}})
    write_files(home, {".agents/.skill-lock.json": lock})
    shutil.copytree(home / "kit/tea", home / "vibe/skills/tea")
    user("import", "-g")
    assert '"~/.vibe/skills"' in (own / "skills.toml").read_text()
    assert (home / "vibe/skills/tea/.skillsync.json").exists()
