"""Builds a `Review`.

`review_lock` compares two locks, for `add`, `update` and `outdated`. `review_project`, for `diff`,
also covers the manifest and whatever else agents can load from the repository.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from skillsync.errors import UsageError, plural, short_list, suggestion
from skillsync.escape import one_line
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
from skillsync.review.files import is_prose
from skillsync.review.folders import (
    find_newly_reaching,
    find_other_folders,
    leftover_findings,
    not_reviewed_findings,
    shadow_findings,
    target_findings,
    untrusted_target_findings,
)
from skillsync.review.model import CollectionChange, Finding, Review, SkillChange
from skillsync.review.pins import (
    MovedTags,
    add_scan_findings,
    changed_collections,
    collection_findings,
    policy_findings,
    young_pin_findings,
)
from skillsync.review.rules import REPEAT_RULE
from skillsync.review.unlocked import review_unlocked
from skillsync.review.unlocked_files import (
    find_new_copies,
    find_private_agent_files,
    find_unlocked_files,
)
from skillsync.settings import Settings
from skillsync.store.store import Store
from skillsync.workspace.project import Project

_MAX_QUOTED = 1000  # characters


class _FolderScan(NamedTuple):
    """What the agents' folders hold, and how that differs from the base."""

    worktree: Worktree | None  # None under -g, and when the base is a lock file
    other_folders: dict[str, bool]  # from `find_other_folders`
    items: list[DiscoveredPath]  # everything that an agent can load, except kept files
    unlocked: list[SkillChange]  # changes that the lock does not account for
    new_copies: dict[str, set[str]]  # from `find_new_copies`


def review_lock(project: Project, lock: LockFile, store: Store, *, diffs: bool) -> Review:
    """Review what a new lock would change. Call it while the targets hold the old content."""
    old = project.lock_file
    newly_reaching = {}
    if diffs:
        targets = project.manifest.targets
        newly_reaching = find_newly_reaching(project, old.skills, targets, lock.skills, {})
    changes = compare(
        old.skills, lock.skills, store, project.targets, diffs=diffs, newly_reaching=newly_reaching
    )
    moved_tags = MovedTags(old, lock, store.sources)
    skills, repeats = _finish_skills(changes, moved_tags, store)
    collections, findings = _review_collections(old, lock, moved_tags)
    review = Review(LOCK_FILE, tuple(skills), (*findings, *repeats), collections=tuple(collections))
    if not diffs:
        return review
    return add_commits(
        mark_approved(review, project, lock, None, None, store.sources.clones), store
    )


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
    moved_tags = MovedTags(base.lock_file, project.lock_file, store.sources)
    collections, on_collections = _review_collections(base.lock_file, project.lock_file, moved_tags)
    findings += on_collections

    unlocked = scan.unlocked
    if only:
        only = _expand_collections(only, base.lock_file, project.lock_file)
        _require_known(only, {*base.lock, *project.lock, *unread}, unlocked)
        paths = {
            *only,
            *(project.lock[name].source.label for name in only & project.editable_folders.keys()),
        }
        unlocked = [change for change in unlocked if any(is_named(change, word) for word in paths)]
        findings = [finding for finding in findings if finding.skill in only]
        unread = {name: reason for name, reason in unread.items() if name in only}
        collections = []

    old_targets = base.targets or project.manifest.targets
    changes = compare(
        base.lock,
        project.lock,
        store,
        project.targets,
        only=only or None,
        history=base,
        newly_reaching=find_newly_reaching(
            project, base.lock, old_targets, project.lock, scan.new_copies
        ),
    )
    skills, repeats = _finish_skills(changes, moved_tags, store)
    review = Review(
        label,
        tuple(skills),
        project_findings=(*findings, *repeats),
        unlocked=tuple(unlocked),
        project_unread=(*base.unread, *unread.values()),
        collections=tuple(collections),
    )
    return mark_approved(
        review, project, project.lock_file, base, scan.worktree, store.sources.clones
    )


def is_named(unlocked: SkillChange, word: str) -> bool:
    """A change outside the lock goes by its path, or by the last part of that."""
    return word in (unlocked.name, os.path.basename(unlocked.name))


def group_repeated_text(skills: Sequence[SkillChange]) -> tuple[list[SkillChange], list[Finding]]:
    """Return the skills, and one finding for each passage that enough of them gained.

    A skill that gained nothing but such passages loses its low `files` finding.
    """
    skills_by_line: dict[str, list[str]] = {}
    for skill in skills:
        if skill.old and skill.new:
            for line in _added_prose(skill):
                skills_by_line.setdefault(line, []).append(skill.name)

    # A passage is all the lines that the same skills gained.
    passages: dict[tuple[str, ...], list[str]] = {}
    for line, gained_by in skills_by_line.items():
        if len(gained_by) >= REPEAT_RULE.min_skills:
            passages.setdefault(tuple(gained_by), []).append(line)

    findings = []
    quoted: set[str] = set()
    for names in sorted(passages, key=len, reverse=True):
        lines = passages[names]
        if sum(map(_count_words, lines)) >= REPEAT_RULE.min_words:
            text = one_line(" ".join(lines), _MAX_QUOTED)
            message = f"{REPEAT_RULE.message} {plural(len(names), 'skill')}:"
            subject = f'"{text}" ({short_list(names, 3)})'
            level, kind = REPEAT_RULE.level, REPEAT_RULE.kind
            findings.append(Finding(level, kind, "", message, subject, about=names))
            quoted.update(lines)
    return [_drop_files_finding(skill, quoted) for skill in skills], findings


