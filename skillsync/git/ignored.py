"""Which files the repositories around some folders ignore."""

from collections.abc import Collection, Mapping
from pathlib import Path

from skillsync.content.folder import checkout_root
from skillsync.reporter import Reporter
from skillsync.settings import Settings


def find_ignored_below(
    paths: Mapping[Path, Collection[str]], settings: Settings, reporter: Reporter
) -> dict[Path, set[str]]:
    """Each real folder has paths from itself. Git runs once for each repository."""
    by_checkout: dict[Path, dict[str, tuple[Path, str]]] = {}
    for folder, inner in paths.items():
        if inner and (top := checkout_root(folder)):
            way = "".join(f"{part}/" for part in folder.relative_to(top).parts)
            by_checkout.setdefault(top, {}).update({way + x: (folder, x) for x in inner})

    ignored: dict[Path, set[str]] = {folder: set() for folder in paths}
    for top, asked in by_checkout.items():
        from skillsync.git.command import Git  # most runs that check a lock start no git
        from skillsync.git.paths import find_ignored

        for found in find_ignored(Git(top, settings, reporter), asked):
            folder, path = asked[found]
            ignored[folder].add(path)
    return ignored
