"""The lock to compare with: the one at a git ref, or in another file."""

import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillsync.content.folder import LinkError, checkout_root
from skillsync.content.paths import installed_path
from skillsync.errors import ContentError, NotFoundError, SkillsyncError, UsageError
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, parse_manifest
from skillsync.formats.policy import Policy
from skillsync.formats.toml_text import decode
from skillsync.git.command import Git, GitFailed
from skillsync.git.objects import Objects
from skillsync.limits import MAX_UNPACKED
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.snapshot import Snapshot
from skillsync.workspace.workspace import Workspace, as_written


@dataclass(frozen=True)
class Base:
    lock_file: LockFile
    targets: tuple[str, ...] | None = None  # None where there is no manifest to tell
    git: Git | None = None  # None for a lock file
    commit: str = ""  # the empty tree when nothing has been committed
    has_broken_manifest: bool = False
    unread: tuple[str, ...] = ()  # what of it cannot be compared, and why
    folder: str = ""  # the way to its manifest from the present one, ending in a slash
    patches: Mapping[str, str] = field(default_factory=dict)  # as in the manifest
    all_targets: tuple[str, ...] = ()  # with the skills' own
    policy: Policy | None = None

    @property
    def lock(self) -> Lock:
        return self.lock_file.skills

    def committed_files(self, wanted: Mapping[str, Collection[str]]) -> dict[str, dict[str, bytes]]:
        """Some files of each skill whose history has them all: in a target, or as a path source."""
        if not (self.git and wanted):
            return {}
        prefix = self.git.run("rev-parse", "--show-prefix").decode(errors="replace")[:-1]
        with Objects(self.git) as objects:
            commit = objects.commit(self.commit)
            if commit is None:
                return {}
            snapshot = Snapshot(objects, commit)
            blobs = objects.with_links(lambda: list(self._blobs(snapshot, prefix, wanted)))
            sizes = objects.sizes({oid for _, _, oid in blobs})
            found: dict[str, dict[str, bytes]] = {name: {} for name in wanted}
            for name, path, oid in blobs:
                if path not in found[name] and sizes[oid] <= MAX_UNPACKED:
                    data = objects.blob(oid)
                    if hashlib.sha256(data).hexdigest() == self.lock[name].listing.files[path]:
                        found[name][path] = data
        return {name: files for name, files in found.items() if len(files) == len(wanted[name])}

    def committed_patches(self, names: Iterable[str]) -> Iterator[bytes]:
        for label in filter(None, map(self.patches.get, names)):
            with suppress(GitFailed, LinkError):  # the old text is then unread
                if self.git and (data := _read_file(self.git, self.commit, self.folder + label)):
                    yield as_written(data)

    def _blobs(
        self, snapshot: Snapshot, prefix: str, wanted: Mapping[str, Collection[str]]
    ) -> Iterator[tuple[str, str, str]]:
        """The skill, the path and the blob of each wanted file, in each committed copy."""
        for name, paths in wanted.items():
            places = [f"{target}/{name}" for target in self.all_targets]
            if local_path := self.lock[name].source.local_path:
                places.append(local_path)
            for place in places:
                with suppress(ContentError, NotFoundError):  # no sound copy was committed there
                    layout = snapshot.layout(posixpath.normpath(prefix + self.folder + place))
                    oids = {installed_path(path): node.oid for path, node in layout.files}
                    yield from ((name, path, oids[path]) for path in paths if path in oids)


def read_base(
    workspace: Workspace,
    base: str,
    settings: Settings,
    reporter: Reporter,
    folder: Path | None = None,
) -> Base:
    """`folder` is the project's as it was asked for: a link there may have led elsewhere before."""
    # The user's own files may be links into a repository of dotfiles.
    root = workspace.lock_file.parent if workspace.is_global else workspace.root
    git = Git(root, settings, reporter) if checkout_root(root) else None
    file = Path(base)
    # A pull request could add a file named `origin/main`, so one must look like a path.
    looks_like_a_path = file.is_absolute() or base.startswith(".") or ".lock" in file.name
    is_a_path = not git or (looks_like_a_path and "..." not in base)
    is_a_file = is_a_path and file.exists() and not file.is_dir()
    try:
        if git and (commit := _commit(git, base)):
            return _at_commit(git, commit, base, workspace, _way(root, folder))
        if git and base == "HEAD" and _is_unborn(git):
            return Base(NO_LOCK, git=git, commit=_ask(git, "hash-object", "-t", "tree", "--stdin"))
    except GitFailed as failure:
        if not is_a_file:
            raise UsageError(f"git could not read `{base}`", details=failure.details) from None
    if is_a_file:
        with file.open("rb") as opened:  # it may be a pipe
            return Base(parse_lock(decode(opened.read(MAX_LOCK + 1), base, MAX_LOCK), base))
    if file.is_file():
        raise UsageError(f"`{base}` is not a git ref", hint=f"for the file, write ./{base}")
    if not git:
        raise UsageError(
            f"`{base}` is not a lock file, and the project is not in a git repository",
            hint="pass the path of an earlier skills.lock",
        )
    problem = "has no merge base here" if "..." in base else "is not a git ref or a lock file"
    raise UsageError(
        f"`{base}` {problem}",
        hint="a shallow clone may lack it: fetch the branch with its history (fetch-depth: 0)",
    )


