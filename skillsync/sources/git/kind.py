"""How a skill in a git repository is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.errors import UsageError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.spec import HEAD, GitSource, check_ref, git_source
from skillsync.sources.registry.tables import Registry
from skillsync.sources.source import Guard, Source, Want

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Client, Place

NAME = GitSource.kind
KEYS: tuple[str, ...] = ("git", "path", "ref", "version")
COLLECTION_KEYS: tuple[str, ...] = (*KEYS, "plugin", "lock")


def from_manifest(name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    source = git_source(fields["git"], fields.get("path", "."))
    if "version" not in fields:
        return Want(source, check_ref(fields.get("ref", HEAD)))
    if "ref" in fields:
        raise UsageError("`ref` and `version` exclude one another")
    from skillsync.sources.git.releases import range_request

    return Want(source, range_request(fields["version"]))


def collection_from_manifest(fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    return from_manifest("", fields, registries)


def from_lock(text: str) -> Source | None:
    prefix, _, rest = text.partition(":")
    url, _, path = rest.partition("#")
    return git_source(url, path) if prefix == NAME else None


def collection_from_lock(text: str) -> Source | None:
    return from_lock(text)


def from_argument(argument: "Argument") -> "Place | None":
    from skillsync.sources.git.arguments import parse_repository

    return parse_repository(argument)


def request_from(argument: "Argument") -> str | None:
    from skillsync.sources.git.arguments import request_for

    return request_for(argument.revision, argument.range)


def connect(
    origin: str, root: Path, settings: Settings, reporter: Reporter, guard: Guard
) -> "Client":
    from skillsync.sources.git.client import GitClient

    return GitClient(origin, settings, reporter, guard)
