"""`trust`, and the consent that comes from typing a path to another command."""

import os
from collections.abc import Sequence
from pathlib import Path

from skillsync.errors import UsageError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.shell import command_line
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.project import Project
from skillsync.workspace.trust import (
    as_typed,
    is_for_skills,
    read_remembered,
    repository_of,
    write_remembered,
)
from skillsync.workspace.workspace import Workspace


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
