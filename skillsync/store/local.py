"""A pin's checked content, as far as the cache and the installed copies have it."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from skillsync.content.folder import as_comparable
from skillsync.content.tree import Tree, digest
from skillsync.errors import CheckError, ContentError, SkillsyncError, attempt
from skillsync.formats.entry import Entry
from skillsync.patches.apply import apply_patch, revert_patch
from skillsync.store.cache import Cache
from skillsync.store.copies import check_copy, read_copy, read_unpatched
from skillsync.workspace.project import read_manifest
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, read_patch_file

# JOINED store.patches:
# The patches that a lock's entries name by their hashes.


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


class LocalStore:
    """It asks no source."""

    def __init__(self, cache: Cache, patches: Patches) -> None:
        self.cache = cache
        self.patches = patches

    def find(self, targets: Collection[Target], name: str, entry: Entry) -> Tree | None:
        """What the targets should hold, if it is here or can be patched from what is."""
        tree = self._read_copy(targets, name, entry)
        if tree or not entry.patch:
            return tree
        upstream = self._find_unpatched(targets, name, entry)
        try:
            return upstream and self._patched(entry, upstream)
        except ContentError:  # a hash says nothing of modes, so the source has the last word
            return None

    def find_folder(self, name: str, entry: Entry, targets: Collection[Target]) -> Path | None:
        """A checked copy in the cache or a target. No more than its `SKILL.md` is loaded."""
        cached = self.cache.place_of(entry.listing)
        if check_copy(cached, entry.keeping(()), with_modes=False):
            return cached
        for target in targets:
            if check_copy(target.path / name, entry, with_modes=True):
                return target.path / name
        return None

    def find_upstream(self, name: str, entry: Entry, targets: Collection[Target]) -> Tree | None:
        """From the cache or a target."""
        found = attempt(partial(self._read_upstream, targets, name, entry))
        return None if isinstance(found, SkillsyncError) else found

    def _read_upstream(self, targets: Collection[Target], name: str, entry: Entry) -> Tree | None:
        tree = self._read_copy(targets, name, entry)
        if not entry.patch:
            return tree
        reverted = tree and self.patches.revert(entry, tree)
        return reverted or self._find_unpatched(targets, name, entry)

    def _read_copy(self, targets: Collection[Target], name: str, entry: Entry) -> Tree | None:
        tree = self.cache.get(entry.listing) or self._read_installed(targets, name, entry)
        if tree:
            entry.check(tree.listing, tree.front)
        return tree

    def _read_installed(self, targets: Collection[Target], name: str, entry: Entry) -> Tree | None:
        for target in targets:
            tree = read_copy(target.path / name, entry.listing, entry.keep)
            if tree and as_comparable(tree.listing, entry.listing, target.path) == entry.listing:
                tree = tree._replace(listing=entry.listing)
                self.cache.keep_in_memory(tree)
                return tree
        return None

    def _find_unpatched(self, targets: Collection[Target], name: str, entry: Entry) -> Tree | None:
        """In the cache, or in a target that was installed before the patch came."""
        copies = (read_unpatched(target.path / name, entry) for target in targets)
        return self.cache.find(entry.upstream, entry.listing) or next(filter(None, copies), None)

    def _patched(self, entry: Entry, upstream: Tree) -> Tree:
        tree = self.patches.apply(entry, upstream)
        if entry.patch:
            self.cache.put(tree)
        return tree
