"""The one type through which content enters, whatever its source."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.limits import check_totals
from skillsync.content.listing import Listing
from skillsync.content.paths import (
    SKILL_FILE,
    check_layout,
    composed,
    ends_in_skill_file,
    installed_path,
)
from skillsync.errors import ContentError, some

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter, Notice

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


class File(NamedTuple):
    path: str
    data: bytes
    executable: bool = False


class Unchecked(NamedTuple):
    """Files as a reader found them, and the paths that it left out as litter."""

    files: Sequence[File]
    dropped: Sequence[str] = ()
    ignore_files: Sequence[File] = ()  # some of the dropped

    def listing(self) -> Listing:
        return Listing(
            {installed_path(f.path): hashlib.sha256(f.data).hexdigest() for f in self.files},
            frozenset(installed_path(f.path) for f in self.files if f.executable),
        )


class Tree(NamedTuple):
    """A skill that passed every content rule. Make one with `Tree.check`."""

    files: Mapping[str, bytes]
    listing: Listing
    front: "FrontMatter"
    notices: "tuple[Notice, ...]"
    ignore_files: Mapping[str, bytes]  # never installed, so only a download has upstream's

    @classmethod
    def check(cls, found: Unchecked) -> "Tree":
        # Imported late, so that comparing a folder with the lock does not load YAML.
        from skillsync.content.frontmatter import Notice, parse_front_matter

        check_totals(len(found.files), sum(len(file.data) for file in found.files))
        check_layout(composed(file.path) for file in found.files)
        files = {installed_path(file.path): file.data for file in found.files}
        if SKILL_FILE not in files:
            raise _no_skill_file(files)
        front = parse_front_matter(files[SKILL_FILE])

        notices = list(front.notices)
        if all(file.path != SKILL_FILE for file in found.files):
            notices.append(Notice("marker-renamed", f"{SKILL_FILE} is spelt in another case"))
        if found.dropped:
            notices.append(Notice("files-dropped", f"left out {some(sorted(found.dropped))}"))
        if pointers := sorted(p for p, data in files.items() if data.startswith(_LFS_POINTER)):
            message = f"Git LFS pointers stand in for the real files: {some(pointers)}"
            notices.append(Notice("lfs-pointer", message))
        ignore_files = _usable(found.ignore_files)
        return cls(files, found.listing(), front, tuple(notices), ignore_files)

    def by_path(self) -> dict[str, File]:
        executable = self.listing.executable
        return {path: File(path, data, path in executable) for path, data in self.files.items()}

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))


def _usable(ignore_files: Iterable[File]) -> dict[str, bytes]:
    """An ignore file is only advice, so one with a path that breaks a rule refuses nothing."""
    usable: dict[str, bytes] = {}
    for path, data, _ in ignore_files:
        with suppress(ContentError):
            check_layout([*usable, composed(path)])
            usable[composed(path)] = data
    return usable


def _no_skill_file(paths: Iterable[str]) -> ContentError:
    nested = sorted(path for path in paths if ends_in_skill_file(path))
    if len(nested) > 1:
        return ContentError(
            "holds several skills, not one", details=nested[:20], code="ambiguous-skill"
        )
    return ContentError(
        f"has no {SKILL_FILE} at its root",
        details=[f"found {path}" for path in nested],
        code="missing-skill-md",
    )
