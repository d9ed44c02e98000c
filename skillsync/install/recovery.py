"""Gives back the kept files that a killed run left on a shelf."""

import os
from collections.abc import Iterable

from skillsync.content.links import is_link
from skillsync.install.shelf import remove_if_empty, slots_of
from skillsync.install.tracking import tracked_in
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import shelf_folder


def recover_kept_files(targets: Iterable[Target], settings: Settings, reporter: Reporter) -> None:
    """Call it once the skills' folders are back."""
    for target in targets:
        shelf = shelf_folder(target.path)
        if not os.path.lexists(shelf):
            continue
        # A commit must not be able to pass files into a skill this way, unreviewed.
        if is_link(shelf) or not shelf.is_dir() or tracked_in(shelf, settings, reporter):
            reporter.warn(f"{shelf} was not left by skillsync; delete it")
            continue
        stuck = [slot for slot in slots_of(shelf) if not slot.empty_into(target.path)]
        for slot in stuck:
            reporter.warn(
                f"an interrupted run left kept files in {slot.old_folder}; `skillsync install` "
                "puts them back, unless their skill is gone or their place is taken"
            )
        remove_if_empty(shelf)
        if shelf.exists() and not stuck:
            reporter.warn(f"could not delete all of {shelf}; delete it yourself")
