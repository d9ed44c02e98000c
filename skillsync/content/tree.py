"""The one type through which content enters, whatever its source."""

import hashlib
from collections.abc import Container, Iterable, Mapping, Sequence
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
    is_clutter,
)
from skillsync.errors import ContentError, some

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter
    from skillsync.content.notices import Notice


class File(NamedTuple):
    path: str
    data: bytes
    executable: bool = False


class Unchecked(NamedTuple):
    """Files as a reader found them, and the paths that it left out as litter."""

    files: Sequence[File]
    dropped: Sequence[str] = ()
    ignore_files: Sequence[File] = ()  # some of the dropped
    objection: ContentError | None = None  # as in `Tree`
    earlier_files: Sequence[File] = ()  # as the first release read them, if that differs
    private: Sequence[str] = ()  # the paths that stayed behind in a folder

    def without_clutter(self, listed: Container[str] = ()) -> "Unchecked":
        clutter = {x.path for x in self.files if is_clutter(x.path) and x.path not in listed}
        if not clutter:
            return self
        return self._replace(
            files=[file for file in self.files if file.path not in clutter],
            dropped=[*self.dropped, *clutter],
            earlier_files=self.earlier_files or self.files,
        )

    def as_locked(self, content: str) -> "Unchecked":
        """The earlier reading, if that is the one with this content hash."""
        earlier = Unchecked(self.earlier_files, (), self.ignore_files, self.objection)
        return earlier if earlier.files and earlier.listing().content == content else self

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
    found: Unchecked | None = None  # what was read, if a lock may pin another reading of it
    objection: ContentError | None = None  # to a new pin; a lock that has this content still works

    @classmethod
    def check(cls, found: Unchecked) -> "Tree":
        # Imported late, so that comparing a folder with the lock does not load YAML.
        from skillsync.content.frontmatter import parse_front_matter
        from skillsync.content.notices import Notice, Oddity
        from skillsync.content.pointers import parse_pointer

        check_totals(len(found.files), sum(len(file.data) for file in found.files))
        pointers = sorted(file.path for file in found.files if parse_pointer(file.data))
        objection = found.objection or (_only_pointers(pointers) if pointers else None)
        try:
            check_layout(composed(file.path) for file in found.files)
            files = {installed_path(file.path): file.data for file in found.files}
            if SKILL_FILE not in files:
                raise _no_skill_file(files)
            front = parse_front_matter(files[SKILL_FILE])
        except ContentError as error:  # which may be no more than a result of that
            raise objection or error from None

        notices = list(front.notices)
        if all(file.path != SKILL_FILE for file in found.files):
            notices.append(Notice(Oddity.MARKER_RENAMED))
        for kind, paths in (
            (Oddity.FILES_DROPPED, found.dropped),
            (Oddity.PRIVATE_FILES, found.private),
            (Oddity.LFS_POINTER, pointers),
            (Oddity.NESTED_SKILL, [path for path in files if path.endswith(f"/{SKILL_FILE}")]),
        ):
            if paths:
                notices.append(Notice(kind, some(sorted(paths))))
        ignore_files, kept = _usable(found.ignore_files), found if found.earlier_files else None
        return cls(files, found.listing(), front, tuple(notices), ignore_files, kept, objection)

    def as_locked(self, content: str) -> "Tree":
        """So that no newer rule changes a skill under its pin."""
        reading = self.found and self.found.as_locked(content)
        return self if reading is None or reading is self.found else Tree.check(reading)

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


def _only_pointers(paths: Sequence[str]) -> ContentError:
    return ContentError(
        f"Git LFS pointers stand in for the real files: {some(paths)}",
        hint="take the skill from its git repository; in a clone, run `git lfs pull` first",
        code="lfs-pointer",
    )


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
