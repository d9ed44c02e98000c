"""The main flow, which every command that changes a project ends with."""

import os

from skillsync.commands.session import Session
from skillsync.content.folder import discard
from skillsync.content.limits import MIB
from skillsync.errors import UsageError, some
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, render_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST
from skillsync.install.ignored import warn_of_ignored_files
from skillsync.install.installer import Installer
from skillsync.install.obstacles import refuse_obstacles
from skillsync.install.plan import Outcome, Step
from skillsync.install.transaction import Rewrite
from skillsync.workspace.project import Project


def sync(
    session: Session,
    project: Project,
    lock: Lock,
    steps: list[Step],
    command: str,
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Outcome:
    """Carry out the steps, then write the lock and the manifest if they changed: all or nothing."""
    reporter = session.reporter
    refuse_obstacles(steps, command, force=force)
    rewrites = _rewrites(project, lock)
    installer = Installer(session.store, project.targets, reporter)
    installer.check(steps)

    if dry_run:
        for step in steps:
            if step.edits:
                paths = some([edit.path for edit in step.edits])
                reporter.warn(f"{step.label} would lose its edits to {paths}")
        return Outcome(project.lock, lock, steps)

    staging_folders = project.staging_folders
    for leftover in staging_folders:  # of a run that was killed
        discard(leftover)
    installer.apply(steps, lock, rewrites)
    for folder in filter(os.path.lexists, staging_folders):
        reporter.warn(f"could not delete all of {folder}; delete it yourself")
    warn_of_ignored_files(project.root, steps, session.settings, reporter)
    return Outcome(project.lock, lock, steps)


def _rewrites(project: Project, lock: Lock) -> list[Rewrite]:
    workspace, rewrites = project.workspace, []
    if not project.has_lock or lock != project.lock:
        text = _within_limit(render_lock(lock), LOCK_FILE, MAX_LOCK)
        rewrites.append(Rewrite(workspace.lock_file, project.saved_lock, text))
    if project.manifest.text != project.saved_manifest:
        text = _within_limit(project.manifest.text, MANIFEST_FILE, MAX_MANIFEST)
        rewrites.append(Rewrite(workspace.manifest_file, project.saved_manifest, text))
    return rewrites


def _within_limit(text: str, name: str, most: int) -> str:
    if len(text.encode()) > most:
        raise UsageError(f"{name} would grow past its limit of {most // MIB} MiB")
    return text
