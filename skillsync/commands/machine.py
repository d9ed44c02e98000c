"""`cache clean` and `cache fill`."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillsync.commands.session import open_session
from skillsync.errors import CheckError, SkillsyncError, UsageError, some
from skillsync.escape import command_line
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh
from skillsync.settings import Settings
from skillsync.store.cache import Cache
from skillsync.store.store import find_terms
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import Project, load_project
from skillsync.workspace.trust import (
    as_typed,
    is_for_skills,
    read_remembered,
    repository_of,
    write_remembered,
)
from skillsync.workspace.workspace import Workspace


def clean_cache(settings: Settings, reporter: Reporter) -> int:
    """Returns the number of skills that were deleted."""
    cache = Cache(settings.cache_folder, reporter)
    deleted = cache.clean()
    if cache.replaced.exists():
        reporter.note(f"the edits that --force replaced are still in {cache.replaced}")
    return deleted


def fill_cache(workspace: Workspace, settings: Settings, reporter: Reporter) -> int:
    """From the installed copies that match the lock, and from the sources for the rest."""
    project = load_project(workspace)
    require_fresh(project, reporter)
    with open_session(workspace, settings, reporter, writes=False) as session:
        cache = session.store.cache
        for _, tree in session.store.require(project.lock, project.targets):
            cache.put(tree)
        terms = find_terms(session.store, project.lock, project.targets)
        if unread := sorted(name for name, found in terms if isinstance(found, SkillsyncError)):
            reporter.note(f"could not fetch the licence files of {some(unread)}, for `export`")
    if not cache.is_writable:
        hint = "set SKILLSYNC_CACHE_DIR to a writable folder"
        raise CheckError(f"cannot fill the cache {cache.folder}", hint=hint)
    return len(project.lock)


# JOINED commands.trust:
# `trust`, and the consent that comes from typing a path to another command.


def trust(
    workspace: Workspace, settings: Settings, reporter: Reporter, paths: Sequence[Path]
) -> list[Path]:
    """Returns the real paths."""
    real = [Path(os.path.realpath(path)) for path in paths]
    with exclusive(workspace.root, settings, reporter):
        write_remembered(workspace, settings, [*read_remembered(workspace, settings), *real])
    return real


def distrust(
    workspace: Workspace, settings: Settings, reporter: Reporter, paths: Sequence[Path]
) -> list[Path]:
    with exclusive(workspace.root, settings, reporter):
        remembered = read_remembered(workspace, settings)
        forgotten = [_find_remembered(workspace, path, remembered) for path in paths]
        write_remembered(workspace, settings, set(remembered) - set(forgotten))
    return forgotten


def remember_typed(project: Project, settings: Settings, reporter: Reporter) -> None:
    """Only what needs consent. The command itself had it, so a failure here does not fail that."""
    workspace = project.workspace
    if workspace.is_global or not project.typed:
        return
    targets = {target.path for target in project.targets if not is_for_skills(target.path)}
    needed = []
    for typed in project.typed:
        path = as_typed(workspace, typed)
        if path in targets or not path.is_relative_to(repository_of(workspace)):
            needed.append(path)
    try:
        if needed:
            write_remembered(workspace, settings, [*read_remembered(workspace, settings), *needed])
    except OSError as error:
        reporter.warn(f"could not remember that you trust {needed[0]}: {error.strerror}")


def _find_remembered(workspace: Workspace, path: Path, remembered: Sequence[Path]) -> Path:
    real = Path(os.path.realpath(path))
    for spelling in (as_typed(workspace, path), real):
        if spelling in remembered:
            return spelling
    for folder in remembered:
        if real.is_relative_to(folder):
            remove = command_line("skillsync trust --remove", folder.as_posix())
            raise UsageError(f"{real} is trusted as a part of {folder}", hint=f"run `{remove}`")
    raise UsageError(f"{real} is not trusted", hint="`skillsync trust` lists what is")
