"""Checks that the manifest, the lock and the disk agree."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.paths import (
    RECEIPT_FILE,
    bare_paths,
    find_covered,
    fold,
    outermost,
    spelt_as_on_disk,
)
from skillsync.errors import ContentError, SkillsyncError, SourceError
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.receipt import render_receipt, unhashed_paths
from skillsync.install.discoverable import find_shadows
from skillsync.install.local_sources import find_missing_sources
from skillsync.install.orphans import find_left_behind, warn_of_left_behind
from skillsync.install.plan import Action, Step, plan_project
from skillsync.install.tracking import tracked_in
from skillsync.reporter import Reporter
from skillsync.resolve.folders import check_member_name
from skillsync.resolve.stale import find_stale
from skillsync.settings import Settings
from skillsync.store.copies import check_rules
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import REBASE_FOLDER, Workspace, shelf_folder

# JOINED install.committed:
# Tells what every clone of a project gets from what only this machine has.


def find_committed(
    workspace: Workspace, places: Iterable[Path], settings: Settings, reporter: Reporter
) -> set[Path]:
    """The places that git tracks, or tracks something in. With none to ask about, no git runs.

    A submodule's files count. Those of a clone that merely lies in the project do not.
    """
    by_checkout: dict[Path, list[Path]] = {}
    for place in places:
        if top := checkout_root(place.parent):
            by_checkout.setdefault(top, []).append(place)
    if not by_checkout:
        return set()

    own = None if workspace.is_global else checkout_root(workspace.root)
    nested = {top for top in by_checkout if own in top.parents}
    clones = nested - find_committed(workspace, nested, settings, reporter)
    committed = set()
    for top in by_checkout.keys() - clones:
        paths = {place: place.relative_to(top).as_posix() for place in by_checkout[top]}
        tracked = _tracked_near(top, paths.values(), settings, reporter)
        committed.update({place for place, path in paths.items() if fold(path) in tracked})
    return committed


def _tracked_near(
    top: Path, paths: Iterable[str], settings: Settings, reporter: Reporter
) -> set[str]:
    """The tracked files and their folders, folded, in the top folders of these paths."""
    from skillsync.git.command import Git  # most runs of `verify` start no git
    from skillsync.git.scratch import list_tracked

    git, tracked = Git(top, settings, reporter), set()
    for first in {path.partition("/")[0] for path in paths}:
        for inner in list_tracked(git, first):
            path = fold(f"{first}/{inner}".removesuffix("/"))
            while path and path not in tracked:
                tracked.add(path)
                path = path.rpartition("/")[0]
    return tracked


class Problem(NamedTuple):
    kind: str
    skill: str
    folder: str = ""
    path: str = ""
    message: str = ""


class _Uncovered(NamedTuple):
    """Something that could reach an agent, and that the lock does not cover."""

    problem: Problem
    places: Collection[Path]  # every clone gets it if git tracks all of these
    remark: Callable[[], None] = lambda: None  # what to say where it is only this machine's


def verify_disk(
    project: Project, settings: Settings, reporter: Reporter, *, strict: bool = False
) -> Iterator[Problem | SkillsyncError]:
    """What the lock does not cover is a problem if git tracks it, and with `strict` in any case."""
    if not project.has_lock:
        yield Problem("stale", "", message=f"there is no {LOCK_FILE}")
    for stale in find_stale(project, reporter):
        yield Problem("stale", stale.name, message=stale.message)

    own_names, uncovered = {}, list[_Uncovered]()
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
            uncovered += _unhashed(step, entry, reporter, strict=strict)
        else:
            yield from _differences(step, entry, is_locked=step.name in project.lock)
    uncovered += _left_behind(project, reporter)
    uncovered += _shadows(project, own_names, reporter)

    if strict:
        yield from (each.problem for each in uncovered)
        yield from _tracked_own_folders(project, settings, reporter)
        yield from _tracked_kept(project, project.targets, settings, reporter)
        for source in find_missing_sources(project, settings, reporter):
            yield Problem("unread", source.name, message=source.message)
        return
    try:
        yield from _committed(project, uncovered, settings, reporter)
        yield from _tracked_own_folders(project, settings, reporter)
        yield from _tracked_kept(project, _targets_with_kept_files(project), settings, reporter)
    except SourceError as error:
        reporter.warn(
            f"git could not say whether it tracks what the lock does not cover: {error.message}"
        )


def _committed(
    project: Project, uncovered: list[_Uncovered], settings: Settings, reporter: Reporter
) -> Iterator[Problem]:
    places = {place for each in uncovered for place in each.places}
    committed: set[Path] = set()
    try:
        committed = find_committed(project.workspace, places, settings, reporter)
    finally:
        remarks = [each.remark for each in uncovered if not committed.issuperset(each.places)]
        for remark in dict.fromkeys(remarks):
            remark()
    return (each.problem for each in uncovered if committed.issuperset(each.places))


def _tracked_own_folders(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[Problem]:
    """What a shelf or a work folder holds can end up in a skill."""
    shelves = (shelf_folder(target.path) for target in project.targets)
    for place in (*shelves, project.root / REBASE_FOLDER):
        if tracked_in(place, settings, reporter):
            label = project.workspace.label_of(place)
            yield Problem("tracked", "", label, message=f"git tracks skillsync's own {label}")


def _tracked_kept(
    project: Project, targets: Iterable[Target], settings: Settings, reporter: Reporter
) -> Iterator[Problem]:
    """What git tracks under a kept path reaches every clone unhashed, and may be a secret."""
    keeping = {fold(name): name for name, entry in project.lock.items() if entry.keep}
    for target in targets if keeping else ():
        tracked: dict[str, list[str]] = {}
        for path in tracked_in(target.path, settings, reporter):
            folder, _, inner = path.partition("/")
            if name := keeping.get(fold(folder)):
                tracked.setdefault(name, []).append(inner)
        for name, paths in tracked.items():
            label, entry = f"{target.label}/{name}", project.lock[name]
            for path in outermost(find_covered(entry.keep, paths), entry.listing.files):
                yield Problem("tracked", name, label, path, f"git tracks kept paths of {label}")


def _targets_with_kept_files(project: Project) -> list[Target]:
    kept = [(name, path) for name, entry in project.lock.items() for path in bare_paths(entry.keep)]
    return [
        target
        for target in project.targets
        if any(os.path.lexists(target.path / name / path) for name, path in kept)
    ]


def _unhashed(
    step: Step, entry: Entry, reporter: Reporter, *, strict: bool
) -> Iterator[_Uncovered]:
    assert step.found
    message = f"{step.label} holds files that the lock does not cover"
    note = partial(
        reporter.note, f"{step.label} holds Python bytecode, which the lock does not cover"
    )
    for path in unhashed_paths(step.name, entry, step.found):
        if path == RECEIPT_FILE and not strict and _is_only_reformatted(step, entry):
            continue
        found = _Uncovered(
            Problem("unhashed", step.name, step.label, path, message), [step.path / path]
        )
        yield found._replace(remark=note) if "__pycache__" in path else found


def _is_only_reformatted(step: Step, entry: Entry) -> bool:
    """Whether the receipt has the right data and no more, as after a formatter."""
    assert step.found
    read = partial(json.loads, object_pairs_hook=sorted)
    with suppress(ValueError, TypeError, RecursionError):
        return bool(read(step.found.receipt) == read(render_receipt(step.name, entry)))
    return False


def _left_behind(project: Project, reporter: Reporter) -> Iterator[_Uncovered]:
    found = find_left_behind(project, reporter)
    warn = partial(warn_of_left_behind, found, reporter)
    for each in found:
        message = f"{each.label} was written by skillsync, and {each.folder} is no target"
        problem = Problem("leftover", each.name, each.label, message=message)
        yield _Uncovered(problem, [project.workspace.locate(each.label).resolve()], warn)


def _shadows(
    project: Project, own_names: Mapping[str, str], reporter: Reporter
) -> Iterator[_Uncovered]:
    for shadow in find_shadows(project, own_names):
        if shadow.problem:
            kind, message = "unchecked", f"{shadow.label} {shadow.problem}"
            remark = partial(reporter.note, f"not checked: {message}")
        else:
            kind = "shadow"
            message = f"{shadow.label} can reach an agent in place of the locked `{shadow.skill}`"
            remark = partial(reporter.warn, message)
        # Where a committed link leads out of the repository, or nowhere, the link is all there is.
        top = checkout_root(project.root) or project.root
        way = [*shadow.links, shadow.place] if os.path.exists(shadow.place) else [*shadow.links]
        places = [place for place in way if place.is_relative_to(top)] or [shadow.place]
        yield _Uncovered(Problem(kind, shadow.skill, shadow.label, message=message), places, remark)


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
