"""What stays in the agents' folders when a skill or a target goes. It is named, not touched."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import is_link
from skillsync.content.paths import RECEIPT_FILE
from skillsync.errors import some
from skillsync.formats.receipt import read_receipt
from skillsync.reporter import Reporter
from skillsync.workspace.agents import known_folders
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import Workspace


class LeftBehind(NamedTuple):
    folder: str
    name: str

    @property
    def label(self) -> str:
        return f"{self.folder}/{self.name}"


def find_left_behind(project: Project, reporter: Reporter) -> list[LeftBehind]:
    """The skills that an install wrote in a folder that is no target. Agents still load them."""
    found = []
    targets = {target.path for target in project.targets}
    for folder, child in _children(project.workspace, targets, reporter):
        if is_link(child) or not os.path.lexists(child / RECEIPT_FILE):
            continue
        if (receipt := read_receipt(child)) and receipt.by == "install":
            found.append(LeftBehind(folder, child.name))
    return found


def warn_of_left_behind(found: Sequence[LeftBehind], reporter: Reporter) -> None:
    for folder in dict.fromkeys(each.folder for each in found):
        labels = some([each.label for each in found if each.folder == folder])
        reporter.warn(
            f"{folder} is not a target, so skillsync no longer updates {labels}; "
            "delete what you do not need, or add the folder to `targets`"
        )


def warn_of_dangling_links(workspace: Workspace, reporter: Reporter) -> None:
    """`npx skills` links each agent's folder to one copy of a skill."""
    by_folder: dict[str, list[str]] = {}
    for folder, child in _children(workspace, set(), reporter):
        if is_link(child) and not os.path.exists(child):
            by_folder.setdefault(folder, []).append(f"{folder}/{child.name}")
    for links in by_folder.values():
        reporter.warn(f"a link that points at nothing is yours to delete: {', '.join(links)}")


def _children(
    workspace: Workspace, skip: set[Path], reporter: Reporter
) -> Iterator[tuple[str, Path]]:
    """A project's folder that leads out of it, as to the user's own skills, is not its business."""
    seen = set(skip)
    for label in known_folders(is_global=workspace.is_global):
        if not os.path.isdir(place := workspace.locate(label)):
            continue
        real = Path(os.path.realpath(place))
        if real in seen or not (workspace.is_global or real.is_relative_to(workspace.root)):
            continue
        seen.add(real)
        try:
            yield from ((label, child) for child in sorted(real.iterdir()))
        except OSError as error:
            reporter.warn(f"could not look into {label}: {error.strerror}")
