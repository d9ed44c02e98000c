"""`export`."""

from typing import Annotated, Literal

from typer import Context, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of, workspace_of
from skillsync.commands.export import export_cyclonedx, export_notices


def export(
    context: Context,
    format: Annotated[
        Literal["cyclonedx", "notices"],
        Option(help="A bill of materials, or each skill's licence text.", show_default=False),
    ],
    offline: options.Offline = False,
    endpoint: options.Endpoint = None,
) -> None:
    """Print an SBOM of the lock, or the licence notices of its skills.

    \b
    Examples:
      skillsync export --format notices > THIRD-PARTY-SKILLS.txt
      skillsync export --format cyclonedx > skills.cdx.json
    """
    workspace, settings = workspace_of(context), settings_of(context, endpoint, offline=offline)
    if format == "cyclonedx":
        console.json(export_cyclonedx(workspace, settings, console))
        return
    for line in export_notices(workspace, settings, console):
        console.result(line)
