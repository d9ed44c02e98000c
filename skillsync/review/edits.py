"""Reviews the hand edits in the installed copies of skills, for `diff --edits`.

A copy is compared with what was installed there: the locked content, or the version that its
receipt lists. An edit that several copies share is shown once, with a note of their targets.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import NOT_A_FILE, as_comparable, inspect, is_present
from skillsync.content.paths import (
    IGNORE_FILE,
    SKILL_FILE,
    bare_paths,
    find_generated,
    find_kept_collisions,
    normalize_disk_name,
    render_ignore_file,
)
from skillsync.content.tree import Listing, Tree, digest
from skillsync.errors import SkillsyncError, SourceError, attempt, short_list
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LOCK_FILE, LockFile
from skillsync.formats.receipt import Receipt, read_receipt
from skillsync.git.clones import find_private
from skillsync.reporter import Reporter
from skillsync.review.base import Base, read_base
from skillsync.review.compare import compare_sides
from skillsync.review.files import Blob, Side
from skillsync.review.model import FileChange, Finding, Review, SkillChange
from skillsync.review.private import find_ignored_upstream
from skillsync.store.store import Store
from skillsync.workspace.history import find_earlier_pins, read_committed_pins
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target

_NOT_FOLLOWED = "a link or special file, not followed"


class CopyState(NamedTuple):
    """A copy that is not as the lock says."""

    skill: str
    label: str
    state: str  # edited, missing, stale, incomplete or unwanted


class Edits(NamedTuple):
    review: Review
    copies: list[CopyState]


class _Copy(NamedTuple):
    target: Target
    folder: Path
    found: Listing
    installed: Listing  # what skillsync put there
    unedited: Listing  # what it would hold now if nobody had edited it
    is_stale: bool  # what was installed is not what the lock has now
    unread: tuple[str, ...]  # kept paths that the lock does not know of

    @property
    def edited_paths(self) -> list[str]:
        return [path for _, path in self.unedited.differences(self.found)]


def review_edits(
    project: Project, store: Store, reporter: Reporter, only: Collection[str] | None = None
) -> Edits:
    """Contact a source only for content that is in no copy, cache or commit."""
    reader = _Reader(project, store, reporter)
    changes, states = [], []
    for name in sorted({*project.lock, *_find_installed(project)}):
        if only is not None and name not in only:
            continue
        entry = project.lock.get(name)
        wanted = project.targets_of(entry) if entry else []
        copies = []
        for target in project.targets:
            copy = reader.scan(target, name, is_wanted=target in wanted)
            state = _state_of(copy, is_wanted=target in wanted)
            if state and (state == "edited" or not (entry and entry.is_editable)):
                states.append(CopyState(name, f"{target.label}/{name}", state))
            if copy:
                copies.append(copy)
        if any(copy.edited_paths or copy.unread for copy in copies):
            changes.append(reader.compare(name, copies))
    return Edits(Review(LOCK_FILE, tuple(changes), takes_approvals=False), states)


@dataclass(frozen=True)
class _Reader:
    project: Project
    store: Store
    reporter: Reporter

    def scan(self, target: Target, name: str, *, is_wanted: bool) -> _Copy | None:
        """Hash a copy, without its kept paths. Return None if the target has no copy."""
        folder, entry = target.path / name, self.project.lock.get(name)
        if not is_present(folder) or folder.resolve() != folder or not folder.is_dir():
            return None
        receipt = read_receipt(folder)
        if not (is_wanted or (receipt and receipt.by == "install")):
            return None
        locked = entry.written if entry else Listing({})
        installed = receipt.listing if receipt and not receipt.is_conflicted else locked
        keep, unread = self._kept_paths(name, folder, receipt)
        found = inspect(folder, keep, {*locked.files, *installed.files}).listing
        if found.files.keys() <= {IGNORE_FILE} and not unread:
            return None

        if entry and as_comparable(found, locked, target.path) == locked:
            return _Copy(target, folder, locked, locked, locked, False, unread)
        found = as_comparable(found, installed, target.path)
        unedited = self._unedited_listing(folder, installed, locked, found)
        unedited = unedited.without(find_kept_collisions(keep, unedited.files.keys() - found.files))
        return _Copy(target, folder, found, installed, unedited, installed != locked, unread)

    def compare(self, name: str, copies: list[_Copy]) -> SkillChange:
        """Combine the edits of all the copies of one skill."""
        entry = self.project.lock.get(name)
        edited = [copy for copy in copies if copy.edited_paths]
        blobs = _blobs_by_hash(copies, entry)
        unread, private = [], set()
        for copy in copies:
            if copy.unread:
                unread.append(f"kept, though not by the lock: {short_list(copy.unread)}")
        for copy in edited:
            pin = self._find_pin(name, copy)
            private |= self._find_private(name, copy, pin or entry)
            if problem := self._load_unedited(name, copy, pin, blobs):
                unread.append(f"the unedited content: {problem}")

        files: dict[object, tuple[FileChange, list[str]]] = {}
        findings: list[Finding] = []
        for copy in edited:
            change = _compare_copy(name, copy, blobs, private)
            findings += change.findings
            unread += change.unread
            label = copy.target.label + (" (another version)" if copy.is_stale else "")
            for file in change.files:
                key = file, copy.found.files.get(file.path)
                files.setdefault(key, (file, []))[1].append(label)

        noted = []
        for file, labels in sorted(files.values(), key=lambda row: row[0].path):
            note = ", ".join(filter(None, (file.note, f"in {', '.join(labels)}")))
            noted.append(file._replace(note=note, origin="project"))
        change = SkillChange(name, entry, entry, tuple(noted), unread=tuple(dict.fromkeys(unread)))
        return change.with_findings(dict.fromkeys(findings))

    def _kept_paths(
        self, name: str, folder: Path, receipt: Receipt | None
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return all the paths not to read, and those on disk that the lock does not keep."""
        entry = self.project.lock.get(name)
        locked = entry.overrides.keep if entry else ()
        others = {
            *self.project.manifest.overrides_of(name).keep,
            *(receipt.keep if receipt else ()),
        }
        unlocked = sorted(bare_paths(others) - bare_paths(locked)) if entry else []
        present = tuple(path for path in unlocked if os.path.lexists(folder / path))
        return tuple(sorted({*locked, *others})), present

    def _unedited_listing(
        self, folder: Path, installed: Listing, locked: Listing, found: Listing
    ) -> Listing:
        """A file is not edited if it is as the lock has it, or is absent because git ignores it."""
        files, executable = dict(installed.files), set(installed.executable)
        absent = []
        for kind, path in installed.differences(found):
            actual = found.files.get(path), path in found.executable
            if actual == (locked.files.get(path), path in locked.executable) and locked.files:
                files.pop(path, None)
                executable.discard(path)
                if path in found.files:
                    files[path] = found.files[path]
                    executable |= found.executable & {path}
            elif kind == "missing":
                absent.append(path)

        ignored = {IGNORE_FILE}.intersection(absent)  # skillsync's own, which `install` puts back
        try:
            if absent:
                ignored |= self.store.sources.clones.find_ignored(folder, (), absent)
        except SourceError as error:
            self.reporter.warn(f"git could not say which files it ignores: {error.message}")
        return Listing(files, frozenset(executable)).without(ignored)

    def _find_pin(self, name: str, copy: _Copy) -> LockEntry | None:
        """Return the entry that a copy was installed from, if it is still known."""
        project, settings = self.project, self.store.settings
        entry, files = project.lock.get(name), copy.installed.without([IGNORE_FILE]).files
        if entry and entry.listing.files == files:
            return entry
        searches = [partial(read_committed_pins, project.workspace)]
        if entry:
            searches.insert(0, partial(find_earlier_pins, project))
        for search in searches:
            pins = attempt(partial(search, name, settings, self.reporter))
            for pin in [] if isinstance(pins, SkillsyncError) else pins:
                if pin.entry.listing.files == files:
                    if pin.patch:
                        self.store.patches.add(pin.patch)
                    return pin.entry
        return None

    def _load_unedited(
        self, name: str, copy: _Copy, pin: LockEntry | None, blobs: dict[str, Blob]
    ) -> str:
        """Add the unedited text of a copy's edited files to `blobs`, or say why not."""

        def lacking() -> list[str]:
            hashes = copy.unedited.files
            paths = hashes.keys() & copy.edited_paths
            return [path for path in paths if hashes[path] not in blobs]

        def add(files: Mapping[str, bytes]) -> None:
            for data in files.values():
                blobs.setdefault(digest(data).removeprefix("sha256:"), data)

        if lacking() and (cached := self.store.cache.get(copy.installed.without([IGNORE_FILE]))):
            add(cached.files)
        if lacking() and pin and self._head:
            head = replace(self._head, lock_file=LockFile({name: pin}, {}))
            wanted = {name: pin.listing.files.keys() & lacking()}
            committed = attempt(partial(head.committed_files, wanted))
            add({} if isinstance(committed, SkillsyncError) else committed.get(name, {}))
        if lacking() and pin:
            # The targets are not offered, as the store would follow the links in a copy.
            [(_, fetched)] = self.store.obtain({name: pin})
            if not isinstance(fetched, Tree):
                return fetched.message
            add(fetched.files)
        return "its version is no longer known" if lacking() else ""

    def _find_private(self, name: str, copy: _Copy, pin: LockEntry | None) -> set[str]:
        """Where git or upstream's ignore files cannot be asked, a file counts as private."""
        clones, paths = self.store.sources.clones, copy.edited_paths
        present = {path for path in paths if path in copy.found.files}
        added = present - copy.unedited.files.keys()
        try:
            private = find_generated(added)
            private |= find_private(clones, copy.folder, present - private)
            private |= clones.find_encrypted(copy.folder, set(paths) - present)
            added -= private
            if pin is None:
                return private | added
            return private | find_ignored_upstream(
                name, pin, present - private, added, self.store, self.reporter
            )
        except SourceError as error:
            self.reporter.warn(f"{name}: its files count as private: {error.message}")
            return set(paths)

    @cached_property
    def _head(self) -> Base | None:
        head = attempt(
            partial(read_base, self.project.workspace, "HEAD", self.store.settings, self.reporter)
        )
        if isinstance(head, SkillsyncError):
            return None
        labels = dict.fromkeys((*head.all_targets, *self.project.by_label))
        return replace(head, all_targets=tuple(labels))


