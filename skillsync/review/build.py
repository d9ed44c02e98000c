"""Builds a `Review`.

`review_lock` compares two locks, for `add`, `update` and `outdated`. `review_project`, for `diff`,
also covers the manifest and whatever else agents can load from the repository.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillsync.errors import UsageError, short_list, suggestion
from skillsync.formats.lockfile import LOCK_FILE, LockFile
from skillsync.formats.names import Names
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.install.audit import find_missing_sources
from skillsync.install.discoverable import DiscoveredPath, agent_folders, walk
from skillsync.install.editable import is_sound_link
from skillsync.policy import Policy
from skillsync.reporter import Reporter
from skillsync.resolve.stale import find_stale
from skillsync.review.approvals import mark_approved
from skillsync.review.base import Base, Worktree, find_reconverted, read_worktree
from skillsync.review.commits import add_commits
from skillsync.review.compare import compare, newly_licensed
from skillsync.review.folders import (
    find_newly_reaching,
    find_other_folders,
    leftover_findings,
    not_reviewed_findings,
    shadow_findings,
    target_findings,
    untrusted_target_findings,
)
from skillsync.review.model import Finding, Review, SkillChange
from skillsync.review.pins import (
    MovedTags,
    add_scan_findings,
    changed_collections,
    collection_findings,
    policy_findings,
    young_pin_findings,
)
from skillsync.review.private import find_private_agent_files
from skillsync.review.repeats import group_repeated_text
from skillsync.review.unlocked import review_unlocked
from skillsync.review.unlocked_files import (
    find_new_copies,
    find_unlocked_files,
)
from skillsync.settings import Settings
from skillsync.store.store import Store
from skillsync.workspace.project import Project, read_approvals


class _FolderScan(NamedTuple):
    """What the agents' folders hold, and how that differs from the base."""

    worktree: Worktree | None  # None under -g, and when the base is a lock file
    other_folders: dict[str, bool]  # from `find_other_folders`
    items: list[DiscoveredPath]  # everything that an agent can load, except kept files
    unlocked: list[SkillChange]  # changes that the lock does not account for
    new_copies: dict[str, set[str]]  # from `find_new_copies`


def review_lock(project: Project, lock: LockFile, store: Store, *, diffs: bool) -> Review:
    """Review what a new lock would change. Call it while the targets hold the old content."""
    base = Base(project.lock_file)
    newly_reaching = find_newly_reaching(project, base, lock.skills) if diffs else {}
    changes = compare(
        base.lock, lock.skills, store, project.targets, diffs=diffs, newly_reaching=newly_reaching
    )
    review = _review_pins(LOCK_FILE, base.lock_file, lock, changes, store)
    if not diffs:
        return review
    base = replace(base, approvals=read_approvals(project.workspace))
    review = mark_approved(review, project, lock, base, None, store.sources.clones)
    return add_commits(review, store)


def review_project(
    project: Project,
    base: Base,
    label: str,
    store: Store,
    policy: Policy,
    settings: Settings,
    reporter: Reporter,
    only: Collection[str] = (),
) -> Review:
    """Review how a project differs from `base`, which the user wrote as `label`.

    `only` limits the review to the skills and collections that it names.
    """
    scan = _scan_folders(project, base, store, reporter)
    findings, unread = _review_folders(project, base, scan, settings, reporter)
    findings += _manifest_and_lock_findings(project, base, scan.worktree, policy, settings)

    unlocked = scan.unlocked
    if only:
        only = _expand_collections(only, base.lock_file, project.lock_file)
        _require_known(only, {*base.lock, *project.lock, *unread}, unlocked)
        paths = set(only)
        for name in project.editable_folders.keys() & only:
            paths.add(project.lock[name].source.label)
        unlocked = [change for change in unlocked if any(is_named(change, word) for word in paths)]
        findings = [finding for finding in findings if finding.skill in only]
        unread = {name: reason for name, reason in unread.items() if name in only}

    changes = compare(
        base.lock,
        project.lock,
        store,
        project.targets,
        only=only or None,
        history=base,
        newly_reaching=find_newly_reaching(project, base, project.lock, scan.new_copies),
    )
    review = _review_pins(label, base.lock_file, project.lock_file, changes, store, only)
    review = replace(
        review,
        project_findings=(*findings, *review.project_findings),
        unlocked=tuple(unlocked),
        project_unread=(*base.unread, *unread.values()),
    )
    return mark_approved(
        review, project, project.lock_file, base, scan.worktree, store.sources.clones
    )


