"""`cache` and `trust`: the commands that change this machine's state, not the project."""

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
    read_trusted_paths,
    repository_of,
    write_trusted_paths,
)
from skillsync.workspace.workspace import Workspace


def clean_cache(settings: Settings, reporter: Reporter) -> int:
    """Empty the cache, and return the number of skills deleted."""
    cache = Cache(settings.cache_folder, reporter)
    deleted = cache.clean()
    if cache.replaced.exists():
        reporter.note(f"the edits that --force replaced are still in {cache.replaced}")
    return deleted


def fill_cache(workspace: Workspace, settings: Settings, reporter: Reporter) -> int:
    """Cache every locked skill, from a matching installed copy or else from its source."""
    project = load_project(workspace)
    require_fresh(project, reporter)
    with open_session(workspace, settings, reporter, writes=False) as session:
        cache = session.store.cache
        for _, tree in session.store.require(project.lock, project.targets):
            cache.put(tree)
        licences = find_terms(session.store, project.lock, project.targets)
        unread = sorted(name for name, result in licences if isinstance(result, SkillsyncError))
        if unread:
            reporter.note(f"could not fetch the licence files of {some(unread)}, for `export`")
    if not cache.is_writable:
        hint = "set SKILLSYNC_CACHE_DIR to a writable folder"
        raise CheckError(f"cannot fill the cache {cache.folder}", hint=hint)
    return len(project.lock)


def trust(
    workspace: Workspace, settings: Settings, reporter: Reporter, paths: Sequence[Path]
) -> list[Path]:
    """Trust these paths for this project, and return their real paths."""
    real = [Path(os.path.realpath(path)) for path in paths]
    with exclusive(workspace.root, settings, reporter):
        write_trusted_paths(workspace, settings, [*read_trusted_paths(workspace, settings), *real])
    return real


def distrust(
    workspace: Workspace, settings: Settings, reporter: Reporter, paths: Sequence[Path]
) -> list[Path]:
    """Stop trusting these paths, and return them as they were saved."""
    with exclusive(workspace.root, settings, reporter):
        trusted = read_trusted_paths(workspace, settings)
        forgotten = [_find_trusted(workspace, path, trusted) for path in paths]
        write_trusted_paths(workspace, settings, set(trusted) - set(forgotten))
    return forgotten


def remember_typed(project: Project, settings: Settings, reporter: Reporter) -> None:
    """Save as trusted the paths that were typed on the command line, if they need trust.

    A failure is only a warning, because the command itself has already done its work.
    """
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
            write_trusted_paths(
                workspace, settings, [*read_trusted_paths(workspace, settings), *needed]
            )
    except OSError as error:
        reporter.warn(f"could not remember that you trust {needed[0]}: {error.strerror}")


def _find_trusted(workspace: Workspace, path: Path, trusted: Sequence[Path]) -> Path:
    real = Path(os.path.realpath(path))
    for spelling in (as_typed(workspace, path), real):
        if spelling in trusted:
            return spelling
    for folder in trusted:
        if real.is_relative_to(folder):
            remove = command_line("skillsync trust --remove", folder.as_posix())
            raise UsageError(f"{real} is trusted as a part of {folder}", hint=f"run `{remove}`")
    raise UsageError(f"{real} is not trusted", hint="`skillsync trust` lists what is")
