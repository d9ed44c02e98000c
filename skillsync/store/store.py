"""A pin's checked content, from the cache, an installed copy or its source, in that order."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

from skillsync.content.listing import digest
from skillsync.content.tree import Tree
from skillsync.errors import NotFoundError, SkillsyncError, attempt
from skillsync.formats.entry import Entry, Lock, false_field
from skillsync.git.scratch import Scratch
from skillsync.policy.policies import Policies
from skillsync.sources.client import Client, Fetched, Member, Results, require_all
from skillsync.sources.pool import Sources
from skillsync.sources.source import Want
from skillsync.store.cache import Cache
from skillsync.store.local import LocalStore
from skillsync.store.patches import Patches
from skillsync.workspace.patch_file import as_written
from skillsync.workspace.targets import Target


class Store(LocalStore):
    def __init__(
        self, cache: Cache, sources: Sources, patches: Patches, scratch: Scratch, policies: Policies
    ) -> None:
        super().__init__(cache, patches)
        self.sources = sources
        self.scratch = scratch
        self.policies = policies

    def obtain(self, entries: Lock, targets: Collection[Target] = ()) -> Results[Tree]:
        """What the targets should hold. What is fetched or patched also goes to the cache."""
        uncopied = {
            name: entry
            for name, entry in entries.items()
            if entry.patch_from and not attempt(partial(self._read_copy, targets, name, entry))
        }
        errors = dict(self.fetch_patches(uncopied))
        yield from errors.items()
        others = {name: entry for name, entry in entries.items() if name not in errors}
        yield from self._obtain(others, partial(self.find, targets), self._patched)

    def upstreams(self, entries: Lock, targets: Collection[Target]) -> Results[Tree]:
        """What the sources hold at the pins."""
        return self._obtain(entries, partial(self._read_upstream, targets), lambda _, tree: tree)

    def keep(self, want: Want, fetched: Fetched) -> Entry:
        """Put a download into the cache, and return the entry that is true of it."""
        entry = Entry.of(want, fetched)
        self.cache.put(fetched.tree)
        self.cache.put_ignore_files(entry.upstream, fetched.tree.ignore_files)
        self.cache.terms.put(entry, fetched.terms)
        if not fetched.tree.objection:  # or an update would not mend it
            self.cache.confirmations.record(entry, entry.revision)
        return entry

    def require(self, entries: Lock, targets: Collection[Target]) -> Iterator[tuple[str, Tree]]:
        """`obtain`, with every failure raised together at the end."""
        return require_all(self.obtain(entries, targets))

    def fetch(self, entries: Lock) -> Results[Fetched]:
        """Upstream's content from the source, whatever the cache holds, and true to the lock."""
        pins = {name: entry.pin_with_content for name, entry in entries.items()}
        with self.sources.progress("Fetching", pins) as advance:
            for name, result in self.sources.fetch(pins):
                advance(name)
                if isinstance(result, Fetched):
                    result = attempt(partial(self._checked, entries[name], result))
                yield name, result

    def fetch_patches(self, entries: Lock) -> Iterator[tuple[str, SkillsyncError]]:
        """Those that are another project's. Yields only the failures."""
        places = {
            name: entry.patch_from
            for name, entry in entries.items()
            if entry.patch_from and self.patches.lacks(entry)
        }

        def read(client: Client, name: str) -> bytes:
            data = dict(client.browse(places[name], ["."])).get(".")
            if not isinstance(data, bytes):
                raise NotFoundError(f"its patch is not at {places[name].source}")
            return as_written(data)

        for name, text in self.sources.visit(places, read):
            if isinstance(text, SkillsyncError):
                yield name, text
            elif digest(text) != entries[name].patch:
                yield name, false_field("patch", entries[name].patch, digest(text))
            else:
                self.patches.add(text)

    def ignore_files(
        self, name: str, entry: Entry, *, may_fetch: bool
    ) -> Mapping[str, bytes] | SkillsyncError:
        """Upstream's, which no installed copy has. A folder's can change under its pin."""
        known = self.cache.get_ignore_files(entry.upstream)
        if not may_fetch or (known is not None and entry.source.local_path is None):
            return known or {}
        [(_, result)] = self.fetch({name: entry})
        if isinstance(result, SkillsyncError):
            return result if known is None else known
        self.keep(entry.want, result)
        return result.tree.ignore_files

    def members(self, places: Collection[Want]) -> dict[Want, list[Member] | SkillsyncError]:
        """The skills at each place, from the cache if it has them."""
        keyed = {repr(place): place for place in places}
        found = self.sources.visit(
            keyed, lambda client, key: self.cache.listings.members(client, keyed[key])
        )
        return {keyed[key]: members for key, members in found}

    def _obtain(
        self,
        entries: Lock,
        read: Callable[[str, Entry], Tree | None],
        from_upstream: Callable[[Entry, Tree], Tree],
    ) -> Results[Tree]:
        missing = {}
        for name, entry in entries.items():
            found = attempt(partial(read, name, entry))
            if found is None:
                missing[name] = entry
            else:
                yield name, found
        for name, result in self.fetch(missing):
            if isinstance(result, SkillsyncError):
                yield name, result
            else:
                self.keep(entries[name].want, result)
                yield name, attempt(partial(from_upstream, entries[name], result.tree))

    def _checked(self, entry: Entry, fetched: Fetched) -> Fetched:
        fetched = fetched.as_pinned(entry.upstream, entry.listing)
        entry.check_upstream(fetched.tree, fetched.version.archive)
        if entry.revision:  # without one, a licence file above the skill is not pinned
            entry.check_licence(fetched.terms)
        return fetched
