"""All requests to one remote git repository: for its refs, its history and its content."""

import re
import tempfile
import threading
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from skillsync.content.folder import discard
from skillsync.errors import (
    NotFoundError,
    PolicyError,
    SkillsyncError,
    UnavailableError,
    suggestion,
)
from skillsync.git.command import GitFailed
from skillsync.git.mirror import (
    REMOTE,
    REPLACES_CONFIGURATION,
    Mirror,
    Setting,
    bind_credentials,
    http_values,
    origin_of,
    repository_at,
    without_secrets,
)
from skillsync.git.objects import Objects, encode_lines
from skillsync.git.traces import Failure
from skillsync.net.retries import PASSING_STATUSES, Retries, parse_retry_after
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.git.spec import (
    HEAD,
    git_source,
    is_branch_or_tag,
    may_be_commit_id,
    range_in,
)
from skillsync.sources.source import Guard, Version, is_commit_id, utc_time

_FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "-c", "fetch.unpackLimit=1"),
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"),
    *("--no-recurse-submodules", "--no-write-commit-graph", "--no-prune"),
    "--update-shallow",  # the remote may itself be a shallow clone
)
_BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")

_MAX_REDIRECTS = 5

# Without a depth, a filtered fetch from a shallow remote keeps asking for its boundary commits.
_FETCH_COMMITS = (*_FETCH, "--filter=tree:0", "--depth=2147483647")
# How git expands a short ref name, in order; see gitrevisions(7).
_NAME_RULES = (
    "{}",
    "refs/{}",
    "refs/tags/{}",
    "refs/heads/{}",
    "refs/remotes/{}",
    "refs/remotes/{}/HEAD",
)
_TAGS = "refs/tags/"
_INVALID_NAME = re.compile(r"/\.|\.lock/")  # no ref has it, and git would refuse the refspec

# Fetches the refs or objects that are listed on stdin, and no other blobs.
FETCH_LISTED = (*_FETCH, "--filter=blob:none", "--stdin")


