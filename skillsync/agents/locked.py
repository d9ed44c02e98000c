"""A lock's skills inside a running agent: checked, held in memory, and read with no network."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from skillsync.agents.document import SkillDocument, locked_document
from skillsync.agents.index import SkillIndex
from skillsync.agents.installable import find_installable, read_project
from skillsync.agents.log import LogReporter
from skillsync.content.folder import is_present
from skillsync.content.installed import as_comparable, inspect
from skillsync.content.tree import Tree
from skillsync.errors import (
    CheckError,
    ContentError,
    NotFoundError,
    SkillsyncError,
    SourceError,
    UsageError,
    attempt,
    first_lines,
)
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.settings import Settings
from skillsync.shell import command_line
from skillsync.sources.client import require_all
from skillsync.store.cache import Cache
from skillsync.store.local import LocalStore
from skillsync.store.patches import Patches


def load_locked_skills(root: str | os.PathLike[str] = ".") -> SkillIndex:
    """The skills that `install` would install from the `skills.lock` in `root`, by their names.

    Each is read from the cache or a target, checked against the lock, and served from memory.
    It raises unless every one can be had, and the policies allow it.
    """
    locked = LockedSkills(Path(os.path.expanduser(root), LOCK_FILE))
    results = ((name, attempt(partial(locked.require, name))) for name in locked.entries)
    return SkillIndex(skill for _, skill in require_all(results))


class LockedSkills:
    def __init__(self, file: Path) -> None:
        settings, reporter = Settings.from_environment(), LogReporter()
        try:
            project = read_project(file, settings)
            self.store = LocalStore(
                Cache(settings.cache_folder, reporter), Patches(project.workspace)
            )
            self.entries = find_installable(project, self.store, settings, reporter)
        except OSError as error:
            raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
        self._targets = project.targets

    def find(self, name: str) -> Tree | None:
        """None if neither the cache nor a target has it as it is locked."""
        entry = self.entries[name]
        try:
            return self.store.find(self._targets, name, entry)
        except CheckError:
            if entry.patch_from:  # another project's patch, which only an install fetches
                return None
            raise

    def require(self, name: str) -> SkillDocument:
        tree = self.find(name)
        if tree is None:
            raise next(self._faults_of_copies(name), _not_installed())
        return locked_document(name, self.entries[name], tree)

    def _faults_of_copies(self, name: str) -> Iterator[SkillsyncError]:
        entry = self.entries[name]
        for target in self._targets:
            folder, label = target.path / name, f"{target.label}/{name}"
            try:
                if not is_present(folder):
                    continue
                found = inspect(folder, entry.keep, entry.listing.files).listing
            except OSError as error:
                message = f"cannot read {error.filename}: {error.strerror}"
                yield SourceError(message, hint="make it readable, or run `skillsync cache fill`")
                continue
            differences = entry.written.differences(as_comparable(found, entry.written, folder))
            patch = command_line("skillsync patch", name)
            yield ContentError(
                f"{label} differs from the lock, and the cache has no copy",
                details=first_lines(differences),
                hint="run `skillsync install --locked`; if it finds edits, "
                f"`{patch}` keeps them, and `--force` replaces them",
                code="content-mismatch",
            )


def _not_installed() -> NotFoundError:
    return NotFoundError(
        "it is neither installed nor in the cache", hint="run `skillsync install --locked`"
    )
