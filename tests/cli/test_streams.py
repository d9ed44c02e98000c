"""With nowhere to write, the exit code still says what happened."""

import os
import subprocess

import pytest

from tests.support.skills import posix_only, skill, under
from tests.support.user import SKILLSYNC

pytestmark = posix_only

CLOSED = [">&-", "2>&-", ">&- 2>&- <&-", "into a pipe with no reader"]


def run_with(user, redirection, *args):
    script, settings = f'exec "$@" {redirection}', {"capture_output": True}
    read_end, write_end = os.pipe()
    os.close(read_end)
    if "pipe" in redirection:
        script, settings = 'exec "$@"', {"stdout": write_end, "stderr": write_end}
    command = ["sh", "-c", script, "sh", *SKILLSYNC, *args]
    done = subprocess.run(command, cwd=user.folder, text=True, timeout=60, **settings)
    os.close(write_end)
    assert "Traceback" not in (done.stderr or "")
    return done


@pytest.mark.parametrize("redirection", CLOSED)
def test_a_change_that_was_made_exits_0(user, repo, redirection):
    repo.commit(skill())
    assert run_with(user, redirection, "add", repo.url).returncode == 0
    repo.commit(skill(body="New.\n"))
    assert run_with(user, redirection, "update").returncode == 0
    assert user.installed("tea") == skill(body="New.\n")


@pytest.mark.parametrize("redirection", CLOSED)
def test_a_failure_keeps_its_own_code(user, redirection):
    user.write(under("src", skill()))
    user("add", "./src")
    user.edit("skills.lock", "Brews tea.", "Is harmless.")
    assert run_with(user, redirection, "verify", "--json").returncode == 3


@pytest.mark.parametrize("command", ["list", "list --json", "cache dir", "--version"])
def test_a_result_that_was_not_written_is_a_failure(user, command):
    user.write(under(".skills/tea", skill()))
    done = run_with(user, ">&-", *command.split())
    assert (done.returncode, done.stderr) == (
        1,
        "error: cannot write to standard output: it is closed\n",
    )
