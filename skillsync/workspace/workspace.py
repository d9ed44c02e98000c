"""Where a project's files are: its manifest, lock, patches and staging folders.

Every path that skillsync writes is first checked to lie inside the project, or with `-g` inside the
user's home or an agent's.
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.folder import is_present
from skillsync.content.paths import check_portable, fold, relative_path
from skillsync.content.tree import digest
from skillsync.errors import CheckError, ContentError, UsageError
from skillsync.escape import command_line
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import DEFAULT_TARGETS, MANIFEST_FILE
from skillsync.limits import MAX_PATCH, MIB
from skillsync.settings import Settings
from skillsync.workspace.agents import USER_TARGETS, Move, find_moves, folders_for, known_folders

STAGING_PREFIX = ".skillsync-tmp-"
REBASE_FOLDER = ".skillsync-rebase"
MERGE_MARK = ".{name}.merge"  # in that folder, beside a work folder that has two sides of a merge


_FIRST_HEADER = re.compile(rb"^(?:diff --git|\+\+\+) .*", re.MULTILINE)


class Workspace(NamedTuple):
    root: Path  # the manifest's folder, with links resolved
    home: Path | None = None  # set only for the user's own workspace, which `-g` selects
    moves: tuple[Move, ...] = ()  # likewise

    @classmethod
    def of_user(cls, settings: Settings) -> Self:
        root, home = Path(os.path.realpath(settings.global_folder)), home_folder()
        if home.is_relative_to(root):
            raise UsageError(
                f"your own {MANIFEST_FILE} cannot be in {root}, where every project would find it",
                hint="set SKILLSYNC_GLOBAL_DIR to a folder such as ~/dotfiles/skillsync",
            )
        return cls(root, home, find_moves(settings.variables))

    @classmethod
    def find(cls, start: Path) -> Self | None:
        """Return the nearest workspace with a manifest, at or above `start`."""
        start = Path(os.path.realpath(start))
        for folder in (start, *start.parents):
            workspace = cls(folder)
            if workspace.has_manifest:
                return workspace
        return None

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
    def is_global(self) -> bool:
        return self.home is not None

    @property
    def default_targets(self) -> tuple[str, ...]:
        return USER_TARGETS if self.is_global else DEFAULT_TARGETS

    @property
    def agent_folders(self) -> list[str]:
        return known_folders(is_global=self.is_global, moves=self.moves)

    @property
    def has_manifest(self) -> bool:
        return is_present(self.root / MANIFEST_FILE)

    @property
    def manifest_file(self) -> Path:
        return self.writable_path(MANIFEST_FILE)

    @property
    def lock_file(self) -> Path:
        return self.writable_path(LOCK_FILE)

    def labels_here(self, targets: Iterable[str]) -> list[str]:
        """The folders that targets of the manifest or the lock stand for on this machine."""
        return [folder for target in targets for folder in folders_for(target, self.moves)]

    def locate(self, written: str) -> Path:
        """Turn a path as the manifest writes it into an absolute one, following no link."""
        if self.home and written.partition("/")[0] == "~":
            return self.home / written[2:]
        return self.root / written

    def label_of(self, path: Path) -> str:
        """The inverse of `locate`."""
        if self.home is None:
            return relative_path(self.root, path)
        path = Path(os.path.normpath(path))
        for home in (self.home, os.path.expanduser("~")):  # the second may be a link to the first
            if path.is_relative_to(home):
                return f"~/{path.relative_to(home).as_posix()}"
        return path.as_posix()

    def writable_path(self, written: str, what: str = "") -> Path:
        """Return the real path of something to write, or raise if it may not be written.

        A project's links come with its repository, and must not lead out of it. The user's own
        links may lead anywhere, such as into a dotfiles repository. `what` names it in errors.
        """
        what = what or written
        if "\0" in written:
            raise UsageError(f"{what} is not a path")
        real = Path(os.path.realpath(self.locate(written)))
        if real == self.root:
            raise UsageError(f"{what} is the project's root", hint="use a folder such as .skills")
        if self.home:
            relative = self._relative_to_home(written, real, what)
        else:
            relative = self._relative_to_root(written, real, what)
        parts = fold(relative).split("/")
        if any(part == ".git" or part.startswith(STAGING_PREFIX) for part in parts):
            raise UsageError(f"{what} is inside .git or a staging folder")
        try:
            check_portable(relative)
        except ContentError as error:
            raise UsageError(f"{what} is not usable: {error.message}") from None
        return real

    def _relative_to_root(self, written: str, real: Path, what: str) -> str:
        if not real.is_relative_to(self.root):
            from skillsync.workspace.links import leads_outside

            raise leads_outside(self.root, written, what)
        return real.relative_to(self.root).as_posix()

    def _relative_to_home(self, written: str, real: Path, what: str) -> str:
        assert self.home
        if self.home.is_relative_to(real) or self.root.is_relative_to(real):
            raise UsageError(f"{what} holds your home folder or {MANIFEST_FILE}")
        path = Path(os.path.normpath(self.locate(written)))
        if any(written == move.folder for move in self.moves):
            return path.name
        for base in (self.root, self.home):
            if path.is_relative_to(base):
                return path.relative_to(base).as_posix()
        hint = "make a link to it in your home, and use that"
        raise UsageError(f"{what} leads outside your home folder", hint=hint)


class PatchFile(NamedTuple):
    """A skill's patch file, as it was read."""

    label: str  # as the manifest has it
    path: Path
    saved: bytes | None  # None if there is no such file
    locked: str = ""  # the hash that the lock has for it

    @property
    def text(self) -> bytes:
        return normalise_patch(self.saved, self.locked) if self.saved else b""

    @property
    def hash(self) -> str:
        return digest(self.text)


