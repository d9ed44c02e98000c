"""One run that may change a project. `sync` is the main flow."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import discard
from skillsync.errors import UsageError, some
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, Lock, render_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, Manifest
from skillsync.install.ignored import warn_of_ignored_files
from skillsync.install.installer import Installer, refuse_obstacles
from skillsync.install.plan import Action, Step, plan
from skillsync.reporter import Reporter
from skillsync.resolve.resolver import Resolver
from skillsync.sources.batch import Sources
from skillsync.store.cache import Cache
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import Project, inside, staging_folders


class Options(NamedTuple):
    command: str = "install"  # for advice
    endpoint: str | None = None
    offline: bool = False
    force: bool = False
    dry_run: bool = False


class Outcome(NamedTuple):
    before: Lock
    after: Lock
    steps: list[Step]


class Session:
    def __init__(self, root: Path, sources: Sources, reporter: Reporter, options: Options) -> None:
        self.root = root
        self.sources = sources
        self.reporter = reporter
        self.options = options
        cache = Cache(reporter)
        self.resolver = Resolver(root, sources, cache, reporter)
        self.installer = Installer(self.resolver, cache, reporter)

    def sync(
        self,
        project: Project,
        lock: Lock,
        manifest: Manifest | None = None,
        *,
        triage: Callable[[Step], Step | None] = lambda step: step,
    ) -> Outcome:
        """Make the targets equal `lock`, then write the lock and the manifest, if they changed.

        `triage` lets a command narrow the plan, by returning None for a step.
        """
        planned = (step for step in plan(project.targets, lock) if step.action is not Action.KEEP)
        steps = list(filter(None, map(triage, planned)))
        refuse_obstacles(steps, self.options.command, force=self.options.force)

        files = {}
        if not project.has_lock or lock != project.lock:
            files[inside(self.root, LOCK_FILE)] = _within(render_lock(lock), LOCK_FILE, MAX_LOCK)
        if manifest:
            text = _within(manifest.text, MANIFEST_FILE, MAX_MANIFEST)
            files[inside(self.root, MANIFEST_FILE)] = text

        self.installer.check(steps, lock, project.targets)
        if self.options.dry_run:
            for step in (step for step in steps if step.edits):
                paths = some([edit.path for edit in step.edits])
                self.reporter.warn(f"{step.label} would lose its edits to {paths}")
        else:
            for leftover in staging_folders(project):  # of a run that was killed
                discard(leftover)
            self.installer.apply(steps, lock, project.targets, files)
            for folder in filter(os.path.lexists, staging_folders(project)):
                self.reporter.warn(f"could not delete all of {folder}; delete it yourself")
            warn_of_ignored_files(self.root, steps, lock, self.reporter)
        return Outcome(project.lock, lock, steps)

    def sparing(self, names: Collection[str]) -> Callable[[Step], Step | None]:
        """A triage under which the user's files stop the run only for the named skills."""

        def triage(step: Step) -> Step | None:
            if step.name in names or step.action not in (Action.EDITED, Action.FOREIGN):
                return step
            why = "has local edits" if step.edits else "was not written by skillsync"
            self.reporter.warn(f"{step.label} {why}, and was left as it is")
            return None

        return triage


@contextmanager
def open_session(
    root: Path, reporter: Reporter, options: Options, *, writes: bool = True
) -> Iterator[Session]:
    """Load the project only inside the session: until then, another process may change it."""
    with Sources(root, reporter, endpoint=options.endpoint, offline=options.offline) as sources:
        if writes:
            sources.enter_context(exclusive(root, reporter))
        yield Session(root, sources, reporter, options)


def _within(text: str, name: str, most: int) -> str:
    if len(text.encode()) > most:
        raise UsageError(f"{name} would grow past its limit of {most >> 20} MiB")
    return text