def _way(root: Path, folder: Path | None) -> str:
    top, place = checkout_root(root), Path(os.path.normpath(folder or root))
    if place == root or not (top and place.is_relative_to(top)):
        return ""
    return f"{Path(os.path.relpath(place, root)).as_posix()}/"


def _ask(git: Git, *args: str) -> str:
    """Git's answer. It exits 1 where there is none, and with another code where it cannot tell."""
    return git.run(*args, ok=(0, 1)).decode(errors="replace").strip()


def _commit(git: Git, base: str) -> str:
    def resolve(ref: str) -> str:
        if ref.startswith("-"):  # git would take it for an option
            return ""
        return _ask(git, "rev-parse", "--quiet", "--verify", f"{ref}^{{commit}}")

    left, dots, right = base.partition("...")
    if not dots:
        found = resolve(base)
        return found if found.isalnum() else ""  # git also answers for a range
    ends = [resolve(left or "HEAD"), resolve(right or "HEAD")]
    return _ask(git, "merge-base", *ends) if all(ends) else ""


def _is_unborn(git: Git) -> bool:
    """Whether nothing has been committed yet, as opposed to a commit that cannot be read."""
    is_on_a_branch = bool(_ask(git, "symbolic-ref", "--quiet", "HEAD"))
    return is_on_a_branch and not _ask(git, "rev-parse", "--quiet", "--verify", "HEAD")


def _at_commit(git: Git, commit: str, base: str, workspace: Workspace, folder: str) -> Base:
    unread = []

    def text(name: str, most: int) -> str | None:
        if workspace.is_global:
            file = workspace.inside(name)
            if checkout_root(file.parent) != checkout_root(git.cwd):
                return None
            name = Path(os.path.relpath(file, git.cwd)).as_posix()
        data = _read_file(git, commit, folder + name)
        return None if data is None else decode(data, f"{name} at {base}", most)

    manifest = None
    try:
        if (written := text(MANIFEST_FILE, MAX_MANIFEST)) is not None:
            manifest = parse_manifest(written, default_targets=workspace.default_targets)
    except (UsageError, LinkError) as error:  # a change may be the very repair of that
        unread.append(f"the earlier policy and targets cannot be compared: {error.message}")
    has_broken_manifest = bool(unread)

    try:
        lock = text(LOCK_FILE, MAX_LOCK)
    except LinkError as error:
        lock = None
        unread.append(f"the earlier pins cannot be compared: {error.message}")
    try:
        lock_file = NO_LOCK if lock is None else parse_lock(lock, f"{LOCK_FILE} at {base}")
    except SkillsyncError as error:
        raise UsageError(error.message, hint="compare with an earlier commit") from None

    earlier = Base(lock_file, None, git, commit, has_broken_manifest, tuple(unread), folder)
    if manifest is None:
        return earlier
    return replace(
        earlier,
        targets=manifest.targets,
        patches=manifest.patches,
        all_targets=manifest.all_targets,
        policy=manifest.policy,
    )


def _read_file(git: Git, commit: str, path: str) -> bytes | None:
    """Follow links as a checkout of the commit would. None if the commit has nothing there."""
    request = os.fsencode(f"{commit}:./{path}\n")
    reply = git.run("cat-file", "--batch", "--follow-symlinks", stdin=request)
    header, _, rest = reply.partition(b"\n")
    match header.split():
        case [_, b"blob", _]:
            return rest.removesuffix(b"\n")
        case [*_, b"missing"] if not git.run("ls-tree", commit, "--", path):
            return None
        case [*_, b"missing"]:  # the object is lost, which git now says itself
            return git.run("cat-file", "blob", f"{commit}:./{path}")
    raise LinkError(f"{path} led to no file in that commit")
