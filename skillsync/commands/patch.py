"""`patch`, with `--remove`, `--rebase` and `--continue`. They change only the named skill."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skillsync.commands.changeset import apply_changeset, build_changeset
from skillsync.commands.session import Session, find_locked, open_session
from skillsync.commands.warnings import missing_error
from skillsync.content.folder import checkout_root, inspect
from skillsync.content.paths import SKILL_FILE, collapse_to_folders, find_kept_collisions
from skillsync.content.tree import Difference, File, Listing, Tree, UncheckedTree
from skillsync.errors import (
    CheckError,
    ContentError,
    Failures,
    NotFoundError,
    SkillsyncError,
    UsageError,
    first_lines,
    raise_together,
    short_list,
)
from skillsync.escape import command_line
from skillsync.formats import toml_text
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.names import SKILL, Named
from skillsync.formats.overrides import as_locked
from skillsync.git.clones import Clones, find_private
from skillsync.install.edits import Copy, Edited, EditReader, Rebase, WorkFolder, common_edited_tree
from skillsync.install.git_edits import without_gits_changes
from skillsync.install.installer import refuse_install_conflicts
from skillsync.install.plan import Action, Step, plan_skill, plan_target
from skillsync.install.tracking import tracked_in
from skillsync.patches.apply import (
    ALL_MARKERS,
    OUTER_MARKERS,
    UPSTREAM_SUFFIX,
    YOURS_SUFFIX,
    MergeConflict,
    find_unresolved,
    has_new_markers,
)
from skillsync.patches.parse import is_a_diff
from skillsync.reporter import Reporter
from skillsync.resolve.model import Failed, Pinned, Requirement, Resolved, Scope, Unchanged
from skillsync.resolve.overrides import Patched, apply_file, make_patch, patched_twice
from skillsync.resolve.resolver import resolve
from skillsync.resolve.stale import find_stale
from skillsync.review.base import read_base
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.workspace import PatchEdit, Workspace


@dataclass(frozen=True)
class Saved:
    label: str  # of the patch file
    before: LockEntry
    after: LockEntry
    changes: list[Difference]  # from upstream


@dataclass(frozen=True)
class Started:
    folder: str  # from the project's root
    conflicts: list[MergeConflict]


def patch(workspace: Workspace, settings: Settings, reporter: Reporter, name: str) -> Saved:
    with open_session(workspace, settings, reporter, writes=True) as session:
        project = load_project(workspace)
        entry, file = _locked_entry(project, name), project.patch_file(name)
        is_declared = name in project.manifest.patches
        WorkFolder(workspace, name).refuse_unfinished()
        _cache_the_committed_copy(session, project, name)
        upstream = _upstream_of(session, project, name, entry)
        if is_declared and file.saved is not None:
            locked = apply_file(file, upstream)
        elif is_declared:
            [(_, locked)] = session.store.require({name: entry}, project.targets)
        else:
            locked = upstream

        overrides = as_locked(project.manifest.overrides_of(name, entry.collection))
        current = entry.with_content(locked, entry.patch)._replace(overrides=overrides)
        reader = EditReader(name, current, session.store, settings, reporter)
        targets = project.targets_of(current)
        for target in targets:
            if _has_markers_in_skill_file(target.path / name, [locked, upstream]):
                raise _has_markers(name, [SKILL_FILE])
        copies = list(reader.read_copies(targets, locked))
        wanted = common_edited_tree(copies, name, locked)
        if unresolved := find_unresolved(wanted, [locked, upstream], OUTER_MARKERS):
            raise _has_markers(name, unresolved)
        if not is_declared and wanted.listing == upstream.listing:
            return _save(
                session, project, name, Patched(entry.with_content(upstream)), upstream, copies
            )
        patched = make_patch(session.store, entry, upstream, file, wanted)
        if not is_declared and file.saved is not None and file.hash != patched.entry.patch:
            raise CheckError(
                f"{file.label} is in the way: {MANIFEST_FILE} does not declare it",
                hint=f"move it away, or add patch = {toml_text.quote(file.label)} "
                f"to the entry of {name}",
            )
        if file.saved is None and file.path.suffix not in (".patch", ".diff"):
            raise UsageError(  # a shell or Python would run the lines of some files
                f"its patch `{file.label}` does not exist, and does not end in .patch or .diff",
                hint=f"take `patch` out of {MANIFEST_FILE}, or give it such a name",
            ).about(name)
        return _save(session, project, name, patched, upstream, copies)


def remove_patch(workspace: Workspace, settings: Settings, reporter: Reporter, name: str) -> Saved:
    with open_session(workspace, settings, reporter, writes=True) as session:
        project = load_project(workspace)
        entry, file = _locked_entry(project, name), project.patch_file(name)
        try:
            upstream = _upstream_of(session, project, name, entry)
        except (ContentError, NotFoundError) as error:
            update = command_line("skillsync update", project.names.word_for(name, SKILL))
            error.hint = f"take `patch` out of {MANIFEST_FILE}, and run `{update}`"
            raise
        # A killed run may have undeclared it already.
        is_its_patch = name in project.manifest.patches or file.hash == entry.patch
        if not (is_its_patch and is_a_diff(file.text)):
            file = file._replace(saved=None)  # whatever is there stays
        patched = Patched(entry.with_content(upstream), PatchEdit(file, None))
        copy = session.store.cache.back_up_edits(file.path) if file.saved else None
        saved = _save(session, project, name, patched, upstream)
    if copy:
        reporter.note(f"the old {file.label} is kept at {copy}")
    return saved


def rebase(
    workspace: Workspace, settings: Settings, reporter: Reporter, name: str
) -> Started | Saved:
    """Update one skill. If its patch conflicts, start a work folder for a person to finish."""
    with open_session(workspace, settings, reporter, writes=True) as session:
        project, work = load_project(workspace), WorkFolder(workspace, name)
        entry = _locked_entry(project, name)
        if name not in project.manifest.patches:
            update = command_line("skillsync update", project.names.word_for(name, SKILL))
            raise UsageError("it has no patch", hint=f"`{update}` moves its pin").about(name)
        work.refuse_unfinished()
        steps = without_gits_changes(plan_skill(project, name, entry), settings, reporter)
        refuse_install_conflicts(steps, "install", force=False)

        resolution = resolve(
            project, Scope(updated={name}, released={name}), session.policy, session.store
        )
        results = [result for result in resolution.results if result.name == name]
        for result in results:
            if isinstance(result, Failed) and result.conflict:
                onto, file, merge = result.conflict
                start = entry._replace(content=entry.content._replace(patch=file.hash))
                work.start(Rebase(start, onto), merge.files)
                return Started(work.label, merge.conflicts)

        own = {name, entry.collection, *(result.requirement.collection for result in results)}
        raise_together(error for error in resolution.errors if own.intersection(error.skills))
        raise_together(missing_error(item) for item in resolution.missing if item.name in own)
        [new] = [result for result in results if isinstance(result, Pinned)]
        upstream = _upstream_of(session, project, name, new.entry)
        return _save(session, project, name, Patched(new.entry, new.patch_edit), upstream)


def finish_rebase(workspace: Workspace, settings: Settings, reporter: Reporter, name: str) -> Saved:
    with open_session(workspace, settings, reporter, writes=True) as session:
        project, work = load_project(workspace), WorkFolder(workspace, name)
        entry, file = _locked_entry(project, name), project.patch_file(name)
        if tracked_in(work.path.parent, settings, reporter):
            raise CheckError(f"{work.label} came with a commit, not from you", hint="delete it")
        if not work.exists:
            work.delete()  # what is left of one that was given up, or killed as it ended
        start, onto = work.read_rebase()
        upstream = _upstream_of(session, project, name, onto)
        resolved = _read_resolved(session, project, work, Rebase(start, onto), upstream)
        patched = make_patch(session.store, onto, upstream, file, resolved.tree)

        # A killed run may have written some of the result already.
        pins = [(start.revision, start.upstream), (onto.revision, onto.upstream)]
        is_same_patch = file.saved is None or file.hash in (start.patch, patched.entry.patch)
        if (entry.revision, entry.upstream) not in pins or not is_same_patch:
            again = command_line("skillsync patch", name, options="--rebase")
            raise CheckError(
                f"the pin or the patch of {name} has changed since the rebase began",
                hint=f"move {work.label} away, and run `{again}` again",
            )
        planned = plan_skill(project, name, patched.entry._replace(overrides=entry.overrides))
        steps = without_gits_changes(planned, settings, reporter)
        if edited := [step.label for step in steps if step.edits]:
            install = command_line("skillsync install", name, options="--force")
            raise CheckError(
                f"{short_list(edited)} has local edits that would be lost",
                hint=f"make them in {work.label} too, and run `{install}` first",
            )

        saved = _save(session, project, name, patched, upstream)
        if resolved.left_out:
            reporter.warn(f"{work.label} is kept at {session.store.cache.back_up_edits(work.path)}")
        work.delete()
        if find_stale(load_project(workspace), settings, reporter):
            reporter.warn("the rest of the lock is behind the manifest; run `skillsync install`")
    return saved


def _locked_entry(project: Project, name: str) -> LockEntry:
    entry = project.lock[find_locked(project, name, "patch")]
    if project.manifest.inherits_patch(entry):
        raise patched_twice(entry).about(name)
    return entry


def _upstream_of(session: Session, project: Project, name: str, entry: LockEntry) -> Tree:
    [(_, upstream)] = require_all(session.store.upstreams({name: entry}, project.targets))
    session.store.cache.put(upstream)  # it may have come from the very copy that is to change
    return upstream


def _has_markers_in_skill_file(folder: Path, sides: Sequence[Tree]) -> bool:
    """Ask before reading the folder: markers in its front matter would pass for a broken skill."""
    file = folder / SKILL_FILE
    return file.is_file() and has_new_markers(
        File(SKILL_FILE, file.read_bytes()), sides, OUTER_MARKERS
    )


def _save(
    session: Session,
    project: Project,
    name: str,
    patched: Patched,
    upstream: Tree,
    copies: Collection[Copy] = (),
) -> Saved:
    """Write one skill's patch, declaration, entry and folders. The edits in `copies` are in it."""
    before, label = project.lock[name], project.patch_file(name).label
    requirement = Requirement.of(name, patched.entry, before)
    kind = Unchanged if patched.entry.has_the_pin_of(before) else Resolved
    pinned = {name: kind(requirement, patched.entry, patch_edit=patched.edit)}
    released = {name} if kind is Resolved else set()
    scope = Scope(pinned=pinned, only=Named({name}), released=released)
    resolution = resolve(project, scope, session.policy, session.store)

    def plan_steps(lock: Lock) -> list[Step]:
        steps = [_step_for(copy, name, lock[name]) for copy in copies]
        others = plan_skill(project, name, lock[name], skip=[copy.target for copy in copies])
        steps += without_gits_changes(others, session.settings, session.reporter)
        return [step for step in steps if step.action is not Action.KEEP]

    changeset = build_changeset(session, resolution, plan_steps, Failures(), command="install")
    apply_changeset(session, changeset._replace(saves_edits=bool(copies)))
    entry = changeset.lock.skills[name]
    if any(copy.edited.left_out for copy in copies):
        session.reporter.note(
            "add the files that were left out to `keep`, or delete them; until then `install` stops"
        )
    return Saved(label, before, entry, upstream.listing.differences(entry.listing))


