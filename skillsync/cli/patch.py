"""`patch`."""

from typing import Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Option
from skillsync.commands.patch import Saved, Started, finish_rebase, remove_patch
from skillsync.commands.patch import patch as save_patch
from skillsync.commands.patch import rebase as start_rebase
from skillsync.errors import UsageError, first_lines, plural
from skillsync.escape import command_line
from skillsync.formats.names import SKILL


def patch(
    context: Context,
    name: options.OneName,
    remove: Annotated[bool, Option("--remove", help="Drop the patch, and use upstream.")] = False,
    rebase: Annotated[
        bool, Option("--rebase", help="Update the skill, with conflicts in a work folder.")
    ] = False,
    finish: Annotated[
        bool, Option("--continue", help="Take the resolved work folder as the new patch.")
    ] = False,
    offline: options.Offline = False,
    ignore_age: options.IgnoreAge = False,
    endpoint: options.Endpoint = None,
) -> None:
    """Examples:
    skillsync patch pdf              # after editing .skills/pdf
    skillsync patch pdf --rebase     # when `update` finds a conflict
    skillsync patch pdf --continue
    skillsync patch pdf --remove
    """
    if remove + rebase + finish > 1:
        raise UsageError("--remove, --rebase and --continue cannot be used together")
    workspace, name = workspace_of(context), name.removeprefix(SKILL)
    settings = settings_of(context, endpoint, offline=offline)
    arguments = workspace, settings.with_policy(None, ignores_age=ignore_age), console, name
    result: Saved | Started
    if remove:
        result = remove_patch(*arguments)
    elif rebase:
        result = start_rebase(*arguments)
    elif finish:
        result = finish_rebase(*arguments)
    else:
        result = save_patch(*arguments)

    if isinstance(result, Started):
        for conflict in result.conflicts:
            console.result(f"conflict  {conflict}", "red")
        flags = "--continue --ignore-age" if ignore_age else "--continue"
        resume = command_line("skillsync patch", name, options=flags)
        console.status(f"Resolve in {result.folder}, then run `{resume}`.")
    else:
        _show(name, result)


def _show(name: str, saved: Saved) -> None:
    before, after = saved.before, saved.after
    rows = []
    for kind, path in saved.changes:
        verb = "deleted" if kind == "missing" else kind
        rows.append(f"{verb:<9} {path}")
    for line in first_lines(rows):
        console.status(f"  {line}")
    has_moved = before.upstream != after.upstream
    moved = f"Updated {name} to {after.short_revision}. " if has_moved else ""
    if not after.patch:
        done = f"Dropped {saved.label}." if before.patch else f"{name} has no edits, and no patch."
    elif after.patch == before.patch:
        done = f"{saved.label} is up to date."
    else:
        done = f"Wrote {saved.label}, which changes {plural(len(saved.changes), 'file')}."
    console.status(moved + done)
