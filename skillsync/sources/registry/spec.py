"""A skill in one of Google's registries."""

import re
from collections.abc import Iterable, Mapping
from typing import Final

from skillsync.errors import UsageError
from skillsync.settings import Settings
from skillsync.sources.registry.tables import DEFAULT_REGISTRY, Registries, Registry
from skillsync.sources.source import Declaration, Source, without_defaults
from skillsync.sources.values import Version, check_exact, refuse_credentials

LATEST = "latest"

_RESOURCE = r"projects/([^/]+)/locations/([^/]+)/skills/([^/]+)(?:/revisions/([^/]+))?"


class RegistrySource(Source):
    kind = "registry"

    def __init__(self, registry: Registry, id: str) -> None:
        self.registry: Final = registry
        self.id: Final = check_id(id, "skill id")

    def __str__(self) -> str:
        return f"{self.registry.service}:{self.resource}"

    @property
    def resource(self) -> str:
        return f"{self.registry.parent}/skills/{self.id}"

    @property
    def identity(self) -> str:
        return str(self)

    @property
    def origin(self) -> str:
        return "the registry"  # all of them share a sign-in and a limit on connections

    @property
    def label(self) -> str:
        return self.id

    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        table = registries.declare(self.registry)
        if table == DEFAULT_REGISTRY and self.id == name:
            return requested
        fields = {"registry": table, "id": self.id, "revision": requested}
        return without_defaults(fields, registry=DEFAULT_REGISTRY, id=name, revision=LATEST)

    def check_pin(self, requested: str, version: Version) -> None:
        check_id(version.revision, "revision")
        if not re.fullmatch(r"sha256:[0-9a-f]{64}", version.archive):
            raise UsageError("`archive` is not a SHA-256 digest")
        if requested != LATEST:
            check_exact(requested, version)

    def matches(self, locked: Source) -> bool:
        if not isinstance(locked, RegistrySource):
            return False
        return self.id == locked.id and self.registry.matches(locked.registry)

    def complete(self, locked: Source | None, settings: Settings) -> Source:
        registry = self.registry
        if isinstance(locked, RegistrySource) and locked.registry.service == registry.service:
            registry = Registry(
                registry.service,
                registry.project or locked.registry.project,
                registry.location or locked.registry.location,
            )
        return RegistrySource(registry.complete(settings), self.id)

    def exact_version(self, requested: str) -> Version | None:
        return None if requested == LATEST else Version(requested)


def check_id(text: str, what: str) -> str:
    """Ids are opaque, but each must stay one segment of a URL."""
    if text.strip() in ("", ".", "..") or "/" in text or not text.isprintable():
        refuse_credentials(text)
        raise UsageError(f"`{text}` is not a {what}")
    return text


def parse_resource(text: str, service: str) -> tuple[RegistrySource, str] | None:
    """A full resource name as a source and a revision, which may be empty."""
    match = re.fullmatch(_RESOURCE, text)
    if not match:
        return None
    project, location, skill, revision = match.groups("")
    return RegistrySource(Registry(service, project, location), skill), revision


def only_registry_sources(sources: Mapping[str, Source]) -> dict[str, RegistrySource]:
    return {name: source for name, source in sources.items() if isinstance(source, RegistrySource)}


def fill_tables(
    tables: Mapping[str, Registry], declared_and_locked: Iterable[tuple[Source, Source]]
) -> dict[str, Registry]:
    """A manifest's tables, with their gaps filled from the skills that are locked under them."""
    filled = {
        declared.registry: locked.registry
        for declared, locked in declared_and_locked
        if isinstance(declared, RegistrySource) and isinstance(locked, RegistrySource)
    }
    return {name: filled.get(table, table) for name, table in tables.items()}
