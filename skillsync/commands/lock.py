"""`lock` and `lock --check`."""

from dataclasses import dataclass

from skillsync.commands.changeset import apply_changeset, build_changeset
from skillsync.commands.session import open_session
from skillsync.commands.verify import check_project_policy
from skillsync.commands.warnings import resolve_and_warn
from skillsync.errors import Failures, MergeConflictError, raise_together
from skillsync.formats.entry import Lock
from skillsync.reporter import Reporter
from skillsync.resolve.model import Scope
from skillsync.resolve.stale import require_fresh
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.lock_merge import Side, merge_conflicted
from skillsync.workspace.project import load_project, load_without_lock, read_lock_text
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Locked:
    before: Lock
    after: Lock
    was_merged: bool


def lock(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    keep: Side | None = None,
) -> Locked:
    with open_session(workspace, settings, reporter, writes=True) as session:
        was_merged = False
        try:
            project = load_project(workspace, flags)
        except MergeConflictError:  # if it is the manifest's, the next line raises it again
            project = load_without_lock(workspace, flags)
            project = project._replace(saved_lock=read_lock_text(workspace))
            project = project._replace(
                lock_file=merge_conflicted(project, keep, settings, reporter)
            )
            was_merged = True
        resolution = resolve_and_warn(session, project, Scope(), Failures())
        changeset = build_changeset(session, resolution, None, Failures(), command="lock")
        apply_changeset(session, changeset)
    return Locked(project.lock, changeset.lock.skills, was_merged)


def check_lock_is_fresh(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags
) -> None:
    project = load_project(workspace, flags)
    require_fresh(project, reporter)
    raise_together(check_project_policy(project, settings, reporter, remote=False))
