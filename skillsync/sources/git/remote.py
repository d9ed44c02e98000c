"""Fetches as little as possible of a remote repository, into throwaway bare ones.

The cheap way is one shallow fetch of the commits without blobs, then one fetch of the wanted
blobs. A server that refuses any part of that gets a plain fetch instead.
"""

import re
import time
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from skillsync.content.folder import discard
from skillsync.errors import NotFoundError, SourceError, suggestion
from skillsync.git.command import Git
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import Objects, lines
from skillsync.git.process import GitFailed
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.spec import is_commit_id, may_be_commit_id

_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "-c", "fetch.unpackLimit=1"),
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"),
    *("--no-recurse-submodules", "--no-write-commit-graph", "--no-prune"),
    "--update-shallow",  # the remote may itself be a shallow clone
)
# Without a depth, a filtered fetch from a shallow remote asks for its boundary lazily, for ever.
_ANY_DEPTH = "--depth=2147483647"
_EVERYTHING = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")


class Remote:
    """One thread at a time, except for `stop`."""

    def __init__(self, url: str, scratch: Path, reporter: Reporter) -> None:
        self.url = url
        self._scratch = scratch
        self._reporter = reporter
        self._repositories: list[Git] = []
        self._snapshots: dict[str, Snapshot] = {}
        self._fetched = 0
        self._missing: set[str] = set()
        self._ancestors: dict[str, frozenset[str]] = {}

    def stop(self) -> None:
        for git in self._repositories:
            git.stop()

    def prefetch(self, paths_by_ref: Mapping[str, Collection[str]]) -> None:
        """Two requests for any number of refs. If one is bad, `snapshot` will tell which."""
        refs = sorted(paths_by_ref.keys() - self._snapshots.keys())
        if len(refs) > 1 and self._fetch_shallow(refs):
            blobs = (self._snapshots[ref].blobs(paths_by_ref[ref]) for ref in refs)
            self._obtain(set[str]().union(*blobs))

    def snapshot(self, ref: str) -> Snapshot:
        if ref not in self._snapshots and not self._fetch_shallow([ref]):
            commit = self._commit_of(ref)
            if commit == ref or not self._fetch_shallow([commit]):
                self._snapshots[commit] = _snapshot(Objects(self._complete), commit)
            self._snapshots[ref] = self._snapshots[commit]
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
            git = self._commits
            if tip not in self._history:  # not a branch or tag, or it has moved meanwhile
                tip = f"refs/requested/{len(self._ancestors)}"
                try:
                    git.contact(*_FETCH, "--filter=tree:0", _ANY_DEPTH, REMOTE, f"+{name}:{tip}")
                except GitFailed as failure:
                    raise self._unreachable(failure) from None
            self._ancestors[name] = frozenset(git.run("rev-list", tip, "--").decode().split())
        return commit in self._ancestors[name]

    def full_name(self, ref: str) -> str | None:
        """The advertised ref that a fetch of `ref` would take."""
        if is_commit_id(ref):
            return None
        prefixes = ("", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/")
        return next((prefix + ref for prefix in prefixes if prefix + ref in self.refs), None)

    def tip(self, name: str) -> str:
        return self.refs.get(f"{name}^{{}}", self.refs[name])

    def commits_starting_with(self, prefix: str) -> list[str]:
        return [commit for commit in self._history if commit.startswith(prefix.lower())]

    @cached_property
    def refs(self) -> dict[str, str]:
        """Every advertised ref and its object; a tag's commit is under `name^{}`."""
        try:
            listing = self._partial.contact("ls-remote", REMOTE).decode(errors="replace")
        except GitFailed as failure:
            raise self._unreachable(failure) from None
        return {name: oid for oid, _, name in (x.partition("\t") for x in listing.split("\n"))}

    def _commit_of(self, ref: str) -> str:
        refs = self.refs
        if name := self.full_name(ref):
            return self.tip(name)
        if may_be_commit_id(ref):
            matches = self.commits_starting_with(ref)
            if len(matches) == 1:
                return matches[0]
            problem = "several commits that start with" if matches else "no commit"
            raise NotFoundError(f"{self.url} has {problem} {ref}")
        known = [name.split("/", 2)[2] for name in refs if name.count("/") > 1 and "^" not in name]
        raise NotFoundError(
            f"{self.url} has no branch or tag `{ref}`" if known else f"{self.url} is empty",
            hint=suggestion(ref, known),
        )

    def _fetch_shallow(self, refs: list[str]) -> bool:
        git = self._partial
        local = {ref: f"refs/wanted/{self._fetched + n}" for n, ref in enumerate(refs)}
        self._fetched += len(refs)
        specs = lines([f"+{ref}:{name}" for ref, name in local.items()])
        try:
            git.contact(*_FETCH, "--depth=1", "--filter=blob:none", "--stdin", REMOTE, stdin=specs)
            # A server without filters sent every blob, and is not asked again.
            listing = git.run(
                *("rev-list", "--objects", "--missing=print", "--quiet", "--glob=refs/wanted")
            )
            self._missing = set(re.findall(r"^\?(\w+)", listing.decode(), re.MULTILINE))
            for ref, name in local.items():
                self._snapshots[ref] = _snapshot(Objects(git, self._obtain), name)
        except GitFailed:
            return False
        return True

    def _obtain(self, oids: Collection[str]) -> None:
        if wanted := self._missing.intersection(oids):
            try:
                self._partial.contact(
                    *_FETCH, "--filter=blob:none", "--stdin", REMOTE, stdin=lines(sorted(wanted))
                )
            except GitFailed:
                borrowed = (self._complete.cwd / "objects").as_posix()
                (self._partial.cwd / "objects/info/alternates").write_bytes(lines([borrowed]))
            self._missing -= wanted

    @cached_property
    def _partial(self) -> Mirror:
        return self._new_repository("partial")

    @cached_property
    def _complete(self) -> Mirror:
        git = self._new_repository("complete")
        try:
            git.contact(*_FETCH, REMOTE, *_EVERYTHING)
        except GitFailed as failure:
            raise self._unreachable(failure) from None
        return git

    @cached_property
    def _commits(self) -> Mirror:
        """A repository with the commits of every branch and tag."""
        git = self._new_repository("history")
        try:
            git.contact(*_FETCH, "--filter=tree:0", _ANY_DEPTH, REMOTE, *_EVERYTHING)
        except GitFailed:
            return self._complete
        return git

    @cached_property
    def _history(self) -> frozenset[str]:
        return frozenset(self._commits.run("rev-list", "--branches", "--tags").decode().split())

    def _new_repository(self, name: str) -> Mirror:
        folder = self._scratch / name
        discard(folder)
        git = Mirror(folder, self.url, Settings.from_environment(), self._reporter)
        self._repositories.append(git)
        return git

    def _unreachable(self, failure: GitFailed) -> SourceError:
        return SourceError(
            f"cannot read {self.url}",
            details=failure.details,
            hint="check the URL; a private repository needs a git credential helper or an SSH key",
            code="unavailable",
        )


def _snapshot(objects: Objects, name: str) -> Snapshot:
    line = objects.git.run("rev-list", "--max-count=1", "--timestamp", f"{name}^{{commit}}", "--")
    seconds, commit = line.decode().split()
    moment = time.gmtime(min(int(seconds), 2**32))
    return Snapshot(objects, commit, time.strftime("%Y-%m-%dT%H:%M:%SZ", moment))
