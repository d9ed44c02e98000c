"""The table of kinds. A new kind of source is one folder beside this file, and one entry here."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from skillsync.errors import UsageError
from skillsync.sources.git import kind as git
from skillsync.sources.kind import Kind
from skillsync.sources.path import kind as path
from skillsync.sources.registry import kind as registry
from skillsync.sources.source import Source
from skillsync.sources.values import refuse_credentials
from skillsync.sources.web import kind as web

if TYPE_CHECKING:
    from skillsync.sources.arguments import Argument, Place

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
