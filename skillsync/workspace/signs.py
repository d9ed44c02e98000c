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
    home = home_folder()  # what it holds is the user's, and says nothing of a project
    places = [x for x in (root, *root.parents) if x.is_relative_to(top) and x != home]
    in_use = (
        agent.folder
        for agent in AGENTS
        if any(os.path.lexists(place / sign) for place in places for sign in agent.signs)
    )
    return list(dict.fromkeys(in_use))


def readers_of(workspace: Workspace, targets: Iterable[Target]) -> list[Agent]:
    paths = {str(target.path) for target in targets}
    reads = {agent: agent.reads(is_global=workspace.is_global) for agent in AGENTS}
    folders = {folder for each in reads.values() for folder in each}
    reached = {folder for folder in folders if _real_path(workspace, folder) in paths}
    return [agent for agent in AGENTS if not reached.isdisjoint(reads[agent])]


def _real_path(workspace: Workspace, folder: str) -> str:
    """Most agents' homes are absent, and what is absent holds no link to resolve."""
    place = workspace.locate(folder)
    top = os.path.join(workspace.root, folder.partition("/")[0])
    return os.path.realpath(place) if workspace.is_global or os.path.lexists(top) else str(place)
