"""`install`. With nothing to do, it takes no lock and loads none of the code that writes."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from skillsync.content.paths import RECEIPT_FILE
from skillsync.errors import Failures, SkillsyncError, UsageError, raise_together, short_list
from skillsync.escape import command_line
from skillsync.formats.entry import Lock, find_contradictions
from skillsync.formats.lockfile import LockFile
from skillsync.install.attributes import ATTRIBUTES_FILE, hides_a_filter, plan_attributes
from skillsync.install.orphans import find_orphans, warn_of_orphans
from skillsync.install.plan import Action, Outcome, Step, plan_project
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale, require_fresh
from skillsync.settings import Settings
from skillsync.sources.registry.tables import NO_FLAGS, RegistryFlags
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, find_unfinished_merges, kept_backup_folder

if TYPE_CHECKING:
    from skillsync.commands.changeset import Changeset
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
    choose_steps: Callable[[list[Step]], list[Step]] = list,
    failures: Failures,
) -> Outcome:
    """`choose_steps` can leave some folders as they are."""
    project = load_project(workspace, flags)
    with suppress(OSError):  # another process may be moving folders; look again under the lock
        if (
            not names
            and _is_up_to_date(project, settings, reporter, locked=locked)
            and _is_plainly_allowed(project, settings, reporter)
        ):
            if not dry_run and any(entry.overrides.keep for entry in project.lock.values()):
                from skillsync.install.tracking import exclude_kept_paths

                exclude_kept_paths(project, project.lock, reporter)
            if orphans := find_orphans(project, reporter):
                warn_of_orphans(orphans, reporter)
            return Outcome(project.lock_file, project.lock_file, [])

    from skillsync.commands.changeset import apply_changeset, build_changeset
    from skillsync.commands.session import find_skills, open_session
    from skillsync.install.ownership import plan_changes
    from skillsync.store.store import find_false_requests

    recovers = not (locked or dry_run)
    with open_session(workspace, settings, reporter, writes=True, recovers=recovers) as session:
        project = load_project(workspace, flags)
        try:
            leftovers = _find_leftovers(project, names)
            declared = [name for name in names if name not in leftovers]
            resolution = _resolve(session, project, declared, leftovers, failures, locked=locked)

            def plan_steps(lock: Lock) -> list[Step]:
                steps = choose_steps(plan_changes(project, lock, settings, reporter))
                if names:
                    chosen = find_skills(project, declared, lock) | leftovers
                    return [step for step in steps if step.name in chosen]
                # The requests of the skills that are written are checked with their content.
                staying = LockFile(lock, {}).without(step.name for step in steps).skills
                failures.add(find_false_requests(session.store.sources, staying).values())
                return steps

            changeset = build_changeset(
                session, resolution, plan_steps, failures, command="install", force=force
            )
        except SkillsyncError as error:
            from skillsync.commands.denied import fail_without_denied

            fail_without_denied(error, session, project, {}, dry_run=dry_run, is_locked=locked)
        if locked:
            changeset = changeset._replace(targets=_find_targets_to_touch(session, changeset))
        elif not changeset.steps:
            _mention_attributes(session, changeset, dry_run=dry_run)
        outcome = apply_changeset(session, changeset, dry_run=dry_run)
        if dry_run:
            warn_of_orphans(find_orphans(project, reporter), reporter)
    if names:
        _mention_disabled(find_skills(project, declared, outcome.after.skills), outcome, reporter)
    return outcome


def _find_leftovers(project: Project, words: Iterable[str]) -> set[str]:
    """The named skills that are no longer declared, but still installed."""
    unknown = set(project.names.find(words).unknown)
    leftovers = set()
    for target in project.targets if unknown else ():
        for name in unknown.intersection(os.listdir(target.path) if target.path.is_dir() else ()):
            if os.path.lexists(target.path / name / RECEIPT_FILE):
                leftovers.add(name)
    return leftovers


def _resolve(
    session: "Session",
    project: Project,
    names: Sequence[str],
    leftovers: set[str],
    failures: Failures,
    *,
    locked: bool,
) -> "Resolution":
    from skillsync.commands.session import find_declared
    from skillsync.resolve.check import resolve_locked
    from skillsync.resolve.model import Scope

    if not names:  # `install NAME --force` may have to clear the way for `patch --continue`
        raise_together(find_unfinished_merges(project.workspace))
    try:
        named = find_declared(project, names)
    except UsageError as error:
        error.add_hint(
            "`install` restores what is declared; `skillsync add SOURCE` declares a skill"
        )
        raise
    named = named._replace(skills={*named.skills, *leftovers})
    is_partial = bool(names or leftovers)
    if locked:
        require_fresh(project, session.settings, session.reporter)
        resolution = resolve_locked(project, session.policy, session.store)
        return resolution.only(named) if is_partial else resolution

    from skillsync.commands.warnings import warn_of_results
    from skillsync.resolve.resolver import resolve

    resolution = resolve(project, Scope(), session.policy, session.store)
    resolution = resolution.only(named) if is_partial else resolution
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


def _mention_attributes(session: "Session", changeset: "Changeset", *, dry_run: bool) -> None:
    project, reporter = changeset.project, session.reporter
    changes = plan_attributes(
        project.targets, changeset.targets, [], project.root, session.settings, Reporter()
    )
    if files := [f"{change.target.label}/{ATTRIBUTES_FILE}" for change in changes]:
        reporter.note(f"{'would update' if dry_run else 'updating'} {short_list(files)}")


def _find_targets_to_touch(session: "Session", changeset: "Changeset") -> list[Target]:
    """`--locked` rewrites a `.gitattributes` only for the files that it writes, or to stop a leak.

    A committed target thus stays as it is while an ignored one is filled.
    """
    project, steps = changeset.project, changeset.steps
    written = {step.target for step in steps}
    changes = plan_attributes(
        project.targets, written, steps, project.root, session.settings, Reporter()
    )
    outdated = {change.target for change in changes if change.differs_in_files}
    targets = []
    for target in changeset.targets:
        has_files_to_recover = os.path.lexists(kept_backup_folder(target.path))
        if target in outdated or has_files_to_recover or hides_a_filter(target.path):
            targets.append(target)
    return targets


def _is_up_to_date(
    project: Project, settings: Settings, reporter: Reporter, *, locked: bool
) -> bool:
    if (
        not project.has_lock
        or project.was_interrupted
        or find_unfinished_merges(project.workspace)
        or not project.lock.keys() >= project.manifest.skills.keys()
        or find_contradictions(project.lock)
    ):
        return False
    steps = []
    for step in plan_project(project, project.lock, settings, reporter):
        could_be_a_link = step.entry and step.entry.is_editable and not step.is_link
        if step.action is not Action.KEEP or could_be_a_link:
            return False
        steps.append(step)
    if find_stale(project, settings, reporter, once=not locked):
        return False
    targets = project.targets
    if locked:
        return not any(hides_a_filter(target.path) for target in targets)
    return not plan_attributes(targets, targets, steps, project.root, settings, reporter)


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
    from skillsync.install.denied import find_denied, find_denied_copies

    arguments = project, project.lock, policy, settings, reporter
    return not (find_denied(*arguments) or find_denied_copies(*arguments))
