"""The folders that skills are installed into."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.content.paths import fold
from skillsync.errors import UsageError
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.workspace.patch_file import patch_path
from skillsync.workspace.workspace import REBASE_FOLDER, Workspace


class Target(NamedTuple):
    label: str  # as the user wrote it
    path: Path  # with links resolved


def resolve_targets(
    workspace: Workspace, manifest: Manifest, lock: Lock | None = None
) -> dict[str, Target]:
    """By label, for the manifest and each skill. Two labels for one folder are one target.

    One that only the lock still has stays a target while it can, so that its skill is taken out.
    """
    targets: dict[str, Target] = {}
    for label in manifest.all_targets:
        targets[label] = _new_target(workspace, label, targets.values())
    _check_others(workspace, manifest, set(targets.values()))

    locked = {label for entry in (lock or {}).values() for label in entry.targets or ()}
    for label in sorted(locked - targets.keys()):
        with suppress(UsageError):
            target = _new_target(workspace, label, targets.values())
            _check_others(workspace, manifest, [target])
            targets[label] = target
    return targets


def _new_target(workspace: Workspace, label: str, others: Collection[Target]) -> Target:
    path = _target_path(workspace, label)
    for other in others:
        if path == other.path:
            return other
        if overlap(path, other.path):
            raise UsageError(f"the targets `{other.label}` and `{label}` lie in one another")
    return Target(label, path)


def _target_path(workspace: Workspace, label: str) -> Path:
    if label.startswith("~") and not (workspace.is_global and label.startswith("~/")):
        hint = "only your own manifest, which `-g` uses, can have targets that start with ~/"
        raise UsageError(f"the target `{label}` leads outside the project", hint=hint)
    path = workspace.inside(label, f"the target `{label}`")
    is_blocked = any(os.path.lexists(each) and not each.is_dir() for each in (path, *path.parents))
    is_below = path.is_relative_to(workspace.root)
    top = fold(path.relative_to(workspace.root).parts[0]) if is_below else ""
    if is_blocked or top in (MANIFEST_FILE, LOCK_FILE, REBASE_FOLDER):
        raise UsageError(f"the target `{label}` is not a folder")
    return path


def _check_others(workspace: Workspace, manifest: Manifest, targets: Collection[Target]) -> None:
    for table in (manifest.skills, manifest.collections):
        for name, declared in table.items():
            if (source := declared.source.local_path) is not None:
                _refuse_overlap(workspace, name, source, targets)
    _check_patch_places(workspace, manifest, targets)


def _refuse_overlap(
    workspace: Workspace, name: str, source: str, targets: Collection[Target]
) -> None:
    place = Path(os.path.realpath(workspace.root / source))
    for target in targets:
        if overlap(place, target.path):
            raise UsageError(
                f"its source `{source}` overlaps the target `{target.label}`",
                hint="keep a source apart from the targets; "
                "a skill written inside a target needs no entry",
            ).about(name)


def _check_patch_places(
    workspace: Workspace, manifest: Manifest, targets: Collection[Target]
) -> None:
    """A patch gets rewritten, so its file can be nothing else."""
    if not manifest.patches:
        return
    owners = {fold(str(workspace.root / file)): file for file in (MANIFEST_FILE, LOCK_FILE)}
    for name, label in manifest.patches.items():
        place, own = patch_path(workspace, label), f"the patch of {name}"
        if (owner := owners.setdefault(fold(str(place)), own)) != own:
            raise UsageError(f"its patch `{label}` is {owner} too").about(name)
        if any(overlap(place, target.path) for target in targets):
            raise UsageError(f"its patch `{label}` lies in a target").about(name)


def overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)
