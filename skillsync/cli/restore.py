"""The work of `install`, apart from its options, so that the usual forms can skip typer.

With nothing to do, it takes no lock and loads none of the code that writes.
"""

from contextlib import suppress
from pathlib import Path

from skillsync.cli.console import console
from skillsync.errors import count, raise_together
from skillsync.install.plan import Action, plan
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh, stale_entries
from skillsync.workspace.project import Project, load_project, read_manifest, require_root


def restore(
    *,
    locked: bool,
    offline: bool = False,
    force: bool = False,
    dry_run: bool = False,
    project: str | None = None,
    location: str | None = None,
    endpoint: str | None = None,
) -> None:
    root = require_root(Path.cwd())
    loaded = load_project(root, read_manifest(root, project, location))
    with suppress(OSError):  # another process may be moving folders; look again under the lock
        if is_settled(loaded, console):
            console.status(f"Up to date: {count(len(loaded.lock), 'skill')}.")
            return

    from skillsync.cli.summary import show_steps
    from skillsync.commands.session import Options, open_session

    with open_session(root, console, Options("install", endpoint, offline, force, dry_run)) as run:
        loaded = load_project(root, read_manifest(root, project, location))
        if locked:
            require_fresh(loaded, console)
        lock = loaded.lock if locked else run.resolver.relock(loaded)
        raise_together(run.resolver.false_refs(lock).values())  # of installed skills too
        outcome = run.sync(loaded, lock)
    show_steps(outcome, dry_run=dry_run)


def is_settled(project: Project, reporter: Reporter) -> bool:
    """Whether an install has nothing to do."""
    return (
        project.has_lock
        and not project.was_interrupted
        and project.lock.keys() == project.manifest.skills.keys()
        and not any(entry.ref_misleads for entry in project.lock.values())
        and all(step.action is Action.KEEP for step in plan(project.targets, project.lock))
        and not stale_entries(project, reporter)
    )
