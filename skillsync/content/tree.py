"""The one type through which content enters, whatever its source."""

import hashlib
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from skillsync.content.paths import (
    SKILL_FILE,
    check_layout,
    composed,
    ends_in_skill_file,
    installed_path,
    is_clutter,
)
from skillsync.errors import ContentError, some
from skillsync.limits import check_totals

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter
    from skillsync.content.notices import Notice


# JOINED content.listing:
# A skill's files by hash: what a lock, a receipt and a folder on disk have in common.


class Difference(NamedTuple):
    kind: Literal["added", "missing", "modified", "mode"]
    path: str

    def __str__(self) -> str:
        return f"{self.kind:<9} {self.path}"


class Listing(NamedTuple):
    files: Mapping[str, str]  # path -> hex SHA-256
    executable: frozenset[str] = frozenset()

    @property
    def content(self) -> str:
        """The hash of what `sha256sum` prints for the files, in UTF-8 byte order."""
        # Code point order, which `sorted` uses, is the same as UTF-8 byte order.
        lines = "".join(f"{self.files[path]}  {path}\n" for path in sorted(self.files))
        return digest(lines.encode(errors="surrogateescape"))

    def differences(self, actual: "Listing") -> list[Difference]:
        """How `actual` departs from this listing."""
        found = []
        for path in sorted(self.files.keys() | actual.files.keys()):
            if path not in actual.files:
                found.append(Difference("missing", path))
            elif path not in self.files:
                found.append(Difference("added", path))
            elif self.files[path] != actual.files[path]:
                found.append(Difference("modified", path))
            elif (path in self.executable) != (path in actual.executable):
                found.append(Difference("mode", path))
        return found

    def without(self, paths: Iterable[str]) -> "Listing":
        gone = frozenset(paths)
        files = {path: digest for path, digest in self.files.items() if path not in gone}
        return Listing(files, self.executable - gone)

    def with_modes_of(self, other: "Listing") -> "Listing":
        """For files from a filesystem that has no executable bit."""
        return Listing(self.files, other.executable.intersection(self.files))


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


# JOINED content.pointers:
# Git LFS pointers: the small text that a commit holds in place of a large file.

_LONGEST = 1023
_VERSION = "https://git-lfs.github.com/spec/v1"
# As git-lfs reads it, with the versions before its release, and as `core.autocrlf` checks it out.
_POINTER = re.compile(
    rb"\s*version (?:https://(?:git-lfs|hawser)\.github\.com/spec/v1|http://git-media\.io/v/2)"
    rb"[\r\n]+(?P<extensions>(?:ext-\d-\S+ \S+[\r\n]+)*)"
    rb"oid sha256:(?P<oid>[0-9a-f]{64})[\r\n]+size (?P<size>\d{1,19})\s*"
)


class Pointer(NamedTuple):
    oid: str  # the SHA-256 of the stored object
    size: int
    has_extensions: bool = False  # then that object is not the file: a program must make it

    def render(self) -> bytes:
        return f"version {_VERSION}\noid sha256:{self.oid}\nsize {self.size}\n".encode()


def parse_pointer(data: bytes) -> Pointer | None:
    """None for anything else, such as a page that quotes one."""
    found = _POINTER.fullmatch(data) if len(data) <= _LONGEST else None
    if found is None:
        return None
    return Pointer(found["oid"].decode(), int(found["size"]), bool(found["extensions"]))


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
