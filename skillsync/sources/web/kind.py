"""How an archive on the web, or a skill of a well-known index, is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.errors import UsageError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.tables import Registry
from skillsync.sources.source import Guard, Source, Want
from skillsync.sources.web.spec import (
    INDEX_PREFIX,
    Index,
    IndexedSkill,
    OnTheWeb,
    check_url,
    is_archive_url,
    web_archive,
)

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Client, Place

NAME = OnTheWeb.kind
KEYS: tuple[str, ...] = ("url", "id", "path")
COLLECTION_KEYS: tuple[str, ...] = ("url", "path")


def from_manifest(name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    whole = collection_from_manifest(fields, registries).source
    if isinstance(whole, Index):
        return Want(whole.below(fields.get("id", name)))
    if "id" in fields:
        raise UsageError("`id` is for an index", hint="in an archive, `path` names the folder")
    return Want(whole)


def collection_from_manifest(fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    url = check_url(fields["url"])
    if "path" in fields or is_archive_url(url):
        return Want(web_archive(url, fields.get("path", ".")))
    return Want(Index(url))


def from_lock(text: str) -> Source | None:
    prefix, _, rest = text.partition(":")
    url, _, within = rest.partition("#")
    if prefix == INDEX_PREFIX:
        return IndexedSkill(check_url(url), within)
    return web_archive(url, within) if prefix == NAME else None


def collection_from_lock(text: str) -> Source | None:
    prefix, _, url = text.partition(":")
    return Index(check_url(url)) if prefix == INDEX_PREFIX else from_lock(text)


def from_argument(argument: "Argument") -> "Place | None":
    from skillsync.sources.web.arguments import parse_url

    return parse_url(argument)


def request_from(argument: "Argument") -> str | None:
    from skillsync.sources.web.arguments import refuse_revision

    refuse_revision(argument)
    return None


def connect(
    origin: str, root: Path, settings: Settings, reporter: Reporter, guard: Guard
) -> "Client":
    from skillsync.sources.web.client import WebClient
    from skillsync.sources.web.downloads import Downloads

    return WebClient(Downloads(settings, reporter, guard), reporter)
