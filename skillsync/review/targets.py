"""Findings on the targets."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cache
from pathlib import Path

from skillsync.content.folder import is_link, read_link
from skillsync.content.paths import fold
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.objects import LINK
from skillsync.review.base import Base
from skillsync.review.model import Finding
from skillsync.review.worktree import Worktree
from skillsync.settings import Settings
from skillsync.workspace.agents import AGENTS
from skillsync.workspace.project import Project
from skillsync.workspace.trust import Trust, as_typed


def target_findings(project: Project, base: Base) -> Iterator[Finding]:
    now = ", ".join(project.manifest.targets)
    if base.has_broken_manifest:
        message = f"the earlier {MANIFEST_FILE} and its policy cannot be read; the targets are now"
        yield Finding("medium", "changed-targets", "", message, now)
    elif base.targets is not None and set(base.targets) != set(project.manifest.targets):
        move = f"{', '.join(base.targets)} -> {now}"
        yield Finding("medium", "changed-targets", "", "targets changed:", move)


def find_newly_reaching(
    project: Project,
    old: Lock,
    old_targets: Iterable[str],
    new: Lock,
    new_copies: Mapping[str, Set[str]],
) -> dict[str, list[str]]:
    """The folders by which each does.

    `old_targets` are the earlier manifest's. `new_copies` has the folders that gained a link to a
    skill, or its files, whatever its targets say.
    """
    workspace = project.workspace

    @cache
    def plain(label: str) -> str:
        return workspace.label_of(workspace.locate(label))

    @cache
    def readers(label: str) -> set[str]:
        """A folder below the project's has the readers of its last parts."""
        folder = fold(f"/{plain(label)}")
        return {
            agent.name
            for agent in AGENTS
            for read in agent.reads(is_global=workspace.is_global)
            if folder == f"/{read}" or (read.startswith(".") and folder.endswith(f"/{read}"))
        }

    def targets(entry: Entry, default: Iterable[str]) -> set[str]:
        return set(map(plain, default if entry.targets is None else entry.targets))

    found = {}
    for name in old.keys() & new.keys():
        before = targets(old[name], old_targets)
        known = set().union(*map(readers, before))
        gained = targets(new[name], project.manifest.targets).union(new_copies.get(name, ()))
        folders = [folder for folder in gained - before if not before or readers(folder) - known]
        if folders:
            found[name] = sorted(folders)
    return found


_MOST_LINKS = 40  # as Linux follows


def untrusted_target_findings(
    project: Project, base: Base, worktree: Worktree | None, settings: Settings
) -> Iterator[Finding]:
    """Only SKILLSYNC_TRUST counts. What one clone remembers says nothing for the others."""
    workspace = project.workspace
    trust = Trust(workspace, tuple(as_typed(workspace, path) for path in settings.trusted_paths))
    known = {
        _real_path_before(project.root / base.folder / label, worktree)
        for label in _old_labels(project, base)
    }
    for target in dict.fromkeys(project.by_label[label] for label in project.manifest.all_targets):
        if target.path not in known and trust.check_target(target):
            real = workspace.label_of(target.path)
            subject = real if real == target.label else f"{target.label} -> {real}"
            message = "a new target is no folder for skills, so its files could run as code:"
            yield Finding("high", "untrusted-target", "", message, subject)


def _old_labels(project: Project, base: Base) -> list[str]:
    """A lock file has only the skills' own targets, so the manifest's count as unchanged."""
    if base.git:
        return [*base.all_targets]
    own = (label for entry in base.lock.values() for label in entry.targets or ())
    return [*project.manifest.targets, *own]


def _real_path_before(place: Path, worktree: Worktree | None) -> Path:
    """Where a path led in a checkout of the base."""
    real, pending, links = Path(), deque(place.parts), 0
    while pending:
        step = Path(os.path.normpath(real / pending.popleft()))
        if links < _MOST_LINKS and (text := _link_before(step, worktree)):
            pending.extendleft(reversed(Path(text).parts))
            links += 1
        else:
            real = step
    return real


def _link_before(place: Path, worktree: Worktree | None) -> str:
    if worktree and place in worktree.changed:
        old = worktree.changed[place].old
        return os.fsdecode(worktree.old_blobs([place])[place]) if old and old.mode == LINK else ""
    is_behind_a_new_link = Path(os.path.realpath(place.parent)) != place.parent
    return read_link(place) if not is_behind_a_new_link and is_link(place) else ""
