"""How a folder or archive is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.path.spec import PathSource, path_source
from skillsync.sources.registry.tables import Registry
from skillsync.sources.source import Guard, Source, Want

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Client, Place

NAME = PathSource.kind
KEYS: tuple[str, ...] = ("path",)
COLLECTION_KEYS: tuple[str, ...] = ("path", "plugin", "lock")


def from_manifest(name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    return Want(path_source(fields["path"]))


def collection_from_manifest(fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    return from_manifest("", fields, registries)


def from_lock(text: str) -> Source | None:
    prefix, _, path = text.partition(":")
    return path_source(path) if prefix == NAME else None


def collection_from_lock(text: str) -> Source | None:
    return from_lock(text)


def from_argument(argument: "Argument") -> "Place | None":
    from skillsync.sources.path.arguments import parse_path

    return parse_path(argument)


def request_from(argument: "Argument") -> str | None:
    from skillsync.sources.path.arguments import refuse_revision

    refuse_revision(argument)
    return None


def connect(
    origin: str, root: Path, settings: Settings, reporter: Reporter, guard: Guard
) -> "Client":
    from skillsync.sources.path.client import PathClient

    return PathClient(root, settings, reporter)
