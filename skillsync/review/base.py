"""Reads the base of a review, a git ref or another lock file, and how the working tree differs."""

import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import LinkError, checkout_root, is_link
from skillsync.content.paths import fold, installed_path
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, UsageError
from skillsync.formats.approvals import (
    APPROVALS_FILE,
    MAX_APPROVALS,
    Approval,
    load_approvals,
    parse_approvals,
)
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, Manifest, parse_manifest
from skillsync.formats.toml_text import decode
from skillsync.git.clones import ScratchRepo
from skillsync.git.command import Git, GitFailed
from skillsync.git.objects import SUBMODULE, Node, Objects
from skillsync.install.attributes import ATTRIBUTES_FILE
from skillsync.limits import MAX_UNPACKED
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.snapshot import Snapshot
from skillsync.workspace.workspace import Workspace, normalise_patch

_ABSENT_MODE = "000000"
# The attributes that convert a file on checkout. Any others can change only its line ends.
_CONVERSIONS = ("working-tree-encoding", "filter", "ident")


@dataclass(frozen=True)
class Base:
    """What a project is compared with. Only a git ref gives a manifest as well as a lock."""

    lock_file: LockFile
    git: Git | None = None  # None for a lock file
    commit: str = ""  # the empty tree when nothing has been committed
    folder: str = ""  # its project folder, relative to the current one: "" or ending in a slash
    manifest: Manifest | None = None  # None if it has none that can be read
    has_broken_manifest: bool = False
    all_targets: tuple[str, ...] = ()  # where skills were installed, with single skills' targets
    approvals: tuple[Approval, ...] = ()
    unread: tuple[str, ...] = ()  # which parts cannot be compared, and why

    @property
    def lock(self) -> Lock:
        return self.lock_file.skills

    def committed_files(self, wanted: Mapping[str, Collection[str]]) -> dict[str, dict[str, bytes]]:
        """Read the wanted paths of each skill from the commit, and check them against the lock.

        They may be in a target or in a local source. A skill is left out unless all are found.
        """
        if not (self.git and wanted):
            return {}
        prefix = self.git.run("rev-parse", "--show-prefix").decode(errors="replace")[:-1]
        with Objects(self.git) as objects:
            commit = objects.commit(self.commit)
            if commit is None:
                return {}
            snapshot = Snapshot(objects, commit)
            blobs = objects.with_links(
                lambda: list(self._committed_blobs(snapshot, prefix, wanted))
            )
            sizes = objects.sizes({oid for _, _, oid in blobs})
            found: dict[str, dict[str, bytes]] = {name: {} for name in wanted}
            for name, path, oid in blobs:
                if path in found[name] or sizes[oid] > MAX_UNPACKED:
                    continue
                data = objects.blob(oid)
                if hashlib.sha256(data).hexdigest() == self.lock[name].listing.files[path]:
                    found[name][path] = data
        return {name: files for name, files in found.items() if len(files) == len(wanted[name])}

    def committed_patches(self, names: Iterable[str]) -> Iterator[bytes]:
        """Yield the commit's patch for each of these skills that has one."""
        if not (self.git and self.manifest):
            return
        for name in names:
            patch_path = self.manifest.patches.get(name)
            if not (patch_path and name in self.lock):
                continue
            with suppress(GitFailed, LinkError):  # the old text is then reported as unread
                if data := _read_file(self.git, self.commit, self.folder + patch_path):
                    yield normalise_patch(data, self.lock[name].patch)

    def _committed_blobs(
        self, snapshot: Snapshot, prefix: str, wanted: Mapping[str, Collection[str]]
    ) -> Iterator[tuple[str, str, str]]:
        """Yield the skill, path and object id of each wanted file, in each committed copy."""
        for name, paths in wanted.items():
            folders = [f"{target}/{name}" for target in self.all_targets]
            if local_path := self.lock[name].source.local_path:
                folders.append(local_path)
            for folder in folders:
                with suppress(ContentError, NotFoundError):  # no valid copy was committed there
                    layout = snapshot.layout(posixpath.normpath(prefix + self.folder + folder))
                    oids = {installed_path(path): node.oid for path, node in layout.files}
                    yield from ((name, path, oids[path]) for path in paths if path in oids)


