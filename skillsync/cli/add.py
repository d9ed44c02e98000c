"""`add`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, prompt

from skillsync.cli import options
from skillsync.cli.changes import show_changes
from skillsync.cli.console import console
from skillsync.cli.options import settings_of
from skillsync.commands import add as command
from skillsync.errors import Failures, count, some
from skillsync.resolve.choice import Choice
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.workspace import Workspace


def add(
    context: Context,
    sources: Annotated[list[str], Argument(metavar="SOURCE...", show_default=False)],
    revision: Annotated[
        str | None,
        Option("--revision", "--ref", metavar="REV", help="A revision, branch, tag or commit."),
    ] = None,
    range: Annotated[
        str | None, Option("--range", metavar="RANGE", help="A semver range over git tags.")
    ] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="The skill's folder, or the collection's name."),
    ] = None,
    skill: Annotated[
        list[str] | None,
        Option(metavar="NAME-OR-PATH", help="A skill of a repository or folder; repeatable."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every skill of the source.")] = False,
    follow: Annotated[
        bool, Option("--follow", help="Declare a collection: `update` takes new skills too.")
    ] = False,
    plugin: Annotated[
        str | None, Option("--plugin", metavar="NAME", help="Follow a plugin of a marketplace.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="GLOB", help="Names or paths to leave out; repeatable.")
    ] = None,
    registry: options.RegistryName = None,
    service: options.Service = None,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
    force: options.Force = False,
    dry_run: options.DryRun = False,
    diff: options.Diff = False,
    keep_going: options.KeepGoing = False,
) -> None:
    """Declare, lock and install skills.

    SOURCE is a registry id, ID@REVISION or a resource name; OWNER/REPO, OWNER/REPO@REF, a git
    URL or a GitHub tree URL; or a ./folder, .zip or .skill file. With --follow, a registry id
    and each --skill are globs.

    \b
    Examples:
      skillsync add report-writer --project acme-ai --location us-central1
      skillsync add sql-review@4500503402626678784
      skillsync add anthropics/skills --skill pdf
      skillsync add ../style/house-style
      skillsync add 'finance-*' --follow
      skillsync add obra/superpowers --follow --range '^6' --dry-run --diff
      skillsync add anthropics/skills --plugin document-skills
    """
    options.check_preview(dry_run=dry_run, diff=diff)
    request = command.Request(
        sources=sources,
        cwd=Path.cwd().resolve(),
        choice=Choice(skill or (), everything, _ask if console.can_ask else None, exclude or ()),
        flags=RegistryFlags(registry, service, project, location),
        revision=revision,
        name=name,
        range=range,
        follows=follow or plugin is not None,
        plugin=plugin,
    )
    workspace, settings = Workspace.find_or_new(request.cwd), settings_of(context, endpoint)
    failures = Failures(keep_going=keep_going)
    added = command.add(
        workspace, settings, console, request, failures, force=force, dry_run=dry_run, diffs=diff
    )
    show_changes(added.review, in_full=diff)
    done = f"{'Would add' if dry_run else 'Added'} {count(added.count, 'skill')}"
    if added.collections:
        console.status(f"{done}, following {some(added.collections)}.")
    elif added.count:
        console.status(f"{done}.")
    else:
        console.status("Already declared. `skillsync update` moves a pin.")
    failures.raise_saved()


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
