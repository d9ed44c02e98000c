"""Changes folders and files all together, or not at all.

Everything is first written to a staging folder beside its destination, then moved in by rename. An
error undoes the renames. After a kill, each skill is the old one, the new one or absent, and the
staging folder holds nothing that a rerun cannot make again.

Kept files cannot be made again. So an old folder that has them is moved to a `Backup`, which is
deleted only once they have all moved to the new folder. A kill at any step loses nothing.

If an undo fails, undoing stops and nothing is deleted. A kill can leave the same state.

The next run finishes a killed run's rewrites from its journal, and restores its kept files.
"""

import json
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.folder import (
    discard,
    find_open_file,
    is_link,
    is_present,
    may_be_in_use,
    move,
    write_folder,
    write_new,
)
from skillsync.content.paths import IGNORE_FILE, Keep, bare_paths, is_folder_name
from skillsync.content.tree import File, digest
from skillsync.errors import CheckError, SkillsyncError
from skillsync.install.editable import make_link
from skillsync.install.tracking import tracked_in
from skillsync.interrupts import interrupts
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.state import read_lines, state_file, write_lines
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, kept_backup_folder, staging_folder

_KEPT_PATHS_FILE = "kept.json"
_OLD_FOLDER = "old"

_JOURNAL_FILE = "journal"


class Backup(NamedTuple):
    """A skill's old folder during a swap, beside a file that lists its kept paths."""

    path: Path

    @property
    def old_folder(self) -> Path:
        return self.path / _OLD_FOLDER

    def prepare(self, name: str, keep: Keep) -> None:
        self.path.mkdir()
        write_new(self.path / _KEPT_PATHS_FILE, json.dumps([name, *keep]).encode(), durable=True)

    def restore_into(self, target: Path) -> bool:
        """Move the kept paths back. If all could be moved, delete the backup and return True."""
        try:
            if is_present(self.old_folder) and not self._restore(target):
                return False
        except (OSError, ValueError, TypeError, RecursionError):
            return False
        discard(self.old_folder)
        if not os.path.lexists(self.old_folder):  # otherwise the list of paths is still needed
            discard(self.path)
        return True

    def _restore(self, target: Path) -> bool:
        name, *keep = map(str, json.loads((self.path / _KEPT_PATHS_FILE).read_bytes()))
        if not is_folder_name(name):
            return False
        folder = target / name
        for path in _find_kept(self.old_folder, keep):
            destination = folder / path
            if folder.is_dir() and _has_real_parent(destination) and not is_present(destination):
                destination.parent.mkdir(parents=True, exist_ok=True)
                move(self.old_folder / path, destination)
        return not _find_kept(self.old_folder, keep)


class Rewrite(NamedTuple):
    """New content for a file that people edit too, such as the manifest."""

    file: Path
    old: bytes | None  # as it was read; None if it was absent
    new: bytes | None  # None to delete it
    staged_with: Path | None = None  # the file whose staging folder it shares


class UndoError(CheckError):
    """A change could be neither finished nor undone."""


