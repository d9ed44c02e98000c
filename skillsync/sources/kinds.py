"""The table of kinds. A new kind of source is one folder beside this file, and one entry here."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from skillsync.errors import UsageError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git import kind as git
from skillsync.sources.path import kind as path
from skillsync.sources.registry import kind as registry
from skillsync.sources.registry.tables import Registry
from skillsync.sources.source import Guard, Source, Want, refuse_credentials
from skillsync.sources.web import kind as web

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Client, Place


# JOINED sources.kind:
# A kind of source: how it is written in a manifest, a lock and a command line.


class Kind(Protocol):
    """The `kind` module of each kind's folder. Importing it must stay cheap."""

    NAME: str  # as in `Source.kind`; also the manifest key that marks an entry as this kind's
    KEYS: tuple[str, ...]  # all the manifest keys that it takes
    COLLECTION_KEYS: tuple[str, ...]  # the same for a collection, but for its patterns

    def from_manifest(
        self, name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]
    ) -> Want:
        """`fields` has none but `KEYS`."""
        ...

    def collection_from_manifest(
        self, fields: Mapping[str, str], registries: Mapping[str, Registry]
    ) -> Want:
        """`fields` has `NAME`, and none but `COLLECTION_KEYS`."""
        ...

    def from_lock(self, text: str) -> Source | None:
        """The inverse of `str(source)`; None for another kind's text."""
        ...

    def collection_from_lock(self, text: str) -> Source | None: ...

    def from_argument(self, argument: "Argument") -> "Place | None":
        """None for an argument that has none of this kind's forms."""
        ...

    def request_from(self, argument: "Argument") -> str | None:
        """What its revision or range asks of a source of this kind. None if it has neither."""
        ...

    def connect(
        self, origin: str, root: Path, settings: Settings, reporter: Reporter, guard: Guard
    ) -> "Client":
        """Import and make the client. It contacts no one yet."""
        ...


# An argument is offered to each in turn. Git is last, as it explains what no kind can read.
KINDS: tuple[Kind, ...] = (path, registry, web, git)

MANIFEST_KEYS = tuple(dict.fromkeys(key for kind in KINDS for key in kind.KEYS))
COLLECTION_KEYS = tuple(dict.fromkeys(key for kind in KINDS for key in kind.COLLECTION_KEYS))


def kind_of(source: Source) -> Kind:
    return next(kind for kind in KINDS if source.kind == kind.NAME)


def kind_for_keys(keys: Collection[str]) -> Kind:
    """Of the kinds that a manifest entry names, the one that takes most of its keys."""
    named = [kind for kind in KINDS if kind.NAME in keys]
    if not named:
        return registry
    return max(named, key=lambda kind: sum(key in kind.KEYS for key in keys))


def parse_source(text: str) -> Source:
    """The inverse of `str(source)`."""
    for kind in KINDS:
        if source := kind.from_lock(text):
            return source
    raise _not_a_source(text)


def parse_collection_source(text: str) -> Source:
    for kind in KINDS:
        if source := kind.collection_from_lock(text):
            return source
    raise _not_a_source(text)


def parse_argument(argument: "Argument") -> "Place":
    for kind in KINDS:
        if place := kind.from_argument(argument):
            return place
    raise _not_a_source(argument.text)


def _not_a_source(text: str) -> UsageError:
    refuse_credentials(text)
    return UsageError(f"`{text}` is not a source")