class Connection:
    """Runs git against the remote, in temporary mirrors. It stops trying after an outage.

    Use it from one thread at a time, except for `close`. Avoid `cached_property` here and in its
    users: before Python 3.12 all instances share one lock, so remotes would wait for one another.
    """

    def __init__(self, url: str, settings: Settings, reporter: Reporter, guard: Guard) -> None:
        self.url = url
        self._settings = settings
        self._reporter = reporter
        self._guard = guard
        self._source = git_source(url)
        self._urls = [url]  # followed by each URL that it has redirected to
        # These three are set by a redirect.
        self._first_url = ""
        self.credential_origin = ""  # the only origin that gets the credentials of `first_url`
        self._bound_settings: list[Setting] | None = None  # git settings that enforce that
        self._lock = threading.Lock()
        self._mirrors: dict[str, Mirror] = {}
        self._is_complete = False
        self._outage: SkillsyncError | None = None

    @property
    def current_url(self) -> str:
        """The URL after the redirects so far."""
        return self._urls[-1]

    def first_url(self) -> str:
        """Return the URL after the user's `insteadOf` rules and before any redirect."""
        return self._first_url or self.mirror("shallow").real_url()

    def check_allowed(self, url: str) -> None:
        """Raise unless the guard lets this repository redirect or link to `url`."""
        self._guard.check(self._source, without_secrets(url))

    def close(self) -> None:
        with self._lock:
            self._outage = UnavailableError("git was interrupted")
        for mirror in self._mirrors.values():
            mirror.stop()
            discard(mirror.cwd)

    def mirror(self, purpose: str) -> Mirror:
        """Return a mirror, empty at first. Fetches with different filters cannot share one."""
        with self._lock:
            if purpose in self._mirrors:
                return self._mirrors[purpose]
            if self._outage:
                raise self._outage
            folder = Path(tempfile.mkdtemp(prefix="skillsync-git-"))
            try:
                self._mirrors[purpose] = Mirror(folder, self.url, self._settings, self._reporter)
            except BaseException:
                discard(folder)
                raise
            return self._mirrors[purpose]

    def complete_mirror(self) -> Mirror:
        """Return a full copy of every branch and tag, for a server that refuses to send less."""
        mirror = self.mirror("complete")
        if not self._is_complete:
            self.require(mirror, *_FETCH, REMOTE, *_BRANCHES_AND_TAGS)
            self._is_complete = True
        return mirror

    def attempt(self, mirror: Mirror, *args: str, stdin: bytes = b"") -> bool:
        """Make a request that a working server may refuse, and return False if it does.

        Any other failure is an outage, and raises.
        """
        return self._contact(mirror, args, stdin, may_be_refused=True) is not None

    def require(self, mirror: Mirror, *args: str, stdin: bytes = b"") -> bytes:
        """Make a request that every working server answers. A failure is an outage."""
        return self._contact(mirror, args, stdin, may_be_refused=False) or b""

    def _contact(
        self, mirror: Mirror, args: tuple[str, ...], stdin: bytes, *, may_be_refused: bool
    ) -> bytes | None:
        """Run git, following redirects and retrying passing failures. None means a refusal."""
        if self._outage:
            raise self._outage
        retries = Retries()
        try:
            while True:
                self._point_at_current_url(mirror)
                try:
                    return mirror.run_remote(*args, stdin=stdin)
                except GitFailed as error:
                    failure = mirror.failure()
                    if failure.is_refusal and may_be_refused:
                        return None
                    if not (
                        self._follow_redirect(mirror, failure.location)
                        or self._wait_to_retry(failure, retries)
                    ):
                        message, hint = f"cannot read {self.url}", self._hint(failure)
                        raise UnavailableError(message, details=error.details, hint=hint) from None
        except (UnavailableError, PolicyError) as error:
            self._outage = error
            raise

    def _wait_to_retry(self, failure: Failure, retries: Retries) -> bool:
        """If the failure may pass and tries are left, wait and return True."""
        if not (failure.status or failure.was_cut_off):
            return False
        pause = retries.next_pause(failure.status, parse_retry_after(failure.retry_after or "0"))
        if pause is None:
            return False
        if pause >= 1:
            why = f"HTTP {failure.status}" if failure.status else "the connection broke"
            self._reporter.note(f"waiting {pause:.0f} s to retry {self.url}: {why}")
        time.sleep(pause)
        return True

    def _hint(self, failure: Failure) -> str:
        if failure.status in PASSING_STATUSES:
            return f"the server keeps answering HTTP {failure.status}; try again later"
        if failure.was_cut_off:
            return "the connection keeps failing; check the network, or try again later"
        if self.credential_origin and origin_of(self.current_url) != self.credential_origin:
            target = without_secrets(self.current_url)
            return f"it redirects to {target}, where no credential follows; name that URL"
        return _unreadable_hint(self.url)

    def _point_at_current_url(self, mirror: Mirror) -> None:
        mirror.move_to(self._urls[-1])
        if self._bound_settings is not None:
            mirror.replace_settings(self._bound_settings, "a redirect to another host")

    def _follow_redirect(self, mirror: Mirror, location: str) -> bool:
        """If the last request was redirected, check the new URL, switch to it and return True.

        Git is not left to do this: it would send credentials along, and cannot be told which
        redirects to follow.
        """
        if not location or len(self._urls) > _MAX_REDIRECTS:
            return False
        old_url, settings = mirror.real_url(), mirror.users_settings()
        url = repository_at(location, old_url)
        values = http_values(settings, "followredirects", old_url)
        is_turned_off = bool(values) and values[-1].lower() in ("false", "no", "off", "0")
        if url is None or is_turned_off:
            return False
        if old_url.startswith("https:") and not url.startswith("https:"):
            raise UnavailableError(f"{self.url} redirected to plain HTTP")
        self.check_allowed(url)
        if not self.credential_origin:
            self._first_url, self.credential_origin = old_url, origin_of(old_url)
        if origin_of(url) == self.credential_origin.replace("http:", "https:"):
            self.credential_origin = origin_of(url)  # the same host, upgraded to HTTPS
        bound = bind_credentials(
            settings, self._settings.variables, self._first_url, self.credential_origin
        )
        can_bind = (mirror.version() or REPLACES_CONFIGURATION) >= REPLACES_CONFIGURATION
        if bound != settings and (can_bind or origin_of(url) != self.credential_origin):
            self._bound_settings = bound
        self._urls.append(url)
        return True


