"""`diff --edits` compares the installed copies with the lock."""

import shutil

import pytest

from tests.support.git import commit_all
from tests.support.skills import Link, Script, posix_only, skill, skills_at, under

TARGETS = (".skills", ".claude/skills", ".agents/skills")
FILES = {"a.md": b"One.\n", "run.sh": b"echo\n", ".gitignore": b"*.log\n"}


@pytest.fixture
def project(user, repo):
    repo.commit(under("tea", skill(files=FILES)) | skills_at("pie"))
    user("init", *(f"--target={target}" for target in TARGETS))
    user("add", "acme/skills", "--all")
    return user


@pytest.fixture
def cut_off(repo, empty_cache):
    """Call it to lose the source and the cache."""
    return lambda: (repo.folder.rename(repo.folder.with_name("gone")), empty_cache())


def edit_all(user, old="Boil water.", new="Boil milk."):
    for target in TARGETS:
        user.edit(f"{target}/tea/SKILL.md", old, new)


def files(user, *args):
    [change] = user("diff", "--edits", "--json", *args).json["skills"]
    return [(file["path"], file["status"], file["note"]) for file in change["files"]]


def test_nothing_edited(project):
    result = project.leaves_alone("diff", "--edits", "--fail-on", "low", "--strict")
    assert result[1:] == ("No installed skill is edited.\n", "")


def test_one_edit_in_three_ignored_targets_is_shown_once(project):
    project.write({".gitignore": "\n".join(TARGETS)})
    commit_all(project.folder)
    edit_all(project)
    project.write({".skills/tea/new.md": "Ours.\n"})
    (project / ".agents/skills/tea/a.md").unlink()
    out = project.leaves_alone("diff", "--edits").out
    assert [out.count(text) for text in ("+Boil milk.", "-Boil water.", "+Ours.", "-One.")] == [
        1
    ] * 4
    assert files(project) == [
        ("SKILL.md", "modified", f"in {', '.join(TARGETS)}"),
        ("a.md", "removed", "in .agents/skills"),
        ("new.md", "added", "in .skills"),
    ]


def test_different_edits_are_both_shown_in_each_format(project, cut_off):
    cut_off()
    project.edit(".skills/tea/a.md", "One.", "Two.")
    project.edit(".claude/skills/tea/a.md", "One.", "Three.")
    for format in ("text", "markdown", "json"):
        out = project("diff", "--edits", "--format", format).out
        assert "+Two." in out and "+Three." in out and "-One." in out
    assert "Two." not in project("diff", "--edits", "--stat").out
    assert "No installed skill" in project("diff", "--edits", "--skill", "pie").out
    assert "did you mean `tea`" in project.fails(2, "diff", "--edits", "--skill", "teas")


def test_findings_fail_it(project):
    project.edit(".skills/tea/a.md", "One.", "Two.")
    project("diff", "--edits", "--fail-on", "high")
    project("diff", "--edits", "--fail-on", "low", code=1)
    edit_all(project, "name: tea", "name: tea\nallowed-tools: Bash")
    assert project("diff", "--edits", "--fail-on", "high", code=1).out.count("newly allowed") == 1


def test_a_cut_review_names_the_command_that_shows_it_all(project):
    project.write({".skills/tea/a.md": "A long line.\n" * 500})
    out = project("diff", "--edits", "--format", "markdown", "--max-bytes", 2000).out
    assert "`skillsync diff --edits`" in out


@posix_only
def test_modes_and_links(project, tmp_path):
    (tmp_path / "outside.md").write_text("SECRET")
    (project / ".skills/tea/a.md").unlink()
    links = {"a.md": Link(tmp_path / "outside.md"), "all": Link(tmp_path)}
    project.write(under(".skills/tea", {"run.sh": Script(b"echo\n"), **links}))
    assert "SECRET" not in project("diff", "--edits", "--strict", code=1).out
    assert files(project) == [
        ("a.md", "modified", "a link or special file, not followed, in .skills"),
        ("all", "added", "a link or special file, not followed, in .skills"),
        ("run.sh", "mode", "executable, in .skills"),
    ]


def test_private_files_are_named_and_kept_ones_are_not(project):
    project.edit("skills.toml", 'path = "tea"', 'path = "tea", keep = ["data/"]')
    project("install")
    project.write({".gitignore": ".skills\n*.local\n"})
    commit_all(project.folder)
    private = [".env", "my.local", "node_modules/a.js", "run.log"]
    project.write(under(".skills/tea", dict.fromkeys([*private, "data/a.md"], "SECRET")))
    assert "SECRET" not in project("diff", "--edits").out
    assert files(project) == [(path, "added", "private, not shown, in .skills") for path in private]


def test_a_path_that_only_the_manifest_keeps_is_not_read(project):
    project.edit("skills.toml", 'path = "tea"', 'path = "tea", keep = ["mine.md"]')
    project.write({".skills/tea/mine.md": "SECRET"})
    result = project("diff", "--edits")
    assert "SECRET" not in result.out and "not by the lock: mine.md" in result.out


def test_a_patch_is_no_edit(project, empty_cache):
    edit_all(project)
    project("patch", "tea")
    assert "No installed skill" in project("diff", "--edits").out
    edit_all(project, "milk", "broth")
    empty_cache()
    out = project("diff", "--edits").out
    assert "-Boil milk." in out and "water" not in out


def test_the_only_unedited_copy_is_in_head(project, cut_off):
    commit_all(project.folder)
    edit_all(project)
    cut_off()
    assert "-Boil water." in project("diff", "--edits", "--strict").out


def test_with_no_unedited_copy_the_review_says_so(project, cut_off):
    edit_all(project)
    project.write({".skills/tea/new.txt": "SECRET"})
    cut_off()
    out = project("diff", "--edits", "--strict", code=1).out
    assert "+Boil milk." in out and "the unedited content:" in out
    assert "SECRET" not in out and "description changed" not in out


def test_an_earlier_version_and_a_missing_copy_are_no_edits(project, repo, teammate, empty_cache):
    project.hand_over(teammate)("install")
    commit_all(teammate.folder)
    repo.commit(under("tea", skill(files=FILES, body="Newer.\n")) | skills_at("pie"))
    project("update")
    project.hand_over(teammate)
    shutil.rmtree(teammate / ".skills/pie")
    result = teammate("diff", "--edits", "--json", "--fail-on", "low")
    assert result.json["skills"] == []
    assert [copy["state"] for copy in result.json["copies"]] == ["missing", *["stale"] * 3]
    assert "missing, so not an edit: .skills/pie" in result.err

    edit_all(teammate)
    commit_all(teammate.folder)
    empty_cache()
    out = teammate("diff", "--edits").out
    assert "-Boil water." in out and "Newer." not in out and ".skills (another version)" in out


def test_an_edited_copy_of_a_skill_that_left_the_lock(project, teammate):
    project.hand_over(teammate)("install")
    project("remove", "tea")
    edit_all(project.hand_over(teammate))
    assert "-Boil water." in teammate("diff", "--edits").out


def test_your_own_skills(user, repo, home):
    repo.commit(skills_at("tea"))
    user("add", "-g", "acme/skills/tea", "--agent", "claude-code")
    (home / ".claude/skills/tea/notes.md").write_text("Ours.\n")
    assert files(user, "-g") == [("notes.md", "added", "in ~/.claude/skills")]


def test_bad_input(project):
    assert "takes no BASE" in project.fails(2, "diff", "HEAD", "--edits")
    (project / "skills.lock").unlink()
    assert "there is no skills.lock" in project.fails(1, "diff", "--edits")
