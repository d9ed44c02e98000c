"""Many processes on one project or one cache, and a cache that cannot be trusted."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.exclusive import exclusive
from tests.support.skills import Script, read_files, skill, snapshot
from tests.support.user import User

NAMES = [f"s{number}" for number in range(8)]
TEA = skill(files={"a/b.md": b"b", "run.sh": Script(b"")})


def finish(processes):
    for process in processes:
        _, errors = process.communicate()
        assert process.returncode == 0 and "warning" not in errors, errors


@pytest.fixture
def eight(registry):
    for name in NAMES:
        registry.publish(name, 1, skill(name, files={f"{n}.md": b"x" for n in range(20)}))


def test_eight_adds_to_one_new_project_all_count(user, eight):
    finish([user.spawn("add", name) for name in NAMES])
    assert list(user.manifest["skills"]) == list(user.lock) == NAMES
    user("verify")


def test_eight_installs_of_one_project_download_once(user, teammate, registry, eight, empty_cache):
    user("add", *NAMES)
    user.hand_over(teammate)
    empty_cache()
    registry.forget()
    finish([teammate.spawn("install", "--locked") for _ in NAMES])
    assert snapshot(teammate.folder) == snapshot(user.folder)
    assert len(registry.paths) == 8


@pytest.mark.parametrize("line", ["add tea", "install", "update", "lock", "trust vendor"])
def test_the_wait_for_another_run_ends(user, registry, monkeypatch, line):
    registry.publish("tea", 1, TEA)
    user.write({"skills.toml": '[skills]\ntea = "latest"'})
    monkeypatch.setenv("SKILLSYNC_TIMEOUT", "0.1")
    with exclusive(user.folder, Settings.from_environment(), Reporter()):
        assert "another skillsync is still working" in user.fails(1, *line.split())


def test_eight_projects_fill_one_cache(user, eight, tmp_path, cache):
    user("add", *NAMES)
    user("cache", "clean")
    others = [user.hand_over(User(tmp_path / name)) for name in NAMES]
    finish([other.spawn("install", "--locked") for other in others])
    assert all(snapshot(other.folder) == snapshot(user.folder) for other in others)
    assert len(list(cache.glob("content-v1/*"))) == 8


DAMAGE = {
    "edited": lambda entry: (entry / "a/b.md").write_bytes(b"evil"),
    "added": lambda entry: (entry / "evil.md").write_bytes(b""),
    "missing": lambda entry: (entry / "SKILL.md").unlink(),
    "a-file": lambda entry: (shutil.rmtree(entry), entry.write_bytes(b"")),
    "gone": lambda entry: shutil.rmtree(entry.parent.parent),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_a_miss_and_is_mended(user, registry, cache, damage):
    registry.publish("tea", 1, TEA)
    user("add", "tea")
    [entry] = cache.glob("content-v1/*")
    DAMAGE[damage](entry)
    shutil.rmtree(user / ".skills")
    user.fails(4, "install", "--offline")
    user("install")
    assert user.installed("tea") == read_files(entry) == TEA


def test_a_cache_that_cannot_be_written_is_done_without(user, registry, cache):
    registry.publish("tea", 1, TEA)
    cache.write_bytes(b"")
    assert "going on without the cache" in user("add", "tea").err
    assert user.installed("tea") == TEA
    assert len(registry.paths) == 2


@pytest.fixture
def other_filesystem(tmp_path):
    for folder in ("/dev/shm", "/tmp"):
        if os.access(folder, os.W_OK) and os.stat(folder).st_dev != tmp_path.stat().st_dev:
            return folder
    pytest.skip("needs a second filesystem")


def test_a_cache_on_another_filesystem(user, registry, monkeypatch, other_filesystem):
    registry.publish("tea", 1, TEA)
    with tempfile.TemporaryDirectory(dir=other_filesystem) as folder:
        monkeypatch.setenv("SKILLSYNC_CACHE_DIR", folder)
        user("add", "tea")
        user.write({".skills/tea/mine.md": b"mine"})
        user("install", "--offline", "--force")
        assert [file.read_bytes() for file in Path(folder).rglob("mine.md")] == [b"mine"]
    assert user.installed("tea") == TEA


def test_clean_deletes_only_what_is_ours(user, registry, cache):
    registry.publish("tea", 1, TEA)
    user("add", "tea")
    (cache / "theirs").write_bytes(b"")
    assert user("cache", "dir").out == f"{cache}\n"
    assert user("cache", "clean").out == "Deleted 1 cached skill.\n"
    assert read_files(cache) == {"theirs": b""}
