"""Applies the manifest's overrides to each pinned skill. No pin moves here.

A patch is applied exactly, except in an update, which merges it with upstream's changes.
"""

import re
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from skillsync.content.paths import find_kept_collisions
from skillsync.content.tree import Tree, digest
from skillsync.errors import (
    CheckError,
    ContentError,
    SkillsyncError,
    UsageError,
    attempt,
    first_lines,
    short_list,
)
from skillsync.escape import command_line
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.formats.overrides import as_locked
from skillsync.git.clones import ScratchRepo
from skillsync.patches.apply import ConflictedMerge, apply_patch, merge_trees
from skillsync.patches.parse import MarkersError, PatchError, comment_of
from skillsync.patches.render import render_patch
from skillsync.patches.whitespace import restore_whitespace
from skillsync.resolve.model import Conflict, Failed, Pinned, Resolution, Resolved, Result, failed
from skillsync.settings import Settings
from skillsync.store.store import Store
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import PatchEdit, PatchFile, check_patch_size


class Patched(NamedTuple):
    entry: LockEntry
    edit: PatchEdit | None = None  # if the patch file must change too


class _Upstreams:
    """Unpatched trees, fetched in one batch. They wait in the cache, which bounds memory."""

    def __init__(self, entries: Lock, project: Project, store: Store) -> None:
        self._entries = {name: entry.without_licence() for name, entry in entries.items()}
        self._read = partial(store.upstreams, targets=project.targets)
        self._errors = {}
        for name, tree in self._read(self._entries):
            if isinstance(tree, SkillsyncError):
                self._errors[name] = tree

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def get(self, name: str) -> Tree | SkillsyncError:
        return self._errors.get(name) or next(self._read({name: self._entries[name]}))[1]


def apply_overrides(resolution: Resolution, store: Store) -> Resolution:
    """Give each entry its patch, and then the overrides that a lock records."""
    results = []
    for result in _apply_patches(resolution.results, resolution.project, store):
        results.append(_record_overrides(result) if isinstance(result, Pinned) else result)
    return resolution._replace(results=results)


def make_patch(
    store: Store,
    entry: LockEntry,
    upstream: Tree,
    file: PatchFile,
    wanted: Tree,
    comment: bytes | None = None,
) -> Patched:
    """Find the patch that gives `wanted`. A file that does so already is left as it is written.

    `comment` replaces the text above the file's diff.
    """
    store.cache.put(wanted)
    if wanted.listing == upstream.listing:
        return Patched(entry.with_content(upstream), PatchEdit(file, None))
    as_it_is = attempt(lambda: apply_patch(file.text, upstream))
    comment = comment_of(file.text) if comment is None else comment
    is_right = isinstance(as_it_is, Tree) and as_it_is.listing == wanted.listing
    if is_right and comment == comment_of(file.text):
        return Patched(entry.with_content(wanted, file.hash), PatchEdit(file, file.saved))
    text = restore_whitespace(comment + render_patch(upstream, wanted))
    check_patch_size(file.label, len(text))
    store.patches.add(text)
    return Patched(entry.with_content(wanted, digest(text)), PatchEdit(file, text))


def apply_file(file: PatchFile, upstream: Tree, *, may_shift: bool = False) -> Tree:
    if file.saved is None:
        raise UsageError(
            f"its patch {file.label} is missing",
            hint=f"restore it, or take `patch` out of {MANIFEST_FILE}; "
            "`skillsync patch` writes it again from an installed copy",
        )
    try:
        return apply_patch(file.text, upstream, may_shift=may_shift)
    except MarkersError as error:
        raise MarkersError(
            f"{file.label}: {error.message}",
            hint=f"`skillsync lock` merges both sides while {LOCK_FILE} has its conflict too; "
            f"`git checkout --merge {LOCK_FILE}` brings that back",
        ) from None
    except PatchError as error:
        raise PatchError(
            f"{file.label} does not apply: {error.message}",
            hint=f"to take another version, declare it in {MANIFEST_FILE}, and "
            "`skillsync update` merges the patch; otherwise restore the patch",
        ) from None
    except ContentError as error:
        message = f"{file.label} is refused: {error.message}"
        raise ContentError(message, details=error.details, code=error.code) from None


def patched_twice(entry: LockEntry) -> UsageError:
    return UsageError(
        f"{entry.collection} patches it, and a skill has one patch",
        hint="make your change in that project, or give the skill an entry with its own source",
    )


