"""`cache`."""

from typing import Annotated, Literal

from typer import Argument

from skillsync.cli.console import console
from skillsync.errors import count
from skillsync.store.cache import Cache


def cache(action: Annotated[Literal["dir", "clean"], Argument(show_default=False)]) -> None:
    """Show the cache's folder, or delete the skills in it.

    \b
    Examples:
      skillsync cache dir
      skillsync cache clean
    """
    store = Cache(console)
    if action == "dir":
        console.result(str(store.folder))
        return
    console.status(f"Deleted {count(store.clean(), 'cached skill')}.")
    if store.replaced.exists():
        console.note(f"the edits that --force replaced are still in {store.replaced}")
