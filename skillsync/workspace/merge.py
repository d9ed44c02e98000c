"""Loads a project that git has left half merged, as if its manifest and lock had merged cleanly."""

from collections.abc import Iterable, Set
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.tree import digest
from skillsync.errors import MergeConflictError, SkillsyncError, UsageError, attempt
from skillsync.formats import toml_text
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, parse_manifest
from skillsync.formats.manifest_merge import Side, Texts, merge_manifests, without_lost_members
from skillsync.formats.toml_text import decode, read_text
from skillsync.git.clones import ScratchRepo
from skillsync.git.command import Git, GitFailed
from skillsync.git.merges import Versions, read_recent_versions, read_versions, side_in_markers
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.lock_merge import Sides, merge_locks
from skillsync.workspace.project import Project, read_lock_text
from skillsync.workspace.targets import resolve_targets
from skillsync.workspace.workspace import Workspace, normalise_patch


class Merge(NamedTuple):
    project: Project  # nothing of it is written yet, and no patch is merged
    sides: Sides | None  # of the lock; None if git merged that


def load_merged(
    workspace: Workspace,
    flags: RegistryFlags,
    keep: Side | None,
    settings: Settings,
    reporter: Reporter,
) -> Merge | None:
    """None if git has left nothing to merge."""
    saved_manifest, saved_lock = (
        read_text(workspace.manifest_file, MAX_MANIFEST),
        read_lock_text(workspace),
    )
    if saved_manifest is None:
        return None
    manifest_sides = _manifest_sides(workspace, saved_manifest, settings, reporter)
    sides = None
    if saved_lock and _fault_in(saved_lock) is MergeConflictError:
        sides = _lock_sides(workspace, saved_lock, settings, reporter)
    if not (manifest_sides or sides):
        return None

    text = saved_manifest
    if manifest_sides:
        text = merge_manifests(manifest_sides, _marked_sides(text), keep)
    manifest = parse_manifest(without_lost_members(text), flags, workspace.default_targets)
    if sides:
        lock = merge_locks(manifest, sides, keep)
    else:
        lock = NO_LOCK if saved_lock is None else parse_lock(saved_lock)
    targets = resolve_targets(workspace, manifest, lock.skills)
    has_lock = sides is None and saved_lock is not None
    project = Project(workspace, manifest, targets, lock, saved_manifest, saved_lock, has_lock)
    return Merge(project, sides)


def find_patch_texts(
    project: Project, name: str, hashes: Set[str], settings: Settings, reporter: Reporter
) -> dict[str, bytes]:
    """Find the patches that a skill has on the sides of a merge, by their hashes."""
    file, found = project.patch_file(name), {}
    candidates: Iterable[bytes] = [file.text]
    for mark in "<=":  # all there is without git
        candidates = [
            *candidates,
            side_in_markers(file.text.decode("latin-1"), mark).encode("latin-1"),
        ]
    if repository := checkout_root(file.path.parent):
        path = file.path.relative_to(repository).as_posix()
        candidates = chain(
            candidates, read_recent_versions(Git(repository, settings, reporter), path)
        )
    for text in map(normalise_patch, candidates):
        if digest(text) in hashes:
            found[digest(text)] = text
        if len(found) == len(hashes):
            break
    return found


def _manifest_sides(
    workspace: Workspace, text: str, settings: Settings, reporter: Reporter
) -> Texts | None:
    fault = _fault_in(text)
    if fault is None:
        return None
    versions = _read_versions(workspace.manifest_file, settings, reporter)
    if fault is not MergeConflictError:
        # Git sees no conflict where two sides add one table in two places. Anything else is a typo.
        merged = ScratchRepo(settings, reporter).merge_file(*versions)[0] if versions else b""
        if merged.split() != text.encode().split():
            return None
    if versions:
        return Texts(*(decode(data, MANIFEST_FILE, MAX_MANIFEST) for data in versions))
    return Texts("", *_marked_sides(text))


def _lock_sides(workspace: Workspace, text: str, settings: Settings, reporter: Reporter) -> Sides:
    def parse(data: bytes) -> LockFile:
        return parse_lock(decode(data, LOCK_FILE, MAX_LOCK)) if data else NO_LOCK

    if versions := _read_versions(workspace.lock_file, settings, reporter):
        base = attempt(lambda: parse(versions.base))  # one that is itself a merge can hold markers
        base = base if isinstance(base, LockFile) else NO_LOCK
        return Sides(base, parse(versions.ours), parse(versions.theirs))
    try:
        return Sides(NO_LOCK, *map(parse_lock, _marked_sides(text)))
    except SkillsyncError as error:
        raise UsageError(
            f"the two sides of the conflict in {LOCK_FILE} cannot be told apart",
            details=[error.message],
            hint="merge again, and run `skillsync lock` before you commit",
        ) from None


def _read_versions(file: Path, settings: Settings, reporter: Reporter) -> Versions | None:
    repository = checkout_root(file.parent)
    if repository is None:
        return None
    try:
        return read_versions(
            Git(repository, settings, reporter), file.relative_to(repository).as_posix()
        )
    except GitFailed as failure:
        complaint = failure.details[0] if failure.details else failure.message
        reporter.warn(f"going by the conflict markers alone ({complaint})")
        return None


def _marked_sides(text: str) -> tuple[str, str]:
    return side_in_markers(text, "<"), side_in_markers(text, "=")


def _fault_in(text: str) -> type[SkillsyncError] | None:
    """The kind of error that reading it as TOML gives."""
    result = attempt(lambda: toml_text.parse(text, "", ""))
    return type(result) if isinstance(result, SkillsyncError) else None
