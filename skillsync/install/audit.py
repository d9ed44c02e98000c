"""Checks that the manifest, the lock and the disk agree."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from skillsync.content.kept import find_covered, outermost
from skillsync.content.paths import fold
from skillsync.content.spelling import spelt_as_on_disk
from skillsync.errors import ContentError, SkillsyncError
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.receipt import unhashed_paths
from skillsync.install.left_behind import find_left_behind, warn_of_left_behind
from skillsync.install.plan import Action, Step
from skillsync.install.shadows import find_shadows
from skillsync.install.survey import plan_project
from skillsync.install.tracking import tracked_in
from skillsync.reporter import Reporter
from skillsync.resolve.folders import check_member_name
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.store.copies import check_rules
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import REBASE_FOLDER, shelf_folder


class Problem(NamedTuple):
    kind: str
    skill: str
    folder: str = ""
    path: str = ""
    message: str = ""


def verify_disk(
    project: Project, reporter: Reporter, *, strict: bool = False
) -> Iterator[Problem | SkillsyncError]:
    """With `strict`, what could reach an agent unhashed is a problem, not only a message."""
    if not project.has_lock:
        yield Problem("stale", "", message=f"there is no {LOCK_FILE}")
    for stale in find_stale(project, reporter):
        yield Problem("stale", stale.name, message=stale.message)

    own_names = {}
    for step in plan_project(project, project.lock):
        entry = step.entry
        if entry and step.found and step.action in (Action.KEEP, Action.ADOPT):
            try:
                own_names[step.name] = check_rules(step.path, step.found, entry)
                collection = project.manifest.collections.get(entry.collection)
                if not (collection and collection.lock):  # which has keys of its own
                    check_member_name(step.name, own_names[step.name], entry)
            except ContentError as error:
                yield error.about(step.name)
            yield from _unhashed(step, entry, reporter, strict=strict)
        else:
            yield from _differences(step, entry, is_locked=step.name in project.lock)
    left_behind = find_left_behind(project, reporter)
    if strict:
        for each in left_behind:
            message = f"{each.label} was written by skillsync, and {each.folder} is no target"
            yield Problem("leftover", each.name, each.label, message=message)
    else:
        warn_of_left_behind(left_behind, reporter)
    yield from _shadows(project, own_names, reporter, strict=strict)


def find_tracked(project: Project, settings: Settings, reporter: Reporter) -> Iterator[Problem]:
    yield from _tracked_own_folders(project, settings, reporter)
    yield from _tracked_kept(project, settings, reporter)


def _tracked_own_folders(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[Problem]:
    """What a shelf or a work folder holds can end up in a skill."""
    shelves = (shelf_folder(target.path) for target in project.targets)
    for place in (*shelves, project.root / REBASE_FOLDER):
        if tracked_in(place, settings, reporter):
            label = project.workspace.label_of(place)
            yield Problem("tracked", "", label, message=f"git tracks skillsync's own {label}")


def _tracked_kept(project: Project, settings: Settings, reporter: Reporter) -> Iterator[Problem]:
    """What git tracks under a kept path reaches every clone unhashed, and may be a secret."""
    keeping = {fold(name): name for name, entry in project.lock.items() if entry.keep}
    for target in project.targets if keeping else ():
        tracked: dict[str, list[str]] = {}
        for path in tracked_in(target.path, settings, reporter):
            folder, _, inner = path.partition("/")
            if name := keeping.get(fold(folder)):
                tracked.setdefault(name, []).append(inner)
        for name, paths in tracked.items():
            label, entry = f"{target.label}/{name}", project.lock[name]
            for path in outermost(find_covered(entry.keep, paths), entry.listing.files):
                yield Problem("tracked", name, label, path, f"git tracks kept paths of {label}")


def _unhashed(step: Step, entry: Entry, reporter: Reporter, *, strict: bool) -> Iterator[Problem]:
    assert step.found
    if strict:
        message = f"{step.label} holds files that the lock does not cover"
        for path in unhashed_paths(step.name, entry, step.found):
            yield Problem("unhashed", step.name, step.label, path, message)
    elif any("__pycache__" in path for path in step.found.unhashed):
        reporter.note(f"{step.label} holds Python bytecode, which the lock does not cover")


def _shadows(
    project: Project, own_names: Mapping[str, str], reporter: Reporter, *, strict: bool
) -> Iterator[Problem]:
    for shadow in find_shadows(project, own_names):
        if shadow.problem:
            kind, message = "unchecked", f"{shadow.label} {shadow.problem}"
        else:
            kind = "shadow"
            message = f"{shadow.label} can reach an agent in place of the locked `{shadow.skill}`"
        if strict:
            yield Problem(kind, shadow.skill, shadow.label, message=message)
        elif shadow.problem:
            reporter.note(f"not checked: {message}")
        else:
            reporter.warn(message)


def _differences(step: Step, entry: Entry | None, *, is_locked: bool) -> Iterator[Problem]:
    name, label = step.name, step.label
    if entry is None:
        why = "is not in one of its targets" if is_locked else "is no longer in the lock"
        yield Problem("undeclared", name, label, message=f"{label} {why}")
    elif step.found is None:
        yield Problem("absent", name, label, message=f"{label} is not installed")
    elif (on_disk := spelt_as_on_disk(step.target.path, name)) != name:
        yield Problem("absent", name, label, message=f"{label} is spelt `{on_disk}` on disk")
    elif not step.found.is_folder:
        yield Problem("absent", name, label, message=f"{label} is a link or file, not a folder")
    else:
        for kind, path in entry.written.differences(step.found.listing):
            yield Problem(kind, name, label, path, f"{label} differs from the lock")
