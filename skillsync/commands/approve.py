"""`approve`: records that a person has read what the project's skills are now."""

import getpass
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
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
    suggestion,
)
from skillsync.escape import command_line
from skillsync.formats.approvals import PROJECT, Approval, path_name, record_name
from skillsync.formats.names import SKILL
from skillsync.git.command import Git
from skillsync.git.merges import find_commit
from skillsync.reporter import Reporter
from skillsync.review.approvals import describe
from skillsync.review.base import Base, Worktree, empty_base, read_base, read_worktree
from skillsync.review.build import is_named, review_project
from skillsync.review.model import FALSE_PIN, NOT_READ, Review, SkillChange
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
        base = _read_base(session, workspace, since, has_names=bool(words))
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

        kept = {old for old in before if _is_in_use(old, current, project, worktree)}
        by_statement = {old.statement: old for old in reversed(before) if old in kept}
        dropped = [old for old in before if old not in kept and old.name not in names]
        who, added = _who(workspace, session), []
        for name in sorted(names):
            record = current[name]._replace(who=who, note=note)
            if name == PROJECT and base.git:
                record = record._replace(commit=find_commit(base.git, "HEAD"))
            if own := by_statement.get(record.statement):
                kept.remove(own)
                record = record._replace(note=note or own.note)
            added.append(record)
        if {*kept, *added} != set(before):
            write_approvals(workspace, [*kept, *added])
    return Approved(added, dropped)


def _read_base(
    session: Session, workspace: Workspace, since: str | None, *, has_names: bool
) -> Base:
    """With names, a base only spares reading the files that have not changed."""
    if since is None and not checkout_root(workspace.lock_file.parent):
        return empty_base(None)
    try:
        return read_base(workspace, since or "HEAD", session.settings, session.reporter)
    except UsageError as error:
        if not (since and has_names):
            raise
        session.reporter.warn(f"going without --since: {error.message}")
        return _read_base(session, workspace, None, has_names=True)


def _find_changed(session: Session, project: Project, base: Base) -> set[str]:
    """Return the names that the review has, less those that are approved already."""
    review = _review(session, project, base)
    names = {change.name_to_approve for change in review.changes if not change.approval}
    for finding in review.findings:
        if not finding.approved_by:
            names.update(finding.about)
    errors = _find_unlocked_yet(review, base)
    changes = [change for change in review.changes if change.name_to_approve != PROJECT]
    errors += _find_refusals(session, project, changes)
    if errors and (others := sorted(names - review.unapprovable)):
        errors[-1].add_hint(f"for the rest, run `{command_line('skillsync approve', *others)}`")
    raise_together(errors)
    return names


def _find_named(session: Session, project: Project, base: Base, words: Sequence[str]) -> set[str]:
    named = project.names.find(word for word in words if word != PROJECT)
    skills = set(named.skills)
    for name, entry in project.lock.items():
        if entry.collection in named.collections and entry.is_enabled:
            skills.add(name)
    if unlocked := sorted(skills - project.lock.keys()):
        raise CheckError("it is not locked yet", hint="run `skillsync lock`").about(*unlocked)

    editable = {name for name in skills if project.lock[name].is_editable}
    if editable and (project.workspace.is_global or not base.git):
        message = "it is editable, so it can be approved only in a project that git tracks"
        raise UsageError(message, hint="without `editable` it is locked").about(*sorted(editable))
    folders = [project.lock[name].source.label for name in sorted(editable)]
    changes = _review_skills(session, project, base, skills - editable)
    changes += _review_paths(session, project, base, [*named.unknown, *folders])
    raise_together(_find_refusals(session, project, changes))
    names = {
        record_name(change.name) if change.new else path_name(change.name) for change in changes
    }
    return names | {PROJECT}.intersection(words)


def _review_skills(
    session: Session, project: Project, base: Base, names: Set[str]
) -> list[SkillChange]:
    """Return what changed of each since the base, or all of it if nothing did."""
    changes: list[SkillChange] = []
    for earlier in (base, empty_base(base.git)):
        if rest := names - {change.name for change in changes}:
            review = _review(session, project, earlier, [SKILL + name for name in rest])
            raise_together(_find_unlocked_yet(review, earlier))
            changes += review.skills
    return changes


def _review_paths(
    session: Session, project: Project, base: Base, words: Sequence[str]
) -> list[SkillChange]:
    """Like `_review_skills`, outside the lock. A path is from the project or the current folder."""
    pending = {}
    for word in words:
        from_here = project.workspace.label_of(Path(os.path.abspath(word)))
        pending[word] = os.path.normpath(word).replace(os.sep, "/"), from_here

    changes = []
    # The second base has the project's own lock, so that no locked skill is read.
    locked = project.lock_file.without_editable()
    for earlier in (base, replace(empty_base(base.git), lock_file=locked)):
        if not pending:
            break
        unlocked = [
            each for each in _review(session, project, earlier).unlocked if not each.is_deleted
        ]
        for word, paths in list(pending.items()):
            if found := [each for each in unlocked if any(is_named(each, path) for path in paths)]:
                changes += found
                del pending[word]
    for word in pending:
        known = {*project.lock, *(change.name for change in unlocked)}
        raise UsageError(
            f"`{word}` is no locked skill, and no hand-written one that git sees",
            hint=suggestion(word, known) or "`skillsync diff --stat` has the names",
        )
    return changes


def _review(session: Session, project: Project, base: Base, only: Sequence[str] = ()) -> Review:
    store, policy, settings = session.store, session.policy, session.settings
    return review_project(project, base, "", store, policy, settings, session.reporter, only)


def _find_unlocked_yet(review: Review, base: Base) -> list[SkillsyncError]:
    """Find what would reach an agent, and is not in the lock that would be approved."""
    reasons = [reason for reason in review.project_unread if reason not in base.unread]
    return [CheckError("unread content cannot be approved", details=reasons)] if reasons else []


def _find_refusals(
    session: Session, project: Project, changes: Iterable[SkillChange]
) -> Iterator[SkillsyncError]:
    policy = session.policy.following(project.lock_file.collections)
    for change in changes:
        error: SkillsyncError | None = policy.check_denied(change.new) if change.new else None
        # A disabled skill's content is never called unread, since no agent gets it.
        unread = change.unapprovable or [
            file.path for file in change.files if NOT_READ in file.note and file.status != "removed"
        ]
        if any(finding.kind == FALSE_PIN for finding in change.findings):
            error = ContentError("a false pin cannot be approved", details=unread)
        elif unread and not error:
            error = CheckError("unread content cannot be approved", details=unread[:20])
        if error:
            yield error.about(change.name)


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
