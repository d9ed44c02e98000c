"""Works out what there is to approve, and marks what has been approved in a review.

A skill's approval is of its content, and holds for as long as that stays the same. Everything else
is approved under the name `skills.toml`: the policy, the targets, the collections, kept paths and
removals. That record counts only in the change that adds it. Otherwise a policy that was once
approved could come back after it had been tightened.
"""

import hashlib
import json
import os
import stat
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from skillsync.content.folder import hash_file, keeps_modes, read_link
from skillsync.content.tree import Listing, digest
from skillsync.formats import toml_text
from skillsync.formats.approvals import PROJECT, Approval, record_name
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.names import SKILL, Names
from skillsync.git.clones import Clones
from skillsync.install.discoverable import DiscoveredPath, walk
from skillsync.review.base import Base, Worktree
from skillsync.review.files import MAX_SHOWN
from skillsync.review.model import CHANGED_SOURCE, KEEP, NEW_SKILL, Finding, Review, SkillChange
from skillsync.workspace.project import Project, read_approvals


def mark_approved(
    review: Review,
    project: Project,
    lock: LockFile,
    base: Base,
    worktree: Worktree | None,
    clones: Clones,
) -> Review:
    """Give each finding the names that approve it and, if they are approved, by whom."""
    review = _with_names_to_approve(review, lock)
    approvals = read_approvals(project.workspace)
    old = {*base.approvals, *_followed_approvals(base.lock_file)}
    in_review = {change.name_to_approve for change in review.changes}
    moved: set[str] = set()
    for finding in review.findings:
        in_review.update(finding.about)
        if finding.kind in (CHANGED_SOURCE, NEW_SKILL):
            moved.update(finding.about)
    names = in_review.intersection(approval.name for approval in approvals)
    current = describe(names, project, lock, worktree, clones)

    followed = _followed_approvals(lock)
    valid = {approval.name: approval for approval in followed}
    for approval in approvals:
        now = current.get(approval.name)
        if now is None or now.hash != approval.hash:
            continue
        # An approval names its source, since later updates will come from there.
        is_of_another_source = approval.name in moved and approval.source != now.source
        is_from_earlier_change = approval.name == PROJECT and approval in old
        if not (is_of_another_source or is_from_earlier_change):
            valid[approval.name] = approval
    for name in review.unapprovable:
        valid.pop(name, None)

    def mark(finding: Finding) -> Finding:
        if not all(name in valid for name in finding.about):
            return finding
        people = dict.fromkeys(valid[name].who for name in finding.about)
        return finding._replace(approved_by=" and ".join(people))

    def mark_change(change: SkillChange) -> SkillChange:
        findings = tuple(map(mark, change.findings))
        return replace(change, findings=findings, approval=valid.get(change.name_to_approve))

    return replace(
        review,
        skills=tuple(map(mark_change, review.skills)),
        unlocked=tuple(map(mark_change, review.unlocked)),
        project_findings=tuple(map(mark, review.project_findings)),
        added_approvals=tuple(each for each in (*approvals, *followed) if each not in old),
        ambiguous_names=frozenset(Names.of(lock.skills, collections=lock.collections).ambiguous),
    )


def describe(
    names: Iterable[str],
    project: Project,
    lock: LockFile,
    worktree: Worktree | None,
    clones: Clones,
) -> dict[str, Approval]:
    """Return the record that would approve each name now. Leave out a name that has nothing."""
    records = {}
    for name in names:
        if name == PROJECT:
            records[name] = Approval(name, _hash_settings(project, lock))
        elif entry := lock.skills.get(name.removeprefix(SKILL)):
            records[name] = Approval(
                name, entry.listing.content_and_modes, source=str(entry.source)
            )
        elif "/" in name and worktree:
            listing = _list_unlocked(name, project, worktree, clones)
            if listing.files:
                records[name] = Approval(name, listing.content_and_modes)
    return records


def _followed_approvals(lock: LockFile) -> list[Approval]:
    approvals = []
    for member, approval in lock.followed_approvals().items():
        who = f"{approval.who}, for {lock.skills[member].collection}"
        approvals.append(Approval(record_name(member), approval.hash, who))
    return approvals


