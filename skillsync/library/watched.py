"""Reloads a long-running agent's lock, manifest and policy when their files change."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Generic, TypeVar

from skillsync.formats.lockfile import MAX_LOCK
from skillsync.formats.toml_text import read_text
from skillsync.library.left_out import cannot_read
from skillsync.settings import Settings

T = TypeVar("T")


class Watched(Generic[T]):
    """A value that is loaded from some files, and loaded again once their text has changed.

    Texts are compared, since two writes can share a size and a time. While `load` fails, so does
    `get`: a file that cannot be read may deny anything. It takes no lock, and so is safe to share
    across threads and forks.
    """

    def __init__(self, files: Iterable[str | Path], load: Callable[[], T]) -> None:
        self._files = [Path(file) for file in files]
        self._load = load
        self._loaded: tuple[list[str | None], T] | None = None

    def get(self) -> T:
        loaded = self._loaded
        try:
            texts = self._read()
            if loaded and loaded[0] == texts:
                return loaded[1]
            value = self._load()
            if self._read() == texts:  # or else a file changed while it was loading
                self._loaded = texts, value
        except OSError as error:
            raise cannot_read(error) from None
        return value

    def _read(self) -> list[str | None]:
        return [read_text(file, MAX_LOCK) for file in self._files]


def lasting_settings() -> Settings:
    """The environment's settings, naming the same policy file after a change of directory."""
    settings = Settings.from_environment()
    for file in settings.policy_files:
        variables = {**settings.variables, "SKILLSYNC_POLICY": os.path.abspath(file)}
        settings = settings._replace(variables=variables)
    return settings
