"""Reads the user's edits to a skill for `patch`, from its installed copies or a work folder."""

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import (
    NOT_A_FILE,
    Installed,
    as_comparable,
    discard,
    is_present,
    read_folder,
)
from skillsync.content.paths import (
    IGNORE_FILE,
    Keep,
    collapse_to_folders,
    find_generated,
    find_kept_collisions,
)
from skillsync.content.tree import File, Listing, Tree, UncheckedTree
from skillsync.errors import (
    CheckError,
    ContentError,
    SkillsyncError,
    UsageError,
    first_lines,
    short_list,
)
from skillsync.escape import command_line
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import MAX_LOCK, NEWEST_VERSION, LockFile, parse_lock, render_lock
from skillsync.formats.receipt import parse_receipt
from skillsync.formats.toml_text import read_text
from skillsync.git.clones import Clones, find_private
from skillsync.install.plan import scan_skill_folder
from skillsync.install.transaction import Transaction
from skillsync.patches.apply import UPSTREAM_SUFFIX, YOURS_SUFFIX, ConflictedMerge, merge_trees
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.store.store import Store
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import MERGE_MARK, REBASE_FOLDER, Workspace, staging_folder


class Edited(NamedTuple):
    """A skill with the user's edits."""

    tree: Tree
    left_out: frozenset[str] = frozenset()  # the files that must not go into a patch


class Copy(NamedTuple):
    """A skill's folder in one target, which skillsync installed."""

    target: Target
    found: Installed
    edited: Edited  # the locked skill, with this copy's edits


@dataclass(frozen=True)
class EditReader:
    name: str
    entry: LockEntry
    store: Store
    settings: Settings
    reporter: Reporter

    def read_copies(self, targets: Collection[Target], locked: Tree) -> Iterator[Copy]:
        for target in targets:
            if not is_present(target.path / self.name):
                continue
            found = scan_skill_folder(target.path, self.name, self.entry)
            has_files = any(path != IGNORE_FILE for path in found.listing.files)
            if found.receipt and has_files:
                yield Copy(target, found, self._read_copy(target, found, locked))

    def read(self, folder: Path, label: str, found: Listing, base: Tree) -> Edited:
        """Read an edited folder, leaving out private and generated files.

        `found` is what the folder holds, and `base` is what it held before it was edited.
        """
        added, missing, modified = set(), set(), set()
        for kind, path in base.listing.differences(found):
            # The two sides of an unresolved conflict are never left out.
            if kind == "added" and not path.endswith((YOURS_SUFFIX, UPSTREAM_SUFFIX)):
                added.add(path)
            elif kind == "missing":
                missing.add(path)
            elif kind == "modified":
                modified.add(path)
        missing = missing.difference(find_kept_collisions(self.entry.overrides.keep, missing))

        left_out = find_generated(added).union(
            find_kept_collisions(self.entry.overrides.keep, added)
        )
        new_files = added - left_out
        clones = Clones(self.settings, self.reporter)
        private = find_private(clones, folder, new_files | modified)
        rules = self._upstream_ignore_files(sorted(new_files - private))
        private |= clones.find_ignored_by(rules, new_files | modified)
        if edited := sorted(modified & private):
            raise CheckError(
                f"{label} has edits to files that are not to be committed",
                details=first_lines(edited),
                hint="if they are yours alone, name them in `keep` and run this again; "
                "if they are to be shared, write the patch yourself",
            )
        left_out |= private
        if absent := sorted(clones.find_ignored(folder, (), missing)):
            self.reporter.warn(f"{label}: not deleted, as git ignores them: {short_list(absent)}")

        _refuse_links(label, found.without(left_out))
        skipped = collapse_to_folders(left_out, found.files.keys() - left_out)
        tree = _read_tree(folder, label, (*self.entry.overrides.keep, *skipped), base, absent)
        if skipped:
            self.reporter.warn(f"{label}: left out of the patch: {short_list(skipped)}")
        return Edited(tree, frozenset(left_out))

    def _read_copy(self, target: Target, found: Installed, locked: Tree) -> Edited:
        label, listing = f"{target.label}/{self.name}", found.listing
        receipt = parse_receipt(found.receipt, self.name)
        if receipt and receipt.is_conflicted:  # git merged the folder, so neither receipt fits it
            receipt = None
        written = receipt.listing if receipt else self.entry.written
        if as_comparable(listing, written, target.path) in (written, self.entry.written):
            return Edited(locked)

        unkept = find_kept_collisions(receipt.keep, listing.files) if receipt else None
        if unkept:
            raise CheckError(
                f"{label} holds files that are no longer kept",
                details=first_lines(collapse_to_folders(unkept, written.files)),
                hint="move them away, or name them in `keep` again",
            )
        generated_hashes = set()  # of the `.gitignore` that skillsync writes for kept paths
        for expected in (written, self.entry.written):
            if IGNORE_FILE in expected.files:
                generated_hashes.add(expected.files[IGNORE_FILE])
        if generated_hashes:
            if IGNORE_FILE in listing.files and listing.files[IGNORE_FILE] not in generated_hashes:
                raise CheckError(
                    f"{label}/{IGNORE_FILE} is written by skillsync, and no patch can hold it",
                    hint="name your own paths in `keep`, and delete the file",
                )
            listing = listing.without([IGNORE_FILE])

        installed = written.without([IGNORE_FILE])
        base = locked if installed == locked.listing else self._earlier_version(label, installed)
        edited = self.read(target.path / self.name, label, listing, base)
        return edited._replace(tree=self._merge_onto_locked(label, base, edited.tree, locked))

    def _earlier_version(self, label: str, listing: Listing) -> Tree:
        """Find the version that a copy was installed from. The lock has changed since."""
        if tree := self.store.cache.get(listing):
            return tree
        raise CheckError(
            f"{label} is an edited copy of an earlier version, which is no longer in the cache",
            hint=self._reinstall_hint,
        )

    def _merge_onto_locked(self, label: str, base: Tree, edited: Tree, locked: Tree) -> Tree:
        merged = merge_trees(base, edited, locked, self.store.scratch)
        if isinstance(merged, ConflictedMerge):
            raise CheckError(
                f"the edits in {label} conflict with what has been locked since it was installed",
                details=first_lines(merged.conflicts),
                hint=self._reinstall_hint,
            )
        return merged

    @property
    def _reinstall_hint(self) -> str:
        install = command_line("skillsync install", self.name, options="--force")
        return f"run `{install}`, which saves the folder, and edit it again"

    def _upstream_ignore_files(self, added: list[str]) -> Mapping[str, bytes]:
        """Return upstream's ignore files. They are downloaded only if files were added."""
        rules = self.store.ignore_files(self.name, self.entry, may_fetch=bool(added))
        if isinstance(rules, SkillsyncError):
            raise type(rules)(
                f"cannot tell whether upstream ignores {short_list(added)}: {rules.message}",
                hint="run this where its source can be reached, or move the new files away for now",
            ).about(self.name)
        return rules


