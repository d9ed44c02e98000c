"""Scans the targets and decides what each skill folder needs. Nothing here writes.

`install`, `--dry-run` and `verify` share these plans. The lock says what a folder should hold. The
folder's receipt says only whether it is safe to replace.
"""

import os
from collections.abc import Container, Iterator, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import Installed, as_comparable, inspect, is_link, is_present
from skillsync.content.paths import (
    IGNORE_FILE,
    RECEIPT_FILE,
    Keep,
    normalize_disk_name,
    spelt_as_on_disk,
)
from skillsync.content.tree import Difference, Listing
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import LockFile
from skillsync.formats.receipt import Writer, is_damaged, is_receipt_of, parse_receipt
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target

_NOT_A_FOLDER = Installed(Listing({}), is_folder=False)


class Action(Enum):
    KEEP = auto()
    ADOPT = auto()  # the files are right; only the receipt is written
    WRITE = auto()
    PRUNE = auto()
    EDITED = auto()  # skillsync wrote it, and the user has edited it
    FOREIGN = auto()  # the user's own folder, under a name that a skill needs
    TAKE_OVER = auto()  # backed up first: another tool's or project's copy, or a denied one


class Step(NamedTuple):
    """What one skill folder in one target needs."""

    target: Target
    name: str
    entry: LockEntry | None  # what the folder should hold; None if it should go
    found: Installed | None
    action: Action
    edits: tuple[Difference, ...] = ()
    denial: str = ""  # why what the folder holds now is denied, if it is

    @property
    def label(self) -> str:
        return f"{self.target.label}/{self.name}"

    @property
    def path(self) -> Path:
        return self.target.path / self.name

    @property
    def is_link(self) -> bool:
        """Whether the place should be a link. A copy of an editable skill lists its files."""
        return self.entry is not None and not self.entry.listing.files

    @property
    def keep(self) -> tuple[str, ...]:
        """The paths that are preserved when the folder is replaced."""
        return self.found.keep if self.found else ()


class Outcome(NamedTuple):
    """What a run did, or a dry run would do."""

    before: LockFile
    after: LockFile
    steps: list[Step]
    undeclared: tuple[str, ...] = ()  # by `remove`, whether or not they were installed


def plan_target(
    target: Target, wanted: Lock, on_disk: Mapping[str, Installed], by: Writer = "install"
) -> list[Step]:
    """Return a step for each folder that is wanted or that an install wrote, sorted by name."""
    steps = []
    for name in sorted(wanted.keys() | on_disk.keys()):
        entry, found = wanted.get(name), on_disk.get(name)
        action, edits = _decide(name, entry, found, by)
        if action:
            steps.append(Step(target, name, entry, found, action, edits))
    return steps


def plan_project(
    project: Project, lock: Lock, settings: Settings, reporter: Reporter
) -> Iterator[Step]:
    """Yield the steps for every target. Each is scanned only when the caller reaches it."""
    editable = {name for name, entry in (*project.lock.items(), *lock.items()) if entry.is_editable}
    for target, wanted in project.entries_by_target(lock).items():
        on_disk = _scan_target(target.path, wanted)
        links = editable | {name for name, found in on_disk.items() if not found.is_folder}
        if not links:
            yield from plan_target(target, wanted, on_disk)
            continue
        from skillsync.install.editable import find_own_links, with_present_files

        for name, entry in wanted.items():
            if entry.is_editable and name in on_disk and on_disk[name].is_folder:  # a copy
                wanted[name] = with_present_files(project, name, entry, settings, reporter)
        steps = {step.name: step for step in plan_target(target, wanted, on_disk)}
        for name in find_own_links(project, lock, target, links, settings):
            steps[name] = _plan_link(project.root, target, name, wanted.get(name))
        yield from (steps[name] for name in sorted(steps))


def plan_skill(
    project: Project, name: str, entry: LockEntry, skip: Container[Target] = ()
) -> Iterator[Step]:
    """Yield the steps for one skill, without reading any other."""
    for target in project.targets:
        if target in skip:
            continue
        wanted = {name: entry} if target in project.targets_of(entry) else {}
        on_disk = {}
        if is_present(target.path / name):
            on_disk[name] = scan_skill_folder(target.path, name, wanted.get(name))
        yield from plan_target(target, wanted, on_disk)


