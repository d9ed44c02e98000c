"""Finds what remains in agents' folders after a skill or a target is removed. It only warns."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import is_link
from skillsync.content.paths import RECEIPT_FILE
from skillsync.errors import short_list
from skillsync.formats.receipt import read_receipt
from skillsync.reporter import Reporter
from skillsync.workspace.agents import Move
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import Workspace


class Orphan(NamedTuple):
    """A skill that an install wrote into a folder that is no longer a target."""

    folder: str
    name: str
    move: Move | None = None  # that took its target elsewhere
    is_current: bool = False  # it has what the lock says

    @property
    def label(self) -> str:
        return f"{self.folder}/{self.name}"


def find_orphans(project: Project, reporter: Reporter) -> list[Orphan]:
    """Return the orphans in the folders that agents read. Agents still load them."""
    orphans = []
    targets = {target.path for target in project.targets}
    moves = {
        move.usual: move for move in project.workspace.moves if move.folder in project.by_label
    }
    for folder, child in list_agent_folders(project.workspace, targets, reporter):
        if is_link(child) or not os.path.lexists(child / RECEIPT_FILE):
            continue
        receipt = read_receipt(child)
        if receipt and receipt.by == "install":
            entry = project.lock.get(child.name)
            is_current = bool(entry and entry.is_enabled and entry.written == receipt.listing)
            orphans.append(Orphan(folder, child.name, moves.get(folder), is_current))
    return orphans


def warn_of_orphans(orphans: Sequence[Orphan], reporter: Reporter) -> None:
    """A copy that was left behind by a move is named again when the lock leaves it behind too."""
    by_state = {}
    for orphan in orphans:
        by_state[f"{orphan.label} {orphan.move is None or orphan.is_current}"] = orphan
    by_folder: dict[str, list[Orphan]] = {}
    for state in reporter.only_new("orphans", list(by_state)):
        by_folder.setdefault(by_state[state].folder, []).append(by_state[state])

    for folder, group in by_folder.items():
        labels = short_list([orphan.label for orphan in group])
        if move := group[0].move:
            reporter.warn(
                f"{move.variable} moves {folder} to {move.folder}, so skillsync no longer updates "
                f"{labels}; delete what you do not need, or run `skillsync install` without it too"
            )
        else:
            reporter.warn(
                f"{folder} is not a target, so skillsync no longer updates {labels}; "
                "delete what you do not need, or add the folder to `targets`"
            )


def warn_of_dangling_links(workspace: Workspace, reporter: Reporter) -> None:
    """Warn of links to a removed skill. `npx skills` links each agent's folder to one copy."""
    dangling = []
    for folder, child in list_agent_folders(workspace, set(), reporter):
        if is_link(child) and not os.path.exists(child):
            dangling.append(f"{folder}/{child.name}")
    by_folder: dict[str, list[str]] = {}
    for link in reporter.only_new("dangling links", dangling):
        by_folder.setdefault(link.rpartition("/")[0], []).append(link)
    for links in by_folder.values():
        reporter.warn(f"a link points at nothing, and you can delete it: {', '.join(links)}")


def list_agent_folders(
    workspace: Workspace, skip: set[Path], reporter: Reporter
) -> Iterator[tuple[str, Path]]:
    """Yield each child of each agent's folder, with that folder's label.

    A project's folder that links out of the project, such as to the user's own skills, is skipped.
    """
    seen = set(skip)
    for label in workspace.agent_folders:
        folder = workspace.locate(label)
        if not os.path.isdir(folder):
            continue
        real = Path(os.path.realpath(folder))
        if real in seen or not (workspace.is_global or real.is_relative_to(workspace.root)):
            continue
        seen.add(real)
        try:
            yield from ((label, child) for child in sorted(real.iterdir()))
        except OSError as error:
            reporter.warn(f"could not look into {label}: {error.strerror}")
