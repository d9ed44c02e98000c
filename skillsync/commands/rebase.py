"""`patch --rebase` and `--continue`: updating one skill, with a person to end its conflicts."""

from dataclasses import dataclass

from skillsync.commands.gone import as_error
from skillsync.commands.patch import (
    Saved,
    has_markers_in_skill_file,
    locked_entry,
    save,
    upstream_of,
)
from skillsync.commands.session import Session, open_session
from skillsync.content.installed import inspect
from skillsync.content.listing import Listing
from skillsync.content.paths import SKILL_FILE
from skillsync.content.tree import Tree
from skillsync.errors import CheckError, Failures, UsageError, raise_together, some
from skillsync.formats.names import SKILL
from skillsync.git.clones import Clones
from skillsync.git.private import find_private
from skillsync.install.changes import excuse_ignored
from skillsync.install.edits import Edited, EditReader
from skillsync.install.obstacles import refuse_obstacles
from skillsync.install.survey import plan_skill
from skillsync.install.tracking import tracked_in
from skillsync.install.work_folder import Rebase, WorkFolder
from skillsync.patches.merge import ALL_MARKERS, UPSTREAMS, YOURS, Conflict, find_unresolved
from skillsync.reporter import Reporter
from skillsync.resolve.declare import follow_moves
from skillsync.resolve.draft import Scope
from skillsync.resolve.patching import Patched, with_content
from skillsync.resolve.relock import relock
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.shell import command_line
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Started:
    folder: str  # from the project's root
    conflicts: list[Conflict]


def rebase(
    workspace: Workspace, settings: Settings, reporter: Reporter, name: str
) -> Started | Saved:
    """With no conflict, it updates the skill at once."""
    with open_session(workspace, settings, reporter, writes=True) as session:
        project, work = load_project(workspace), WorkFolder(workspace, name)
        entry = locked_entry(project, name)
        if name not in project.manifest.patches:
            update = command_line("skillsync update", project.names.word_for(name, SKILL))
            raise UsageError("it has no patch", hint=f"`{update}` moves its pin").about(name)
        work.refuse_unfinished()
        steps = excuse_ignored(plan_skill(project, name, entry), settings, reporter)
        refuse_obstacles(steps, "install", force=False)

        failures, scope = Failures(keep_going=True), Scope(frozenset([name]))
        found = relock(project, session.store, settings, reporter, scope, failures)
        if unmerged := found.unmerged.get(name):
            start = entry._replace(patch=unmerged.file.hash, before_patch=entry.upstream)
            work.start(Rebase(start, unmerged.onto), unmerged.merge.files)
            return Started(work.label, unmerged.merge.conflicts)
        raise_together(error for who, error in failures.saved if who in (name, entry.collection))
        raise_together(as_error(x) for x in found.gone if x.name in (name, entry.collection))

        new = found.lock.skills[name]
        upstream = upstream_of(session, project, name, new)
        project = follow_moves(project, {name: new})
        return save(session, project, name, Patched(new, found.patch_edits.get(name)), upstream)


def finish_rebase(workspace: Workspace, settings: Settings, reporter: Reporter, name: str) -> Saved:
    with open_session(workspace, settings, reporter, writes=True) as session:
        project, work = load_project(workspace), WorkFolder(workspace, name)
        entry, file = locked_entry(project, name), project.patch_file(name)
        if tracked_in(work.path.parent, settings, reporter):
            raise CheckError(f"{work.label} came with a commit, not from you", hint="delete it")
        if not work.exists:
            work.delete()  # what is left of one that was given up, or killed as it ended
        start, onto = work.read_rebase()
        upstream = upstream_of(session, project, name, onto)
        resolved = _read_resolved(session, project, work, Rebase(start, onto), upstream)
        patched = with_content(session.store, onto, upstream, file, resolved.tree)

        # A killed run may have written some of the result already.
        pins = [(x.revision, x.upstream) for x in (start, onto)]
        is_same_patch = file.saved is None or file.hash in (start.patch, patched.entry.patch)
        if (entry.revision, entry.upstream) not in pins or not is_same_patch:
            again = command_line("skillsync patch", name, options="--rebase")
            raise CheckError(
                f"the pin or the patch of {name} has changed since the rebase began",
                hint=f"move {work.label} away, and run `{again}` again",
            )
        steps = plan_skill(
            project, name, patched.entry._replace(keep=entry.keep, targets=entry.targets)
        )
        if edited := [
            step.label for step in excuse_ignored(steps, settings, reporter) if step.edits
        ]:
            raise CheckError(
                f"{some(edited)} has local edits that would be lost",
                hint=f"make them in {work.label} too, and run `skillsync install --force` first",
            )

        saved = save(session, follow_moves(project, {name: onto}), name, patched, upstream)
        if resolved.left_out:
            reporter.warn(f"{work.label} is kept at {session.store.cache.keep_edits(work.path)}")
        work.delete()
        if find_stale(load_project(workspace), reporter):
            reporter.warn("the rest of the lock is behind the manifest; run `skillsync install`")
    return saved


def _read_resolved(
    session: Session, project: Project, work: WorkFolder, rebase: Rebase, upstream: Tree
) -> Edited:
    name = work.name
    [(_, yours)] = session.store.obtain({name: project.lock[name]}, project.targets)
    sides = [upstream, yours] if isinstance(yours, Tree) else [upstream]
    if has_markers_in_skill_file(work.path, sides):
        raise _still_conflicts(work, [SKILL_FILE])

    old = rebase.start.listing
    found = inspect(work.path, listed={**old.files, **upstream.listing.files}).listing
    clones = Clones(session.settings, session.reporter)
    private = find_private(clones, work.path, found.files)
    base = upstream._replace(listing=_unedited(found, old, upstream.listing, private))
    entry = rebase.onto.keeping(project.manifest.keep.get(name, ()))
    reader = EditReader(name, entry, session.store, session.settings, session.reporter)
    resolved = reader.read(work.path, work.label, found, base)
    if unresolved := find_unresolved(resolved.tree, sides, ALL_MARKERS):
        raise _still_conflicts(work, unresolved)
    return resolved


def _unedited(found: Listing, old: Listing, new: Listing, private: set[str]) -> Listing:
    """The merge changes files too, so only a private one that is neither side's is an edit."""
    either = {**old.files, **new.files}
    files = {
        path: either[path] if path in private and digest != old.files.get(path) else digest
        for path, digest in found.files.items()
        if path in either
    }
    return Listing(files, new.executable | (old.executable - new.files.keys()))


def _still_conflicts(work: WorkFolder, paths: list[str]) -> CheckError:
    hint = f"remove the markers; rename or delete each *{YOURS} and *{UPSTREAMS}"
    return CheckError(f"{work.label} still has conflicts", details=paths, hint=hint)
