"""No relative path leads from one drive to another."""

import json

import pytest

from tests.support.skills import skill, windows_only, write_files

pytestmark = windows_only


@pytest.fixture
def elsewhere(tmp_path):
    """A skill behind the prefix for long paths, which Python takes for another drive."""
    return f"\\\\?\\{write_files(tmp_path / 'tea', skill())}"


def test_a_source_there_is_refused(user, elsewhere):
    assert "on another drive than the project" in user.fails(2, "add", elsewhere)


def test_a_target_there_is_refused(user):
    assert "leads outside the project" in user.fails(2, "init", "--target", "Y:\\skills")


def test_import_skips_a_source_there(user, elsewhere):
    entry = {"source": elsewhere, "sourceType": "local"}
    user.write({"skills-lock.json": json.dumps({"version": 1, "skills": {"tea": entry}})})
    assert "would not hold on another machine" in user("import", code=None).err
