"""`export`. A licence that cannot be looked up fails it: a notice must not be silently missing."""

from typing import Any

from skillsync.commands.session import open_session
from skillsync.export.cyclonedx import bill_of_materials
from skillsync.export.notices import notices
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.store.licensing import find_licences, find_terms
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace


def export_notices(workspace: Workspace, settings: Settings, reporter: Reporter) -> list[str]:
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
    if project.lock_file.version == 1:  # which records none
        with open_session(workspace, settings, reporter, writes=False) as session:
            licences = dict(
                require_all(find_licences(session.store, project.lock, project.targets))
            )
    return bill_of_materials(project.lock, licences)
