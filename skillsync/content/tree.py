"""A skill's files in memory.

A reader of folders, archives or commits returns an `UncheckedTree`. `Tree.check` applies every
content rule to it, and is the only way in which content enters, whatever its source. A `Listing`
is the same files by hash alone.
"""

import hashlib
import re
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Literal, NamedTuple

from skillsync.content.paths import (
    SKILL_FILE,
    check_layout,
    ends_in_skill_file,
    installed_path,
    is_clutter,
    is_later_clutter,
    to_nfc,
)
from skillsync.errors import ContentError, short_list
from skillsync.limits import check_totals

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter
    from skillsync.content.lint import Lint

_MAX_POINTER_SIZE = 1023
_POINTER_VERSION = "https://git-lfs.github.com/spec/v1"
# Accepts what git-lfs does, including its pre-release versions and the CRLF of `core.autocrlf`.
_POINTER = (
    rb"\s*version (?:https://(?:git-lfs|hawser)\.github\.com/spec/v1|http://git-media\.io/v/2)"
    rb"[\r\n]+(?P<extensions>(?:ext-\d-\S+ \S+[\r\n]+)*)"
    rb"oid sha256:(?P<oid>[0-9a-f]{64})[\r\n]+size (?P<size>\d{1,19})\s*"
)


class Difference(NamedTuple):
    kind: Literal["added", "missing", "modified", "mode"]
    path: str

    def __str__(self) -> str:
        return f"{self.kind:<9} {self.path}"


class Listing(NamedTuple):
    """A skill's files by hash: what a lock, a receipt and a folder on disk have in common."""

    files: Mapping[str, str]  # path -> hex SHA-256
    executable: frozenset[str] = frozenset()

    @property
    def content(self) -> str:
        """The hash of what `sha256sum` prints for the files, in UTF-8 byte order."""
        # Code point order, which `sorted` uses, is the same as UTF-8 byte order.
        lines = "".join(f"{self.files[path]}  {path}\n" for path in sorted(self.files))
        return digest(lines.encode(errors="surrogateescape"))

    @property
    def content_and_modes(self) -> str:
        """The hash that an approval records. Unlike `content`, it covers the executable bits."""
        rows = []
        for path in sorted(self.files):
            rows.append(f"{755 if path in self.executable else 644} {self.files[path]} {path}\0")
        return digest("".join(rows).encode(errors="surrogateescape"))

    def differences(self, actual: "Listing") -> list[Difference]:
        """Return how `actual` differs from this listing, in order of path."""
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
        removed = frozenset(paths)
        files = {path: digest for path, digest in self.files.items() if path not in removed}
        return Listing(files, self.executable - removed)

    def with_modes_of(self, other: "Listing") -> "Listing":
        """Take the executable bits from `other`, for files on a filesystem that stores none."""
        return Listing(self.files, other.executable.intersection(self.files))


class Pointer(NamedTuple):
    """A Git LFS pointer: the small text that a commit holds in place of a large file."""

    oid: str  # the SHA-256 of the stored object
    size: int
    has_extensions: bool = False  # if so, a program must turn the object into the file

    def render(self) -> bytes:
        return f"version {_POINTER_VERSION}\noid sha256:{self.oid}\nsize {self.size}\n".encode()


class File(NamedTuple):
    path: str
    data: bytes
    executable: bool = False


class UncheckedTree(NamedTuple):
    """Files as a reader found them, before the content rules are applied."""

    files: Sequence[File]
    dropped: Sequence[str] = ()  # paths that the reader left out, such as `.git`
    ignore_files: Sequence[File] = ()  # the `.gitignore` files among those
    new_pin_error: ContentError | None = None  # as in `Tree`
    # The files as the first release read them, if that differs. An old lock may pin these.
    legacy_files: Sequence[File] = ()
    private: Sequence[str] = ()  # private files that were not copied from a folder

    def without_clutter(self, listed: Container[str] = ()) -> "UncheckedTree":
        """Drop desktop clutter, such as `Thumbs.db`, except the paths that a lock has `listed`."""
        clutter = set()
        for file in self.files:
            if is_clutter(file.path) and file.path not in listed:
                clutter.add(file.path)
        if not clutter:
            return self
        return self._replace(
            files=[file for file in self.files if file.path not in clutter],
            dropped=[*self.dropped, *clutter],
            legacy_files=self.legacy_files or self.files,
        )

    def as_locked(self, content: str) -> "UncheckedTree":
        """Return the legacy files if they are what has this content hash, and otherwise `self`."""
        later_clutter = [file for file in self.legacy_files if is_later_clutter(file.path)]
        for files in (self.legacy_files, later_clutter and [*self.files, *later_clutter]):
            legacy = UncheckedTree(files, (), self.ignore_files, self.new_pin_error)
            if files and legacy.listing().content == content:
                return legacy
        return self

    def listing(self) -> Listing:
        hashes, executable = {}, set()
        for file in self.files:
            path = installed_path(file.path)
            hashes[path] = hashlib.sha256(file.data).hexdigest()
            if file.executable:
                executable.add(path)
        return Listing(hashes, frozenset(executable))


