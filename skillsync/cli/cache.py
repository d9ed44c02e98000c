"""`cache`."""

from typing import Annotated, Literal

from typer import Argument, Context

from skillsync.cli.console import console
from skillsync.cli.options import settings_of
from skillsync.commands.cache import clean_cache
from skillsync.errors import count


def cache(
    context: Context, action: Annotated[Literal["dir", "clean"], Argument(show_default=False)]
) -> None:
    """Show the cache's folder, or delete the skills in it.

    \b
    Examples:
      skillsync cache dir
      skillsync cache clean
    """
    settings = settings_of(context)
    if action == "dir":
        console.result(str(settings.cache_folder))
    else:
        console.status(f"Deleted {count(clean_cache(settings, console), 'cached skill')}.")
