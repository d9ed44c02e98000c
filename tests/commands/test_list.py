"""`list` says what state a project is in."""

import shutil

import pytest

from tests.support.git import Repository, commit_all
from tests.support.skills import posix_only, read_files, skill, skills_at, under
from tests.support.user import User

DENY_TEA = '[policy]\ndeny = [{ source = "github.com/acme/skills#tea", reason = "Leaks." }]\n'


@pytest.fixture
def project(user, repo):
    repo.commit(skills_at("tea", "pie"))
    user("init", "--target", ".skills", "--target", ".claude/skills")
    user("add", "acme/skills", "--all")
    return user


def rows(user, *args):
    return {row["name"]: row for row in user("list", "--json", *args).json["skills"]}


def line(user, name, *args):
    [found] = [text for text in user("list", *args).out.splitlines() if text.startswith(f"{name} ")]
    return found


def test_the_revision_with_no_source_and_no_cache(project, repo, empty_cache):
    repo.folder.rename(repo.folder.with_name("gone"))
    empty_cache()
    revision = project.lock["tea"]["revision"]
    _, state, folder, short, *_ = line(project, "tea").split()
    assert (state, folder) == ("locked", ".skills/tea") and revision.startswith(short)
    result = project.leaves_alone("list", "--json")
    assert (result.json["lock"], result.err) == ("fresh", "")
    assert result.json["skills"][1]["revision"] == revision


def test_missing_from_one_target_and_then_from_both(project):
    shutil.rmtree(project / ".skills/tea")
    assert line(project, "tea").split()[1:3] == ["missing", ".claude/skills/tea"]
    assert line(project, "tea").endswith("(missing from .skills)")
    shutil.rmtree(project / ".claude/skills/tea")
    listed = rows(project)
    assert (listed["tea"]["state"], listed["tea"]["path"]) == ("missing", None)
    assert listed["tea"].keys() == listed["pie"].keys()
    assert "2 skills, 1 on disk, with 10 characters" in project("list").out


def test_a_held_skill_can_be_edited_and_missing_too(project):
    project.edit("skills.toml", 'path = "tea"', 'path = "tea", hold = true')
    assert rows(project)["tea"]["states"] == ["held"]
    project.write({".claude/skills/tea/notes.md": "Ours."})
    shutil.rmtree(project / ".skills/tea")
    assert rows(project)["tea"]["states"] == ["edited", "missing", "held"]
    assert line(project, "tea").endswith("(held; edited in .claude/skills; missing from .skills)")


def test_a_copy_that_no_longer_parses_is_edited(project):
    for target in (".skills", ".claude/skills"):
        (project / target / "tea/SKILL.md").unlink()
        project.write({f"{target}/tea/notes.md": "Ours."})
    assert line(project, "tea").split()[1:3] == ["edited", ".skills/tea"]


def test_disabled_and_denied(project):
    project("disable", "pie")
    project("deny", "tea", "--reason", "Leaks.")
    listed = rows(project)
    assert listed["pie"]["states"] == ["disabled"]
    assert listed["tea"]["states"] == ["denied", "disabled"]
    assert line(project, "tea").endswith("is denied by skills.toml: Leaks.)")
    assert "still on disk" not in project("list").out


def test_disabled_by_hand_before_any_install(project):
    project.edit("skills.toml", 'path = "tea"', 'path = "tea", enabled = false')
    assert line(project, "tea").split()[1] == "disabled"
    assert "still on disk in .skills, .claude/skills" in line(project, "tea")
    assert "skills.lock is stale" in project("list").err


def test_an_outer_policy_denies_copies_that_are_still_on_disk(project, tmp_path, monkeypatch):
    (tmp_path / "org.toml").write_text(DENY_TEA)
    project.write(under(".agents/skills/tea", read_files(project / ".skills/tea")))
    shutil.copy(project / ".skills/tea/.skillsync.json", project / ".agents/skills/tea")
    out = project("list", "--policy", tmp_path / "org.toml").out
    assert "still on disk in .skills, .claude/skills; " in out
    assert "still on disk in .agents/skills; " in out
    monkeypatch.setenv("SKILLSYNC_POLICY", str(tmp_path / "org.toml"))
    assert rows(project)["tea"]["denial"].endswith("org.toml: Leaks.")
    assert "no policy file" in project.fails(2, "list", "--policy", "nowhere.toml")


