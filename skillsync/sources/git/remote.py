"""Fetches as little as possible of a remote repository, into throwaway mirrors.

The cheap way is one shallow fetch of the commits without blobs, then one fetch of the wanted
blobs. A server that refuses any part of that gets a plain fetch instead.
"""

import tempfile
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from skillsync.content.folder import discard
from skillsync.errors import NotFoundError, UnavailableError, suggestion
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import Objects, lines
from skillsync.git.process import GitFailed
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.refs import is_commit_id, may_be_commit_id
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.values import Version

_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "-c", "fetch.unpackLimit=1"),
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"),
    *("--no-recurse-submodules", "--no-write-commit-graph", "--no-prune"),
    "--update-shallow",  # the remote may itself be a shallow clone
)
_FETCH_NO_BLOBS = (*_FETCH, "--filter=blob:none")
# Without a depth, a filtered fetch from a shallow remote asks for its boundary lazily, for ever.
_FETCH_HISTORY = (*_FETCH, "--filter=tree:0", "--depth=2147483647")
_EVERYTHING = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class Remote:
    """One thread at a time, except for `close`."""

    def __init__(self, url: str, settings: Settings, reporter: Reporter) -> None:
        self.url = url
        self._settings = settings
        self._reporter = reporter
        self._lock = threading.Lock()
        self._mirrors: list[Mirror] = []
        self._readers: list[Objects] = []
        self._outage: UnavailableError | None = None
        self._snapshots: dict[str, Snapshot] = {}  # by commit id, and by the ref that was fetched
        self._refs_fetched = 0
        self._blobs_fetched: set[str] = set()
        self._is_complete = False
        self._ancestors: dict[str, frozenset[str]] = {}

    def close(self) -> None:
        with self._lock:
            self._outage = UnavailableError("git was interrupted")
        for mirror in self._mirrors:
            mirror.stop()
            discard(mirror.cwd)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Snapshots are read within this, so that no git idles while other remotes are read."""
        try:
            yield
        finally:
            for objects in self._readers:
                objects.close()

    def version(self, ref: str) -> Version:
        """What a ref means. It means the same for the whole run."""
        if ref in self._snapshots and not may_be_commit_id(ref):
            return Version(self._snapshots[ref].commit, name=ref, is_sealed=True)
        if name := self.full_name(ref):
            return Version(self.tip(name), name=ref, is_sealed=True)
        if is_commit_id(ref):
            return Version(ref)
        return Version(self._find_commit(ref), is_sealed=True)

    def prefetch(self, commits: Collection[str]) -> None:
        """One request for any number of commits. If one is bad, `snapshot` will tell which."""
        missing = sorted(set(commits) - self._snapshots.keys())
        if len(missing) > 1 and not self._fetch_shallow(missing):
            sound = [commit for commit in missing if self.reaches(commit)]
            if sound and (sound == missing or not self._fetch_shallow(sound)):
                self._take_from_complete(sound)

    def snapshot(self, ref: str) -> Snapshot:
        if ref in self._snapshots or self._fetch_shallow([ref]):
            return self._snapshots[ref]
        commit = self.version(ref).revision
        if commit == ref:
            self._take_from_complete([self._find_commit(commit)])
        else:
            self._snapshots[ref] = self.snapshot(commit)
        return self._snapshots[ref]

    def reaches(self, commit: str) -> bool:
        """Whether a branch or tag leads to the commit. Hosts also serve the commits of forks."""
        return commit in self._history

    def leads_to(self, name: str, commit: str) -> bool:
        """Whether the commit is the one that an advertised ref names, or an ancestor of it."""
        tip = self.tip(name)
        if tip == commit:
            return True
        if name not in self._ancestors:
            if tip not in self._history:  # not a branch or tag, or it has moved meanwhile
                tip = f"refs/requested/{len(self._ancestors)}"
                self._require(self._commits, *_FETCH_HISTORY, REMOTE, f"+{name}:{tip}")
            ancestors = self._commits.run("rev-list", tip, "--").decode().split()
            self._ancestors[name] = frozenset(ancestors)
        return commit in self._ancestors[name]

    def full_name(self, ref: str) -> str | None:
        """The advertised ref that a fetch of `ref` would take."""
        advertised = self._refs
        if not is_commit_id(ref):
            for prefix in ("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"):
                if prefix + ref in advertised:
                    return prefix + ref
        return None

    def tip(self, name: str) -> str:
        return self._refs.get(f"{name}^{{}}", self._refs[name])

    def commits_starting_with(self, prefix: str) -> list[str]:
        prefix = prefix.lower()
        if is_commit_id(prefix):
            return [prefix] if prefix in self._history else []
        return [commit for commit in self._history if commit.startswith(prefix)]

    def _find_commit(self, ref: str) -> str:
        """For a ref that is no advertised name."""
        if not may_be_commit_id(ref):
            raise self._no_such_name(ref)
        matches = self.commits_starting_with(ref)
        if len(matches) == 1:
            return matches[0]
        problem = "several commits that start with" if matches else "no commit"
        raise NotFoundError(f"{self.url} has {problem} {ref}")

    def _no_such_name(self, ref: str) -> NotFoundError:
        full_names = (name for name in self._refs if name.count("/") > 1 and "^" not in name)
        known = [name.split("/", 2)[2] for name in full_names]
        if not known:
            return NotFoundError(f"{self.url} is empty")
        message = f"{self.url} has no branch or tag `{ref}`"
        return NotFoundError(message, hint=suggestion(ref, known))

    def _fetch_shallow(self, refs: list[str]) -> bool:
        local_names, specs = {}, []
        for ref in refs:
            if is_commit_id(ref):
                local_names[ref] = ref
                specs.append(ref)
            else:
                self._refs_fetched += 1
                local_names[ref] = f"refs/wanted/{self._refs_fetched}"
                specs.append(f"+{ref}:{local_names[ref]}")
        fetch = (*_FETCH_NO_BLOBS, "--depth=1", "--stdin", REMOTE)
        if not self._try(self._partial, *fetch, stdin=lines(specs)):
            return False
        for ref, local_name in local_names.items():
            commit = self._partial_objects.commit(local_name)
            if commit is None:
                return False
            snapshot = Snapshot(self._partial_objects, commit)
            self._snapshots[ref] = self._snapshots.setdefault(commit.id, snapshot)
        return True

    def _take_from_complete(self, commits: list[str]) -> None:
        for commit_id in commits:
            commit = self._complete_objects.commit(commit_id)
            if commit is None:
                raise NotFoundError(f"{self.url} has no commit {commit_id}")
            self._snapshots[commit_id] = Snapshot(self._complete_objects, commit)

    def _fetch_blobs(self, oids: Collection[str]) -> None:
        """A server without filters has sent them already, and git does not ask it again."""
        wanted = set(oids) - self._blobs_fetched
        if self._is_complete or not wanted:
            return
        fetch = (*_FETCH_NO_BLOBS, "--stdin", REMOTE)
        if not self._try(self._partial, *fetch, stdin=lines(sorted(wanted))):
            self._partial.borrow_objects(self._complete)
            self._partial_objects.close()  # a running git would not see them
            self._is_complete = True
        self._blobs_fetched |= wanted

    @cached_property
    def _refs(self) -> dict[str, str]:
        """Every advertised ref and its object; a tag's commit is under `name^{}`."""
        listing = self._require(self._partial, "ls-remote", REMOTE).decode(errors="replace")
        rows = (line.partition("\t") for line in listing.split("\n") if line)
        return {name: oid for oid, _, name in rows}

    @cached_property
    def _history(self) -> frozenset[str]:
        return frozenset(self._commits.run("rev-list", "--branches", "--tags").decode().split())

    @cached_property
    def _partial(self) -> Mirror:
        return self._new_mirror()

    @cached_property
    def _partial_objects(self) -> Objects:
        self._readers.append(Objects(self._partial, self._fetch_blobs))
        return self._readers[-1]

    @cached_property
    def _complete(self) -> Mirror:
        mirror = self._new_mirror()
        self._require(mirror, *_FETCH, REMOTE, *_EVERYTHING)
        return mirror

    @cached_property
    def _complete_objects(self) -> Objects:
        self._readers.append(Objects(self._complete))
        return self._readers[-1]

    @cached_property
    def _commits(self) -> Mirror:
        """A mirror with the commits of every branch and tag."""
        mirror = self._new_mirror()
        if self._try(mirror, *_FETCH_HISTORY, REMOTE, *_EVERYTHING):
            return mirror
        return self._complete

    def _new_mirror(self) -> Mirror:
        with self._lock:
            if self._outage:
                raise self._outage
            folder = Path(tempfile.mkdtemp(prefix="skillsync-git-"))
            try:
                self._mirrors.append(Mirror(folder, self.url, self._settings, self._reporter))
            except BaseException:
                discard(folder)
                raise
            return self._mirrors[-1]

    def _try(self, mirror: Mirror, *args: str, stdin: bytes = b"") -> bool:
        """For a request that a sound server may refuse."""
        try:
            self._contact(mirror, args, stdin)
        except GitFailed:
            return False
        return True

    def _require(self, mirror: Mirror, *args: str) -> bytes:
        """For a request that every sound server answers."""
        try:
            return self._contact(mirror, args, b"")
        except GitFailed as failure:
            self._outage = UnavailableError(
                f"cannot read {self.url}",
                details=failure.details,
                hint="check the URL; "
                "a private repository needs a git credential helper or an SSH key",
            )
            raise self._outage from None

    def _contact(self, mirror: Mirror, args: tuple[str, ...], stdin: bytes) -> bytes:
        if self._outage:
            raise self._outage
        try:
            return mirror.contact(*args, stdin=stdin)
        except UnavailableError as error:
            self._outage = error
            raise
