"""A folder that is locked where no modes are kept must install where they are."""

import os
import sys

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import Script, posix_only, skill, under

TEA = skill(files={"run.sh": b"#!/bin/sh\n", "run.bat": b"echo\n"})


@pytest.fixture
def clone(user, monkeypatch):
    """On Windows, or as on a Windows drive under WSL, where every file looks executable."""
    user.write(under("src", {path: Script(data) for path, data in TEA.items()}))
    if sys.platform != "win32":
        monkeypatch.setattr(os, "fchmod", lambda *_: None)
    git(user.folder, "init", "--quiet")
    git(user.folder, "config", "core.fileMode", "false")
    commit_all(user.folder)
    return user


def test_a_new_lock_has_the_modes_of_a_checkout(clone):
    git(clone.folder, "update-index", "--chmod=+x", "src/run.sh")
    clone("add", "./src")
    assert clone.lock["tea"]["executable"] == ["run.sh"]
    clone("verify", "--remote")


def test_update_locks_a_mode_that_was_changed_in_git(clone):
    clone("add", "./src")
    for change, executable in [("+x", ["run.sh"]), ("-x", [])]:
        git(clone.folder, "update-index", f"--chmod={change}", "src/run.sh")
        clone("verify", "--remote")
        clone("update", "tea")
        assert clone.lock["tea"].get("executable", []) == executable


@posix_only
def test_where_only_modes_differ_the_message_has_a_way_for_windows(user):
    user.write(under("src", TEA))
    user("add", "./src")
    (user / "src/run.sh").chmod(0o755)
    message = user.fails(1, "install", "--locked")
    assert "the mode of run.sh (on Windows, lock it with `skillsync update tea`)" in message
