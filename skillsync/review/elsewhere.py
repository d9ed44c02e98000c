"""Finds the agents' folders in the rest of the repository.

An agent also loads skills from the folders above the one that it starts in, and from those of the
files that it works on.
"""

import os
from pathlib import Path

from skillsync.content.paths import fold
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.review.worktree import Worktree
from skillsync.workspace.agents import known_folders
from skillsync.workspace.project import Project


def find_other_folders(project: Project, worktree: Worktree) -> list[str]:
    """Their labels. A project that the base already had is left to its own review."""
    by_first_part: dict[str, list[str]] = {}
    for folder in known_folders(is_global=False):
        first_part, _, rest = folder.partition("/")
        by_first_part.setdefault(first_part, []).append(rest)

    changed = (place.relative_to(worktree.top).as_posix() for place in worktree.changed)
    homes = set()
    for path in (*worktree.tracked, *changed):
        parts = path.split("/") if "/." in f"/{path}" else []
        for depth, part in enumerate(parts):
            if fold(part) in by_first_part:
                homes.add(("/".join(parts[:depth]), part))

    places: set[Path] = set()
    for parent, first_part in homes:
        home = worktree.top / parent
        if home != project.root and not _has_own_project(home, worktree):
            places.update(home / first_part / rest for rest in by_first_part[fold(first_part)])

    # What lies in an agent's folder is reviewed with it.
    own = [project.root / label for label in (*project.by_label, *known_folders(is_global=False))]
    outer = places.union(Path(os.path.normpath(place)) for place in own)
    outermost = (place for place in places if outer.isdisjoint(place.parents))
    return sorted(map(project.workspace.label_of, outermost))


def _has_own_project(home: Path, worktree: Worktree) -> bool:
    manifest = home / MANIFEST_FILE
    is_new = manifest in worktree.changed and worktree.changed[manifest].old is None
    return worktree.is_tracked(manifest) and not is_new
