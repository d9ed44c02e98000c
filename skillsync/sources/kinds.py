"""The table of the kinds of source: path, registry, web and git.

Each kind is a folder beside this file. Its `spec.py` parses and writes its sources, and is imported
by every command. Its `client.py` contacts them, and is imported only when `connect` needs it.
"""

from collections.abc import Collection, Mapping
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from skillsync.errors import UsageError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git import spec as git
from skillsync.sources.path import spec as path
from skillsync.sources.registry import spec as registry
from skillsync.sources.registry.tables import Registry
from skillsync.sources.source import Guard, Request, Source, refuse_credentials
from skillsync.sources.web import spec as web

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Client, Place


class Kind(Protocol):
    """What the `spec` module of each kind provides. Importing it must stay cheap."""

    NAME: str  # equals `Source.kind`; also the manifest key that marks an entry as this kind's
    KEYS: tuple[str, ...]  # all the manifest keys of a skill
    COLLECTION_KEYS: tuple[str, ...]  # all those of a collection, apart from its patterns
    LOCK_PREFIXES: tuple[str, ...]  # what can precede the first colon of a source in the lock

    def from_manifest(
        self, name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]
    ) -> Request:
        """Parse a skill's entry. `fields` has only keys in `KEYS`."""
        ...

    def collection_from_manifest(
        self, fields: Mapping[str, str], registries: Mapping[str, Registry]
    ) -> Request:
        """Parse a collection's entry. `fields` has `NAME`, and only keys in `COLLECTION_KEYS`."""
        ...

    def from_lock(self, prefix: str, rest: str) -> Source | None:
        """Parse a skill's `str(source)`, split at its first colon. None if it is malformed."""
        ...

    def collection_from_lock(self, prefix: str, rest: str) -> Source | None:
        """Like `from_lock`, for a collection's source."""
        ...

    def request_from(self, argument: "Argument") -> str | None:
        """Return the request that --revision or --range makes, or None if neither is given."""
        ...


KINDS: tuple[Kind, ...] = (path, registry, web, git)

MANIFEST_KEYS = tuple(dict.fromkeys(chain.from_iterable(kind.KEYS for kind in KINDS)))
COLLECTION_KEYS = tuple(dict.fromkeys(chain.from_iterable(kind.COLLECTION_KEYS for kind in KINDS)))


def kind_of(source: Source) -> Kind:
    return next(kind for kind in KINDS if source.kind == kind.NAME)


def kind_for_keys(keys: Collection[str]) -> Kind:
    """Return the kind of a manifest entry. One that names no kind is a registry skill.

    An entry may name several, as `git` with `path` does. The kind that takes most of its keys wins.
    """
    named = [kind for kind in KINDS if kind.NAME in keys]
    if not named:
        return registry
    return max(named, key=lambda kind: sum(key in kind.KEYS for key in keys))


def parse_source(text: str) -> Source:
    """Parse a skill's source as the lock writes it. This is the inverse of `str(source)`."""
    prefix, _, rest = text.partition(":")
    kind = _kind_for_prefix(prefix)
    source = kind.from_lock(prefix, rest) if kind else None
    if source is None:
        raise _not_a_source(text)
    return source


def parse_collection_source(text: str) -> Source:
    """Parse a collection's source as the lock writes it."""
    prefix, _, rest = text.partition(":")
    kind = _kind_for_prefix(prefix)
    source = kind.collection_from_lock(prefix, rest) if kind else None
    if source is None:
        raise _not_a_source(text)
    return source


def parse_argument(argument: "Argument") -> "Place":
    """Parse a SOURCE argument. Each kind returns None if the text has none of its forms."""
    for parse in (path.from_argument, registry.from_argument, web.from_argument):
        if parsed := parse(argument):
            return parsed
    # Git is last, because its errors explain an argument that no kind can parse.
    from skillsync.sources.git.arguments import parse_repository

    return parse_repository(argument)


def connect(
    source: Source, root: Path, settings: Settings, reporter: Reporter, guard: Guard
) -> "Client":
    """Import and create the client for a source's origin. This contacts no server yet."""
    if source.kind == path.NAME:
        from skillsync.sources.path.client import PathClient

        return PathClient(root, settings, reporter)
    if source.kind == registry.NAME:
        from skillsync.sources.registry.client import RegistryClient

        return RegistryClient.from_settings(settings, reporter)
    if source.kind == web.NAME:
        from skillsync.sources.web.client import WebClient

        return WebClient(settings, reporter, guard)
    assert source.kind == git.NAME
    from skillsync.sources.git.client import GitClient

    return GitClient(source.origin, settings, reporter, guard)


def _kind_for_prefix(prefix: str) -> Kind | None:
    return next((kind for kind in KINDS if prefix in kind.LOCK_PREFIXES), None)


def _not_a_source(text: str) -> UsageError:
    refuse_credentials(text)
    return UsageError(f"`{text}` is not a source")
