"""Finds the skills that lack an approval which `require-approval` asks for."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.errors import PolicyError
from skillsync.escape import command_line
from skillsync.formats.approvals import (
    APPROVALS_FILE,
    load_approvals,
    path_name,
    record_name,
)
from skillsync.formats.names import SKILL, bare_name
from skillsync.formats.policy import RequireApproval
from skillsync.policy import Policy
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project, read_approvals


def find_unapproved(
    project: Project, policy: Policy, settings: Settings, reporter: Reporter
) -> Iterator[PolicyError]:
    """Hold the enabled skills to each `require-approval`."""
    key = RequireApproval.KEY
    files = [file for file in policy.files if key in file.rules]
    if not files:
        return
    hashes = _hashes_to_approve(project, settings, reporter)
    for file in files:
        if file.is_outer:
            approved = _approved_beside(file.label, hashes)
        else:
            approved = _approved_in(project, hashes)
        names = []
        for name, entry in sorted(project.lock.items()):
            is_bound = file in policy.binding(key, entry.source, name, entry.collection)
            if entry.is_enabled and is_bound and name not in approved:
                names.append(name)
        if not names:
            continue
        if file.is_outer:
            message = f"not approved in the {APPROVALS_FILE} beside {file.label}, which has `{key}`"
            hint = f"take the version that is approved there, or {file.advise('approve this one')}"
        else:
            message = f"not approved, which {file.cite(key)} asks for"
            word_for = project.names.word_for
            words = [word_for(record_name(name), SKILL) for name in names]
            hint = f"after reading, run `{command_line('skillsync approve', *words)}`"
        for name in names:
            yield PolicyError(message, details=file.warnings, hint=hint).about(name)


def _hashes_to_approve(project: Project, settings: Settings, reporter: Reporter) -> dict[str, str]:
    """By skill. An editable one is approved as hand-written, so it has no hash without git."""
    hashes = {}
    for name, entry in project.lock_file.without_editable().skills.items():
        hashes[name] = entry.listing.content_and_modes
    workspace, editable = project.workspace, project.editable_folders
    if editable and checkout_root(project.root) and not workspace.is_global:
        from skillsync.git.clones import Clones
        from skillsync.review.approvals import describe
        from skillsync.review.base import read_base, read_worktree

        base = read_base(workspace, "HEAD", settings, reporter)
        worktree = read_worktree(base.git, base.commit) if base.git else None
        paths = {name: path_name(project.lock[name].source.label) for name in editable}
        clones = Clones(settings, reporter)
        records = describe(paths.values(), project, project.lock_file, worktree, clones)
        hashes |= {name: records[path].hash for name, path in paths.items() if path in records}
    return hashes


def _approved_in(project: Project, hashes: Mapping[str, str]) -> set[str]:
    approved = set(project.lock_file.followed_approvals())
    records = {(bare_name(each.name), each.hash) for each in read_approvals(project.workspace)}
    for name, digest in hashes.items():
        entry = project.lock[name]
        recorded_as = path_name(entry.source.label) if entry.is_editable else name
        if (recorded_as, digest) in records:
            approved.add(name)
    return approved


def _approved_beside(policy_file: str, hashes: Mapping[str, str]) -> set[str]:
    """Each project chooses its own names, so the hash alone counts."""
    file = Path(policy_file).resolve().with_name(APPROVALS_FILE)
    approved = {approval.hash for approval in load_approvals(file, str(file))}
    return {name for name, digest in hashes.items() if digest in approved}
