"""Decides what each folder needs. Install, dry run and verify all act on the same plan.

The lock says what is right. The receipt says only what is safe to replace.
"""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import Literal, NamedTuple

from skillsync.content.installed import Installed, as_comparable, survey
from skillsync.content.listing import Difference
from skillsync.formats.lockfile import Entry, Lock
from skillsync.formats.receipt import parse_receipt, render_receipt
from skillsync.workspace.project import Target


class Action(Enum):
    KEEP = auto()
    ADOPT = auto()  # the files are right; only the receipt is written
    WRITE = auto()
    PRUNE = auto()
    EDITED = auto()  # ours, with the user's changes in it
    FOREIGN = auto()  # the user's own, under a name that we need
    TAKE_OVER = auto()  # another tool's copy, which `import` replaces


class Step(NamedTuple):
    target: Target
    name: str
    action: Action
    found: Installed | None
    edits: tuple[Difference, ...] = ()

    @property
    def label(self) -> str:
        return f"{self.target.label}/{self.name}"

    @property
    def path(self) -> Path:
        return self.target.path / self.name


def plan(targets: Iterable[Target], lock: Lock) -> Iterator[Step]:
    for target in targets:
        on_disk = survey(target.path, lock)
        for name in sorted(lock.keys() | on_disk.keys()):
            if step := plan_one(target, name, lock.get(name), on_disk.get(name)):
                yield step


def plan_one(
    target: Target,
    name: str,
    entry: Entry | None,
    found: Installed | None,
    by: Literal["install", "pull"] = "install",
) -> Step | None:
    seen = found
    if entry and found:
        seen = found._replace(listing=as_comparable(found.listing, entry.listing, target.path))
    action, edits = decide(name, entry, seen, by)
    return Step(target, name, action, found, edits) if action else None


def decide(
    name: str, entry: Entry | None, found: Installed | None, by: Literal["install", "pull"]
) -> tuple[Action | None, tuple[Difference, ...]]:
    """The action, or None for a folder that is none of our business, and any edits."""
    if found is None:
        return Action.WRITE if entry else None, ()
    if entry and found.listing == entry.listing:
        return Action.KEEP if found.receipt == render_receipt(name, entry, by) else Action.ADOPT, ()

    receipt = parse_receipt(found.receipt, name)
    if entry is None and (receipt is None or receipt.by == "pull"):
        return None, ()
    if receipt is None:
        # A branch switch leaves a folder behind when it holds ignored bytecode.
        is_empty = found.is_folder and not found.listing.files
        return Action.WRITE if is_empty else Action.FOREIGN, ()

    locked = entry.listing.files if entry else {}
    edits = tuple(
        difference
        for difference in receipt.listing.differences(found.listing)
        if difference.kind in ("added", "modified")
        and found.listing.files[difference.path] != locked.get(difference.path)
    )
    return Action.EDITED if edits else Action.WRITE if entry else Action.PRUNE, edits
