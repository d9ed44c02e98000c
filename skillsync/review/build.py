"""The review of a whole project: its lock, its targets, and what reaches agents beside them."""

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from skillsync.errors import UsageError, some, suggestion
from skillsync.formats.lockfile import LOCK_FILE, LockFile
from skillsync.formats.names import Names
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.install.discoverable import Reached, agent_folders, walk
from skillsync.install.local_sources import find_missing_sources
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale
from skillsync.review.base import Base, Worktree, read_worktree
from skillsync.review.compare import compare, newly_licensed
from skillsync.review.findings import fold_repeats
from skillsync.review.model import Finding, Review, SkillChange
from skillsync.review.pins import (
    MovedTags,
    changed_collections,
    collection_findings,
    policy_findings,
    with_scans,
    young_pin_findings,
)
from skillsync.review.places import (
    find_newly_reaching,
    find_other_folders,
    find_reconverted,
    leftover_findings,
    shadow_findings,
    target_findings,
    unreviewed_findings,
    untrusted_target_findings,
)
from skillsync.review.unlocked import review_unlocked
from skillsync.review.untracked import find_new_copies, find_private_strays, find_strays
from skillsync.settings import Settings
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def review_project(
    project: Project,
    base: Base,
    label: str,
    store: Store,
    settings: Settings,
    reporter: Reporter,
    only: Collection[str] = (),
) -> Review:
    base = replace(base, lock_file=_comparable(base.lock_file, project.lock_file))
    git = None if project.workspace.is_global else base.git
    worktree = read_worktree(git, base.commit) if git else None
    others = find_other_folders(project, worktree) if worktree else {}
    folders = agent_folders(project, [*base.all_targets, *others])
    private = _private_places(project, base, worktree)
    found = walk(
        project.workspace, folders, private, new_links=worktree.changed if worktree else ()
    )
    reached = [item for item in found if private.isdisjoint((item.place, *item.links))]
    has_other_content = _has_other_content(reached, project)
    unlocked, new_copies = [], {}
    if worktree:
        files = (item.place for item in reached if item.kind == "file")
        reconverted = find_reconverted(worktree, files, store.scratch)
        worktree = replace(worktree, reconverted=frozenset(reconverted))
        strays = list(find_strays(project, base, others, reached, worktree))
        unshown = find_private_strays(strays, project, worktree, store, reporter)
        unlocked = list(review_unlocked(strays, unshown, reached, worktree))
        new_copies = find_new_copies(project, reached, worktree)
    if has_other_content and not worktree:
        why = "-g has no project" if base.git else "that takes a git ref as the base"
        reporter.note(f"skills outside the lock are not compared: {why}")

    findings: list[Finding] = []
    if has_other_content:
        # Another project may lock a skill of the same name.
        unowned = [label for label, is_a_project in others.items() if not is_a_project]
        findings += shadow_findings(project, base, unowned, unlocked, worktree)
    unread = dict(_not_locked_yet(project, reporter))
    for source in find_missing_sources(project, settings, reporter):
        unread[source.name] = source.message
    in_own_folders = [item for item in reached if item.folder not in others]
    for finding in leftover_findings(project, base, in_own_folders):
        findings.append(finding)
        is_shown = any(change.name == finding.subject for change in unlocked)
        if finding.level == "high" and not is_shown:
            unread[finding.skill] = f"{finding.subject} is not compared, as git does not track it"
    if worktree:
        findings += unreviewed_findings(project, worktree)
    findings += target_findings(project, base)
    findings += untrusted_target_findings(project, base, worktree, settings)
    if names := newly_licensed(base.lock, project.lock):
        recorded = some([f"{name} ({project.lock[name].licence})" for name in names], 20)
        findings.append(Finding("low", "license", "", "licences are now recorded:", recorded))
    if base.targets is not None:  # there is a manifest to compare with
        findings += policy_findings(base.policy, project.manifest.policy)
    findings += young_pin_findings(store.policies, base.lock, project.lock)
    findings += collection_findings(base.lock_file, project.lock_file)
    moved_tags = MovedTags(base.lock_file, project.lock_file, store.sources)
    findings += moved_tags.of_collections()
    collections = [] if only else changed_collections(base.lock_file, project.lock_file)

    if only:
        only = _with_members(only, base.lock_file, project.lock_file)
        _require_known(only, {*base.lock, *project.lock, *unread}, unlocked)
        unlocked = [change for change in unlocked if _names(change).intersection(only)]
        findings = [finding for finding in findings if finding.skill in only]
        unread = {name: why for name, why in unread.items() if name in only}
    old_targets = base.targets or project.manifest.targets
    changes = compare(
        base.lock,
        project.lock,
        store,
        project.targets,
        only=only or None,
        history=base,
        newly_reaching=find_newly_reaching(
            project, base.lock, old_targets, project.lock, new_copies
        ),
    )
    skills, repeats = fold_repeats(with_scans(moved_tags.mark(changes), store))
    return Review(
        label,
        tuple(skills),
        (*findings, *repeats),
        tuple(unlocked),
        (*base.unread, *unread.values()),
        tuple(collections),
    )