def is_named(unlocked: SkillChange, word: str) -> bool:
    """A change outside the lock goes by its path, or by the last part of that."""
    return word in (unlocked.name, os.path.basename(unlocked.name))


def _review_pins(
    label: str,
    old: LockFile,
    new: LockFile,
    changes: Iterable[SkillChange],
    store: Store,
    only: Collection[str] = (),
) -> Review:
    """Add the findings on moved tags, scans, repeated text and collections to `changes`."""
    moved_tags = MovedTags(old, new, store.sources)
    skills = add_scan_findings(map(moved_tags.add_finding, changes), store)
    skills, repeats = group_repeated_text(skills)
    collections = changed_collections(old, new)
    findings = [*collection_findings(old, new), *moved_tags.collection_findings()]
    if only:
        collections, findings = [], [finding for finding in findings if finding.skill in only]
    return Review(label, tuple(skills), (*findings, *repeats), collections=tuple(collections))


def _scan_folders(project: Project, base: Base, store: Store, reporter: Reporter) -> _FolderScan:
    git = None if project.workspace.is_global else base.git
    worktree = read_worktree(git, base.commit) if git else None
    other_folders = find_other_folders(project, worktree) if worktree else {}
    folders = agent_folders(project, [*base.all_targets, *other_folders])
    kept = _untracked_kept_paths(project, base, worktree)
    items = []
    # An editable skill is reviewed once, in its own folder, whether or not it is installed.
    editable = list(map(project.workspace.label_of, project.editable_folders.values()))
    skipped = kept | _links_to_editable(project)
    new_links = worktree.changed.keys() - skipped if worktree else ()
    for item in walk(project.workspace, [*folders, *editable], kept, new_links=new_links):
        if skipped.isdisjoint((item.real_path, *item.links)):
            items.append(item)
    if worktree is None:
        return _FolderScan(None, other_folders, items, unlocked=[], new_copies={})

    files = [item.real_path for item in items if item.kind == "file"]
    reconverted = find_reconverted(worktree, files, store.scratch)
    worktree = replace(worktree, reconverted=frozenset(reconverted))
    reviewed = [*other_folders, *_find_editable_in_base(project, base)]
    unlocked_files = list(find_unlocked_files(project, base, reviewed, items, worktree))
    unlocked_items = [file.item for file in unlocked_files]
    private = find_private_agent_files(unlocked_items, project, worktree.top, store, reporter)
    unlocked = list(review_unlocked(unlocked_files, private, items, worktree))
    new_copies = find_new_copies(project, items, worktree)
    return _FolderScan(worktree, other_folders, items, unlocked, new_copies)


def _find_editable_in_base(project: Project, base: Base) -> list[str]:
    """Return the folders of the editable skills that reached the same agents in the base."""
    newly_reaching = find_newly_reaching(project, base, project.lock)
    labels = []
    for name in project.editable_folders.keys() - newly_reaching.keys():
        old, source = base.lock.get(name), project.lock[name].source
        if old and old.is_editable and old.source == source and not base.folder:
            labels.append(source.label)
    return labels


def _links_to_editable(project: Project) -> set[Path]:
    links = set()
    for name, folder in project.editable_folders.items():
        for target in project.targets_of(project.lock[name]):
            if is_sound_link(target.path / name, folder):
                links.add(target.path / name)
    return links


def _untracked_kept_paths(project: Project, base: Base, worktree: Worktree | None) -> set[Path]:
    """Return the paths that are or were under `keep`, except where git tracks something."""
    keep_lists = [(name, overrides.keep) for name, overrides in project.manifest.overrides.items()]
    for lock in (base.lock, project.lock):
        keep_lists += [(name, entry.overrides.keep) for name, entry in lock.items()]

    untracked = set()
    for name, kept_paths in keep_lists:
        for kept_path in kept_paths:
            for target in project.targets:
                path = target.path / name / kept_path
                if not (worktree and worktree.tracks_any_of(path)):
                    untracked.add(path)
    return untracked


