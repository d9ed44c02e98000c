"""Fetches as little as possible of a remote repository's content.

The cheap way is one shallow fetch of the commits without blobs, then one fetch of the wanted
blobs. A server that refuses any part of that gets a plain fetch instead.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from skillsync.errors import NotFoundError
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import Objects, lines
from skillsync.sources.git.connection import FETCH, Connection
from skillsync.sources.git.history import History
from skillsync.sources.git.refs import is_branch_or_tag, is_commit_id, may_be_commit_id
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.values import Version

_FETCH_LISTED = (*FETCH, "--filter=blob:none", "--stdin")


class Remote:
    def __init__(self, connection: Connection) -> None:
        self.url = connection.url
        self.history = History(connection)
        self._connection = connection
        self._objects: dict[Mirror, Objects] = {}
        self._snapshots: dict[str, Snapshot] = {}  # by commit id, and by the ref that was fetched
        self._refs_fetched = 0
        self._blobs_fetched: set[str] = set()
        self._has_every_blob = False

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Snapshots are read within this, so that no git idles while other remotes are read."""
        try:
            yield
        finally:
            for objects in self._objects.values():
                objects.close()

    def version(self, ref: str) -> Version:
        """What a ref means. It means the same for the whole run."""
        if ref in self._snapshots and not may_be_commit_id(ref):
            return Version(self._snapshots[ref].commit, name=ref)
        if full_name := self.history.full_name(ref):
            # Under another ref, such as a pull request's, a commit can lose its last branch.
            is_sealed = is_branch_or_tag(full_name)
            return Version(self.history.tip(full_name), name=ref, is_sealed=is_sealed)
        if is_commit_id(ref):
            return Version(ref)  # only a fetch can tell whether it is there
        return Version(self.history.find_commit(ref), is_sealed=True)

    def prefetch(self, commits: Collection[str]) -> None:
        """One request for any number of commits. If one is bad, `snapshot` will tell which."""
        missing = sorted(set(commits) - self._snapshots.keys())
        if len(missing) < 2 or self._fetch_shallow(missing):
            return
        sound = [commit for commit in missing if self.history.reaches(commit)]
        if sound == missing or (sound and not self._fetch_shallow(sound)):
            self._take_from_complete(sound)

    def snapshot(self, ref: str) -> Snapshot:
        if ref in self._snapshots or self._fetch_shallow([ref]):
            return self._snapshots[ref]
        commit = self.version(ref).revision
        if commit == ref:
            self._take_from_complete([self.history.find_commit(commit)])
        else:
            self._snapshots[ref] = self.snapshot(commit)
        return self._snapshots[ref]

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
        mirror = self._connection.mirror("shallow")
        fetch = (*_FETCH_LISTED, "--depth=1", REMOTE)
        if not self._connection.attempt(mirror, *fetch, stdin=lines(specs)):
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
        """A server without filters has sent them already, and git does not ask it again."""
        wanted = sorted(set(oids) - self._blobs_fetched)
        if self._has_every_blob or not wanted:
            return
        mirror = self._connection.mirror("shallow")
        if not self._connection.attempt(mirror, *_FETCH_LISTED, REMOTE, stdin=lines(wanted)):
            mirror.borrow_objects(self._connection.complete_mirror())
            self._objects[mirror].close()  # a running git would not see them
            self._has_every_blob = True
        self._blobs_fetched.update(wanted)
