"""`search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Argument, Option
from skillsync.commands import search as command
from skillsync.errors import Failures
from skillsync.escape import one_line
from skillsync.sources.registry.tables import RegistryFlags

if TYPE_CHECKING:
    from skillsync.sources.registry.replies import SkillInfo


def search(
    context: Context,
    query: Annotated[list[str], Argument(metavar="QUERY")],
    source: Annotated[
        list[str] | None,
        Option("--source", metavar="SOURCE...", help="Where to look: anything that `add` takes."),
    ] = None,
    top_k: Annotated[int, Option(metavar="N", help="How many results, from 1 to 100.")] = 10,
    as_json: options.Json = False,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """With no --source, it asks the registry if one is set up, and otherwise searches the sources
    that skills.toml names.

    Examples:
      skillsync search "fill in a PDF form" --source anthropics/skills obra/superpowers
      skillsync search "quarterly reporting" --top-k 5
    """
    workspace, settings = workspace_of(context, or_new=True), settings_of(context, endpoint)
    flags = RegistryFlags(registry, service, project, location)
    wanted = command.SearchOptions(
        " ".join(query), top_k, source or (), Path.cwd().resolve(), flags, endpoint
    )
    failures = Failures(keep_going=True)
    hits = command.search(workspace, settings, console, wanted, failures)
    if as_json:
        console.json([_hit_json(hit) for hit in hits])
    elif hits:
        width = min(40, max(len(hit.name) for hit in hits))
        for hit in hits:
            console.result(f"{one_line(hit.name):<{width}}  {one_line(hit.description, 120)}")
            if isinstance(hit, command.Hit):
                if hit.siblings:
                    console.result(f"  needs {one_line(', '.join(hit.siblings), 300)}")
                console.result(f"  {_add_command(hit)}", "cyan")
    elif not failures.saved:
        console.note("no skill matches")
    failures.raise_saved()


def _hit_json(hit: "command.Hit | SkillInfo") -> dict[str, str]:
    if not isinstance(hit, command.Hit):
        return hit.to_json()
    return {
        "name": hit.name,
        "description": hit.description,
        "source": str(hit.source),
        "command": _add_command(hit),
    }


def _add_command(hit: command.Hit) -> str:
    """With this run's `-g` or `-C`, so that it works where the search was typed."""
    start = f"skillsync add {console.flags_for('add')}".rstrip()
    return start + hit.add_command.removeprefix("skillsync add")