class History:
    """The remote's branches and tags, and the commits that they lead to. Fetches no files."""

    def __init__(self, connection: Connection) -> None:
        self.url = connection.url
        self._connection = connection
        self._tips: dict[str, str] = {}  # the commit of each listed ref, by its full name
        self._listed: tuple[str, ...] = ()  # the prefixes that the remote has been asked for
        self._mirror: Mirror | None = None
        self._ancestors: dict[tuple[str, ...], frozenset[str]] = {}
        self._times: dict[str, int] | None = None

    def expect(self, refs: Iterable[str]) -> None:
        """List all that these refs may mean in one request, so that `full_name` needs none."""
        names = []
        for ref in refs:
            names += _full_names(ref)
        self._list(names)

    def full_name(self, ref: str) -> str | None:
        """Return the advertised ref that a fetch of `ref` would take, if there is one."""
        names = _full_names(ref)
        self._list(names)
        return next((name for name in names if name in self._tips), None)

    def tip(self, full_name: str) -> str:
        return self._tips[full_name]

    def tags(self) -> dict[str, str]:
        """Return the commit of each tag, by its short name."""
        self._list([_TAGS])
        commits = {}
        for name, commit in self._tips.items():
            if name.startswith(_TAGS):
                commits[name.removeprefix(_TAGS)] = commit
        return commits

    def reaches(self, commit: str) -> bool:
        """Whether a branch or tag leads to the commit. Hosts also serve the commits of forks."""
        return commit in self._all_commits()

    def leads_to(self, full_name: str, commit: str) -> bool:
        """Whether the commit is the one that an advertised ref names, or an ancestor of it."""
        tip = self.tip(full_name)
        if tip == commit:
            return True
        if not self.reaches(tip):  # not a branch or tag, or it has moved meanwhile
            tip = f"refs/requested/{tip}"
            if (tip,) not in self._ancestors:
                refspec = f"+{full_name}:{tip}"
                self._connection.require(self._commits_mirror(), *_FETCH_COMMITS, REMOTE, refspec)
        return commit in self._commits_from(tip)

    def first_parents(self, commit: str) -> list[str]:
        """List a commit and its first-parent ancestors. A branch or tag must lead to it."""
        listing = self._commits_mirror().run("rev-list", "--first-parent", commit, "--")
        return listing.decode().split()

    def time_of(self, commit: str) -> str:
        """Return a commit's time. A branch or tag must lead to it."""
        if self._times is None:
            command = ("rev-list", "--timestamp", "--branches", "--tags", "--")
            words = self._commits_mirror().run(*command).decode().split()
            self._times = dict(zip(words[1::2], map(int, words[::2]), strict=True))
        return utc_time(self._times[commit])

    def commits_starting_with(self, prefix: str) -> list[str]:
        prefix = prefix.lower()
        if is_commit_id(prefix):
            return [prefix] if self.reaches(prefix) else []
        return [commit for commit in self._all_commits() if commit.startswith(prefix)]

    def find_commit(self, ref: str) -> str:
        """Expand a ref that is no advertised name to a full commit id, or raise."""
        if not may_be_commit_id(ref):
            raise self._no_such_name(ref)
        matches = self.commits_starting_with(ref)
        if len(matches) == 1:
            return matches[0]
        problem = "several commits that start with" if matches else "no commit"
        raise NotFoundError(f"{self.url} has {problem} {ref}")

    def _no_such_name(self, ref: str) -> NotFoundError:
        self._list(["refs/heads/", _TAGS])
        known = [name.split("/", 2)[2] for name in self._tips if name.count("/") > 1]
        if not known:
            return NotFoundError(f"{self.url} is empty")
        message = f"{self.url} has no branch or tag `{ref}`"
        return NotFoundError(message, hint=suggestion(ref, known))

    def _list(self, prefixes: Iterable[str]) -> None:
        """Learn the tips of the refs that start with any of the prefixes. None ever changes."""
        new = {prefix for prefix in prefixes if not prefix.startswith(self._listed)}
        if not new:
            return
        asked = tuple(sorted({HEAD, *new}))
        tips = {}
        for oid, name in _list_refs(self._connection, asked):
            tips[name.removesuffix("^{}")] = oid  # a tag's commit comes after the tag
        self._tips = tips | self._tips
        has_sent_all = not all(name.startswith(asked) for name in tips)  # an old server does
        self._listed = ("",) if has_sent_all else self._listed + asked

    def _all_commits(self) -> frozenset[str]:
        return self._commits_from("--branches", "--tags")

    def _commits_from(self, *starts: str) -> frozenset[str]:
        if starts not in self._ancestors:
            listing = self._commits_mirror().run("rev-list", *starts, "--")
            self._ancestors[starts] = frozenset(listing.decode().split())
        return self._ancestors[starts]

    def _commits_mirror(self) -> Mirror:
        if self._mirror is None:
            connection = self._connection
            mirror = connection.mirror("commits")
            if connection.attempt(mirror, *_FETCH_COMMITS, REMOTE, *_BRANCHES_AND_TAGS):
                self._mirror = mirror
            else:
                self._mirror = connection.complete_mirror()
        return self._mirror


