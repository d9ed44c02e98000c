"""`lock`."""

from typing import Annotated, Literal

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Option
from skillsync.cli.project import is_in_git, show_lock_changes
from skillsync.commands.lock_check import check_lock_is_fresh
from skillsync.errors import Failures, plural
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.sources.registry.tables import RegistryFlags


def lock(
    context: Context,
    check: Annotated[bool, Option("--check", help="Only exit 1 if the lock is stale.")] = False,
    keep: Annotated[
        Literal["ours", "theirs"] | None,
        Option(help="After a merge, the side to take where both changed one thing."),
    ] = None,
    offline: options.Offline = False,
    policy: options.Policy = None,
    ignore_age: options.IgnoreAge = False,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Examples:
    skillsync lock
    skillsync lock --check
    skillsync lock --keep theirs
    """
    workspace = workspace_of(context)
    flags = RegistryFlags(project=project, location=location)
    settings = settings_of(context, endpoint, offline=offline)
    settings = settings.with_policy(policy, ignores_age=ignore_age)
    if check:
        check_lock_is_fresh(workspace, settings, console, flags)
        console.status(f"{LOCK_FILE} is up to date.")
        return

    from skillsync.commands import lock as locking  # hooks run --check, which needs no resolver

    failures = Failures()
    locked = locking.lock(workspace, settings, console, flags, failures, keep)
    show_lock_changes(locked.before, locked.after)
    failures.raise_saved()
    skills = plural(len(locked.after), "skill")
    if locked.was_merged:
        then = ", then `git add`" if is_in_git(workspace) else ""
        console.status(f"Merged both sides and locked {skills}. Run `skillsync install`{then}.")
    else:
        console.status(f"Locked {skills}.")