def review_lock(project: Project, lock: LockFile, store: Store, *, diffs: bool) -> Review:
    """What a new lock would change. Call it while the targets still hold the old content."""
    old = _comparable(project.lock_file, lock)
    newly_reaching = {}
    if diffs:
        targets = project.manifest.targets
        newly_reaching = find_newly_reaching(project, old.skills, targets, lock.skills, {})
    changes = compare(
        old.skills, lock.skills, store, project.targets, diffs=diffs, newly_reaching=newly_reaching
    )
    moved_tags = MovedTags(old, lock, store.sources)
    skills, repeats = fold_repeats(with_scans(moved_tags.mark(changes), store))
    findings = (*collection_findings(old, lock), *moved_tags.of_collections(), *repeats)
    return Review(
        LOCK_FILE, tuple(skills), findings, collections=(*changed_collections(old, lock),)
    )


def _comparable(old: LockFile, new: LockFile) -> LockFile:
    """Version 1 records no licence, so a step back to it changes none."""
    return old.without_licences() if new.version == 1 else old


def _private_places(project: Project, base: Base, worktree: Worktree | None) -> set[Path]:
    """The paths that are or were kept, unless git tracks something there."""
    locked = [
        (name, entry.keep) for lock in (base.lock, project.lock) for name, entry in lock.items()
    ]
    kept = {
        (name, path) for name, keep in (*locked, *project.manifest.keep.items()) for path in keep
    }
    places = (target.path / name / path for name, path in kept for target in project.targets)
    return {place for place in places if not (worktree and worktree.tracks_any_of(place))}


def _has_other_content(reached: Sequence[Reached], project: Project) -> bool:
    """Whether anything lies outside the installed skills."""
    installed = project.installed_folders
    tops = {item.folder: item.place for item in reached if not item.parts}
    for item in reached:
        if item.kind == "folder" or (item.kind == "file" and item.parts == (ATTRIBUTES_FILE,)):
            continue
        top = tops.get(item.folder)
        if not (top and len(item.parts) > 1 and top / item.parts[0] in installed):
            return True
    return False


def _not_locked_yet(project: Project, reporter: Reporter) -> Iterator[tuple[str, str]]:
    """What a plain `install` would bring in, and the lock cannot show."""
    if found := find_stale(project, reporter):
        reporter.warn("the lock is behind the manifest; `skillsync lock` brings it up to date")
    return ((stale.name, stale.message) for stale in found if stale.hides_content)


def _with_members(words: Collection[str], old: LockFile, new: LockFile) -> set[str]:
    """A collection's name stands for its members."""
    names = Names.of(old.skills, new.skills, collections={*old.collections, *new.collections})
    named = names.find(words)
    entries = (*old.skills.items(), *new.skills.items())
    members = {name for name, entry in entries if entry.collection in named.collections}
    # With no member, its name keeps the choice from being empty, which would mean every skill.
    return {*named.skills, *named.unknown, *members} or set(words)


def _require_known(only: Collection[str], locked: set[str], unlocked: list[SkillChange]) -> None:
    known = locked.union(*map(_names, unlocked))
    for name in only:
        if name not in known:
            raise UsageError(
                f"`{name}` is in neither lock, and did not change outside them",
                hint=suggestion(name, known) or "see `skillsync diff --stat`",
            )


def _names(change: SkillChange) -> set[str]:
    return {change.name, os.path.basename(change.name)}
