"""Asks Agent Registry what its scans say of some pins. No other source scans."""

from collections.abc import Iterator
from functools import partial

from skillsync.errors import SkillsyncError, UnavailableError, attempt
from skillsync.formats.entry import Lock
from skillsync.parallel import as_ready
from skillsync.sources.client import Client, Results
from skillsync.sources.pool import Sources
from skillsync.sources.registry.scans import Scan
from skillsync.sources.registry.spec import only_registry_sources
from skillsync.sources.registry.tables import VERTEX, Registry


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
