"""Finds the sources that lie in the repository, and that this checkout lacks.

A folder is its own pin, so another checkout would install whatever a change has put there.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.errors import NotFoundError, SkillsyncError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project


class MissingSource(NamedTuple):
    name: str  # of a skill or a collection
    path: str
    problem: str

    @property
    def message(self) -> str:
        return f"the source of {self.name} cannot be read: `{self.path}` {self.problem}"


def find_missing_sources(
    project: Project, settings: Settings, reporter: Reporter
) -> Iterator[MissingSource]:
    """A collection that is missing stands for its members."""
    top = checkout_root(project.root) or project.root
    missing = set()
    for name, collection in sorted(project.manifest.collections.items()):
        path = collection.source.local_path
        if path is None or not _is_within(project.root / path, top):
            continue
        problem = _why_missing(project.root, path)
        if not problem and (project.root / path).is_dir():
            folder = (project.root / path).resolve()
            if collection.lock and not (folder / collection.lock).is_file():
                problem = f"has no {collection.lock}"
            elif part := _part_left_out(folder, settings, reporter):
                problem = f"lacks {part}, which is not checked out"
        if problem:
            missing.add(name)
            yield MissingSource(name, path, problem)

    for name, entry in sorted(project.lock.items()):
        path = entry.source.local_path
        is_declared = name in project.manifest.skills or (
            entry.collection in project.manifest.collections and entry.collection not in missing
        )
        is_local = path is not None and _is_within(project.root / path, top)
        if path and is_local and is_declared and (problem := _why_missing(project.root, path)):
            yield MissingSource(name, path, problem)


def _is_within(place: Path, top: Path) -> bool:
    """A link in the repository counts, wherever it leads."""
    spellings = os.path.normpath(place), os.path.realpath(place)
    return any(Path(spelling).is_relative_to(top) for spelling in spellings)


def _why_missing(root: Path, path: str) -> str:
    from skillsync.sources.path.files import require_local

    try:
        place = require_local(root, path)
    except NotFoundError:
        return "is not in this checkout"
    except SkillsyncError as error:
        return f"is unusable: {error.message}"
    # Git leaves an empty folder in place of a submodule.
    return "is empty" if isinstance(place, Path) and not any(place.iterdir()) else ""


def _part_left_out(folder: Path, settings: Settings, reporter: Reporter) -> str:
    """A submodule that is not checked out, or a file that a sparse checkout skips."""
    from skillsync.git.command import Git
    from skillsync.git.objects import SUBMODULE

    top = checkout_root(folder)
    if top is None:
        return ""
    pathspec = f":(literal){folder.relative_to(top).as_posix()}"
    rows = Git(top, settings, reporter).run("ls-files", "-z", "-t", "--stage", "--", pathspec)
    for row in os.fsdecode(rows).split("\0")[:-1]:
        facts, _, path = row.partition("\t")
        status, mode, *_ = facts.split()
        must_exist = top / path / ".git" if mode == SUBMODULE else top / path
        if (status == "S" or mode == SUBMODULE) and not os.path.lexists(must_exist):
            return (top / path).relative_to(folder).as_posix()
    return ""
