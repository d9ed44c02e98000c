"""What a command will change in a project, and the transaction that makes the change."""

import os
from collections.abc import Callable, Mapping, Sequence, Set
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from skillsync.commands.session import Session
from skillsync.content.folder import discard
from skillsync.content.paths import fold
from skillsync.errors import DeniedError, Failures, SkillsyncError, UsageError, short_list
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Lock, members_by_collection
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NEWEST_VERSION, LockFile, render_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST
from skillsync.install.denied import find_denied, find_denied_copies
from skillsync.install.editable import record_links
from skillsync.install.installer import Installer, find_install_conflicts, warn_of_lost_edits
from skillsync.install.orphans import find_orphans, warn_of_dangling_links, warn_of_orphans
from skillsync.install.ownership import record_installed
from skillsync.install.plan import Action, Outcome, Step
from skillsync.install.tracking import exclude_kept_paths, warn_of_ignored_files
from skillsync.install.transaction import Rewrite, journal, recover_kept_files
from skillsync.limits import MIB
from skillsync.reporter import Reporter
from skillsync.resolve.model import (
    Failed,
    Missing,
    Resolution,
    Scope,
    pinned_entries,
)
from skillsync.sources.source import Source
from skillsync.store.store import with_licences
from skillsync.workspace.history import record_moves
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target
from skillsync.workspace.trust import load_trust, trust_typed_paths

if TYPE_CHECKING:
    from skillsync.commands.needs import Lacking
    from skillsync.commands.remedies import Remedy
    from skillsync.workspace.declare import Additions

Planner: TypeAlias = Callable[[Lock], list[Step]]  # the folders that a command writes for a lock


class Changeset(NamedTuple):
    """A new manifest, lock, patches and folders. Nothing is in their way, and all is checked."""

    project: Project  # with the new manifest and the patch edits, and still the old lock
    lock: LockFile
    steps: list[Step]
    targets: Sequence[Target]  # those that it may write into
    pruned: Sequence[Missing] = ()
    lacking: "Lacking | None" = None  # only what the change brings about
    saves_edits: bool = False  # some of the folders hold the only copy of what a new patch has
    goes_back: bool = False  # no later rollback may return to the pins that it replaces

    @property
    def remedies(self) -> "Sequence[Remedy]":
        return self.lacking.remedies if self.lacking else ()


def build_changeset(
    session: Session,
    resolution: Resolution,
    plan_steps: Planner | None,
    failures: Failures,
    *,
    command: str,
    force: bool = False,
    additions: "Additions | None" = None,
) -> Changeset:
    """Turn results into changes. With no `plan_steps`, no target is touched.

    This is the only place where a failed skill keeps what it had: its manifest line, its lock entry
    and its folders. Unless the run keeps going, `failures` raises at the first of them. A denied
    skill stops nothing: it loses its folders, and `failures` saves its error.
    """
    project = resolution.project
    failures.add(resolution.errors)
    kept = find_kept(resolution)
    lock = build_lock(resolution, kept)

    steps = _plan(session, project, lock, plan_steps, kept) if plan_steps else []
    targets, untrusted = _check_targets(session, project) if plan_steps else ([], {})
    blocked = _check_steps(session, project, steps, untrusted, failures, command, force)
    if blocked:
        kept = find_kept(resolution, blocked)
        lock = build_lock(resolution, kept)
        steps = [step for step in steps if step.name not in kept]
        steps = with_denied_copies(session, project, lock, steps)
    if additions and failures.saved:
        project = additions.only_locked(lock).declare(session.settings)
    failures.save(_find_denied(session, project, lock).items())

    pruned = [missing for missing in resolution.pruned if not _is_locked(missing, lock)]
    if not resolution.scope.is_locked:
        from skillsync.commands.record_results import record_results

        succeeded = [result for result in resolution.results if result.name not in kept]
        project = record_results(project, lock, succeeded, pruned, resolution.scope.released)
    lock = _upgraded(session, resolution.scope, project, lock)
    lacking = None
    if lock.skills != project.lock:
        from skillsync.commands.needs import find_lacking

        lacking = find_lacking(session, resolution._replace(project=project), lock.skills)
    return Changeset(project, lock, steps, targets, pruned, lacking)


