"""A skill in one of Google's registries, or all of them."""

import re
from collections.abc import Iterable, Mapping
from typing import Final

from skillsync.errors import UsageError
from skillsync.settings import Settings
from skillsync.sources.registry.tables import DEFAULT_REGISTRY, Registries, Registry
from skillsync.sources.source import (
    Declaration,
    Source,
    Version,
    check_exact,
    refuse_credentials,
    without_defaults,
)

LATEST = "latest"

_PARENT = r"projects/([^/]+)/locations/([^/]+)"
_RESOURCE = _PARENT + r"/skills/([^/]+)(?:/revisions/([^/]+))?"


class _InRegistry(Source):
    kind = "registry"

    def __init__(self, registry: Registry) -> None:
        self.registry: Final = registry

    @property
    def identity(self) -> str:
        return str(self)

    @property
    def origin(self) -> str:
        return "the registry"  # all of them share a sign-in and a limit on connections


class RegistrySource(_InRegistry):
    def __init__(self, registry: Registry, id: str) -> None:
        super().__init__(registry)
        self.id: Final = check_id(id, "skill id")

    def __str__(self) -> str:
        return f"{self.registry.service}:{self.resource}"

    @property
    def resource(self) -> str:
        return f"{self.registry.parent}/skills/{self.id}"

    @property
    def label(self) -> str:
        return self.id

    @property
    def surroundings(self) -> Source:
        return WholeRegistry(self.registry)

    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        table = registries.declare(self.registry)
        if table == DEFAULT_REGISTRY and self.id == name:
            return requested
        fields = {"registry": table, "id": self.id, "revision": requested}
        return without_defaults(fields, registry=DEFAULT_REGISTRY, id=name, revision=LATEST)

    def check_pin(self, requested: str, version: Version) -> None:
        check_id(version.revision, "revision")
        if version.tag:
            raise UsageError("a registry skill has no `tag`")
        if not re.fullmatch(r"sha256:[0-9a-f]{64}", version.archive):
            raise UsageError("`archive` is not a SHA-256 digest")
        if requested != LATEST:
            check_exact(requested, version)

    def matches(self, locked: Source) -> bool:
        if not isinstance(locked, RegistrySource):
            return False
        return self.id == locked.id and self.registry.matches(locked.registry)

    def complete(self, locked: Source | None, settings: Settings) -> Source:
        return RegistrySource(_completed(self.registry, locked, settings), self.id)

    def exact_version(self, requested: str) -> Version | None:
        return None if requested == LATEST else Version(requested)


class WholeRegistry(_InRegistry):
    """Only a collection has this source. A registry has no revision of its own."""

    def __str__(self) -> str:
        return f"{self.registry.service}:{self.registry.parent}"

    @property
    def label(self) -> str:
        return self.registry.parent

    @property
    def collection_name(self) -> str:
        return self.registry.project.rpartition(":")[2]

    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        return {"registry": registries.declare(self.registry)}

    def check_pin(self, requested: str, version: Version) -> None:
        if requested or version != Version():
            raise UsageError("a whole registry has no revision")

    def matches(self, locked: Source) -> bool:
        return isinstance(locked, WholeRegistry) and self.registry.matches(locked.registry)

    def complete(self, locked: Source | None, settings: Settings) -> Source:
        return WholeRegistry(_completed(self.registry, locked, settings))

    def path_to(self, other: Source) -> str | None:
        if isinstance(other, RegistrySource) and self.registry.matches(other.registry):
            return other.id
        return None

    def below(self, path: str) -> Source:
        return RegistrySource(self.registry, path)


def _registry_of(source: Source | None) -> Registry | None:
    return source.registry if isinstance(source, _InRegistry) else None


def _completed(registry: Registry, locked: Source | None, settings: Settings) -> Registry:
    known = _registry_of(locked)
    if known and known.service == registry.service:
        project, location = registry.project or known.project, registry.location or known.location
        registry = Registry(registry.service, project, location)
    return registry.complete(settings)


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


def parse_parent(text: str, service: str) -> WholeRegistry | None:
    match = re.fullmatch(_PARENT, text)
    return WholeRegistry(Registry(service, *match.groups())) if match else None


def only_registry_sources(sources: Mapping[str, Source]) -> dict[str, RegistrySource]:
    return {name: source for name, source in sources.items() if isinstance(source, RegistrySource)}


def fill_tables(
    tables: Mapping[str, Registry], declared_and_locked: Iterable[tuple[Source, Source]]
) -> dict[str, Registry]:
    """A manifest's tables, with their gaps filled from what is locked under them."""
    pairs = (map(_registry_of, sources) for sources in declared_and_locked)
    filled = {declared: locked for declared, locked in pairs if declared and locked}
    return {name: filled.get(table, table) for name, table in tables.items()}