class PatchEdit(NamedTuple):
    file: PatchFile
    text: bytes | None  # None to drop the patch


def home_folder() -> Path:
    return Path(os.path.realpath(os.path.expanduser("~")))


def staging_folder(place: Path) -> Path:
    """Return the staging folder for a target or file.

    It is beside the target where possible, because agents also index hidden folders in a target.
    """
    name = STAGING_PREFIX + place.name
    # A rename cannot cross into a mounted volume, so there it has to be inside.
    if os.path.ismount(place) or (place.is_dir() and not os.access(place.parent, os.W_OK)):
        return place / name
    return place.with_name(name)


def kept_backup_folder(target: Path) -> Path:
    """Return where kept files wait during a swap. Unlike staging, it is deleted only when empty."""
    return staging_folder(target).with_name(f"{STAGING_PREFIX}kept-from-{target.name}")


def find_unfinished_merges(workspace: Workspace) -> list[CheckError]:
    """Until its work folder is resolved, a skill lacks the edits of one side of a merge."""
    parent, errors = workspace.root / REBASE_FOLDER, []
    for name in sorted(os.listdir(parent)) if parent.is_dir() else ():
        if os.path.lexists(parent / MERGE_MARK.format(name=name)):
            errors.append(unfinished_merge(workspace, name))
    return errors


def unfinished_merge(workspace: Workspace, name: str) -> CheckError:
    folder = workspace.label_of(workspace.root / REBASE_FOLDER / name)
    finish = command_line("skillsync patch", name, options="--continue")
    return CheckError(
        f"the two sides of a merge have conflicting edits, which are in {folder}",
        hint=f"resolve it there, and run `{finish}`; if you gave up that merge, delete the folder",
    ).about(name)


def normalise_patch(saved: bytes, locked: str = "") -> bytes:
    """Return the reading of a patch that has the `locked` hash, or else the one for a new lock."""
    for text in patch_readings(saved):
        if digest(text) == locked:
            break
    return text


def patch_readings(saved: bytes) -> Iterator[bytes]:
    """Yield what a patch may have been before an editor, a hook or `core.autocrlf` changed it.

    The first has its white space as it is, which is what earlier releases locked. The last is the
    one for a new lock: it takes a carriage return for the skill's own, unless the header has one.
    """
    data = saved.removeprefix(codecs.BOM_UTF8)
    header, with_lf = _FIRST_HEADER.search(data), data.replace(b"\r\n", b"\n")
    if header and header[0].endswith(b"\r"):
        data = with_lf
    yield data
    from skillsync.patches.whitespace import restore_whitespace  # most runs stop at the first

    if with_lf != data:
        yield restore_whitespace(with_lf)
    yield restore_whitespace(data)


def default_patch_label(name: str) -> str:
    return f"patches/{name}.patch"


def patch_path(workspace: Workspace, label: str) -> Path:
    return workspace.writable_path(label, f"the patch `{label}`")


def read_patch_file(workspace: Workspace, label: str) -> PatchFile:
    path = patch_path(workspace, label)
    if not is_present(path):
        return PatchFile(label, path, None)
    if not path.is_file():
        raise UsageError(f"the patch `{label}` is not a file")
    check_patch_size(label, path.stat().st_size)
    return PatchFile(label, path, path.read_bytes())


def check_patch_size(label: str, size: int) -> None:
    if size > MAX_PATCH:
        raise ContentError(f"{label} is larger than {MAX_PATCH // MIB} MiB", code="too-large")