class Transaction:
    """Stage changes inside a `with` block, then `commit`. Leaving without it undoes them."""

    def __init__(self) -> None:
        self._staging: dict[Path, Path] = {}
        self._backups: dict[Backup, Path] = {}  # each with its target
        self._old_copies: dict[Path, Path] = {}  # where each old folder or file goes
        self._created: list[Path] = []
        self._moves: list[Callable[[], None]] = []
        self._undo: list[Callable[[], None]] = []
        self._run_id = os.urandom(3).hex()
        self._staged_count = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, cause: BaseException | None, __: object) -> None:
        with interrupts.deferred():
            try:
                for undo in reversed(self._undo):
                    undo()
            except OSError as error:
                raise self._undo_error(cause, error) from None
            for backup, target in self._backups.items():
                backup.restore_into(target)
            for backup_root in {backup.path.parent for backup in self._backups}:
                remove_if_empty(backup_root)
            for staging in self._staging.values():
                discard(staging)
            for folder in reversed(self._created):
                with suppress(OSError):
                    folder.rmdir()

    def put_folder(
        self, folder: Path, files: Collection[File], *, replacing: bool, keep: Keep = ()
    ) -> None:
        """`keep` has the paths that move from the old folder into the new one."""
        staged = self._new_staging_path(folder.parent)
        write_folder(files, staged)
        if replacing and keep:
            self._swap_keeping(folder, staged, keep)
            return
        if replacing:
            self.remove_folder(folder)
        self._moves.append(lambda: self._rename(staged, folder, known_as=folder))

    def put_link(self, link: Path, folder: Path, *, replacing: bool) -> None:
        staged = self._new_staging_path(link.parent)
        make_link(staged, folder, link.parent)
        if replacing:
            self.remove_folder(link)
        self._moves.append(lambda: self._rename(staged, link, known_as=link))

    def remove_folder(self, folder: Path) -> None:
        trash = self._old_copies[folder] = self._new_staging_path(folder.parent)
        self._moves.append(lambda: self._rename(folder, trash, known_as=folder))

    def put_file(self, file: Path, data: bytes, place: Path, *, durable: bool = False) -> None:
        """Stage a file in the staging folder of `place`, such as the target that holds it."""
        staged, old_copy = self._new_staging_path(place), self._new_staging_path(place)
        write_new(staged, data, durable=durable)
        if existed := file.is_file():
            write_new(old_copy, file.read_bytes())
            for copy in (staged, old_copy):
                with suppress(OSError):  # some filesystems have no modes to keep
                    copy.chmod(stat.S_IMODE(file.stat().st_mode))

        def undo() -> None:
            if is_present(staged):
                return
            if existed:
                move(old_copy, file, replacing=True)
            else:
                file.unlink()

        def put() -> None:
            self._undo.append(undo)
            self._old_copies[file] = old_copy
            self._make_folder(file.parent)
            with _errors_about(file):
                move(staged, file, replacing=True)

        self._moves.append(put)

    def rewrite(self, rewrite: Rewrite) -> None:
        """Stage a rewrite. It fails if the file has changed since it was read."""

        def require_unchanged() -> None:
            actual = rewrite.file.read_bytes() if os.path.lexists(rewrite.file) else None
            if actual != rewrite.old:
                raise changed_meanwhile(rewrite.file.name)

        require_unchanged()
        self._moves.append(require_unchanged)  # again, at the last moment
        place = rewrite.staged_with or rewrite.file
        if rewrite.new is None:
            trash = self._old_copies[rewrite.file] = self._new_staging_path(place)
            self._moves.append(lambda: self._rename(rewrite.file, trash, known_as=rewrite.file))
        else:
            self.put_file(rewrite.file, rewrite.new, place, durable=True)

    def commit(self) -> None:
        """Apply the changes in the order in which they were staged."""
        for apply in self._moves:
            apply()
        interrupts.ignore_next()
        self._undo, self._created = [], []

    def _undo_error(self, cause: BaseException | None, error: OSError) -> UndoError:
        first = "interrupted" if isinstance(cause, KeyboardInterrupt) else _describe(cause)
        details = [f"the change: {first}", f"the undo: {_describe(error)}"]
        for place, old_copy in self._old_copies.items():
            if os.path.lexists(old_copy):
                details.append(f"the old {place} is at {old_copy}")
        for backup in self._backups:
            if os.path.lexists(backup.old_folder):
                details.append(f"any kept file that a skill lacks is in {backup.old_folder}")
        return UndoError(
            "a change failed half way, and could not be undone; nothing has been deleted",
            details=details,
            hint="fix the cause, then run the same command again to finish the change",
        )

    def _swap_keeping(self, folder: Path, staged: Path, keep: Keep) -> None:
        backup_root = kept_backup_folder(folder.parent)
        backup = Backup(backup_root / staged.name)
        self._backups[backup], self._old_copies[folder] = folder.parent, backup.old_folder
        _make_ignored_folder(backup_root)
        backup.prepare(folder.name, keep)

        def swap() -> None:
            self._rename(folder, backup.old_folder, known_as=folder)
            self._rename(staged, folder, known_as=folder)
            for path in _find_kept(backup.old_folder, keep):
                self._rename(backup.old_folder / path, folder / path, known_as=folder / path)

        self._moves.append(swap)

    def _rename(self, source: Path, destination: Path, *, known_as: Path) -> None:
        # The undo is recorded first, so that an interrupt cannot fall between the two.
        self._undo.append(lambda: None if is_present(source) else move(destination, source))
        self._make_folder(destination.parent)
        with _errors_about(known_as):
            move(source, destination)

    def _new_staging_path(self, place: Path) -> Path:
        """An unused path in the staging folder for `place`."""
        if place not in self._staging:
            staging = self._staging[place] = staging_folder(place)
            discard(staging)
            self._make_folder(staging.parent)
            # What an earlier run could not delete, such as another user's bytecode, stays put.
            _make_ignored_folder(staging)
        self._staged_count += 1
        return self._staging[place] / f"{self._run_id}-{self._staged_count}"

    def _make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make_folder(folder.parent)
            self._created.append(folder)
            folder.mkdir()


def remove_if_empty(backup_root: Path) -> None:
    with suppress(OSError):
        if not backups_in(backup_root):
            discard(backup_root)


def backups_in(backup_root: Path) -> list[Backup]:
    folders = [child for child in sorted(backup_root.iterdir()) if child.is_dir()]
    return [Backup(folder) for folder in folders if not is_link(folder)]


def changed_meanwhile(label: str) -> CheckError:
    return CheckError(f"{label} changed while skillsync was working", hint="run it again")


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
        backup_root = kept_backup_folder(target.path)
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


def _find_kept(folder: Path, keep: Iterable[str]) -> list[str]:
    """Return the kept paths that exist in the folder, and not behind a link."""
    found = []
    for path in sorted(bare_paths(keep)):
        if _has_real_parent(folder / path) and is_present(folder / path):
            found.append(path)
    return found


def _has_real_parent(path: Path) -> bool:
    """Whether the path's parent has no link and no `..` in it."""
    return Path(os.path.realpath(path.parent)) == path.parent


@contextmanager
def _errors_about(path: Path) -> Iterator[None]:
    """Make an OS error name the user's file or folder, and not its staged copy."""
    try:
        yield
    except OSError as error:
        is_read_only = path.is_file() and not os.access(path, os.W_OK)
        if is_read_only or not may_be_in_use(error):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise CheckError(
            f"{find_open_file(path)} is in use",
            hint="close the program or terminal that has it open, then run the command again; "
            "if there is none, check its permissions",
        ) from None


def _describe(error: BaseException | None) -> str:
    if isinstance(error, OSError):
        return ": ".join(str(part) for part in (error.filename, error.strerror) if part)
    return error.message if isinstance(error, SkillsyncError) else repr(error)


def _make_ignored_folder(folder: Path) -> None:
    folder.mkdir(exist_ok=not is_link(folder))
    with suppress(FileExistsError):
        write_new(folder / IGNORE_FILE, b"*\n")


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
