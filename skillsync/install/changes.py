"""The steps of a run that writes. They need more to go by than the lock and the receipts."""

from collections.abc import Iterable

from skillsync.formats.entry import Lock
from skillsync.git.clones import Clones
from skillsync.install.ownership import spare_strangers
from skillsync.install.plan import Action, Step
from skillsync.install.survey import plan_project
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project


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
