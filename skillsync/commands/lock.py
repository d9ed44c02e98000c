"""`lock` and `lock --check`."""

from dataclasses import dataclass

from skillsync.commands.policy import check_policies
from skillsync.commands.session import open_session
from skillsync.commands.sync import Plan, sync
from skillsync.errors import MergeConflictError, raise_together
from skillsync.formats.entry import Lock
from skillsync.reporter import Reporter
from skillsync.resolve.conflicts import merge_conflicted
from skillsync.resolve.merge import Side
from skillsync.resolve.relock import relock
from skillsync.resolve.stale import require_fresh
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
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
        new_lock = relock(project, session.store, settings, reporter).lock
        sync(session, project, Plan(new_lock, []))
    return Locked(project.lock, new_lock.skills, was_merged)


def check_lock(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags
) -> None:
    project = load_project(workspace, flags)
    require_fresh(project, reporter)
    raise_together(check_policies(project, settings, reporter, remote=False))
