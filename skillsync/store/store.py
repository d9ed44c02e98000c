"""Gets a pin's checked content: from the cache, an installed copy or its source, in that order.

The functions below `Store` answer the other questions about a pin that can take its source: whether
it is true, what its licence is, and what the registry's scan says of it.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING

from skillsync.content.licences import LicenceFiles, parse_licence_field
from skillsync.content.tree import Tree, digest
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, UnavailableError, attempt
from skillsync.formats.entry import Lock, LockEntry, false_field, find_contradictions
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import Manifest
from skillsync.git.clones import Clones, ScratchRepo
from skillsync.parallel import as_ready
from skillsync.policy import Policy, Refusals, SourceGuard
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Client, Fetched, Member, OldPin, Results, require_all
from skillsync.sources.pool import Sources
from skillsync.sources.registry.spec import only_registry_sources
from skillsync.sources.registry.tables import VERTEX, Registry
from skillsync.sources.source import Request
from skillsync.store.cache import Cache
from skillsync.store.local import LocalStore, Patches
from skillsync.workspace.targets import Target
from skillsync.workspace.workspace import Workspace, normalise_patch

if TYPE_CHECKING:
    from skillsync.sources.registry.replies import Scan


class Store(LocalStore):
    """Whoever makes one closes its `sources`."""

    def __init__(
        self,
        workspace: Workspace,
        settings: Settings,
        reporter: Reporter,
        guard: SourceGuard,
        cache: Cache,
        manifest: Manifest | None = None,
    ) -> None:
        super().__init__(cache, Patches(workspace, manifest))
        self.settings = settings
        self.guard = guard
        self.sources = Sources(workspace.root, settings, reporter, guard)
        self.scratch = ScratchRepo(settings, reporter)
        self.clones = Clones(settings, reporter, for_a_pin=True)

    def obtain(self, entries: Lock, targets: Collection[Target] = ()) -> Results[Tree]:
        """Get what the targets should hold. What is fetched or patched also goes to the cache."""
        need_patches = {}
        for name, entry in entries.items():
            if entry.content.patch_from and not attempt(
                partial(self._read_copy, targets, name, entry)
            ):
                need_patches[name] = entry
        errors = dict(self.fetch_patches(need_patches))
        yield from errors.items()
        others = {name: entry for name, entry in entries.items() if name not in errors}
        yield from self._obtain(others, partial(self.find, targets), self._patched)

    def upstreams(self, entries: Lock, targets: Collection[Target]) -> Results[Tree]:
        """Get what the sources hold at the pins, without any patch."""
        return self._obtain(entries, partial(self._read_upstream, targets), lambda _, tree: tree)

    def add(self, request: Request, fetched: Fetched) -> LockEntry:
        """Put a download into the cache, and return a lock entry for it."""
        entry = LockEntry.of(request, fetched)
        self.cache.put(fetched.tree)
        self.cache.put_ignore_files(entry.upstream, fetched.tree.ignore_files)
        self.cache.licences.put(entry, fetched.licence_files)
        if not fetched.tree.new_pin_error:  # so that an update fetches it again
            self.cache.verified_pins.record(entry, entry.revision)
        return entry

    def reuse(self, entries: Lock, targets: Collection[Target]) -> None:
        """Offer the sources this machine's copies of pins that may move, to save downloads."""

        def read_files(name: str, entry: LockEntry) -> Iterator[bytes]:
            if tree := self.find_upstream(name, entry, targets):
                yield from tree.files.values()
            if licence := self.cache.licences.get(entry):
                yield from licence.files.values()
            yield from (self.cache.get_ignore_files(entry.upstream) or {}).values()

        for name, entry in entries.items():
            old_pin = OldPin(entry.revision, partial(read_files, name, entry))
            self.sources.reuse(entry.source, old_pin)

    def require(self, entries: Lock, targets: Collection[Target]) -> Iterator[tuple[str, Tree]]:
        """`obtain`, with every failure raised together at the end."""
        return require_all(self.obtain(entries, targets))

    def fetch(self, entries: Lock) -> Results[Fetched]:
        """Download upstream's content, even if the cache has it, and check it against the lock."""
        pins = {name: entry.pin_with_content for name, entry in entries.items()}
        with self.sources.progress("Fetching", pins) as advance:
            for name, result in self.sources.fetch(pins):
                advance(name)
                if isinstance(result, Fetched):
                    result = attempt(partial(self._checked, entries[name], result))
                yield name, result

    def fetch_patches(self, entries: Lock) -> Iterator[tuple[str, SkillsyncError]]:
        """Fetch the patches that belong to a followed project, and yield only the failures."""
        places = {}
        for name, entry in entries.items():
            if entry.content.patch_from and self.patches.lacks(entry):
                places[name] = entry.content.patch_from

        def read(client: Client, name: str) -> bytes:
            data = dict(client.browse(places[name], ["."])).get(".")
            if not isinstance(data, bytes):
                raise NotFoundError(f"its patch is not at {places[name].source}")
            return normalise_patch(data, entries[name].patch)

        for name, text in self.sources.with_clients(places, read):
            if isinstance(text, SkillsyncError):
                yield name, text
            elif digest(text) != entries[name].patch:
                yield name, false_field("patch", entries[name].patch, digest(text))
            else:
                self.patches.add(text)

    def ignore_files(
        self, name: str, entry: LockEntry, *, may_fetch: bool
    ) -> Mapping[str, bytes] | SkillsyncError:
        """Get upstream's `.gitignore` files, which no installed copy has.

        A local folder's can change while its pin stays, so they are read again.
        """
        known = self.cache.get_ignore_files(entry.upstream)
        if not may_fetch or (known is not None and entry.source.local_path is None):
            return known or {}
        [(_, result)] = self.fetch({name: entry})
        if isinstance(result, SkillsyncError):
            return result if known is None else known
        self.add(entry.request, result)
        return result.tree.ignore_files

    def members(self, places: Collection[Request]) -> dict[Request, list[Member] | SkillsyncError]:
        """List the skills at each place, from the cache if it has them."""
        keyed = {repr(place): place for place in places}
        found = self.sources.with_clients(
            keyed, lambda client, key: self.cache.listings.members(client, keyed[key])
        )
        return {keyed[key]: members for key, members in found}

    def _obtain(
        self,
        entries: Lock,
        read: Callable[[str, LockEntry], Tree | None],
        from_upstream: Callable[[LockEntry, Tree], Tree],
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
                self.add(entries[name].request, result)
                yield name, attempt(partial(from_upstream, entries[name], result.tree))

    def _checked(self, entry: LockEntry, fetched: Fetched) -> Fetched:
        if entry.is_editable:
            return fetched
        fetched = fetched.as_pinned(entry.upstream, entry.listing)
        entry.check_upstream(fetched.tree, fetched.version.archive)
        if entry.revision:  # without one, a licence file above the skill is not pinned
            entry.check_licence(fetched.licence_files)
        return fetched


def prove_pins(store: Store, entries: Lock, *, cache: bool = False) -> Iterator[SkillsyncError]:
    """Fetch each pin again, and yield an error where it differs from the lock.

    With `cache`, what was fetched goes to the cache.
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
        elif error := attempt(partial(_check_patch_and_claims, store, entry, result, cache)):
            yield error.about(name)
        else:
            fetched[name] = entry.pin
    yield from store.sources.prove(fetched)


def find_false_requests(sources: Sources, entries: Lock) -> dict[str, ContentError]:
    """Find the pins that contradict their `requested`, unless that is a branch or tag too."""
    false = find_contradictions(entries)
    for name, versions in sources.versions({name: entries[name].request for name in false}):
        if not isinstance(versions, SkillsyncError) and versions[0].name:
            del false[name]
    return false


def find_licences(store: Store, entries: Lock, targets: Collection[Target]) -> Results[str]:
    """Look up each pin's licence, whatever its entry claims."""
    for name, files in find_licence_files(store, entries, targets, needs_texts=False):
        yield name, files if isinstance(files, SkillsyncError) else files.licence


def with_licences(
    store: Store, entries: Lock, targets: Collection[Target]
) -> tuple[Lock, list[str]]:
    """Give each entry its licence. If that cannot be looked up, it keeps the one that it has.

    Also return the names of those that are left with none for that reason.
    """
    licensed, unknown = dict(entries), []
    bare = {name: entry.without_licence() for name, entry in entries.items()}
    for name, licence in find_licences(store, bare, targets):
        if isinstance(licence, str):
            licensed[name] = entries[name]._replace(licence=licence)
        elif not entries[name].licence:
            unknown.append(name)
    return licensed, sorted(unknown)


def find_licence_files(
    store: Store, entries: Lock, targets: Collection[Target], *, needs_texts: bool = True
) -> Results[LicenceFiles]:
    """Look in the cache, then in a copy of the skill, and then at its source."""
    missing = {}
    for name, entry in entries.items():
        # The licence file above a local folder can change while its pin stays.
        known = store.cache.licences.get(entry) if entry.source.local_path is None else None
        files = known or _licence_files_in_a_copy(
            store, name, entry, targets, needs_texts=needs_texts
        )
        if files:
            yield name, files
        else:
            missing[name] = entry
    for name, fetched in store.fetch(missing):
        if isinstance(fetched, SkillsyncError):
            error = type(fetched)(f"its licence file: {fetched.message}", hint=fetched.hint)
            yield name, store.cache.licences.get(missing[name]) or error
        else:
            store.add(missing[name].request, fetched)
            yield name, fetched.licence_files


def check_lock(
    store: Store, policy: Policy, lock: LockFile, targets: Collection[Target]
) -> Refusals:
    """Hold a lock to the policy, looking up the licences that it needs and does not record."""
    lacking = policy.lacking_a_licence(lock.skills)
    return policy.check_lock(lock, dict(find_licences(store, lacking, targets)))


def find_scans(sources: Sources, entries: Lock) -> "Results[Scan]":
    """Ask Agent Registry for its scans. No other source has any.

    A pin without a scan gets no result. One that this run has fetched costs no request.
    """
    in_registries = only_registry_sources({name: entry.source for name, entry in entries.items()})
    scanned = {}
    for name, source in in_registries.items():
        if source.registry.service != VERTEX:
            scanned[name] = source
    if not scanned:
        return
    from skillsync.sources.registry.client import RegistryClient

    down: dict[Registry, UnavailableError] = {}

    def read(name: str, client: Client) -> "Results[Scan]":
        assert isinstance(client, RegistryClient)
        source = scanned[name]
        ask = partial(client.api(source.registry).scan, source.id, entries[name].revision)
        scan = down[source.registry] if source.registry in down else attempt(ask)
        if isinstance(scan, UnavailableError):
            down[source.registry] = scan
        if scan:
            yield name, scan

    jobs = []
    requests = {name: entries[name].request for name in scanned}
    for name, client in sources.with_clients(requests, lambda client, _: client):
        if isinstance(client, SkillsyncError):
            yield name, client
        else:
            jobs.append(partial(read, name, client))
    yield from as_ready(jobs)


def _check_patch_and_claims(store: Store, entry: LockEntry, fetched: Fetched, cache: bool) -> None:
    tree = store.patches.apply(entry, fetched.tree)
    entry.check_licence(fetched.licence_files)
    if fetched.version.published != entry.version.published:
        raise false_field("published", entry.version.published, fetched.version.published)
    if cache:
        store.add(entry.request, fetched)
        store.cache.put(tree)


def _licence_files_in_a_copy(
    store: Store, name: str, entry: LockEntry, targets: Collection[Target], *, needs_texts: bool
) -> LicenceFiles | None:
    """None if the answer may be in a folder above the skill, which no copy has."""
    upstream = store.find_upstream(name, entry, targets)
    if upstream is None:
        return None
    files = LicenceFiles.of(upstream)
    is_stated = parse_licence_field(files.stated) is not None
    is_complete = files.files or not entry.source.may_inherit_licence
    return files if is_complete or (is_stated and not needs_texts) else None
