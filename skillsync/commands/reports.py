"""`diff` and `export`, which report on a project and change nothing."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from skillsync.commands.session import open_session
from skillsync.export import bill_of_materials, notices
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh
from skillsync.review.base import read_base
from skillsync.review.build import review_project
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.store.store import find_licences, find_terms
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
        return review_project(
            project, earlier, base, session.store, session.policy, settings, reporter, only
        )


def export_notices(workspace: Workspace, settings: Settings, reporter: Reporter) -> list[str]:
    """A licence that cannot be looked up is an error: no notice may be silently missing."""
    project = load_project(workspace)
    require_fresh(project, reporter)
    vendored = {name: entry for name, entry in project.lock.items() if entry.targets != ()}
    with open_session(workspace, settings, reporter, writes=False) as session:
        terms = dict(require_all(find_terms(session.store, vendored, project.targets)))
    return list(notices(vendored, terms))


def export_cyclonedx(
    workspace: Workspace, settings: Settings, reporter: Reporter
) -> dict[str, Any]:
    project = load_project(workspace)
    require_fresh(project, reporter)
    licences = {name: entry.licence for name, entry in project.lock.items()}
    if not project.lock_file.records_licences:
        with open_session(workspace, settings, reporter, writes=False) as session:
            licences = dict(
                require_all(find_licences(session.store, project.lock, project.targets))
            )
    return bill_of_materials(project.lock, licences)