def test_a_denied_copy_of_an_earlier_pin(project, repo, teammate):
    project.hand_over(teammate)("install")
    project("deny", "tea", "--reason", "Leaks.")
    repo.commit(skills_at("tea", body="Fixed.\n") | skills_at("pie"))
    project("update")
    project("enable", "tea")
    assert rows(project)["tea"]["states"] == ["locked"]
    assert rows(project.hand_over(teammate))["tea"]["states"] == ["denied", "stale"]


def test_a_member_that_its_hub_withdrew(project, teammate, tmp_path):
    hub = Repository(tmp_path / "github/acme/hub")

    def publish():
        hub.commit({name: (project / name).read_bytes() for name in ("skills.toml", "skills.lock")})

    publish()
    teammate("add", "acme/hub", "--from-lock")
    teammate.edit(".skills/tea/SKILL.md", "water", "milk")
    teammate("patch", "tea")
    project("deny", "tea", "--reason", "Leaks.")
    publish()
    teammate("update")
    tea = rows(teammate)["tea"]
    assert (tea["states"], tea["withdrawn"]) == (["denied", "disabled"], True)
    assert "withdrawn by hub; " in line(teammate, "tea")
    assert "denied by the collection hub: Leaks." in line(teammate, "tea")
    assert "withdrawn by hub" in teammate("info", "tea").out


def test_declared_and_not_locked(user):
    entries = 'tea = { git = "acme/skills", path = "tea" }\npie = { collection = "kit" }\njam = "1"'
    kit = '[collections]\nkit = { git = "acme/kit" }\n'
    user.write({"skills.toml": f"{kit}[skills]\n{entries}\n{DENY_TEA}"})
    result = user("list", "--json")
    assert [row["state"] for row in result.json["skills"]] == ["missing", "missing", "denied"]
    assert result.json["lock"] == "missing" and "there is no skills.lock" in result.err
    assert line(user, "pie").endswith("(not locked)")


def test_conflict_markers_hide_no_skill(project):
    project.edit("skills.lock", "[skills.tea]", "<<<<<<< HEAD\n[skills.tea]")
    result = project("list", "--json")
    assert "conflict markers" in result.err and "`skillsync lock`" in result.err
    assert (result.json["lock"], result.json["count"]) == ("conflicted", 2)
    assert "not locked" not in project("list").out


def test_a_folder_inside_a_project_lists_only_what_it_holds(project):
    project("disable", "pie")
    assert list(rows(project, "--path", ".claude/skills")) == ["tea"]
    assert list(rows(project, "--path", ".")) == ["pie", "tea"]


@posix_only
def test_a_link_in_place_of_a_copy(project):
    shutil.rmtree(project / ".claude/skills/tea")
    (project / ".claude/skills/tea").symlink_to("../../.skills/tea")
    assert line(project, "tea").endswith("(missing from .claude/skills)")


def test_your_own_skills(user, repo):
    repo.commit(skills_at("tea"))
    user("add", "-g", "acme/skills/tea")
    user("disable", "-g", "tea")
    assert rows(user, "-g")["tea"]["state"] == "disabled"
    assert "cannot be used together" in user.fails(2, "list", "-g", "--recursive")


def test_recursive_goes_on_past_a_broken_project(project, tmp_path):
    project.write(
        {"a/skills.toml": "[skills", "c/skills.lock": (project / "skills.lock").read_text()}
    )
    project.hand_over(User(project / "b"))
    project.edit("b/skills.toml", "[skills]", '[skills]\njam = { git = "acme/skills" }')
    project.write(under("b/.skills/own", skill("own")))
    commit_all(project.folder)
    report = project("list", "--recursive", "--json", code=2).json
    found = [(each["path"], each["ok"], each["count"]) for each in report["projects"]]
    assert found == [(".", True, 2), ("a", False, 0), ("b", True, 4), ("c", True, 2)]
    result = project("list", "--recursive", code=2)
    assert "\nb:\njam " in result.out and "1 of 4 projects could not be read: a" in result.err
    assert "`skillsync install -C b`" in result.err
    assert "here or below" in User(tmp_path / "empty").fails(2, "list", "--recursive")
