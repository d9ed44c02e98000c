"""Tells what every clone of a project gets from what only this machine has."""

from collections.abc import Iterable
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.content.paths import fold
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.workspace import Workspace


def find_committed(
    workspace: Workspace, places: Iterable[Path], settings: Settings, reporter: Reporter
) -> set[Path]:
    """The places that git tracks, or tracks something in. With none to ask about, no git runs.

    A submodule's files count. Those of a clone that merely lies in the project do not.
    """
    by_checkout: dict[Path, list[Path]] = {}
    for place in places:
        if top := checkout_root(place.parent):
            by_checkout.setdefault(top, []).append(place)
    if not by_checkout:
        return set()

    own = None if workspace.is_global else checkout_root(workspace.root)
    nested = {top for top in by_checkout if own in top.parents}
    clones = nested - find_committed(workspace, nested, settings, reporter)
    committed = set()
    for top in by_checkout.keys() - clones:
        paths = {place: place.relative_to(top).as_posix() for place in by_checkout[top]}
        tracked = _tracked_near(top, paths.values(), settings, reporter)
        committed.update({place for place, path in paths.items() if fold(path) in tracked})
    return committed


def _tracked_near(
    top: Path, paths: Iterable[str], settings: Settings, reporter: Reporter
) -> set[str]:
    """The tracked files and their folders, folded, in the top folders of these paths."""
    from skillsync.git.command import Git  # most runs of `verify` start no git
    from skillsync.git.paths import list_tracked

    git, tracked = Git(top, settings, reporter), set()
    for first in {path.partition("/")[0] for path in paths}:
        for inner in list_tracked(git, first):
            path = fold(f"{first}/{inner}".removesuffix("/"))
            while path and path not in tracked:
                tracked.add(path)
                path = path.rpartition("/")[0]
    return tracked