class Difference(NamedTuple):
    """How one path differs from the base."""

    old: Node | None  # None if the base has nothing there
    is_deleted: bool = False
    is_repository: bool = False  # a submodule, or a clone that git does not track


@dataclass(frozen=True)
class Worktree:
    top: Path  # the repository's root
    changed: dict[Path, Difference]  # includes untracked files, but not ignored ones
    tracked: frozenset[str]  # relative to `top`
    git: Git
    reconverted: frozenset[Path] = frozenset()  # from `find_reconverted`

    def is_tracked(self, file: Path) -> bool:
        if not file.is_relative_to(self.top):
            return False
        return file.relative_to(self.top).as_posix() in self.tracked

    def tracks_any_of(self, path: Path) -> bool:
        """Return whether git tracks a file, or anything in a folder."""
        if not path.is_relative_to(self.top):
            return False
        return self.is_tracked(path) or path.relative_to(self.top) in self._tracked_folders

    def is_as_committed(self, path: Path) -> bool:
        """Return whether git tracks a file or folder, and sees no change in it."""
        return path not in self._changed_files_and_folders and self.tracks_any_of(path)

    def old_blobs(self, files: Iterable[Path]) -> dict[Path, bytes]:
        """Return the base's content of each of these files that changed, and that the base has."""
        object_ids = {}
        for file in files:
            old = self.changed[file].old if file in self.changed else None
            if old and old.mode != SUBMODULE:
                object_ids[file] = old.oid
        with Objects(self.git) as objects:
            return {file: objects.blob(oid) for file, oid in object_ids.items()}

    @cached_property
    def _changed_files_and_folders(self) -> set[Path]:
        return _with_parents(self.changed)

    @cached_property
    def _tracked_folders(self) -> set[Path]:
        folders = {path.rpartition("/")[0] for path in self.tracked}
        return _with_parents(map(Path, folders))


def read_base(
    workspace: Workspace,
    base: str,
    settings: Settings,
    reporter: Reporter,
    folder: Path | None = None,
) -> Base:
    """Read `base`, which is a git ref, `A...B` for a merge base, or the path of a lock file.

    `folder` is the project's folder as the user gave it, with links unresolved: in the base, such
    a link may have led somewhere else.
    """
    # The global manifest and lock may be links into a repository of dotfiles.
    root = workspace.lock_file.parent if workspace.is_global else workspace.root
    git = Git(root, settings, reporter) if checkout_root(root) else None
    file = Path(base)
    # A pull request could add a file named `origin/main`, so a file must look like a path.
    looks_like_path = file.is_absolute() or base.startswith(".") or ".lock" in file.name
    is_path = not git or (looks_like_path and "..." not in base)
    is_file = is_path and file.exists() and not file.is_dir()
    try:
        commit = _resolve_commit(git, base) if git else ""
        if git and commit:
            return _base_at_commit(git, commit, base, workspace, _relative_folder(root, folder))
        if git and base == "HEAD" and _is_unborn(git):
            return empty_base(git)
    except GitFailed as failure:
        if not is_file:
            raise UsageError(f"git could not read `{base}`", details=failure.details) from None
    if is_file:
        with file.open("rb") as opened:  # it may be a pipe
            lock_file = parse_lock(decode(opened.read(MAX_LOCK + 1), base, MAX_LOCK), base)
        return Base(lock_file, approvals=_approvals_beside(file, workspace))
    if file.is_file():
        raise UsageError(f"`{base}` is not a git ref", hint=f"for the file, write ./{base}")
    if not git and base == "HEAD":
        raise UsageError(
            "there is no commit to compare with, because the lock is not in a git repository",
            hint="pass an earlier skills.lock, or review with `skillsync update --dry-run --diff`",
        )
    if not git:
        raise UsageError(
            f"`{base}` is not a lock file, and the project is not in a git repository",
            hint="pass the path of an earlier skills.lock",
        )
    hint = "a shallow clone may lack it: fetch the branch with its history (fetch-depth: 0)"
    for ref in base.split("...", 1):
        if not _resolve_commit(git, ref or "HEAD"):
            problem = "is not a git ref" if "..." in base else "is not a git ref or a lock file"
            raise UsageError(f"`{ref or 'HEAD'}` {problem}", hint=f"check its spelling; {hint}")
    raise UsageError(f"`{base}` has no merge base here", hint=hint)


