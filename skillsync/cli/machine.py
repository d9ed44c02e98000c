"""`cache` and `trust`: the commands that change this machine's state, not the project."""

import os
from pathlib import Path
from typing import Annotated, Literal

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.options import settings_of, workspace_of
from skillsync.cli.parser import Argument, Option
from skillsync.commands import machine as command
from skillsync.errors import UsageError, plural
from skillsync.workspace.trust import read_trusted_paths, resolve_typed_path


def cache(
    context: Context,
    action: Annotated[Literal["dir", "clean", "fill"], Argument(metavar="ACTION")],
    endpoint: options.Endpoint = None,
) -> None:
    """ACTION is `dir`, which prints the cache's folder, `clean`, which empties it, or `fill`, which
    caches every locked skill for a runner that has no network.

    Examples:
      skillsync cache dir
      skillsync cache clean
      SKILLSYNC_CACHE_DIR=/media/skill-cache skillsync cache fill
    """
    settings = settings_of(context, endpoint)
    if action == "fill":
        skills = plural(command.fill_cache(workspace_of(context), settings, console), "skill")
        console.status(f"Cached {skills} in {settings.cache_folder}.")
    elif console.is_global:
        raise UsageError(f"-g does not apply to `cache {action}`")
    elif action == "dir":
        console.result(str(settings.cache_folder))
    else:
        deleted = command.clean_cache(settings, console)
        console.status(f"Deleted {plural(deleted, 'cached skill')}.")


def trust(
    context: Context,
    paths: Annotated[list[str] | None, Argument(metavar="[PATH]...")] = None,
    remove: Annotated[bool, Option("--remove", help="Forget these paths.")] = False,
) -> None:
    """A target needs this unless its name ends in `skills`, and so does a source on this machine
    that is outside the repository. A path covers what lies below it. With no PATH, it lists the
    trusted ones. In CI, set SKILLSYNC_TRUST instead.

    Examples:
      skillsync trust vendor/tools ../team-skills
      skillsync trust --remove ../team-skills
    """
    workspace, settings = workspace_of(context, or_new=True), settings_of(context)
    if "" in (paths or ()) or (remove and not paths):
        raise UsageError("a path is missing", hint="see `skillsync trust --help`")
    absolute = [Path.cwd() / os.path.expanduser(path) for path in paths or ()]
    if remove:
        for path in command.distrust(workspace, settings, console, absolute):
            console.status(f"No longer trusted: {path}")
    elif absolute:
        for path in command.trust(workspace, settings, console, absolute):
            console.status(f"Trusted for this project: {path}")
    else:
        for path in read_trusted_paths(workspace, settings):
            console.result(str(path))
        for path in settings.trusted_paths:
            console.result(f"{resolve_typed_path(workspace, path)}  (SKILLSYNC_TRUST)")
