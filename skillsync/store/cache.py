"""Checked skills, kept between runs. Losing any part of it costs only a download."""

import hashlib
import os
import time
from pathlib import Path

from skillsync.content.folder import discard, write_folder
from skillsync.content.limits import KIB, MIB
from skillsync.content.listing import Listing
from skillsync.content.tree import Tree
from skillsync.errors import CheckError
from skillsync.reporter import Reporter
from skillsync.store.confirmations import Confirmations
from skillsync.store.copies import find_copy, read_copy
from skillsync.store.listings import Listings

_IN_MEMORY = 32 * MIB


class Cache:
    """Safe for many processes: a folder appears by rename, and is hashed on every read."""

    def __init__(self, folder: Path, reporter: Reporter) -> None:
        self.folder = folder
        self.replaced = self.folder / "replaced"
        self._skills = self.folder / "content-v1"
        self.confirmations = Confirmations(self.folder / "confirmed-v1")
        self.listings = Listings(self.folder / "listed-v1")
        self._reporter = reporter
        self._recent: dict[str, Tree] = {}
        self._room = _IN_MEMORY
        self._writable = True

    def place_of(self, listing: Listing) -> Path:
        """Where this content is kept, if it is. Nothing there has been checked."""
        return self._skills / _key(listing)

    def get(self, listing: Listing) -> Tree | None:
        key = _key(listing)
        if key in self._recent:
            return self._recent[key]
        if tree := read_copy(self._skills / key, listing):
            # The key vouches for the modes, so the cache's filesystem need not keep them.
            tree = tree._replace(listing=listing)
            self.keep_in_memory(tree)
        return tree

    def keep_in_memory(self, tree: Tree) -> None:
        """For this run only, while there is room."""
        cost = 2 * tree.size + KIB * len(tree.files)  # the parsed text is a second copy
        key = _key(tree.listing)
        if cost <= self._room and key not in self._recent:
            self._room -= cost
            self._recent[key] = tree

    def put(self, tree: Tree) -> None:
        self.keep_in_memory(tree)
        final = self.place_of(tree.listing)
        if not self._writable or find_copy(final, tree.listing):
            return
        draft = self._skills / f"tmp-{os.urandom(8).hex()}"
        try:
            self._skills.mkdir(parents=True, exist_ok=True)
            write_folder(tree, draft)
            if os.path.lexists(final) and not find_copy(final, tree.listing):
                discard(final)
            os.rename(draft, final)
        except OSError as error:
            if not os.path.lexists(final):  # or another process got there first
                self._writable = False
                self._reporter.warn(f"going on without the cache {self.folder}: {error.strerror}")
        finally:
            discard(draft)

    def keep_edits(self, folder: Path) -> Path:
        """Copy a folder that `--force` is about to replace. `clean` leaves these alone."""
        import shutil

        copy = self.replaced / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
        try:
            return Path(shutil.copytree(folder, copy / folder.name, symlinks=True))
        except OSError as error:
            discard(copy)
            raise CheckError(
                f"cannot keep a copy of your edits in {self.replaced}, so nothing was replaced",
                details=[error.strerror or "a file in it could not be copied"],
                hint="set SKILLSYNC_CACHE_DIR to a writable folder, or move the edits yourself",
            ) from None

    def clean(self) -> int:
        """Delete the cached skills, and only them: the folder may be one the user shares."""
        entries = len(os.listdir(self._skills)) if self._skills.is_dir() else 0
        discard(self.confirmations.folder)
        discard(self.listings.folder)
        discard(self._skills)
        if self._skills.exists():
            raise CheckError(f"could not delete all of {self._skills}")
        return entries


def _key(listing: Listing) -> str:
    """The content hash, and a mark of the modes, so that a lock cannot claim others."""
    key = listing.content.removeprefix("sha256:")
    if not listing.executable:
        return key
    modes = hashlib.sha256("\n".join(sorted(listing.executable)).encode()).hexdigest()
    return f"{key}-{modes[:16]}"
