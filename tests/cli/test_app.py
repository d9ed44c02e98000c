import os
import sys

import pytest

from skillsync import __version__
from skillsync.cli.app import COMMANDS
from tests.support.skills import skill, snapshot, under
from tests.support.user import User


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_an_example(user, command):
    assert f"\n  {command} " in user("--help").out
    assert f"    skillsync {command}" in user(command, "--help").out


def test_help_groups_the_commands_by_purpose(user):
    groups = user("--help").out.split("\n\n")
    [current] = (group for group in groups if group.startswith("Keep them current:"))
    assert "\n  update " in current and "\n  add " not in current


def test_version_and_bad_usage(user):
    assert user("--version").out == f"skillsync {__version__}\n"
    assert "Did you mean 'install'" in user.fails(2, "instal")
    assert "hint: see `skillsync install --help`" in user.fails(2, "install", "--lockd")
    assert "SECRET" not in user.fails(2, "install", "https://me:SECRET@example.com/r")
    assert "cannot enter `nowhere`" in user.fails(2, "-C", "nowhere", "install")
    assert "run `skillsync init`" in user.fails(2, "install")


def test_global_options_go_before_or_after_the_command(user, registry):
    registry.publish("tea", 1, skill())
    assert user("add", "tea", "-q") == (0, "", "")
    assert user("-q", "-C", ".skills/tea", "install") == (0, "", "")
    assert "GET http://127.0.0.1" in user("outdated", "-v").err


def test_the_emulators_port_may_be_taken(user, registry):
    assert "--port" in user.fails(2, "emulator", ".", "--port", registry.host.partition(":")[2])


@pytest.mark.skipif(sys.platform != "linux", reason="only there does the locale decide file names")
def test_a_locale_that_is_not_utf8_gives_the_same_project(user, tmp_path):
    other = User(tmp_path / "mes compétences")
    for person in (user, other):
        person.write(under("thé vert", skill("緑茶", files={"références/é.md": b"x"})))
    said = user("add", "./thé vert").out
    legacy = {**os.environ, "LC_ALL": "POSIX", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    assert other.spawn("add", "./thé vert", env=legacy).communicate()[0] == said
    assert snapshot(other.folder) == snapshot(user.folder)


def test_a_manifest_from_notepad_keeps_its_bom_and_line_ends(user):
    text = "\ufeff# thé\r\ntargets = ['.claude\\skills']\r\n[skills]\r\n"
    user.write({"skills.toml": text, **under("src/tea", skill())})
    user("add", "./src/tea")
    assert (user / "skills.toml").read_bytes() == f'{text}tea = {{ path = "src/tea" }}\r\n'.encode()
    assert user.installed("tea", ".claude/skills") == skill()


@pytest.mark.parametrize("command", ["install", "list --json"])
def test_a_closed_pipe_is_no_error_to_read(user, command):
    user("init")
    user("lock")
    process = user.spawn(*command.split())
    process.stdout.close()
    with process:
        assert process.stderr.read() == ""
