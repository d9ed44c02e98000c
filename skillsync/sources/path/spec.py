"""How a local folder or archive is written in a manifest, a lock and a command line.

This module implements `kinds.Kind`. Every command imports it, so slow imports are in functions.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Final

from skillsync.content.folder import as_comparable
from skillsync.content.paths import is_skill_file, relative_path, spelt_as_on_disk
from skillsync.content.tree import Listing
from skillsync.errors import NotFoundError, UsageError
from skillsync.escape import command_line
from skillsync.git.clones import Clones
from skillsync.sources.registry.tables import Registries, Registry
from skillsync.sources.source import (
    Declaration,
    Request,
    Source,
    Version,
    clean_path,
    path_from,
    refuse_credentials,
)

if TYPE_CHECKING:
    from skillsync.sources.client import Argument, Place


NAME = "path"
KEYS: tuple[str, ...] = ("path",)
COLLECTION_KEYS: tuple[str, ...] = ("path", "plugin", "lock")
LOCK_PREFIXES: tuple[str, ...] = (NAME,)

# ./x, ../x, .hidden/x, /x, ~/x and C:\x
_PATH = r"\.\.?([/\\]|$)|\.\w[^:]*[/\\]|[/\\~]|[A-Za-z]:[/\\]"


class PathSource(Source):
    """A folder or archive, by its path from the manifest's folder."""

    kind = NAME
    may_inherit_licence = True

    def __init__(self, path: str) -> None:
        self.path: Final = path

    def __str__(self) -> str:
        return f"path:{self.path}"

    @property
    def identity(self) -> str:
        return str(self)

    @property
    def origin(self) -> str:
        return "this machine"

    @property
    def label(self) -> str:
        return self.path

    @property
    def local_path(self) -> str:
        return self.path

    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        return {"path": self.path}

    def check_pin(self, requested: str, version: Version) -> None:
        if requested or version != Version():
            raise UsageError("a path source has no revision, time or archive")

    def path_to(self, other: Source) -> str | None:
        return path_from(self.path, other.path) if isinstance(other, PathSource) else None

    def below(self, path: str) -> Source:
        return path_source(f"{self.path}/{path}")

    def list_local(self, root: Path, content: str, locked: Listing, clones: Clones) -> Listing:
        from skillsync.sources.path.files import read_local

        listing = read_local(root, self.path, clones).as_locked(content).listing()
        location = root / self.path
        return as_comparable(listing, locked, location) if location.is_dir() else listing


def from_manifest(
    name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    return Request(path_source(fields["path"]))


def collection_from_manifest(
    fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    return from_manifest("", fields, registries)


def from_lock(prefix: str, rest: str) -> Source | None:
    return path_source(rest)


def collection_from_lock(prefix: str, rest: str) -> Source | None:
    return from_lock(prefix, rest)


def path_source(path: str) -> PathSource:
    """Check and normalise a path, which must be relative."""
    refuse_credentials(path)
    clean = clean_path(path)
    if clean.startswith(("/", "~/")) or clean[1:2] == ":":
        raise UsageError(
            f"the path `{path}` would not hold on another machine",
            hint="make it relative to the manifest",
        )
    return PathSource(clean)


def from_argument(argument: "Argument") -> "Place | None":
    """Parse a folder, a SKILL.md or an archive on the command line."""
    from skillsync.sources.client import Place
    from skillsync.sources.path.files import find_in_archive

    text = argument.text
    if not (_is_archive(text, argument.cwd) or re.match(_PATH, text)):
        _refuse_backslashes(text)
        return None
    refuse_credentials(text)
    given = Path(os.path.expanduser(text))
    _refuse_revision(argument)
    location = Path(os.path.abspath(argument.cwd / given))
    if is_skill_file(location.name):
        location = location.parent
    if not (location.exists() or find_in_archive(location)):
        raise NotFoundError(f"`{given}` does not exist")
    path = _relative_to_root(location, argument.root)
    if os.path.isabs(path):
        raise UsageError(f"`{given}` is on another drive than the project")
    return Place(Request(path_source(spelt_as_on_disk(argument.root, path))), str(given))


def request_from(argument: "Argument") -> str | None:
    _refuse_revision(argument)
    return None


def _refuse_backslashes(text: str) -> None:
    """Raise for what must be a mistyped path, as no other kind of source has backslashes."""
    if "\\" in text and ":" not in text:
        add = command_line("skillsync add", "./" + text.replace("\\", "/"))
        raise UsageError(
            f"`{text}` is no repository, path or declared skill",
            hint=f"for the folder, run `{add}`",
        )


def _relative_to_root(location: Path, root: Path) -> str:
    """Return the most direct path from the project's root.

    The root has its symlinks resolved and `location` may not. A path that leaves the root and comes
    back through such a link would work only on this machine.
    """
    as_given = relative_path(root, location)
    resolved = relative_path(root, location.parent.resolve() / location.name)
    return min(
        as_given, resolved, key=lambda path: (os.path.isabs(path), path.split("/").count(".."))
    )


def _refuse_revision(argument: "Argument") -> None:
    if argument.revision is not None or argument.range is not None:
        raise UsageError(f"`{argument.text}` is on disk, so it has no revision or ref")


def _is_archive(text: str, cwd: Path) -> bool:
    """Whether the text names a local archive.

    The suffix is not enough: `owner/name.skill` can be a repository, and `host/file.zip` a URL.
    """
    from skillsync.sources.path.files import ARCHIVE_SUFFIXES

    if ":" in text or not text.lower().endswith(ARCHIVE_SUFFIXES):
        return False
    first, slash, _ = text.partition("/")
    return not slash or (cwd / first).is_dir()
