"""Recovers from a killed run: finishes its rewrites, and restores its kept files."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skillsync.content.folder import is_link, is_present
from skillsync.content.tree import digest
from skillsync.install.tracking import tracked_in
from skillsync.install.transaction import (
    Rewrite,
    Transaction,
    UndoError,
    backups_in,
    remove_if_empty,
)
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.targets import Target
from skillsync.workspace.trust import read_lines, state_file, write_lines
from skillsync.workspace.workspace import Workspace, shelf_folder

_JOURNAL_FILE = "journal"


@contextmanager
def journal(
    workspace: Workspace, settings: Settings, rewrites: Sequence[Rewrite]
) -> Iterator[None]:
    """Record the rewrites of patches, manifest and lock, so that a later run can finish them.

    Half of them is useless: a patch for the new pin does not apply to the old one. The journal is
    outside the repository, where no commit can plant one. If it cannot be written, running the same
    command again still finishes the job.
    """
    file = state_file(workspace, settings, _JOURNAL_FILE)
    with suppress(OSError):
        if rewrites:
            write_lines(file, [_journal_line(rewrite) for rewrite in rewrites])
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
    """Finish the journal's rewrites, if some are done and the other files are unchanged since."""
    file = state_file(workspace, settings, _JOURNAL_FILE)
    if not os.path.exists(file):
        return
    lines = read_lines(file)
    unfinished = _find_unfinished(workspace, lines)
    if 0 < len(unfinished) < len(lines):
        with Transaction() as transaction:
            for rewrite in unfinished:
                transaction.rewrite(rewrite)
            transaction.commit()
        for rewrite in unfinished:
            with suppress(OSError):
                rewrite.file.parent.rmdir()  # if its last patch has gone
        names = ", ".join(rewrite.file.name for rewrite in unfinished)
        reporter.note(f"finished what an interrupted run left undone: {names}")
    file.unlink()


def recover_kept_files(targets: Iterable[Target], settings: Settings, reporter: Reporter) -> None:
    """Restore kept files from a killed run's backups. Call it once the skills are installed."""
    for target in targets:
        backup_root = shelf_folder(target.path)
        if not os.path.lexists(backup_root):
            continue
        # A commit must not be able to pass files into a skill this way, unreviewed.
        if (
            is_link(backup_root)
            or not backup_root.is_dir()
            or tracked_in(backup_root, settings, reporter)
        ):
            reporter.warn(f"{backup_root} was not left by skillsync; delete it")
            continue
        is_stuck = False
        for backup in backups_in(backup_root):
            if backup.restore_into(target.path):
                continue
            is_stuck = True
            reporter.warn(
                f"an interrupted run left kept files in {backup.old_folder}; `skillsync install` "
                "puts them back, unless their skill is gone or their place is taken"
            )
        remove_if_empty(backup_root)
        if backup_root.exists() and not is_stuck:
            reporter.warn(f"could not delete all of {backup_root}; delete it yourself")


def _find_unfinished(workspace: Workspace, lines: list[str]) -> list[Rewrite]:
    """Return the rewrites not yet done, or none if anything else has changed one of the files."""
    unfinished = []
    for line in lines:
        path, old_hash, text = json.loads(line)
        file = Path(path)
        new = None if text is None else text.encode("latin-1")
        if Path(os.path.realpath(file)) != file:  # part of the path has become a link
            return []
        current = file.read_bytes() if is_present(file) else None
        if current == new:
            continue
        if _hash(current) != old_hash:
            return []
        unfinished.append(Rewrite(file, current, new, staged_with=workspace.manifest_file))
    return unfinished


def _journal_line(rewrite: Rewrite) -> str:
    text = None if rewrite.new is None else rewrite.new.decode("latin-1")
    return json.dumps([str(rewrite.file), _hash(rewrite.old), text])


def _hash(data: bytes | None) -> str | None:
    return None if data is None else digest(data)
