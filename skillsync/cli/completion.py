"""What the shell offers for an argument. It reads the manifest and the lock, and no source."""

import re
from collections.abc import Iterable

from typer import Context

from skillsync.cli.options import workspace_of
from skillsync.errors import SkillsyncError
from skillsync.workspace.agents import AGENTS
from skillsync.workspace.project import load_project


def declared_names(context: Context, incomplete: str) -> list[str]:
    try:
        project = load_project(workspace_of(context))
    except (SkillsyncError, OSError):  # the command itself says what is wrong
        return []
    return _starting_with(incomplete, {*project.skill_names, *project.manifest.collections})


def agent_names(incomplete: str) -> list[str]:
    return _starting_with(incomplete, {"all", *(agent.name for agent in AGENTS)})


def _starting_with(start: str, names: Iterable[str]) -> list[str]:
    """A name from a repository goes onto the user's command line, so only a plain one does."""
    return sorted(x for x in names if x.startswith(start) and re.fullmatch(r"\w[\w.+-]*", x))
