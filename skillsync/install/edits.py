"""Reads what a person has made of a skill, in its installed copies or in a work folder."""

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
from skillsync.content.paths import IGNORE_FILE, Keep, find_covered, find_litter, outermost
from skillsync.content.tree import File, Listing, Tree, Unchecked
from skillsync.errors import CheckError, ContentError, SkillsyncError, UsageError, first_lines, some
from skillsync.escape import command_line
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import MAX_LOCK, NEWEST_VERSION, LockFile, parse_lock, render_lock
from skillsync.formats.receipt import parse_receipt
from skillsync.formats.toml_text import read_text
from skillsync.git.clones import Clones, find_private
from skillsync.install.plan import survey_folder
from skillsync.install.transaction import Transaction
from skillsync.patches.apply import UPSTREAMS, YOURS, Conflicted, merge_trees
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.store.store import Store
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import REBASE_FOLDER, Workspace, staging_folder

_START_AFRESH = "run `skillsync install --force`, which saves the folder, and edit it again"


class Edited(NamedTuple):
    tree: Tree
    left_out: frozenset[str] = frozenset()  # the files that no patch may take


class Copy(NamedTuple):
    """An installed folder of skillsync's."""

    target: Target
    found: Installed
    edited: Edited  # the locked skill, with this copy's edits


@dataclass(frozen=True)
class EditReader:
    name: str
    entry: Entry
    store: Store
    settings: Settings
    reporter: Reporter

    def read_copies(self, targets: Collection[Target], locked: Tree) -> Iterator[Copy]:
        for target in targets:
            if is_present(target.path / self.name):
                found = survey_folder(target.path, self.name, self.entry)
                if found.receipt and found.listing.files.keys() - {IGNORE_FILE}:
                    yield Copy(target, found, self._read_copy(target, found, locked))

    def read(self, folder: Path, label: str, found: Listing, base: Tree) -> Edited:
        """`found` is what the folder holds, and `base` what it held before it was edited."""
        changed: dict[str, set[str]] = {"added": set(), "missing": set(), "modified": set()}
        for kind, path in base.listing.differences(found):
            changed.get(kind, set()).add(path)
        added, modified = changed["added"], changed["modified"]
        missing = changed["missing"].difference(find_covered(self.entry.keep, changed["missing"]))

        added = {path for path in added if not path.endswith((YOURS, UPSTREAMS))}  # never hidden
        left_out = find_litter(added).union(find_covered(self.entry.keep, added))
        clones, asked = Clones(self.settings, self.reporter), added - left_out
        private = find_private(clones, folder, asked | modified)
        rules = self._upstream_rules(sorted(asked - private))
        private |= clones.find_named(rules, asked | modified)
        if edited := sorted(modified & private):
            raise CheckError(
                f"{label} has edits to files that are not to be committed",
                details=first_lines(edited),
                hint="if they are yours alone, name them in `keep` and run this again; "
                "if they are to be shared, write the patch yourself",
            )
        left_out |= private
        if absent := sorted(clones.find_ignored(folder, (), missing)):
            self.reporter.warn(f"{label}: not deleted, as git ignores them: {some(absent)}")

        _refuse_links(label, found.without(left_out))
        skipped = outermost(left_out, found.files.keys() - left_out)
        tree = _read_tree(folder, label, (*self.entry.keep, *skipped), base, absent)
        if skipped:
            self.reporter.warn(f"{label}: left out of the patch: {some(skipped)}")
        return Edited(tree, frozenset(left_out))

    def _read_copy(self, target: Target, found: Installed, locked: Tree) -> Edited:
        label, listing = f"{target.label}/{self.name}", found.listing
        receipt = parse_receipt(found.receipt, self.name)
        if receipt and receipt.is_conflicted:  # the folder is git's merge, and neither side's
            receipt = None
        written = receipt.listing if receipt else self.entry.written
        if as_comparable(listing, written, target.path) in (written, self.entry.written):
            return Edited(locked)

        if receipt and (unkept := find_covered(receipt.keep, listing.files)):
            raise CheckError(
                f"{label} holds files that are no longer kept",
                details=first_lines(outermost(unkept, written.files)),
                hint="move them away, or name them in `keep` again",
            )
        ours = {
            x.files[IGNORE_FILE] for x in (written, self.entry.written) if IGNORE_FILE in x.files
        }
        if ours and IGNORE_FILE in listing.files and listing.files[IGNORE_FILE] not in ours:
            raise CheckError(
                f"{label}/{IGNORE_FILE} is written by skillsync, and no patch can hold it",
                hint="name your own paths in `keep`, and delete the file",
            )
        if ours:
            listing = listing.without([IGNORE_FILE])

        start = written.without([IGNORE_FILE])
        base = locked if start == locked.listing else self._earlier_version(label, start)
        edited = self.read(target.path / self.name, label, listing, base)
        return edited._replace(tree=self._carried_over(label, base, edited.tree, locked))

    def _earlier_version(self, label: str, listing: Listing) -> Tree:
        """The lock has moved on since this copy was installed, as after `git pull`."""
        if tree := self.store.cache.get(listing):
            return tree
        raise CheckError(
            f"{label} is an edited copy of an earlier version, which is no longer in the cache",
            hint=_START_AFRESH,
        )

    def _carried_over(self, label: str, base: Tree, edited: Tree, locked: Tree) -> Tree:
        merged = merge_trees(base, edited, locked, self.store.scratch)
        if isinstance(merged, Conflicted):
            raise CheckError(
                f"the edits in {label} conflict with what has been locked since it was installed",
                details=first_lines(merged.conflicts),
                hint=_START_AFRESH,
            )
        return merged

    def _upstream_rules(self, added: list[str]) -> Mapping[str, bytes]:
        """Only a download has its ignore files. An added file is worth one."""
        rules = self.store.ignore_files(self.name, self.entry, may_fetch=bool(added))
        if isinstance(rules, SkillsyncError):
            raise type(rules)(
                f"cannot tell whether upstream ignores {some(added)}: {rules.message}",
                hint="run this where its source can be reached, or move the new files away for now",
            ).about(self.name)
        return rules


