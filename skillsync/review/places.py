"""Ranks what changed in where agents look: the targets, and what lies beside locked skills."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from skillsync.content.folder import inspect, is_link, read_link
from skillsync.content.frontmatter import read_front_matter
from skillsync.content.paths import SKILL_FILE, fold
from skillsync.errors import ContentError, some
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.objects import LINK
from skillsync.git.scratch import Scratch
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.install.discoverable import Reached, find_shadows
from skillsync.review.base import Base, Worktree
from skillsync.review.compare import changed_names
from skillsync.review.model import Finding, SkillChange
from skillsync.settings import Settings
from skillsync.workspace.agents import AGENTS, known_folders
from skillsync.workspace.project import Project
from skillsync.workspace.targets import overlap
from skillsync.workspace.trust import Trust, as_typed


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


# JOINED review.audience:
# Finds the locked skills that reach an agent which they did not reach before.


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


# JOINED review.elsewhere:
# Finds the agents' folders in the rest of the repository.
#
# An agent also loads skills from the folders above the one that it starts in, and from those of the
# files that it works on.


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


def unreviewed_findings(project: Project, worktree: Worktree) -> Iterator[Finding]:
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


# JOINED review.untrusted:
# Finds the targets that a change brings, and that `install` asks consent for.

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


# JOINED review.attributes:
# Finds the files that git now writes out differently, whatever their stored bytes are.

_CONVERSIONS = ("working-tree-encoding", "filter", "ident")  # the others change only line ends


def find_reconverted(worktree: Worktree, files: Iterable[Path], scratch: Scratch) -> set[Path]:
    """The tracked files among these that a changed `.gitattributes` converts in another way."""
    changed = [place for place in worktree.changed if fold(place.name) == ATTRIBUTES_FILE]
    folders = {place.parent for place in changed}
    governed = {
        file.relative_to(worktree.top).as_posix(): file
        for file in (files if changed else ())
        if worktree.is_tracked(file) and not folders.isdisjoint(file.parents)
    }
    if not governed:
        return set()

    tracked = (worktree.top / path for path in worktree.tracked if ATTRIBUTES_FILE in fold(path))
    places = {place for place in (*tracked, *changed) if fold(place.name) == ATTRIBUTES_FILE}
    # Git follows no link to its rules.
    now = {place: place.read_bytes() for place in places if place.is_file() and not is_link(place)}
    before = {place: rules for place, rules in now.items() if place not in worktree.changed}
    before |= worktree.old_blobs(changed)

    def conversions(rules: dict[Path, bytes]) -> dict[str, dict[str, str]]:
        by_path = {
            # A checkout that ignores case reads any spelling.
            (place.parent / ATTRIBUTES_FILE).relative_to(worktree.top).as_posix(): data
            for place, data in sorted(rules.items(), reverse=True)
        }
        return scratch.read_attributes(by_path, governed, _CONVERSIONS)

    old, new = conversions(before), conversions(now)
    return {file for path, file in governed.items() if old.get(path) != new.get(path)}
