"""Puts a project's patch on one skill: exactly, or by a merge when an update has moved upstream."""

from dataclasses import dataclass
from functools import partial

from skillsync.content.tree import Tree, digest
from skillsync.errors import ContentError, SkillsyncError, UsageError, attempt
from skillsync.escape import command_line
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.git.scratch import Scratch
from skillsync.patches.apply import Conflicted, apply_patch, merge_trees
from skillsync.patches.parse import MarkersError, PatchError, comment_of
from skillsync.patches.render import render_patch
from skillsync.store.store import Store
from skillsync.workspace.workspace import PatchEdit, PatchFile, check_patch_size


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
    """`base` is the old upstream.

    A killed run, or git's merge of two branches, can leave a patch that is for the new upstream,
    or whose line numbers are for neither. So whichever it fits will do.
    """
    for may_shift in (False, True):
        if isinstance(base, Tree):
            yours = attempt(partial(apply_file, file, base, may_shift=may_shift))
            if isinstance(yours, Tree):
                return merge_trees(base, yours, upstream, git)
        try:
            return apply_file(file, upstream, may_shift=may_shift)
        except PatchError as error:
            misfit = error.message
    hint = f"take `patch` out of {MANIFEST_FILE}, update the skill, and make your edits again"
    if isinstance(base, Tree):
        raise PatchError(misfit, hint=f"restore it; or {hint}")
    message = f"cannot merge {file.label} without the old version: {base.message}"
    raise type(base)(message, hint=f"update where that is installed or cached; or {hint}")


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
        checkout = command_line("git checkout --ours", LOCK_FILE, file.label)
        raise MarkersError(
            f"{file.label}: {error.message}",
            hint=f"take one side with `{checkout}`, "
            "make the other side's edits in the installed skill, and run `skillsync patch`",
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
