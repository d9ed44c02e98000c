"""What `verify --recursive` and `list --recursive` share. One project's fault stops no other."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from skillsync.cli.console import console
from skillsync.cli.context import Exit
from skillsync.errors import SkillsyncError, UsageError, most_severe, plural, short_list
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.workspace.project import find_projects
from skillsync.workspace.workspace import Workspace


def each_project() -> Iterator[tuple[str, Workspace]]:
    """Each project at or below this folder, with its path. Messages are about it meanwhile."""
    top = Path.cwd().resolve()
    for workspace in find_projects(top):
        console.subject = workspace.root.relative_to(top).as_posix()
        yield console.subject, workspace
        console.subject = ""


def finish(
    projects: Sequence[Mapping[str, Any]],
    exit_codes: Mapping[str, int],
    fault: str,
    *,
    as_json: bool,
) -> None:
    """Print the projects as JSON if asked. `exit_codes` has those with the `fault`, by path."""
    if not projects:
        raise UsageError(f"there is no {MANIFEST_FILE} here or below")
    if as_json:
        console.json({"ok": not exit_codes, "count": len(projects), "projects": projects})
    if exit_codes:
        failed = f"{len(exit_codes)} of {plural(len(projects), 'project')} {fault}"
        console.error(SkillsyncError(f"{failed}: {short_list(list(exit_codes))}"))
        raise Exit(most_severe(exit_codes.values()))
