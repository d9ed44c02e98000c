"""`install`. With nothing to do, it takes no lock and loads none of the code that writes."""

from contextlib import suppress

from skillsync.errors import Failures
from skillsync.formats.entry import Lock, find_contradictions
from skillsync.formats.lockfile import LockFile
from skillsync.install.orphans import find_orphans, warn_of_orphans
from skillsync.install.plan import Action, Outcome, Step, plan_project
from skillsync.install.tracking import has_blanket_rule, hides_a_filter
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
            not _must_repair_attributes(project, locked)
            and _is_up_to_date(project, reporter)
            and _is_plainly_allowed(project, settings)
        ):
            if not dry_run and any(entry.overrides.keep for entry in project.lock.values()):
                from skillsync.install.tracking import exclude_kept_paths

                exclude_kept_paths(project, project.lock, reporter)
            warn_of_orphans(find_orphans(project, reporter), reporter)
            return Outcome(project.lock_file, project.lock_file, [])

    from dataclasses import replace

    from skillsync.commands.changeset import apply_changeset, build_changeset
    from skillsync.commands.session import open_session
    from skillsync.install.ownership import plan_changes
    from skillsync.resolve.check import resolve_locked
    from skillsync.resolve.model import Scope
    from skillsync.store.store import find_false_requests

    recovers = not (locked or dry_run)
    with open_session(workspace, settings, reporter, writes=True, recovers=recovers) as session:
        project = load_project(workspace, flags)
        if locked:
            require_fresh(project, reporter)
            resolution = resolve_locked(project, session.policy, session.store)
        else:
            from skillsync.commands.warnings import resolve_and_warn

            resolution = resolve_and_warn(session, project, Scope(), failures)

        def plan_steps(lock: Lock) -> list[Step]:
            steps = plan_changes(project, lock, settings, reporter)
            # The requests of the skills that are written are checked with their content.
            staying = LockFile(lock, {}).without(step.name for step in steps).skills
            failures.add(find_false_requests(session.store.sources, staying).values())
            return steps

        changeset = build_changeset(
            session, resolution, plan_steps, failures, command="install", force=force
        )
        if locked:
            repairs = bool(changeset.steps) or _must_repair_attributes(project, locked)
            changeset = replace(changeset, repairs_attributes=repairs)
        outcome = apply_changeset(session, changeset, dry_run=dry_run)
        warn_of_orphans(find_orphans(project, reporter), reporter)
        return outcome


def _must_repair_attributes(project: Project, locked: bool) -> bool:
    """With no skill to write, `--locked` changes the checkout only to stop a leak."""
    is_faulty = hides_a_filter if locked else has_blanket_rule
    return any(is_faulty(target.path) for target in project.targets)


def _is_up_to_date(project: Project, reporter: Reporter) -> bool:
    return (
        project.has_lock
        and not project.was_interrupted
        and project.lock.keys() >= project.manifest.skills.keys()
        and not find_contradictions(project.lock)
        and all(step.action is Action.KEEP for step in plan_project(project, project.lock))
        and not find_stale(project, reporter)
    )


def _is_plainly_allowed(project: Project, settings: Settings) -> bool:
    """Whether the policy allows the lock, going only by what the lock records."""
    if not (project.manifest.policy or settings.policy_files):
        return True
    from skillsync.policy import load_policy

    policy = load_policy(project.manifest, settings, project.root)
    return not policy.check_lock(project.lock_file, {}).errors
