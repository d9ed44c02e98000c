"""Finds the agents' folders across the repository, and reports problems beside the locked skills.

An agent loads skills from the folder that it starts in, from the folders above that, and from those
of the files that it works on. So a review has to look beyond the project's own targets.

It also reviews a change to the targets: which need consent, and which skills reach a new agent.
"""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from skillsync.content.folder import inspect, is_link, read_link
from skillsync.content.frontmatter import read_front_matter
from skillsync.content.paths import SKILL_FILE, fold
from skillsync.errors import ContentError, short_list
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.objects import LINK
from skillsync.install.discoverable import DiscoveredPath, find_shadows
from skillsync.review.base import Base, Worktree
from skillsync.review.compare import changed_names
from skillsync.review.model import Finding, SkillChange
from skillsync.review.unlocked import group_of
from skillsync.settings import Settings
from skillsync.workspace.agents import AGENTS, known_folders
from skillsync.workspace.project import Project
from skillsync.workspace.targets import overlap
from skillsync.workspace.trust import Trust, resolve_typed_path

_MAX_LINKS = 40  # as many as Linux follows in one path


def find_other_folders(project: Project, worktree: Worktree) -> dict[str, bool]:
    """Map each agent folder elsewhere in the repository to whether another project owns it.

    A project above or below this one shares its agents, so its folders are included. The folders
    of any other project are left to that project's own review.
    """
    subfolders: dict[str, list[str]] = {}  # for example {".claude": ["skills"]}
    for folder in known_folders(is_global=False):
        first_part, _, rest = folder.partition("/")
        subfolders.setdefault(first_part, []).append(rest)

    changed = [file.relative_to(worktree.top).as_posix() for file in worktree.changed]
    candidates = set()  # for example ("packages/ui", ".claude")
    for path in (*worktree.tracked, *changed):
        if "/." not in f"/{path}":  # only hidden folders count
            continue
        parts = path.split("/")
        for depth, part in enumerate(parts):
            if fold(part) in subfolders:
                candidates.add(("/".join(parts[:depth]), part))

    found: dict[Path, bool] = {}
    for parent_path, first_part in candidates:
        parent = worktree.top / parent_path
        has_project = _has_existing_project(parent, worktree)
        if parent != project.root and (overlap(parent, project.root) or not has_project):
            for rest in subfolders[fold(first_part)]:
                found[parent / first_part / rest] = has_project

    # Drop a folder that lies inside another agent folder, since it is reviewed with that one.
    all_folders = set(found)
    for label in (*project.by_label, *known_folders(is_global=False)):
        all_folders.add(Path(os.path.normpath(project.root / label)))
    outermost = [folder for folder in sorted(found) if all_folders.isdisjoint(folder.parents)]
    return {project.workspace.label_of(folder): found[folder] for folder in outermost}


def shadow_findings(
    project: Project,
    base: Base,
    other_folders: Sequence[str],
    unlocked: Sequence[SkillChange],
    items: Sequence[DiscoveredPath],
    worktree: Worktree | None,
) -> Iterator[Finding]:
    """Report what an agent could load under a locked skill's name, instead of that skill.

    This covers only the conflicts that the change may have caused. `verify` reports the others.
    """
    changed = set(changed_names(base.lock, project.lock))
    changed.update(change.name for change in unlocked)
    for shadow in find_shadows(project, _front_matter_names(project), other_folders):
        if not shadow.skill:
            continue
        label = PurePosixPath(shadow.label)
        involved = [shadow.skill, str(label), *map(str, label.parents)]
        is_in_review = not changed.isdisjoint(involved)
        if is_in_review or not (worktree and worktree.is_as_committed(shadow.real_path)):
            finding = Finding("high", "shadow", shadow.skill, "can be displaced by", shadow.label)
            yield finding._replace(about=(shadow.skill, group_of(shadow.label, items)))


def leftover_findings(
    project: Project, base: Base, items: Sequence[DiscoveredPath]
) -> Iterator[Finding]:
    """Report the folders that remain of skills that left the lock."""
    locked = set(map(fold, project.lock))
    removed = {fold(name): name for name in base.lock if fold(name) not in locked}
    for item in items:
        if item.kind != "folder" or len(item.parts) != 1:
            continue
        name = removed.get(fold(item.parts[0]))
        if not name:
            continue
        installed_files = base.lock[name].written.files
        current_files = inspect(item.real_path, listed=installed_files).listing.files
        about = (item.label,)
        if current_files == installed_files or base.lock[name].is_editable:
            message = "still there, unlocked:"
            yield Finding("medium", "leftover", name, message, item.label, about=about)
        elif current_files:
            message = "still there, unlocked and rewritten:"
            yield Finding("high", "leftover", name, message, item.label, about=about)


