import os
import shutil

import pytest

from tests.support.git import git
from tests.support.skills import Link, Script, posix_only, skill, under, write_files, zipped

TEA = skill(files={"run.sh": Script(b"#!/bin/sh\n"), "notes/thé vert.md": b"\r\n"})


@pytest.fixture
def four_sources(user, registry, repo):
    registry.publish("tea", 1, TEA)
    repo.commit(TEA)
    user.write({**under("src/tea", TEA), "tea.skill": zipped(TEA)})
    manifest = """
        [registries.catalog]
        service = "agent-registry"
        location = "global"
        [skills]
        vertex = { id = "tea" }
        agent = { id = "tea", registry = "catalog" }
        git = { git = "acme/skills" }
        folder = { path = "src/tea" }
        archive = { path = "tea.skill" }
    """
    user.write({"skills.toml": manifest})


def test_every_source_gives_the_same_content_in_one_run(user, four_sources):
    user("install")
    assert len({entry["content"] for entry in user.lock.values()}) == 1
    assert [user.installed(name) for name in user.lock] == [TEA] * 5
    user("verify", "--remote")


@pytest.mark.parametrize("place", ["registry/tea", "github/acme", "project/src"])
def test_one_failing_source_changes_nothing(user, four_sources, tmp_path, place):
    (tmp_path / place).rename(tmp_path / "moved")
    user.fails(4, "install")


def test_a_path_is_recorded_relative_to_the_manifest(user, tmp_path):
    user("init")
    user.write({"deep/er/.keep": b""})
    write_files(tmp_path / "my style", TEA)
    user("-C", "deep/er", "add", "../../../my style")
    assert user.manifest["skills"] == {"tea": {"path": "../my style"}}
    assert "Already declared" in user("add", tmp_path / "my style/SKILL.md").out


@pytest.mark.parametrize("path", ["./tea", "tea.zip"])
def test_a_changed_source_makes_the_entry_stale(user, path):
    user.write({**under("tea", skill()), "tea.zip": zipped(skill())})
    user("add", path)
    user.write({**under("tea", TEA), "tea.zip": zipped(TEA)})
    assert "tea has changed in tea" in user.fails(1, "install", "--locked")
    user.fails(1, "verify")
    user("install")
    assert user.installed("tea") == TEA


def test_a_source_that_this_machine_lacks_goes_by_the_lock(user):
    user.write(under("tea", TEA))
    user("add", "./tea")
    shutil.rmtree(user / "tea")
    assert "`tea` does not exist; using the lock" in user("install", "--locked").err


def test_a_folder_of_skills(user):
    user.write({**under("all/a/tea", TEA), **under("all/pie", skill("pie"))})
    assert "has 2 skills" in user.fails(2, "add", "./all")
    assert "write ./all/pie for the folder" in user.fails(2, "add", "all/pie")
    user("add", "./all", "--skill", "tea")
    assert user.manifest["skills"] == {"tea": {"path": "all/a/tea"}}


@posix_only
@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../secret", "leaves the source"),
        (".git/config", "leaves the source"),
        ("gone", "points at nothing"),
        ("link", "points at nothing"),
    ],
)
def test_bad_links(user, target, cause):
    user.write({**under("tea", {**TEA, "link": Link(target)}), "secret": b""})
    git(user / "tea", "init")
    assert f"`link` is a link that {cause}" in user.fails(3, "add", "./tea")


@posix_only
def test_a_link_inside_the_source_is_copied_and_a_pipe_is_refused(user):
    user.write(under("tea", skill(files={"a.md": b"a", "b.md": Link("a.md")})))
    user("add", "./tea")
    assert not (user / ".skills/tea/b.md").is_symlink()
    assert user.installed("tea")["b.md"] == b"a"
    os.mkfifo(user / "tea/pipe")
    assert "device, pipe or socket" in user.fails(3, "install")


@pytest.mark.parametrize("path", ["./.skills/tea", "."])
def test_a_source_and_a_target_cannot_be_one_folder(user, path):
    user.write({**under(".skills/tea", skill()), **skill()})
    assert "overlaps the target `.skills`" in user.fails(2, "add", path)


@posix_only
def test_discovery_sees_linked_skills_and_not_installed_copies(user):
    user.write(
        {**under("lib/tea", skill()), **under("../pie", skill("pie")), "pie": Link("../pie")}
    )
    assert "not trusted" in user.fails(3, "add", ".", "--all")
    user("trust", "../pie")
    user("add", ".", "--all")
    user.write(under("lib/tea", TEA))
    user("add", ".", "--all")
    assert user.manifest["skills"] == {"pie": {"path": "pie"}, "tea": {"path": "lib/tea"}}
    assert user.installed("tea") == TEA
