"""Fetches as little as possible of a remote repository's content.

The cheap way is one shallow fetch of the commits without blobs, then one fetch of the wanted
blobs. A server that refuses any part of that gets a plain fetch instead.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from skillsync.errors import ContentError, NotFoundError
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import Objects, lines
from skillsync.reporter import Reporter
from skillsync.sources.git.connection import FETCH, Connection, History
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.git.spec import (
    HEAD,
    is_branch_or_tag,
    may_be_commit_id,
    misleading_ref,
    names_another_commit,
)
from skillsync.sources.source import Pin, Version, is_commit_id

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


# JOINED sources.git.timelines:
# When a repository's versions were made, by the committers' own clocks.


class Timelines:
    def __init__(self, remote: Remote) -> None:
        self._remote = remote
        self._branches: dict[Version, list[Version]] = {}

    def of(self, versions: list[Version]) -> list[Version]:
        """A branch has had each of its first parents for a tip. A tag or commit has no past."""
        best, history = versions[0], self._remote.history
        full_name = history.full_name(best.name) if best.name else None
        is_a_branch = full_name is not None and not full_name.startswith("refs/tags/")
        if not (is_a_branch and history.reaches(best.revision)):
            return [version._replace(published=self._time_of(version)) for version in versions]
        if best not in self._branches:
            commits = history.first_parents(best.revision)
            self._branches[best] = [
                best._replace(revision=x, published=history.time_of(x)) for x in commits
            ]
        return self._branches[best]

    def _time_of(self, version: Version) -> str:
        if version.tag and self._remote.history.reaches(version.revision):
            return self._remote.history.time_of(version.revision)
        with self._remote.reading():
            return self._remote.snapshot(version.revision).published


# JOINED sources.git.proof:
# Asks a repository whether a pinned commit is where the lock says it was found.


def prove_commit(history: History, name: str, pin: Pin, reporter: Reporter) -> None:
    """Refuse a pin that no branch or tag, or not the requested one, leads to."""
    commit = pin.version.revision
    _check_reachable(history, pin)
    if pin.version.tag:
        _check_tag(history, name, pin.version.tag, commit, reporter)
    else:
        _check_requested(history, name, pin.requested or HEAD, commit, reporter)


def check_new_pin(history: History, pin: Pin) -> None:
    """Hosts also serve the commits of forks, by their ids and under the refs of pull requests."""
    ref = pin.requested or HEAD
    if pin.version.is_sealed or pin.version.tag or ref == HEAD:
        return
    if is_commit_id(ref) or not is_branch_or_tag(history.full_name(ref) or ""):
        _check_reachable(history, pin)


def check_abbreviation(history: History, pin: Pin) -> None:
    """Refuse a locked pin whose `requested` is, to this repository, the id of another commit."""
    ref, commit = pin.requested, pin.version.revision
    if not names_another_commit(ref, commit):
        return
    if history.full_name(ref) is None and history.commits_starting_with(ref):
        raise misleading_ref(ref, commit)


def _check_reachable(history: History, pin: Pin) -> None:
    commit = pin.version.revision
    if not history.reaches(commit):
        remedy = "and run `skillsync update`" if pin.is_locked else "or name the fork itself"
        raise ContentError(
            f"the commit {commit} is on no branch or tag of its repository",
            hint="it may come from a fork, or have been force-pushed away; "
            f"ask for a branch or tag, {remedy}",
            code="unreachable-commit",
        )


def _check_tag(history: History, name: str, tag: str, commit: str, reporter: Reporter) -> None:
    """Unlike a tag that is asked for by name, a release is not meant to move."""
    full_name = history.full_name(f"refs/tags/{tag}")
    if full_name is None:
        reporter.warn(f"{name}: `{tag}` is gone from {history.url}, so it proves nothing")
    elif history.tip(full_name) != commit:
        raise ContentError(
            f"the tag `{tag}` does not name the pinned commit {commit[:12]}",
            hint="the lock was edited, or the tag was moved; `skillsync update` moves the pin",
            code="false-field",
        )


def _check_requested(
    history: History, name: str, ref: str, commit: str, reporter: Reporter
) -> None:
    if may_be_commit_id(ref) and commit.startswith(ref.lower()):
        return
    full_name = history.full_name(ref)
    if full_name is None and may_be_commit_id(ref) and history.commits_starting_with(ref):
        raise misleading_ref(ref, commit)
    if full_name is None:
        reporter.warn(f"{name}: `{ref}` is gone from {history.url}, so it proves nothing")
    elif not history.leads_to(full_name, commit):
        raise ContentError(
            f"`{ref}` does not lead to the pinned commit {commit[:12]}",
            hint="the lock was edited, or the branch or tag was rewritten; "
            "`skillsync update` moves the pin",
            code="false-field",
        )
    elif full_name.startswith("refs/tags/") and history.tip(full_name) != commit:
        reporter.note(f"{name}: the tag `{ref}` names a later commit than the pin")
