"""`diff`."""

from collections.abc import Collection
from pathlib import Path

from skillsync.commands.session import open_session
from skillsync.reporter import Reporter
from skillsync.review.base import read_base
from skillsync.review.build import review_project
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace


def diff(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    base: str,
    only: Collection[str] = (),
    *,
    base_folder: Path | None = None,
) -> Review:
    """Compare the project with a git ref or a lock file. `only` narrows that to some skills."""
    with open_session(workspace, settings, reporter, writes=False) as session:
        project = load_project(workspace)
        earlier = read_base(workspace, base, settings, reporter, base_folder)
        return review_project(project, earlier, base, session.store, settings, reporter, only)
