"""`init`, `remove` and `import`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of
from skillsync.cli.summary import show_lock_changes, show_steps
from skillsync.commands.import_npx import import_npx
from skillsync.commands.init import init as write_manifest
from skillsync.commands.remove import remove as remove_skills
from skillsync.errors import count
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.npx_lock import NPX_LOCK_FILE
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.workspace import Workspace


def init(
    context: Context,
    project: options.Project = None,
    location: options.Location = None,
    service: options.Service = None,
    target: Annotated[
        list[str] | None, Option(metavar="DIR", help="A folder to install into; repeatable.")
    ] = None,
) -> None:
    """Write a short, commented skills.toml.

    \b
    Examples:
      skillsync init --project acme-ai --location us-central1
      skillsync init --target .claude/skills --target .agents/skills
    """
    workspace = Workspace(Path.cwd().resolve())
    flags = RegistryFlags(service=service, project=project, location=location)
    write_manifest(workspace, settings_of(context), console, flags, target or ())
    console.status(f"Wrote {MANIFEST_FILE}. Declare a skill with `skillsync add`.")


def remove(
    context: Context,
    names: Annotated[list[str], Argument(metavar="NAME...", show_default=False)],
    force: options.Force = False,
    dry_run: options.DryRun = False,
) -> None:
    """Undeclare, unlock and delete skills or collections.

    A member of a collection is added to its `exclude`.

    \b
    Example:
      skillsync remove report-writer sql-review
    """
    workspace, settings = Workspace.require(Path.cwd()), settings_of(context)
    outcome = remove_skills(workspace, settings, console, set(names), force=force, dry_run=dry_run)
    show_steps(outcome, dry_run=dry_run)


def import_(
    context: Context,
    file: Annotated[str, Argument(metavar="[FILE]")] = NPX_LOCK_FILE,
    dry_run: options.DryRun = False,
) -> None:
    """Adopt the skills-lock.json of `npx skills`.

    Each skill is pinned at its source's current commit. An installed folder that equals it is
    adopted; one that differs is reported and left as it is.

    \b
    Example:
      skillsync import
    """
    cwd = Path.cwd().resolve()
    workspace = Workspace.find_or_new(cwd)
    outcome = import_npx(workspace, settings_of(context), console, cwd / file, dry_run=dry_run)
    before, after = outcome.before.skills, outcome.after.skills
    show_lock_changes(before, after)
    imported = count(len(after.keys() - before.keys()), "skill")
    console.status(f"{'Would import' if dry_run else 'Imported'} {imported}.")