def _find_installed(project: Project) -> Iterator[str]:
    """Yield the name of each folder in a target. Some may be of skills that have left the lock."""
    for target in project.targets:
        if target.path.is_dir():
            yield from map(normalize_disk_name, os.listdir(target.path))


def _state_of(copy: _Copy | None, *, is_wanted: bool) -> str:
    if copy is None:
        return "missing" if is_wanted else ""
    if copy.edited_paths:
        return "edited"
    if not is_wanted:
        return "unwanted"
    if copy.is_stale:
        return "stale"
    return "" if copy.found == copy.installed or copy.unread else "incomplete"


def _blobs_by_hash(copies: list[_Copy], entry: LockEntry | None) -> dict[str, Blob]:
    """Collect the files of all copies: one may have the original of a file edited in another."""
    blobs: dict[str, Blob] = {}
    if entry and entry.overrides.keep:
        blobs[entry.written.files[IGNORE_FILE]] = render_ignore_file(entry.overrides.keep)
    for copy in copies:
        for path, file_hash in copy.found.files.items():
            if file_hash != NOT_A_FILE:
                blobs.setdefault(file_hash, copy.folder / path)
    return blobs


def _compare_copy(
    name: str, copy: _Copy, blobs: Mapping[str, Blob], private: set[str]
) -> SkillChange:
    def side(listing: Listing) -> Side:
        files = listing.files
        return Side(listing, {path: blobs[files[path]] for path in files if files[path] in blobs})

    old, new = side(copy.unedited), side(copy.found)
    change = compare_sides(name, old, new, {}, private)
    findings = change.findings
    if SKILL_FILE not in old.blobs:  # the old description is unknown
        findings = tuple(each for each in findings if each.kind != "changed-description")

    links = sorted(path for path in new.listing.files if path not in new.blobs)
    files = []
    for file in change.files:
        files.append(file._replace(note=_NOT_FOLLOWED) if file.path in links else file)
    unread = (f"{_NOT_FOLLOWED}: {short_list(links)}",) if links else ()
    return replace(change, files=tuple(files), findings=findings, unread=change.unread + unread)
