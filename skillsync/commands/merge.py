"""Merges the patches of two sides of a merge by their effect: as edits to the skill's files.

One side has the merged pin. The other side's own edits are merged into that side's skill, and the
patch is written afresh from the result. Edits to the same lines go to a work folder.
"""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillsync.commands.session import Session
from skillsync.content.tree import Tree
from skillsync.errors import CheckError, ContentError, NotFoundError, SkillsyncError, raise_together
from skillsync.formats.entry import Lock, LockEntry
from skillsync.install.edits import Rebase
from skillsync.patches.apply import ConflictedMerge, apply_patch, merge_trees
from skillsync.patches.parse import PatchError, comment_of
from skillsync.resolve.overrides import Patched, make_patch
from skillsync.resolve.versions import require_skills
from skillsync.sources.client import require_all
from skillsync.workspace.declare import edit_patches
from skillsync.workspace.lock_merge import Sides
from skillsync.workspace.merge import find_patch_texts
from skillsync.workspace.project import Project
from skillsync.workspace.trust import load_trust
from skillsync.workspace.workspace import PatchEdit


class Unmerged(NamedTuple):
    """A skill whose edits conflict. The lock has one side of it, until a person has merged them."""

    name: str
    rebase: Rebase
    merge: ConflictedMerge


class _Entries(NamedTuple):
    base: LockEntry | None
    pinned: LockEntry  # the side with the merged pin's content
    other: LockEntry


def merge_patches(
    session: Session, project: Project, sides: Sides
) -> tuple[Project, list[Unmerged]]:
    """Give each skill of a merged lock its content and its patch file."""
    skills, to_merge = dict(project.lock), {}
    for name, entries in _find_patched(project.lock, sides).items():
        side = _side_with_both(skills[name], entries)
        has_markers = re.search(rb"(?m)^<{7}", project.patch_file(name).text)
        if side and not has_markers:  # git has taken that side's patch file
            skills[name] = skills[name]._replace(content=side.content)
        else:
            to_merge[name] = entries
    _cache_upstreams(session, to_merge)

    edits, unmerged, errors = {}, [], []
    for name, entries in to_merge.items():
        try:
            patched, conflict = _merge_patch(session, project, name, entries)
        except SkillsyncError as error:
            errors.append(error.about(name))
            continue
        skills[name] = patched.entry
        if patched.edit:
            edits[name] = patched.edit
        if conflict:
            unmerged.append(conflict)
    raise_together(errors)
    for name in project.manifest.patches:
        if name in skills and skills[name].inherited_patch:  # `--keep` chose that one
            file = project.patch_file(name)
            edits[name] = PatchEdit(file._replace(saved=None), None)
            session.reporter.warn(
                f"{name} has the patch of {skills[name].collection}, and not {file.label}"
            )
    project = edit_patches(project, skills, edits)
    return project._replace(lock_file=project.lock_file._replace(skills=skills)), unmerged


def _find_patched(merged: Lock, sides: Sides) -> dict[str, _Entries]:
    """The skills that both sides have, and that one of them or their base has patched."""
    found = {}
    for name, entry in merged.items():
        base, ours, theirs = (lock.skills.get(name) for lock in sides)
        is_patched = any(side and side.own_patch for side in (base, ours, theirs))
        if ours and theirs and is_patched and not entry.inherited_patch:
            if entry.own_patch and (ours.inherited_patch or theirs.inherited_patch):
                continue  # `--keep` chose this project's patch, or it replaced the other
            pinned, other = (theirs, ours) if theirs.upstream == entry.upstream else (ours, theirs)
            found[name] = _Entries(base, pinned, other)
    return found


def _side_with_both(entry: LockEntry, entries: _Entries) -> LockEntry | None:
    """The side whose content is the merge already, as the other has changed nothing."""
    base, pinned, other = entries
    if other.content == pinned.content or (base and _is_unchanged(other, base)):
        return pinned
    if base and _is_unchanged(pinned, base) and other.upstream == entry.upstream:
        return other
    return None


def _cache_upstreams(session: Session, skills: Mapping[str, _Entries]) -> None:
    """In one batch, so that each source is asked once. An error comes up again when one is read."""
    needed = {}
    for name, entries in skills.items():
        for role, side in entries._asdict().items():
            if side:
                needed[f"{name} ({role})"] = side.without_licence()
    for _ in session.store.upstreams(needed, ()):
        pass


