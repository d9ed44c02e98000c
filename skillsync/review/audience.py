"""Finds the locked skills that reach an agent which they did not reach before."""

from collections.abc import Iterable, Mapping, Set
from functools import cache

from skillsync.content.paths import fold
from skillsync.formats.entry import Entry, Lock
from skillsync.workspace.agents import AGENTS
from skillsync.workspace.project import Project


def find_newly_reaching(
    project: Project,
    old: Lock,
    old_targets: Iterable[str],
    new: Lock,
    new_copies: Mapping[str, Set[str]],
) -> dict[str, list[str]]:
    """The folders by which each does.

    `old_targets` are the earlier manifest's. `new_copies` has the folders that gained a link to a
    skill, or its files, whatever its targets say.
    """
    workspace = project.workspace

    @cache
    def plain(label: str) -> str:
        return workspace.label_of(workspace.locate(label))

    @cache
    def readers(label: str) -> set[str]:
        """A folder below the project's has the readers of its last parts."""
        folder = fold(f"/{plain(label)}")
        return {
            agent.name
            for agent in AGENTS
            for read in agent.reads(is_global=workspace.is_global)
            if folder == f"/{read}" or (read.startswith(".") and folder.endswith(f"/{read}"))
        }

    def targets(entry: Entry, default: Iterable[str]) -> set[str]:
        return set(map(plain, default if entry.targets is None else entry.targets))

    found = {}
    for name in old.keys() & new.keys():
        before = targets(old[name], old_targets)
        known = set().union(*map(readers, before))
        gained = targets(new[name], project.manifest.targets).union(new_copies.get(name, ()))
        folders = [folder for folder in gained - before if not before or readers(folder) - known]
        if folders:
            found[name] = sorted(folders)
    return found
