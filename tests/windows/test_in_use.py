"""Windows renames no file that a program has open, and no folder that holds one."""

import errno
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from skillsync.content import folder as moving
from tests.support.skills import skill, under, windows_only

OLD, NEW = skill(files={"a/b.md": b"old"}), skill(files={"a/b.md": b"new"})
FILES = ["skills.lock", ".skills/tea/a/b.md"]


@pytest.fixture(autouse=True)
def pauses(user, monkeypatch):
    """An update is due. It waits for nothing, and what is added here happens at its first pause."""
    user.write(under("src", OLD))
    user("add", "./src")
    user.write(under("src", NEW))
    actions = []
    clock = SimpleNamespace(sleep=lambda _: actions and actions.pop()())
    monkeypatch.setattr(moving, "time", clock)
    return actions


@pytest.fixture
def held(monkeypatch):
    """The files that count as open. Neither Linux nor Wine refuses to move their folders."""
    files = set()

    def as_on_windows(rename):
        def refusing(source, destination):
            if any(x.is_relative_to(source) or x == Path(destination) for x in files):
                error = PermissionError(errno.EACCES, "Access denied", str(source))
                error.winerror = 32 if Path(source) in files else 5
                raise error
            rename(source, destination)

        return refusing

    monkeypatch.setattr(os, "rename", as_on_windows(os.rename))
    monkeypatch.setattr(os, "replace", as_on_windows(os.replace))
    return files


@pytest.mark.parametrize("path", FILES)
def test_a_file_that_stays_open_is_named_and_nothing_changes(user, held, path):
    held.add(user / path)
    assert f"error: {user / path} is in use\n" in user.fails(1, "update")


@pytest.mark.parametrize("path", FILES)
def test_a_file_that_is_soon_closed_is_waited_for(user, held, pauses, path):
    held.add(user / path)
    pauses.append(held.clear)
    user("update")
    assert user.installed("tea") == NEW and not held


def test_a_skill_with_an_open_file_stays_declared(user, held):
    held.add(user / ".skills/tea/SKILL.md")
    assert "SKILL.md is in use" in user.fails(1, "remove", "tea")


def test_kept_files_stay_where_they_are(user, held):
    user.edit("skills.toml", '"src"', '"src", keep = [".env"]')
    user.write({".skills/tea/.env": b"mine"})
    held.add(user / ".skills/tea/.env")
    assert ".env is in use" in user.fails(1, "update")


@windows_only
def test_a_lock_that_is_really_open(user, pauses):
    with open(user / "skills.lock") as file:
        assert f"{user / 'skills.lock'} is in use" in user.fails(1, "update")
        pauses.append(file.close)
        user("update")
    assert user.installed("tea") == NEW


@windows_only
@pytest.mark.parametrize("path", FILES)
def test_a_file_that_cannot_even_be_read(user, path):
    winapi = sys.modules["_winapi"]
    handle = winapi.CreateFile(str(user / path), winapi.GENERIC_READ, 0, 0, 3, 0, 0)  # unshared
    message = user("update", code=1).err
    winapi.CloseHandle(handle)
    assert Path(path).name in message and "in use" in message
    assert user.installed("tea") == OLD


@windows_only
def test_a_read_only_lock_is_not_said_to_be_open(user, held):
    held.add(user / "skills.lock")  # Windows refuses in the same words, and Wine not at all
    (user / "skills.lock").chmod(0o444)
    message = user.fails(1, "update")
    assert message.count(f"error: {user / 'skills.lock'}: ") == 1 and "read-only" in message
