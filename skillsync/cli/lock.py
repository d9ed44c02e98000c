"""`lock`."""

from typing import Annotated, Literal

from typer import Context, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.summary import show_lock_changes
from skillsync.commands import lock as locking
from skillsync.errors import count
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.sources.registry.tables import RegistryFlags


def lock(
    context: Context,
    check: Annotated[bool, Option("--check", help="Only exit 1 if the lock is stale.")] = False,
    keep: Annotated[
        Literal["ours", "theirs"] | None,
        Option(help="After a merge, the side to take where the two pin a skill differently."),
    ] = None,
    offline: options.Offline = False,
    policy: options.Policy = None,
    ignore_age: options.IgnoreAge = False,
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
    workspace = workspace_of(context)
    flags = RegistryFlags(project=project, location=location)
    settings = settings_of(context, endpoint, offline=offline)
    settings = settings.with_policy(policy, ignores_age=ignore_age)
    if check:
        locking.check_lock(workspace, settings, console, flags)
        console.status(f"{LOCK_FILE} is up to date.")
        return
    locked = locking.lock(workspace, settings, console, flags, keep)
    show_lock_changes(locked.before, locked.after)
    verb = "Merged both sides and locked" if locked.was_merged else "Locked"
    console.status(f"{verb} {count(len(locked.after), 'skill')}.")
