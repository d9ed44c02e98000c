"""Changes folders and files all together, or not at all.

Everything is first written to a staging folder beside its place, then moved in by rename. An
error undoes the renames. After a kill, each skill is the old one, the new one or absent, and
the staging folder holds nothing that a rerun cannot make again.
"""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.folder import discard, write_folder, write_new
from skillsync.content.paths import RECEIPT_FILE
from skillsync.content.tree import Tree
from skillsync.errors import CheckError
from skillsync.interrupts import interrupts
from skillsync.workspace.workspace import staging_folder


class Rewrite(NamedTuple):
    """New text for a file that people edit too."""

    file: Path
    old: str | None  # as it was read; None if it was absent
    new: str


class Transaction:
    def __init__(self) -> None:
        self._staging: dict[Path, Path] = {}
        self._created: list[Path] = []
        self._moves: list[Callable[[], None]] = []
        self._undo: list[Callable[[], None]] = []
        self._run, self._slots = os.urandom(3).hex(), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with interrupts.held():
            for undo in reversed(self._undo):
                with suppress(OSError):
                    undo()
            for staging in self._staging.values():
                discard(staging)
            for folder in reversed(self._created):
                with suppress(OSError):
                    folder.rmdir()

    def put_folder(self, folder: Path, tree: Tree, receipt: bytes, *, replacing: bool) -> None:
        staged = self._slot(folder.parent)
        write_folder(tree, staged)
        write_new(staged / RECEIPT_FILE, receipt)
        if replacing:
            self.remove_folder(folder)
        self._moves.append(lambda: self._rename(staged, folder))

    def remove_folder(self, folder: Path) -> None:
        trash = self._slot(folder.parent)
        self._moves.append(lambda: self._rename(folder, trash))

    def put_file(self, file: Path, data: bytes, target: Path | None = None) -> None:
        """`target` is the target that holds the file, if one does."""
        staged, backup = self._slot(target or file), self._slot(target or file)
        write_new(staged, data, durable=target is None)
        if existed := file.is_file():
            write_new(backup, file.read_bytes())
            for copy in (staged, backup):
                with suppress(OSError):  # some filesystems have no modes to keep
                    copy.chmod(stat.S_IMODE(file.stat().st_mode))

        def undo() -> None:
            if staged.exists():
                return
            if existed:
                os.replace(backup, file)
            else:
                file.unlink()

        def move() -> None:
            self._undo.append(undo)
            self._make(file.parent)
            os.replace(staged, file)

        self._moves.append(move)

    def rewrite(self, change: Rewrite) -> None:
        """`put_file`, unless the file has been saved since it was read."""
        expected = None if change.old is None else change.old.encode()

        def require_unchanged() -> None:
            actual = change.file.read_bytes() if os.path.lexists(change.file) else None
            if actual != expected:
                raise changed_meanwhile(change.file.name)

        require_unchanged()
        self._moves.append(require_unchanged)  # again, at the last moment
        self.put_file(change.file, change.new.encode())

    def commit(self) -> None:
        """Carry out the changes in the order that they were given."""
        for move in self._moves:
            move()
        interrupts.too_late()
        self._undo, self._created = [], []

    def _rename(self, source: Path, destination: Path) -> None:
        # The undo is noted first, so that an interrupt cannot fall between the two.
        self._undo.append(lambda: None if source.exists() else os.rename(destination, source))
        self._make(destination.parent)
        os.rename(source, destination)

    def _slot(self, place: Path) -> Path:
        """An unused path in the staging folder for `place`."""
        if place not in self._staging:
            staging = self._staging[place] = staging_folder(place)
            discard(staging)
            self._make(staging.parent)
            # What an earlier run could not delete, such as another user's bytecode, stays put.
            staging.mkdir(exist_ok=not staging.is_symlink())
            with suppress(FileExistsError):
                write_new(staging / ".gitignore", b"*\n")
        self._slots += 1
        return self._staging[place] / f"{self._run}-{self._slots}"

    def _make(self, folder: Path) -> None:
        if not folder.is_dir():
            self._make(folder.parent)
            self._created.append(folder)
            folder.mkdir()


def changed_meanwhile(label: str) -> CheckError:
    return CheckError(f"{label} changed while skillsync was working", hint="run it again")
