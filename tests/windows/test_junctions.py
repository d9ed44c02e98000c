"""A junction is a link, though Python takes it for a folder. `npx skills` makes them."""

import os

import pytest

from tests.support.git import commit_all
from tests.support.junctions import use_junctions
from tests.support.skills import read_files, skill, under, write_files

TEA = skill(files={"notes/a.md": b"a"})


@pytest.fixture
def junction(monkeypatch):
    return use_junctions(monkeypatch)


@pytest.fixture
def outside(tmp_path):
    """A folder of the user's, which no command may change."""
    folder = write_files(tmp_path / "outside", TEA)
    yield folder
    assert read_files(folder) == TEA and not (folder / ".skillsync.json").exists()


@pytest.fixture(autouse=True)
def source(user):
    user.write(under("src", TEA))


def test_python_sees_a_folder_that_resolves_elsewhere(user, junction, outside):
    junction(user / "there", outside)
    assert not (user / "there").is_symlink() and (user / "there").resolve() == outside
    assert str(user / "there/notes") in [folder for folder, _, _ in os.walk(user.folder)]


def test_one_that_leaves_a_source_is_refused(user, junction, outside):
    junction(user / "src/more", outside / "notes")
    assert "`more` is a link that leaves the source" in user.fails(3, "add", "./src")


def test_one_that_loops_in_a_source_is_dropped(user, junction):
    junction(user / "src/notes/up", user / "src")
    user("add", "./src")
    assert user.installed("tea") == TEA


def test_a_search_does_not_go_below_one(user, junction, tmp_path):
    write_files(tmp_path / "more", under("deep/pie", skill("pie")))
    junction(user / "more", tmp_path / "more")
    user("add", ".", "--all")
    assert user.folders == ["tea"]


def test_one_to_the_same_files_is_not_adopted(user, junction, outside):
    (user / ".skills").mkdir()
    junction(user / ".skills/tea", outside)
    assert ".skills/tea is in the way" in user.fails(1, "add", "./src")


def test_one_in_an_installed_skill_is_an_edit_and_is_never_entered(user, junction, outside, cache):
    user("add", "./src")
    (user / ".skills/tea/notes/a.md").unlink()
    (user / ".skills/tea/notes").rmdir()
    junction(user / ".skills/tea/notes", outside / "notes")
    problems = user("verify", "--json", code=1).json["problems"]
    assert [(x["kind"], x["path"]) for x in problems] == [
        ("added", "notes"),
        ("missing", "notes/a.md"),
    ]
    assert "which no patch can hold" in user.fails(3, "patch", "tea")
    user("install", "--force")
    user("verify")
    [saved] = cache.glob("replaced/*/tea")
    assert read_files(saved) == skill()


def test_one_to_an_installed_copy_is_not_pruned(user, teammate, junction):
    teammate.write(under("src", TEA))
    teammate("add", "./src")
    user.write({"skills.toml": "[skills]\n", ".skills/.keep": ""})
    junction(user / ".skills/tea", teammate / ".skills/tea")
    user("install")
    assert user.folders == ["tea"]
    teammate("verify")


def test_the_review_shows_one_as_a_link(user, junction, outside):
    user("add", "./src")
    commit_all(user.folder)
    junction(user / ".skills/mine", outside)
    assert "(link)" in user("diff", code=None).out
