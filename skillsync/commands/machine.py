"""`cache` and `trust`: the commands that change this machine's state, not the project."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillsync.commands.session import open_session
from skillsync.errors import CheckError, SkillsyncError, UsageError, short_list
from skillsync.escape import command_line
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh
from skillsync.settings import Settings
from skillsync.store.cache import Cache
from skillsync.store.store import find_licence_files
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import load_project
from skillsync.workspace.trust import (
    read_trusted_paths,
    resolve_typed_path,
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
    """Cache each skill that `install` would, from a matching copy or else from its source."""
    project = load_project(workspace)
    require_fresh(project, settings, reporter)
    with open_session(workspace, settings, reporter, writes=False) as session:
        cache = session.store.cache
        denied = session.policy.following(project.lock_file.collections).find_denied(project.lock)
        lock = project.lock_file.without_disabled().without_editable().without(denied).skills
        for _, tree in session.store.require(lock, project.targets):
            cache.put(tree)
        licences = find_licence_files(session.store, lock, project.targets)
        unread = sorted(name for name, result in licences if isinstance(result, SkillsyncError))
        if unread:
            reporter.note(
                f"could not fetch the licence files of {short_list(unread)}, for `export`"
            )
    if not cache.is_writable:
        hint = "set SKILLSYNC_CACHE_DIR to a writable folder"
        raise CheckError(f"cannot fill the cache {cache.folder}", hint=hint)
    return len(lock)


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


def _find_trusted(workspace: Workspace, path: Path, trusted: Sequence[Path]) -> Path:
    real = Path(os.path.realpath(path))
    for spelling in (resolve_typed_path(workspace, path), real):
        if spelling in trusted:
            return spelling
    for folder in trusted:
        if real.is_relative_to(folder):
            remove = command_line("skillsync trust --remove", folder.as_posix())
            raise UsageError(f"{real} is trusted as a part of {folder}", hint=f"run `{remove}`")
    raise UsageError(f"{real} is not trusted", hint="`skillsync trust` lists what is")
