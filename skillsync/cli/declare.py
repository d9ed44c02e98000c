"""`init`, `remove` and `import`."""

from pathlib import Path
from typing import Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Argument
from skillsync.cli.project import manifest_label, show_lock_changes, show_steps
from skillsync.commands.import_npx import NPX_LOCK_FILE, import_npx, user_lock_file
from skillsync.commands.init import InitialTargets, chosen_targets
from skillsync.commands.init import init as write_manifest
from skillsync.commands.remove import remove as remove_skills
from skillsync.errors import Failures, plural
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.agents import CLAUDE_FOLDER, SHARED_FOLDER
from skillsync.workspace.workspace import Workspace, home_folder


def init(
    context: Context,
    project: options.Project = None,
    location: options.Location = None,
    service: options.Service = None,
    agent: options.Agents = None,
    target: options.Folders = None,
) -> None:
    """By default its targets are .skills and the folder of each agent that is detected in the
    project.

    Examples:
      skillsync init --project acme-ai --location us-central1
      skillsync init --agent claude-code --agent codex
    """
    settings = settings_of(context)
    here = Workspace(Path.cwd().resolve())
    workspace = Workspace.of_user(settings) if console.is_global else here
    flags = RegistryFlags(service=service, project=project, location=location)
    chosen = targets_of(workspace, agent, target)
    start = write_manifest(workspace, settings, console, flags, chosen)
    console.status(
        f"Wrote {manifest_label(workspace)}, for {', '.join(start.targets)}. "
        "Declare a skill with `skillsync add`."
    )
    show_new_manifest_warnings(workspace, start)


def remove(
    context: Context,
    names: options.SomeNames,
    force: options.Force = False,
    dry_run: options.DryRun = False,
) -> None:
    """A member of a collection is added to its `exclude`.

    Example:
      skillsync remove report-writer sql-review
    """
    workspace, settings = workspace_of(context), settings_of(context)
    outcome = remove_skills(workspace, settings, console, set(names), force=force, dry_run=dry_run)
    show_steps(outcome, dry_run=dry_run)


def import_(
    context: Context,
    file: Annotated[str | None, Argument(metavar="[FILE]")] = None,
    dry_run: options.DryRun = False,
    ignore_age: options.IgnoreAge = False,
) -> None:
    """FILE is the lock of `npx skills`: by default skills-lock.json, or with -g its user-wide lock.
    An unedited copy is pinned at the commit that it came from. An edited copy is reported and left
    as it is. A skill that fails does not stop the others.

    Examples:
      skillsync import
      skillsync import -g
    """
    workspace = workspace_of(context, or_new=True)
    settings = settings_of(context).with_policy(None, ignores_age=ignore_age)
    default = user_lock_file(settings, workspace.home) if workspace.home else NPX_LOCK_FILE
    lock = Path.cwd().resolve() / (file or default)
    failures = Failures(keep_going=True)
    outcome = import_npx(workspace, settings, console, lock, failures, dry_run=dry_run)
    before, after = outcome.before.skills, outcome.after.skills
    show_lock_changes(before, after)
    imported = plural(len(after.keys() - before.keys()), "skill")
    console.status(f"{'Would import' if dry_run else 'Imported'} {imported}.")
    failures.raise_saved()


def targets_of(
    workspace: Workspace, agents: list[str] | None, folders: list[str] | None
) -> list[str]:
    return chosen_targets(workspace, Path.cwd().resolve(), agents or (), folders or ())


def show_new_manifest_warnings(workspace: Workspace, start: InitialTargets) -> None:
    """Warn if a new manifest is in the home folder, or if no agent reads its targets."""
    if workspace.root == home_folder():
        console.warn(
            "every folder below your home will find this manifest; "
            "for skills in all of your projects, delete it and use -g"
        )
    if start.reaches_an_agent or workspace.is_global:
        return
    console.status(f"No coding agent reads {', '.join(start.targets)}. To reach one:", "yellow")
    console.status(
        f"  add its folder to `targets` in {manifest_label(workspace)}, then `skillsync install`"
    )
    console.status(f"    {CLAUDE_FOLDER}  Claude Code")
    console.status(f"    {SHARED_FOLDER}  Codex, Gemini CLI, OpenCode, Copilot, Cursor")
    console.status("  or add a skill with --agent NAME, such as --agent claude-code")
