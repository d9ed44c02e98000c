"""Where a person resolves a patch's conflicts. No agent reads it, and git ignores it."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from skillsync.content.folder import discard, is_present
from skillsync.content.paths import IGNORE_FILE
from skillsync.content.tree import File
from skillsync.errors import CheckError, UsageError
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import MAX_LOCK, NEWEST_VERSION, LockFile, parse_lock, render_lock
from skillsync.formats.toml_text import read_text
from skillsync.install.transaction import Transaction
from skillsync.shell import command_line
from skillsync.workspace.workspace import REBASE_FOLDER, Workspace, staging_folder


class Rebase(NamedTuple):
    start: Entry
    onto: Entry  # unpatched


class WorkFolder:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.path = workspace.root / REBASE_FOLDER / name
        self.label = workspace.label_of(self.path)
        self.name = name
        self._state = self.path.with_name(f".{name}.lock")  # no skill's name starts with a dot
        if workspace.inside(self.label) != self.path:
            raise UsageError(f"{self.label} is a link", hint="delete it")

    @property
    def exists(self) -> bool:
        return is_present(self.path)

    def refuse_unfinished(self) -> None:
        if self.exists:
            finish = command_line("skillsync patch", self.name, options="--continue")
            raise CheckError(
                f"{self.label} holds a rebase that is not finished",
                hint=f"make your edits there and run `{finish}`, or delete that folder",
            )

    def start(self, rebase: Rebase, files: Collection[File]) -> None:
        state = render_lock(LockFile(rebase._asdict(), {}, NEWEST_VERSION))
        home = self.path.parent
        with Transaction() as change:
            change.put_file(home / IGNORE_FILE, b"*\n", home)
            change.put_file(self._state, state.encode(), home)
            change.put_folder(self.path, files, replacing=False)
            change.commit()

    def read_rebase(self) -> Rebase:
        text = read_text(self._state, MAX_LOCK)
        entries = parse_lock(text, self._state.name).skills if text else {}
        if entries.keys() != set(Rebase._fields):
            start = command_line("skillsync patch", self.name, options="--rebase")
            raise UsageError(
                f"no rebase of {self.name} is under way",
                hint=f"start one with `{start}`",
            )
        return Rebase(**entries)

    def delete(self) -> None:
        home = self.path.parent
        if self.exists:
            with Transaction() as change:  # by one rename, so that no half of it is continued
                change.remove_folder(self.path)
                change.commit()
        discard(staging_folder(home))
        discard(self._state)
        with suppress(OSError):
            if set(os.listdir(home)) <= {IGNORE_FILE}:
                discard(home)
