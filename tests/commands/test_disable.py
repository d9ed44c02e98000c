"""`disable`, `enable` and `install NAME`."""

import shutil

import pytest

from skillsync import load_locked_skills
from tests.support.git import commit_all, git
from tests.support.patches import patch_line, steps
from tests.support.skills import skills_at, under
from tests.support.states import set_entry


@pytest.fixture(params=["--all", "--follow --name kit"])
def project(request, user, repo):
    repo.commit(under("tea", steps()) | skills_at("pie"))
    user("add", "acme/skills", *request.param.split())
    return user


def served(user):
    return [skill.name for skill in load_locked_skills(user.folder)]


def test_off_and_on_again_leaves_everything_as_it_was(project, teammate):
    patch_line(project)
    files = {name: (project / name).read_bytes() for name in ("skills.toml", "skills.lock")}
    assert "Would disable 1 skill" in project.leaves_alone("disable", "tea", "--dry-run").out
    project("disable", "tea")
    assert project.folders == served(project) == ["pie"] and project.lock["tea"]["patch"]
    project("verify", "--strict", "--remote")
    assert "No skill to disable" in project.leaves_alone("disable", "tea").out
    assert "skillsync enable tea" in project("install", "tea").err
    teammate.write({"skills.lock": (project / "skills.lock").read_bytes()})
    assert served(teammate) == ["pie"]

    project("enable", "tea")
    assert {name: (project / name).read_bytes() for name in files} == files
    assert project.installed("tea") == steps((5, "mine"))


def test_edits_stop_it_and_kept_files_wait_in_place(project):
    commit_all(project.folder)
    own = {} if "tea" in project.manifest["skills"] else {"collection": "kit"}
    set_entry(project, "skills", "tea", keep=[".env"], **own)
    project("install")
    project.write({".skills/tea/.env": "secret", ".skills/pie/notes.md": "mine"})
    assert "local edits" in project.fails(1, "disable", "tea", "pie")

    project("disable", "tea")
    assert project.installed("tea") == {".env": b"secret"}
    assert ".env" not in git(project.folder, "status", "--short", "--untracked-files=all")
    assert "is kept at" in project("disable", "pie", "--force").err
    project("verify", "--strict")
    project.leaves_alone("install")
    project("enable", "tea")
    assert project.installed("tea").keys() == {"SKILL.md", ".gitignore", ".env"}


def test_a_disabled_skill_fails_nothing(user, repo, empty_cache):
    repo.commit(skills_at("tea"))
    user("add", "acme/skills", "--all")
    commit_all(user.folder)
    shutil.rmtree(repo.folder)
    empty_cache()
    user.set_policy('allow-licenses = ["MIT"]')
    user("disable", "tea")
    for line in ("install --locked", "verify --strict --remote", "diff --strict", "cache fill"):
        user(*line.split())
    assert "tea keeps its pin" in user.leaves_alone("update").err
    user.fails(4, "update", "tea")
    user.set_policy()
    user.fails(4, "enable", "tea")


def test_enabling_is_held_to_the_policy_and_reviewed_as_new(project):
    project("disable", "tea")
    commit_all(project.folder)
    project.set_policy('allow-licenses = ["MIT"]')
    assert "allow-licenses" in project.fails(3, "enable", "tea")
    project.set_policy()
    project("enable", "tea")
    assert "+step 20" in project("diff", "--fail-on", "medium", code=1).out


def test_a_collection_is_switched_with_its_future_members(user, repo):
    repo.commit(skills_at("pie", "tea"))
    user("add", "acme/skills", "--follow", "--name", "kit")
    manifest = user.manifest
    user("disable", "kit")
    user("enable", "tea")
    repo.commit(skills_at("jam", "pie", "tea"))
    user("update")
    assert user.folders == ["tea"] and len(user.lock) == 3
    user("enable", "kit")
    assert user.folders == ["jam", "pie", "tea"] and user.manifest == manifest
    user("verify", "--strict")


@pytest.mark.parametrize("command", ["disable", "enable", "install", "deny --reason Bad"])
def test_an_unknown_name_is_named(project, command):
    assert "did you mean `tea`" in project.fails(2, *command.split(), "tae")


def test_install_with_a_name_discards_those_edits_alone(project):
    project.write({".skills/tea/notes.md": "mine", ".skills/pie/notes.md": "mine"})
    project("install", "tea", "--force")
    assert "notes.md" not in project.installed("tea") and "notes.md" in project.installed("pie")
    shutil.rmtree(project / ".skills/tea")
    project("install", "tea", "--locked")
    assert project.installed("tea") == steps()


def test_install_with_a_name_locks_no_other_skill(user, repo):
    repo.commit(skills_at("pie", "tea"))
    lines = [
        f'{name} = {{ git = "acme/skills", path = "{name}" }}' for name in ("jam", "pie", "tea")
    ]
    user.write({"skills.toml": "\n".join(["[skills]", *lines, ""])})
    user("install", "tea")
    assert user.folders == list(user.lock) == ["tea"]
    assert "jam" in user.fails(4, "install", "jam")


CHECKS = (
    "install --locked",
    "verify --strict --remote",
    "diff --strict",
    "update",
    "outdated --check",
)


def test_a_disabled_collection_fails_nothing(user, repo):
    repo.commit(skills_at("pie", "tea"))
    user("add", "acme/skills", "--follow", "--name", "kit")
    user("disable", "kit")
    commit_all(user.folder)
    shutil.rmtree(repo.folder)
    for policy in ("", 'allow-sources = ["example.com"]'):
        user.set_policy(policy)
        for line in CHECKS:
            user.leaves_alone(*line.split())
    user.fails(3, "enable", "kit")


@pytest.mark.parametrize("fault", ["changed", "broken", "absent", "no patch"])
def test_a_disabled_folder_is_not_looked_at_until_it_is_enabled(user, fault):
    user.write(under("own/tea", steps()))
    user("add", "./own/tea")
    patch_line(user)
    user("disable", "tea")
    commit_all(user.folder)
    if fault == "absent":
        shutil.rmtree(user / "own/tea")
    elif fault == "no patch":
        (user / "patches/tea.patch").unlink()
    else:
        user.write({"own/tea/SKILL.md": "broken"} if fault == "broken" else {"own/tea/a.md": "a"})
    for line in CHECKS[:3]:
        user(*line.split())
    if fault == "changed":
        user("enable", "tea")
        assert user.installed("tea") == steps((5, "mine"), files={"a.md": b"a"})
        user("verify", "--strict")
    elif fault != "absent":
        user.fails(3 if fault == "broken" else 2, "enable", "tea")
