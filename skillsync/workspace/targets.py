"""The folders that skills are installed into, and which agents read them."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.paths import fold
from skillsync.errors import TrustError, UsageError
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.sources.source import Source
from skillsync.workspace.agents import AGENTS, Agent
from skillsync.workspace.workspace import REBASE_FOLDER, Workspace, home_folder, patch_path


class Target(NamedTuple):
    label: str  # as the user wrote it
    path: Path  # with links resolved


def resolve_targets(
    workspace: Workspace, manifest: Manifest, lock: Lock | None = None
) -> dict[str, Target]:
    """Check and resolve the targets of the manifest and of each skill, and return them by label.

    A label is first replaced by those that it stands for here, if an agent's home has moved. Two
    labels for one folder give one target. A target that only the lock names is included if it
    is still valid, so that its skill can be removed from it.
    """
    targets: dict[str, Target] = {}
    for label in workspace.labels_here(manifest.all_targets):
        targets[label] = _new_target(workspace, label, targets.values())
    _check_sources_and_patches(workspace, manifest, set(targets.values()))

    locked_labels: set[str] = set()
    for entry in (lock or {}).values():
        locked_labels.update(workspace.labels_here(entry.overrides.targets or ()))
    for label in sorted(locked_labels - targets.keys()):
        with suppress(UsageError):
            target = _new_target(workspace, label, targets.values())
            _check_sources_and_patches(workspace, manifest, [target])
            targets[label] = target
    return targets


def repository_of(workspace: Workspace) -> Path:
    """Return the project's repository, or its root if there is none.

    A dotfiles repository that contains the whole home folder does not count.
    """
    repository = checkout_root(workspace.root)
    if repository is None or home_folder().is_relative_to(repository):
        return workspace.root
    return repository


def editable_folder(workspace: Workspace, source: Source) -> Path:
    """Return the folder that an editable skill's links lead to, if it may be one.

    No lock covers its content, so it must be where a review sees it. No consent changes that.
    """
    assert source.local_path is not None
    folder = Path(os.path.normpath(workspace.root / source.local_path))
    real, repository = Path(os.path.realpath(folder)), repository_of(workspace)
    is_in_repository = real.is_relative_to(repository) and (
        ".git" not in map(fold, real.relative_to(repository).parts)
    )
    if not (is_in_repository or workspace.is_global):
        raise TrustError(
            f"`{source.local_path}` is outside this repository, so it cannot be editable",
            hint="without `editable` it is copied and locked; "
            "your own manifest, which `-g` uses, can link to any folder",
        )
    return folder


def overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)


def detect_agent_folders(workspace: Workspace) -> list[str]:
    """Detect the agents that a project uses by their marker files, and return their folders.

    Parent folders count, up to the repository's root: a monorepo's package uses its agents.
    """
    repository = checkout_root(workspace.root) or workspace.root
    home = home_folder()  # its files are the user's, and say nothing about a project
    searched = []
    for folder in (workspace.root, *workspace.root.parents):
        if folder.is_relative_to(repository) and folder != home:
            searched.append(folder)

    in_use = []
    for agent in AGENTS:
        for folder in searched:
            if any(os.path.lexists(folder / marker) for marker in agent.markers):
                in_use.append(agent.folder)
    return list(dict.fromkeys(in_use))


def readers_of(workspace: Workspace, targets: Iterable[Target]) -> list[Agent]:
    """Return the agents that load skills from any of the targets."""
    target_paths = {str(target.path) for target in targets}
    real_path = cache(partial(_real_path, workspace))  # many agents read the same folder
    readers = []
    for agent in AGENTS:
        folders = agent.reads(is_global=workspace.is_global, moves=workspace.moves)
        if any(real_path(folder) in target_paths for folder in folders):
            readers.append(agent)
    return readers


def _new_target(workspace: Workspace, label: str, others: Collection[Target]) -> Target:
    path = _target_path(workspace, label)
    for other in others:
        if path == other.path:
            return other
        if overlap(path, other.path):
            raise UsageError(f"the targets `{other.label}` and `{label}` overlap")
    return Target(label, path)


def _target_path(workspace: Workspace, label: str) -> Path:
    for move in workspace.moves:
        if label == move.folder and label.startswith("./"):
            raise UsageError(
                f"{move.variable} is not an absolute path, so the folder for skills is unknown",
                hint="make it absolute; a shell does not expand `~` in quotes",
            )
    if label.startswith("~") and not (workspace.is_global and label.startswith("~/")):
        hint = "only your own manifest, which `-g` uses, can have targets that start with ~/"
        raise UsageError(f"the target `{label}` leads outside the project", hint=hint)
    path = workspace.writable_path(label, f"the target `{label}`")
    for part in (path, *path.parents):
        if os.path.lexists(part) and not part.is_dir():
            from skillsync.workspace.links import not_a_folder

            raise not_a_folder(part, workspace.label_of(part), f"the target `{label}`")
    is_in_project = path.is_relative_to(workspace.root)
    first_part = fold(path.relative_to(workspace.root).parts[0]) if is_in_project else ""
    if first_part in (MANIFEST_FILE, LOCK_FILE, REBASE_FOLDER):
        raise UsageError(f"the target `{label}` is not a folder")
    return path


def _check_sources_and_patches(
    workspace: Workspace, manifest: Manifest, targets: Collection[Target]
) -> None:
    for table in (manifest.skills, manifest.collections):
        for name, declared in table.items():
            source = declared.source.local_path
            if source is not None:
                _refuse_overlap(workspace, name, source, targets)
    for name, request in manifest.skills.items():
        try:
            if manifest.overrides[name].editable:
                editable_folder(workspace, request.source)
        except TrustError as error:
            raise error.about(name) from None
    _check_patch_paths(workspace, manifest, targets)


def _refuse_overlap(
    workspace: Workspace, name: str, source: str, targets: Collection[Target]
) -> None:
    path = Path(os.path.realpath(workspace.root / source))
    for target in targets:
        if overlap(path, target.path):
            raise UsageError(
                f"its source `{source}` overlaps the target `{target.label}`",
                hint="keep a source apart from the targets; "
                "a skill written inside a target needs no entry",
            ).about(name)


def _check_patch_paths(
    workspace: Workspace, manifest: Manifest, targets: Collection[Target]
) -> None:
    """A patch file gets rewritten, so it must not serve as anything else or be in a target."""
    if not manifest.patches:
        return
    owners = {fold(str(workspace.root / file)): file for file in (MANIFEST_FILE, LOCK_FILE)}
    for name, label in manifest.patches.items():
        path = patch_path(workspace, label)
        this_patch = f"the patch of {name}"
        owner = owners.setdefault(fold(str(path)), this_patch)
        if owner != this_patch:
            raise UsageError(f"its patch `{label}` is {owner} too").about(name)
        if any(overlap(path, target.path) for target in targets):
            raise UsageError(f"its patch `{label}` lies in a target").about(name)


def _real_path(workspace: Workspace, folder: str) -> str:
    """Resolve an agent's folder. Most do not exist, and then there is no link to resolve."""
    path = workspace.locate(folder)
    first_part = os.path.join(workspace.root, folder.partition("/")[0])
    return (
        os.path.realpath(path) if workspace.is_global or os.path.lexists(first_part) else str(path)
    )
