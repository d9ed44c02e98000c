"""Checked skills, kept between runs. Losing any part of it costs only a download."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from skillsync.content.folder import discard, inspect, move, write_folder
from skillsync.content.licences import Terms
from skillsync.content.tree import Listing, Tree, digest
from skillsync.errors import CheckError
from skillsync.formats.entry import Entry
from skillsync.limits import KIB, MIB
from skillsync.reporter import Reporter
from skillsync.sources.client import Client, Member
from skillsync.sources.kinds import parse_source
from skillsync.sources.source import Want
from skillsync.store.copies import find_copy, read_copy

# JOINED store.notes:
# Small facts in the cache, one file for each. A lost or damaged one reads as unknown.


class Notes:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: object) -> Any:
        """None if it is not known."""
        try:
            checksum, _, data = self._file(key).read_bytes().partition(b"\n")
        except OSError:
            return None
        return json.loads(data) if checksum == _checksum(data) else None

    def put(self, key: object, value: object) -> None:
        data = json.dumps(value).encode()
        with suppress(OSError):
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
            self._file(key).write_bytes(_checksum(data) + b"\n" + data)

    def _file(self, key: object) -> Path:
        return self.folder / _checksum(ascii(key).encode()).decode()


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


# JOINED store.confirmations:
# Which entry a download showed to be right, so that the next run need not download it again.

_READING = 2  # goes up when the same revision comes to give other content


class Evidence(Enum):
    NONE = auto()
    AGREES = auto()
    DIFFERS = auto()


class Confirmations:
    """One small file for each pin and best revision. A lost or damaged one costs a download."""

    def __init__(self, folder: Path) -> None:
        self.notes = Notes(folder)

    def record(self, entry: Entry, best_revision: str) -> None:
        """Note that `entry` is right while its source's best revision is this one."""
        if best_revision:
            self.notes.put(_pin_key(entry, best_revision), _fingerprint(entry))

    def look_up(self, entry: Entry, best_revision: str) -> Evidence:
        recorded = self.notes.get(_pin_key(entry, best_revision))
        if recorded is None:
            return Evidence.NONE
        return Evidence.AGREES if recorded == _fingerprint(entry) else Evidence.DIFFERS


def _pin_key(entry: Entry, best_revision: str) -> object:
    pin = entry.source.identity, entry.requested, entry.revision
    return _READING, pin, entry.patch, best_revision


def _fingerprint(entry: Entry) -> str:
    content = entry.before_patch, entry.listing.content, sorted(entry.listing.executable)
    claims = entry.published, entry.archive, entry.description, entry.allowed_tools, entry.tag
    return hashlib.sha256(ascii((content, claims)).encode()).hexdigest()


# JOINED store.terms:
# What each pin's source says of its licence. No installed copy has a licence file from above.


class KnownTerms:
    """A note for each pin, and one for each text. A lost or damaged one costs a download."""

    def __init__(self, folder: Path) -> None:
        self.notes = Notes(folder)
        self._recent: dict[object, Terms] = {}
        self._texts: dict[str, bytes] = {}  # so that many skills share one

    def get(self, entry: Entry) -> Terms | None:
        key = _terms_key(entry)
        if key in self._recent:
            return self._recent[key]
        note = self.notes.get(key)
        if note is None:
            return None
        stated, hashes = note
        for hash in set(hashes.values()) - self._texts.keys():
            if (text := self.notes.get(hash)) is None:
                return None
            self._texts[hash] = text.encode("latin-1")
        return Terms(stated, {path: self._texts[hash] for path, hash in hashes.items()})

    def put(self, entry: Entry, terms: Terms) -> None:
        hashes = {path: digest(data) for path, data in terms.files.items()}
        for path, hash in hashes.items():
            if hash not in self._texts:
                self._texts[hash] = terms.files[path]
                self.notes.put(hash, terms.files[path].decode("latin-1"))
        self.notes.put(_terms_key(entry), [terms.stated, hashes])
        self._recent[_terms_key(entry)] = Terms(
            terms.stated, {x: self._texts[hashes[x]] for x in hashes}
        )


def _terms_key(entry: Entry) -> object:
    return entry.source.identity, entry.revision, entry.upstream


# JOINED store.listings:
# Which skills a commit offers, kept so that the next run need not fetch it to ask again.


class Listed(NamedTuple):
    members: list[Member]
    remarks: tuple[str, ...] = ()
    elsewhere: str = ""  # the members' commit, if they are in another repository


class Listings:
    """One small file for each place, commit and plugin. A lost or damaged one costs a search.

    Only a place that is asked for at an exact commit is kept.
    """

    def __init__(self, folder: Path) -> None:
        self.notes = Notes(folder)

    def members(self, client: Client, place: Want) -> list[Member]:
        listed = self.get(place)
        if listed is None:
            listed = Listed(client.members(place))
            self.put(place, listed)
        return listed.members

    def get(self, place: Want, plugin: str = "") -> Listed | None:
        note = self.notes.get((place, plugin))
        if note is None:
            return None
        rows, remarks, elsewhere = note
        members = [Member(Want(parse_source(x), ref), path, name) for x, ref, path, name in rows]
        return Listed(members, tuple(remarks), elsewhere)

    def put(self, place: Want, listed: Listed, plugin: str = "") -> None:
        if not (place.source.has_history and place.source.exact_version(place.requested)):
            return
        rows = [(str(x.want.source), x.want.requested, x.path, x.name) for x in listed.members]
        self.notes.put((place, plugin), [rows, listed.remarks, listed.elsewhere])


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
