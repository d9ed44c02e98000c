"""What git's index says of a folder in a clone."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from skillsync.errors import SourceError
from skillsync.reporter import Reporter
from skillsync.settings import Settings


class Clone:
    """Git runs once, at the first question. Outside a clone, nothing is tracked."""

    def __init__(self, top: Path | None) -> None:
        self._top = top

    def tracks(self, place: Path) -> bool:
        """A link may lead there, as it could in the repository. An untracked file may be secret."""
        return place in self._modes or place in self._folders

    def modes_in(self, folder: Path, paths: Iterable[str]) -> dict[str, bool]:
        """Whether a checkout makes each file executable, for those that are tracked."""
        places = {path: (folder / path).resolve() for path in paths}
        return {path: self._modes[x] for path, x in places.items() if x in self._modes}

    @cached_property
    def _modes(self) -> dict[Path, bool]:
        from skillsync.git.command import Git
        from skillsync.git.paths import read_tracked_modes

        if self._top is None:
            return {}
        try:
            # A folder is also read to see whether the lock is stale, with no settings at hand.
            modes = read_tracked_modes(Git(self._top, Settings.from_environment(), Reporter()))
        except SourceError:  # so it is read like any other folder
            return {}
        return {self._top / path: is_executable for path, is_executable in modes.items()}

    @cached_property
    def _folders(self) -> set[Path]:
        parents = {file.parent for file in self._modes}
        above = {folder for parent in parents for folder in (parent, *parent.parents)}
        return {folder for folder in above if self._top and folder.is_relative_to(self._top)}
