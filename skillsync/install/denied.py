"""Finds the copies of denied skills, in the targets and in every other folder that agents read.

A copy goes whatever else happens in a run, so nothing here stops for an edit. A folder that holds
anything but the locked files is backed up first.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from skillsync.content.folder import hash_file, inspect, is_link, is_present
from skillsync.content.paths import IGNORE_FILE, RECEIPT_FILE, SKILL_FILE, normalize_disk_name
from skillsync.errors import DeniedError, NotFoundError, UsageError
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.receipt import Receipt, read_receipt
from skillsync.install.editable import with_present_files
from skillsync.install.orphans import list_agent_folders
from skillsync.install.plan import Action, Step, scan_skill_folder
from skillsync.policy import Policy
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.kinds import parse_source
from skillsync.workspace.history import read_committed_pins
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target


def find_denied(
    project: Project, lock: Lock, policy: Policy, settings: Settings, reporter: Reporter
) -> dict[str, DeniedError]:
    """The denied skills that are not disabled. An editable one goes by what its folder holds."""
    if not policy.has_deny_rules:
        return {}
    entries = dict(lock)
    for name, entry in lock.items():
        if entry.is_editable and entry.is_enabled:
            with suppress(NotFoundError):  # it then brings nothing, and the lock is stale
                entries[name] = with_present_files(project, name, entry, settings, reporter)
    return policy.find_denied(entries)


def find_denied_copies(
    project: Project, lock: Lock, policy: Policy, settings: Settings, reporter: Reporter
) -> list[Step]:
    """A step that removes each copy. `lock` is the new one; the project has the old."""
    copies = []
    for target, folder in _list_folders(project, reporter):
        name, receipt = normalize_disk_name(folder.name), read_receipt(folder)
        if receipt is None and target not in project.targets:
            continue  # it may be the skill's source
        locked = [known[name] for known in (lock, project.lock) if name in known]
        entry = _installed_from(folder, receipt, locked)
        if entry is None and receipt and receipt.by == "install":
            earlier = read_committed_pins(project.workspace, name, settings, reporter)
            entry = _installed_from(folder, receipt, [pin.entry for pin in reversed(earlier)])

        error = policy.check_denied(entry) if entry else None
        error = error or _check_by_itself(folder, receipt, policy)
        if not error and name in lock and (entry or is_present(folder / RECEIPT_FILE)):
            error = policy.check_denied(lock[name])  # no other version may stand in for the pin
        if error:
            found = scan_skill_folder(target.path, folder.name, None)
            is_as_locked = any(found.listing.files == each.written.files for each in locked)
            action = Action.PRUNE if receipt and is_as_locked else Action.TAKE_OVER
            copies.append(Step(target, name, None, found, action, denial=error.message))
    return copies


def _check_by_itself(folder: Path, receipt: Receipt | None, policy: Policy) -> DeniedError | None:
    """By what its receipt says of it, or with none, by what it holds."""
    if receipt is None:
        is_a_skill = (folder / SKILL_FILE).is_file()
        return (
            policy.check_denied(inspect(folder).listing.without([IGNORE_FILE]))
            if is_a_skill
            else None
        )
    error = policy.check_denied(receipt.listing.without([IGNORE_FILE]))
    if receipt.by == "pull" and not error:
        with suppress(UsageError):  # a receipt may have been edited
            error = policy.check_denied(parse_source(receipt.source))
    return error


def _list_folders(project: Project, reporter: Reporter) -> Iterator[tuple[Target, Path]]:
    children = []
    for target in project.targets:
        if target.path.is_dir():
            children += [(target, child) for child in sorted(target.path.iterdir())]
    targets = {target.path for target in project.targets}
    for label, child in list_agent_folders(project.workspace, targets, reporter):
        children.append((Target(label, child.parent), child))
    return ((target, child) for target, child in children if child.is_dir() and not is_link(child))


def _installed_from(
    folder: Path, receipt: Receipt | None, entries: Iterable[LockEntry]
) -> LockEntry | None:
    """The first entry that a folder is a copy of: by its receipt, or else by its `SKILL.md`."""
    for entry in entries:
        if receipt:
            is_its_copy = receipt.listing.without([IGNORE_FILE]).files == entry.listing.files
        else:
            file = folder / SKILL_FILE
            locked = entry.listing.files.get(SKILL_FILE)
            is_its_copy = file.is_file() and hash_file(str(file))[0] == locked
        if is_its_copy:
            return entry
    return None
