"""Where the manifest, the lock and the write boundary are. Paths are checked before use."""

import os
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.folder import is_present
from skillsync.content.paths import check_portable, fold
from skillsync.errors import ContentError, UsageError
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE

STAGING_PREFIX = ".skillsync-tmp-"
REBASE_FOLDER = ".skillsync-rebase"


class Workspace(NamedTuple):
    root: Path  # the manifest's folder, with links resolved. Nothing outside it is written

    @classmethod
    def find(cls, start: Path) -> Self | None:
        """The nearest with a manifest, at or above `start`."""
        start = Path(os.path.realpath(start))
        candidates = (cls(folder) for folder in (start, *start.parents))
        return next((workspace for workspace in candidates if workspace.has_manifest), None)

    @classmethod
    def find_or_new(cls, start: Path) -> Self:
        return cls.find(start) or cls(Path(os.path.realpath(start)))

    @classmethod
    def require(cls, start: Path) -> Self:
        if workspace := cls.find(start):
            return workspace
        raise UsageError(
            f"there is no {MANIFEST_FILE} here or in a parent folder",
            hint="run `skillsync init` or `skillsync add`",
        )

    @property
    def has_manifest(self) -> bool:
        return is_present(self.root / MANIFEST_FILE)

    @property
    def manifest_file(self) -> Path:
        return self.inside(MANIFEST_FILE)

    @property
    def lock_file(self) -> Path:
        return self.inside(LOCK_FILE)

    def inside(self, written: str, what: str = "") -> Path:
        """The real path of something that we write, which a link must not lead astray."""
        what = what or written
        if "\0" in written:
            raise UsageError(f"{what} is not a path")
        real = Path(os.path.realpath(self.root / written))
        if real == self.root:
            raise UsageError(f"{what} is the project's root", hint="use a folder such as .skills")
        if not real.is_relative_to(self.root):
            raise UsageError(f"{what} leads outside the project")
        relative = real.relative_to(self.root).as_posix()
        parts = fold(relative).split("/")
        if any(part == ".git" or part.startswith(STAGING_PREFIX) for part in parts):
            raise UsageError(f"{what} is inside .git or a staging folder")
        try:
            check_portable(relative)
        except ContentError as error:
            raise UsageError(f"{what} is not usable: {error.message}") from None
        return real


def staging_folder(place: Path) -> Path:
    """Beside a target or file, never in it: agents index hidden folders too."""
    name = STAGING_PREFIX + place.name
    # A rename cannot cross into a mounted volume, so there is no other place for it.
    if os.path.ismount(place) or (place.is_dir() and not os.access(place.parent, os.W_OK)):
        return place / name
    return place.with_name(name)


def shelf_folder(target: Path) -> Path:
    """Where kept files wait during a swap. Unlike a staging folder, it is never just deleted."""
    return staging_folder(target).with_name(f"{STAGING_PREFIX}kept-from-{target.name}")
