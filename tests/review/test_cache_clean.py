"""A review reads files from the cache as it goes, and `cache clean` may run at any time."""

import pytest

from skillsync.commands.session import open_session
from skillsync.reporter import Reporter
from skillsync.review.base import read_base
from skillsync.review.compare import compare
from skillsync.settings import Settings
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace
from tests.support.git import commit_all
from tests.support.skills import skill


@pytest.mark.parametrize("ignored", ["", ".skills\n"])
def test_a_clean_between_two_skills_changes_nothing(user, registry, ignored):
    user.write({".gitignore": ignored})
    for name in ("pie", "tea"):
        registry.publish(name, 1, skill(name, body="Old.\n"))
    user("add", "pie", "tea")
    commit_all(user.folder)
    for name in ("pie", "tea"):
        registry.publish(name, 2, skill(name, body="New.\n"))
    user("update")

    workspace, settings = Workspace(user.folder.resolve()), Settings.from_environment()
    project, base = load_project(workspace), read_base(workspace, "HEAD", settings, Reporter())
    with open_session(workspace, settings, Reporter(), writes=False) as session:
        changes = compare(base.lock, project.lock, session.store, project.targets, history=base)
        next(changes)
        user("cache", "clean")
        [tea] = changes
    assert tea.files[0].diff[-2:] == ("-Old.", "+New.") and not tea.unread
