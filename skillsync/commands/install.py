"""`install`. With nothing to do, it takes no lock and loads none of the code that writes."""

from contextlib import suppress

from skillsync.errors import Failures
from skillsync.formats.entry import find_contradictions
from skillsync.install.attributes import has_blanket_rule, hides_a_filter
from skillsync.install.orphans import find_left_behind, warn_of_left_behind
from skillsync.install.plan import Action, Outcome, plan_project
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale, require_fresh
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
    failures: Failures,
) -> Outcome:
    project = load_project(workspace, flags)
    with suppress(OSError):  # another process may be moving folders; look again under the lock
        if (
            not _must_mend_attributes(project, locked)
            and _is_settled(project, reporter)
            and _is_plainly_allowed(project, settings)
        ):
            if not dry_run and any(entry.keep for entry in project.lock.values()):
                from skillsync.install.tracking import exclude_kept_paths

                exclude_kept_paths(project, project.lock, reporter)
            warn_of_left_behind(find_left_behind(project, reporter), reporter)
            return Outcome(project.lock_file, project.lock_file, [])

    from dataclasses import replace

    from skillsync.commands.session import open_session
    from skillsync.commands.sync import prepare, sync
    from skillsync.install.ownership import plan_changes
    from skillsync.resolve.enforce import find_refused
    from skillsync.store.store import find_false_requests

    recovers = not (locked or dry_run)
    with open_session(workspace, settings, reporter, writes=True, recovers=recovers) as session:
        project = load_project(workspace, flags)
        if locked:
            require_fresh(project, reporter)
            lock = project.lock_file
            failures.add(find_refused(session.store, lock, project.targets))
        else:
            from skillsync.resolve.relock import relock

            lock = relock(project, session.store, settings, reporter, failures=failures).lock
        steps = plan_changes(project, lock.skills, settings, reporter)
        # `prepare` checks the requests of the others.
        installed = lock.without(step.name for step in steps).skills
        failures.add(find_false_requests(session.store.sources, installed).values())
        plan = prepare(session, project, lock, steps, "install", failures, force=force)
        if locked and not plan.steps:
            plan = replace(plan, mends_attributes=_must_mend_attributes(project, locked))
        outcome = sync(session, project, plan, dry_run=dry_run)
        warn_of_left_behind(find_left_behind(project, reporter), reporter)
        return outcome


def _must_mend_attributes(project: Project, locked: bool) -> bool:
    """With no skill to write, `--locked` changes the checkout only to stop a leak."""
    is_faulty = hides_a_filter if locked else has_blanket_rule
    return any(is_faulty(target.path) for target in project.targets)


def _is_settled(project: Project, reporter: Reporter) -> bool:
    return (
        project.has_lock
        and not project.was_interrupted
        and project.lock.keys() >= project.manifest.skills.keys()
        and not find_contradictions(project.lock)
        and all(step.action is Action.KEEP for step in plan_project(project, project.lock))
        and not find_stale(project, reporter)
    )


def _is_plainly_allowed(project: Project, settings: Settings) -> bool:
    """By what the lock itself records."""
    if not (project.manifest.policy or settings.policy_files):
        return True
    from skillsync.policy.policies import find_breaches, load_policies

    policies = load_policies(project.manifest, settings, project.root)
    return not any(find_breaches(policies, project.lock_file))
