"""`install`. With nothing to do, it takes no lock and loads none of the code that writes."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from skillsync.errors import Failures, UsageError, raise_together
from skillsync.escape import command_line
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
from skillsync.workspace.workspace import Workspace, find_unfinished_merges

if TYPE_CHECKING:
    from skillsync.commands.session import Session
    from skillsync.resolve.model import Resolution


def install(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags = NO_FLAGS,
    *,
    names: Sequence[str] = (),
    locked: bool = False,
    force: bool = False,
    dry_run: bool = False,
    failures: Failures,
) -> Outcome:
    project = load_project(workspace, flags)
    with suppress(OSError):  # another process may be moving folders; look again under the lock
        if (
            not names
            and not _must_repair_attributes(project, locked)
            and _is_up_to_date(project, reporter)
            and _is_plainly_allowed(project, settings, reporter)
        ):
            if not dry_run and any(entry.overrides.keep for entry in project.lock.values()):
                from skillsync.install.tracking import exclude_kept_paths

                exclude_kept_paths(project, project.lock, reporter)
            warn_of_orphans(find_orphans(project, reporter), reporter)
            return Outcome(project.lock_file, project.lock_file, [])

    from dataclasses import replace

    from skillsync.commands.changeset import apply_changeset, build_changeset, removing_denied
    from skillsync.commands.session import find_skills, open_session
    from skillsync.install.ownership import plan_changes
    from skillsync.store.store import find_false_requests

    recovers = not (locked or dry_run)
    with open_session(workspace, settings, reporter, writes=True, recovers=recovers) as session:
        project = load_project(workspace, flags)
        with removing_denied(session, project, project.lock_file.collections, dry_run=dry_run):
            resolution = _resolve(session, project, names, failures, locked=locked)

            def plan_steps(lock: Lock) -> list[Step]:
                steps = plan_changes(project, lock, settings, reporter)
                if names:
                    chosen = find_skills(project, names, lock)
                    return [step for step in steps if step.name in chosen]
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
    if names:
        _mention_disabled(find_skills(project, names, outcome.after.skills), outcome, reporter)
    return outcome


def _resolve(
    session: "Session", project: Project, names: Sequence[str], failures: Failures, *, locked: bool
) -> "Resolution":
    from skillsync.commands.session import find_declared
    from skillsync.resolve.check import resolve_locked
    from skillsync.resolve.model import Scope

    raise_together(find_unfinished_merges(project.workspace))
    try:
        named = find_declared(project, names)
    except UsageError as error:
        error.add_hint(
            "`install` restores what is declared; `skillsync add SOURCE` declares a skill"
        )
        raise
    if locked:
        require_fresh(project, session.reporter)
        resolution = resolve_locked(project, session.policy, session.store)
        return resolution.only(named) if names else resolution

    from skillsync.commands.warnings import warn_of_results
    from skillsync.resolve.resolver import resolve

    resolution = resolve(project, Scope(), session.policy, session.store)
    resolution = resolution.only(named) if names else resolution
    warn_of_results(session, resolution, failures)
    return resolution


def _mention_disabled(names: Iterable[str], outcome: Outcome, reporter: Reporter) -> None:
    for name in sorted(names):
        entry = outcome.after.skills.get(name)
        if entry and entry.is_withdrawn:
            reporter.warn(f"{name} is withdrawn by {entry.collection}, so it is not installed")
        elif entry and not entry.is_enabled:
            reporter.warn(
                f"{name} is disabled; `{command_line('skillsync enable', name)}` installs it"
            )


def _must_repair_attributes(project: Project, locked: bool) -> bool:
    """With no skill to write, `--locked` changes the checkout only to stop a leak."""
    is_faulty = hides_a_filter if locked else has_blanket_rule
    return any(is_faulty(target.path) for target in project.targets)


def _is_up_to_date(project: Project, reporter: Reporter) -> bool:
    return (
        project.has_lock
        and not project.was_interrupted
        and not find_unfinished_merges(project.workspace)
        and project.lock.keys() >= project.manifest.skills.keys()
        and not find_contradictions(project.lock)
        and all(step.action is Action.KEEP for step in plan_project(project, project.lock))
        and not find_stale(project, reporter)
    )


def _is_plainly_allowed(project: Project, settings: Settings, reporter: Reporter) -> bool:
    """Whether the policy allows the lock, going only by what the lock records."""
    if not (project.has_rules or settings.policy_files):
        return True
    from skillsync.policy import load_policy

    policy = load_policy(project.manifest, settings, project.root)
    if policy.check_lock(project.lock_file, {}).errors:
        return False
    policy = policy.following(project.lock_file.collections)
    if not policy.has_deny_rules:
        return True
    from skillsync.install.denied import find_denied_copies

    return not find_denied_copies(project, project.lock, policy, settings, reporter)
