"""A real signal at a chosen step, late in a run."""

import os
import subprocess
import sys

import pytest

from tests.support.skills import posix_only, skill, snapshot

pytestmark = posix_only

# Runs skillsync, and sends it SIGTERM when it first deletes a folder whose name holds a word.
PROGRAM = """
import os, signal, sys
from skillsync.cli import main
words = [sys.argv.pop(1)]
def watch(event, args):
    if event == "shutil.rmtree" and words and words[0] in str(args[0]):
        words.clear()
        os.kill(os.getpid(), signal.SIGTERM)
sys.addaudithook(watch)
main()
"""


@pytest.fixture
def interrupted(user, tmp_path):
    def run(word, *args):
        (scratch := tmp_path / "scratch").mkdir()
        command = [sys.executable, "-c", PROGRAM, word, *args]
        env = {**os.environ, "TMPDIR": str(scratch)}
        done = subprocess.run(command, cwd=user.folder, env=env, capture_output=True, timeout=60)
        assert not list(scratch.iterdir())
        return done.returncode

    return run


@pytest.mark.parametrize("folder", [".skillsync-tmp-", "skillsync-git-"])
def test_after_the_change_is_made_the_run_finishes(user, teammate, repo, interrupted, folder):
    repo.commit(skill())
    teammate("add", repo.url)
    assert interrupted(folder, "add", repo.url) == 0
    assert snapshot(user.folder) == snapshot(teammate.folder)


def test_cleaning_up_is_not_cut_short(user, repo, interrupted):
    repo.commit(skill())
    user("add", repo.url)
    assert interrupted("skillsync-git-", "verify", "--remote") == 130
