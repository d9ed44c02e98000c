"""The folders that skills are installed into."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.paths import fold
from skillsync.errors import UsageError
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.workspace.agents import AGENTS, Agent
from skillsync.workspace.workspace import REBASE_FOLDER, Workspace, home_folder, patch_path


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


# JOINED workspace.signs:
# Which agents a project uses, as far as its files show, and which read a folder.


def folders_in_use(workspace: Workspace) -> list[str]:
    """A package of a monorepo uses the agents that the repository does."""
    root = workspace.root
    top = checkout_root(root) or root
    home = home_folder()  # what it holds is the user's, and says nothing of a project
    places = [x for x in (root, *root.parents) if x.is_relative_to(top) and x != home]
    in_use = (
        agent.folder
        for agent in AGENTS
        if any(os.path.lexists(place / sign) for place in places for sign in agent.signs)
    )
    return list(dict.fromkeys(in_use))


def readers_of(workspace: Workspace, targets: Iterable[Target]) -> list[Agent]:
    paths = {str(target.path) for target in targets}
    reads = {agent: agent.reads(is_global=workspace.is_global) for agent in AGENTS}
    folders = {folder for each in reads.values() for folder in each}
    reached = {folder for folder in folders if _real_path(workspace, folder) in paths}
    return [agent for agent in AGENTS if not reached.isdisjoint(reads[agent])]


def _real_path(workspace: Workspace, folder: str) -> str:
    """Most agents' homes are absent, and what is absent holds no link to resolve."""
    place = workspace.locate(folder)
    top = os.path.join(workspace.root, folder.partition("/")[0])
    return os.path.realpath(place) if workspace.is_global or os.path.lexists(top) else str(place)
