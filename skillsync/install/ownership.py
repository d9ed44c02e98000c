"""Which installed folders are this project's own, and so can be made again.

A receipt does not say who wrote it: the folder may have been moved in, or be another manifest's.
It is this project's if the lock has its content, had it in an earlier commit, or put it on this
machine.
"""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from skillsync.content.folder import checkout_root
from skillsync.content.paths import IGNORE_FILE
from skillsync.content.tree import Listing
from skillsync.errors import SourceError, some
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import parse_receipt
from skillsync.git.clones import Clones
from skillsync.git.command import Git
from skillsync.install.plan import Action, Step, plan_project
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.trust import read_lines, state_file, write_lines

_INSTALLED_FILE = "installed"
_COMMITS_SEARCHED = 200  # of those that changed the lock


def spare_strangers(
    project: Project, lock: Lock, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> list[Step]:
    """A stranger's folder is left alone. If its name is needed, it is saved before it goes."""
    history = _History(project, settings, reporter)
    staying, strangers = [], []
    for step in steps:
        if not (step.found and step.action in (Action.WRITE, Action.PRUNE, Action.EDITED)):
            staying.append(step)
            continue
        receipt = parse_receipt(step.found.receipt, step.name)
        is_empty = not (step.found.has_receipt or step.found.listing.files)
        if is_empty or (receipt and history.has(step.name, receipt.listing, lock)):
            staying.append(step)
        elif step.name not in lock and step.name not in project.lock:
            strangers.append(step.label)
        elif step.action is Action.EDITED:
            staying.append(step)
        else:
            staying.append(step._replace(action=Action.TAKE_OVER))
    if strangers:
        reporter.warn(
            f"{some(strangers)}: left alone, as this project did not install it; delete it, "
            "or delete only its .skillsync.json to make it your own"
        )
    return staying


def record_installed(project: Project, steps: Iterable[Step], settings: Settings) -> None:
    """Call it before they are carried out. A lost record only makes a later run more careful."""
    file = state_file(project.workspace, settings, _INSTALLED_FILE)
    marks = {_mark(step.name, step.entry.listing) for step in steps if step.entry}
    marks.update(_mark(name, entry.listing) for name, entry in project.lock.items())
    with suppress(OSError):
        if not marks <= (known := set(read_lines(file))):
            write_lines(file, sorted(known | marks))


class _History:
    def __init__(self, project: Project, settings: Settings, reporter: Reporter) -> None:
        self._project = project
        self._settings = settings
        self._reporter = reporter

    def has(self, name: str, written: Listing, lock: Lock) -> bool:
        listing = written.without([IGNORE_FILE])
        for entry in (self._project.lock.get(name), lock.get(name)):
            if entry and entry.listing.files == listing.files:
                return True
        return _mark(name, listing) in self._installed or listing.content in self._committed

    @cached_property
    def _installed(self) -> set[str]:
        with suppress(OSError):
            file = state_file(self._project.workspace, self._settings, _INSTALLED_FILE)
            return set(read_lines(file))
        return set()

    @cached_property
    def _committed(self) -> set[str]:
        """The content hashes that came into the lock, or left it, on any branch."""
        file = self._project.workspace.lock_file
        if top := checkout_root(file.parent):
            log = ("log", "--all", f"--max-count={_COMMITS_SEARCHED}", "--format=", "--patch")
            plain = ("--unified=0", "--text", "--no-textconv", "--no-ext-diff", "--no-color")
            path = f":(literal){file.relative_to(top).as_posix()}"
            with suppress(SourceError):
                text = Git(top, self._settings, self._reporter).run(*log, *plain, "--", path)
                found = re.findall(rb'(?m)^[+-]content = "(sha256:[0-9a-f]{64})"', text)
                return {content.decode() for content in found}
        return set()


def _mark(name: str, listing: Listing) -> str:
    return hashlib.sha256(ascii((name, listing.content)).encode()).hexdigest()[:32]


# JOINED install.changes:
# The steps of a run that writes. They need more to go by than the lock and the receipts.


def plan_changes(
    project: Project, lock: Lock, settings: Settings, reporter: Reporter
) -> list[Step]:
    steps = [step for step in plan_project(project, lock) if step.action is not Action.KEEP]
    steps = excuse_ignored(steps, settings, reporter)
    return spare_strangers(project, lock, steps, settings, reporter)


def excuse_ignored(steps: Iterable[Step], settings: Settings, reporter: Reporter) -> list[Step]:
    """A missing file that git ignores was not deleted: no clone has it."""
    clones, excused = Clones(settings, reporter), []
    for step in steps:
        missing = [path for kind, path in step.edits if kind == "missing"]
        if missing and (ignored := clones.find_ignored(step.path, (), missing)):
            edits = tuple(edit for edit in step.edits if edit.path not in ignored)
            step = step._replace(edits=edits, action=Action.EDITED if edits else Action.WRITE)
        excused.append(step)
    return excused
