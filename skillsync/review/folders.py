"""Findings on the agents' folders."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from skillsync.content.folder import inspect
from skillsync.content.frontmatter import read_front_matter
from skillsync.content.paths import SKILL_FILE, fold
from skillsync.errors import ContentError, some
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.install.discoverable import Reached, find_shadows
from skillsync.review.base import Base
from skillsync.review.compare import changed_names
from skillsync.review.model import Finding, SkillChange
from skillsync.review.worktree import Worktree
from skillsync.workspace.agents import known_folders
from skillsync.workspace.project import Project
from skillsync.workspace.targets import overlap


def shadow_findings(
    project: Project,
    base: Base,
    others: Sequence[str],
    unlocked: Sequence[SkillChange],
    worktree: Worktree | None,
) -> Iterator[Finding]:
    """Those that the change may have brought about. `verify` names the others."""
    changed = {*changed_names(base.lock, project.lock), *(change.name for change in unlocked)}
    for shadow in find_shadows(project, dict(_own_names(project)), others):
        label = PurePosixPath(shadow.label)
        is_touched = not changed.isdisjoint([shadow.skill, *map(str, (label, *label.parents))])
        if shadow.skill and (
            is_touched or not (worktree and worktree.is_as_committed(shadow.place))
        ):
            yield Finding("high", "shadow", shadow.skill, "can be displaced by", shadow.label)


def leftover_findings(
    project: Project, base: Base, reached: Sequence[Reached]
) -> Iterator[Finding]:
    """The folders of skills that left the lock."""
    locked = set(map(fold, project.lock))
    gone = {fold(name): name for name in base.lock if fold(name) not in locked}
    for item in reached:
        name = gone.get(fold(item.parts[0])) if len(item.parts) == 1 else None
        if not (name and item.kind == "folder"):
            continue
        written = base.lock[name].written.files
        files = inspect(item.place, listed=written).listing.files
        if files == written:
            yield Finding("medium", "leftover", name, "still there, unlocked:", item.label)
        elif files:
            message = "still there, unlocked and rewritten:"
            yield Finding("high", "leftover", name, message, item.label)


def _own_names(project: Project) -> Iterator[tuple[str, str]]:
    for name, entry in project.lock.items():
        for target in reversed(project.targets_of(entry)):
            with suppress(ContentError):  # not installed: the skill is known by its key alone
                yield name, read_front_matter(target.path / name / SKILL_FILE).name
                break


def find_other_folders(project: Project, worktree: Worktree) -> dict[str, bool]:
    """Their labels, and whether each is another project's.

    A project above or below this one shares its agents. Any other is left to its own review.
    """
    by_first_part: dict[str, list[str]] = {}
    for folder in known_folders(is_global=False):
        first_part, _, rest = folder.partition("/")
        by_first_part.setdefault(first_part, []).append(rest)

    changed = (place.relative_to(worktree.top).as_posix() for place in worktree.changed)
    homes = set()
    for path in (*worktree.tracked, *changed):
        parts = path.split("/") if "/." in f"/{path}" else []
        for depth, part in enumerate(parts):
            if fold(part) in by_first_part:
                homes.add(("/".join(parts[:depth]), part))

    places: dict[Path, bool] = {}
    for parent, first_part in homes:
        home = worktree.top / parent
        is_a_project = _has_own_project(home, worktree)
        if home != project.root and (overlap(home, project.root) or not is_a_project):
            for rest in by_first_part[fold(first_part)]:
                places[home / first_part / rest] = is_a_project

    # What lies in an agent's folder is reviewed with it.
    own = [project.root / label for label in (*project.by_label, *known_folders(is_global=False))]
    outer = {*places, *(Path(os.path.normpath(place)) for place in own)}
    outermost = (place for place in places if outer.isdisjoint(place.parents))
    return {project.workspace.label_of(place): places[place] for place in sorted(outermost)}


def not_reviewed_findings(project: Project, worktree: Worktree) -> Iterator[Finding]:
    """What changed above or below the project, and could bring skills of its own."""
    projects, submodules = set(), set()
    for place, difference in worktree.changed.items():
        if difference.is_deleted:
            continue
        if place.name in (MANIFEST_FILE, LOCK_FILE) and place.parent != project.root:
            if overlap(place.parent, project.root):
                projects.add(project.workspace.label_of(place.parent))
        elif (
            difference.is_repository and worktree.is_tracked(place) and overlap(place, project.root)
        ):
            submodules.add(project.workspace.label_of(place))
    if projects:
        message = "another project changed, and needs a review of its own:"
        yield Finding("low", "not-reviewed", "", message, some(sorted(projects), 20))
    if submodules:
        message = "a submodule changed, and is not searched for agents' folders:"
        yield Finding("low", "not-reviewed", "", message, some(sorted(submodules), 20))


def _has_own_project(home: Path, worktree: Worktree) -> bool:
    manifest = home / MANIFEST_FILE
    is_new = manifest in worktree.changed and worktree.changed[manifest].old is None
    return worktree.is_tracked(manifest) and not is_new
