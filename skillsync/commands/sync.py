"""The main flow, which every command that changes a project ends with."""

import os
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass

from skillsync.commands.machine import remember_typed
from skillsync.commands.session import Session
from skillsync.content.folder import discard
from skillsync.errors import Failures, SkillsyncError, UsageError, some
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, LockFile, render_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST
from skillsync.install.installer import Installer, find_obstacles
from skillsync.install.orphans import warn_of_dangling_links
from skillsync.install.ownership import record_installed
from skillsync.install.plan import Outcome, Step
from skillsync.install.recovery import journal, recover_kept_files
from skillsync.install.tracking import exclude_kept_paths, warn_of_ignored_files
from skillsync.install.transaction import Rewrite
from skillsync.limits import MIB
from skillsync.reporter import Reporter
from skillsync.resolve.enforce import find_refused
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target
from skillsync.workspace.trust import load_trust


@dataclass(frozen=True)
class Plan:
    """A new lock and its steps. Nothing is in their way, and all their content is checked."""

    lock: LockFile
    steps: list[Step]
    targets: Sequence[Target] = ()  # those that it may write into
    saves_edits: bool = False  # some of the folders hold the only copy of what a new patch has
    mends_attributes: bool = True


def prepare(
    session: Session,
    project: Project,
    lock: LockFile,
    steps: list[Step],
    command: str,
    failures: Failures,
    *,
    force: bool = False,
) -> Plan:
    """If the run is to keep going, a skill that fails keeps its old entry and its folders."""
    trust = load_trust(project.workspace, session.settings, project.typed)
    untrusted = {target: trust.check_target(target) for target in project.targets}
    trusted = [target for target in project.targets if not untrusted[target]]
    obstacles: list[tuple[str, SkillsyncError]] = []
    for step in steps:
        if error := untrusted[step.target]:
            obstacles.append((step.name, error))
        else:
            obstacles += find_obstacles([step], command, force=force)
    failures.add_named(obstacles)
    refused = _refused(session, project, steps)
    failures.add(refused)
    held = {*(name for name, _ in obstacles), *(name for x in refused for name in x.skills)}
    installer = Installer(session.store, project.targets, session.reporter)
    errors = list(installer.check([step for step in steps if step.name not in held]))
    failures.add(errors)
    held.update(name for error in errors for name in error.skills)
    if not held:
        return Plan(lock, steps, trusted)
    steps = [step for step in steps if step.name not in held]
    return Plan(_held_back(project.lock_file, lock, held), steps, trusted)


def sync(session: Session, project: Project, plan: Plan, *, dry_run: bool = False) -> Outcome:
    """Carry out the steps, then write the patches, the manifest and the lock: all or nothing.

    After a kill between any two, the lock is stale, and the same command finishes the job.
    """
    reporter, steps = session.reporter, plan.steps
    lock = plan.lock.in_format(project.manifest.lock_version)
    declarations, lock_rewrite = _declarations(project), _lock_rewrite(project, lock)

    _mention_other_removals(project, lock, steps, reporter, dry_run=dry_run)
    if dry_run:
        for step in steps:
            if step.edits:
                paths = some([edit.path for edit in step.edits])
                reporter.warn(f"{step.label} would lose its edits to {paths}")
        return Outcome(project.lock_file, lock, steps)

    staging_folders = project.staging_folders
    for leftover in staging_folders:  # of a run that was killed
        discard(leftover)
    installer = Installer(session.store, project.targets, reporter)
    record_installed(project, steps, session.settings)
    rewrites = [*declarations, *lock_rewrite]
    targets = plan.targets if plan.mends_attributes else ()
    with journal(project.workspace, session.settings, _journalled(project, rewrites)):
        if plan.saves_edits:
            installer.apply(steps, targets, before=declarations, after=lock_rewrite)
        else:
            installer.apply(steps, targets, after=rewrites)
    remember_typed(project, session.settings, reporter)
    recover_kept_files(plan.targets, session.settings, reporter)
    exclude_kept_paths(project, lock.skills, reporter)
    for edit in project.patch_edits:
        with suppress(OSError):
            edit.file.path.parent.rmdir()  # if its last patch has gone
    for folder in filter(os.path.lexists, staging_folders):
        reporter.warn(f"could not delete all of {folder}; delete it yourself")
    for name in sorted(project.lock.keys() - lock.skills.keys()):
        if project.lock[name].patch and not project.lock[name].patch_from:
            reporter.note(f"{name}: its patch file is no longer used, and is yours to delete")
    warn_of_ignored_files(project, steps, session.settings, reporter)
    if any(step.entry is None for step in steps):
        warn_of_dangling_links(project.workspace, reporter)
    return Outcome(project.lock_file, lock, steps)


def _refused(session: Session, project: Project, steps: list[Step]) -> list[SkillsyncError]:
    """A run that keeps going past an entry that a policy refuses must not install it."""
    entries = {step.name: step.entry for step in steps if step.entry}
    return find_refused(session.store, LockFile(entries, {}), project.targets)


def _journalled(project: Project, rewrites: list[Rewrite]) -> list[Rewrite]:
    """A manifest that is ahead of its lock is only stale. A patch that is ahead does not apply."""
    has_patch = any(text != file.saved for file, text in project.patch_edits)
    return rewrites if has_patch else []


def _mention_other_removals(
    project: Project, lock: LockFile, steps: list[Step], reporter: Reporter, *, dry_run: bool
) -> None:
    """Those that no skill's leaving the lock explains."""
    verb = "would remove" if dry_run else "removing"
    going = [step for step in steps if step.entry is None]
    if moved := [step.label for step in going if step.name in lock.skills]:
        reporter.note(f"{verb} {some(moved)}: no longer one of the skill's targets")
    known = {*lock.skills, *project.lock, *project.skill_names}
    if unknown := [step.label for step in going if step.name not in known]:
        reporter.note(f"{verb} {some(unknown)}: no longer in the lock")


def _held_back(old: LockFile, new: LockFile, names: Set[str]) -> LockFile:
    """The new lock, with the old entries of these skills and what those need of a collection."""
    skills = {name: entry for name, entry in new.skills.items() if name not in names}
    skills |= {name: old.skills[name] for name in names if name in old.skills}
    collections = dict(new.collections)
    for name, before in old.collections.items():
        members = members_of(name, skills)
        if name not in collections:
            if members:
                collections[name] = before
        elif members == members_of(name, old.skills) and collections[name].follows_the_same(before):
            collections[name] = collections[name].at(before.version)
    unfinished = {
        entry.collection for name, entry in new.skills.items() if skills.get(name) != entry
    }
    return new._replace(skills=skills, collections=collections).left_stale(old, unfinished)


def _declarations(project: Project) -> list[Rewrite]:
    """In an order in which the manifest never names a patch that is not there."""
    manifest_file, manifest = project.workspace.manifest_file, []
    if project.manifest.text != project.saved_manifest:
        data = _within_limit(project.manifest.text, MANIFEST_FILE, MAX_MANIFEST)
        manifest.append(Rewrite(manifest_file, _encoded(project.saved_manifest), data))
    patches = [
        Rewrite(file.path, file.saved, text, staged_with=manifest_file)
        for file, text in project.patch_edits
        if text != file.saved
    ]
    return [*(x for x in patches if x.new), *manifest, *(x for x in patches if not x.new)]


def _lock_rewrite(project: Project, lock: LockFile) -> list[Rewrite]:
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