def _finish_skills(
    changes: Iterable[SkillChange], moved_tags: MovedTags, store: Store
) -> tuple[list[SkillChange], list[Finding]]:
    """Add what the sources say of each new pin. Also return the findings on repeated text."""
    skills = [moved_tags.add_finding(change) for change in changes]
    skills = add_scan_findings(skills, store)
    if len(skills) < REPEAT_RULE.min_skills:
        return skills, []
    return group_repeated_text(skills)


def _review_collections(
    old: LockFile, new: LockFile, moved_tags: MovedTags
) -> tuple[list[CollectionChange], list[Finding]]:
    if not (old.collections or new.collections):
        return [], []
    findings = [*collection_findings(old, new), *moved_tags.collection_findings()]
    return changed_collections(old, new), findings


def _scan_folders(project: Project, base: Base, store: Store, reporter: Reporter) -> _FolderScan:
    git = None if project.workspace.is_global else base.git
    worktree = read_worktree(git, base.commit) if git else None
    other_folders = find_other_folders(project, worktree) if worktree else {}
    folders = agent_folders(project, [*base.all_targets, *other_folders])
    kept = _untracked_kept_paths(project, base, worktree)
    items = []
    # An editable skill is reviewed once, in its own folder, whether or not it is installed.
    editable = list(map(project.workspace.label_of, project.editable_folders.values()))
    unseen = kept | _links_to_editable(project)
    new_links = worktree.changed.keys() - unseen if worktree else ()
    for item in walk(project.workspace, [*folders, *editable], kept, new_links=new_links):
        if unseen.isdisjoint((item.real_path, *item.links)):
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
    old_targets = base.targets or project.manifest.targets
    newly_reaching = find_newly_reaching(project, base.lock, old_targets, project.lock, {})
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
            reason = "-g has no project" if base.git else "that takes a git ref as the base"
            reporter.note(f"skills outside the lock are not compared: {reason}")
        # Skip the folders of other projects, which may lock a skill of the same name.
        unowned = [label for label, has_project in scan.other_folders.items() if not has_project]
        findings += shadow_findings(
            project, base, unowned, scan.unlocked, scan.items, scan.worktree
        )

    unread = dict(_not_locked_yet(project, settings, reporter))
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


def _not_locked_yet(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[tuple[str, str]]:
    """Yield the name and reason of whatever `install` would bring in that the lock lacks."""
    if found := find_stale(project, settings, reporter):
        reporter.warn("the lock is behind the manifest; `skillsync lock` brings it up to date")
    return ((stale.name, stale.message) for stale in found if stale.hides_content)


def _manifest_and_lock_findings(
    project: Project, base: Base, worktree: Worktree | None, policy: Policy, settings: Settings
) -> list[Finding]:
    """Return the findings on targets, newly recorded licences and the policy."""
    findings = list(target_findings(project, base))
    findings += untrusted_target_findings(project, base, worktree, settings)
    if names := newly_licensed(base.lock, project.lock):
        recorded = short_list([f"{name} ({project.lock[name].licence})" for name in names], 20)
        findings.append(Finding("low", "license", "", "licences are now recorded:", recorded))
    if base.targets is not None:  # there is a manifest to compare with
        findings += policy_findings(base.policy, project.manifest.policy)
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


def _added_prose(skill: SkillChange) -> list[str]:
    """Return each added line of prose once, in order. A line that only moved does not count."""
    diff: list[str] = []
    for file in skill.files:
        if is_prose(file.path):
            diff += file.diff
    removed = set(_lines_with_sign("-", diff))
    return [line for line in dict.fromkeys(_lines_with_sign("+", diff)) if line not in removed]


def _lines_with_sign(sign: str, diff: Sequence[str]) -> list[str]:
    """Return the added or removed lines that are not blank, with white space normalised."""
    lines = []
    for line in diff:
        if line[0] == sign and line[1:].strip():
            lines.append(" ".join(line[1:].split()))
    return lines


def _count_words(line: str) -> int:
    """Count nothing for a heading or a line of one or two words: any author repeats those."""
    if line.startswith("#"):
        return 0
    spaced_words = sum(any(map(str.isalpha, word)) for word in line.split())
    # Some scripts have no spaces, so three of their letters count as a word.
    non_ascii_letters = sum(char.isalpha() and not char.isascii() for char in line)
    words = max(spaced_words, non_ascii_letters // 3)
    return words if words > 2 else 0


def _drop_files_finding(skill: SkillChange, quoted: set[str]) -> SkillChange:
    """Drop the `files` finding if every changed file only gained lines that are in `quoted`."""
    for file in skill.files:
        added = _lines_with_sign("+", file.diff)
        if not added or _lines_with_sign("-", file.diff) or not quoted.issuperset(added):
            return skill
    findings = [finding for finding in skill.findings if finding.kind != "files"]
    return replace(skill, findings=tuple(findings))
