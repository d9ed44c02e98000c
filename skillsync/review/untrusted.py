"""Finds the targets that a change brings, and that `install` asks consent for."""

import os
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from skillsync.content.links import is_link, read_link
from skillsync.git.objects import LINK
from skillsync.review.base import Base
from skillsync.review.model import Finding
from skillsync.review.worktree import Worktree
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.trust import Trust, as_typed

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
