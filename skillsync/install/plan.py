"""Decides what each folder of one target needs. Pure: install, dry run and verify share it.

The lock says what is right. The receipt says only what is safe to replace.
"""

import os
from collections.abc import Container, Iterator, Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import Installed, as_comparable, inspect, is_present
from skillsync.content.paths import (
    IGNORE_FILE,
    RECEIPT_FILE,
    Keep,
    spelt_as_on_disk,
    usual_spelling,
)
from skillsync.content.tree import Difference, Listing
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import LockFile
from skillsync.formats.receipt import Writer, is_damaged, parse_receipt, render_receipt
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target


class Action(Enum):
    KEEP = auto()
    ADOPT = auto()  # the files are right; only the receipt is written
    WRITE = auto()
    PRUNE = auto()
    EDITED = auto()  # ours, with the user's changes in it
    FOREIGN = auto()  # the user's own, under a name that we need
    TAKE_OVER = auto()  # another tool's or project's copy, which is saved before it goes


class Step(NamedTuple):
    target: Target
    name: str
    entry: Entry | None  # what the folder should hold; None if it should go
    found: Installed | None
    action: Action
    edits: tuple[Difference, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.target.label}/{self.name}"

    @property
    def path(self) -> Path:
        return self.target.path / self.name

    @property
    def keep(self) -> tuple[str, ...]:
        """What stays when the folder is replaced."""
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
    """A step for each folder that is our business, in order of name."""
    steps = []
    for name in sorted(wanted.keys() | on_disk.keys()):
        entry, found = wanted.get(name), on_disk.get(name)
        action, edits = _decide(name, entry, found, by)
        if action:
            steps.append(Step(target, name, entry, found, action, edits))
    return steps


def _decide(
    name: str, entry: Entry | None, found: Installed | None, by: Writer
) -> tuple[Action | None, tuple[Difference, ...]]:
    if found is None:
        return Action.WRITE, ()
    if entry and found.listing == entry.written:
        has_receipt = found.receipt == render_receipt(name, entry, by)
        return (Action.KEEP if has_receipt else Action.ADOPT), ()

    receipt = parse_receipt(found.receipt, name)
    is_empty = found.is_folder and not found.listing.files.keys() - {IGNORE_FILE}
    if receipt is None and is_damaged(found) and not is_empty:  # any of it may be an edit
        return Action.EDITED, tuple(entry.written.differences(found.listing) if entry else ())
    if entry is None and (receipt is None or receipt.by == "pull"):
        return None, ()
    if receipt is None:
        # A branch switch leaves a folder behind when it holds ignored bytecode.
        is_free = found.is_folder and not found.listing.files
        return (Action.WRITE if is_free else Action.FOREIGN), ()

    locked, edits = entry.written.files if entry else {}, []
    for difference in receipt.listing.differences(found.listing):
        kind, path = difference
        is_undone = found.listing.files.get(path) != locked.get(path)
        is_repaired = kind == "mode" or (kind == "missing" and (is_empty or path == IGNORE_FILE))
        if is_undone and not is_repaired:
            edits.append(difference)
    if edits:
        return Action.EDITED, tuple(edits)
    return (Action.WRITE if entry else Action.PRUNE), ()


# JOINED install.survey:
# Looks at what is in the targets, and makes a plan for each.

# Where case is ignored, `PDF` takes the place of `pdf`. Whatever it holds, it is not that skill.
_IN_ANOTHER_CASE = Installed(Listing({}), is_folder=False)


def plan_project(project: Project, lock: Lock) -> Iterator[Step]:
    """A target is read only when the caller gets to it."""
    by_target: dict[Target, dict[str, Entry]] = {target: {} for target in project.targets}
    for name, entry in lock.items():
        for target in project.targets_of(entry):
            by_target[target][name] = entry
    for target, wanted in by_target.items():
        yield from plan_target(target, wanted, survey(target.path, wanted))


def plan_skill(
    project: Project, name: str, entry: Entry, skip: Container[Target] = ()
) -> Iterator[Step]:
    """No other skill is read."""
    for target in project.targets:
        if target in skip:
            continue
        wanted = {name: entry} if target in project.targets_of(entry) else {}
        on_disk = {}
        if is_present(target.path / name):
            on_disk[name] = survey_folder(target.path, name, wanted.get(name))
        yield from plan_target(target, wanted, on_disk)


def survey(target: Path, wanted: Lock) -> dict[str, Installed]:
    """Whatever has a wanted name or a receipt. The user's other skills are not read."""
    if not target.is_dir():
        return {}
    found = {}
    for child in os.scandir(target):
        name = usual_spelling(child.name)
        if name in wanted or os.path.lexists(f"{child.path}/{RECEIPT_FILE}"):
            found[name] = survey_folder(target, child.name, wanted.get(name))
    for name in wanted.keys() - found.keys():
        if is_present(target / name) and not _will_go(spelt_as_on_disk(target, name), found):
            found[name] = _IN_ANOTHER_CASE
    return found


def _will_go(name: str, found: Mapping[str, Installed]) -> bool:
    """Whether an install wrote this folder, for a skill whose name has since changed its case."""
    receipt = parse_receipt(found[name].receipt, name) if name in found else None
    return receipt is not None and receipt.by == "install"


def survey_folder(target: Path, name: str, entry: Entry | None, keep: Keep = ()) -> Installed:
    """Neither the entry's kept paths nor those in `keep` are looked at.

    On a filesystem that keeps no modes, the folder is taken to have the entry's.
    """
    if entry is None:
        return inspect(f"{target}/{name}")
    found = inspect(f"{target}/{name}", tuple(sorted({*entry.keep, *keep})), entry.listing.files)
    return found._replace(listing=as_comparable(found.listing, entry.listing, target))
