"""Finds path sources that belong to the repository but are missing from this checkout.

A path source has no revision to pin. A checkout that does have the folder would install whatever a
commit put there, and this checkout cannot check that.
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
    """Yield the missing sources. A missing collection is reported once, not for each member."""
    repository = checkout_root(project.root) or project.root
    missing_collections = set()
    for name, collection in sorted(project.manifest.collections.items()):
        path = collection.source.local_path
        if path is None or not _is_within(project.root / path, repository):
            continue
        problem = _why_missing(project.root, path)
        if not problem and (project.root / path).is_dir():
            folder = (project.root / path).resolve()
            if collection.lock and not (folder / collection.lock).is_file():
                problem = f"has no {collection.lock}"
            elif part := _find_not_checked_out(folder, settings, reporter):
                problem = f"lacks {part}, which is not checked out"
        if problem:
            missing_collections.add(name)
            yield MissingSource(name, path, problem)

    for name, entry in sorted(project.lock.items()):
        path = entry.source.local_path
        if not path or not _is_within(project.root / path, repository):
            continue
        is_in_present_collection = (
            entry.collection in project.manifest.collections
            and entry.collection not in missing_collections
        )
        if name in project.manifest.skills or is_in_present_collection:
            problem = _why_missing(project.root, path)
            if problem:
                yield MissingSource(name, path, problem)


def _is_within(path: Path, repository: Path) -> bool:
    """Whether the path is in the repository. A link there counts, wherever it leads."""
    spellings = os.path.normpath(path), os.path.realpath(path)
    return any(Path(spelling).is_relative_to(repository) for spelling in spellings)


def _why_missing(root: Path, path: str) -> str:
    """Say why a path source cannot be read, or return "" if it can."""
    from skillsync.sources.path.files import require_local

    try:
        place = require_local(root, path)
    except NotFoundError:
        return "is not in this checkout"
    except SkillsyncError as error:
        return f"is unusable: {error.message}"
    # Git leaves an empty folder in place of a submodule.
    return "is empty" if isinstance(place, Path) and not any(place.iterdir()) else ""


def _find_not_checked_out(folder: Path, settings: Settings, reporter: Reporter) -> str:
    """Return a submodule that is not checked out, or a file that a sparse checkout skips, or ""."""
    from skillsync.git.command import Git
    from skillsync.git.objects import SUBMODULE

    repository = checkout_root(folder)
    if repository is None:
        return ""
    pathspec = f":(literal){folder.relative_to(repository).as_posix()}"
    rows = Git(repository, settings, reporter).run(
        "ls-files", "-z", "-t", "--stage", "--", pathspec
    )
    for row in os.fsdecode(rows).split("\0")[:-1]:
        fields, _, path = row.partition("\t")
        status, mode, *_ = fields.split()
        must_exist = repository / path / ".git" if mode == SUBMODULE else repository / path
        if (status == "S" or mode == SUBMODULE) and not os.path.lexists(must_exist):
            return (repository / path).relative_to(folder).as_posix()
    return ""