def _merge_patch(
    session: Session, project: Project, name: str, entries: _Entries
) -> tuple[Patched, Unmerged | None]:
    store, file = session.store, project.patch_file(name)
    hashes = {side.own_patch for side in entries if side and side.own_patch}
    texts = find_patch_texts(project, name, hashes, session.settings, session.reporter)
    if hashes - texts.keys():
        raise CheckError(
            f"a side of the merge is locked with a patch that git never had at {file.label}",
            hint="if the project has moved, put that patch there; "
            "or give up the merge, and on that side run `skillsync lock` and commit",
        )
    for text in texts.values():
        store.patches.add(text)

    entry, upstream = _read_upstream(session, project, name)
    merged = _merge_trees(session, project, name, entries, upstream, texts)
    if isinstance(merged, Tree):
        comment = _merge_comments([texts.get(side.patch, b"") if side else b"" for side in entries])
        return make_patch(store, entry, upstream, file, merged, comment), None

    start = project.lock[name]._replace(content=entries.pinned.content)
    if start.patch:
        patched = Patched(start, PatchEdit(file, texts[start.patch]))
    else:  # the other side's patch file stays, undeclared, and `patch --continue` expects it
        patched = Patched(start, PatchEdit(file._replace(saved=None), None))
        start = start._replace(content=start.content._replace(patch=file.hash))
    return patched, Unmerged(name, Rebase(start, entry.with_content(upstream)), merged)


def _is_unchanged(side: LockEntry, base: LockEntry) -> bool:
    return (side.upstream, side.content) == (base.upstream, base.content)


def _read_upstream(session: Session, project: Project, name: str) -> tuple[LockEntry, Tree]:
    """The merged pin, and what its source holds. A folder is read as git has merged it."""
    store, entry = session.store, project.lock[name]
    trust = load_trust(project.workspace, session.settings)
    if entry.source.local_path is not None and not trust.check_source(entry.source):
        fresh = require_skills({name: entry.request}, session.policy, store)[name].entry
        if fresh.upstream != entry.upstream:
            entry = entry._replace(upstream=fresh.upstream, content=fresh.content, licence="")
    [(_, upstream)] = require_all(store.upstreams({name: entry}, project.targets))
    store.cache.put(upstream)
    return entry, upstream


def _merge_trees(
    session: Session,
    project: Project,
    name: str,
    entries: _Entries,
    upstream: Tree,
    texts: Mapping[str, bytes],
) -> Tree | ConflictedMerge:
    base, pinned, other = entries
    store, git = session.store, session.store.scratch

    def read(entry: LockEntry) -> tuple[Tree, Tree]:
        """The skill without its patch, and with it."""
        [(_, plain)] = require_all(
            store.upstreams({name: entry.without_licence()}, project.targets)
        )
        return plain, store.patches.apply(entry, plain) if entry.own_patch else plain

    def on_the_merged_pin(entry: LockEntry | None) -> Tree:
        if not (entry and entry.own_patch):
            return upstream
        return apply_patch(texts[entry.patch], upstream, may_shift=True)

    try:
        (other_plain, yours), (pinned_plain, theirs) = read(other), read(pinned)
        # What the other side would have now, had it made no edit of its own.
        unedited = merge_trees(*read(base), other_plain, git) if base else other_plain
        merged = merge_trees(
            unedited if isinstance(unedited, Tree) else other_plain, yours, theirs, git
        )
        if isinstance(merged, ConflictedMerge) or pinned_plain.listing == upstream.listing:
            return merged
        return merge_trees(pinned_plain, merged, upstream, git)
    except (ContentError, NotFoundError) as error:
        # An earlier version is gone, as after a force push, or because it was a folder's.
        with suppress(PatchError):
            before, yours, theirs = map(on_the_merged_pin, (base, other, pinned))
            return merge_trees(before, yours, theirs, git)
        raise type(error)(
            f"its patches cannot be merged without an earlier version: {error.message}",
            hint="run `skillsync lock` where that is installed or cached, as on the other side",
        ) from None


def _merge_comments(texts: Sequence[bytes]) -> bytes:
    """The text above the diffs of the base and both sides, with each side's change to it."""
    base, *sides = map(comment_of, texts)
    changed = dict.fromkeys(side for side in sides if side != base)
    return b"".join(changed) if changed else base
