"""Reads what a person has made of a skill, in its installed copies or in a work folder."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillsync.content.folder import is_present, read_folder
from skillsync.content.installed import Installed, as_comparable
from skillsync.content.kept import Keep, outermost, usual_part
from skillsync.content.listing import Listing
from skillsync.content.paths import IGNORE_FILE, is_dropped
from skillsync.content.tree import Tree, Unchecked
from skillsync.errors import CheckError, ContentError, SkillsyncError, first_lines, some
from skillsync.formats.entry import Entry
from skillsync.formats.receipt import parse_receipt
from skillsync.git.scratch import Scratch
from skillsync.install.survey import survey_folder
from skillsync.install.tracking import ignored_in_skill
from skillsync.patches.merge import Conflicted, merge_trees
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.store.store import Store
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target

_START_AFRESH = "run `skillsync install --force`, which saves the folder, and edit it again"


@dataclass(frozen=True)
class Copy:
    """An installed folder of skillsync's. All that `found` lists is accounted for in `tree`."""

    target: Target
    found: Installed  # it also keeps the files that no patch may take
    tree: Tree  # the locked skill, with this copy's edits


@dataclass(frozen=True)
class EditReader:
    project: Project
    name: str
    entry: Entry
    store: Store
    settings: Settings
    reporter: Reporter

    def read_copies(self, locked: Tree) -> Iterator[Copy]:
        for target in self.project.targets:
            if is_present(target.path / self.name):
                found = survey_folder(target.path, self.name, self.entry)
                if found.receipt and found.listing.files.keys() - {IGNORE_FILE}:
                    yield self._read_copy(target, found, locked)

    def find_left_out(self, folder: Path, found: Listing, start: Listing) -> tuple[Keep, set[str]]:
        """The added paths that no patch may take, and the files that are missing for git's sake."""
        added = found.files.keys() - start.files.keys()
        missing = start.files.keys() - found.files.keys()
        left_out = {path for path in added if usual_part(path) or is_dropped(path)}
        root, settings, reporter = self.project.root, self.settings, self.reporter
        ignored = ignored_in_skill(root, folder, added - left_out, missing, settings, reporter)
        left_out |= ignored & added
        left_out |= self._ignored_upstream(added - left_out)
        return outermost(left_out, found.files.keys() - left_out), ignored & missing

    def _read_copy(self, target: Target, found: Installed, locked: Tree) -> Copy:
        folder, label = target.path / self.name, f"{target.label}/{self.name}"
        receipt = parse_receipt(found.receipt, self.name)  # a merge can leave markers in it
        written = receipt.listing if receipt else self.entry.written
        if as_comparable(found.listing, written, target.path) in (written, self.entry.written):
            return Copy(target, found, locked)
        if self.entry.keep and _has_edited_ignore_file(found.listing, written, self.entry.written):
            raise CheckError(
                f"{label}/{IGNORE_FILE} is written by skillsync, and no patch can hold it",
                hint="name your own paths in `keep`, and delete the file",
            )

        start = _without_ignore_file(written)
        now = _without_ignore_file(found.listing) if self._owns_ignore_file(written) else None
        left_out, absent = self.find_left_out(folder, now or found.listing, start)
        if left_out:
            self.reporter.warn(
                f"{label}: left out of the patch: {some(left_out)}; "
                "`install` stops for them until you name them in `keep`, or delete them"
            )
            found = survey_folder(target.path, self.name, self.entry, left_out)
        if absent:
            self.reporter.warn(f"{label}: not deleted, as git ignores them: {some(sorted(absent))}")
        base = locked if start == locked.listing else self._earlier_version(label, start)
        edited = read_edited(folder, label, found.keep, base, absent)
        return Copy(target, found, self._carried_over(label, base, edited, locked))

    def _owns_ignore_file(self, written: Listing) -> bool:
        return IGNORE_FILE in written.files or bool(self.entry.keep)

    def _earlier_version(self, label: str, listing: Listing) -> Tree:
        """The lock has moved on since this copy was installed, as after `git pull`."""
        if tree := self.store.cache.get(listing):
            return tree
        raise CheckError(
            f"{label} is an edited copy of an earlier version, which is no longer in the cache",
            hint=_START_AFRESH,
        )

    def _carried_over(self, label: str, base: Tree, edited: Tree, locked: Tree) -> Tree:
        merged = merge_trees(base, edited, locked, self._git)
        if isinstance(merged, Conflicted):
            raise CheckError(
                f"the edits in {label} conflict with what has been locked since it was installed",
                details=first_lines(merged.conflicts),
                hint=_START_AFRESH,
            )
        return merged

    def _ignored_upstream(self, added: Collection[str]) -> set[str]:
        if not added:
            return set()
        if isinstance(rules := self._upstream_rules, SkillsyncError):
            self.reporter.warn(
                f"{self.name}: could not check whether upstream ignores {some(sorted(added))}"
            )
            return set()
        return self._git.find_ignored(rules, added)

    @cached_property
    def _upstream_rules(self) -> Mapping[str, bytes] | SkillsyncError:
        return self.store.ignore_files(self.name, self.entry)

    @property
    def _git(self) -> Scratch:
        return Scratch(self.settings, self.reporter)


def read_edited(
    folder: Path, label: str, keep: Keep, base: Tree, absent: Collection[str] = ()
) -> Tree:
    """`base` gives the `absent` files, and the modes if the filesystem keeps none."""
    unchanged = base.by_path()
    try:
        files = [*read_folder(folder, keep).files, *(unchanged[path] for path in absent)]
        tree = Tree.check(Unchecked(files))
    except ContentError as error:
        message = f"{label} cannot be made a patch: {error.message}"
        raise ContentError(message, details=error.details, code=error.code) from None
    return tree._replace(listing=as_comparable(tree.listing, base.listing, folder.parent))


def agreed_content(copies: Collection[Copy], name: str, locked: Tree) -> Tree:
    """A copy with no edit has no say."""
    edited = [copy for copy in copies if copy.tree.listing != locked.listing]
    for other in edited[1:]:
        if differences := edited[0].tree.listing.differences(other.tree.listing):
            first, second = (f"{copy.target.label}/{name}" for copy in (edited[0], other))
            raise CheckError(
                f"{first} and {second} have different edits",
                details=first_lines([difference.path for difference in differences]),
                hint="make them the same, or delete the folder whose edits you do not want",
            )
    return edited[0].tree if edited else locked


def _has_edited_ignore_file(found: Listing, *ours: Listing) -> bool:
    return found.files.get(IGNORE_FILE) not in (None, *(x.files.get(IGNORE_FILE) for x in ours))


def _without_ignore_file(listing: Listing) -> Listing:
    files = {path: digest for path, digest in listing.files.items() if path != IGNORE_FILE}
    return Listing(files, listing.executable - {IGNORE_FILE})