def find_kept(resolution: Resolution, blocked: Set[str] = frozenset()) -> set[str]:
    """The skills that stay as they are: those that failed, and the members that they would replace.

    A failed member would have replaced the one with its source, under another name. If its
    collection was pointed somewhere else, it would have replaced any of the old members. A
    collection is pruned whole, or not at all.
    """
    project, kept = resolution.project, set(blocked)
    kept.update(result.name for result in resolution.results if isinstance(result, Failed))
    failed_sources: dict[str, set[Source]] = {}  # by collection
    for result in resolution.results:
        if result.name in kept and result.requirement.collection:
            sources = failed_sources.setdefault(result.requirement.collection, set())
            sources.add(result.requirement.request.source)

    pinned = pinned_entries(resolution.results)
    for name, entry in project.lock.items():
        if name in pinned or entry.collection not in failed_sources:
            continue
        if entry.source in failed_sources[entry.collection] or project.is_repointed(
            entry.collection
        ):
            kept.add(name)

    members = members_by_collection(project.lock)
    for missing in resolution.pruned:
        if missing.is_collection and not kept.isdisjoint(members[missing.name]):
            kept.update(members[missing.name])
    return kept


def build_lock(resolution: Resolution, kept: Set[str]) -> LockFile:
    """The new lock, with the old entries of the skills that are kept or out of scope."""
    old, only = resolution.project.lock_file, resolution.scope.only
    skills = {}
    for name, entry in pinned_entries(resolution.results).items():
        if name not in kept:
            skills[name] = entry

    folders = set(map(fold, skills)) if kept else set()
    for name, entry in old.skills.items():
        is_out_of_scope = only is not None and name not in only.skills
        if is_out_of_scope or (name in kept and fold(name) not in folders):
            skills[name] = entry
    records = _collection_records(resolution, skills, kept)
    for name, record in records.items():
        records[name] = record._replace(approvals=record.approvals_of(name, skills))
    return LockFile(dict(sorted(skills.items())), records, old.version)


def with_denied_copies(
    session: Session, project: Project, lock: LockFile, steps: list[Step]
) -> list[Step]:
    """Add the removal of each denied copy. A fix that the steps bring replaces it unasked."""
    policy = session.policy.following(lock.collections)
    if not policy.has_deny_rules:
        return steps
    planned = {step.path: step for step in steps}
    copies = find_denied_copies(project, lock.skills, policy, session.settings, session.reporter)
    for removal in copies:
        step = planned.get(removal.path)
        if step is None or step.entry is None:
            planned[removal.path] = removal
        elif step.action in (Action.EDITED, Action.FOREIGN):
            planned[removal.path] = step._replace(action=Action.TAKE_OVER, edits=())
    return list(planned.values())


