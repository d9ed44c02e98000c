"""Ranks what changed in where agents look: the targets, and what lies beside locked skills."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from skillsync.content.frontmatter import read_front_matter
from skillsync.content.installed import inspect
from skillsync.content.paths import SKILL_FILE, fold
from skillsync.errors import ContentError
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.install.reach import Reached
from skillsync.install.shadows import find_shadows
from skillsync.review.base import Base
from skillsync.review.compare import changed_names
from skillsync.review.model import Finding, SkillChange
from skillsync.review.worktree import Worktree
from skillsync.workspace.project import Project


def target_findings(project: Project, base: Base) -> Iterator[Finding]:
    now = ", ".join(project.manifest.targets)
    if base.has_broken_manifest:
        message = f"the earlier {MANIFEST_FILE} and its policy cannot be read; the targets are now"
        yield Finding("medium", "changed-targets", "", message, now)
    elif base.targets is not None and set(base.targets) != set(project.manifest.targets):
        move = f"{', '.join(base.targets)} -> {now}"
        yield Finding("medium", "changed-targets", "", "targets changed:", move)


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
