"""Every command in a message can be pasted into a shell, whatever a name or a path holds."""

import ast
import os
import re
import shlex
import subprocess
import tomllib

import pytest

from skillsync import ContentError, load_locked_skills
from tests.support.git import Repository
from tests.support.skills import ROOT, posix_only, skill, skills_at, under
from tests.support.user import SKILLSYNC

pytestmark = posix_only

NAMES = ["pdf$(touch X)", "it's mine; touch X", "-f"]


def command_in(message, start):
    return re.search(f"`({start}[^`]*)`", message)[1]


def run_in_sh(user, script):
    done = subprocess.run(
        ["sh", "-c", script], cwd=user.folder, capture_output=True, text=True, timeout=60
    )
    assert not os.path.lexists(user / "X")
    return done


def paste(user, message, start):
    """Run the suggested command for real."""
    program = f'skillsync() {{ {shlex.join(SKILLSYNC)} "$@"; }}'
    done = run_in_sh(user, f"{program}\n{command_in(message, start)}")
    assert done.returncode == 0, done
    return done.stdout + done.stderr


def words(user, message, start):
    """The arguments that a shell makes of the suggested command."""
    done = run_in_sh(user, f"printf '%s\\n' {command_in(message, start)}")
    return done.stdout.splitlines()


def declare(user, name):
    user.write({"skills.toml": f'[skills]\n"{name}" = {{ git = "acme/skills", path = "tea" }}\n'})
    user("install")


@pytest.mark.parametrize("name", NAMES)
def test_from_an_edit_through_a_rebase(user, repo, name):
    repo.commit(skills_at("tea", body="Old.\n"))
    declare(user, name)
    user.edit(f".skills/{name}/SKILL.md", "Old.", "Ours.")
    repo.commit(skills_at("tea", body="Theirs.\n"))
    paste(user, user.fails(1, "update"), "skillsync patch")
    started = paste(user, user.fails(1, "update"), "skillsync patch")
    unfinished = user.fails(1, "patch", "--rebase", "--", name)
    assert command_in(unfinished, "skillsync patch") == command_in(started, "skillsync patch")
    [file] = user.folder.glob(".skillsync-rebase/*/SKILL.md")
    file.write_bytes(skill(body="Both.\n")["SKILL.md"])
    paste(user, started, "skillsync patch")
    assert user.installed(name) == skill(body="Both.\n")


@pytest.mark.parametrize("name", NAMES)
def test_the_other_hints_about_a_skill(user, repo, empty_cache, name):
    repo.commit(skills_at("tea"))
    declare(user, name)
    assert words(user, user.fails(2, "patch", "--rebase", "--", name), "skillsync")[-1] == name
    assert name in words(user, user.fails(2, "patch", "--continue", "--", name), "skillsync")
    user.write({f".skills/{name}/notes.md": "Ours."})
    empty_cache()
    with pytest.raises(ContentError) as told:
        load_locked_skills(user.folder)
    assert words(user, told.value.hint, "skillsync patch")[-1] == name


def test_a_name_with_two_meanings_gets_its_prefix(user, repo):
    repo.commit(skills_at("tea", "pie"))
    user("add", "acme/skills", "--follow", "--name", "tea")
    paste(user, user.fails(2, "patch", "tea", "--rebase"), "skillsync update")


def test_your_own_skills(user, repo, home):
    repo.commit(skills_at("tea"))
    user("add", "-g", "acme/skills/tea", "--name=-f $(touch X)", "--agent", "claude-code")
    (home / ".claude/skills/-f $(touch X)/notes.md").write_text("Ours.")
    error = user.fails(1, "remove", "-g", "--", "-f $(touch X)")
    assert "notes.md" in error
    repo.commit(skills_at("tea", body="New.\n"))
    paste(user, user.fails(1, "update", "-g"), "skillsync patch")
    user("update", "-g")


@pytest.mark.parametrize("folder", NAMES)
def test_a_folder_that_was_written_as_an_id(user, folder):
    user.write(under(folder, skill()))
    paste(user, user.fails(2, "add", "--", folder), "skillsync add")
    assert user.folders == ["tea"]


@pytest.mark.parametrize("name", NAMES)
def test_a_skill_that_was_written_as_a_path(user, repo, name):
    repo.commit(under(f"skills/{name}", skill()))
    paste(user, user.fails(4, "add", f"acme/skills/{name}"), "skillsync add")
    assert user.folders == ["tea"]


@pytest.mark.parametrize(
    ("argument", "last"),
    [
        ("a b$(touch X)", "a b$(touch X)"),
        ("a;touch X@market", "a;touch X"),
        ("own\\a b/$(touch X)", "./own/a b/$(touch X)"),
    ],
)
def test_an_argument_is_repeated_as_one_word(user, argument, last):
    assert words(user, user.fails(2, "add", argument), "skillsync add")[-1] == last


def test_a_line_for_the_manifest_is_toml(user, repo, tmp_path):
    repo.commit(under("my tea", skill("café")))
    collections = 'a = { git = "acme/skills" }\nb = { git = "acme/other" }'
    Repository(tmp_path / "github/acme/other").commit(under("my tea", skill("café", body="B")))
    user.write({"skills.toml": f"[collections]\n{collections}\n"})
    line = user.fails(2, "install").partition("[skills] ")[2].splitlines()[0]
    assert tomllib.loads(line) == {"my tea": {"collection": "a"}}


def test_no_message_puts_a_value_into_a_command_by_itself():
    """Those go through `command_line`. A constant, and the name of a subcommand, are our own."""
    found = []
    for file in ROOT.glob("skillsync/**/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.JoinedStr):
                text = re.sub(r"\{(command|[A-Z_]+)\}", "", ast.unparse(node))
                if re.search(r"`(skillsync|git|gcloud|gh) [^`]*\{", text):
                    found.append(f"{file.name}:{node.lineno}")
    assert not found
