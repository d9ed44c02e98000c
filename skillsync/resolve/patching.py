"""Puts a project's patch on one skill: exactly, or by a merge when an update has moved upstream."""

from dataclasses import dataclass

from skillsync.content.listing import digest
from skillsync.content.tree import Tree
from skillsync.errors import ContentError, SkillsyncError, UsageError, attempt
from skillsync.formats.entry import Entry
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.scratch import Scratch
from skillsync.patches.apply import apply_patch
from skillsync.patches.merge import Conflicted, merge_trees
from skillsync.patches.model import PatchError
from skillsync.patches.parse import comment_of
from skillsync.patches.render import render_patch
from skillsync.store.store import Store
from skillsync.workspace.patch_file import PatchEdit, PatchFile, check_patch_size


@dataclass(frozen=True)
class Patched:
    entry: Entry
    edit: PatchEdit | None = None  # if the patch file must change too


def with_patch(store: Store, entry: Entry, upstream: Tree, file: PatchFile) -> Patched:
    tree = apply_file(file, upstream)
    store.cache.put(tree)
    return Patched(entry.holding(tree, file.hash))


def with_content(
    store: Store, entry: Entry, upstream: Tree, file: PatchFile, wanted: Tree
) -> Patched:
    """The patch that gives `wanted`. One that does so already is left as it is written."""
    store.cache.put(wanted)
    if wanted.listing == upstream.listing:
        return Patched(entry.holding(upstream), PatchEdit(file, None))
    as_it_is = attempt(lambda: apply_patch(file.text, upstream))
    if isinstance(as_it_is, Tree) and as_it_is.listing == wanted.listing:
        return Patched(entry.holding(wanted, file.hash), PatchEdit(file, file.saved))
    text = comment_of(file.text) + render_patch(upstream, wanted)
    check_patch_size(file.label, len(text))
    store.patches.add(text)
    return Patched(entry.holding(wanted, digest(text)), PatchEdit(file, text))


def merge_patch(
    file: PatchFile, base: Tree | SkillsyncError, upstream: Tree, git: Scratch
) -> Tree | Conflicted:
    """`base` is the old upstream. A patch that does not fit it may be meant for the new one."""
    yours = base if isinstance(base, SkillsyncError) else attempt(lambda: apply_file(file, base))
    if isinstance(base, Tree) and isinstance(yours, Tree):
        return merge_trees(base, yours, upstream, git)
    try:
        return apply_file(file, upstream)
    except ContentError:
        assert isinstance(yours, SkillsyncError)
        if yours is base:
            yours.message = f"cannot merge {file.label} without its old upstream: {yours.message}"
        raise yours from None


def apply_file(file: PatchFile, upstream: Tree) -> Tree:
    if file.saved is None:
        raise UsageError(
            f"its patch {file.label} is missing",
            hint=f"restore it, or take `patch` out of {MANIFEST_FILE}; "
            "`skillsync patch` writes it again from an installed copy",
        )
    try:
        return apply_patch(file.text, upstream)
    except PatchError as error:
        raise PatchError(
            f"{file.label} does not apply: {error.message}",
            hint="if upstream has changed, `skillsync update` merges the patch; otherwise "
            "restore it, or delete it and let `skillsync patch` write it again",
        ) from None
    except ContentError as error:
        message = f"{file.label} is refused: {error.message}"
        raise ContentError(message, details=error.details, code=error.code) from None
