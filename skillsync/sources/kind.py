"""A kind of source: how it is written in a manifest, a lock and a command line."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.guard import Guard
from skillsync.sources.registry.tables import Registry
from skillsync.sources.source import Source, Want

if TYPE_CHECKING:
    from skillsync.sources.arguments import Argument, Place
    from skillsync.sources.client import Client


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
