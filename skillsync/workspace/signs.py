"""Which agents a project uses, as far as its files show, and which read a folder."""

import os
from collections.abc import Iterable

from skillsync.content.folder import checkout_root
from skillsync.workspace.agents import AGENTS, Agent
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, home_folder


def folders_in_use(workspace: Workspace) -> list[str]:
    """A package of a monorepo uses the agents that the repository does."""
    root = workspace.root
    top = checkout_root(root) or root
    if top == home_folder():  # a repository of dotfiles says nothing of one project
        top = root
    places = [place for place in (root, *root.parents) if place.is_relative_to(top)]
    in_use = (
        agent.folder
        for agent in AGENTS
        if any(os.path.lexists(place / sign) for place in places for sign in agent.signs)
    )
    return list(dict.fromkeys(in_use))


def readers_of(workspace: Workspace, targets: Iterable[Target]) -> list[Agent]:
    paths = {str(target.path) for target in targets}
    return [
        agent
        for agent in AGENTS
        if any(
            os.path.realpath(workspace.locate(folder)) in paths
            for folder in agent.reads(is_global=workspace.is_global)
        )
    ]
