"""The cache of checked skills, and of metadata about pins and sources.

Losing any part of it costs only a download: what is missing or damaged reads as unknown.

The exception is `replaced/`, the backups of a person's edits. Each is flushed to disk before the
original goes, and `clean` leaves them alone.
"""

import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from enum import Enum, auto
from pathlib import Path
from typing import Any, NamedTuple

from skillsync.content.folder import (
    discard,
    find_copy,
    inspect,
    is_junction,
    move,
    read_folder,
    walk,
    write_folder,
)
from skillsync.content.licences import LicenceFiles
from skillsync.content.paths import Keep
from skillsync.content.tree import Listing, Tree, digest
from skillsync.errors import CheckError, ContentError
from skillsync.formats.entry import LockEntry
from skillsync.limits import KIB, MIB
from skillsync.reporter import Reporter
from skillsync.sources.client import Client, Member
from skillsync.sources.kinds import parse_source
from skillsync.sources.source import Request

_READER_VERSION = 2  # raise it when a change to skillsync reads a revision as other content
_LISTER_VERSION = 2  # and this one when it finds other skills in a revision
_MEMBER_FIELDS = ("path", "name", "is_internal", "is_page", "link")
_MEMORY_BUDGET = 32 * MIB
_DELETED_PREFIX = "skillsync-deleted-"


class _MetadataFolder:
    """A store of small JSON values, with one checksummed file for each key."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, key: object) -> Any:
        """Return the value, or None if it is missing or damaged."""
        try:
            with open(self._file(key), "rb", buffering=0) as file:
                checksum, _, data = file.readall().partition(b"\n")
        except OSError:
            return None
        return json.loads(data) if checksum == _checksum(data) else None

    def put(self, key: object, value: object) -> None:
        data = json.dumps(value).encode()
        with suppress(OSError):
            if not self.folder.is_dir():
                self.folder.mkdir(parents=True, exist_ok=True)
            with open(self._file(key), "wb") as file:
                file.write(_checksum(data) + b"\n" + data)

    def _file(self, key: object) -> str:
        return f"{self.folder}/{_checksum(ascii(key).encode()).decode()}"


class Evidence(Enum):
    """Whether an earlier download matched a lock entry."""

    NONE = auto()
    AGREES = auto()
    DIFFERS = auto()


class VerifiedPins:
    """The entries that a download has verified, so that the next run need not repeat it.

    There is one record for each pin and best revision.
    """

    def __init__(self, folder: Path) -> None:
        self.metadata = _MetadataFolder(folder)

    def record(self, entry: LockEntry, best_revision: str) -> None:
        """Record that `entry` is correct for as long as this is its source's best revision."""
        if best_revision:
            self.metadata.put(_pin_key(entry, best_revision), _fingerprint(entry))

    def look_up(self, entry: LockEntry, best_revision: str) -> Evidence:
        recorded = self.metadata.get(_pin_key(entry, best_revision))
        if recorded is None:
            return Evidence.NONE
        return Evidence.AGREES if recorded == _fingerprint(entry) else Evidence.DIFFERS


class LicenceCache:
    """Each pin's licence files, including those above the skill, which no installed copy has.

    There is one record for each pin, and one for each text, which many skills can share.
    """

    def __init__(self, folder: Path) -> None:
        self.metadata = _MetadataFolder(folder)
        self._recent: dict[object, LicenceFiles] = {}
        self._texts: dict[str, bytes] = {}  # by hash

    def get(self, entry: LockEntry) -> LicenceFiles | None:
        key = _licence_key(entry)
        if key in self._recent:
            return self._recent[key]
        stored = self.metadata.get(key)
        if stored is None:
            return None
        stated, hashes = stored
        files = {}
        for path, text_hash in hashes.items():
            if text_hash not in self._texts:
                text = self.metadata.get(text_hash)
                if text is None:
                    return None
                self._texts[text_hash] = text.encode("latin-1")
            files[path] = self._texts[text_hash]
        return LicenceFiles(stated, files)

    def put(self, entry: LockEntry, licence: LicenceFiles) -> None:
        hashes, files = {}, {}
        for path, data in licence.files.items():
            text_hash = digest(data)
            if text_hash not in self._texts:
                self._texts[text_hash] = data
                self.metadata.put(text_hash, data.decode("latin-1"))
            hashes[path] = text_hash
            files[path] = self._texts[text_hash]
        self.metadata.put(_licence_key(entry), [licence.stated, hashes])
        self._recent[_licence_key(entry)] = LicenceFiles(licence.stated, files)


class MemberListing(NamedTuple):
    """The skills that a source offers, and any notices from listing them."""

    members: list[Member]
    notices: tuple[str, ...] = ()
    members_commit: str = ""  # the members' commit, if they are in another repository


