"""Changes folders and files all together, or not at all.

Everything is first written to a staging folder beside its place, then moved in by rename. An
error undoes the renames. After a kill, each skill is the old one, the new one or absent, and
the staging folder holds nothing that a rerun cannot make again. Kept files go by `shelf.py`.

If an undo fails, the undoing stops and nothing is deleted. That is a state that a kill can leave.
"""

import json
import os
import stat
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.folder import (
    discard,
    find_held,
    is_link,
    is_present,
    may_be_in_use,
    move,
    write_folder,
    write_new,
)
from skillsync.content.paths import IGNORE_FILE, Keep, bare_paths, is_folder_name
from skillsync.content.tree import File
from skillsync.errors import CheckError, SkillsyncError
from skillsync.interrupts import interrupts
from skillsync.workspace.workspace import shelf_folder, staging_folder

# JOINED install.shelf:
# Carries kept files from a skill's old folder to its new one.
#
# The old folder is moved to a slot on the target's shelf, beside a note of its kept paths. A slot
# is
# deleted only once it holds none of them, so a kill at any step loses nothing.

_NOTE, _OLD = "kept.json", "old"


class Slot(NamedTuple):
    path: Path

    @property
    def old_folder(self) -> Path:
        return self.path / _OLD

    def prepare(self, name: str, keep: Keep) -> None:
        self.path.mkdir()
        write_new(self.path / _NOTE, json.dumps([name, *keep]).encode(), durable=True)

    def empty_into(self, target: Path) -> bool:
        """Put back whatever has a place to go. True if that was all, and the slot is gone."""
        try:
            if is_present(self.old_folder) and not self._put_back(target):
                return False
        except (OSError, ValueError, TypeError, RecursionError):
            return False
        discard(self.old_folder)
        if not os.path.lexists(self.old_folder):  # or the note is still needed
            discard(self.path)
        return True

    def _put_back(self, target: Path) -> bool:
        name, *keep = map(str, json.loads((self.path / _NOTE).read_bytes()))
        if not is_folder_name(name):
            return False
        folder = target / name
        for path in find_kept(self.old_folder, keep):
            if folder.is_dir() and _is_direct(folder / path) and not is_present(folder / path):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                move(self.old_folder / path, folder / path)
        return not find_kept(self.old_folder, keep)


def find_kept(folder: Path, keep: Iterable[str]) -> list[str]:
    """The kept paths that are really in the folder."""
    paths = sorted(bare_paths(keep))
    return [path for path in paths if _is_direct(folder / path) and is_present(folder / path)]


def remove_if_empty(shelf: Path) -> None:
    with suppress(OSError):
        if not slots_of(shelf):
            discard(shelf)


def slots_of(shelf: Path) -> list[Slot]:
    return [Slot(x) for x in sorted(shelf.iterdir()) if x.is_dir() and not is_link(x)]


def _is_direct(place: Path) -> bool:
    """Whether the way to it has no link and no `..`."""
    return Path(os.path.realpath(place.parent)) == place.parent


class Rewrite(NamedTuple):
    """New text for a file that people edit too."""

    file: Path
    old: bytes | None  # as it was read; None if it was absent
    new: bytes | None  # None to delete it
    staged_with: Path | None = None  # the file whose staging folder it shares


class UndoError(CheckError):
    """A change could be neither finished nor undone."""