def apply_changeset(session: Session, changeset: Changeset, *, dry_run: bool = False) -> Outcome:
    """Carry out the steps, then write the patches, the manifest and the lock: all or nothing.

    After a kill between any two, the lock is stale, and the same command finishes the job.
    """
    from skillsync.commands.budgets import BudgetWatch  # it loads YAML, which need not delay git

    project, lock, steps = changeset.project, changeset.lock, changeset.steps
    reporter = session.reporter
    declarations, new_lock = _manifest_and_patches(project), lock_rewrite(project, lock)

    mention_other_removals(project, lock, steps, reporter, dry_run=dry_run)
    if changeset.lacking:
        from skillsync.commands.needs import warn_of_lacking

        warn_of_lacking(changeset.lacking, reporter)
    budgets = BudgetWatch(project, steps, session.settings, reporter)
    if dry_run:
        budgets.preview(session.store)
        warn_of_lost_edits(steps, reporter)
        return Outcome(project.lock_file, lock, steps)

    staging_folders = project.staging_folders
    for leftover in staging_folders:  # of a run that was killed
        discard(leftover)
    installer = Installer(session.store, project.targets, reporter)
    record_installed(project, steps, session.settings)
    budgets.record_places()
    find_patch = session.store.patches.find
    record_moves(project, lock.skills, find_patch, session.settings, goes_back=changeset.goes_back)
    rewrites = [*declarations, *new_lock]
    with journal(project.workspace, session.settings, _to_journal(project, rewrites)):
        if changeset.saves_edits:
            installer.apply(steps, changeset.targets, before=declarations, after=new_lock)
        else:
            installer.apply(steps, changeset.targets, after=rewrites)
    budgets.finish()
    record_links(project, lock.skills, session.settings)
    trust_typed_paths(project, session.settings, reporter)
    recover_kept_files(changeset.targets, session.settings, reporter)
    exclude_kept_paths(project, lock.skills, reporter)
    for edit in project.patch_edits:
        with suppress(OSError):
            edit.file.path.parent.rmdir()  # if its last patch has gone
    for folder in filter(os.path.lexists, staging_folders):
        reporter.warn(f"could not delete all of {folder}; delete it yourself")
    for name in sorted(project.lock.keys() - lock.skills.keys()):
        if project.lock[name].own_patch:
            reporter.note(f"{name}: its patch file is no longer used, and is yours to delete")
        if project.lock[name].overrides.keep and not project.lock[name].is_enabled:
            reporter.note(f"{name}: any kept files stay in its folder, and are yours to delete")
    warn_of_ignored_files(project, steps, session.settings, reporter)
    warn_of_orphans(find_orphans(project._replace(lock_file=lock), reporter), reporter)
    if any(step.entry is None for step in steps):
        warn_of_dangling_links(project.workspace, reporter)
    return Outcome(project.lock_file, lock, steps)


def _plan(
    session: Session, project: Project, lock: LockFile, plan_steps: Planner, kept: Set[str]
) -> list[Step]:
    """A denied skill is planned as a disabled one."""
    wanted = dict(lock.skills)
    for name in _find_denied(session, project, lock):
        wanted[name] = wanted[name].with_overrides(enabled=False)
    steps = [step for step in plan_steps(wanted) if step.name not in kept]
    return with_denied_copies(session, project, lock, steps)


def _find_denied(session: Session, project: Project, lock: LockFile) -> dict[str, DeniedError]:
    policy = session.policy.following(lock.collections)
    return find_denied(project, lock.skills, policy, session.settings, session.reporter)


def _check_targets(
    session: Session, project: Project
) -> tuple[list[Target], dict[Target, SkillsyncError]]:
    """The targets that the user has trusted, and an error for each of the others."""
    trust = load_trust(project.workspace, session.settings, project.typed)
    trusted = []
    untrusted: dict[Target, SkillsyncError] = {}
    for target in project.targets:
        if error := trust.check_target(target):
            untrusted[target] = error
        else:
            trusted.append(target)
    return trusted, untrusted


def _check_steps(
    session: Session,
    project: Project,
    steps: Sequence[Step],
    untrusted: Mapping[Target, SkillsyncError],
    failures: Failures,
    command: str,
    force: bool,
) -> set[str]:
    """Find the skills that cannot be installed: for what is on disk, and then for their content."""
    conflicts: list[tuple[str, SkillsyncError]] = []
    trusted = []
    for step in steps:
        if step.target in untrusted and not step.denial:
            conflicts.append((step.name, untrusted[step.target]))
        else:
            trusted.append(step)
    conflicts += find_install_conflicts(trusted, command, force=force, names=project.names)
    failures.add_named(conflicts)
    blocked = {name for name, _ in conflicts}

    installer = Installer(session.store, project.targets, session.reporter)
    errors = list(installer.check([step for step in steps if step.name not in blocked]))
    failures.add(errors)
    for error in errors:
        blocked.update(error.skills)
    return blocked


def _collection_records(
    resolution: Resolution, skills: Lock, kept: Set[str]
) -> dict[str, Collection]:
    """A new or changed collection with a kept member stays stale, so that `install` tries again."""
    old, only = resolution.project.lock_file, resolution.scope.only
    unfinished = {
        result.requirement.collection for result in resolution.results if result.name in kept
    }
    unfinished.update(old.skills[name].collection for name in kept if name in old.skills)

    old_members, new_members = members_by_collection(old.skills), members_by_collection(skills)
    records = {}
    for name, result in resolution.collections.items():
        record, before = result.record, old.collections.get(name)
        if result.error:
            record = before
        elif name in unfinished and record:
            has_new_members = new_members[name] != old_members[name]
            if not (before and record.matches(before) and has_new_members):
                record = before
        if record:
            records[name] = record.with_rules(result.record.deny) if result.record else record

    for name, record in old.collections.items():
        is_out_of_scope = only is not None and name not in only.collections
        if is_out_of_scope or (name in unfinished and new_members[name]):
            records.setdefault(name, record)
    return records