class Listings:
    """Which skills a commit offers, so that the next run need not fetch it to list them.

    There is one record for each source, commit and plugin. Only a request for an exact commit is
    cached.
    """

    def __init__(self, folder: Path) -> None:
        self.metadata = _MetadataFolder(folder)

    def members(self, client: Client, place: Request) -> list[Member]:
        listed = self.get(place)
        if listed is None:
            listed = MemberListing(client.members(place))
            self.put(place, listed)
        return listed.members

    def get(self, place: Request, plugin: str = "") -> MemberListing | None:
        stored = self.metadata.get((_LISTER_VERSION, place, plugin))
        if stored is None:
            return None
        rows, notices, elsewhere = stored
        members = []
        for source, ref, *values in rows:
            fields = dict(zip(_MEMBER_FIELDS, values, strict=True))
            members.append(Member(Request(parse_source(source), ref), **fields))
        return MemberListing(members, tuple(notices), elsewhere)

    def put(self, place: Request, listed: MemberListing, plugin: str = "") -> None:
        if not (place.source.has_history and place.source.exact_version(place.requested)):
            return
        rows = []
        for member in listed.members:
            values = [getattr(member, field) for field in _MEMBER_FIELDS]
            rows.append((str(member.request.source), member.request.requested, *values))
        stored = [rows, listed.notices, listed.members_commit]
        self.metadata.put((_LISTER_VERSION, place, plugin), stored)


class Cache:
    """Safe to share between processes: a folder appears by rename, and is hashed on each read."""

    def __init__(self, folder: Path, reporter: Reporter) -> None:
        self.folder = folder
        self.replaced = self.folder / "replaced"
        self._skills = self.folder / "content-v1"
        self.verified_pins = VerifiedPins(self.folder / "confirmed-v1")
        self.listings = Listings(self.folder / "listed-v2")
        self.licences = LicenceCache(self.folder / "licences-v1")
        self._ignore_files = _MetadataFolder(self.folder / "ignored-v1")
        self.commits = _MetadataFolder(self.folder / "commits-v1")  # subjects, by two pins
        self.catalogues = _MetadataFolder(self.folder / "searched-v1")  # for `search`, by commit
        self.neighbours = _MetadataFolder(self.folder / "neighbours-v1")  # of a skill, by commit
        self._reporter = reporter
        self._recent: dict[str, Tree] = {}
        self._keys: dict[str, set[str]] | None = None  # by content hash
        self._memory_left = _MEMORY_BUDGET
        self.is_writable = True

    def path_of(self, listing: Listing) -> Path:
        """Return the folder that would hold this content. It may be absent, and is unchecked."""
        return self._skills / _content_key(listing)

    def get(self, listing: Listing) -> Tree | None:
        key = _content_key(listing)
        if key in self._recent:
            return self._recent[key]
        if tree := read_copy(self._skills / key, listing):
            # The key includes the modes, so the cache's filesystem need not keep them.
            tree = tree._replace(listing=listing)
            self.keep_in_memory(tree)
        return tree

    def find(self, content: str, like: Listing) -> Tree | None:
        """Look up by content hash. If copies differ in modes, take the closest to `like`."""
        candidates = []
        for key in sorted(self._keys_of(content)):
            with suppress(OSError):
                on_disk = inspect(self._skills / key, listed=like.files).listing
                # The filesystem may keep no modes, so try those of `like` too.
                for listing in (on_disk, on_disk.with_modes_of(like)):
                    if _content_key(listing) == key:
                        candidates.append(listing)
        if not candidates:
            return None
        closest = min(candidates, key=lambda listing: len(listing.executable ^ like.executable))
        return self.get(closest)

    def _keys_of(self, content: str) -> set[str]:
        """The folder is listed once in a run, and only if a patch needs it."""
        if self._keys is None:
            self._keys = {}
            with suppress(OSError):
                for key in os.listdir(self._skills):
                    self._index_key(key)
        return self._keys.get(content.removeprefix("sha256:"), set())

    def _index_key(self, key: str) -> None:
        if self._keys is not None:
            self._keys.setdefault(key.partition("-")[0], set()).add(key)

    def get_ignore_files(self, content: str) -> dict[str, bytes] | None:
        """Return the ignore files from the last download of this content, or None if unknown."""
        texts = self._ignore_files.get(content)
        if texts is None:
            return None
        return {path: text.encode("latin-1") for path, text in texts.items()}

    def put_ignore_files(self, content: str, files: Mapping[str, bytes]) -> None:
        texts = {path: data.decode("latin-1") for path, data in files.items()}
        self._ignore_files.put(content, texts)

    def keep_in_memory(self, tree: Tree) -> None:
        """Hold a tree in memory for this run, if the budget allows."""
        cost = 2 * tree.size + KIB * len(tree.files)  # the parsed text is a second copy
        key = _content_key(tree.listing)
        if cost <= self._memory_left and key not in self._recent:
            self._memory_left -= cost
            self._recent[key] = tree

    def put(self, tree: Tree) -> None:
        self.keep_in_memory(tree)
        destination = self.path_of(tree.listing)
        if not self.is_writable or find_copy(destination, tree.listing):
            return None
        try:
            with suppress(FileNotFoundError):  # `cache clean` has just removed the folder
                return self._write(tree, destination)
            self._write(tree, destination)
        except OSError as error:
            if not os.path.lexists(destination):  # if it exists, another process wrote it
                self.is_writable = False
                self._reporter.warn(f"going on without the cache {self.folder}: {error.strerror}")

    def _write(self, tree: Tree, destination: Path) -> None:
        staged = self._skills / f"tmp-{os.urandom(8).hex()}"
        try:
            if not self._skills.is_dir():
                self._skills.mkdir(parents=True, exist_ok=True)
            write_folder(tree.by_path().values(), staged)
            if os.path.lexists(destination) and not find_copy(destination, tree.listing):
                discard(destination)
            move(staged, destination)
            self._index_key(destination.name)
        except BaseException:
            discard(staged)
            raise

    def back_up_edits(self, place: Path, keep: Iterable[str] = ()) -> Path:
        """Back up a folder or file, without the paths in `keep`. `clean` leaves backups alone."""
        return back_up(place, self.replaced, keep)

    def clean(self) -> int:
        """Delete the cached skills and metadata, and return the number of skills.

        Nothing else is deleted, because the user may keep other things in the folder. Each
        subfolder is first renamed, so that a running install sees all of it or none.
        """
        skill_count = len(os.listdir(self._skills)) if self._skills.is_dir() else 0
        folders = (
            self._skills,
            self.verified_pins.metadata.folder,
            self.listings.metadata.folder,
            self.licences.metadata.folder,
            self._ignore_files.folder,
            self.commits.folder,
            self.neighbours.folder,
            self.catalogues.folder,
        )
        for folder in folders:
            with suppress(FileNotFoundError):
                move(folder, self.folder / f"{_DELETED_PREFIX}{os.urandom(8).hex()}")
        for folder in self.folder.glob(f"{_DELETED_PREFIX}*"):  # a killed run's too
            discard(folder)
            if folder.exists():
                raise CheckError(f"could not delete all of {folder}")
        return skill_count


