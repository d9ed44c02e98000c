"""A folder or archive, named from the manifest's folder."""

from pathlib import Path
from typing import Final

from skillsync.content.folder import as_comparable
from skillsync.content.tree import Listing
from skillsync.errors import UsageError
from skillsync.git.clones import Clones
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import (
    Declaration,
    Source,
    Version,
    clean_path,
    path_from,
    refuse_credentials,
)


class PathSource(Source):
    kind = "path"
    is_a_folder = True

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
        place = root / self.path
        return as_comparable(listing, locked, place) if place.is_dir() else listing


def path_source(path: str) -> PathSource:
    refuse_credentials(path)
    clean = clean_path(path)
    if clean.startswith(("/", "~/")) or clean[1:2] == ":":
        raise UsageError(
            f"the path `{path}` would not hold on another machine",
            hint="make it relative to the manifest",
        )
    return PathSource(clean)