def agreed_content(copies: Collection[Copy], name: str, locked: Tree) -> Tree:
    """A copy with no edit has no say."""
    trees = {
        f"{copy.target.label}/{name}": copy.edited.tree
        for copy in copies
        if copy.edited.tree.listing != locked.listing
    }
    first, tree = next(iter(trees.items()), ("", locked))
    for label, other in trees.items():
        if differences := tree.listing.differences(other.listing):
            raise CheckError(
                f"{first} and {label} have different edits",
                details=first_lines([difference.path for difference in differences]),
                hint="make them the same, or delete the folder whose edits you do not want",
            )
    return tree


def _refuse_links(label: str, found: Listing) -> None:
    """A link would be read as what it leads to, which may be kept or left out."""
    if links := sorted(path for path, digest in found.files.items() if digest == NOT_A_FILE):
        raise ContentError(
            f"{label} holds what no patch can: a link, a special file or too deep a folder",
            details=first_lines(links),
            hint="name it in `keep` if it is yours alone, or replace it with a copy",
        )


def _read_tree(folder: Path, label: str, skip: Keep, base: Tree, absent: Collection[str]) -> Tree:
    """`base` gives the `absent` files, and the modes if the filesystem keeps none."""
    unchanged = base.by_path()
    try:
        found = read_folder(folder, skip).without_clutter(base.files)
        files = [*found.files, *(unchanged[path] for path in absent)]
        tree = Tree.check(Unchecked(files))
    except ContentError as error:
        message = f"{label} cannot be made a patch: {error.message}"
        raise ContentError(message, details=error.details, code=error.code) from None
    return tree._replace(listing=as_comparable(tree.listing, base.listing, folder.parent))


# JOINED install.work_folder:
# Where a person resolves a patch's conflicts. No agent reads it, and git ignores it.


class Rebase(NamedTuple):
    start: Entry
    onto: Entry  # unpatched


class WorkFolder:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.path = workspace.root / REBASE_FOLDER / name
        self.label = workspace.label_of(self.path)
        self.name = name
        self._state = self.path.with_name(f".{name}.lock")  # no skill's name starts with a dot
        if workspace.inside(self.label) != self.path:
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

    def start(self, rebase: Rebase, files: Collection[File]) -> None:
        state = render_lock(LockFile(rebase._asdict(), {}, NEWEST_VERSION))
        home = self.path.parent
        with Transaction() as change:
            change.put_file(home / IGNORE_FILE, b"*\n", home)
            change.put_file(self._state, state.encode(), home)
            change.put_folder(self.path, files, replacing=False)
            change.commit()

    def read_rebase(self) -> Rebase:
        text = read_text(self._state, MAX_LOCK)
        entries = parse_lock(text, self._state.name).skills if text else {}
        if entries.keys() != set(Rebase._fields):
            start = command_line("skillsync patch", self.name, options="--rebase")
            raise UsageError(
                f"no rebase of {self.name} is under way",
                hint=f"start one with `{start}`",
            )
        return Rebase(**entries)

    def delete(self) -> None:
        home = self.path.parent
        if self.exists:
            with Transaction() as change:  # by one rename, so that no half of it is continued
                change.remove_folder(self.path)
                change.commit()
        discard(staging_folder(home))
        discard(self._state)
        with suppress(OSError):
            if set(os.listdir(home)) <= {IGNORE_FILE}:
                discard(home)