def empty_base(git: Git | None) -> Base:
    """Return a base against which everything is new."""
    empty_tree = _query(git, "hash-object", "-t", "tree", "--stdin") if git else ""
    return Base(NO_LOCK, git, empty_tree)


def read_worktree(git: Git, commit: str) -> Worktree:
    top = Path(os.fsdecode(git.run("rev-parse", "--show-toplevel").removesuffix(b"\n"))).resolve()

    def read_fields(*args: str) -> list[str]:
        return os.fsdecode(git.run("-C", str(top), *args)).split("\0")[:-1]

    # Unlike `diff-index`, this leaves out a file whose timestamp alone changed.
    diff = ("-c", "diff.autoRefreshIndex=true", "diff", "--raw", "-z", "--no-abbrev")
    # Set `--ignore-submodules`, or the change itself could hide a submodule through .gitmodules.
    fields = read_fields(*diff, "--no-renames", "--ignore-submodules=dirty", commit, "--")
    changed = {}
    for status, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_oid, *_ = status.removeprefix(":").split()
        old = None if old_mode == _ABSENT_MODE else Node(old_mode, old_oid)
        changed[top / path] = Difference(
            old, is_deleted=new_mode == _ABSENT_MODE, is_repository=new_mode == SUBMODULE
        )
    for path in read_fields("ls-files", "-z", "--others", "--exclude-standard"):
        changed.setdefault(top / path, Difference(None, is_repository=path.endswith("/")))
    return Worktree(top, changed, frozenset(read_fields("ls-files", "-z")), git)


def find_reconverted(worktree: Worktree, files: Iterable[Path], scratch: ScratchRepo) -> set[Path]:
    """Return which tracked `files` a changed `.gitattributes` makes git check out differently.

    An agent then reads other bytes, although the stored ones may be the same.
    """
    changed_rules = [file for file in worktree.changed if fold(file.name) == ATTRIBUTES_FILE]
    if not changed_rules:
        return set()
    folders = {file.parent for file in changed_rules}
    affected = {}
    for file in files:
        if worktree.is_tracked(file) and not folders.isdisjoint(file.parents):
            affected[file.relative_to(worktree.top).as_posix()] = file
    if not affected:
        return set()

    rule_files = set(changed_rules)
    for path in worktree.tracked:
        if fold(path.rpartition("/")[2]) == ATTRIBUTES_FILE:
            rule_files.add(worktree.top / path)
    new_rules = {}
    for file in rule_files:
        if file.is_file() and not is_link(file):  # git follows no link to a `.gitattributes`
            new_rules[file] = file.read_bytes()
    old_rules = {file: data for file, data in new_rules.items() if file not in worktree.changed}
    old_rules.update(worktree.old_blobs(changed_rules))

    def conversions(rules: dict[Path, bytes]) -> dict[str, dict[str, str]]:
        rules_by_path = {}
        for file, data in sorted(rules.items(), reverse=True):
            # On a file system that ignores case, git reads the file under any spelling.
            usual_spelling = file.parent / ATTRIBUTES_FILE
            rules_by_path[usual_spelling.relative_to(worktree.top).as_posix()] = data
        return scratch.read_attributes(rules_by_path, affected, _CONVERSIONS)

    old, new = conversions(old_rules), conversions(new_rules)
    return {file for path, file in affected.items() if old.get(path) != new.get(path)}


def _relative_folder(root: Path, folder: Path | None) -> str:
    """Return the value for `Base.folder`. A folder outside the repository is ignored."""
    top, folder = checkout_root(root), Path(os.path.normpath(folder or root))
    if folder == root or not (top and folder.is_relative_to(top)):
        return ""
    return f"{Path(os.path.relpath(folder, root)).as_posix()}/"


