import os
import sys

import pytest

from skillsync import __version__
from skillsync.cli.table import COMMANDS
from tests.support.skills import skill, snapshot, under
from tests.support.user import User


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_is_listed_and_has_an_example(user, command):
    assert f"\n  {command} " in user("--help").out
    assert f"\n  skillsync {command}" in user(command, "--help").out


def test_help_starts_with_the_six_commands_that_a_newcomer_needs(user):
    title, *rows = user("--help").out.split("\n\n")[2].splitlines()
    assert title == "Start here:"
    assert [row.split()[0] for row in rows] == [
        "add",
        "install",
        "list",
        "update",
        "diff",
        "remove",
    ]
    assert user().out == user("-h").out
    assert user("--help", "add").out == user("add", "-h").out != user().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("uninstall tea", "there is no command `uninstall`\nhint: did you mean `remove`? see"),
        ("version", "there is no command `version`\nhint: did you mean `--version`?"),
        ("-q", "a command is missing"),
        ("install --lockd", "there is no option `--lockd`\nhint: did you mean `--locked`?"),
        ("install --lock", "there is no option `--lock`"),
        ("install -qx", "there is no option `-x`"),
        ("install --locked=no", "--locked takes no value"),
        ("install --policy", "--policy needs a value"),
        ("install -C", "-C needs a value"),
        ("verify now", "unexpected argument `now`"),
        ("patch a b", "unexpected argument `b`"),
        ("remove", "NAME is missing"),
        ("deny tea", "--reason is missing"),
        ("export", "--format is missing; it is one of cyclonedx, notices"),
        ("cache drop", "ACTION is one of dir, clean, fill, and not `drop`"),
        ("diff --fail-on HIGH", "--fail-on is one of high, medium, low, and not `HIGH`"),
        ("match tea --top-k 1.5", "--top-k takes a whole number, and not `1.5`"),
        ("match tea --min-score high", "--min-score takes a number"),
        ("emulator . --port -1", "--port must be at least 0"),
        ("emulator . --port 65536", "--port must be at most 65535"),
    ],
)
def test_bad_arguments_are_named(user, line, message):
    error = user.fails(2, *line.split())
    assert f"error: {message}" in error and error.endswith(" --help`\n")


@pytest.mark.parametrize(
    "line",
    [
        "-C app add ./kit --skill=tea -q",
        "-qC app add -s tea ./kit",
        "-Capp add ./kit -qstea",
        "add -qs tea -C app -- ./kit",
        "-C app -- add ./kit --skill tea --quiet",
    ],
)
def test_options_are_spelt_as_in_other_programs(user, line):
    user.write(under("app/kit/tea", skill()) | under("app/kit/pie", skill("pie")))
    assert user(*line.split()).out == ""
    assert User(user / "app").folders == ["tea"]


def test_a_value_may_look_like_an_option_or_a_command(user):
    user.write(under("list/tea", skill()))
    user("-C", "list", "add", "./tea")
    user("-C", "list", "deny", "tea", "--reason", "--help")
    assert User(user / "list").manifest["policy"]["deny"][0]["reason"] == "--help"


def test_version_and_bad_usage(user):
    assert user("--version").out == f"skillsync {__version__}\n"
    assert "did you mean `install`?" in user.fails(2, "instal")
    assert "hint: see `skillsync install --help`" in user.fails(2, "install", "-x")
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
