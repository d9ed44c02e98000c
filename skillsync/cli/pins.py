"""`lock`, `update` and `outdated`: the commands that choose pins."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.summary import show_lock_changes
from skillsync.commands.session import Options, Session, open_session
from skillsync.errors import MergeConflictError, count
from skillsync.formats.lockfile import LOCK_FILE, Lock
from skillsync.resolve.conflicts import merge_conflicted
from skillsync.resolve.stale import require_fresh
from skillsync.review.as_json import entry_json
from skillsync.review.compare import compare
from skillsync.review.model import SkillChange
from skillsync.review.text import short_form
from skillsync.workspace.project import (
    Project,
    load_project,
    read_lock_text,
    read_manifest,
    require_root,
    resolve_targets,
)

Names = Annotated[list[str] | None, Argument(metavar="[NAME]...", show_default=False)]


def lock(
    check: Annotated[bool, Option("--check", help="Only exit 1 if the lock is stale.")] = False,
    keep: Annotated[
        Literal["ours", "theirs"] | None,
        Option(help="After a merge, the side to take where the two pin a skill differently."),
    ] = None,
    offline: options.Offline = False,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Write the lock without installing; repair merge conflicts in it.

    \b
    Examples:
      skillsync lock
      skillsync lock --check
      skillsync lock --keep theirs
    """
    root = require_root(Path.cwd())
    if check:
        require_fresh(load_project(root, read_manifest(root, project, location)), console)
        console.status(f"{LOCK_FILE} is up to date.")
        return
    with open_session(root, console, Options("lock", endpoint, offline)) as run:
        manifest, verb = read_manifest(root, project, location), "Locked"
        try:
            loaded = load_project(root, manifest)
        except MergeConflictError:
            merged = merge_conflicted(root, console, manifest, read_lock_text(root) or "", keep)
            loaded = Project(root, manifest, resolve_targets(root, manifest), merged, False)
            verb = "Merged both sides and locked"
        outcome = run.sync(loaded, run.resolver.relock(loaded), triage=lambda step: None)
    show_lock_changes(outcome.before, outcome.after)
    console.status(f"{verb} {count(len(outcome.after), 'skill')}.")


def update(
    names: Names = None,
    dry_run: options.DryRun = False,
    force: options.Force = False,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Move pins to what the manifest asks for today, and install.

    \b
    Examples:
      skillsync update
      skillsync update report-writer --dry-run
    """
    root = require_root(Path.cwd())
    settings = Options("update", endpoint, force=force, dry_run=dry_run)
    with open_session(root, console, settings) as run:
        loaded = load_project(root, read_manifest(root, project, location))
        moved, changes = _preview(run, loaded, names)
        run.sync(loaded, moved, triage=run.sparing(names or {*moved, *loaded.lock}))
    for change in changes:
        console.status(*short_form(change))
    updated = f"{sum(bool(change.new) for change in changes)} of {count(len(moved), 'skill')}"
    if not changes:
        console.status(f"Up to date: {count(len(set(names or moved)), 'skill')}.")
    elif dry_run:
        console.status(f"Would update {updated}.")
    else:
        console.status(f"Updated {updated}. Review with `skillsync diff`.")


def outdated(
    names: Names = None,
    check: Annotated[bool, Option("--check", help="Exit 1 if a pin would move.")] = False,
    as_json: options.Json = False,
    endpoint: options.Endpoint = None,
) -> None:
    """Show what `update` would move.

    \b
    Examples:
      skillsync outdated
      skillsync outdated --check --json
    """
    root = require_root(Path.cwd())
    with open_session(root, console, Options("update", endpoint), writes=False) as run:
        loaded = load_project(root)
        _, changes = _preview(run, loaded, names)
    if as_json:
        skills = [
            {"name": x.name, "locked": entry_json(x.old), "available": entry_json(x.new)}
            for x in changes
        ]
        console.json({"count": len(skills), "skills": skills})
    else:
        for change in changes:
            console.result(*short_form(change))
        behind = f"{count(len(changes), 'skill')} would move. Run `skillsync update`."
        console.status(behind if changes else "Every pin is up to date.")
    if check and changes:
        raise Exit(1)


def _preview(
    run: Session, project: Project, names: Sequence[str] | None
) -> tuple[Lock, list[SkillChange]]:
    """Compared before anything is installed, while the targets still hold the old content."""
    project.require_declared(names or ())
    moved = run.resolver.relock(project, update=names or project.manifest.skills)
    return moved, list(compare(project.lock, moved, run.resolver, project.targets, diffs=False))