class Remote:
    """Fetches as little of the remote's content as possible.

    It makes one shallow fetch of the commits without blobs, then one fetch of the needed blobs. A
    server that refuses any part of that gets a plain fetch instead.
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

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Read snapshots inside this. On exit it stops their git processes, so that none idles."""
        try:
            yield
        finally:
            for objects in self._objects.values():
                objects.close()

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
        wanted = sorted(set(oids) - self._blobs_fetched)
        if self._has_every_blob or not wanted:
            return
        mirror = self._connection.mirror("shallow")
        if not self._connection.attempt(mirror, *FETCH_LISTED, REMOTE, stdin=encode_lines(wanted)):
            mirror.borrow_objects(self._connection.complete_mirror())
            self._objects[mirror].close()  # a running git would not see the borrowed objects
            self._has_every_blob = True
        self._blobs_fetched.update(wanted)


def _full_names(ref: str) -> list[str]:
    """Return the refs that a name may mean, in the order in which git tries them."""
    if is_commit_id(ref):
        return []
    if range_in(ref):
        return [_TAGS]
    if ref in (HEAD, "@"):
        return [HEAD]
    names = (rule.format(ref) for rule in _NAME_RULES)
    return [name for name in names if name.startswith("refs/") and not _INVALID_NAME.search(name)]


def _list_refs(connection: Connection, prefixes: Iterable[str]) -> list[tuple[str, str]]:
    """Return the object id and name of at least the refs that start with the prefixes.

    `git ls-remote` cannot ask for HEAD or for one name: it downloads every ref, which on a big host
    includes all pull requests, and filters them itself. A fetch does send its prefixes. So this
    runs one whose last refspec excludes everything, and reads the reply from git's log.
    """
    mirror = connection.mirror("shallow")
    refspecs = [f"{prefix}*:refs/listed/x*" for prefix in prefixes]
    connection.require(mirror, *_FETCH, "--stdin", REMOTE, stdin=encode_lines([*refspecs, "^*"]))
    refs = mirror.listed_refs()
    if refs is None:
        listing = connection.require(mirror, "ls-remote", REMOTE).decode(errors="replace")
        refs = re.findall(r"(\w+)\t(.+)", listing)
    return refs


def _unreadable_hint(url: str) -> str:
    from skillsync.sources.git.arguments import read_page
    from skillsync.sources.git.sign_in import sign_in_hint

    page = read_page(url)
    if page and page.is_view:  # pasted into the manifest, which takes only a repository's URL
        return f"that reads as a page of {page.url}; `skillsync add` declares the skill of a page"
    return sign_in_hint(url)
