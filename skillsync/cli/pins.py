"""`lock`, `update` and `outdated`: the commands that choose pins."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Exit, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of
from skillsync.cli.summary import show_lock_changes
from skillsync.commands import lock as locking
from skillsync.commands import update as updating
from skillsync.errors import count
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.review.as_json import entry_json
from skillsync.review.text import short_form
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.workspace import Workspace

Names = Annotated[list[str] | None, Argument(metavar="[NAME]...", show_default=False)]


def lock(
    context: Context,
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
    workspace = Workspace.require(Path.cwd())
    flags = RegistryFlags(project=project, location=location)
    if check:
        locking.check_lock(workspace, console, flags)
        console.status(f"{LOCK_FILE} is up to date.")
        return
    settings = settings_of(context, endpoint, offline=offline)
    locked = locking.lock(workspace, settings, console, flags, keep)
    show_lock_changes(locked.before, locked.after)
    verb = "Merged both sides and locked" if locked.was_merged else "Locked"
    console.status(f"{verb} {count(len(locked.after), 'skill')}.")


def update(
    context: Context,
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
    moves = updating.update(
        Workspace.require(Path.cwd()),
        settings_of(context, endpoint),
        console,
        RegistryFlags(project=project, location=location),
        names or (),
        force=force,
        dry_run=dry_run,
    )
    for change in moves.changes:
        console.status(*short_form(change))
    moved = sum(change.new is not None for change in moves.changes)
    updated = f"{moved} of {count(len(moves.lock), 'skill')}"
    if not moves.changes:
        console.status(f"Up to date: {count(len(set(names or moves.lock)), 'skill')}.")
    elif dry_run:
        console.status(f"Would update {updated}.")
    else:
        console.status(f"Updated {updated}. Review with `skillsync diff`.")


def outdated(
    context: Context,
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
    workspace, settings = Workspace.require(Path.cwd()), settings_of(context, endpoint)
    changes = updating.outdated(workspace, settings, console, names or ()).changes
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
