"""Finds a locked skill's checked content on this machine: in the cache or in a target."""

from collections.abc import Collection
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

from skillsync.content.folder import as_comparable, find_copy, read_folder
from skillsync.content.tree import Tree, digest
from skillsync.errors import CheckError, ContentError, SkillsyncError, attempt
from skillsync.formats.entry import LockEntry
from skillsync.formats.manifest import Manifest
from skillsync.store.cache import Cache, read_copy
from skillsync.workspace.project import read_manifest
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, patch_readings, read_patch_file


class Patches:
    """Patch texts by hash: those that the saved manifest declares, and those added in this run."""

    def __init__(self, workspace: Workspace, manifest: Manifest | None = None) -> None:
        """`manifest` stands in for a saved one that cannot be read, as in a merge."""
        self._manifest = manifest
        self._workspace = workspace
        self._added: dict[str, bytes] = {}

    def add(self, text: bytes) -> None:
        self._added[digest(text)] = text

    def lacks(self, entry: LockEntry) -> bool:
        return bool(entry.patch) and self.find(entry.patch) is None

    def apply(self, entry: LockEntry, upstream: Tree) -> Tree:
        """Return upstream with the entry's patch applied, checked against the entry."""
        if not entry.patch:
            return upstream
        from skillsync.patches.apply import apply_patch

        text = self.find(entry.patch)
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

    def revert(self, entry: LockEntry, patched: Tree) -> Tree | None:
        """Return upstream's content, if reversing the patch gives the hash in the entry."""
        from skillsync.patches.apply import revert_patch

        with suppress(ContentError):
            text = self.find(entry.patch)
            if text:
                tree = revert_patch(text, patched)
                if tree.listing.content == entry.upstream:
                    return tree
        return None

    def find(self, patch: str) -> bytes | None:
        return self._added.get(patch) or self._declared.get(patch)

    @cached_property
    def _declared(self) -> dict[str, bytes]:
        found = {}
        manifest = self._manifest
        if manifest is None and self._workspace.has_manifest:
            manifest = read_manifest(self._workspace)
        for label in manifest.patches.values() if manifest else ():
            with suppress(SkillsyncError):  # the check for stale entries reports it
                file = read_patch_file(self._workspace, label)
                for text in patch_readings(file.saved) if file.saved else ():
                    found[digest(text)] = text
        return found


class LocalStore:
    """Reads the cache and the targets, and never contacts a source."""

    def __init__(self, cache: Cache, patches: Patches, *, checks_modes: bool = True) -> None:
        self.cache = cache
        self.patches = patches
        self._checks_modes = checks_modes  # if not, an installed copy gets the lock's modes

    def find(self, targets: Collection[Target], name: str, entry: LockEntry) -> Tree | None:
        """Return the entry's content, from a copy or by patching a copy of its upstream."""
        tree = self._read_copy(targets, name, entry)
        if tree or not entry.patch:
            return tree
        upstream = self._find_unpatched(targets, name, entry)
        try:
            return upstream and self._patched(entry, upstream)
        except ContentError:  # this copy may have other modes, so let the source decide
            return None

    def find_folder(self, name: str, entry: LockEntry, targets: Collection[Target]) -> Path | None:
        """Return the folder of a checked copy. Only its `SKILL.md` and licence are loaded."""
        if entry.is_editable:
            return None
        cached = self.cache.path_of(entry.listing)
        if _has_valid_copy(cached, entry.with_overrides(keep=()), with_modes=False):
            return cached
        for target in targets:
            if _has_valid_copy(target.path / name, entry, with_modes=True):
                return target.path / name
        return None

    def find_upstream(
        self, name: str, entry: LockEntry, targets: Collection[Target]
    ) -> Tree | None:
        """Return the entry's content without its patch, or None if no copy gives it."""
        found = attempt(partial(self._read_upstream, targets, name, entry))
        return None if isinstance(found, SkillsyncError) else found

    def _read_upstream(
        self, targets: Collection[Target], name: str, entry: LockEntry
    ) -> Tree | None:
        tree = self._read_copy(targets, name, entry)
        if not entry.patch:
            return tree
        reverted = tree and self.patches.revert(entry, tree)
        return reverted or self._find_unpatched(targets, name, entry)

    def _read_copy(self, targets: Collection[Target], name: str, entry: LockEntry) -> Tree | None:
        if entry.is_editable:  # only its own folder says what it holds
            return None
        tree = self.cache.get(entry.listing) or self._read_installed(targets, name, entry)
        if tree:
            entry.check(tree.listing, tree.front)
        return tree

    def _read_installed(
        self, targets: Collection[Target], name: str, entry: LockEntry
    ) -> Tree | None:
        for target in targets:
            tree = read_copy(target.path / name, entry.listing, entry.overrides.keep)
            if tree is None:
                continue
            found = as_comparable(tree.listing, entry.listing, target.path)
            if found == entry.listing or not self._checks_modes:
                tree = tree._replace(listing=entry.listing)
                self.cache.keep_in_memory(tree)
                return tree
        return None

    def _find_unpatched(
        self, targets: Collection[Target], name: str, entry: LockEntry
    ) -> Tree | None:
        """Look in the cache, then in targets that were installed before the patch existed."""
        if tree := self.cache.find(entry.upstream, entry.listing):
            return tree
        for target in targets:
            if tree := _read_unpatched(target.path / name, entry):
                return tree
        return None

    def _patched(self, entry: LockEntry, upstream: Tree) -> Tree:
        tree = self.patches.apply(entry, upstream)
        if entry.patch:
            self.cache.put(tree)
        return tree


def _has_valid_copy(folder: Path, entry: LockEntry, *, with_modes: bool) -> bool:
    """Whether a folder holds the entry's content. Raise if it does and breaks a content rule."""
    written = entry.written
    found = find_copy(folder, written, entry.overrides.keep)
    if found is None:
        return False
    if with_modes and as_comparable(found.listing, written, folder.parent) != written:
        return False
    try:
        entry.check_folder(folder, found)
    except (ContentError, OSError):
        if find_copy(folder, written, entry.overrides.keep):
            raise
        return False  # `cache clean` has just removed it
    return True


def _read_unpatched(folder: Path, entry: LockEntry) -> Tree | None:
    """Load the skill in a folder, if it is the upstream of a patched entry."""
    try:
        files = read_folder(folder, entry.overrides.keep).without_clutter()
        tree = Tree.check(files.as_locked(entry.upstream))
    except (OSError, ContentError):
        return None
    if tree.listing.content != entry.upstream:
        return None
    return tree._replace(listing=as_comparable(tree.listing, entry.listing, folder.parent))
