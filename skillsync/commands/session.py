"""What one run of a command holds open."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from skillsync.git.scratch import Scratch
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.pool import Sources
from skillsync.store.cache import Cache
from skillsync.store.patches import Patches
from skillsync.store.store import Store
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Session:
    settings: Settings
    reporter: Reporter
    store: Store


@contextmanager
def open_session(
    workspace: Workspace, settings: Settings, reporter: Reporter, *, writes: bool
) -> Iterator[Session]:
    """Load a project to change only inside the session: until then, another process may."""
    with Sources(workspace.root, settings, reporter) as sources:
        if writes:
            sources.enter_context(exclusive(workspace.root, reporter))
        cache = Cache(settings.cache_folder, reporter)
        store = Store(cache, sources, Patches(workspace), Scratch(settings, reporter))
        yield Session(settings, reporter, store)
