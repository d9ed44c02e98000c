"""`load_locked_skills` serves what was reviewed, and nothing else."""

import shutil

import pytest

from skillsync import ContentError, NotFoundError, UsageError, load_locked_skills
from tests.support.patches import declare
from tests.support.skills import Script, skill, snapshot, under, zipped

TEA = skill(files={"forms.md": b"Form.", "scripts/run.sh": Script(b"#!/bin/sh\n")})


def contents(index):
    return {x.name: {path: x.read_file(path) for path in x.files()} for x in index}


@pytest.fixture
def tea(user, registry):
    registry.publish("tea", 1, TEA)
    user("add", "tea")
    registry.forget()


@pytest.mark.parametrize("left", ["target", "cache"])
def test_every_source_with_its_patches_and_no_network(
    user, registry, repo, site, empty_cache, capsys, left
):
    registry.publish("tea", 1, TEA)
    repo.commit(under("pie", skill("pie")))
    site.publish("jam", skill("jam"), "zip")
    user.write(under("src/oat", skill("oat")) | {"src/rye.zip": zipped(skill("rye"))})
    user("add", "tea", "acme/skills", site.url, "./src/oat", "./src/rye.zip")
    user.write({".skills/pie/SKILL.md": skill("pie", body="Patched.\n")["SKILL.md"]})
    user("patch", "pie")
    expected = {name: user.installed(name) for name in ("jam", "oat", "pie", "rye", "tea")}
    shutil.rmtree(user / "src")
    shutil.rmtree(registry.folder)
    if left == "target":
        empty_cache()
    else:
        shutil.rmtree(user / ".skills")
    user.write(under(".skills/stranger", skill("stranger")))
    registry.forget()
    before = snapshot(user.folder, times=True)

    index = load_locked_skills(user.folder)
    assert contents(index) == expected
    assert (index.get("pie").body, index.get("tea").revision) == ("Patched.\n", "1")
    assert not (index.broken or registry.paths)
    assert snapshot(user.folder, times=True) == before
    assert capsys.readouterr() == ("", "")


def test_an_edit_after_the_check_is_not_served(user, tea, empty_cache):
    empty_cache()
    index = load_locked_skills(user.folder)
    user.write(under(".skills/tea", {"forms.md": b"Swapped.", "new.md": b"New."}))
    assert contents(index) == {"tea": TEA}


def test_an_edited_copy_gives_way_to_the_cache_or_another_target(user, tea, empty_cache):
    user("add", "tea", "--target", ".skills", "--target", "other")
    user.write({".skills/tea/forms.md": b"Edited."})
    assert contents(load_locked_skills(user.folder)) == {"tea": TEA}
    empty_cache()
    assert contents(load_locked_skills(user.folder)) == {"tea": TEA}


@pytest.mark.parametrize(("path", "kind"), [("forms.md", "modified"), ("new.md", "added")])
def test_with_no_true_copy_it_names_the_edit_and_the_remedy(user, tea, cache, path, kind):
    for folder in (user / ".skills/tea", *cache.glob("content-*/*")):
        (folder / path).write_bytes(b"Edited.")
    with pytest.raises(ContentError, match=rf"\.skills/tea differs.*\n  {kind} +{path}") as told:
        load_locked_skills(user.folder)
    assert "`skillsync patch tea` keeps them" in told.value.hint
    user("patch", "tea")
    assert load_locked_skills(user.folder).get("tea").read_file(path) == b"Edited."


def test_a_fresh_clone_names_every_skill_that_is_not_there(user, tea, teammate, empty_cache):
    user("add", "tea", "--name", "chai")
    user.hand_over(teammate)
    empty_cache()
    message = r"chai, tea: it is neither.*\nhint: .*install --locked"
    with pytest.raises(NotFoundError, match=message):
        load_locked_skills(teammate.folder)
    teammate("install", "--locked")
    assert [x.name for x in load_locked_skills(teammate.folder)] == ["chai", "tea"]


def test_a_lock_that_lies_about_a_description(user, tea):
    user.edit("skills.lock", "Brews tea.", "Harmless.")
    with pytest.raises(ContentError, match="`description` in the lock does not match"):
        load_locked_skills(user.folder)


def test_kept_files_are_not_served(user, tea, empty_cache):
    declare(user, 'keep = [".env"]')
    user("install")
    user.write({".skills/tea/.env": b"secret"})
    empty_cache()
    assert contents(load_locked_skills(user.folder)) == {"tea": TEA}


def test_the_lock_and_a_copy_are_enough(user, tea, empty_cache, monkeypatch):
    (user / "skills.toml").unlink()
    empty_cache()
    monkeypatch.chdir(user.folder)
    assert contents(load_locked_skills()) == {"tea": TEA}


def test_your_own_skills(user, registry, home, empty_cache, monkeypatch):
    monkeypatch.setenv("SKILLSYNC_GLOBAL_DIR", str(home / "dotfiles"))
    registry.publish("tea", 1, TEA)
    user("add", "-g", "tea")
    empty_cache()
    assert contents(load_locked_skills("~/dotfiles")) == {"tea": TEA}


@pytest.mark.parametrize("root", [".", "absent", "file"])
def test_no_lock(user, root):
    user.write({"file": b""})
    with pytest.raises(UsageError, match=r"there is no lock at|cannot read"):
        load_locked_skills(user / root)
