"""A lock's skills inside a running agent: checked, held in memory, and read with no network."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from skillsync.content.folder import as_comparable, inspect, is_present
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
    raise_together,
)
from skillsync.escape import command_line
from skillsync.formats.entry import Lock, find_contradictions
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, parse_manifest
from skillsync.formats.toml_text import read_text
from skillsync.git.scratch import Scratch
from skillsync.library import LogReporter
from skillsync.library.document import SkillDocument, locked_document
from skillsync.library.index import SkillIndex
from skillsync.policy.policies import load_policies
from skillsync.reporter import Reporter
from skillsync.resolve.enforce import find_refused
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.sources.pool import Sources
from skillsync.store.cache import Cache
from skillsync.store.local import LocalStore, Patches
from skillsync.store.store import Store
from skillsync.workspace.project import Project, read_manifest
from skillsync.workspace.targets import resolve_targets
from skillsync.workspace.workspace import Workspace

# JOINED agents.installable:
# Which of a lock's skills `install` would install, decided with no network.


def read_project(lock_file: Path, settings: Settings) -> Project:
    """An agent can be shipped with no manifest. One that is there must be sound."""
    text = read_text(lock_file, MAX_LOCK)
    if text is None:
        hint = "give the project's root, and run `skillsync install` there if it has no lock yet"
        raise UsageError(f"there is no lock at {lock_file}", hint=hint)
    lock = parse_lock(text, lock_file.name)
    workspace = Workspace(lock_file.parent.resolve())
    if workspace.root == settings.global_folder.resolve():
        workspace = Workspace.of_user(settings)
    if workspace.has_manifest:
        manifest = read_manifest(workspace)
    else:
        manifest = parse_manifest("", default_targets=workspace.default_targets)
    targets = resolve_targets(workspace, manifest, lock.skills)
    saved_manifest = manifest.text if workspace.has_manifest else None
    return Project(workspace, manifest, targets, lock, saved_manifest, text, has_lock=True)


def find_installable(
    project: Project, local: LocalStore, settings: Settings, reporter: Reporter
) -> Lock:
    """Raises where `install` would refuse the lock, or would first have to move a pin."""
    if project.saved_manifest is None:
        lock = project.lock_file
        entries = {name: entry for name, entry in lock.skills.items() if entry.targets != ()}
    else:
        lock = _still_declared(project)
        entries = {name: entry for name, entry in lock.skills.items() if _has_target(project, name)}
        _require_fresh(project._replace(lock_file=lock), reporter)
    raise_together(find_contradictions(entries).values())

    settings = settings._replace(offline=True)
    policies = load_policies(project.manifest, settings, project.root)
    with Sources(project.root, settings, reporter, policies) as sources:
        store = Store(local.cache, sources, local.patches, Scratch(settings, reporter), policies)
        policies.introduce_all(project.manifest, lock.skills)
        raise_together(find_refused(store, lock, project.targets))
    return entries


def _still_declared(project: Project) -> LockFile:
    lock = project.lock_file
    return lock.without(
        lock.skills.keys() - project.skill_names,
        lock.collections.keys() - project.manifest.collections.keys(),
    )


def _has_target(project: Project, name: str) -> bool:
    entry = project.lock.get(name)
    own = project.manifest.own_targets(name, entry.collection if entry else "")
    return bool(project.manifest.targets if own is None else own)


def _require_fresh(project: Project, reporter: Reporter) -> None:
    """A skill that has no target is not served, whatever its pin."""
    details = []
    for stale in find_stale(project, reporter):
        is_collection = stale.name in project.manifest.collections
        if stale.hides_content and (is_collection or _has_target(project, stale.name)):
            details.append(stale.message)
    if details:
        message = f"the lock does not match {MANIFEST_FILE}"
        raise UsageError(message, details=details, hint="run `skillsync install`")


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
