"""Options that several commands share, and shell completion for their values."""

from typing import Annotated

from skillsync.cli.console import console
from skillsync.cli.context import Context
from skillsync.cli.parser import Argument, Option
from skillsync.cli.project import find_workspace
from skillsync.errors import UsageError
from skillsync.settings import Settings
from skillsync.workspace.agents import AGENTS
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace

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
    Option("--endpoint", metavar="URL", help="Send registry requests, with credentials, here."),
]
Force = Annotated[
    bool, Option("--force", help="Replace edited skills, keeping the old folders in the cache.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show what would change, and change nothing.")]
Diff = Annotated[bool, Option("--diff", help="With --dry-run, print the full review.")]
KeepGoing = Annotated[
    bool, Option("--keep-going", help="Go on past skills that fail, and fail at the end.")
]
Offline = Annotated[bool, Option("--offline", help="Use only what is on this machine.")]
Policy = Annotated[
    list[str] | None,
    Option("--policy", metavar="FILE", help="An outer policy, which must pass too; repeatable."),
]
IgnoreAge = Annotated[bool, Option("--ignore-age", help="Allow versions newer than min-age.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Folders = Annotated[
    list[str] | None,
    Option("--target", metavar="DIR", help="A folder to install into; repeatable."),
]


def settings_of(
    context: Context, endpoint: str | None = None, *, offline: bool = False
) -> Settings:
    return context.settings.with_flags(endpoint=endpoint, offline=offline)


def workspace_of(context: Context, *, or_new: bool = False) -> Workspace:
    workspace = find_workspace(context.settings, or_new=or_new)
    if context.changes_project:
        console.remember_warnings(workspace, context.settings)
    return workspace


def check_preview(*, dry_run: bool, diff: bool) -> None:
    if diff and not dry_run:
        raise UsageError("--diff goes with --dry-run", hint="pass both, to review first")


def declared_names() -> set[str]:
    """The names of the skills and collections in the manifest and lock. No source is asked."""
    project = load_project(find_workspace(Settings.from_environment()))
    return {*project.skill_names, *project.manifest.collections}


def agent_names() -> set[str]:
    return {"all", *(agent.name for agent in AGENTS)}


# These have to follow the functions that complete them.
Names = Annotated[
    list[str] | None,
    Argument(metavar="[NAME]...", complete=declared_names),
]
SomeNames = Annotated[list[str], Argument(metavar="NAME...", complete=declared_names)]
OneName = Annotated[str, Argument(metavar="NAME", complete=declared_names)]
Agents = Annotated[
    list[str] | None,
    Option(
        "--agent",
        "-a",
        metavar="NAME",
        help="An agent, such as claude-code, codex or all; repeatable.",
        complete=agent_names,
    ),
]
