"""Reads a policy from outside the project.

Each project chooses its own names, so a name in `except` is turned into the source that the
policy's own file, and the lock beside it, have under that name.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from skillsync.errors import SkillsyncError, UsageError
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection, Patterns, literal_pattern
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, Manifest, parse_manifest
from skillsync.formats.names import Named, Names, ambiguous_exception
from skillsync.formats.policy import (
    Address,
    PolicyFile,
    addresses_by_rule,
    is_address,
    read_policy_file,
)
from skillsync.settings import Settings
from skillsync.sources.path.spec import path_source
from skillsync.sources.source import Source

_NO_SKILL = Patterns(exclude=frozenset("*"))  # the source may be read, and no skill is excused


def read_outer_policy(path: str, settings: Settings, root: Path | None) -> PolicyFile:
    """`root` is the project's. Without it, no folder that the file declares is excepted."""
    text = toml_text.read_text(Path(path), MAX_MANIFEST)
    if text is None:
        raise UsageError(
            f"there is no policy file `{path}`", hint="check --policy and SKILLSYNC_POLICY"
        )
    label = f"./{path}" if path == MANIFEST_FILE else path  # that name is the project's own policy
    data = toml_text.parse(text, label, "resolve them by hand")
    file = read_policy_file(data, label)
    names = [key for key in file.exceptions if not is_address(key)]
    if not (names and ("skills" in data or "collections" in data)):
        return file._replace(is_outer=True, exceptions={}, undeclared=tuple(names))

    try:
        declared = _Declarations(Path(path), parse_manifest(text), settings, root)
        if ambiguous := declared.names.ambiguous.intersection(names):
            raise ambiguous_exception(min(ambiguous))
    except SkillsyncError as error:
        raise UsageError(f"{label}: {error.message}", hint=error.hint) from None

    addresses, collections = [], []
    undeclared: list[str] = []
    for key, rules in file.exceptions.items():
        if is_address(key):
            addresses.append((Address.parse(key), rules))
            continue
        named = declared.names.find([key])
        addresses += [(address, rules) for address in declared.addresses(named)]
        collections += [(collection, rules) for collection in declared.collections(named)]
        undeclared += named.unknown
    return file._replace(
        is_outer=True,
        exceptions={},
        addresses=addresses_by_rule(addresses),
        collections=tuple(collections),
        undeclared=tuple(undeclared),
    )


class _Declarations:
    """The skills and collections of a policy file that is a manifest too."""

    def __init__(self, file: Path, manifest: Manifest, settings: Settings, root: Path | None):
        self._folder = file.resolve().parent
        self._manifest, self._settings, self._root = manifest, settings, root
        self._lock = _lock_beside(file.resolve())
        self.names = Names(manifest.owners(self._lock.skills), manifest.collections)

    def addresses(self, named: Named) -> Iterator[Address]:
        for name in named.skills:
            yield from self._of_skill(name)
        for name in named.collections:
            for member in members_of(name, self._lock.skills):
                yield from self._of_skill(member)
        for collection in self.collections(named):
            if not collection.is_listed:  # else only the list can say which skills are members
                yield Address.of(collection.source)._replace(patterns=collection.patterns)
            else:
                yield Address.of(collection.source)._replace(patterns=_NO_SKILL)

    def collections(self, named: Named) -> Iterator[Collection]:
        for name in named.collections:
            collection, locked = self._manifest.collections[name], self._lock.collections.get(name)
            if source := self._in_project(collection.source, locked.source if locked else None):
                yield collection._replace(source=source)

    def _of_skill(self, name: str) -> Iterator[Address]:
        want, entry = self._manifest.skills.get(name), self._lock.skills.get(name)
        if declared := want or entry:
            if source := self._in_project(declared.source, entry.source if entry else None):
                yield Address.of(source)
            return
        # A member that is not locked is known only by the name of its folder.
        for collection in self.collections(Named(collections={self._manifest.members[name]})):
            patterns = Patterns(frozenset([literal_pattern(name)]))
            yield Address.of(collection.source)._replace(patterns=patterns)

    def _in_project(self, source: Source, locked: Source | None) -> Source | None:
        """The source as the project would write it: a folder's path is from each manifest."""
        with suppress(UsageError, ValueError):  # a registry with no project, or another drive
            if source.local_path is None:
                return source.complete(locked, self._settings)
            if self._root:
                folder = self._folder / source.local_path
                return path_source(os.path.relpath(folder, self._root.resolve()))
        return None


def _lock_beside(file: Path) -> LockFile:
    lock_file = file.with_name(LOCK_FILE)
    text = toml_text.read_text(lock_file, MAX_LOCK) if file.name == MANIFEST_FILE else None
    return NO_LOCK if text is None else parse_lock(text)
