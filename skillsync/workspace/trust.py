"""The paths that the user has trusted for a project.

A cloned manifest needs the user's trust to write into a folder that is not for skills, and to lock
content from elsewhere on this machine. A trusted path is a real path, and covers everything below
it. It is saved in the project's state on this machine.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillsync.content.paths import fold, relative_path
from skillsync.errors import TrustError
from skillsync.escape import command_line
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.source import Source
from skillsync.workspace.project import Project
from skillsync.workspace.state import read_lines, state_file, write_lines
from skillsync.workspace.targets import Target, repository_of
from skillsync.workspace.workspace import Workspace

_TRUST_FILE = "trusted"


class Trust(NamedTuple):
    """The trusted paths. Each check returns its error instead of raising it."""

    workspace: Workspace
    paths: tuple[Path, ...]

    def check_target(self, target: Target) -> TrustError | None:
        if is_for_skills(target.path) or self._covers(target.path):
            return None
        real = relative_path(self.workspace.root, target.path)
        what = f"`{real}`" if real == target.label else f"`{target.label}`, which is `{real}`,"
        return TrustError(
            f"the target {what} is not a folder for skills, and is not trusted",
            details=["what is installed there could be run as code"],
            hint=f"if you want skills there, run `{_trust_command(target.path)}`",
        )

    def check_source(self, source: Source) -> TrustError | None:
        location = source.location(self.workspace.root)
        if location is None:
            return None
        real = Path(os.path.realpath(location))
        if self._covers(real):
            return None
        if not real.is_relative_to(repository_of(self.workspace)):
            problem = "is outside this repository"
        elif source.may_read_elsewhere(self.workspace.root):
            problem = "may lead outside this repository"
        else:
            return None
        return TrustError(
            f"the source `{source.local_path or source.origin}` {problem}, and is not trusted",
            hint=f"if its skills may be copied into this project, run `{_trust_command(real)}`",
        )

    def _covers(self, real: Path) -> bool:
        return self.workspace.is_global or any(real.is_relative_to(path) for path in self.paths)


def load_trust(workspace: Workspace, settings: Settings, typed: Iterable[Path] = ()) -> Trust:
    """Combine the saved paths, SKILLSYNC_TRUST and the paths `typed` on the command line."""
    given = [resolve_typed_path(workspace, path) for path in (*settings.trusted_paths, *typed)]
    return Trust(workspace, (*read_trusted_paths(workspace, settings), *given))


def is_for_skills(target: Path) -> bool:
    return fold(target.name).endswith("skills")


def resolve_typed_path(workspace: Workspace, path: Path) -> Path:
    """Resolve the links in a path that the user gave, except for those in the repository.

    A link that came with the repository must not extend the user's trust to where it leads.
    """
    path = Path(os.path.abspath(path))
    repository = repository_of(workspace)
    for prefix in (*reversed(path.parents), path):
        real = Path(os.path.realpath(prefix))
        if real.is_relative_to(repository):
            return real / path.relative_to(prefix)
    return Path(os.path.realpath(path))


def read_trusted_paths(workspace: Workspace, settings: Settings) -> list[Path]:
    lines = read_lines(state_file(workspace, settings, _TRUST_FILE))
    return [Path(line) for line in lines if os.path.isabs(line)]


def write_trusted_paths(workspace: Workspace, settings: Settings, paths: Iterable[Path]) -> None:
    lines = sorted({str(path) for path in paths})
    if broken := [line for line in lines if "\n" in line]:  # it would read back as two paths
        raise TrustError(f"`{broken[0]}` has a line break in its name, and cannot be trusted")
    write_lines(state_file(workspace, settings, _TRUST_FILE), lines)


def trust_typed_paths(project: Project, settings: Settings, reporter: Reporter) -> None:
    """Save as trusted the paths that were typed on the command line, if they need trust.

    A failure is only a warning, because the command itself has already done its work.
    """
    workspace = project.workspace
    if workspace.is_global or not project.typed:
        return
    targets = {target.path for target in project.targets if not is_for_skills(target.path)}
    needed = []
    for typed in project.typed:
        path = resolve_typed_path(workspace, typed)
        if path in targets or not path.is_relative_to(repository_of(workspace)):
            needed.append(path)
    try:
        if needed:
            write_trusted_paths(
                workspace, settings, [*read_trusted_paths(workspace, settings), *needed]
            )
    except OSError as error:
        reporter.warn(f"could not remember that you trust {needed[0]}: {error.strerror}")


def _trust_command(real: Path) -> str:
    """The path is absolute, so the command shows what it allows and works from any folder."""
    return command_line("skillsync trust", real.as_posix())