def _approvals_beside(lock_file: Path, workspace: Workspace) -> tuple[Approval, ...]:
    """Read the approvals next to a lock file, unless they are the project's current ones."""
    file = lock_file.resolve().with_name(APPROVALS_FILE)
    return () if file.parent == workspace.root else load_approvals(file, str(file))


def _query(git: Git, *args: str) -> str:
    """Return git's output. Exit code 1 means that there is no answer; any other failure raises."""
    return git.run(*args, ok=(0, 1)).decode(errors="replace").strip()


def _resolve_commit(git: Git, base: str) -> str:
    """Return the commit that `base` names, or "" if it names none."""

    def resolve(ref: str) -> str:
        if ref.startswith("-"):  # git would take it for an option
            return ""
        return _query(git, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")

    left, dots, right = base.partition("...")
    if not dots:
        found = resolve(base)
        return found if found.isalnum() else ""  # `rev-parse` also accepts ranges
    ends = [resolve(left or "HEAD"), resolve(right or "HEAD")]
    return _query(git, "merge-base", *ends) if all(ends) else ""


def _is_unborn(git: Git) -> bool:
    """Return whether nothing has been committed yet, as opposed to HEAD being unreadable."""
    is_on_branch = bool(_query(git, "symbolic-ref", "--quiet", "HEAD"))
    return is_on_branch and not _query(git, "rev-parse", "--quiet", "--verify", "HEAD")


def _base_at_commit(git: Git, commit: str, base: str, workspace: Workspace, folder: str) -> Base:
    unread = []

    def read_text(name: str, max_size: int) -> str | None:
        if workspace.is_global:
            file = workspace.writable_path(name)
            if checkout_root(file.parent) != checkout_root(git.cwd):
                return None
            name = Path(os.path.relpath(file, git.cwd)).as_posix()
        data = _read_file(git, commit, folder + name)
        return None if data is None else decode(data, f"{name} at {base}", max_size)

    manifest = None
    try:
        manifest_text = read_text(MANIFEST_FILE, MAX_MANIFEST)
        if manifest_text is not None:
            manifest = parse_manifest(manifest_text, default_targets=workspace.default_targets)
    except (UsageError, LinkError) as error:  # not fatal: the change may be what repairs it
        unread.append(f"the earlier policy and targets cannot be compared: {error.message}")
    has_broken_manifest = bool(unread)

    lock_file, lock_text = NO_LOCK, None
    try:
        lock_text = read_text(LOCK_FILE, MAX_LOCK)
    except LinkError as error:
        unread.append(f"the earlier pins cannot be compared: {error.message}")
    try:
        if lock_text is not None:
            lock_file = parse_lock(lock_text, f"{LOCK_FILE} at {base}")
    except SkillsyncError as error:
        raise UsageError(error.message, hint="compare with an earlier commit") from None

    approvals: tuple[Approval, ...] = ()
    with suppress(UsageError, LinkError):  # every approval is then shown as new
        approvals = parse_approvals(read_text(APPROVALS_FILE, MAX_APPROVALS) or "")

    return Base(
        lock_file,
        git,
        commit,
        folder,
        manifest,
        has_broken_manifest,
        all_targets=manifest.all_targets if manifest else (),
        approvals=approvals,
        unread=tuple(unread),
    )


def _read_file(git: Git, commit: str, path: str) -> bytes | None:
    """Read a file of a commit, following links as a checkout would. Return None if it has none."""
    request = os.fsencode(f"{commit}:./{path}\n")
    reply = git.run("cat-file", "--batch", "--follow-symlinks", stdin=request)
    header, _, rest = reply.partition(b"\n")
    match header.split():
        case [_, b"blob", _]:
            return rest.removesuffix(b"\n")
        case [*_, b"missing"] if not git.run("ls-tree", commit, "--", path):
            return None
        case [*_, b"missing"]:  # the object is missing: let git fail with its own message
            return git.run("cat-file", "blob", f"{commit}:./{path}")
    raise LinkError(f"{path} led to no file in that commit")


def _with_parents(paths: Iterable[Path]) -> set[Path]:
    found = set()
    for path in paths:
        found.add(path)
        found.update(path.parents)
    return found
