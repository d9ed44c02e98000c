"""`search`, `info` and `pull`: a registry without a manifest."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.commands.pull import pull as pull_skill
from skillsync.commands.session import Options, open_session
from skillsync.install.plan import Action
from skillsync.resolve.registries import RegistryFlags, choose_registry, registry_want
from skillsync.sources.batch import Sources
from skillsync.sources.registry.api import check_search
from skillsync.sources.registry.replies import timestamp
from skillsync.sources.spec import RegistrySource
from skillsync.visible import one_line
from skillsync.workspace.project import find_root, nearby_project

Name = Annotated[str, Argument(metavar="NAME", show_default=False)]


def search(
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
    check_search(" ".join(query), top_k)
    chosen = choose_registry(
        nearby_project(Path.cwd(), console), RegistryFlags(registry, service, project, location)
    )
    with Sources(Path.cwd(), console, endpoint=endpoint) as sources:
        hits = sources.registry(chosen).search(" ".join(query), top_k)
    if as_json:
        console.json([hit.to_json() for hit in hits])
        return
    width = max((len(hit.name) for hit in hits), default=0)
    for hit in hits:
        console.result(f"{hit.name:<{width}}  {one_line(hit.description, 120)}")
    if not hits:
        console.note("no skill matches")


def info(
    name: Name,
    as_json: options.Json = False,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """Show a registry skill's details and revisions.

    \b
    Example:
      skillsync info report-writer
    """
    flags = RegistryFlags(registry, service, project, location)
    source = registry_want(nearby_project(Path.cwd(), console), flags, name, None).source
    assert isinstance(source, RegistrySource)
    with Sources(Path.cwd(), console, endpoint=endpoint) as sources:
        api = sources.registry(source.registry)
        skill, revisions = api.get(source.id), api.revisions(source.id)
    if as_json:
        listed = [{"id": r.id, "createTime": _time(r.created), "state": r.state} for r in revisions]
        more = {"displayName": skill.display_name, "state": skill.state}
        console.json(
            {**skill.to_json(), **more, "updateTime": _time(skill.updated), "revisions": listed}
        )
        return
    console.result(skill.name, "bold")
    for key, value in (
        ("resource", skill.skill_name),
        ("display name", skill.display_name),
        ("description", one_line(skill.description, 2000)),
        ("state", skill.state),
        ("updated", _time(skill.updated)),
    ):
        if value:
            console.result(f"  {key:<12}  {value}")
    console.result("Revisions, newest first:", "bold")
    width = max((len(revision.id) for revision in revisions), default=0)
    for r in revisions:
        console.result(f"  {r.id:<{width}}  {_time(r.created) or '':<20}  {r.state}".rstrip())


def pull(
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
    want = registry_want(nearby_project(Path.cwd(), console), flags, name, revision)
    settings = Options("pull", endpoint, force=force)
    start = (not folder and find_root(Path.cwd())) or Path.cwd().resolve()
    with open_session(start, console, settings, writes=False) as run:
        step, entry = pull_skill(run, want, folder or ".skills")
    verb = "Up to date:" if step.action is Action.KEEP else "Pulled"
    console.status(f"{verb} {step.label} at revision {entry.revision}.")


def _time(moment: datetime | None) -> str | None:
    return timestamp(moment) if moment else None
