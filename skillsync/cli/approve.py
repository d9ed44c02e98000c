"""`approve`."""

from typing import Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Option
from skillsync.commands import approve as command
from skillsync.errors import plural, short_list
from skillsync.formats.approvals import APPROVALS_FILE, PROJECT


def approve(
    context: Context,
    names: options.Names = None,
    note: Annotated[str, Option(metavar="TEXT", help="What you checked.")] = "",
    since: Annotated[
        str | None, Option(metavar="REF", help="What to compare with. The default is HEAD.")
    ] = None,
    offline: options.Offline = False,
    endpoint: options.Endpoint = None,
) -> None:
    """With no NAME, it approves all that `skillsync diff` shows. NAME is a skill, a collection or
    the path of a hand-written skill. To approve a change of the policy, the targets, the
    collections or `keep`, name skills.toml.

    Examples:
      skillsync approve
      skillsync approve pdf --note "The new script only reads the file that it is given."
      skillsync approve --since origin/main...
    """
    workspace, settings = workspace_of(context), settings_of(context, endpoint, offline=offline)
    added, dropped = command.approve(workspace, settings, console, names or (), since, note)
    for approval in added:
        console.status(f"+ {approval.name}  {approval.hash[:19]}", "green")
    if dropped:
        unused = short_list(sorted({approval.name for approval in dropped}))
        console.note(f"dropped the approvals that nothing uses any more: {unused}")
    if not added:
        console.status(f"Nothing that differs from `{since or 'HEAD'}` is left to approve.")
        if since is None:
            console.note("for a committed change, name its skills or pass --since origin/main...")
        return
    skills = sum(approval.name != PROJECT for approval in added)
    what = [plural(skills, "skill")] if skills else []
    what += [PROJECT] if skills < len(added) else []
    console.status(f"Approved {' and '.join(what)} as {added[0].who}, in {APPROVALS_FILE}.")
