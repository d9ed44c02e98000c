"""A pin's checked content, from the cache, an installed copy or its source, in that order."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

from skillsync.content.licences import Terms, read_statement
from skillsync.content.tree import Tree, digest
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, UnavailableError, attempt
from skillsync.formats.entry import Entry, Lock, false_field, find_contradictions
from skillsync.formats.lockfile import LockFile
from skillsync.git.clones import Clones, Scratch
from skillsync.parallel import as_ready
from skillsync.policy import Policy, Refusals, SourceGuard
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Client, Fetched, Member, Results, require_all
from skillsync.sources.pool import Sources
from skillsync.sources.registry.replies import Scan
from skillsync.sources.registry.spec import only_registry_sources
from skillsync.sources.registry.tables import VERTEX, Registry
from skillsync.sources.source import Want
from skillsync.store.cache import Cache
from skillsync.store.local import LocalStore, Patches
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, as_written


class Store(LocalStore):
    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        reporter: Reporter,
        guard: SourceGuard,
        cache: Cache,
    ) -> None:
        """Close `sources` when it is done."""
        super().__init__(cache, Patches(workspace))
        self.settings = settings
        self.guard = guard
        self.sources = Sources(workspace.root, settings, reporter, guard)
        self.scratch = Scratch(settings, reporter)
        self.clones = Clones(settings, reporter, for_a_pin=True)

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


# JOINED store.proof:
# Asks the sources whether a lock's pins are true.


def prove_pins(store: Store, entries: Lock, *, keep: bool = False) -> Iterator[SkillsyncError]:
    """Fetch each pin again, and yield an error where it differs from the lock.

    With `keep`, what was fetched goes to the cache.
    """
    false = {name: error.about(name) for name, error in store.fetch_patches(entries)}
    false |= find_false_requests(store.sources, entries)
    yield from false.values()

    fetched = {}
    others = {name: entry for name, entry in entries.items() if name not in false}
    for name, result in store.fetch(others):
        entry = entries[name]
        if isinstance(result, NotFoundError) and entry.revision:
            # A source that answers, and has no such revision, is not merely unavailable.
            hint = (
                "it was deleted or never existed; `skillsync update` moves the pin, "
                "or with --prune undeclares a skill that is gone"
            )
            yield ContentError(result.message, hint=hint).about(name)
        elif isinstance(result, SkillsyncError):
            yield result.about(name)
        elif error := attempt(partial(_check_the_rest, store, entry, result, keep)):
            yield error.about(name)
        else:
            fetched[name] = entry.pin
    yield from store.sources.prove(fetched)


def find_false_requests(sources: Sources, entries: Lock) -> dict[str, ContentError]:
    """The contradictions that stand. Only a source that has `requested` as a name clears one."""
    false = find_contradictions(entries)
    for name, versions in sources.versions({name: entries[name].want for name in false}):
        if not isinstance(versions, SkillsyncError) and versions[0].name:
            del false[name]
    return false


def _check_the_rest(store: Store, entry: Entry, fetched: Fetched, keep: bool) -> None:
    tree = store.patches.apply(entry, fetched.tree)
    entry.check_licence(fetched.terms)
    if fetched.version.published != entry.published:
        raise false_field("published", entry.published, fetched.version.published)
    if keep:
        store.keep(entry.want, fetched)
        store.cache.put(tree)


# JOINED store.licensing:
# Finds the licence of each pin: in the cache, in a copy of the skill, or else at its source.


def find_licences(store: Store, entries: Lock, targets: Collection[Target]) -> Results[str]:
    """Whatever the entries themselves claim."""
    for name, terms in find_terms(store, entries, targets, needs_texts=False):
        yield name, terms if isinstance(terms, SkillsyncError) else terms.licence


def find_terms(
    store: Store, entries: Lock, targets: Collection[Target], *, needs_texts: bool = True
) -> Results[Terms]:
    missing = {}
    for name, entry in entries.items():
        # A folder's surroundings can change under its pin.
        known = store.cache.terms.get(entry) if entry.source.local_path is None else None
        if terms := known or _in_a_copy(store, name, entry, targets, needs_texts=needs_texts):
            yield name, terms
        else:
            missing[name] = entry
    for name, fetched in store.fetch(missing):
        if isinstance(fetched, SkillsyncError):
            error = type(fetched)(f"its licence file: {fetched.message}", hint=fetched.hint)
            yield name, store.cache.terms.get(missing[name]) or error
        else:
            store.keep(missing[name].want, fetched)
            yield name, fetched.terms


def check_lock(
    store: Store, policy: Policy, lock: LockFile, targets: Collection[Target]
) -> Refusals:
    """Hold a lock to the policy, looking up the licences that it needs and does not record."""
    lacking = policy.lacking_a_licence(lock.skills)
    return policy.check_lock(lock, dict(find_licences(store, lacking, targets)))


def _in_a_copy(
    store: Store, name: str, entry: Entry, targets: Collection[Target], *, needs_texts: bool
) -> Terms | None:
    """None if it takes a look above the skill."""
    upstream = store.find_upstream(name, entry, targets)
    if upstream is None:
        return None
    terms = Terms.of(upstream)
    is_stated = read_statement(terms.stated) is not None
    is_all = terms.files or not entry.source.is_a_folder
    return terms if is_all or (is_stated and not needs_texts) else None


# JOINED store.scans:
# Asks Agent Registry what its scans say of some pins. No other source scans.


def find_scans(sources: Sources, entries: Lock) -> Results[Scan]:
    """Nothing for a pin that has none. One that this run has fetched costs no request."""
    in_registries = only_registry_sources({name: entry.source for name, entry in entries.items()})
    scanned = {
        name: source for name, source in in_registries.items() if source.registry.service != VERTEX
    }
    if not scanned:
        return
    from skillsync.sources.registry.client import RegistryClient

    down: dict[Registry, UnavailableError] = {}

    def read(name: str, client: Client) -> Iterator[tuple[str, Scan | SkillsyncError]]:
        assert isinstance(client, RegistryClient)
        source = scanned[name]
        ask = partial(client.api(source.registry).scan, source.id, entries[name].revision)
        scan = down[source.registry] if source.registry in down else attempt(ask)
        if isinstance(scan, UnavailableError):
            down[source.registry] = scan
        if scan:
            yield name, scan

    jobs = []
    wants = {name: entries[name].want for name in scanned}
    for name, client in sources.visit(wants, lambda client, _: client):
        if isinstance(client, SkillsyncError):
            yield name, client
        else:
            jobs.append(partial(read, name, client))
    yield from as_ready(jobs)
