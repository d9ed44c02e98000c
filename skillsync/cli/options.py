"""Options that several commands share, and shell completion for their values."""

import re
from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Context, Option

from skillsync.cli.console import console
from skillsync.cli.project import find_workspace
from skillsync.errors import SkillsyncError, UsageError
from skillsync.settings import Settings
from skillsync.workspace.agents import AGENTS
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace

_CHANGING_COMMANDS = "add deny disable enable import install lock patch remove rollback update"

Project = Annotated[str | None, Option("--project", metavar="ID", help="Google Cloud project.")]
Location = Annotated[
    str | None, Option("--location", metavar="REGION", help="Its location, such as us-central1.")
]
RegistryName = Annotated[
    str | None, Option("--registry", metavar="NAME", help="A [registries.NAME] of skills.toml.")
]
Service = Annotated[
    str | None, Option("--service", metavar="NAME", help="vertex (the default) or agent-registry.")
]
Endpoint = Annotated[
    str | None,
    Option("--endpoint", metavar="URL", help="Another origin for the registry; gets credentials."),
]
Force = Annotated[
    bool, Option("--force", help="Replace edited skills, keeping the old folders in the cache.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
Diff = Annotated[bool, Option("--diff", help="With --dry-run, print the full review.")]
KeepGoing = Annotated[
    bool, Option("--keep-going", help="Do what can be done, then name the rest and fail.")
]
Offline = Annotated[bool, Option("--offline", help="Use only what is on this machine.")]
Policy = Annotated[
    list[str] | None,
    Option("--policy", metavar="FILE", help="An outer policy, which must pass too; repeatable."),
]
IgnoreAge = Annotated[bool, Option("--ignore-age", help="Take what is too young for min-age.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Folders = Annotated[
    list[str] | None,
    Option("--target", metavar="DIR", help="A folder to install into; repeatable."),
]


def settings_of(
    context: Context, endpoint: str | None = None, *, offline: bool = False
) -> Settings:
    settings: Settings = context.obj
    return settings.with_flags(endpoint=endpoint, offline=offline)


def workspace_of(context: Context, *, or_new: bool = False) -> Workspace:
    workspace = find_workspace(context.obj, or_new=or_new)
    is_preview = context.params.get("dry_run") or context.params.get("check")
    if context.info_name in _CHANGING_COMMANDS.split() and not is_preview:
        console.remember_warnings(workspace, context.obj)
    return workspace


def check_preview(*, dry_run: bool, diff: bool) -> None:
    if diff and not dry_run:
        raise UsageError("--diff goes with --dry-run", hint="pass both, to review first")


def declared_names(context: Context, incomplete: str) -> list[str]:
    """Complete a skill's or collection's name from the manifest and lock. No source is asked."""
    try:
        project = load_project(workspace_of(context))
    except (SkillsyncError, OSError):  # the command itself says what is wrong
        return []
    return _starting_with(incomplete, {*project.skill_names, *project.manifest.collections})


def agent_names(incomplete: str) -> list[str]:
    return _starting_with(incomplete, {"all", *(agent.name for agent in AGENTS)})


# These have to follow the functions that complete them.
Names = Annotated[
    list[str] | None,
    Argument(metavar="[NAME]...", show_default=False, autocompletion=declared_names),
]
SomeNames = Annotated[
    list[str], Argument(metavar="NAME...", show_default=False, autocompletion=declared_names)
]
OneName = Annotated[
    str, Argument(metavar="NAME", show_default=False, autocompletion=declared_names)
]
Agents = Annotated[
    list[str] | None,
    Option(
        "--agent",
        "-a",
        metavar="NAME",
        help="An agent, such as claude-code, codex or all; repeatable.",
        autocompletion=agent_names,
    ),
]


def _starting_with(prefix: str, names: Iterable[str]) -> list[str]:
    """Names come from the repository and go onto a command line, so only plain ones are offered."""
    plain_names = [name for name in names if re.fullmatch(r"\w[\w.+-]*", name)]
    return sorted(name for name in plain_names if name.startswith(prefix))
