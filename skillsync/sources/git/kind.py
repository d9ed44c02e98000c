"""How a skill in a git repository is written."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.refs import HEAD, check_ref
from skillsync.sources.git.spec import GitSource, git_source
from skillsync.sources.registry.tables import Registry
from skillsync.sources.source import Source, Want

if TYPE_CHECKING:
    from skillsync.sources.arguments import Argument, Place
    from skillsync.sources.client import Client

NAME = GitSource.kind
KEYS: tuple[str, ...] = ("git", "path", "ref")


def from_manifest(name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]) -> Want:
    source = git_source(fields["git"], fields.get("path", "."))
    return Want(source, check_ref(fields.get("ref", HEAD)))


def from_lock(text: str) -> Source | None:
    prefix, _, rest = text.partition(":")
    url, _, path = rest.partition("#")
    return git_source(url, path) if prefix == NAME else None


def from_argument(argument: "Argument") -> "Place | None":
    from skillsync.sources.git.arguments import parse_repository

    return parse_repository(argument)


def connect(origin: str, root: Path, settings: Settings, reporter: Reporter) -> "Client":
    from skillsync.sources.git.client import GitClient

    return GitClient(origin, settings, reporter)
