"""Finishes a change of patches, manifest and lock that a kill has cut in two.

Half of one is no use: a patch for the new pin does not apply to the old. So the new texts are noted
first, outside the repository, where no commit can plant such a note.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from skillsync.content.folder import is_present
from skillsync.content.listing import digest
from skillsync.install.transaction import Rewrite, Transaction, UndoError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.state import read_lines, state_file, write_lines
from skillsync.workspace.workspace import Workspace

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
