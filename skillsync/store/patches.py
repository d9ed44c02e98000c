"""The patches that a lock's entries name by their hashes."""

from contextlib import suppress
from functools import cached_property

from skillsync.content.listing import digest
from skillsync.content.tree import Tree
from skillsync.errors import CheckError, ContentError, SkillsyncError
from skillsync.formats.entry import Entry
from skillsync.patches.apply import apply_patch, revert_patch
from skillsync.workspace.patch_file import read_patch_file
from skillsync.workspace.project import read_manifest
from skillsync.workspace.workspace import Workspace


class Patches:
    """Those that the manifest on disk declares, and those that this run made or found."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._others: dict[str, bytes] = {}

    def add(self, text: bytes) -> None:
        self._others[digest(text)] = text

    def lacks(self, entry: Entry) -> bool:
        return bool(entry.patch) and self._find(entry.patch) is None

    def apply(self, entry: Entry, upstream: Tree) -> Tree:
        """What a target should hold, checked against the entry."""
        if not entry.patch:
            return upstream
        text = self._find(entry.patch)
        if text is None:
            raise CheckError(
                "the patch that it was locked with has changed, or is gone",
                hint="run `skillsync lock` and commit the result",
            )
        try:
            tree = apply_patch(text, upstream)
        except ContentError as error:
            hint = "the lock was edited; restore it, or run `skillsync update`"
            message = f"its patch does not apply: {error.message}"
            raise ContentError(message, hint=hint, code=error.code) from None
        entry.check(tree.listing, tree.front)
        return tree

    def revert(self, entry: Entry, patched: Tree) -> Tree | None:
        """Upstream's content, if taking the patch off again gives what the entry says."""
        with suppress(ContentError):
            text = self._find(entry.patch)
            if text and (tree := revert_patch(text, patched)).listing.content == entry.upstream:
                return tree
        return None

    def _find(self, patch: str) -> bytes | None:
        return self._others.get(patch) or self._declared.get(patch)

    @cached_property
    def _declared(self) -> dict[str, bytes]:
        found = {}
        if self._workspace.has_manifest:
            for label in read_manifest(self._workspace).patches.values():
                with suppress(SkillsyncError):  # its entry is stale, and says why
                    file = read_patch_file(self._workspace, label)
                    found[file.hash] = file.text
        return found
