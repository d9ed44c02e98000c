"""Reviews a change to the targets: which need consent, and which skills now reach a new agent."""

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

_MAX_LINKS = 40  # as many as Linux follows in one path


def target_findings(project: Project, base: Base) -> Iterator[Finding]:
    """Report a change to the manifest's `targets`."""
    current = ", ".join(project.manifest.targets)
    if base.has_broken_manifest:
        message = f"the earlier {MANIFEST_FILE} and its policy cannot be read; the targets are now"
        yield Finding("medium", "changed-targets", "", message, current)
    elif base.targets is not None and set(base.targets) != set(project.manifest.targets):
        subject = f"{', '.join(base.targets)} -> {current}"
        yield Finding("medium", "changed-targets", "", "targets changed:", subject)


def untrusted_target_findings(
    project: Project, base: Base, worktree: Worktree | None, settings: Settings
) -> Iterator[Finding]:
    """Report each new target for which `install` would ask consent.

    Only SKILLSYNC_TRUST excuses one. Consent given in this clone says nothing for other clones.
    """
    workspace = project.workspace
    trust = Trust(workspace, tuple(as_typed(workspace, path) for path in settings.trusted_paths))
    old_paths = set()
    for label in _old_target_labels(project, base):
        old_paths.add(_old_real_path(project.root / base.folder / label, worktree))
    for target in dict.fromkeys(project.by_label[label] for label in project.manifest.all_targets):
        if target.path not in old_paths and trust.check_target(target):
            real = workspace.label_of(target.path)
            subject = real if real == target.label else f"{target.label} -> {real}"
            message = "a new target is no folder for skills, so its files could run as code:"
            yield Finding("high", "untrusted-target", "", message, subject)


def find_newly_reaching(
    project: Project,
    old: Lock,
    old_targets: Iterable[str],
    new: Lock,
    new_copies: Mapping[str, Set[str]],
) -> dict[str, list[str]]:
    """Find the locked skills that now reach another agent, and the folders through which they do.

    `old_targets` are those of the old manifest. `new_copies` has, by skill, the folders that gained
    a copy of it or a link to it, whatever its targets say.
    """
    workspace = project.workspace

    @cache
    def normalise(label: str) -> str:
        return workspace.label_of(workspace.locate(label))

    @cache
    def agents_reading(label: str) -> set[str]:
        """A nested folder such as `web/.claude/skills` has the same agents as `.claude/skills`."""
        folder = fold(f"/{normalise(label)}")
        names = set()
        for agent in AGENTS:
            for agent_folder in agent.reads(is_global=workspace.is_global):
                is_nested = agent_folder.startswith(".") and folder.endswith(f"/{agent_folder}")
                if folder == f"/{agent_folder}" or is_nested:
                    names.add(agent.name)
        return names

    def targets_of(entry: Entry, default: Iterable[str]) -> set[str]:
        return set(map(normalise, default if entry.targets is None else entry.targets))

    found: dict[str, list[str]] = {}
    for name, entry in new.items():
        if name not in old:
            continue
        old_folders = targets_of(old[name], old_targets)
        old_agents = set()
        for folder in old_folders:
            old_agents.update(agents_reading(folder))
        new_folders = targets_of(entry, project.manifest.targets).union(new_copies.get(name, ()))
        for folder in sorted(new_folders - old_folders):
            if not old_folders or not old_agents.issuperset(agents_reading(folder)):
                found.setdefault(name, []).append(folder)
    return found


def _old_target_labels(project: Project, base: Base) -> list[str]:
    if base.git:
        return list(base.all_targets)
    # A lock file has only the skills' own targets, so assume that the manifest's are unchanged.
    labels = list(project.manifest.targets)
    for entry in base.lock.values():
        labels += entry.targets or ()
    return labels


def _old_real_path(path: Path, worktree: Worktree | None) -> Path:
    """Resolve the links in a path as a checkout of the base would."""
    resolved, pending, links_followed = Path(), deque(path.parts), 0
    while pending:
        candidate = Path(os.path.normpath(resolved / pending.popleft()))
        link_target = _old_link_target(candidate, worktree) if links_followed < _MAX_LINKS else ""
        if link_target:
            pending.extendleft(reversed(Path(link_target).parts))
            links_followed += 1
        else:
            resolved = candidate
    return resolved


def _old_link_target(path: Path, worktree: Worktree | None) -> str:
    """Return what a path linked to in the base, or "" if it was not a link."""
    if worktree and path in worktree.changed:
        old = worktree.changed[path].old
        return os.fsdecode(worktree.old_blobs([path])[path]) if old and old.mode == LINK else ""
    is_behind_new_link = Path(os.path.realpath(path.parent)) != path.parent
    return read_link(path) if not is_behind_new_link and is_link(path) else ""