def _has_markers(name: str, paths: list[str]) -> CheckError:
    hint = "resolve the conflict; a marker that you mean can be indented"
    return CheckError("it has conflict markers", details=paths, hint=hint).about(name)


def _step_for(copy: Copy, name: str, entry: LockEntry) -> Step:
    """What was left out of the patch is carried over, as if it were kept."""
    left_out, found = copy.edited.left_out, copy.found
    listing = found.listing.without(left_out)
    carried = collapse_to_folders(left_out, [*listing.files, *entry.listing.files])
    if clashes := find_kept_collisions(carried, entry.written.files):
        raise CheckError(
            f"{copy.target.label}/{name} has files of yours where the skill now has its own",
            details=first_lines(clashes),
            hint="move yours away",
        )
    found = found._replace(listing=listing, keep=(*found.keep, *carried))
    [step] = plan_target(copy.target, {name: entry}, {name: found})
    is_right = step.action in (Action.KEEP, Action.ADOPT)
    return step if is_right else step._replace(action=Action.WRITE, edits=())


def _cache_the_committed_copy(session: Session, project: Project, name: str) -> None:
    """In a fresh clone, the only copy of a skill may be the edited one. Git has it unedited."""
    entry, store = project.lock[name], session.store
    if not checkout_root(project.workspace.lock_file.parent):
        return
    with suppress(SkillsyncError):  # the source is still there to be asked
        if store.find_folder(name, entry, project.targets):
            return
        base = read_base(project.workspace, "HEAD", session.settings, session.reporter)
        if name in base.lock and base.lock[name].listing == entry.listing:
            committed = base.committed_files({name: entry.listing.files}).get(name, {})
            scripts = entry.listing.executable
            files = [File(path, data, path in scripts) for path, data in committed.items()]
            store.cache.put(Tree.check(UncheckedTree(files)))


