"""An older lock is rewritten only when an entry changes."""

import pytest

from tests.support.skills import skills_at
from tests.support.states import MIT


@pytest.fixture
def veteran(user, repo):
    """It has `pie` and `tea` in a lock of version 1."""
    repo.commit(skills_at("pie", "tea", extra=MIT))
    user("add", "acme/skills", "--all")
    user.use_lock_version_1()
    return user


@pytest.mark.parametrize(
    "words",
    ["verify", "lock --check", "install --locked", "install", "lock", "update", "add tea"],
)
def test_a_lock_of_version_1_stays_as_it_is(veteran, repo, empty_cache, words):
    repo.commit(skills_at("pie", "tea", extra=MIT) | {"README.md": b"New."})
    empty_cache()
    veteran.leaves_alone(*words.split())


@pytest.mark.parametrize("words", ["update tea", "remove tea", "add acme/skills/jam"])
def test_a_changed_entry_upgrades_the_whole_lock_and_moves_no_other_pin(veteran, repo, words):
    before = veteran.lock["pie"]
    repo.commit(skills_at("jam", "pie", "tea", body="New.\n", extra=MIT))
    assert "pie" not in veteran(*words.split()).out
    assert veteran.lock_file["version"] == 3
    assert veteran.lock["pie"] == {**before, "license": "MIT"}
