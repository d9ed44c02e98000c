"""The published hooks, run by the real pre-commit on real commits."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig

import pytest
import yaml

from tests.support.git import commit_all, git
from tests.support.skills import ROOT, skill

HOOKS = ROOT / ".pre-commit-hooks.yaml"
PRE_COMMIT = [sys.executable, "-m", "pre_commit"]


@pytest.fixture
def project(user, registry, home, monkeypatch):
    if not shutil.which("bash"):
        pytest.skip("needs bash, which runs the hook")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home / "pre-commit"))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    registry.publish("tea", 1, skill(files={"notes.md": "Warm the pot.\n"}))
    user("add", "tea")
    # As published, but with the skillsync under test: building an environment needs an index.
    hooks = [{**hook, "language": "system"} for hook in yaml.safe_load(HOOKS.read_bytes())]
    config = {"repos": [{"repo": "local", "hooks": hooks}]}
    user.write({".pre-commit-config.yaml": json.dumps(config)})
    commit_all(user.folder)
    subprocess.run([*PRE_COMMIT, "install"], cwd=user.folder, check=True)
    registry.forget()
    return user


def commit(user):
    """Whether git took the commit, the hooks that failed, and what they said."""
    git(user.folder, "add", "--all")
    done = subprocess.run(
        ["git", "commit", "-m", "change"], cwd=user.folder, capture_output=True, encoding="utf-8"
    )
    said = done.stderr.splitlines()
    failed = [line.removeprefix("- hook id: ") for line in said if line.startswith("- hook id: ")]
    return done.returncode == 0, failed, done.stderr


def test_pre_commit_accepts_the_hooks_file():
    subprocess.run([*PRE_COMMIT, "validate-manifest", HOOKS], check=True)


def test_a_project_in_order_commits_without_the_network(project, registry):
    project.write({"README.md": "Hello.\n"})
    taken, _, said = commit(project)
    assert taken and said.count("Passed") == 2
    assert registry.requests == []


def test_a_commit_that_only_deletes_a_skills_file_is_stopped(project):
    (project / ".skills/tea/notes.md").unlink()
    taken, failed, said = commit(project)
    assert (taken, failed) == (False, ["skillsync-verify"])
    assert "notes.md" in said


def test_a_commit_that_only_deletes_the_lock_is_stopped(project):
    (project / "skills.lock").unlink()
    assert commit(project)[:2] == (False, ["skillsync-lock", "skillsync-verify"])


def test_a_manifest_ahead_of_its_lock_is_stopped(project):
    project.edit("skills.toml", 'tea = "latest"', 'tea = "1"')
    assert commit(project)[:2] == (False, ["skillsync-lock", "skillsync-verify"])
