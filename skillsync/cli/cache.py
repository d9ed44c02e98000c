"""`cache`."""

from typing import Annotated, Literal

from typer import Argument, Context

from skillsync.cli import options
from skillsync.cli.console import console
from skillsync.cli.options import settings_of, workspace_of
from skillsync.commands.cache import clean_cache, fill_cache
from skillsync.errors import UsageError, count


def cache(
    context: Context,
    action: Annotated[Literal["dir", "clean", "fill"], Argument(show_default=False)],
    endpoint: options.Endpoint = None,
) -> None:
    """Show the cache's folder, empty it, or fill it from the lock.

    `fill` takes the installed copies where it can, for a runner that has no network.

    \b
    Examples:
      skillsync cache dir
      skillsync cache clean
      SKILLSYNC_CACHE_DIR=/media/skill-cache skillsync cache fill
    """
    settings = settings_of(context, endpoint)
    if action == "fill":
        skills = count(fill_cache(workspace_of(context), settings, console), "skill")
        console.status(f"Cached {skills} in {settings.cache_folder}.")
    elif console.is_global:
        raise UsageError(f"-g does not apply to `cache {action}`")
    elif action == "dir":
        console.result(str(settings.cache_folder))
    else:
        console.status(f"Deleted {count(clean_cache(settings, console), 'cached skill')}.")