class Tree(NamedTuple):
    """A skill that passed every content rule. Make one with `Tree.check`."""

    files: Mapping[str, bytes]
    listing: Listing
    front: "FrontMatter"
    lints: "tuple[Lint, ...]"
    ignore_files: Mapping[str, bytes]  # upstream's; never installed, so only a download has them
    unchecked: UncheckedTree | None = None  # kept only if it has legacy files, for `as_locked`
    # A reason to refuse a new pin of this content. A lock that already has it still installs.
    new_pin_error: ContentError | None = None

    @classmethod
    def check(cls, found: UncheckedTree) -> "Tree":
        # Imported late, so that comparing a folder with the lock does not load YAML.
        from skillsync.content.frontmatter import parse_front_matter
        from skillsync.content.lint import Lint, LintKind

        check_totals(len(found.files), sum(len(file.data) for file in found.files))
        pointers = sorted(file.path for file in found.files if parse_pointer(file.data))
        pin_error = found.new_pin_error or (_lfs_pointer_error(pointers) if pointers else None)
        try:
            check_layout(to_nfc(file.path) for file in found.files)
            files = {installed_path(file.path): file.data for file in found.files}
            if SKILL_FILE not in files:
                raise _no_skill_file_error(files)
            front = parse_front_matter(files[SKILL_FILE])
        except ContentError as error:  # an LFS pointer or an undecodable name may be the real cause
            raise pin_error or error from None

        pin_error = pin_error or front.new_pin_error
        lints = list(front.lints)
        if all(file.path != SKILL_FILE for file in found.files):
            lints.append(Lint(LintKind.SKILL_FILE_CASE))
        for kind, paths in (
            (LintKind.FILES_DROPPED, found.dropped),
            (LintKind.PRIVATE_FILES, found.private),
            (LintKind.LFS_POINTER, pointers),
            (LintKind.NESTED_SKILL, [path for path in files if path.endswith(f"/{SKILL_FILE}")]),
        ):
            if paths:
                lints.append(Lint(kind, short_list(sorted(paths))))
        ignore_files = _valid_ignore_files(found.ignore_files)
        unchecked = found if found.legacy_files else None
        listing = found.listing()
        return cls(files, listing, front, tuple(lints), ignore_files, unchecked, pin_error)

    def as_locked(self, content: str) -> "Tree":
        """Return the tree that an old lock with this content hash meant, or else `self`.

        That way, a newer rule for reading files never changes a skill that is already pinned.
        """
        if self.unchecked is None:
            return self
        locked = self.unchecked.as_locked(content)
        return self if locked is self.unchecked else Tree.check(locked)

    def by_path(self) -> dict[str, File]:
        executable = self.listing.executable
        return {path: File(path, data, path in executable) for path, data in self.files.items()}

    @property
    def size(self) -> int:
        return sum(map(len, self.files.values()))


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def parse_pointer(data: bytes) -> Pointer | None:
    """Return None unless the whole file is a pointer. A page that quotes one is not."""
    found = re.fullmatch(_POINTER, data) if len(data) <= _MAX_POINTER_SIZE else None
    if found is None:
        return None
    return Pointer(found["oid"].decode(), int(found["size"]), bool(found["extensions"]))


def _valid_ignore_files(ignore_files: Iterable[File]) -> dict[str, bytes]:
    """Skip any whose path breaks a rule. They are never installed, so that is no error."""
    usable: dict[str, bytes] = {}
    for path, data, _ in ignore_files:
        with suppress(ContentError):
            check_layout([*usable, to_nfc(path)])
            usable[to_nfc(path)] = data
    return usable


def _lfs_pointer_error(paths: Sequence[str]) -> ContentError:
    return ContentError(
        f"Git LFS pointers stand in for the real files: {short_list(paths)}",
        hint="take the skill from its git repository; in a clone, run `git lfs pull` first",
        code="lfs-pointer",
    )


def _no_skill_file_error(paths: Iterable[str]) -> ContentError:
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
