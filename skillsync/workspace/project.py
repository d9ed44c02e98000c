"""Loads a project: a workspace's manifest and lock, as they were read. Also finds projects."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import replace_file, walk
from skillsync.errors import SkillsyncError, UsageError
from skillsync.formats.approvals import APPROVALS_FILE, Approval, load_approvals, render_approvals
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import (
    LOCK_FILE,
    MAX_LOCK,
    NO_LOCK,
    LockFile,
    is_our_lock,
    parse_lock,
)
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, Manifest, parse_manifest
from skillsync.formats.names import Names
from skillsync.formats.toml_text import read_text
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.spec import fill_tables
from skillsync.sources.registry.tables import NO_FLAGS, Registries, RegistryFlags
from skillsync.workspace.targets import Target, editable_folder, resolve_targets
from skillsync.workspace.workspace import (
    PatchEdit,
    PatchFile,
    Workspace,
    default_patch_label,
    kept_backup_folder,
    read_patch_file,
    staging_folder,
)

_NOT_SEARCHED = (".git", "node_modules")


class Project(NamedTuple):
    """An edit replaces `manifest`. The saved texts stay as they are on disk."""

    workspace: Workspace
    manifest: Manifest
    by_label: Mapping[str, Target]
    lock_file: LockFile
    saved_manifest: str | None  # None where there is no such file yet
    saved_lock: str | None
    has_lock: bool  # false if the file is missing, or has conflict markers
    patch_edits: tuple[PatchEdit, ...] = ()  # not yet written
    typed: tuple[Path, ...] = ()  # the paths on the command line, which the user thereby trusts

    @property
    def lock(self) -> Lock:
        return self.lock_file.skills

    @property
    def targets(self) -> tuple[Target, ...]:
        """Every target that some skill may go into."""
        return tuple(dict.fromkeys(self.by_label.values()))

    def targets_of(self, entry: LockEntry) -> list[Target]:
        return self.targets_named(self.manifest.targets if entry.targets is None else entry.targets)

    def entries_by_target(self, lock: Lock) -> dict[Target, dict[str, LockEntry]]:
        """What a lock puts in each target, with the targets that get nothing."""
        entries: dict[Target, dict[str, LockEntry]] = {target: {} for target in self.targets}
        for name, entry in lock.items():
            for target in self.targets_of(entry):
                entries[target][name] = entry
        return entries

    def targets_named(self, written: Iterable[str]) -> list[Target]:
        """The targets for labels of the manifest or the lock."""
        labels = self.workspace.labels_here(written)
        targets = [self.by_label[label] for label in labels if label in self.by_label]
        return list(dict.fromkeys(targets))

    @property
    def installed_folders(self) -> set[Path]:
        """Where the lock puts its skills."""
        folders = set()
        for name, entry in self.lock.items():
            for target in self.targets_of(entry):
                folders.add(target.path / name)
        return folders

    @property
    def editable_folders(self) -> dict[str, Path]:
        """The folder of each editable skill that reaches an agent, by both manifest and lock."""
        folders = {}
        for name, request in self.manifest.skills.items():
            entry = self.lock.get(name)
            if not (entry and entry.is_editable and self.manifest.overrides[name].editable):
                continue
            folder = editable_folder(self.workspace, request.source)
            if entry.matches(request) and self.targets_of(entry) and folder.is_dir():
                folders[name] = folder
        return folders

    @property
    def skill_names(self) -> set[str]:
        """The declared skills, and the locked members of the declared collections."""
        return set(self.manifest.owners(self.lock))

    @property
    def names(self) -> Names:
        """What a command can name."""
        return Names(self.manifest.owners(self.lock), self.manifest.collections)

    @property
    def has_rules(self) -> bool:
        """Whether it has a policy of its own, or the deny rules of a lock that it follows."""
        records = self.lock_file.collections.values()
        return bool(self.manifest.policy) or any(record.deny for record in records)

    @property
    def root(self) -> Path:
        return self.workspace.root

    @property
    def staging_folders(self) -> list[Path]:
        files = self.workspace.manifest_file, self.workspace.lock_file
        places = [*files, *(target.path for target in self.targets)]
        return [staging_folder(place) for place in places]

    @property
    def was_interrupted(self) -> bool:
        backups = (kept_backup_folder(target.path) for target in self.targets)
        return any(map(os.path.lexists, (*self.staging_folders, *backups)))

    def collection_of(self, name: str) -> str:
        """The declared collection that a skill is a member of, or ""."""
        entry, manifest = self.lock.get(name), self.manifest
        if name in manifest.skills or name in manifest.members:
            return manifest.members.get(name, "")
        return entry.collection if entry and entry.collection in manifest.collections else ""

    def stays_disabled(self, name: str) -> bool:
        """Whether both files have a skill off. Its folder and its patch then concern no check."""
        entry = self.lock.get(name)
        if entry is None or entry.is_enabled:
            return False
        overrides = self.manifest.overrides_of(name, entry.collection)
        return entry.is_withdrawn or overrides.enabled is False

    def is_repointed(self, collection: str) -> bool:
        """Whether the manifest has another source or request for a collection than the lock."""
        declared = self.manifest.collections.get(collection)
        record = self.lock_file.collections.get(collection)
        return bool(declared and record and not declared.follows_the_same(record))

    def patch_file(self, name: str) -> PatchFile:
        """The skill's declared patch, or else the place for one. Unwritten edits count."""
        label = self.manifest.patches.get(name) or default_patch_label(name)
        locked = self.lock[name].patch if name in self.lock else ""
        file = read_patch_file(self.workspace, label)._replace(locked=locked)
        for edit in self.patch_edits:
            if edit.file.path == file.path:
                return file._replace(saved=edit.text)
        return file

    def with_patch_edits(self, edits: Iterable[PatchEdit]) -> "Project":
        """A second edit of a file replaces the first, which knows what is on disk."""
        by_path = {edit.file.path: edit for edit in self.patch_edits}
        for edit in edits:
            by_path[edit.file.path] = by_path.get(edit.file.path, edit)._replace(text=edit.text)
        return self._replace(patch_edits=tuple(by_path.values()))

    def with_manifest(self, text: str) -> "Project":
        if text == self.manifest.text:
            return self
        manifest = parse_manifest(text, default_targets=self.workspace.default_targets)
        targets = resolve_targets(self.workspace, manifest, self.lock)
        return self._replace(manifest=manifest, by_label=targets)

    def registries(self, flags: RegistryFlags, settings: Settings) -> Registries:
        manifest, collections = self.manifest, self.lock_file.collections
        declared_and_locked = []
        for name, request in manifest.skills.items():
            if name in self.lock and self.lock[name].matches(request):
                declared_and_locked.append((request.source, self.lock[name].source))
        for name, collection in manifest.collections.items():
            if name in collections and collection.follows_the_same(collections[name]):
                declared_and_locked.append((collection.source, collections[name].source))
        tables = fill_tables(manifest.registries, declared_and_locked)
        is_blank = not (manifest.skills or manifest.collections or manifest.has_registry_tables)
        return Registries(tables, flags, settings, is_default_free=is_blank)


