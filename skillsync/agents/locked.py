"""A lock's skills inside a running agent: checked, held in memory, and read with no network."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from skillsync.agents.document import SkillDocument, locked_document
from skillsync.agents.index import SkillIndex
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
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, parse_lock
from skillsync.formats.manifest import parse_manifest
from skillsync.formats.toml_text import read_text
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.store.cache import Cache
from skillsync.store.local import LocalStore
from skillsync.store.patches import Patches
from skillsync.workspace.project import read_manifest
from skillsync.workspace.targets import Target, resolve_targets
from skillsync.workspace.workspace import Workspace


def load_locked_skills(root: str | os.PathLike[str] = ".") -> SkillIndex:
    """Exactly the skills of the `skills.lock` in `root`, under their names there.

    Each is read from the cache or a target, checked against the lock, and served from memory.
    It raises unless every one can be had.
    """
    locked = LockedSkills(Path(os.path.expanduser(root), LOCK_FILE))
    results = ((name, attempt(partial(locked.require, name))) for name in locked.entries)
    return SkillIndex(skill for _, skill in require_all(results))


class LockedSkills:
    def __init__(self, file: Path) -> None:
        settings, reporter = Settings.from_environment(), LogReporter()
        self.entries = _read_lock(file)
        workspace = Workspace(file.parent.resolve())
        if workspace.root == settings.global_folder.resolve():
            workspace = Workspace.of_user(settings)
        self.store = LocalStore(Cache(settings.cache_folder, reporter), Patches(workspace))
        self._targets = _places_to_look(workspace, self.entries)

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
            yield ContentError(
                f"{label} differs from the lock, and the cache has no copy",
                details=first_lines(differences),
                hint="run `skillsync install --locked`; if it finds edits, "
                f"`skillsync patch {name}` keeps them, and `--force` replaces them",
                code="content-mismatch",
            )


def _not_installed() -> NotFoundError:
    return NotFoundError(
        "it is neither installed nor in the cache", hint="run `skillsync install --locked`"
    )


def _read_lock(file: Path) -> Lock:
    try:
        text = read_text(file, MAX_LOCK)
    except OSError as error:
        raise UsageError(f"cannot read {error.filename}: {error.strerror}") from None
    if text is None:
        hint = "give the project's root, and run `skillsync install` there if it has no lock yet"
        raise UsageError(f"there is no lock at {file}", hint=hint)
    return parse_lock(text, file.name).skills


def _places_to_look(workspace: Workspace, lock: Lock) -> list[Target]:
    """The manifest only says where copies are, so an agent can do without it."""
    blank = parse_manifest("", default_targets=workspace.default_targets)
    try:
        manifest = read_manifest(workspace) if workspace.has_manifest else blank
        return list(dict.fromkeys(resolve_targets(workspace, manifest, lock).values()))
    except (SkillsyncError, OSError) as error:
        LogReporter().warn(f"looking only in the default targets: {error}")
        return [Target(label, workspace.locate(label)) for label in workspace.default_targets]
