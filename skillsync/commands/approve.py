"""`approve`: records that a person has read what the project's skills are now."""

import getpass
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillsync.commands.session import Session, open_session
from skillsync.content.folder import checkout_root
from skillsync.errors import (
    CheckError,
    ContentError,
    SkillsyncError,
    SourceError,
    UsageError,
    raise_together,
)
from skillsync.escape import command_line
from skillsync.formats.approvals import PROJECT, Approval, record_name
from skillsync.formats.entry import members_of
from skillsync.formats.names import SKILL
from skillsync.git.command import Git
from skillsync.git.merges import find_commit
from skillsync.reporter import Reporter
from skillsync.review.approvals import describe
from skillsync.review.base import Base, Worktree, empty_base, read_base, read_worktree
from skillsync.review.build import is_named, review_project
from skillsync.review.model import FALSE_PIN, NOT_READ, Review, SkillChange, path_name
from skillsync.settings import Settings
from skillsync.workspace.project import Project, load_project, read_approvals, write_approvals
from skillsync.workspace.workspace import Workspace


class Approved(NamedTuple):
    added: list[Approval]
    dropped: list[Approval]  # the records that nothing uses any more


def approve(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    words: Sequence[str],
    since: str | None,
    note: str,
) -> Approved:
    """With no `words`, approve all that differs from `since`. Approve nothing if anything fails."""
    with open_session(workspace, settings, reporter, writes=True) as session:
        project, before = load_project(workspace), read_approvals(workspace)
        if since is None and not checkout_root(workspace.lock_file.parent):
            base = empty_base(None)
        else:
            base = read_base(workspace, since or "HEAD", settings, reporter)
        if words:
            names = _find_named(session, project, base, words)
        elif since or base.git:
            names = _find_changed(session, project, base)
        else:
            message = "the project is not in a git repository, so nothing tells what has changed"
            raise UsageError(message, hint="name the skills that you have read")

        git = None if workspace.is_global else base.git
        worktree = read_worktree(git, base.commit) if git else None
        wanted = {*names, *(approval.name for approval in before)}
        current = describe(
            wanted, project, project.lock_file, worktree, session.store.sources.clones
        )
        if ignored := sorted(names - current.keys()):
            raise CheckError("it cannot be approved, as git sees no file in it").about(*ignored)

        kept = [old for old in before if _is_in_use(old, current, project, worktree)]
        dropped = [old for old in before if old not in kept and old.name not in names]
        who, added = _who(workspace, session), []
        for name in sorted(names):
            record = current[name]._replace(who=who, note=note)
            if name == PROJECT and base.git:
                record = record._replace(commit=find_commit(base.git, "HEAD"))
            if own := next((old for old in kept if old[:3] == record[:3]), None):
                kept.remove(own)
                record = record._replace(note=note or own.note)
            added.append(record)
        if {*kept, *added} != set(before):
            write_approvals(workspace, [*kept, *added])
    return Approved(added, dropped)


def _find_changed(session: Session, project: Project, base: Base) -> set[str]:
    """Return the names that the review has, less those that are approved already."""
    review = _review(session, project, base)
    names = {change.name_to_approve for change in review.changes if not change.approval}
    for finding in review.findings:
        if not finding.approved_by:
            names.update(finding.about)
    errors = _find_unlocked_yet(review, base)
    for change in review.changes:
        if change.name_to_approve != PROJECT:
            errors += _find_refusals(session, project, change)
    if errors and (others := sorted(names - review.unapprovable)):
        errors[-1].add_hint(f"for the rest, run `{command_line('skillsync approve', *others)}`")
    raise_together(errors)
    return names


def _find_named(session: Session, project: Project, base: Base, words: Sequence[str]) -> set[str]:
    """Check what changed of each since the base, or all of it if it has not changed."""
    named = project.names.find(word for word in words if word != PROJECT)
    skills = set(named.skills)
    for collection in named.collections:
        members = members_of(collection, project.lock)
        skills.update(name for name, entry in members.items() if entry.is_enabled)
    if unlocked := sorted(skills - project.lock.keys()):
        raise CheckError("it is not locked yet", hint="run `skillsync lock`").about(*unlocked)
    paths = {os.path.normpath(word).replace(os.sep, "/") for word in named.unknown}

    names = {PROJECT}.intersection(words) | set(map(record_name, skills))
    errors: list[SkillsyncError] = []
    for earlier in (base, empty_base(base.git)):
        if not (skills or paths):
            break
        # A review can be narrowed only to paths that have changed.
        only = () if paths and earlier is base else [*(SKILL + name for name in skills), *paths]
        review = _review(session, project, earlier, only)
        errors += _find_unlocked_yet(review, earlier) if skills and not errors else []
        changes = [change for change in review.skills if change.name in skills]
        skills -= {change.name for change in changes}
        for path in sorted(paths):
            for change in review.unlocked:
                if is_named(change, path) and not change.is_deleted:
                    names.add(path_name(path) if "/" in path else change.name_to_approve)
                    changes.append(change)
                    paths.discard(path)
        for change in changes:
            errors += _find_refusals(session, project, change)
    raise_together(errors)
    return names


def _review(session: Session, project: Project, base: Base, only: Sequence[str] = ()) -> Review:
    store, policy, settings = session.store, session.policy, session.settings
    return review_project(project, base, "", store, policy, settings, session.reporter, only)


def _find_unlocked_yet(review: Review, base: Base) -> list[SkillsyncError]:
    """Find what would reach an agent, and is not in the lock that would be approved."""
    reasons = [reason for reason in review.project_unread if reason not in base.unread]
    return [CheckError("unread content cannot be approved", details=reasons)] if reasons else []


def _find_refusals(session: Session, project: Project, change: SkillChange) -> list[SkillsyncError]:
    policy = session.policy.following(project.lock_file.collections)
    error: SkillsyncError | None = policy.check_denied(change.new) if change.new else None
    # A disabled skill's content is never called unread, since no agent gets it.
    unread = change.unapprovable or [
        file.path for file in change.files if NOT_READ in file.note and file.status != "removed"
    ]
    if any(finding.kind == FALSE_PIN for finding in change.findings):
        error = ContentError("a false pin cannot be approved", details=unread)
    elif unread and not error:
        error = CheckError("unread content cannot be approved", details=unread[:20])
    return [error.about(change.name)] if error else []


def _is_in_use(
    approval: Approval, current: Mapping[str, Approval], project: Project, worktree: Worktree | None
) -> bool:
    if approval.name in current:
        return current[approval.name].hash == approval.hash
    # It may be a path that a sparse checkout leaves out, or that only git could list.
    is_a_path = "/" in approval.name
    return is_a_path and (
        worktree is None or worktree.is_as_committed(project.root / approval.name)
    )


def _who(workspace: Workspace, session: Session) -> str:
    """The user as git knows them, or else by their login."""
    git, known = Git(workspace.root, session.settings, session.reporter), []
    with suppress(SourceError):  # there is no git
        for key, form in (("user.name", "{}"), ("user.email", "<{}>")):
            if value := git.run("config", key, ok=(0, 1)).decode(errors="replace").strip():
                known.append(form.format(value))
    try:
        return " ".join(known) or getpass.getuser()
    except (KeyError, OSError):  # as in a container
        hint = "set git's user.name and user.email"
        raise UsageError("nothing says who is approving", hint=hint) from None