def read_copy(folder: Path, listing: Listing, keep: Keep = ()) -> Tree | None:
    """Load the skill in a folder of the cache or a target, if it has exactly the listed files.

    A folder that is absent, unreadable or different is a miss. One that has the listed files and
    breaks a content rule raises, because then the pin itself is bad.
    """
    try:
        tree = Tree.check(read_folder(folder, keep).without_clutter(listing.files))
    except OSError:
        return None
    except ContentError:
        if find_copy(folder, listing, keep):
            raise
        return None
    return tree if tree.listing.files == listing.files else None


def back_up(place: Path, backups: Path, keep: Iterable[str] = ()) -> Path:
    """Copy a folder or a file, without `keep`, to where only the user can read it.

    A junction is left out, as `copytree` would copy all that it leads to.
    """
    kept = {place / path for path in keep}

    def ignore(folder: str, names: list[str]) -> list[str]:
        children = (Path(folder, name) for name in names)
        return [child.name for child in children if child in kept or is_junction(child)]

    backup_folder = backups / f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(3).hex()}"
    copy = backup_folder / place.name
    try:
        backup_folder.mkdir(mode=0o700, parents=True)
        if place.is_dir():
            shutil.copytree(
                place, copy, symlinks=True, ignore=ignore, copy_function=_copy_and_flush
            )
        else:
            _copy_and_flush(place, copy)
        for folder in (*(parent for parent, _, _ in walk(backup_folder)), backups, backups.parent):
            _flush_folder(folder)
    except OSError as error:
        discard(backup_folder)
        raise CheckError(
            f"cannot keep a copy of your edits in {backups}, so nothing was replaced",
            details=[error.strerror or "a file in it could not be copied"],
            hint="set SKILLSYNC_CACHE_DIR to a writable folder, or move the edits yourself",
        ) from None
    return copy


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()


def _pin_key(entry: LockEntry, best_revision: str) -> object:
    pin = entry.source.identity, entry.requested, entry.revision
    return _READER_VERSION, pin, entry.patch, best_revision


def _fingerprint(entry: LockEntry) -> str:
    content = entry.before_patch, entry.listing.content, sorted(entry.listing.executable)
    claims = (
        entry.version.published,
        entry.version.archive,
        entry.content.description,
        entry.content.allowed_tools,
        entry.version.tag,
    )
    return hashlib.sha256(ascii((content, claims)).encode()).hexdigest()


def _licence_key(entry: LockEntry) -> object:
    return entry.source.identity, entry.revision, entry.upstream


def _content_key(listing: Listing) -> str:
    """The content hash plus a hash of the modes, so that a lock cannot claim other modes."""
    key = listing.content.removeprefix("sha256:")
    if not listing.executable:
        return key
    modes = hashlib.sha256("\n".join(sorted(listing.executable)).encode()).hexdigest()
    return f"{key}-{modes[:16]}"


def _copy_and_flush(source: str | Path, destination: str | Path) -> None:
    shutil.copyfile(source, destination)
    with open(destination, "r+b") as file:
        os.fsync(file.fileno())
    shutil.copystat(source, destination)


def _flush_folder(folder: Path) -> None:
    """Flush a folder's entries. Windows cannot open a folder, but NTFS journals them anyway."""
    if sys.platform != "win32":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
