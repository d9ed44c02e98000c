"""The pins that a skill has had: in the lock's git history, and in a journal on this machine.

Git has what every clone agrees on. The journal has what was never committed, and is all there is
without git. It lies outside the repository, and keeps the last few moves of each skill.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import MAX_LOCK, NEWEST_VERSION, LockFile, parse_lock, render_lock
from skillsync.formats.toml_text import quote_key
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project
from skillsync.workspace.state import read_lines, state_file
from skillsync.workspace.workspace import Workspace

MAX_COMMITS = 1000  # of those that changed the lock
_MAX_MOVES = 10  # in the journal, for each skill


class EarlierPin(NamedTuple):
    entry: LockEntry
    commit: str = ""  # the last one that has it; empty if only the journal does
    patch: bytes | None = None  # the journal's copy of its patch


def find_earlier_pins(
    project: Project, name: str, settings: Settings, reporter: Reporter
) -> list[EarlierPin]:
    """The pins that led to the locked one, the latest first. None was reached by going back."""
    current = project.lock[name]
    committed = read_committed_pins(project.workspace, name, settings, reporter)
    commits = {(_key(pin.entry), pin.entry.patch): pin.commit for pin in committed}
    committed = _without_detours([*committed, EarlierPin(current)])[-2::-1]
    moves, left = _read_journal(project.workspace, name, settings)
    committed = [pin for pin in committed if _key(pin.entry) not in left]

    earlier = []
    skipped = {_key(pin.entry) for pin in committed[1:]}  # git knows of pins after these
    pin = moves.pop(_key(current), None)
    while pin and _key(pin.entry) not in skipped:
        earlier.append(pin._replace(commit=commits.get((_key(pin.entry), pin.entry.patch), "")))
        pin = moves.pop(_key(pin.entry), None)

    is_held = project.manifest.overrides_of(name).hold
    by_key: dict[str, EarlierPin] = {}
    for pin in (*earlier, *committed):
        # A rollback to a pin that was never committed looks to git like a step forward.
        was_left = is_held and pin.entry.version.published > current.version.published
        if _key(pin.entry) != _key(current) and not was_left:
            by_key.setdefault(_key(pin.entry), pin)
    return list(by_key.values())


def read_committed_pins(
    workspace: Workspace, name: str, settings: Settings, reporter: Reporter
) -> list[EarlierPin]:
    """The skill's entry in each commit of this branch that changed the lock, the oldest first."""
    from skillsync.git.command import Git
    from skillsync.git.objects import Objects

    file = workspace.lock_file
    repository = checkout_root(file.parent)
    if repository is None:
        return []
    git, path = Git(repository, settings, reporter), file.relative_to(repository).as_posix()
    options = ("--first-parent", "--reverse", f"--max-count={MAX_COMMITS}", "--ignore-missing")
    commits = git.run("rev-list", *options, "HEAD", "--", f":(literal){path}").decode().split()

    pins = []
    entries: dict[str, LockEntry | None] = {}  # by their text, which most commits leave alone
    with Objects(git) as objects:
        for commit in commits:
            text = _text_of_entry(objects.file(commit, path, MAX_LOCK) or b"", name)
            if text not in entries:
                entries[text] = _parse_entry(text, name)
            if entry := entries[text]:
                pins.append(EarlierPin(entry, commit))
    return pins


def is_shallow(workspace: Workspace, settings: Settings, reporter: Reporter) -> bool:
    from skillsync.git.command import Git

    repository = checkout_root(workspace.lock_file.parent)
    if repository is None:
        return False
    answer = Git(repository, settings, reporter).run("rev-parse", "--is-shallow-repository")
    return answer.strip() == b"true"


def record_moves(
    project: Project,
    lock: Lock,
    find_patch: Callable[[str], bytes | None],
    settings: Settings,
    *,
    goes_back: bool,
) -> None:
    """Note each pin that a new lock replaces. Git usually has it too, so nothing is flushed to
    disk, and a failure is ignored.
    """
    for name, new in lock.items():
        old = project.lock.get(name)
        if old is None or _key(old) == _key(new) or old.source.local_path is not None:
            continue
        patch = find_patch(old.own_patch) if old.own_patch else None
        move = [
            None if goes_back else _key(new),
            render_lock(LockFile({name: old}, {})),
            patch and patch.decode("latin-1"),
        ]
        file = _journal_file(project.workspace, name, settings)
        with suppress(OSError):
            lines = [*read_lines(file), json.dumps(move)][-_MAX_MOVES:]
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_bytes(os.fsencode("".join(f"{line}\n" for line in lines)))


def _read_journal(
    workspace: Workspace, name: str, settings: Settings
) -> tuple[dict[str, EarlierPin], set[str]]:
    """The pin that each move replaced, by the one it went to; and the pins that rollbacks left."""
    moves, left = {}, set[str]()
    for line in read_lines(_journal_file(workspace, name, settings)):
        with suppress(ValueError):  # a damaged line loses only its own move
            key, text, patch = json.loads(line)
            entry = _parse_entry(text, name)
            if entry and key:
                moves[key] = EarlierPin(entry, patch=patch and patch.encode("latin-1"))
                left -= {key, _key(entry)}
            elif entry:
                left.add(_key(entry))
    return moves, left


def _journal_file(workspace: Workspace, name: str, settings: Settings) -> Path:
    return state_file(workspace, settings, f"pins-{hashlib.sha256(name.encode()).hexdigest()[:32]}")


def _without_detours(pins: Iterable[EarlierPin]) -> list[EarlierPin]:
    """A return to an earlier pin undoes those in between: A, B, C, B, D gives A, B, D."""
    path: dict[str, EarlierPin] = {}
    for pin in pins:
        while _key(pin.entry) in path:
            path.popitem()
        path[_key(pin.entry)] = pin
    return list(path.values())


def _key(entry: LockEntry) -> str:
    """The same for one pin, whatever this project's overrides."""
    return f"{entry.revision} {entry.upstream} {entry.inherited_patch}"


def _text_of_entry(lock: bytes, name: str) -> str:
    """A lock with only this skill's tables. To parse every commit's whole lock would take long."""
    table = re.escape(f"\n[skills.{quote_key(name)}".encode())
    found = re.search(table + rb"\].*?" + table + rb"\.files\].*?(?=\n\[|\Z)", lock, re.DOTALL)
    if found:
        return f"version = {NEWEST_VERSION}{found[0].decode(errors='replace')}\n"
    is_reformatted = re.search(rb"""skills\.["']?%b["']?\s*\]""" % re.escape(name.encode()), lock)
    return lock.decode(errors="replace") if is_reformatted else ""


def _parse_entry(text: str, name: str) -> LockEntry | None:
    """None if it is damaged, as by conflict markers that were once committed."""
    with suppress(SkillsyncError):
        return parse_lock(text).skills.get(name)
    return None
