"""`search` and `pull`: a registry without a manifest."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of, workspace_of
from skillsync.commands import pull as pulling
from skillsync.commands import registry as reading
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.visible import one_line

Name = Annotated[str, Argument(metavar="NAME", show_default=False)]


def search(
    context: Context,
    query: Annotated[list[str], Argument(metavar="QUERY", show_default=False)],
    top_k: Annotated[int, Option(metavar="N", help="The most results, from 1 to 100.")] = 10,
    as_json: options.Json = False,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Search a registry by meaning, best first.

    \b
    Example:
      skillsync search "quarterly reporting" --top-k 5
    """
    workspace, settings = workspace_of(context, or_new=True), settings_of(context, endpoint)
    flags = RegistryFlags(registry, service, project, location)
    hits = reading.search(workspace, settings, console, flags, " ".join(query), top_k)
    if as_json:
        console.json([hit.to_json() for hit in hits])
        return
    width = max((len(hit.name) for hit in hits), default=0)
    for hit in hits:
        console.result(f"{hit.name:<{width}}  {one_line(hit.description, 120)}")
    if not hits:
        console.note("no skill matches")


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
    """Put one checked registry skill into DIR/<id>, with no manifest.

    \b
    Example:
      skillsync pull report-writer --revision 2 --dir .claude/skills
    """
    flags = RegistryFlags(registry, service, project, location)
    request = pulling.Request(name, revision, flags, Path.cwd().resolve(), folder)
    workspace, settings = workspace_of(context, or_new=True), settings_of(context, endpoint)
    pulled = pulling.pull(workspace, settings, console, request, force=force)
    verb = "Up to date:" if pulled.was_up_to_date else "Pulled"
    console.status(f"{verb} {pulled.label} at revision {pulled.revision}.")