def _review_folders(
    project: Project, base: Base, scan: _FolderScan, settings: Settings, reporter: Reporter
) -> tuple[list[Finding], dict[str, str]]:
    """Return the findings on the agents' folders, and why each unread skill is unread."""
    findings: list[Finding] = []
    if _has_unlocked_content(scan.items, project):
        if not scan.worktree:
            reason = "-g has no project" if base.git else "the base is not a git ref"
            reporter.note(f"skills outside the lock are not compared: {reason}")
        # Skip the folders of other projects, which may lock a skill of the same name.
        unowned = [label for label, has_project in scan.other_folders.items() if not has_project]
        findings += shadow_findings(
            project, base, unowned, scan.unlocked, scan.items, scan.worktree
        )

    if stale_entries := find_stale(project, settings, reporter):
        reporter.warn("the lock is behind the manifest; `skillsync lock` brings it up to date")
    unread = {stale.name: stale.message for stale in stale_entries if stale.hides_content}
    for source in find_missing_sources(project, settings, reporter):
        unread[source.name] = source.message

    editable = map(project.workspace.label_of, project.editable_folders.values())
    elsewhere = {*scan.other_folders, *editable}
    own_items = [item for item in scan.items if item.folder not in elsewhere]
    for finding in leftover_findings(project, base, own_items):
        findings.append(finding)
        is_shown = any(change.name == finding.subject for change in scan.unlocked)
        if finding.level == "high" and not is_shown:
            unread[finding.skill] = f"{finding.subject} is not compared, as git does not track it"
    if scan.worktree:
        findings += not_reviewed_findings(project, scan.worktree)
    return findings, unread


def _has_unlocked_content(items: Sequence[DiscoveredPath], project: Project) -> bool:
    """Return whether the agents' folders hold anything besides the installed skills."""
    installed = project.installed_folders
    real_folders = {item.folder: item.real_path for item in items if not item.parts}
    for item in items:
        if item.kind == "folder" or (item.kind == "file" and item.parts == (ATTRIBUTES_FILE,)):
            continue
        folder = real_folders.get(item.folder)
        is_in_installed_skill = (
            folder and len(item.parts) > 1 and folder / item.parts[0] in installed
        )
        if not is_in_installed_skill:
            return True
    return False


def _manifest_and_lock_findings(
    project: Project, base: Base, worktree: Worktree | None, policy: Policy, settings: Settings
) -> list[Finding]:
    """Return the findings on targets, newly recorded licences and the policy."""
    findings = list(target_findings(project, base))
    findings += untrusted_target_findings(project, base, worktree, settings)
    if names := newly_licensed(base.lock, project.lock):
        recorded = short_list([f"{name} ({project.lock[name].licence})" for name in names], 20)
        findings.append(Finding("low", "license", "", "licences are now recorded:", recorded))
    if base.manifest:
        findings += policy_findings(base.manifest.policy, project.manifest.policy)
    findings += young_pin_findings(policy, base.lock, project.lock)
    return findings


def _expand_collections(only: Collection[str], old: LockFile, new: LockFile) -> set[str]:
    """Replace each collection's name by the names of its members, in either lock."""
    names = Names.of(old.skills, new.skills, collections={*old.collections, *new.collections})
    named = names.find(only)
    selected = {*named.skills, *named.unknown}
    for name, entry in (*old.skills.items(), *new.skills.items()):
        if entry.collection in named.collections:
            selected.add(name)
    # An empty selection would mean every skill, so a collection with no members keeps its name.
    return selected or set(only)


def _require_known(only: Collection[str], locked: set[str], unlocked: list[SkillChange]) -> None:
    for word in only:
        if word not in locked and not any(is_named(change, word) for change in unlocked):
            known = {*locked, *(os.path.basename(change.name) for change in unlocked)}
            raise UsageError(
                f"`{word}` is in neither lock, and did not change outside them",
                hint=suggestion(word, known) or "see `skillsync diff --stat`",
            )
