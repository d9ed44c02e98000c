"""`install`. With nothing to do, it takes no lock and loads none of the code that writes."""

from contextlib import suppress

from skillsync.errors import raise_together
from skillsync.formats.entry import find_contradictions
from skillsync.install.plan import Action, Outcome
from skillsync.install.survey import plan_changes, plan_project
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh, stale_entries
from skillsync.settings import Settings
from skillsync.sources.registry.tables import NO_FLAGS, RegistryFlags
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace


def install(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags = NO_FLAGS,
    *,
    locked: bool = False,
    force: bool = False,
    dry_run: bool = False,
) -> Outcome:
    project = load_project(workspace, flags)
    with suppress(OSError):  # another process may be moving folders; look again under the lock
        if _is_settled(project, reporter):
            return Outcome(project.lock, project.lock, [])

    from skillsync.commands.session import open_session
    from skillsync.commands.sync import sync
    from skillsync.store.proof import find_false_requests

    with open_session(workspace, settings, reporter, writes=True) as session:
        project = load_project(workspace, flags)
        if locked:
            require_fresh(project, reporter)
            lock = project.lock
        else:
            from skillsync.resolve.relock import relock

            lock = relock(project, session.store, settings, reporter)
        # Of the skills that are installed already, too.
        raise_together(find_false_requests(session.store.sources, lock).values())
        steps = plan_changes(project, lock)
        return sync(session, project, lock, steps, "install", force=force, dry_run=dry_run)


def _is_settled(project: Project, reporter: Reporter) -> bool:
    return (
        project.has_lock
        and not project.was_interrupted
        and project.lock.keys() == project.manifest.skills.keys()
        and not find_contradictions(project.lock)
        and all(step.action is Action.KEEP for step in plan_project(project, project.lock))
        and not stale_entries(project, reporter)
    )
