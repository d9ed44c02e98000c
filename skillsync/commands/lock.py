"""`lock`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from skillsync.commands.changeset import apply_changeset, build_changeset
from skillsync.commands.merge import Unmerged, merge_patches
from skillsync.commands.session import Session, open_session
from skillsync.commands.warnings import resolve_and_warn
from skillsync.errors import Failures, first_lines, raise_together
from skillsync.formats.entry import Lock
from skillsync.formats.manifest_merge import Side
from skillsync.install.edits import WorkFolder
from skillsync.reporter import Reporter
from skillsync.resolve.model import Scope
from skillsync.resolve.stale import find_stale_pins
from skillsync.settings import Settings
from skillsync.sources.registry.tables import RegistryFlags
from skillsync.workspace.lock_merge import Sides
from skillsync.workspace.merge import load_merged, merge_approvals
from skillsync.workspace.project import Project, load_project, write_approvals
from skillsync.workspace.workspace import Workspace, find_unfinished_merges, unfinished_merge


@dataclass(frozen=True)
class Locked:
    before: Lock
    after: Lock
    was_merged: bool


def lock(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    failures: Failures,
    keep: Side | None = None,
) -> Locked:
    """It also finishes what git could not merge. `keep` settles what both sides changed."""
    merge = load_merged(workspace, flags, keep, settings, reporter)
    merged = merge.project if merge else None
    approvals = merge_approvals(workspace, settings, reporter)
    with open_session(workspace, settings, reporter, writes=True, merged=merged) as session:
        project, unmerged = merged or load_project(workspace, flags), list[Unmerged]()
        if merge and merge.sides:
            project, unmerged = merge_patches(session, project, merge.sides)
        else:
            raise_together(find_unfinished_merges(workspace))
        scope = Scope(updated=_patched_folders(session, project) if merge else set())
        resolution = resolve_and_warn(session, project, scope, failures)
        changeset = build_changeset(session, resolution, None, failures, command="lock")
        with _starting_work_folders(session, workspace, unmerged):
            apply_changeset(session, changeset)
        if approvals is not None:
            write_approvals(workspace, approvals)

    if merge and merge.sides:
        _mention_losses(merge.sides, changeset.lock.skills, reporter)
    for name, _, conflicted in unmerged:
        error = unfinished_merge(workspace, name)
        error.details = tuple(first_lines(conflicted.conflicts))
        failures.save([(name, error)])
    was_merged = merge is not None or approvals is not None
    return Locked(project.lock, changeset.lock.skills, was_merged)


def _patched_folders(session: Session, project: Project) -> set[str]:
    """The patched skills whose folders git has merged. Their patches are carried over."""
    stale, _ = find_stale_pins(project, session.store.clones)
    names = stale.keys() & project.manifest.patches.keys() & project.lock.keys()
    return {name for name in names if project.lock[name].source.local_path is not None}


@contextmanager
def _starting_work_folders(
    session: Session, workspace: Workspace, unmerged: Sequence[Unmerged]
) -> Iterator[None]:
    """They come first, as the lock is about to lose one side of each. A failure takes them away."""
    with ExitStack() as undo:
        for name, rebase, conflicted in unmerged:
            work = WorkFolder(workspace, name)
            if work.exists:  # as after a kill, or `git merge --abort`
                copy = session.store.cache.back_up_edits(work.path)
                session.reporter.warn(f"the old {work.label} is kept at {copy}")
                work.delete()
            work.start(rebase, conflicted.files, is_merge=True)
            undo.callback(work.delete)
        yield
        undo.pop_all()


def _mention_losses(sides: Sides, merged: Lock, reporter: Reporter) -> None:
    """Name each change of a side that gave way: to a removal, to the manifest, or to `--keep`."""
    for side, lock in (("our side", sides.ours), ("their side", sides.theirs)):
        for name, entry in lock.skills.items():
            base, now = sides.base.skills.get(name), merged.get(name)
            if base is None or entry.without_licence() == base.without_licence():
                continue
            if now is None:
                reporter.warn(f"{name} is removed, though {side} changed it")
            elif entry.revision and entry.upstream not in (base.upstream, now.upstream):
                reporter.warn(
                    f"{name} is at {now.short_revision}; {side} had {entry.short_revision}"
                )
