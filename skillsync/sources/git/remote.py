"""The commits of one remote repository, each with as few of its files as possible."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from skillsync.errors import (
    NotFoundError,
)
from skillsync.git.mirror import (
    REMOTE,
    Mirror,
)
from skillsync.git.objects import Objects, encode_lines
from skillsync.sources.client import OldPin
from skillsync.sources.git.connection import FETCH_LISTED, Connection
from skillsync.sources.git.history import History
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.git.spec import (
    is_branch_or_tag,
    may_be_commit_id,
)
from skillsync.sources.source import Version, is_commit_id


class Remote:
    """Makes one shallow fetch of the commits without blobs, then one fetch of the needed blobs.

    Only a server that refuses a part of that gets a fetch of everything instead.
    """

    def __init__(self, connection: Connection) -> None:
        self.url = connection.url
        self.history = History(connection)
        self._connection = connection
        self._objects: dict[Mirror, Objects] = {}
        self._snapshots: dict[str, Snapshot] = {}  # by commit id, and by the ref that was fetched
        self._refs_fetched = 0
        self._blobs_fetched: set[str] = set()
        self._has_every_blob = False
        self._old_commits: set[str] = set()  # they come along with the next shallow fetch
        self._old_pins: list[OldPin] = []  # whose files are not in the mirror yet

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Read snapshots inside this. On exit it stops their git processes, so that none idles."""
        try:
            yield
        finally:
            for objects in self._objects.values():
                objects.close()

    def reuse(self, old_pins: Sequence[OldPin]) -> None:
        """Fetch these pins' trees along with the next commits, and none of their files."""
        self._old_pins += old_pins
        self._old_commits.update(pin.revision for pin in old_pins if is_commit_id(pin.revision))

    def expect(self, refs: Iterable[str]) -> None:
        """Make the one request that `version` needs for all of these."""
        self.history.expect(ref for ref in refs if not self._is_fetched_by_name(ref))

    def version(self, ref: str) -> Version:
        """Resolve a ref. The result stays the same for the whole run."""
        if self._is_fetched_by_name(ref):
            return Version(self._snapshots[ref].commit, name=ref)
        if full_name := self.history.full_name(ref):
            # A commit under another ref, such as a pull request's, may be on no branch later.
            is_sealed = is_branch_or_tag(full_name)
            return Version(self.history.tip(full_name), name=ref, is_content_addressed=is_sealed)
        if is_commit_id(ref):
            return Version(ref)  # only a fetch can tell whether it is there
        return Version(self.history.find_commit(ref), is_content_addressed=True)

    def prefetch(self, commits: Collection[str]) -> None:
        """Fetch any number of commits in one request. If one is bad, `snapshot` reports it."""
        missing = sorted(set(commits) - self._snapshots.keys())
        if len(missing) < 2 or self._fetch_shallow(missing):
            return
        reachable = [commit for commit in missing if self.history.reaches(commit)]
        if reachable == missing or (reachable and not self._fetch_shallow(reachable)):
            self._take_from_complete(reachable)

    def snapshot(self, ref: str) -> Snapshot:
        if ref in self._snapshots or self._fetch_shallow([ref]):
            return self._snapshots[ref]
        commit = self.version(ref).revision
        if commit == ref:
            self._take_from_complete([self.history.find_commit(commit)])
        else:
            self._snapshots[ref] = self.snapshot(commit)
        return self._snapshots[ref]

    def _is_fetched_by_name(self, ref: str) -> bool:
        return ref in self._snapshots and not may_be_commit_id(ref)

    def _fetch_shallow(self, refs: list[str]) -> bool:
        old_commits = sorted(self._old_commits.difference(refs, self._snapshots))
        self._old_commits.clear()
        if old_commits and self._fetch_trees(refs + old_commits):
            return True
        return self._fetch_trees(refs)  # an old commit may be gone, after a force push

    def _fetch_trees(self, refs: list[str]) -> bool:
        local_names, refspecs = {}, []
        for ref in refs:
            if is_commit_id(ref):
                local_names[ref] = ref
                refspecs.append(ref)
            else:
                self._refs_fetched += 1
                local_names[ref] = f"refs/wanted/{self._refs_fetched}"
                refspecs.append(f"+{ref}:{local_names[ref]}")
        mirror = self._connection.mirror("shallow")
        fetch = (*FETCH_LISTED, "--depth=1", REMOTE)
        if not self._connection.attempt(mirror, *fetch, stdin=encode_lines(refspecs)):
            return False
        objects = self._objects.setdefault(mirror, Objects(mirror, self._fetch_blobs))
        for ref, local_name in local_names.items():
            commit = objects.commit(local_name)
            if commit is None:
                return False
            self._snapshots[ref] = self._snapshots.setdefault(commit.id, Snapshot(objects, commit))
        return True

    def _take_from_complete(self, commit_ids: list[str]) -> None:
        mirror = self._connection.complete_mirror()
        objects = self._objects.setdefault(mirror, Objects(mirror))
        for commit_id in commit_ids:
            commit = objects.commit(commit_id)
            if commit is None:
                raise NotFoundError(f"{self.url} has no commit {commit_id}")
            self._snapshots[commit_id] = Snapshot(objects, commit)

    def _fetch_blobs(self, oids: Collection[str]) -> None:
        """Fetch blobs. If the server ignored the filter, git has them and does not ask again."""
        if self._has_every_blob:
            return
        mirror = self._connection.mirror("shallow")
        while self._old_pins:
            self._blobs_fetched.update(map(mirror.add_blob, self._old_pins.pop().read_files()))
        wanted = sorted(set(oids) - self._blobs_fetched)
        if not wanted:
            return
        if not self._connection.attempt(mirror, *FETCH_LISTED, REMOTE, stdin=encode_lines(wanted)):
            mirror.borrow_objects(self._connection.complete_mirror())
            self._objects[mirror].close()  # a running git would not see the borrowed objects
            self._has_every_blob = True
        self._blobs_fetched.update(wanted)
