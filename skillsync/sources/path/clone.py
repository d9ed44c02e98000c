"""A folder in a clone may link to what the clone tracks, as it could in the repository."""

from functools import cached_property
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.errors import SourceError
from skillsync.reporter import Reporter
from skillsync.settings import Settings


class Clone:
    """Git is asked only once a link leaves the folder. An untracked file may be a secret."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def tracks(self, place: Path) -> bool:
        return place in self._tracked

    @cached_property
    def _tracked(self) -> set[Path]:
        from skillsync.git.command import Git
        from skillsync.git.paths import list_tracked

        top = checkout_root(self._folder.resolve())
        if top is None:
            return set()
        try:
            # A folder is also read to see whether the lock is stale, with no settings at hand.
            paths = list_tracked(Git(top, Settings.from_environment(), Reporter()), ".")
        except SourceError:  # so the link is refused, as in any other folder
            return set()
        folders = {top / folder for folder in {path.rpartition("/")[0] for path in paths}}
        above = {x for folder in folders for x in folder.parents if x.is_relative_to(top)}
        return {*(top / path for path in paths), *folders, *above}
