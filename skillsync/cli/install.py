"""`install`."""

from typing import Annotated

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Option
from skillsync.cli.project import show_steps
from skillsync.commands import install as command
from skillsync.errors import Failures
from skillsync.sources.registry.tables import RegistryFlags


def install(
    context: Context,
    names: options.Names = None,
    locked: Annotated[
        bool,
        Option("--locked", "--frozen", help="Fail on a stale or missing lock; never write it."),
    ] = False,
    offline: options.Offline = False,
    force: options.Force = False,
    dry_run: options.DryRun = False,
    keep_going: options.KeepGoing = False,
    policy: options.Policy = None,
    ignore_age: options.IgnoreAge = False,
    project: options.Project = None,
    location: options.Location = None,
    endpoint: options.Endpoint = None,
) -> None:
    """It first locks any skill that is new or changed in skills.toml. With NAMEs, it installs only
    those skills.

    Examples:
      skillsync install
      skillsync install --locked     # in CI
      skillsync install --offline    # from the cache
      skillsync install pdf --force  # discard your edits to pdf alone
    """
    failures = Failures(keep_going=keep_going)
    outcome = command.install(
        workspace_of(context),
        settings_of(context, endpoint, offline=offline).with_policy(policy, ignores_age=ignore_age),
        console,
        RegistryFlags(project=project, location=location),
        names=names or (),
        locked=locked,
        force=force,
        dry_run=dry_run,
        failures=failures,
    )
    show_steps(outcome, dry_run=dry_run, is_complete=not failures.saved)
    failures.raise_saved()
