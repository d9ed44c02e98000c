"""`SkillIndex.write_to`: keeps a folder equal to an index, for a framework that reads folders.

A framework would offer a receipt to the model, so what was written is recorded in the user's state
folder. A skill's folder is replaced or removed only if every file in it is on that record, or is
about to be written again. So losing the record can cause an error, but never loses a file.
"""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeAlias

from skillsync.content.folder import (
    as_comparable,
    discard,
    inspect,
    is_present,
    move,
    replace_file,
    write_folder,
)
from skillsync.content.paths import RECEIPT_FILE, fold, is_folder_name
from skillsync.content.tree import Listing, Tree, UncheckedTree
from skillsync.errors import UsageError, attempt, first_lines, short_list
from skillsync.formats.receipt import read_receipt
from skillsync.git.clones import Clones
from skillsync.library.document import SkillDocument, files_or_folder, unreadable_file
from skillsync.library.log import LogReporter
from skillsync.settings import Settings
from skillsync.sources.client import require_all
from skillsync.sources.path.files import read_public
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.workspace import STAGING_PREFIX

# By the name of a skill's folder, each file that was written there, as `HASH PATH`.
_Record: TypeAlias = dict[str, set[str]]


def write_skills(skills: Iterable[SkillDocument], folder: str | os.PathLike[str]) -> Path:
    settings, place = Settings.from_environment(), Path(os.path.expanduser(folder))
    read = partial(_read_tree, Clones(settings, LogReporter()))
    results = ((name, attempt(partial(read, skill))) for name, skill in _by_folder(skills))
    trees = dict(require_all(results))
    try:
        place = Path(os.path.realpath(place))
        place.mkdir(parents=True, exist_ok=True)
        with exclusive(place, settings, LogReporter()):
            _update_folder(place, trees, _record_file(place, settings))
    except OSError as error:
        raise UsageError(f"cannot write skills to {place}: {error.strerror}") from None
    return place


def _by_folder(skills: Iterable[SkillDocument]) -> list[tuple[str, SkillDocument]]:
    """Name each skill's folder. Use its id if its name is invalid, or taken in another case."""
    named, taken = [], set()
    for skill in skills:
        is_usable = is_folder_name(skill.name) and fold(skill.name) not in taken
        name = skill.name if is_usable else skill.id[-60:]
        taken.add(fold(name))
        named.append((name, skill))
    return named


def _read_tree(clones: Clones, skill: SkillDocument) -> Tree:
    """The files with their modes, checked as for an install."""
    source = files_or_folder(skill)
    if not isinstance(source, Path):
        return Tree.check(UncheckedTree(source))
    try:
        found = _read_folder(source, clones)
    except OSError as error:
        raise unreadable_file(error) from None
    if found.private:
        LogReporter().note(f"{skill.name}: not written, as private: {short_list(found.private)}")
    return Tree.check(found.without_clutter())


def _read_folder(folder: Path, clones: Clones) -> UncheckedTree:
    """Read it as a folder source. What an install wrote is public, whatever git ignores."""
    receipt = read_receipt(folder)
    if receipt is None:
        return read_public(folder, clones)
    unedited = []
    for path, digest in inspect(folder, receipt.keep).listing.files.items():
        if receipt.listing.files.get(path) == digest:
            unedited.append(path)
    return read_public(folder, clones, receipt.keep, unedited)


def _update_folder(folder: Path, trees: Mapping[str, Tree], record_file: Path) -> None:
    before = _read_record(record_file)
    after: _Record = {}
    changed, in_the_way = [], []
    for name in sorted(trees.keys() | before.keys()):
        wanted = trees[name].listing if name in trees else Listing({})
        is_there = is_present(folder / name)
        if name in trees and (name in before or not is_there):
            after[name] = _rows(wanted)  # never claim an equal folder that somebody else made
        if not is_there:
            if name in trees:
                changed.append(name)
            continue
        found = inspect(folder / name, listed=wanted.files)
        foreign = _rows(found.listing) - _rows(wanted) - before.get(name, set())
        if foreign or found.has_receipt or not found.is_folder:
            paths = sorted(row.partition(" ")[2] for row in foreign)
            paths += [RECEIPT_FILE] if found.has_receipt else []
            in_the_way += [f"{name}/{path}" for path in paths] or [name]
        elif name not in trees or as_comparable(found.listing, wanted, folder) != wanted:
            changed.append(name)
    if in_the_way:
        raise UsageError(
            f"{folder} has files in the way of its skills, which `write_to` did not write",
            details=first_lines(in_the_way),
            hint="move them away, or give a new folder",
        )

    staging = folder / f"{STAGING_PREFIX}written"
    discard(staging)  # a killed run's
    if changed:
        # Both versions are on record while either may be on disk.
        both = {name: before.get(name, set()) | after.get(name, set()) for name in before | after}
        _save_record(record_file, folder, both)
        _replace_skills(folder, staging, changed, trees)
    if after != before:
        _save_record(record_file, folder, after)


def _replace_skills(
    folder: Path, staging: Path, names: list[str], trees: Mapping[str, Tree]
) -> None:
    """Write all of them aside, and then rename each into place. One with no tree is removed."""
    new, old = staging / "new", staging / "old"
    try:
        new.mkdir(parents=True)
        old.mkdir()
        for name in names:
            if name in trees:
                write_folder(trees[name].by_path().values(), new / name)
        for name in names:
            if is_present(folder / name):
                move(folder / name, old / name)
            if name in trees:
                move(new / name, folder / name)
    finally:
        discard(staging)


def _rows(listing: Listing) -> set[str]:
    return {f"{digest.replace(' ', '-')} {path}" for path, digest in listing.files.items()}


def _record_file(folder: Path, settings: Settings) -> Path:
    return settings.state_folder / "written" / hashlib.sha256(os.fsencode(folder)).hexdigest()[:32]


def _read_record(file: Path) -> _Record:
    """A record that is missing or damaged is empty."""
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        skills = json.loads(file.read_bytes())["skills"]
        return {name: set(rows) for name, rows in skills.items() if is_folder_name(name)}
    return {}


def _save_record(file: Path, folder: Path, record: _Record) -> None:
    """Also delete the records of folders that are gone, as a temporary one is at each start."""
    fields = {"folder": str(folder), "skills": {name: sorted(record[name]) for name in record}}
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(file, json.dumps(fields).encode())
    except OSError as error:
        LogReporter().warn(
            f"cannot record in {file.parent} what was written to {folder}: {error.strerror}; "
            "a later call will neither change nor remove these skills"
        )
        return
    for other in file.parent.iterdir():
        with suppress(OSError, ValueError, TypeError, KeyError):
            if not is_present(json.loads(other.read_bytes())["folder"]):
                other.unlink()