def _with_names_to_approve(review: Review, lock: LockFile) -> Review:
    def name_findings(change: SkillChange) -> SkillChange:
        findings = []
        for finding in change.findings:
            name = PROJECT if finding.kind == KEEP else change.name_to_approve
            findings.append(finding._replace(about=(name,)))
        return replace(change, findings=tuple(findings))

    on_project = []
    for finding in review.project_findings:
        names = []
        for name in finding.about or (finding.skill,):
            if "/" in name:
                names.append(name)
            elif name in lock.skills and lock.skills[name].is_enabled:
                names.append(record_name(name))
        on_project.append(finding._replace(about=tuple(names) or (PROJECT,)))
    return replace(
        review,
        skills=tuple(map(name_findings, review.skills)),
        unlocked=tuple(map(name_findings, review.unlocked)),
        project_findings=tuple(on_project),
    )


def _hash_settings(project: Project, lock: LockFile) -> str:
    """Hash the policy, targets, collections and kept paths. Pins are approved skill by skill."""
    collections = {}
    for name, collection in lock.collections.items():
        request = str(collection.source), collection.plugin, collection.lock, collection.requested
        patterns = [sorted(globs) for globs in collection.patterns]
        collections[name] = request, patterns, sorted(rule.subject for rule in collection.deny)
    workspace, real_paths = project.workspace, {}
    for label in project.manifest.all_targets:
        real_paths[label] = workspace.label_of(Path(os.path.realpath(workspace.locate(label))))
    policy = toml_text.parse(project.manifest.text, MANIFEST_FILE, "").get("policy")
    kept = {name: each.overrides.keep for name, each in lock.skills.items() if each.overrides.keep}
    settings = policy, sorted(project.manifest.targets), real_paths, collections, kept
    return digest(json.dumps(settings, sort_keys=True).encode())


def _list_unlocked(label: str, project: Project, worktree: Worktree, clones: Clones) -> Listing:
    """List what agents find at a path, as any checkout has it: without what git ignores."""
    place = project.root / label
    if os.path.isfile(place):
        items = [DiscoveredPath("file", label, (place.name,), place.resolve())]
    else:
        items = list(walk(project.workspace, [label]))

    files: dict[str, Path] = {}
    hashes, executable = {}, set()
    for item in items:
        path = "/".join(item.parts)
        if not (worktree.is_tracked(item.real_path) or item.real_path in worktree.changed):
            continue
        if item.kind == "link":  # no file's path ends in a slash
            hashes[f"{path}/"] = hashlib.sha256(os.fsencode(read_link(item.real_path))).hexdigest()
        elif item.kind == "file":
            files[path] = item.real_path

    converted = _find_crlf_checkouts(worktree, files.values())
    has_modes = keeps_modes(project.root)
    for path, file in files.items():
        hashes[path], status = hash_file(file)
        if file in converted:
            hashes[path] = hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
        in_repository = file.relative_to(worktree.top).as_posix()
        if has_modes:
            is_executable = bool(status.st_mode & stat.S_IXUSR)
        else:
            is_executable = clones.tracked_modes(worktree.top).get(in_repository, False)
        if is_executable:
            executable.add(path)
    return Listing(hashes, frozenset(executable))


def _find_crlf_checkouts(worktree: Worktree, files: Iterable[Path]) -> set[Path]:
    """Find the files that have CRLF here, and that git stores otherwise, as on Windows."""
    with_crlf = []
    for file in files:
        can_check = "\n" not in str(file) and file.stat().st_size <= MAX_SHOWN
        if can_check and b"\r\n" in file.read_bytes():
            with_crlf.append(file)
    if not with_crlf:
        return set()
    paths = b"".join(os.fsencode(file.as_posix()) + b"\n" for file in with_crlf)
    stored = worktree.git.run("hash-object", "--stdin-paths", stdin=paths).split()
    as_is = worktree.git.run("hash-object", "--stdin-paths", "--no-filters", stdin=paths).split()
    return {file for file, one, other in zip(with_crlf, stored, as_is, strict=True) if one != other}
