"""What the project's git ignores and tracks of its installed skills."""

import os
from collections.abc import Collection, Iterable
from pathlib import Path

from skillsync.content.paths import RECEIPT_FILE
from skillsync.errors import SourceError, some
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.checkout import checkout_root
from skillsync.workspace.project import Project


def warn_of_ignored_files(
    project: Project, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> None:
    """A rule such as `lib/` makes a committed skill arrive without some of its files."""
    root = project.root
    patches = [x.file.path.relative_to(root).as_posix() for x in project.patch_edits if x.text]
    folders = {
        step.path.relative_to(root).as_posix(): [RECEIPT_FILE, *step.entry.written.files]
        for step in steps
        if step.entry
    }
    paths = [f"{folder}/{path}" for folder in folders for path in folders[folder]]
    try:
        ignored = _ignored(root, [*paths, *patches], settings, reporter)
    except SourceError:  # advice is not worth failing for
        reporter.note("git could not say whether it ignores part of a skill")
        return
    for patch in sorted(ignored.intersection(patches)):
        reporter.warn(f"git ignores {patch}, and no clone can install without it")
    for folder, files in folders.items():
        hidden = [path for path in files if f"{folder}/{path}" in ignored]
        if 0 < len(hidden) < len(files):
            reporter.warn(
                f"git ignores part of {folder}: {some(hidden)}; "
                f"if you commit it, add `!**/{folder.rpartition('/')[0]}/**` to .gitignore"
            )


def tracked_in(folder: Path, settings: Settings, reporter: Reporter) -> list[str]:
    top = checkout_root(folder) if os.path.lexists(folder) else None
    if top is None:
        return []
    from skillsync.git.command import Git
    from skillsync.git.paths import list_tracked

    return list_tracked(Git(top, settings, reporter), folder.relative_to(top).as_posix())


def _ignored(
    root: Path, paths: Collection[str], settings: Settings, reporter: Reporter
) -> set[str]:
    if not (paths and checkout_root(root)):
        return set()
    from skillsync.git.command import Git
    from skillsync.git.paths import find_ignored

    return find_ignored(Git(root, settings, reporter), paths)
