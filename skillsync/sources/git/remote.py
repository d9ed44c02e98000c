"""The commits of one remote repository, each with as few of its files as possible."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager

from skillsync.errors import NotFoundError
from skillsync.git.command import OverBudget
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import Objects, encode_lines
from skillsync.limits import KIB, MIB
from skillsync.sources.client import OldPin
from skillsync.sources.git.connection import FETCH, FETCH_LISTED, Connection
from skillsync.sources.git.history import History
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.git.spec import HEAD, is_branch_or_tag, may_be_commit_id
from skillsync.sources.source import Pin, Version, is_commit_id

_MANY_SKILLS = 8
_BUDGET_PER_FILE = 32 * KIB
_MAX_BUDGET = 32 * MIB
_RECENT_COMMITS = 50  # deep enough to show that a branch still leads to a recent pin


class Remote:
    """Makes one shallow fetch of the commits without blobs, then one fetch of the needed blobs.

    Only a server that refuses a part of that gets a fetch of every branch and tag instead.

    A lock that takes many skills from a repository usually takes most of it. Then the first fetch
    asks for the blobs too, which saves a connection. If the repository turns out to be much larger
    than those skills, that fetch is stopped, and made again without blobs.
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
            self.history.expect([HEAD])  # a repository that is out of reach is not up to date
            return Version(ref)  # only a fetch can tell whether it is there
        return Version(self.history.find_commit(ref), is_content_addressed=True)

    def prefetch(self, pins: Collection[Pin]) -> None:
        """Fetch the commits of all the pins together. If one is bad, `snapshot` reports it."""
        missing = sorted({pin.version.revision for pin in pins} - self._snapshots.keys())
        budget = _budget_for(pins)
        if missing and budget and self._fetch_with_blobs(missing, budget):
            return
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
        if old_commits and self._fetch_trees(refs + old_commits, _RECENT_COMMITS):
            for ref in refs:
                commit = self._snapshots[ref].commit
                self.history.learn_ancestors(commit, self._connection.mirror("shallow"))
            return True
        return self._fetch_trees(refs, 1)  # an old commit may be gone, after a force push

    def _fetch_with_blobs(self, commit_ids: list[str], budget: int) -> bool:
        """Fetch whole commits, unless they turn out to take more than `budget` bytes."""
        mirror = self._connection.mirror(f"all of {' '.join(commit_ids)}")
        mirror.download = mirror.download._replace(budget=budget)
        objects = self._objects.setdefault(mirror, Objects(mirror))
        try:
            return self._fetch_into(mirror, objects, commit_ids, (*FETCH, "--stdin", "--depth=1"))
        except OverBudget:
            return False

    def _fetch_trees(self, refs: list[str], depth: int) -> bool:
        mirror = self._connection.mirror("shallow")
        objects = self._objects.setdefault(mirror, Objects(mirror, self._fetch_blobs))
        return self._fetch_into(mirror, objects, refs, (*FETCH_LISTED, f"--depth={depth}"))

    def _fetch_into(
        self, mirror: Mirror, objects: Objects, refs: list[str], fetch: Sequence[str]
    ) -> bool:
        local_names, refspecs = {}, []
        for ref in refs:
            if is_commit_id(ref):
                local_names[ref] = ref
                refspecs.append(ref)
            else:
                self._refs_fetched += 1
                local_names[ref] = f"refs/wanted/{self._refs_fetched}"
                name = HEAD if ref == "@" else ref  # git 2.29 takes no `@` in a refspec
                refspecs.append(f"+{name}:{local_names[ref]}")
        if not self._connection.attempt(mirror, *fetch, REMOTE, stdin=encode_lines(refspecs)):
            return False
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


def _budget_for(pins: Collection[Pin]) -> int:
    """Return how many bytes of whole commits are worth a try, to get these skills. May be 0."""
    if len(pins) < _MANY_SKILLS:
        return 0
    return min(_BUDGET_PER_FILE * sum(pin.file_count for pin in pins), _MAX_BUDGET)
