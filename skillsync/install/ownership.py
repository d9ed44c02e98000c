"""Plans a run that writes, which needs to know more than the lock and the receipts say.

It may delete only the folders that this project installed. A receipt does not say who wrote it: the
folder may have been moved in, or belong to another manifest. A folder is this project's if the lock
has its content, had it in an earlier commit, or installed it on this machine.
"""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from skillsync.content.folder import checkout_root
from skillsync.content.paths import IGNORE_FILE
from skillsync.content.tree import Listing
from skillsync.errors import SourceError, short_list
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


class _History:
    """The content that this project has locked or installed. Git is asked only as a last resort."""

    def __init__(self, project: Project, settings: Settings, reporter: Reporter) -> None:
        self._project = project
        self._settings = settings
        self._reporter = reporter

    def has(self, name: str, written: Listing, lock: Lock) -> bool:
        listing = written.without([IGNORE_FILE])
        for entry in (self._project.lock.get(name), lock.get(name)):
            if entry and entry.listing.files == listing.files:
                return True
        return _fingerprint(name, listing) in self._installed or listing.content in self._committed

    @cached_property
    def _installed(self) -> set[str]:
        with suppress(OSError):
            file = state_file(self._project.workspace, self._settings, _INSTALLED_FILE)
            return set(read_lines(file))
        return set()

    @cached_property
    def _committed(self) -> set[str]:
        """The content hashes that a commit on any branch added to the lock or removed from it."""
        file = self._project.workspace.lock_file
        if repository := checkout_root(file.parent):
            log = ("log", "--all", f"--max-count={_COMMITS_SEARCHED}", "--format=", "--patch")
            plain = ("--unified=0", "--text", "--no-textconv", "--no-ext-diff", "--no-color")
            path = f":(literal){file.relative_to(repository).as_posix()}"
            with suppress(SourceError):
                text = Git(repository, self._settings, self._reporter).run(*log, *plain, "--", path)
                hashes = re.findall(rb'(?m)^[+-]content = "(sha256:[0-9a-f]{64})"', text)
                return {content.decode() for content in hashes}
        return set()


def plan_changes(
    project: Project, lock: Lock, settings: Settings, reporter: Reporter
) -> list[Step]:
    """Return the steps that make the targets equal `lock`, without those that change nothing."""
    steps = [step for step in plan_project(project, lock) if step.action is not Action.KEEP]
    steps = allow_missing_ignored_files(steps, settings, reporter)
    return _protect_unowned(project, lock, steps, settings, reporter)


def allow_missing_ignored_files(
    steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> list[Step]:
    """Do not count a missing file as an edit if git ignores it, since no clone ever had it."""
    clones = Clones(settings, reporter)
    revised = []
    for step in steps:
        missing = [path for kind, path in step.edits if kind == "missing"]
        ignored = clones.find_ignored(step.path, (), missing) if missing else None
        if ignored:
            edits = tuple(edit for edit in step.edits if edit.path not in ignored)
            step = step._replace(edits=edits, action=Action.EDITED if edits else Action.WRITE)
        revised.append(step)
    return revised


def record_installed(project: Project, steps: Iterable[Step], settings: Settings) -> None:
    """Record on this machine what the project installs. Call it before applying the steps.

    A failure is ignored, because a lost record only makes a later run more careful.
    """
    file = state_file(project.workspace, settings, _INSTALLED_FILE)
    fingerprints = {_fingerprint(step.name, step.entry.listing) for step in steps if step.entry}
    fingerprints.update(_fingerprint(name, entry.listing) for name, entry in project.lock.items())
    with suppress(OSError):
        recorded = set(read_lines(file))
        if not fingerprints.issubset(recorded):
            write_lines(file, sorted(recorded | fingerprints))


def _protect_unowned(
    project: Project, lock: Lock, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> list[Step]:
    """Skip folders that this project did not install, or back them up if their name is needed."""
    history = _History(project, settings, reporter)
    revised, unowned = [], []
    for step in steps:
        if not (step.found and step.action in (Action.WRITE, Action.PRUNE, Action.EDITED)):
            revised.append(step)
            continue
        receipt = parse_receipt(step.found.receipt, step.name)
        is_empty = not (step.found.has_receipt or step.found.listing.files)
        if is_empty or (receipt and history.has(step.name, receipt.listing, lock)):
            revised.append(step)
        elif step.name not in lock and step.name not in project.lock:
            unowned.append(step.label)
        elif step.action is Action.EDITED:
            revised.append(step)
        else:
            revised.append(step._replace(action=Action.TAKE_OVER))
    if unowned:
        reporter.warn(
            f"{short_list(unowned)}: left alone, as this project did not install it; delete it, "
            "or delete only its .skillsync.json to make it your own"
        )
    return revised


def _fingerprint(name: str, listing: Listing) -> str:
    return hashlib.sha256(ascii((name, listing.content)).encode()).hexdigest()[:32]
