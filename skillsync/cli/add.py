"""`add`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from skillsync.cli import options
from skillsync.cli.changes import show_added
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.declare import show_new_manifest_warnings, targets_of
from skillsync.cli.offer import offer_siblings
from skillsync.cli.options import declared_names, settings_of, workspace_of
from skillsync.cli.parser import Argument, Option
from skillsync.cli.project import manifest_label
from skillsync.commands import add as command
from skillsync.commands.arguments import AddOptions
from skillsync.commands.choice import Ask, Choice
from skillsync.errors import Failures
from skillsync.settings import Settings
from skillsync.sources.client import Member
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.agents import agents_named


def add(
    context: Context,
    sources: Annotated[list[str], Argument(metavar="SOURCE...", complete=declared_names)],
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
        Option(
            "--skill", "-s", metavar="NAME...", help="Skills of the source, by name, path or glob."
        ),
    ] = None,
    everything: Annotated[bool, Option("--all", help="Every skill of the source.")] = False,
    yes: Annotated[
        bool, Option("--yes", "-y", help="Do not ask: with no --skill, take every skill.")
    ] = False,
    lists: Annotated[
        bool, Option("--list", "-l", help="Only show the skills' names and descriptions.")
    ] = False,
    agent: options.Agents = None,
    target: options.Folders = None,
    follow: Annotated[
        bool, Option("--follow", help="Declare a collection: `update` takes new skills too.")
    ] = False,
    plugin: Annotated[
        list[str] | None,
        Option("--plugin", metavar="NAME", help="Follow a plugin of a marketplace; repeatable."),
    ] = None,
    from_lock: Annotated[
        bool, Option("--from-lock", help="Follow the exact pins of another project's lock.")
    ] = False,
    editable: Annotated[
        bool, Option("--editable", help="Link to a folder of yours, so that an edit is live.")
    ] = False,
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
    policy: options.Policy = None,
    ignore_age: options.IgnoreAge = False,
) -> None:
    """SOURCE is usually a GitHub repository, as OWNER/REPO. You can append /PATH, @REF or @SKILL.

    It can also be a git URL, the web page of a folder in a repository, or the URL of an archive, a
    SKILL.md or a site with a well-known index. A local ./folder, .zip, .skill or .tar.gz file works
    too. A registry skill is ID, ID@REVISION or a resource name; with --follow, ID is a glob.

    --agent and --target choose where skills are installed. In a new project they set the manifest's
    targets, and otherwise those of the added skills. To give a declared skill another target, pass
    its name as SOURCE.

    Examples:
      skillsync add anthropics/skills --list
      skillsync add anthropics/skills --skill pdf --agent claude-code
      skillsync add -g obra/superpowers --follow --range '^6'
      skillsync add anthropics/skills --plugin document-skills --dry-run --diff
      skillsync add acme/approved-skills --from-lock
      skillsync add https://docs.example.com --skill billing
      skillsync add ../style/house-style
      skillsync add ./skills/release --editable
      skillsync add report-writer --project acme-ai --location us-central1
      skillsync add sql-review@4500503402626678784
      skillsync add 'finance-*' --follow
    """
    options.check_preview(dry_run=dry_run, diff=diff)
    workspace = workspace_of(context, or_new=True)
    settings = settings_of(context, endpoint).with_policy(policy, ignores_age=ignore_age)
    chosen = targets_of(workspace, agent, target)
    arguments = AddOptions(
        sources=sources,
        cwd=Path.cwd().resolve(),
        choice=Choice(skill or (), everything, _asker(settings, yes=yes), exclude or ()),
        flags=RegistryFlags(registry, service, project, location),
        revision=revision,
        name=name,
        range=range,
        follows=follow or from_lock or bool(plugin),
        plugins=plugin or (),
        agents=[each.name for each in agents_named(agent or ())],
        from_lock=from_lock,
        editable=editable,
    )
    if lists:
        from skillsync.cli.info import show_offered
        from skillsync.commands.info import list_offered

        show_offered(list_offered(workspace, settings, console, arguments))
        return

    failures = Failures(keep_going=keep_going)
    added = command.add(
        workspace,
        settings,
        console,
        arguments,
        failures,
        targets=chosen,
        force=force,
        dry_run=dry_run,
        diffs=diff,
    )
    show_added(added, dry_run=dry_run, in_full=diff)
    if workspace.root != arguments.cwd:
        console.status(f"The manifest is {manifest_label(workspace)}.")
    if added.start:
        show_new_manifest_warnings(workspace, added.start)
    failures.raise_saved()
    if not (yes or dry_run):
        offer_siblings(workspace, settings, added.remedies)


def _asker(settings: Settings, *, yes: bool) -> Ask | None:
    if yes:
        return lambda members: members
    return _pick if console.can_ask and settings.variables.get("TERM") != "dumb" else None


def _pick(members: Sequence[Member]) -> list[Member]:
    from skillsync.cli.picker import pick

    return pick(members)
