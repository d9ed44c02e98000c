"""`pull` and `emulator`: the registry commands, which need no manifest."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Argument, Option
from skillsync.commands import registry as command
from skillsync.errors import plural
from skillsync.sources.registry.tables import RegistryFlags

Name = Annotated[str, Argument(metavar="NAME")]


def pull(
    context: Context,
    name: Name,
    revision: Annotated[str | None, Option(metavar="REV", help="Default: the latest.")] = None,
    folder: Annotated[
        str | None, Option("--dir", metavar="DIR", help="Default: the project's .skills.")
    ] = None,
    force: options.Force = False,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Example:
    skillsync pull report-writer --revision 2 --dir .claude/skills
    """
    flags = RegistryFlags(registry, service, project, location)
    request = command.PullOptions(name, revision, flags, Path.cwd().resolve(), folder)
    workspace, settings = workspace_of(context, or_new=True), settings_of(context, endpoint)
    pulled = command.pull(workspace, settings, console, request, force=force)
    verb = "Up to date:" if pulled.was_up_to_date else "Pulled"
    console.status(f"{verb} {pulled.label} at revision {pulled.revision}.")


def emulator(
    context: Context,
    folder: Annotated[str, Argument(metavar="DIR")],
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8765,
) -> None:
    """It serves DIR/<id>/ or DIR/<id>/<revision>/, as folders or zips, for any project and
    location, over the routes of both of Google's registries.

    Example:
      skillsync emulator examples/registry &
      export SKILLSYNC_EMULATOR_HOST=127.0.0.1:8765
    """
    with command.open_emulator(console, folder, port) as server, suppress(KeyboardInterrupt):
        console.note(f"serving {plural(len(server.catalog.ids()), 'skill')}; Ctrl-C stops it")
        console.result(f"SKILLSYNC_EMULATOR_HOST={server.host}")
        server.serve_forever()
