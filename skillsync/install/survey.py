"""Looks at what is in the targets, and makes a plan for each."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillsync.content.installed import Installed, as_comparable, inspect, usual_spelling
from skillsync.content.paths import RECEIPT_FILE
from skillsync.formats.entry import Entry, Lock
from skillsync.install.plan import Action, Step, plan_target
from skillsync.resolve.requirements import entries_for, expand
from skillsync.workspace.project import Project


def plan_project(project: Project, lock: Lock) -> Iterator[Step]:
    """A target is read only when the caller gets to it."""
    requirements = expand(project.manifest, project.targets)
    for target in project.targets:
        wanted = entries_for(target, lock, requirements)
        yield from plan_target(target, wanted, survey(target.path, wanted))


def plan_changes(project: Project, lock: Lock) -> list[Step]:
    return [step for step in plan_project(project, lock) if step.action is not Action.KEEP]


def survey(target: Path, wanted: Lock) -> dict[str, Installed]:
    """Whatever has a wanted name or a receipt. The user's other skills are not read."""
    if not target.is_dir():
        return {}
    found = {}
    for child in os.scandir(target):
        name = usual_spelling(child.name)
        if name in wanted or os.path.lexists(f"{child.path}/{RECEIPT_FILE}"):
            found[name] = survey_folder(target, child.name, wanted.get(name))
    return found


def survey_folder(target: Path, name: str, entry: Entry | None) -> Installed:
    """On a filesystem that keeps no modes, the folder is taken to have the entry's."""
    found = inspect(f"{target}/{name}")
    if entry is None:
        return found
    return found._replace(listing=as_comparable(found.listing, entry.listing, target))
