"""The main flow, which every command that changes a project ends with."""

import os
from collections.abc import Set
from dataclasses import dataclass

from skillsync.commands.session import Session
from skillsync.content.folder import discard
from skillsync.content.limits import MIB
from skillsync.errors import Failures, UsageError, some
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, LockFile, render_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST
from skillsync.install.ignored import warn_of_ignored_files
from skillsync.install.installer import Installer
from skillsync.install.obstacles import find_obstacles
from skillsync.install.plan import Outcome, Step
from skillsync.install.transaction import Rewrite
from skillsync.workspace.project import Project


@dataclass(frozen=True)
class Plan:
    """A new lock and its steps. Nothing is in their way, and all their content is at hand."""

    lock: LockFile
    steps: list[Step]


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
    obstacles = list(find_obstacles(steps, command, force=force))
    failures.add_named(obstacles)
    held = {name for name, _ in obstacles}
    installer = Installer(session.store, project.targets, session.reporter)
    errors = list(installer.check([step for step in steps if step.name not in held]))
    failures.add(errors)
    held.update(name for error in errors for name in error.skills)
    if not held:
        return Plan(lock, steps)
    steps = [step for step in steps if step.name not in held]
    return Plan(_held_back(project.lock_file, lock, held), steps)


def sync(session: Session, project: Project, plan: Plan, *, dry_run: bool = False) -> Outcome:
    """Carry out the steps, then write the manifest and the lock if they changed: all or nothing."""
    reporter, steps = session.reporter, plan.steps
    lock = plan.lock.in_format(project.manifest.lock_version)
    rewrites = _rewrites(project, lock)

    if dry_run:
        for step in steps:
            if step.edits:
                paths = some([edit.path for edit in step.edits])
                reporter.warn(f"{step.label} would lose its edits to {paths}")
        return Outcome(project.lock_file, lock, steps)

    staging_folders = project.staging_folders
    for leftover in staging_folders:  # of a run that was killed
        discard(leftover)
    Installer(session.store, project.targets, reporter).apply(steps, lock.skills, rewrites)
    for folder in filter(os.path.lexists, staging_folders):
        reporter.warn(f"could not delete all of {folder}; delete it yourself")
    warn_of_ignored_files(project.root, steps, session.settings, reporter)
    return Outcome(project.lock_file, lock, steps)


def _held_back(old: LockFile, new: LockFile, names: Set[str]) -> LockFile:
    skills = {name: entry for name, entry in new.skills.items() if name not in names}
    skills |= {name: old.skills[name] for name in names if name in old.skills}
    collections = dict(new.collections)
    for name, before in old.collections.items():
        members = members_of(name, skills)
        if name not in collections:
            collections |= {name: before} if members else {}
        elif members == members_of(name, old.skills) and collections[name].follows_the_same(before):
            collections[name] = collections[name].at(before.version)
    unfinished = {
        entry.collection for name, entry in new.skills.items() if skills.get(name) != entry
    }
    return new._replace(skills=skills, collections=collections).left_stale(old, unfinished)


def _rewrites(project: Project, lock: LockFile) -> list[Rewrite]:
    """The manifest comes first: after a kill between the two, the lock is merely stale."""
    workspace, rewrites = project.workspace, []
    if project.manifest.text != project.saved_manifest:
        text = _within_limit(project.manifest.text, MANIFEST_FILE, MAX_MANIFEST)
        rewrites.append(Rewrite(workspace.manifest_file, project.saved_manifest, text))
    if not project.has_lock or lock != project.lock_file:
        text = _within_limit(render_lock(lock), LOCK_FILE, MAX_LOCK)
        rewrites.append(Rewrite(workspace.lock_file, project.saved_lock, text))
    return rewrites


def _within_limit(text: str, name: str, most: int) -> str:
    if len(text.encode()) > most:
        raise UsageError(f"{name} would grow past its limit of {most // MIB} MiB")
    return text
