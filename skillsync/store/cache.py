"""Checked skills, kept between runs. Losing any part of it costs only a download."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from skillsync.content.folder import discard, write_folder
from skillsync.content.installed import inspect
from skillsync.content.limits import KIB, MIB
from skillsync.content.listing import Listing
from skillsync.content.moving import move
from skillsync.content.tree import Tree
from skillsync.errors import CheckError
from skillsync.reporter import Reporter
from skillsync.store.confirmations import Confirmations
from skillsync.store.copies import find_copy, read_copy
from skillsync.store.listings import Listings
from skillsync.store.notes import Notes
from skillsync.store.terms import KnownTerms

_IN_MEMORY = 32 * MIB
_DELETED = "skillsync-deleted-"


class Cache:
    """Safe for many processes: a folder appears by rename, and is hashed on every read."""

    def __init__(self, folder: Path, reporter: Reporter) -> None:
        self.folder = folder
        self.replaced = self.folder / "replaced"
        self._skills = self.folder / "content-v1"
        self.confirmations = Confirmations(self.folder / "confirmed-v1")
        self.listings = Listings(self.folder / "listed-v2")
        self.terms = KnownTerms(self.folder / "licences-v1")
        self._ignore_files = Notes(self.folder / "ignored-v1")
        self._reporter = reporter
        self._recent: dict[str, Tree] = {}
        self._keys: dict[str, set[str]] | None = None  # by content
        self._room = _IN_MEMORY
        self.is_writable = True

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

    def find(self, content: str, like: Listing) -> Tree | None:
        """By the content hash alone. Of copies with other modes, the one most `like` a listing."""
        found = []
        for key in sorted(self._keys_of(content)):
            with suppress(OSError):
                on_disk = inspect(self._skills / key, listed=like.files).listing
                # The filesystem may keep no modes.
                found += [x for x in (on_disk, on_disk.with_modes_of(like)) if _key(x) == key]
        closest = min(found, key=lambda x: len(x.executable ^ like.executable), default=None)
        return closest and self.get(closest)

    def _keys_of(self, content: str) -> set[str]:
        """The folder is listed once in a run, and only if a patch needs it."""
        if self._keys is None:
            self._keys = {}
            with suppress(OSError):
                for key in os.listdir(self._skills):
                    self._note_key(key)
        return self._keys.get(content.removeprefix("sha256:"), set())

    def _note_key(self, key: str) -> None:
        if self._keys is not None:
            self._keys.setdefault(key.partition("-")[0], set()).add(key)

    def get_ignore_files(self, content: str) -> dict[str, bytes] | None:
        """Those that came with the last download of this content. None if that is not known."""
        texts = self._ignore_files.get(content)
        if texts is None:
            return None
        return {path: text.encode("latin-1") for path, text in texts.items()}

    def put_ignore_files(self, content: str, files: Mapping[str, bytes]) -> None:
        texts = {path: data.decode("latin-1") for path, data in files.items()}
        self._ignore_files.put(content, texts)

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
        if not self.is_writable or find_copy(final, tree.listing):
            return None
        try:
            with suppress(FileNotFoundError):  # `cache clean` has just taken the folder away
                return self._write(tree, final)
            self._write(tree, final)
        except OSError as error:
            if not os.path.lexists(final):  # or another process got there first
                self.is_writable = False
                self._reporter.warn(f"going on without the cache {self.folder}: {error.strerror}")

    def _write(self, tree: Tree, final: Path) -> None:
        draft = self._skills / f"tmp-{os.urandom(8).hex()}"
        try:
            self._skills.mkdir(parents=True, exist_ok=True)
            write_folder(tree.by_path().values(), draft)
            if os.path.lexists(final) and not find_copy(final, tree.listing):
                discard(final)
            move(draft, final)
            self._note_key(final.name)
        finally:
            discard(draft)

    def keep_edits(self, place: Path, keep: Iterable[str] = ()) -> Path:
        """Copy a folder or file that is about to go, without `keep`. `clean` leaves these alone."""
        from skillsync.store.backups import back_up

        return back_up(place, self.replaced, keep)

    def clean(self) -> int:
        """Delete the cached skills, and only them: the folder may be one the user shares.

        Each folder is first renamed, so that a running install sees all of it or none.
        """
        entries = len(os.listdir(self._skills)) if self._skills.is_dir() else 0
        kinds = self.confirmations, self.listings, self.terms
        notes = (*(kind.notes for kind in kinds), self._ignore_files)
        for folder in (self._skills, *(each.folder for each in notes)):
            with suppress(FileNotFoundError):
                move(folder, self.folder / f"{_DELETED}{os.urandom(8).hex()}")
        for folder in self.folder.glob(f"{_DELETED}*"):  # of a killed run too
            discard(folder)
            if folder.exists():
                raise CheckError(f"could not delete all of {folder}")
        return entries


def _key(listing: Listing) -> str:
    """The content hash, and a mark of the modes, so that a lock cannot claim others."""
    key = listing.content.removeprefix("sha256:")
    if not listing.executable:
        return key
    modes = hashlib.sha256("\n".join(sorted(listing.executable)).encode()).hexdigest()
    return f"{key}-{modes[:16]}"
