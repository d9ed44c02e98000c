"""Loads a project that git has left half merged, as if its manifest and lock had merged cleanly."""

from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.tree import digest
from skillsync.errors import MergeConflictError, SkillsyncError, UsageError, attempt
from skillsync.formats.approvals import APPROVALS_FILE, MAX_APPROVALS, Approval, parse_approvals
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, parse_manifest
from skillsync.formats.manifest_edit import remove_override, set_entries
from skillsync.formats.manifest_merge import (
    Side,
    Texts,
    find_lost_overrides,
    merge_manifests,
    without_lost_members,
)
from skillsync.formats.toml_text import decode, read_text
from skillsync.git.command import Git, GitFailed
from skillsync.git.merges import (
    Versions,
    find_merge_in_progress,
    list_files,
    read_recent_versions,
    read_resolved_base,
    read_versions,
    side_in_markers,
)
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.declare import set_paths
from skillsync.workspace.lock_merge import Sides, merge_locks
from skillsync.workspace.project import Project, read_lock_text
from skillsync.workspace.targets import resolve_targets
from skillsync.workspace.workspace import Workspace, patch_path, patch_readings


class Merge(NamedTuple):
    project: Project  # nothing of it is written yet, and no patch is merged
    sides: Sides | None  # of the lock; None if git merged that


def load_merged(
    workspace: Workspace,
    flags: RegistryFlags,
    keep: Side | None,
    settings: Settings,
    reporter: Reporter,
) -> Merge | None:
    """None if git has left nothing to merge."""
    saved_manifest = read_text(workspace.manifest_file, MAX_MANIFEST)
    saved_lock = read_lock_text(workspace)
    if saved_manifest is None:
        return None
    read_sides = partial(_read_sides, settings=settings, reporter=reporter)
    manifests = read_sides(workspace.manifest_file, saved_manifest, parse_manifest)
    locks = read_sides(workspace.lock_file, saved_lock, parse_lock) if saved_lock else None
    if not (manifests or locks):
        return None

    text = saved_manifest
    if manifests:
        text = merge_manifests(manifests, _marked_sides(text), keep)
    manifest = parse_manifest(without_lost_members(text), flags, workspace.default_targets)
    sides = _parse_sides(locks) if locks else None
    if sides:
        lock = merge_locks(manifest, sides, keep)
    else:
        lock = NO_LOCK if saved_lock is None else parse_lock(saved_lock)
    targets = resolve_targets(workspace, manifest, lock.skills)
    has_lock = sides is None and saved_lock is not None
    project = Project(workspace, manifest, targets, lock, saved_manifest, saved_lock, has_lock)
    if sides:
        project = _with_paths_of_pins(project)
    if manifests := manifests or _read_clean_sides(workspace.manifest_file, settings, reporter):
        project = _with_lost_overrides(project, manifests, reporter)
        if sides:
            project = _without_losing_holds(project, manifests, sides)
    return Merge(project, sides)


def merge_approvals(
    workspace: Workspace, settings: Settings, reporter: Reporter
) -> set[Approval] | None:
    """Keep what either side added, less what either took out. None if git has merged the file."""
    file = workspace.writable_path(APPROVALS_FILE)
    text = read_text(file, MAX_APPROVALS)
    texts = text and _read_sides(file, text, parse_approvals, settings, reporter)
    if not texts:
        return None
    base, ours, theirs = (set(parse_approvals(side)) for side in texts)
    return (ours & theirs) | ((ours | theirs) - base)


def find_patch_texts(
    project: Project, name: str, hashes: Set[str], settings: Settings, reporter: Reporter
) -> dict[str, bytes]:
    """Find the patches that a skill has on the sides of a merge, by their hashes."""
    found = {}
    for saved in _patches_of(project, name, settings, reporter):
        for text in patch_readings(saved):
            if digest(text) in hashes:
                found[digest(text)] = text
        if len(found) == len(hashes):
            break
    return found


def _patches_of(
    project: Project, name: str, settings: Settings, reporter: Reporter
) -> Iterator[bytes]:
    """Every text that the skill's patch may have had, the likeliest first."""

    def recent_versions(file: Path) -> Iterator[bytes]:
        if repository := checkout_root(file.parent):
            path = file.relative_to(repository).as_posix()
            yield from read_recent_versions(Git(repository, settings, reporter), path)

    file = project.patch_file(name)
    for side in _marked_sides(file.text.decode("latin-1")):  # all there is without git
        yield side.encode("latin-1")
    yield from recent_versions(file.path)

    labels = {file.label}  # a side may have kept it elsewhere
    for data in recent_versions(project.workspace.manifest_file):
        with suppress(UsageError):
            label = parse_manifest(decode(data, MANIFEST_FILE, MAX_MANIFEST)).patches.get(name)
            if label and label not in labels:
                labels.add(label)
                yield from recent_versions(patch_path(project.workspace, label))


def _marked_sides(text: str) -> tuple[str, str]:
    return side_in_markers(text, "<"), side_in_markers(text, "=")


