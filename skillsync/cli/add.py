"""`add`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, prompt

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of
from skillsync.commands import add as command
from skillsync.errors import count
from skillsync.resolve.choice import Choice
from skillsync.review.text import short_form
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.workspace import Workspace


def add(
    context: Context,
    sources: Annotated[list[str], Argument(metavar="SOURCE...", show_default=False)],
    revision: Annotated[
        str | None,
        Option("--revision", "--ref", metavar="REV", help="A revision, branch, tag or commit."),
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="The folder to install it as.")
    ] = None,
    skill: Annotated[
        list[str] | None,
        Option(metavar="NAME-OR-PATH", help="A skill of a repository or folder; repeatable."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every skill of the source.")] = False,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
    force: options.Force = False,
    dry_run: options.DryRun = False,
) -> None:
    """Declare, lock and install skills.

    SOURCE is a registry id, ID@REVISION or a resource name; OWNER/REPO, OWNER/REPO@REF, a git
    URL or a GitHub tree URL; or a ./folder, .zip or .skill file.

    \b
    Examples:
      skillsync add report-writer --project acme-ai --location us-central1
      skillsync add sql-review@4500503402626678784
      skillsync add anthropics/skills --skill pdf
      skillsync add ../style/house-style
    """
    request = command.Request(
        sources=sources,
        cwd=Path.cwd().resolve(),
        choice=Choice(skill or (), everything, _ask if console.can_ask else None),
        flags=RegistryFlags(registry, service, project, location),
        revision=revision,
        name=name,
    )
    workspace, settings = Workspace.find_or_new(request.cwd), settings_of(context, endpoint)
    added = command.add(workspace, settings, console, request, force=force, dry_run=dry_run)
    for change in added.changes:
        console.status(*short_form(change))
    if added.count:
        console.status(f"{'Would add' if dry_run else 'Added'} {count(added.count, 'skill')}.")
    else:
        console.status("Already declared. `skillsync update` moves a pin.")


def _ask(names: Mapping[str, str]) -> list[str]:
    paths = list(names)
    for number, path in enumerate(paths, 1):
        console.aside(f"{number:>3}  {names[path] or '(broken)'}  {path}")
    numbered = {str(number): path for number, path in enumerate(paths, 1)}
    while True:
        answer = prompt("Which skills (numbers, or `all`)", err=True)
        words = answer.replace(",", " ").split()
        if words == ["all"]:
            return paths
        if words and all(word in numbered for word in words):
            return [numbered[word] for word in words]
