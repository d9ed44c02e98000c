"""A pull request folds receipts and repeated copies, and never the only copy of a skill."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.git import commit_all, git
from tests.support.skills import skill, under
from tests.support.user import User

A, B, C = ".skills", ".claude/skills", ".agents/skills"
MARK = " linguist-generated gitlab-generated"
UNMARK = " -linguist-generated -gitlab-generated"


def declare(user, targets, tea=""):
    skills = f'tea = {{ path = "src/tea"{tea} }}\npie = {{ path = "src/pie" }}\n'
    user.write({"skills.toml": f"targets = {json.dumps(targets)}\n[skills]\n{skills}"})


@pytest.fixture
def project(user):
    git(user.folder, "init", "--quiet")
    user.write(under("src/tea", skill(files={"a b.md": "Warm the pot.\n"})))
    user.write(under("src/pie", skill("pie")))
    declare(user, [A, B, C])
    return user


def is_folded(user, path):
    names = ("linguist-generated", "gitlab-generated")
    github, gitlab = git(user.folder, "check-attr", "-z", *names, "--", path).split("\0")[2::3]
    assert github == gitlab
    return github == "set"


def unfolded(user, name="tea"):
    present = [target for target in (A, B, C) if (user / target / name).is_dir()]
    return [target for target in present if not is_folded(user, f"{target}/{name}/SKILL.md")]


def test_receipts_and_later_copies_are_folded(project):
    project("install")
    assert unfolded(project) == [A] and is_folded(project, f"{C}/tea/a b.md")
    for target in (A, B, C):
        assert is_folded(project, f"{target}/tea/.skillsync.json")
        for path in (".gitattributes", "tea/mine.md", "mine/SKILL.md"):
            assert not is_folded(project, f"{target}/{path}")


@pytest.mark.parametrize(
    ("targets", "tea", "first"),
    [([B, C], "", B), ([C, B, A], "", C), ([A, B, C], f', targets = ["{B}", "{C}"]', B)],
)
def test_the_first_copy_moves(project, targets, tea, first):
    project("install")
    commit_all(project.folder)
    declare(project, targets, tea)
    if A not in targets:
        shutil.rmtree(project / A)
    project("install")
    assert (unfolded(project), unfolded(project, "pie")) == ([first], targets[:1])
    assert not project("diff", "--json").out.count(".gitattributes")
    commit_all(project.folder)
    project.leaves_alone("install")
    project("verify", "--strict")


def test_disabling_and_enabling(project):
    project("install")
    project("disable", "tea")
    assert "tea" not in (project / B / ".gitattributes").read_text()
    project("enable", "tea")
    assert unfolded(project) == [A]


def test_a_new_first_target_is_final_before_it_is_committed(project):
    declare(project, [B, C])
    project("install")
    commit_all(project.folder)
    declare(project, [A, B, C])
    project("install")
    assert unfolded(project) == [A]
    commit_all(project.folder)
    project.leaves_alone("install")


@pytest.mark.parametrize(
    "files",
    [
        {".gitignore": "/.skills/\n"},
        {".gitignore": "/.skills/tea\n"},
        {".gitignore": "/.skills/tea/a*.md\n"},
        {".skills/.gitattributes": "# Mine.\n"},
        {".skills/.git/HEAD": "ref: refs/heads/main\n"},
    ],
)
def test_a_copy_that_a_reviewer_may_not_see_is_not_the_first(project, files):
    project.write(files)
    project("install")
    assert unfolded(project) == [A, B]


def test_a_rule_higher_up_does_not_fold_the_first_copy_too(project):
    project.write({".gitattributes": f".skills/**{MARK}\n"})
    project("install")
    assert unfolded(project) == [A]


def test_a_clone_without_someones_own_ignore_rule_agrees(project, tmp_path):
    project.write({".git/info/exclude": "/.skills/\n"})
    project("install")
    commit_all(project.folder)
    git(tmp_path, "clone", "--quiet", "project", "clone")
    clone = User(tmp_path / "clone")
    clone("install")
    assert git(clone.folder, "status", "--porcelain") == "?? .skills/"


def test_install_notices_that_the_first_target_is_no_longer_committed(project):
    project("install")
    commit_all(project.folder)
    project.write({".gitignore": "/.skills/\n"})
    git(project.folder, "rm", "--quiet", "-r", "--cached", A)
    assert "folds the only copy of tea" in project.fails(1, "verify", "--strict")
    assert "folds the only copy of tea" in project("verify").err
    assert f"would update {A}/.gitattributes" in project.leaves_alone("install", "--dry-run").err
    project("install")
    assert unfolded(project) == [A, B]
    project("verify", "--strict")


def test_install_mends_what_a_union_merge_leaves(project):
    project("install")
    commit_all(project.folder)
    files = {target: project / target / ".gitattributes" for target in (A, B)}
    right = {target: file.read_text() for target, file in files.items()}
    files[A].write_text(right[A] + right[B])
    files[B].write_text(right[B] * 2 + f"/gone/SKILL.md{MARK} -text -filter -ident\n")
    project.leaves_alone("install", "--locked")
    project("install")
    assert {target: file.read_text() for target, file in files.items()} == right


def test_locked_fills_an_ignored_target_beside_an_earlier_releases_files(project):
    project.write({".gitignore": "/.agents/\n"})
    project("install")
    for target in (A, B):
        file = project / target / ".gitattributes"
        file.write_bytes(
            file.read_bytes().replace(MARK.encode(), b"").replace(UNMARK.encode(), b"")
        )
    commit_all(project.folder)
    shutil.rmtree(project / C)
    project("install", "--locked")
    project("verify", "--strict")
    assert git(project.folder, "status", "--porcelain") == ""


@pytest.mark.parametrize("how", ["one target", "every target", "uncommitted", "other text"])
def test_a_review_reports_a_mark_on_the_only_copy(project, how):
    declare(project, [A] if how == "one target" else [A, B])
    project.write({".gitignore": "/.skills/tea\n" if how == "uncommitted" else ""})
    commit_all(project.folder)
    project("install")
    target = A if how.endswith("target") else B
    if how == "other text":
        project.edit(f"{A}/tea/a b.md", "Warm", "Chill")
    else:
        rule = f"/tea/SKILL.md{MARK} -text -filter -ident\n".encode()
        file = project / target / ".gitattributes"
        file.write_bytes(file.read_bytes() + rule)
    changes = {each["name"]: each for each in project("diff", "--json").json["unlocked"]}
    findings = changes[f"{target}/.gitattributes"]["findings"]
    found = [(each["level"], each["kind"], each["subject"]) for each in findings]
    assert ("high", "folded", "tea") in found


def test_an_install_with_nothing_to_do_runs_git_once(project):
    project("install")
    commit_all(project.folder)
    said = project.leaves_alone("install", "-v").err.splitlines()
    assert sum(" ls-files -z -- " in line for line in said) == 1
    script = "import sys, skillsync.cli as c; c.run(['install']); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=project.folder, text=True)
    assert not {"psutil", "dataclasses", "typer"} & set(modules.split())