def _is_locked(missing: Missing, lock: LockFile) -> bool:
    return missing.name in (lock.collections if missing.is_collection else lock.skills)


def _upgraded(session: Session, scope: Scope, project: Project, lock: LockFile) -> LockFile:
    """The lock to write: the newest version, with its licences looked up.

    An older one stays as it is unless an entry changes, or it lacks licences for a `[policy]`.
    """
    old = project.lock_file
    if old.records_licences:
        return old if project.has_lock and lock == old else lock._replace(version=NEWEST_VERSION)
    is_same = project.has_lock and lock.without_licences() == old.without_licences()
    if scope.is_locked or (is_same and not project.manifest.policy):
        return old

    lacking = {name: entry for name, entry in lock.skills.items() if not entry.licence}
    licensed, unknown = with_licences(session.store, lacking, project.targets)
    note_unknown_licences(unknown, session.reporter)
    return LockFile({**lock.skills, **licensed}, lock.collections)


def note_unknown_licences(names: Sequence[str], reporter: Reporter) -> None:
    if names:
        reporter.note(f"could not look up the licence of {short_list(names)}; `update` tries again")


def _to_journal(project: Project, rewrites: list[Rewrite]) -> list[Rewrite]:
    """Only a changed patch needs a journal. A manifest that is ahead of its lock is just stale."""
    has_patch = any(text != file.saved for file, text in project.patch_edits)
    return rewrites if has_patch else []


def mention_other_removals(
    project: Project, lock: LockFile, steps: list[Step], reporter: Reporter, *, dry_run: bool
) -> None:
    """Name the folders that go although their skills are not leaving the lock now."""
    verb = "would remove" if dry_run else "removing"
    going = [step for step in steps if step.entry is None and not step.denial]
    for denial in dict.fromkeys(step.denial for step in steps if step.denial):
        labels = [step.label for step in steps if step.denial == denial]
        reporter.warn(f"{verb} {short_list(labels)}: {denial}")
    enabled = {name for name, entry in lock.skills.items() if entry.is_enabled}
    if moved := [step.label for step in going if step.name in enabled]:
        reporter.note(f"{verb} {short_list(moved)}: no longer one of the skill's targets")
    known = {*lock.skills, *project.lock, *project.skill_names}
    if unknown := [step.label for step in going if step.name not in known]:
        reporter.note(f"{verb} {short_list(unknown)}: no longer in the lock")


def _manifest_and_patches(project: Project) -> list[Rewrite]:
    """In an order in which the manifest never names a patch that is not there."""
    manifest_file = project.workspace.manifest_file
    written, manifest, deleted = [], [], []
    if project.manifest.text != project.saved_manifest:
        data = _within_limit(project.manifest.text, MANIFEST_FILE, MAX_MANIFEST)
        manifest.append(Rewrite(manifest_file, _encoded(project.saved_manifest), data))
    for file, text in project.patch_edits:
        rewrite = Rewrite(file.path, file.saved, text, staged_with=manifest_file)
        if text and text != file.saved:
            written.append(rewrite)
        elif text != file.saved:
            deleted.append(rewrite)
    return [*written, *manifest, *deleted]


def lock_rewrite(project: Project, lock: LockFile) -> list[Rewrite]:
    if project.has_lock and lock == project.lock_file:
        return []
    data = _within_limit(render_lock(lock), LOCK_FILE, MAX_LOCK)
    return [Rewrite(project.workspace.lock_file, _encoded(project.saved_lock), data)]


def _within_limit(text: str, name: str, most: int) -> bytes:
    if len(data := text.encode()) > most:
        raise UsageError(f"{name} would grow past its limit of {most // MIB} MiB")
    return data


def _encoded(text: str | None) -> bytes | None:
    return None if text is None else text.encode()
