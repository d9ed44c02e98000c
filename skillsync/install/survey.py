"""Looks at what is in the targets, and makes a plan for each."""

import os
from collections.abc import Container, Iterator, Mapping
from pathlib import Path

from skillsync.content.folder import is_present
from skillsync.content.installed import Installed, as_comparable, inspect
from skillsync.content.kept import Keep
from skillsync.content.listing import Listing
from skillsync.content.paths import RECEIPT_FILE, usual_spelling
from skillsync.content.spelling import spelt_as_on_disk
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.receipt import parse_receipt
from skillsync.install.plan import Step, plan_target
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target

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
