"""Decides what each folder of one target needs. Pure: install, dry run and verify share it.

The lock says what is right. The receipt says only what is safe to replace.
"""

from collections.abc import Mapping
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from skillsync.content.installed import Installed
from skillsync.content.listing import Difference
from skillsync.content.paths import IGNORE_FILE
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import LockFile
from skillsync.formats.receipt import Writer, is_damaged, parse_receipt, render_receipt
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
