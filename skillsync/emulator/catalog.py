"""A folder of skills, seen as a registry. It is read afresh for every request.

    DIR/<id>/ or DIR/<id>.zip                        one revision, named after its content
    DIR/<id>/<revision>/ or DIR/<id>/<revision>.zip  several; the last in natural order is newest

Zips and times depend only on names and bytes, so a lock made against it holds on any machine.
"""

import hashlib
import io
import os
import re
import stat
import sys
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from skillsync.agents.ranking import Fields, Ranker
from skillsync.content.folder import read_folder
from skillsync.content.frontmatter import FrontMatter, read_front_matter
from skillsync.content.paths import is_folder_name, is_skill_file
from skillsync.content.tree import Tree
from skillsync.content.zips import read_zip
from skillsync.errors import ContentError
from skillsync.sources.path.archives import ARCHIVE_SUFFIXES

_DAY_ZERO = date(2025, 12, 31)


@dataclass(frozen=True)
class Revision:
    place: Path
    name: str = ""
    day: int = 1

    @cached_property
    def id(self) -> str:
        return self.name or str(10**18 + int(self.sha256, 16) % (8 * 10**18))

    @property
    def created(self) -> str:
        return f"{_DAY_ZERO + timedelta(days=self.day)}T00:00:00Z"

    @cached_property
    def archive(self) -> bytes:
        """A zip is served as it is, however broken, so that refusals can be tried."""
        return _zip_folder(self.place) if self.place.is_dir() else self.place.read_bytes()

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.archive).hexdigest()

    @cached_property
    def front(self) -> FrontMatter | None:
        with suppress(ContentError):
            if not self.place.is_dir():
                return Tree.check(read_zip(self.archive).without_clutter()).front
            for name in filter(is_skill_file, os.listdir(self.place)):
                return read_front_matter(self.place / name)
        return None


class Catalog:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def ids(self) -> list[str]:
        return [skill for skill in sorted(_children(self._folder)) if self.revisions(skill)]

    def revisions(self, skill: str) -> list[Revision]:
        """Oldest first; empty when there is no such skill."""
        if not is_folder_name(skill):
            return []
        places = (self._folder / f"{skill}{suffix}" for suffix in ("", *ARCHIVE_SUFFIXES))
        place = next((p for p in places if os.path.exists(p) and _name_of(p)), None)
        if place is None:
            return []
        if not place.is_dir() or any(map(is_skill_file, os.listdir(place))):
            return [Revision(place)]
        revisions, day = [], 0
        for name, child in sorted(_children(place).items(), key=lambda item: _natural(item[0])):
            # A small number is its own day, so deleting one revision does not redate the rest.
            day = max(day + 1, int(name) if re.fullmatch("[0-9]{1,4}", name) else 0)
            revisions.append(Revision(child, name, day))
        return revisions

    def search(self, query: str) -> list[str]:
        """By words, where the real registries go by meaning."""
        ids = self.ids()
        fronts = (self.revisions(skill)[-1].front for skill in ids)
        scores = Ranker(
            Fields(skill, front.description if front else "", front.body if front else "")
            for skill, front in zip(ids, fronts, strict=True)
        ).scores(query)
        return [ids[row] for row in sorted(scores, key=lambda row: (-scores[row], row))]


def _children(folder: Path) -> dict[str, Path]:
    return {name: child for child in folder.iterdir() if is_folder_name(name := _name_of(child))}


def _name_of(place: Path) -> str:
    return place.name if place.is_dir() else place.stem if place.suffix in ARCHIVE_SUFFIXES else ""


def _natural(name: str) -> list[str | int]:
    return [int(x) if n % 2 else x for n, x in enumerate(re.split("([0-9]+)", name))]


def _zip_folder(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:  # stored: deflate's output varies with zlib
        for path, data, executable in sorted(read_folder(folder).files):
            if sys.platform == "win32":
                executable = data.startswith(b"#!")
            entry = zipfile.ZipInfo(path)
            entry.create_system = 3
            entry.external_attr = (stat.S_IFREG | (0o755 if executable else 0o644)) << 16
            archive.writestr(entry, data)
    return buffer.getvalue()
