"""Warns when the project's ignore rules hide part of an installed skill."""

from collections.abc import Iterable
from pathlib import Path

from skillsync.content.paths import RECEIPT_FILE
from skillsync.errors import SourceError, some
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.checkout import checkout_root


def warn_of_ignored_files(
    root: Path, steps: Iterable[Step], settings: Settings, reporter: Reporter
) -> None:
    """A rule such as `lib/` makes a committed skill arrive without some of its files."""
    folders = {
        step.path.relative_to(root).as_posix(): [RECEIPT_FILE, *step.entry.listing.files]
        for step in steps
        if step.entry
    }
    if not folders or not checkout_root(root):
        return
    from skillsync.git.command import Git

    paths = "".join(f"./{folder}/{path}\0" for folder in folders for path in folders[folder])
    asked = ("check-ignore", "--no-index", "-z", "--stdin")
    try:
        reply = Git(root, settings, reporter).run(*asked, stdin=paths.encode(), ok=(0, 1))
    except SourceError:  # advice is not worth failing for
        reporter.note("git could not say whether it ignores part of a skill")
        return
    ignored = set(reply.decode(errors="replace").split("\0"))
    for folder, files in folders.items():
        hidden = [path for path in files if f"./{folder}/{path}" in ignored]
        if 0 < len(hidden) < len(files):
            reporter.warn(
                f"git ignores part of {folder}: {some(hidden)}; "
                f"if you commit it, add `!**/{folder.rpartition('/')[0]}/**` to .gitignore"
            )