class Rebase(NamedTuple):
    """The entry that a patch was made for, and the entry that it is being moved onto."""

    start: LockEntry
    onto: LockEntry  # unpatched


class WorkFolder:
    """Where the user resolves a patch's conflicts. No agent reads it, and git ignores it."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.path = workspace.root / REBASE_FOLDER / name
        self.label = workspace.label_of(self.path)
        self.name = name
        self._state_file = self.path.with_name(f".{name}.lock")  # no skill's name starts with a dot
        self._merge_mark = self.path.with_name(MERGE_MARK.format(name=name))
        if workspace.writable_path(self.label) != self.path:
            raise UsageError(f"{self.label} is a link", hint="delete it")

    @property
    def exists(self) -> bool:
        return is_present(self.path)

    def refuse_unfinished(self) -> None:
        if self.exists:
            finish = command_line("skillsync patch", self.name, options="--continue")
            raise CheckError(
                f"{self.label} holds a rebase that is not finished",
                hint=f"make your edits there and run `{finish}`, or delete that folder",
            )

    def start(self, rebase: Rebase, files: Collection[File], *, is_merge: bool = False) -> None:
        state = render_lock(LockFile(rebase._asdict(), {}, NEWEST_VERSION))
        parent = self.path.parent
        discard(self._merge_mark)
        with Transaction() as transaction:
            transaction.put_file(parent / IGNORE_FILE, b"*\n", parent)
            if is_merge:
                transaction.put_file(self._merge_mark, b"", parent)
            transaction.put_file(self._state_file, state.encode(), parent)
            transaction.put_folder(self.path, files, replacing=False)
            transaction.commit()

    def read_rebase(self) -> Rebase:
        text = read_text(self._state_file, MAX_LOCK)
        entries = parse_lock(text, self._state_file.name).skills if text else {}
        if entries.keys() != set(Rebase._fields):
            start = command_line("skillsync patch", self.name, options="--rebase")
            raise UsageError(
                f"no rebase of {self.name} is under way",
                hint=f"start one with `{start}`",
            )
        return Rebase(**entries)

    def delete(self) -> None:
        parent = self.path.parent
        if self.exists:
            with Transaction() as transaction:  # one rename, so `--continue` never sees half of it
                transaction.remove_folder(self.path)
                transaction.commit()
        discard(staging_folder(parent))
        discard(self._state_file)
        discard(self._merge_mark)
        with suppress(OSError):
            if set(os.listdir(parent)) <= {IGNORE_FILE}:
                discard(parent)


def common_edited_tree(copies: Collection[Copy], name: str, locked: Tree) -> Tree:
    """Return the edited skill, or `locked` if no copy is edited. Edited copies must be equal."""
    edited = {}
    for copy in copies:
        if copy.edited.tree.listing != locked.listing:
            edited[f"{copy.target.label}/{name}"] = copy.edited.tree
    if not edited:
        return locked
    first_label, first_tree = next(iter(edited.items()))
    for label, tree in edited.items():
        if differences := first_tree.listing.differences(tree.listing):
            raise CheckError(
                f"{first_label} and {label} have different edits",
                details=first_lines([difference.path for difference in differences]),
                hint="make them the same, or delete the folder whose edits you do not want",
            )
    return first_tree


def _refuse_links(label: str, found: Listing) -> None:
    """Refuse links: reading one would copy its target, which may be a kept or private file."""
    if links := sorted(path for path, digest in found.files.items() if digest == NOT_A_FILE):
        raise ContentError(
            f"{label} has a link, a special file or too deep a folder, which no patch can hold",
            details=first_lines(links),
            hint="name it in `keep` if it is yours alone, or replace it with a copy",
        )


def _read_tree(folder: Path, label: str, skip: Keep, base: Tree, absent: Collection[str]) -> Tree:
    """Read a folder as a skill. `base` supplies the `absent` files, and modes if there are none."""
    unchanged = base.by_path()
    try:
        found = read_folder(folder, skip).without_clutter(base.files)
        files = [*found.files, *(unchanged[path] for path in absent)]
        tree = Tree.check(UncheckedTree(files))
    except ContentError as error:
        message = f"{label} cannot be made a patch: {error.message}"
        raise ContentError(message, details=error.details, code=error.code) from None
    return tree._replace(listing=as_comparable(tree.listing, base.listing, folder.parent))