def not_reviewed_findings(project: Project, worktree: Worktree) -> Iterator[Finding]:
    """Report changed projects and submodules above or below this one. They could bring skills."""
    projects, submodules = set(), set()
    for path, difference in worktree.changed.items():
        if difference.is_deleted:
            continue
        if path.name in (MANIFEST_FILE, LOCK_FILE) and path.parent != project.root:
            if overlap(path.parent, project.root):
                projects.add(project.workspace.label_of(path.parent))
        elif difference.is_repository and worktree.is_tracked(path) and overlap(path, project.root):
            submodules.add(project.workspace.label_of(path))
    if projects:
        message = "another project changed, and needs a review of its own:"
        yield Finding("low", "not-reviewed", "", message, short_list(sorted(projects), 20))
    if submodules:
        message = "a submodule changed, and is not searched for agents' folders:"
        yield Finding("low", "not-reviewed", "", message, short_list(sorted(submodules), 20))


def target_findings(project: Project, base: Base) -> Iterator[Finding]:
    """Report a change to the manifest's `targets`."""
    current = ", ".join(project.manifest.targets)
    if base.has_broken_manifest:
        message = f"the earlier {MANIFEST_FILE} and its policy cannot be read; the targets are now"
        yield Finding("medium", "changed-targets", "", message, current)
    elif base.manifest and set(base.manifest.targets) != set(project.manifest.targets):
        subject = f"{', '.join(base.manifest.targets)} -> {current}"
        yield Finding("medium", "changed-targets", "", "targets changed:", subject)


def untrusted_target_findings(
    project: Project, base: Base, worktree: Worktree | None, settings: Settings
) -> Iterator[Finding]:
    """Report each new target for which `install` would ask consent.

    Only SKILLSYNC_TRUST excuses one. Consent given in this clone says nothing for other clones.
    """
    workspace = project.workspace
    trust = Trust(
        workspace, tuple(resolve_typed_path(workspace, path) for path in settings.trusted_paths)
    )
    old_paths = set()
    for label in _old_target_labels(project, base):
        old_paths.add(_old_real_path(project.root / base.folder / label, worktree))
    for target in project.targets_named(project.manifest.all_targets):
        if target.path not in old_paths and trust.check_target(target):
            real = workspace.label_of(target.path)
            subject = real if real == target.label else f"{target.label} -> {real}"
            message = "a new target is not a skills folder, so its files could run as code:"
            yield Finding("high", "untrusted-target", "", message, subject)


def find_newly_reaching(
    project: Project, base: Base, new: Lock, new_copies: Mapping[str, Set[str]] = {}
) -> dict[str, list[str]]:
    """Find the locked skills that now reach another agent, and the folders through which they do.

    `new_copies` maps a skill to the folders that gained a copy of it or a link to it, whether or
    not they are its targets.
    """
    workspace, old_manifest = project.workspace, base.manifest or project.manifest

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

    def targets_of(entry: LockEntry, default: Iterable[str]) -> set[str]:
        return set(map(normalise, default if entry.targets is None else entry.targets))

    found: dict[str, list[str]] = {}
    for name, entry in new.items():
        if name not in base.lock:
            continue
        old_folders = targets_of(base.lock[name], old_manifest.targets)
        old_agents = set()
        for folder in old_folders:
            old_agents.update(agents_reading(folder))
        new_folders = targets_of(entry, project.manifest.targets).union(new_copies.get(name, ()))
        for folder in sorted(new_folders - old_folders):
            if not old_folders or not old_agents.issuperset(agents_reading(folder)):
                found.setdefault(name, []).append(folder)
    return found


def _has_existing_project(folder: Path, worktree: Worktree) -> bool:
    """Return whether git tracks a manifest in the folder, and the base had one there too."""
    manifest = folder / MANIFEST_FILE
    is_new = manifest in worktree.changed and worktree.changed[manifest].old is None
    return worktree.is_tracked(manifest) and not is_new


def _front_matter_names(project: Project) -> dict[str, str]:
    """Map each installed skill's name in the lock to the name in its front matter."""
    names = {}
    for name, entry in project.lock.items():
        for target in reversed(project.targets_of(entry)):
            with suppress(ContentError):  # it is not installed in this target
                names[name] = read_front_matter(target.path / name / SKILL_FILE).name
                break
    return names


def _old_target_labels(project: Project, base: Base) -> list[str]:
    if base.git:
        return list(base.all_targets)
    # A lock file has only the skills' own targets, so assume that the manifest's are unchanged.
    labels = list(project.manifest.targets)
    for entry in base.lock.values():
        labels += entry.overrides.targets or ()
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
