"""The options that choose where skills go, and what is said of a new manifest's targets."""

from pathlib import Path
from typing import Annotated

from typer import Option

from skillsync.cli.completion import agent_names
from skillsync.cli.console import console
from skillsync.cli.scope import manifest_label
from skillsync.commands.targets import Start, chosen_targets
from skillsync.workspace.agents import CLAUDE_FOLDER, SHARED_FOLDER
from skillsync.workspace.workspace import Workspace, home_folder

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
Folders = Annotated[
    list[str] | None,
    Option("--target", metavar="DIR", help="A folder to install into; repeatable."),
]


def targets_of(
    workspace: Workspace, agents: list[str] | None, folders: list[str] | None
) -> list[str]:
    return chosen_targets(workspace, Path.cwd().resolve(), agents or (), folders or ())


def show_start(workspace: Workspace, start: Start) -> None:
    if workspace.root == home_folder():
        console.warn(
            "every folder below your home will find this manifest; "
            "for skills in all of your projects, delete it and use -g"
        )
    if start.reaches_an_agent or workspace.is_global:
        return
    console.status(f"No coding agent reads {', '.join(start.targets)}. To reach one:", "yellow")
    console.status(
        f"  add its folder to `targets` in {manifest_label(workspace)}, then `skillsync install`"
    )
    console.status(f"    {CLAUDE_FOLDER}  Claude Code")
    console.status(f"    {SHARED_FOLDER}  Codex, Gemini CLI, OpenCode, Copilot, Cursor")
    console.status("  or add a skill with --agent NAME, such as --agent claude-code")
