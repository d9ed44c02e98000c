"""Gives back the kept files that a killed run left on a shelf."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skillsync.content.folder import is_link, is_present
from skillsync.content.tree import digest
from skillsync.install.tracking import tracked_in
from skillsync.install.transaction import Rewrite, Transaction, UndoError, remove_if_empty, slots_of
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.targets import Target
from skillsync.workspace.trust import read_lines, state_file, write_lines
from skillsync.workspace.workspace import Workspace, shelf_folder

# JOINED install.journal:
# Finishes a change of patches, manifest and lock that a kill has cut in two.
#
# Half of one is no use: a patch for the new pin does not apply to the old. So the new texts are
# noted
# first, outside the repository, where no commit can plant such a note.

_JOURNAL_FILE = "journal"


@contextmanager
def journal(
    workspace: Workspace, settings: Settings, rewrites: Sequence[Rewrite]
) -> Iterator[None]:
    """Where no note can be written, running the same command again still finishes the job."""
    file = state_file(workspace, settings, _JOURNAL_FILE)
    with suppress(OSError):
        if rewrites:
            write_lines(file, [_as_line(rewrite) for rewrite in rewrites])
    is_half_done = False
    try:
        yield
    except UndoError:
        is_half_done = True
        raise
    finally:
        if rewrites and not is_half_done:
            with suppress(OSError):
                file.unlink()


def finish_interrupted(workspace: Workspace, settings: Settings, reporter: Reporter) -> None:
    """Only if some of the files are new, and the others are still as that run found them."""
    file = state_file(workspace, settings, _JOURNAL_FILE)
    if not os.path.exists(file):
        return
    lines = read_lines(file)
    if 0 < len(left := _find_left(workspace, lines)) < len(lines):
        with Transaction() as change:
            for rewrite in left:
                change.rewrite(rewrite)
            change.commit()
        for rewrite in left:
            with suppress(OSError):
                rewrite.file.parent.rmdir()  # if its last patch has gone
        names = ", ".join(rewrite.file.name for rewrite in left)
        reporter.note(f"finished what an interrupted run left undone: {names}")
    file.unlink()


def _find_left(workspace: Workspace, lines: list[str]) -> list[Rewrite]:
    left = []
    for line in lines:
        path, old, text = json.loads(line)
        file, new = Path(path), None if text is None else text.encode("latin-1")
        if Path(os.path.realpath(file)) != file:  # a link has come in its way
            return []
        now = file.read_bytes() if is_present(file) else None
        if now == new:
            continue
        if _hash(now) != old:
            return []
        left.append(Rewrite(file, now, new, staged_with=workspace.manifest_file))
    return left


def _as_line(rewrite: Rewrite) -> str:
    text = None if rewrite.new is None else rewrite.new.decode("latin-1")
    return json.dumps([str(rewrite.file), _hash(rewrite.old), text])


def _hash(data: bytes | None) -> str | None:
    return None if data is None else digest(data)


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
