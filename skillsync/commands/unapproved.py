"""Finds the skills that lack an approval which `require-approval` asks for."""

from collections.abc import Iterator
from pathlib import Path

from skillsync.errors import PolicyError
from skillsync.escape import command_line
from skillsync.formats.approvals import (
    APPROVALS_FILE,
    load_approvals,
    record_name,
)
from skillsync.formats.names import SKILL, bare_name
from skillsync.formats.policy import RequireApproval
from skillsync.policy import Policy
from skillsync.workspace.project import Project, read_approvals


def find_unapproved(project: Project, policy: Policy) -> Iterator[PolicyError]:
    """Hold the enabled skills to each `require-approval`."""
    key = RequireApproval.KEY
    for file in policy.files:
        if key not in file.rules:
            continue
        approved = _approved_beside(file.label, project) if file.is_outer else _approved_in(project)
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


def _approved_in(project: Project) -> set[str]:
    approved = set(project.lock_file.followed_approvals())
    for approval in read_approvals(project.workspace):
        entry = project.lock.get(bare_name(approval.name))
        if entry and entry.listing.content_and_modes == approval.hash:
            approved.add(bare_name(approval.name))
    return approved


def _approved_beside(policy_file: str, project: Project) -> set[str]:
    """Each project chooses its own names, so the hash alone counts."""
    file = Path(policy_file).resolve().with_name(APPROVALS_FILE)
    hashes = {approval.hash for approval in load_approvals(file, str(file))}
    return {
        name for name, entry in project.lock.items() if entry.listing.content_and_modes in hashes
    }
