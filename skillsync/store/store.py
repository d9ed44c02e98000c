"""A pin's checked content, from the cache, an installed copy or its source, in that order."""

from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path

from skillsync.content.installed import as_comparable
from skillsync.content.tree import Tree
from skillsync.errors import SkillsyncError, attempt
from skillsync.formats.entry import Entry, Lock
from skillsync.sources.client import Fetched, Member, Results, require_all
from skillsync.sources.pool import Sources
from skillsync.sources.source import Want
from skillsync.store.cache import Cache
from skillsync.store.copies import check_copy, read_copy
from skillsync.workspace.targets import Target


class Store:
    def __init__(self, cache: Cache, sources: Sources) -> None:
        self.cache = cache
        self.sources = sources

    def obtain(self, entries: Lock, targets: Collection[Target] = ()) -> Results[Tree]:
        """What is fetched also goes to the cache."""
        missing = {}
        for name, entry in entries.items():
            found = attempt(partial(self._read_local, name, entry, targets))
            if found is None:
                missing[name] = entry
            else:
                yield name, found
        for name, result in self.fetch(missing):
            if isinstance(result, SkillsyncError):
                yield name, result
            else:
                self.keep(entries[name].want, result)
                yield name, result.tree

    def keep(self, want: Want, fetched: Fetched) -> Entry:
        """Put a download into the cache, and return the entry that is true of it."""
        entry = Entry.of(want, fetched)
        self.cache.put(fetched.tree)
        self.cache.confirmations.record(entry, entry.revision)
        return entry

    def require(self, entries: Lock, targets: Collection[Target]) -> Iterator[tuple[str, Tree]]:
        """`obtain`, with every failure raised together at the end."""
        return require_all(self.obtain(entries, targets))

    def fetch(self, entries: Lock) -> Results[Fetched]:
        """From the source, whatever the cache holds, and checked against the lock."""
        pins = {name: entry.pin for name, entry in entries.items()}
        with self.sources.progress("Fetching", pins) as advance:
            for name, result in self.sources.fetch(pins):
                advance(name)
                if isinstance(result, Fetched):
                    result = attempt(partial(_checked, entries[name], result))
                yield name, result

    def members(self, places: Collection[Want]) -> dict[Want, list[Member] | SkillsyncError]:
        """The skills at each place, from the cache if it has them."""
        keyed = {repr(place): place for place in places}
        found = self.sources.visit(
            keyed, lambda client, key: self.cache.listings.members(client, keyed[key])
        )
        return {keyed[key]: members for key, members in found}

    def find_folder(self, name: str, entry: Entry, targets: Collection[Target]) -> Path | None:
        """A checked copy in the cache or a target. No more than its `SKILL.md` is loaded."""
        cached = self.cache.place_of(entry.listing)
        if check_copy(cached, entry, with_modes=False):
            return cached
        for target in targets:
            if check_copy(target.path / name, entry, with_modes=True):
                return target.path / name
        return None

    def _read_local(self, name: str, entry: Entry, targets: Collection[Target]) -> Tree | None:
        tree = self.cache.get(entry.listing) or self._read_installed(name, entry, targets)
        if tree:
            entry.check(tree.listing, tree.front)
        return tree

    def _read_installed(self, name: str, entry: Entry, targets: Collection[Target]) -> Tree | None:
        for target in targets:
            tree = read_copy(target.path / name, entry.listing)
            if tree and as_comparable(tree.listing, entry.listing, target.path) == entry.listing:
                tree = tree._replace(listing=entry.listing)
                self.cache.keep_in_memory(tree)
                return tree
        return None


def _checked(entry: Entry, fetched: Fetched) -> Fetched:
    fetched = fetched.with_known_modes(entry.upstream)
    entry.check(fetched.tree.listing, fetched.tree.front, fetched.version.archive)
    return fetched
