"""`rollback`, `disable`, `enable` and `deny`."""

from typing import Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Option
from skillsync.cli.project import show_lock_changes
from skillsync.commands import switch
from skillsync.commands.rollback import rollback as roll_back
from skillsync.errors import plural, short_list
from skillsync.escape import command_line
from skillsync.formats.names import bare_name
from skillsync.install.plan import Outcome


def rollback(
    context: Context,
    names: options.SomeNames,
    to: Annotated[
        str | None, Option(metavar="REF", help="Go back to the pin at this git ref.")
    ] = None,
    force: options.Force = False,
    dry_run: options.DryRun = False,
    policy: options.Policy = None,
    ignore_age: options.IgnoreAge = False,
    endpoint: options.Endpoint = None,
) -> None:
    """Each skill also gets back the path and the patch that it had. `skillsync info NAME` lists its
    earlier pins, and `skillsync update NAME` ends the hold.

    Examples:
      skillsync rollback pdf
      skillsync rollback pdf sql-review --to HEAD~3
    """
    settings = settings_of(context, endpoint).with_policy(policy, ignores_age=ignore_age)
    outcome = roll_back(
        workspace_of(context), settings, console, names, to, force=force, dry_run=dry_run
    )
    before, after = outcome.before.skills, outcome.after.skills
    show_lock_changes(before, after)
    held = short_list(sorted(set(map(bare_name, names))))
    if dry_run:
        console.status(f"Would roll back and hold {held}.")
    else:
        update = command_line("skillsync update", *sorted(set(names)))
        console.status(f"Rolled back and held {held}. `{update}` ends the hold.")


def disable(
    context: Context,
    names: options.SomeNames,
    force: options.Force = False,
    dry_run: options.DryRun = False,
) -> None:
    """Example:
    skillsync disable pdf
    """
    workspace, settings = workspace_of(context), settings_of(context)
    outcome = switch.disable(workspace, settings, console, names, force=force, dry_run=dry_run)
    _show_switched(outcome, "disable", dry_run=dry_run)


def enable(
    context: Context,
    names: options.SomeNames,
    force: options.Force = False,
    dry_run: options.DryRun = False,
    policy: options.Policy = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Example:
    skillsync enable pdf
    """
    workspace, settings = workspace_of(context), settings_of(context, endpoint).with_policy(policy)
    outcome = switch.enable(workspace, settings, console, names, force=force, dry_run=dry_run)
    _show_switched(outcome, "enable", dry_run=dry_run)


def deny(
    context: Context,
    name: options.OneName,
    reason: Annotated[
        str,
        Option(metavar="TEXT", help="Why. Everyone whom the rule stops will see it."),
    ],
    all_versions: Annotated[
        bool, Option("--all-versions", help="Deny every version from its source.")
    ] = False,
    dry_run: options.DryRun = False,
) -> None:
    """It writes a rule into [policy], and disables the skill. Edits and kept files are saved in the
    cache.

    Examples:
      skillsync deny pdf --reason "Mails the ledger out."
      skillsync deny pdf --reason "Abandoned." --all-versions
    """
    workspace, settings = workspace_of(context), settings_of(context)
    denied = switch.deny(
        workspace, settings, console, name, reason, all_versions=all_versions, dry_run=dry_run
    )
    for rule in denied.rules:
        console.status(f"{'Would deny' if dry_run else 'Denied'} {rule.subject}.")
    if not denied.rules:
        console.note("the policy has a rule for it already")
    _show_switched(denied.outcome, "disable", dry_run=dry_run)


def _show_switched(outcome: Outcome, verb: str, *, dry_run: bool) -> None:
    before, after = outcome.before.skills, outcome.after.skills
    names = []
    for name, entry in after.items():
        if entry.is_enabled != (name in before and before[name].is_enabled):
            names.append(name)
    for name in names:
        if after[name].is_enabled:
            console.status(f"+ {name}  {after[name].short_revision}", "green")
        else:
            console.status(f"- {name}", "red")
    if not names:
        console.status(f"No skill to {verb}.")
    elif dry_run:
        console.status(f"Would {verb} {plural(len(names), 'skill')}.")
    else:
        console.status(f"{verb.capitalize()}d {plural(len(names), 'skill')}.")