def scan_skill_folder(
    target: Path, name: str, entry: LockEntry | None, keep: Keep = ()
) -> Installed:
    """Hash one skill folder, except for the entry's kept paths and those in `keep`.

    On a filesystem without file modes, the folder is assumed to have the entry's modes.
    """
    if entry is None:
        return inspect(f"{target}/{name}", keep)
    found = inspect(
        f"{target}/{name}", tuple(sorted({*entry.overrides.keep, *keep})), entry.listing.files
    )
    return found._replace(listing=as_comparable(found.listing, entry.listing, target))


def _plan_link(root: Path, target: Target, name: str, entry: LockEntry | None) -> Step:
    """The step for a link that skillsync made for an editable skill."""
    from skillsync.install.editable import is_sound_link

    step = Step(target, name, entry, _NOT_A_FOLDER, Action.PRUNE)
    if entry is None:
        return step
    is_right = step.is_link and is_sound_link(step.path, entry.linked_folder(root))
    return step._replace(action=Action.KEEP if is_right else Action.WRITE)


def _decide(
    name: str, entry: LockEntry | None, found: Installed | None, by: Writer
) -> tuple[Action | None, tuple[Difference, ...]]:
    """Return a folder's action and the user's edits. No action means: leave it alone."""
    if found is None:
        return Action.WRITE, ()
    if entry and found.is_folder and found.listing == entry.written:
        has_receipt = is_receipt_of(found.receipt, name, entry, by)
        return (Action.KEEP if has_receipt else Action.ADOPT), ()

    receipt = parse_receipt(found.receipt, name)
    is_empty = found.is_folder and all(path == IGNORE_FILE for path in found.listing.files)
    if receipt is None and is_damaged(found) and not is_empty:  # any difference may be an edit
        return Action.EDITED, tuple(entry.written.differences(found.listing) if entry else ())
    if entry is None and (receipt is None or receipt.by == "pull"):
        return None, ()
    if receipt is None:
        # Switching branches leaves a folder behind when it holds ignored bytecode.
        is_free = found.is_folder and not found.listing.files
        return (Action.WRITE if is_free else Action.FOREIGN), ()

    locked_files = entry.written.files if entry else {}
    edits = []
    for difference in receipt.listing.differences(found.listing):
        kind, path = difference
        would_be_lost = found.listing.files.get(path) != locked_files.get(path)
        is_safe_to_repair = kind == "mode" or (
            kind == "missing" and (is_empty or path == IGNORE_FILE)
        )
        if would_be_lost and not is_safe_to_repair:
            edits.append(difference)
    if edits:
        return Action.EDITED, tuple(edits)
    return (Action.WRITE if entry else Action.PRUNE), ()


def _scan_target(target: Path, wanted: Lock) -> dict[str, Installed]:
    """Note each link, and read each folder that has a wanted name or a receipt."""
    if not target.is_dir():
        return {}
    found = {}
    for child in os.scandir(target):
        name = normalize_disk_name(child.name)
        if name in wanted or is_link(child) or os.path.lexists(f"{child.path}/{RECEIPT_FILE}"):
            found[name] = scan_skill_folder(target, child.name, wanted.get(name))
    for name in wanted.keys() - found.keys():
        if not is_present(target / name):
            continue
        # On a case-insensitive filesystem, a folder `PDF` blocks the name `pdf`. It is never taken
        # for that skill, whatever it holds.
        if not _will_be_pruned(spelt_as_on_disk(target, name), found):
            found[name] = _NOT_A_FOLDER
    return found


def _will_be_pruned(name: str, found: Mapping[str, Installed]) -> bool:
    """Whether an install wrote this folder, for a skill whose name has since changed its case."""
    receipt = parse_receipt(found[name].receipt, name) if name in found else None
    return receipt is not None and receipt.by == "install"