def _read_sides(
    file: Path, text: str, parse: Callable[[str], object], settings: Settings, reporter: Reporter
) -> Texts | None:
    """The sides of a file that a merge has broken. None if it is sound, or a person broke it."""
    fault = attempt(lambda: parse(text))
    if not isinstance(fault, SkillsyncError):
        return None
    has_markers, repository = isinstance(fault, MergeConflictError), checkout_root(file.parent)
    try:
        if repository:
            git, path = Git(repository, settings, reporter), file.relative_to(repository).as_posix()
            versions = read_versions(git, path)
            # Git sees no conflict where two sides add one table in two places.
            if versions and (has_markers or _is_gits_merge(git, path, text, versions)):
                texts = Texts(*(decode(data, file.name, MAX_LOCK) for data in versions))
                return _with_sound_base(texts, git, path, reporter)
    except GitFailed as failure:
        if has_markers:
            complaint = failure.details[0] if failure.details else failure.message
            reporter.warn(f"using the conflict markers alone ({complaint})")
    return Texts("", *_marked_sides(text)) if has_markers else None


def _with_sound_base(texts: Texts, git: Git, path: str, reporter: Reporter) -> Texts:
    """A base that git has merged from several commits can have conflicts of its own."""
    one_side = side_in_markers(texts.base, "<")
    if one_side == texts.base:
        return texts
    if resolved := read_resolved_base(git, path):
        return texts._replace(base=decode(resolved, path, MAX_LOCK))
    reporter.warn(
        f"this merge has several bases, which disagree on {path}; "
        "see with `skillsync diff` that nothing has come back which one side removed"
    )
    return texts._replace(base=one_side)


def _is_gits_merge(git: Git, path: str, text: str, versions: Versions) -> bool:
    """Whether a file is as git staged it, and has only lines of the two sides."""
    known = {*versions.ours.splitlines(), *versions.theirs.splitlines()}
    return known.issuperset(text.encode().splitlines()) and not list_files(git, path, "--modified")


def _parse_sides(texts: Texts) -> Sides:
    def parse(text: str) -> LockFile:
        return parse_lock(text) if text else NO_LOCK

    base = attempt(lambda: parse(texts.base))
    try:
        return Sides(base if isinstance(base, LockFile) else NO_LOCK, *map(parse, texts[1:]))
    except SkillsyncError as error:
        if texts.base:
            raise
        raise UsageError(
            f"the two sides of the conflict in {LOCK_FILE} cannot be told apart",
            details=[error.message],
            hint="merge again, and run `skillsync lock` before you commit",
        ) from None


def _with_paths_of_pins(project: Project) -> Project:
    """`--keep` may have chosen the pin of the side that did not follow a move."""
    paths = {}
    for name, request in project.manifest.skills.items():
        if name in project.lock and not project.lock[name].matches(request):
            paths[name] = project.lock[name].source.path_in_container
    return set_paths(project, paths)


def _read_clean_sides(file: Path, settings: Settings, reporter: Reporter) -> Texts | None:
    """The sides of a file that git has merged by itself, while that merge is in progress."""
    repository = checkout_root(file.parent)
    if repository is None:
        return None
    git = Git(repository, settings, reporter)
    with suppress(GitFailed):  # reading the lock's sides has said so
        path = file.relative_to(repository).as_posix()
        if find_merge_in_progress(git) and (versions := read_versions(git, path)):
            return Texts(*(decode(data, file.name, MAX_MANIFEST) for data in versions))
    return None


def _with_lost_overrides(project: Project, manifests: Texts, reporter: Reporter) -> Project:
    """A skill that has lost its entry may live on as a member, and then keeps the new overrides."""
    text, owners = project.manifest.text, project.manifest.owners(project.lock)
    for side, name, overrides in find_lost_overrides(manifests, project.manifest, owners):
        if name in owners:
            text = set_entries(text, "skills", {name: {"collection": owners[name], **overrides}})
        else:
            reporter.warn(f"{name} is removed, though {side} changed it")
    return project.with_manifest(text)


def _without_losing_holds(project: Project, manifests: Texts, sides: Sides) -> Project:
    """A rollback whose pin has lost a dispute must not hold the pin that won."""
    lost = []
    for text, own, other in (
        (manifests.ours, sides.ours, manifests.theirs),
        (manifests.theirs, sides.theirs, manifests.ours),
    ):
        for name in _held_in(text) - _held_in(other):
            entry, merged = own.skills.get(name), project.lock.get(name)
            base = sides.base.skills.get(name)
            if entry and merged and base and entry.upstream not in (base.upstream, merged.upstream):
                lost.append(name)
    held = [name for name in lost if project.manifest.overrides_of(name).hold]
    return project.with_manifest(remove_override(project.manifest.text, "hold", held))


def _held_in(text: str) -> set[str]:
    with suppress(UsageError):
        return {name for name, own in parse_manifest(text).overrides.items() if own.hold}
    return set()
