"""How a registry skill, or a whole registry, is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.errors import UsageError, suggestion
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.spec import (
    LATEST,
    RegistrySource,
    WholeRegistry,
    check_id,
    parse_parent,
    parse_resource,
)
from skillsync.sources.registry.tables import DEFAULT_REGISTRY, SERVICES, Registry
from skillsync.sources.source import Guard, Source, Want, refuse_credentials

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Client, Place

NAME = RegistrySource.kind
KEYS: tuple[str, ...] = ("registry", "id", "revision")
COLLECTION_KEYS: tuple[str, ...] = ("registry",)


def from_manifest(name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    registry = _table(fields.get("registry", DEFAULT_REGISTRY), registries)
    revision = fields.get("revision", LATEST)
    refuse_credentials(revision)
    if "/" in revision:
        raise UsageError(
            f"`{revision}` is not a revision",
            hint='for another source, write { git = "..." } or { path = "..." }',
        )
    source = RegistrySource(registry, fields.get("id", name))
    return Want(source, check_id(revision, "revision"))


def collection_from_manifest(fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    return Want(WholeRegistry(_table(fields["registry"], registries)))


def from_lock(text: str) -> Source | None:
    service, _, name = text.partition(":")
    if service not in SERVICES or not (resource := parse_resource(name, service)):
        return None
    source, revision = resource
    return None if revision else source


def collection_from_lock(text: str) -> Source | None:
    service, _, parent = text.partition(":")
    return parse_parent(parent, service) if service in SERVICES else None


def from_argument(argument: "Argument") -> "Place | None":
    from skillsync.sources.registry.arguments import parse_registry_place

    return parse_registry_place(argument)


def request_from(argument: "Argument") -> str | None:
    from skillsync.sources.registry.arguments import refuse_range

    refuse_range(argument)
    return None if argument.revision is None else check_id(argument.revision, "revision")


def connect(
    origin: str, root: Path, settings: Settings, reporter: Reporter, guard: Guard
) -> "Client":
    from skillsync.sources.registry.client import RegistryClient

    return RegistryClient.from_settings(settings, reporter)


def _table(name: str, registries: Mapping[str, Registry]) -> Registry:
    if name not in registries:
        hint = suggestion(name, registries) or f"add a [registries.{name}] table"
        raise UsageError(f"there is no registry `{name}`", hint=hint)
    return registries[name]