def read_manifest(workspace: Workspace, flags: RegistryFlags = NO_FLAGS) -> Manifest:
    text = read_text(workspace.manifest_file, MAX_MANIFEST)
    if text is None:
        raise UsageError(f"{MANIFEST_FILE} is missing, or is a link that points at nothing")
    return parse_manifest(text, flags, workspace.default_targets)


def read_lock_text(workspace: Workspace) -> str | None:
    return read_text(workspace.lock_file, MAX_LOCK)


def read_approvals(workspace: Workspace) -> tuple[Approval, ...]:
    return load_approvals(workspace.writable_path(APPROVALS_FILE))


def write_approvals(workspace: Workspace, approvals: Iterable[Approval]) -> None:
    replace_file(workspace.writable_path(APPROVALS_FILE), render_approvals(approvals).encode())


def load_project(workspace: Workspace, flags: RegistryFlags = NO_FLAGS) -> Project:
    manifest = read_manifest(workspace, flags)
    return _with_lock(workspace, manifest, manifest.text)


def load_or_start(workspace: Workspace, targets: Sequence[str] = ()) -> Project:
    """The project, with a fresh manifest that is not yet on disk if it has none."""
    if workspace.has_manifest:
        return load_project(workspace)
    from skillsync.formats.manifest_edit import new_manifest

    text = new_manifest(targets=targets or workspace.default_targets, is_global=workspace.is_global)
    return _with_lock(workspace, parse_manifest(text), None)


def blank_project(workspace: Workspace) -> Project:
    """For commands that write nothing, where there is no manifest."""
    return Project(workspace, parse_manifest(""), {}, NO_LOCK, None, None, has_lock=False)


def load_without_lock(workspace: Workspace, flags: RegistryFlags = NO_FLAGS) -> Project:
    manifest = read_manifest(workspace, flags)
    targets = resolve_targets(workspace, manifest)
    return Project(workspace, manifest, targets, NO_LOCK, manifest.text, None, has_lock=False)


def load_if_any(workspace: Workspace, reporter: Reporter) -> Project | None:
    """For commands that need no project, and so can do without its lock."""
    if not workspace.has_manifest:
        return None
    project = load_without_lock(workspace)
    try:
        return _with_lock(workspace, project.manifest, project.saved_manifest)
    except SkillsyncError as error:
        reporter.warn(f"ignoring the lock: {error.message}")
        return project


def _with_lock(workspace: Workspace, manifest: Manifest, saved_manifest: str | None) -> Project:
    text = read_lock_text(workspace)
    lock = NO_LOCK if text is None else parse_lock(text)
    targets = resolve_targets(workspace, manifest, lock.skills)
    return Project(workspace, manifest, targets, lock, saved_manifest, text, text is not None)


def find_projects(top: Path) -> Iterator[Workspace]:
    """Find every project at or below a folder, following no link. A lock alone counts too."""

    def refuse(error: OSError) -> None:
        raise error

    installed: set[Path] = set()  # a skill may hold a manifest of its own, as data
    for here, folders, files in walk(top, refuse):
        if MANIFEST_FILE in (*files, *folders) or (LOCK_FILE in files and has_our_lock(here)):
            yield Workspace(here)
            with suppress(SkillsyncError):  # verifying it says why
                installed |= load_project(Workspace(here)).installed_folders
        searched = [name for name in folders if name not in _NOT_SEARCHED]
        folders[:] = sorted(name for name in searched if here / name not in installed)


def has_our_lock(folder: Path) -> bool:
    """Other tools have a `skills.lock` too."""
    file = folder / LOCK_FILE
    if not file.is_file():
        return False
    with file.open(encoding="utf-8", errors="replace") as opened:
        return is_our_lock(opened.read(4096))