def _read_resolved(
    session: Session, project: Project, work: WorkFolder, rebase: Rebase, upstream: Tree
) -> Edited:
    name = work.name
    [(_, yours)] = session.store.obtain({name: project.lock[name]}, project.targets)
    sides = [upstream, yours] if isinstance(yours, Tree) else [upstream]
    if _has_markers_in_skill_file(work.path, sides):
        raise _still_conflicts(work, [SKILL_FILE])

    old = rebase.start.listing
    found = inspect(work.path, listed={**old.files, **upstream.listing.files}).listing
    clones = Clones(session.settings, session.reporter)
    private = find_private(clones, work.path, found.files)
    base = upstream._replace(listing=_unedited(found, old, upstream.listing, private))
    entry = rebase.onto.with_overrides(keep=project.manifest.overrides_of(name).keep)
    reader = EditReader(name, entry, session.store, session.settings, session.reporter)
    resolved = reader.read(work.path, work.label, found, base)
    if unresolved := find_unresolved(resolved.tree, sides, ALL_MARKERS):
        raise _still_conflicts(work, unresolved)
    return resolved


def _unedited(found: Listing, old: Listing, new: Listing, private: set[str]) -> Listing:
    """What to compare a work folder with, so that only a private file can count as edited."""
    either = {**old.files, **new.files}
    files = {}
    for path, digest in found.files.items():
        if path in either:
            is_edit = path in private and digest != old.files.get(path)
            files[path] = either[path] if is_edit else digest
    return Listing(files, new.executable | (old.executable - new.files.keys()))


def _still_conflicts(work: WorkFolder, paths: list[str]) -> CheckError:
    hint = "resolve the conflicts, and remove their markers"
    if any(path.endswith((YOURS_SUFFIX, UPSTREAM_SUFFIX)) for path in paths):
        hint += f"; rename or delete each *{YOURS_SUFFIX} and *{UPSTREAM_SUFFIX}"
    return CheckError(f"{work.label} still has conflicts", details=paths, hint=hint)
