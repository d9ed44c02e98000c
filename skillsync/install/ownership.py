"""Plans a run that writes, which needs to know more than the lock and the receipts say.

It may delete only the folders that this project installed. A receipt does not say who wrote it: the
folder may have been moved in, or belong to another manifest. A folder is this project's if the lock
has its content, had it in an earlier commit, or installed it on this machine.
"""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property

from skillsync.content.folder import checkout_root
from skillsync.content.paths import IGNORE_FILE, find_kept_collisions
from skillsync.content.tree import Listing
from skillsync.errors import SourceError, short_list
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import parse_receipt
from skillsync.install.editable import can_link, with_present_files
from skillsync.install.plan import Action, Step, plan_project, plan_target, scan_skill_folder
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.state import read_lines, state_file, write_lines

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
        from skillsync.git.command import Git
        from skillsync.git.merges import OTHER_HEADS

        file = self._project.workspace.lock_file
        if repository := checkout_root(file.parent):
            log = ("log", "--all", f"--max-count={_COMMITS_SEARCHED}", "--format=", "--patch")
            heads = ("--ignore-missing", *OTHER_HEADS)  # a pull's other side may be on no branch
            plain = ("--unified=0", "--text", "--no-textconv", "--no-ext-diff", "--no-color")
            path = f":(literal){file.relative_to(repository).as_posix()}"
            with suppress(SourceError):
                text = Git(repository, self._settings, self._reporter).run(
                    *log, *heads, *plain, "--", path
                )
                hashes = re.findall(rb'(?m)^[+-]content = "(sha256:[0-9a-f]{64})"', text)
                return {content.decode() for content in hashes}
        return set()


def plan_changes(
    project: Project, lock: Lock, settings: Settings, reporter: Reporter
) -> list[Step]:
    """Return the steps that make the targets equal `lock`, without those that change nothing."""
    steps = _link_or_copy(
        project, plan_project(project, lock, settings, reporter), settings, reporter
    )
    steps = [_leave_kept_files(step, lock) for step in steps if step.action is not Action.KEEP]
    if any(step.action is Action.EDITED for step in steps):
        from skillsync.install.git_edits import without_gits_changes

        steps = without_gits_changes(steps, settings, reporter)
    return _protect_unowned(project, lock, steps, settings, reporter)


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


def _link_or_copy(
    project: Project, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> list[Step]:
    """An editable skill gets a link in each target that can hold one, and a copy in the others."""
    has_links, chosen = cache(can_link), []
    for step in steps:
        entry = step.entry
        if not (entry and entry.is_editable) or (step.is_link and step.action is Action.KEEP):
            chosen.append(step)
        elif has_links(step.target.path):
            action = Action.WRITE if step.action in (Action.KEEP, Action.ADOPT) else step.action
            chosen.append(step._replace(entry=entry.with_listing(Listing({})), action=action))
        else:
            entry = with_present_files(project, step.name, entry, settings, reporter)
            chosen.append(step._replace(entry=entry))
    return chosen


def _leave_kept_files(step: Step, lock: Lock) -> Step:
    """A disabled skill's kept files stay in its folder, until it is enabled again."""
    entry = lock.get(step.name)
    if entry is None or entry.is_enabled:
        return step
    keep = entry.overrides.keep
    if not find_kept_collisions(keep, [edit.path for edit in step.edits]):
        return step
    found = scan_skill_folder(step.target.path, step.name, None, keep)
    [step] = plan_target(step.target, {}, {step.name: found})
    return step


def _protect_unowned(
    project: Project, lock: Lock, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> list[Step]:
    """Skip folders that this project did not install, or back them up if their name is needed."""
    history = _History(project, settings, reporter)
    revised, unowned = [], []
    for step in steps:
        if not step.found or step.action in (Action.ADOPT, Action.FOREIGN):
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
    if unowned := reporter.only_new("unowned", unowned):
        reporter.warn(
            f"{short_list(unowned)}: left alone, as this project did not install it; delete it, "
            "or delete only its .skillsync.json to make it your own"
        )
    return revised


def _fingerprint(name: str, listing: Listing) -> str:
    return hashlib.sha256(ascii((name, listing.content)).encode()).hexdigest()[:32]