def _apply_patches(results: Sequence[Result], project: Project, store: Store) -> list[Result]:
    patched = list(results)
    pending: dict[int, tuple[Pinned, PatchFile | None]] = {}  # by position
    for position, result in enumerate(results):
        if not isinstance(result, Pinned) or result.patch_edit:  # `patch` has made its own
            continue
        try:
            file = project.patch_file(result.name) if result.requirement.overrides.patch else None
            if _needs_patching(result.entry, file, project.manifest):
                pending[position] = result, file
        except SkillsyncError as error:
            patched[position] = failed(result.requirement, error)

    new_entries, old_entries = {}, {}
    for result, file in pending.values():
        new_entries[result.name] = result.entry
        old = project.lock.get(result.name)
        if file and result.requirement.may_move and old and old.upstream != result.entry.upstream:
            old_entries[result.name] = old
    upstreams = _Upstreams(new_entries, project, store)
    bases = _Upstreams(old_entries, project, store)

    for position, (result, file) in pending.items():
        try:
            upstream = upstreams.get(result.name)
            if isinstance(upstream, SkillsyncError):
                raise upstream
            base = bases.get(result.name) if result.name in bases else upstream
            patched[position] = _patch(result, file, base, upstream, store)
        except SkillsyncError as error:
            patched[position] = failed(result.requirement, error)
    return patched


def _needs_patching(entry: LockEntry, file: PatchFile | None, manifest: Manifest) -> bool:
    """Whether an entry has another patch than the manifest gives it."""
    if manifest.inherits_patch(entry):
        if file:
            raise patched_twice(entry)
        return False
    return bool(entry.content.patch_from) or entry.patch != (file.hash if file else "")


def _patch(
    result: Pinned,
    file: PatchFile | None,
    base: Tree | SkillsyncError,
    upstream: Tree,
    store: Store,
) -> Result:
    """`base` is the upstream that the patch was made for."""
    if file is None:
        store.cache.put(upstream)
        return result._replace(entry=result.entry.with_content(upstream))

    if result.requirement.may_move:
        merged = _merge(file, base, upstream, store.scratch)
        if isinstance(merged, ConflictedMerge):
            return _conflict(result, file, merged, store.settings)
        entry, edit = make_patch(store, result.entry, upstream, file, merged)
    else:
        tree = apply_file(file, upstream)
        store.cache.put(tree)
        entry, edit = result.entry.with_content(tree, file.hash), None

    if isinstance(result, Resolved) and result.download:
        store.cache.verified_pins.record(entry, entry.revision)
    return result._replace(entry=entry, patch_edit=edit)


def _merge(
    file: PatchFile, base: Tree | SkillsyncError, upstream: Tree, git: ScratchRepo
) -> Tree | ConflictedMerge:
    """Carry a patch from the old upstream, `base`, to the new one.

    A killed run, or git's merge of two branches, can leave a patch that is for the new upstream,
    or whose line numbers are for neither. So it is tried on both.
    """
    for may_shift in (False, True):
        if isinstance(base, Tree):
            yours = attempt(partial(apply_file, file, base, may_shift=may_shift))
            if isinstance(yours, Tree):
                return merge_trees(base, yours, upstream, git)
        try:
            return apply_file(file, upstream, may_shift=may_shift)
        except PatchError as error:
            problem = error.message
    hint = f"take `patch` out of {MANIFEST_FILE}, update the skill, and make your edits again"
    if isinstance(base, Tree):
        raise PatchError(problem, hint=f"restore it; or {hint}")
    message = f"cannot merge {file.label} without the old version: {base.message}"
    raise type(base)(message, hint=f"update where that is installed or cached; or {hint}")


def _conflict(
    result: Pinned, file: PatchFile, merge: ConflictedMerge, settings: Settings
) -> Failed:
    options = "--rebase --ignore-age" if settings.ignores_age else "--rebase"
    rebase = command_line("skillsync patch", result.name, options=options)
    error = CheckError(
        f"{file.label} conflicts with upstream's {result.entry.short_revision}",
        details=first_lines(merge.conflicts),
        hint=f"it keeps its pin and its patch; resolve it with `{rebase}`",
    )
    return Failed(result.requirement, error.about(result.name), Conflict(result.entry, file, merge))


def _record_overrides(result: Pinned) -> Result:
    overrides = as_locked(result.requirement.overrides)
    if covered := find_kept_collisions(overrides.keep, result.entry.listing.files):
        error = UsageError(
            f"its `keep` covers files of the skill itself: {short_list(covered)}",
            hint="take them out of `keep`; or, if they are installed, "
            "`skillsync patch` deletes them from the skill and leaves you your copies",
        )
        return failed(result.requirement, error)
    if overrides == result.entry.overrides:
        return result
    locked = result.requirement.locked
    for path in overrides.keep:
        # Only a new path is refused, as a lock that has one must go on working.
        if re.search(r"\A!|,", path) and not (locked and path in locked.overrides.keep):
            message = f"`keep` takes paths, and `{path}` is a negation or a list"
            return failed(result.requirement, UsageError(message, hint='write ["a", "b"]'))
    return result._replace(entry=result.entry._replace(overrides=overrides))