class Transaction:
    def __init__(self) -> None:
        self._staging: dict[Path, Path] = {}
        self._shelved: dict[Slot, Path] = {}  # with its target
        self._set_aside: dict[Path, Path] = {}  # where each old folder or file goes
        self._created: list[Path] = []
        self._moves: list[Callable[[], None]] = []
        self._undo: list[Callable[[], None]] = []
        self._run, self._slots = os.urandom(3).hex(), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _: object, cause: BaseException | None, __: object) -> None:
        with interrupts.held():
            try:
                for undo in reversed(self._undo):
                    undo()
            except OSError as error:
                raise self._not_undone(cause, error) from None
            for slot, target in self._shelved.items():
                slot.empty_into(target)
            for shelf in {slot.path.parent for slot in self._shelved}:
                remove_if_empty(shelf)
            for staging in self._staging.values():
                discard(staging)
            for folder in reversed(self._created):
                with suppress(OSError):
                    folder.rmdir()

    def put_folder(
        self, folder: Path, files: Collection[File], *, replacing: bool, keep: Keep = ()
    ) -> None:
        """`keep` has the paths that move from the old folder into the new one."""
        staged = self._slot(folder.parent)
        write_folder(files, staged)
        if replacing and keep:
            self._swap_around(folder, staged, keep)
            return
        if replacing:
            self.remove_folder(folder)
        self._moves.append(lambda: self._rename(staged, folder, known_as=folder))

    def remove_folder(self, folder: Path) -> None:
        trash = self._set_aside[folder] = self._slot(folder.parent)
        self._moves.append(lambda: self._rename(folder, trash, known_as=folder))

    def put_file(self, file: Path, data: bytes, place: Path, *, durable: bool = False) -> None:
        """It is staged with `place`, such as the target that holds it."""
        staged, backup = self._slot(place), self._slot(place)
        write_new(staged, data, durable=durable)
        if existed := file.is_file():
            write_new(backup, file.read_bytes())
            for copy in (staged, backup):
                with suppress(OSError):  # some filesystems have no modes to keep
                    copy.chmod(stat.S_IMODE(file.stat().st_mode))

        def undo() -> None:
            if is_present(staged):
                return
            if existed:
                move(backup, file, replacing=True)
            else:
                file.unlink()

        def put() -> None:
            self._undo.append(undo)
            self._set_aside[file] = backup
            self._make(file.parent)
            with _naming(file):
                move(staged, file, replacing=True)

        self._moves.append(put)

    def rewrite(self, change: Rewrite) -> None:
        """`put_file`, unless the file has been saved since it was read."""

        def require_unchanged() -> None:
            actual = change.file.read_bytes() if os.path.lexists(change.file) else None
            if actual != change.old:
                raise changed_meanwhile(change.file.name)

        require_unchanged()
        self._moves.append(require_unchanged)  # again, at the last moment
        place = change.staged_with or change.file
        if change.new is None:
            trash = self._set_aside[change.file] = self._slot(place)
            self._moves.append(lambda: self._rename(change.file, trash, known_as=change.file))
        else:
            self.put_file(change.file, change.new, place, durable=True)

    def commit(self) -> None:
        """Carry out the changes in the order that they were given."""
        for carry_out in self._moves:
            carry_out()
        interrupts.too_late()
        self._undo, self._created = [], []

    def _not_undone(self, cause: BaseException | None, error: OSError) -> UndoError:
        first = "interrupted" if isinstance(cause, KeyboardInterrupt) else _in_words(cause)
        details = [f"the change: {first}", f"the undo: {_in_words(error)}"]
        for place, aside in self._set_aside.items():
            if os.path.lexists(aside):
                details.append(f"the old {place} is at {aside}")
        for slot in self._shelved:
            if os.path.lexists(slot.old_folder):
                details.append(f"any kept file that a skill lacks is in {slot.old_folder}")
        return UndoError(
            "a change failed half way, and could not be undone; nothing has been deleted",
            details=details,
            hint="mend the cause, then run the same command again to finish the change",
        )

    def _swap_around(self, folder: Path, staged: Path, keep: Keep) -> None:
        shelf = shelf_folder(folder.parent)
        slot = Slot(shelf / staged.name)
        self._shelved[slot], self._set_aside[folder] = folder.parent, slot.old_folder
        _make_hidden(shelf)
        slot.prepare(folder.name, keep)

        def swap() -> None:
            self._rename(folder, slot.old_folder, known_as=folder)
            self._rename(staged, folder, known_as=folder)
            for path in find_kept(slot.old_folder, keep):
                self._rename(slot.old_folder / path, folder / path, known_as=folder / path)

        self._moves.append(swap)

    def _rename(self, source: Path, destination: Path, *, known_as: Path) -> None:
        # The undo is noted first, so that an interrupt cannot fall between the two.
        self._undo.append(lambda: None if is_present(source) else move(destination, source))
        self._make(destination.parent)
        with _naming(known_as):
            move(source, destination)

    def _slot(self, place: Path) -> Path:
        """An unused path in the staging folder for `place`."""
        if place not in self._staging:
            staging = self._staging[place] = staging_folder(place)
            discard(staging)
            self._make(staging.parent)
            # What an earlier run could not delete, such as another user's bytecode, stays put.
            _make_hidden(staging)
        self._slots += 1
        return self._staging[place] / f"{self._run}-{self._slots}"

    def _make(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make(folder.parent)
            self._created.append(folder)
            folder.mkdir()


@contextmanager
def _naming(place: Path) -> Iterator[None]:
    """A failure is about the user's file or folder, never about its staged copy."""
    try:
        yield
    except OSError as error:
        is_read_only = place.is_file() and not os.access(place, os.W_OK)
        if is_read_only or not may_be_in_use(error):
            raise OSError(error.errno, error.strerror, str(place)) from None
        raise CheckError(
            f"{find_held(place)} is in use",
            hint="close the program or terminal that has it open, then run the command again; "
            "if there is none, check its permissions",
        ) from None


def _in_words(error: BaseException | None) -> str:
    if isinstance(error, OSError):
        return ": ".join(str(part) for part in (error.filename, error.strerror) if part)
    return error.message if isinstance(error, SkillsyncError) else repr(error)


def _make_hidden(folder: Path) -> None:
    folder.mkdir(exist_ok=not is_link(folder))
    with suppress(FileExistsError):
        write_new(folder / IGNORE_FILE, b"*\n")


def changed_meanwhile(label: str) -> CheckError:
    return CheckError(f"{label} changed while skillsync was working", hint="run it again")
