"""The `skillsync-install` hook, run by the real pre-commit after real git commands."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from tests.support.git import commit_all, git
from tests.support.skills import ROOT, skill, under

EVENTS = ["post-checkout", "post-merge", "post-rewrite"]


@pytest.fixture
def project(user, home, monkeypatch):
    """`main` has tea, and `more` has pie too. Git ignores .skills, and tracks .claude/skills."""
    if not shutil.which("bash"):
        pytest.skip("needs bash, which runs the hook")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home / "pre-commit"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    published = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    hooks = [{**hook, "language": "system"} for hook in published]
    config = {"default_install_hook_types": EVENTS, "repos": [{"repo": "local", "hooks": hooks}]}
    user.write({".pre-commit-config.yaml": json.dumps(config), ".gitignore": "/.skills/\n"})
    for name in ("tea", "pie", "jam"):
        user.write(under(f"src/{name}", skill(name)))
    commit_all(user.folder)
    git(user.folder, "branch", "bare")
    user.write({"skills.toml": 'targets = [".skills", ".claude/skills"]\n[skills]\n'})
    user("add", "./src/tea")
    commit_all(user.folder)
    git(user.folder, "switch", "--create", "more")
    user("add", "./src/pie")
    commit_all(user.folder)
    git(user.folder, "switch", "main")
    user("install")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=user.folder, check=True)
    return user


def run(user, line, code=0):
    done = subprocess.run(["git", *line.split()], cwd=user.folder, capture_output=True, text=True)
    assert done.returncode == code, done
    return done.stdout + done.stderr


@pytest.mark.parametrize(
    "line", ["switch more", "merge more", "merge --squash more", "rebase more"]
)
def test_an_ignored_target_follows(project, line):
    assert "+ pie" in run(project, line)
    assert project.folders == ["pie", "tea"]
    assert git(project.folder, "diff") == ""


def test_a_rebase_installs_at_its_end_and_an_aborted_one_never(project):
    project("add", "./src/jam")
    commit_all(project.folder)
    run(project, "rebase more", code=1)
    run(project, "rebase --abort")
    assert project.folders == ["jam", "tea"]

    project("remove", "jam")
    git(project.folder, "reset", "--hard", "HEAD^")
    project.write({"README.md": "Hello.\n"})
    commit_all(project.folder)
    run(project, "pull --rebase . more")
    assert project.folders == ["pie", "tea"]


def test_an_edit_stays_and_holds_nothing_back(project):
    project.write({".skills/tea/notes.md": "Mine."})
    assert ".skills/tea has local edits" in run(project, "switch more")
    assert project.folders == ["pie", "tea"] and (project / ".skills/tea/notes.md").exists()


def test_a_stale_lock_is_reported_and_not_written(project):
    project.write({"skills.toml": (project / "skills.toml").read_text() + 'jam.path = "src/jam"\n'})
    commit_all(project.folder)
    assert "skills.lock does not match" in run(project, "merge --no-edit -X ours more")
    assert git(project.folder, "status", "--porcelain") == ""


def test_what_git_tracks_is_left_to_git(project):
    git(project.folder, "rm", "-r", ".claude/skills/tea")
    commit_all(project.folder)
    run(project, "merge --no-edit more")
    assert project.folders == ["pie", "tea"]
    assert git(project.folder, "status", "--porcelain") == ""


def test_an_uncommitted_add_survives_a_new_branch(project):
    project("add", "./src/jam")
    run(project, "switch --create other")
    project("verify")


def test_single_files_and_a_branch_with_no_manifest_change_nothing(project):
    run(project, "checkout more -- skills.toml skills.lock")
    assert "has no skills.toml" in run(project, "switch --force bare")
    assert project.folders == ["tea"]


def test_a_new_worktree_is_filled(project, tmp_path):
    git(project.folder, "worktree", "add", str(tmp_path / "tree"), "more")
    assert (tmp_path / "tree/.skills/pie/SKILL.md").is_file()
