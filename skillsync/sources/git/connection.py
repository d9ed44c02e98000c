"""The throwaway mirrors of one remote, and the requests that fill them."""

import tempfile
import threading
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
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.arguments import read_page
from skillsync.sources.git.spec import HEAD, git_source, may_be_commit_id
from skillsync.sources.source import Guard, is_commit_id, utc_time

FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "-c", "fetch.unpackLimit=1"),
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"),
    *("--no-recurse-submodules", "--no-write-commit-graph", "--no-prune"),
    "--update-shallow",  # the remote may itself be a shallow clone
)
BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")

_MOST_REDIRECTS = 5


class Connection:
    """One thread at a time, except for `close`. After an outage, it asks nothing more.

    Here and in its users, nothing is a `cached_property`: before Python 3.12 that takes one lock
    for all instances, so remotes would wait for one another.
    """

    def __init__(self, url: str, settings: Settings, reporter: Reporter, guard: Guard) -> None:
        self.url = url
        self._settings = settings
        self._reporter = reporter
        self._guard = guard
        self._source = git_source(url)
        self._urls = [url]  # and those that it has redirected to
        # Once it has redirected: what git asked for at first, and where its credentials may go.
        self._first_url = self._home = ""
        self._bound: list[Setting] | None = None  # the settings that keep them there
        self._lock = threading.Lock()
        self._mirrors: dict[str, Mirror] = {}
        self._is_complete = False
        self._outage: SkillsyncError | None = None

    @property
    def current_url(self) -> str:
        """After the redirects so far."""
        return self._urls[-1]

    def first_url(self) -> str:
        """What git asked for, after the user's `insteadOf` rules and before any redirect."""
        return self._first_url or self.mirror("shallow").real_url()

    @property
    def home(self) -> str:
        """Once it has redirected, the origin that may have the credentials of `first_url`."""
        return self._home

    def check_allowed(self, url: str) -> None:
        """Raise unless this repository may send us on to there."""
        self._guard.check(self._source, without_secrets(url))

    def close(self) -> None:
        with self._lock:
            self._outage = UnavailableError("git was interrupted")
        for mirror in self._mirrors.values():
            mirror.stop()
            discard(mirror.cwd)

    def mirror(self, purpose: str) -> Mirror:
        """Empty at first. Fetches with different filters cannot share one."""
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
        """All of every branch and tag, for a server that refuses to send less."""
        mirror = self.mirror("complete")
        if not self._is_complete:
            self.require(mirror, *FETCH, REMOTE, *BRANCHES_AND_TAGS)
            self._is_complete = True
        return mirror

    def attempt(self, mirror: Mirror, *args: str, stdin: bytes = b"") -> bool:
        """For a request that a sound server may refuse."""
        try:
            self._contact(mirror, args, stdin)
        except GitFailed:
            return False
        return True

    def require(self, mirror: Mirror, *args: str) -> bytes:
        """For a request that every sound server answers."""
        try:
            return self._contact(mirror, args, b"")
        except GitFailed as failure:
            message, hint = f"cannot read {self.url}", _how_to_reach(self.url)
            if self._home and origin_of(self._urls[-1]) != self._home:
                there = without_secrets(self._urls[-1])
                hint = f"it redirects to {there}, where no credential follows; name that URL"
            self._outage = UnavailableError(message, details=failure.details, hint=hint)
            raise self._outage from None

    def _contact(self, mirror: Mirror, args: tuple[str, ...], stdin: bytes) -> bytes:
        if self._outage:
            raise self._outage
        try:
            while True:
                self._aim(mirror)
                try:
                    return mirror.contact(*args, stdin=stdin)
                except GitFailed:
                    if not self._follow_redirect(mirror):
                        raise
        except (UnavailableError, PolicyError) as error:
            self._outage = error
            raise

    def _aim(self, mirror: Mirror) -> None:
        mirror.move_to(self._urls[-1])
        if self._bound is not None:
            mirror.replace_settings(self._bound, "a redirect to another host")

    def _follow_redirect(self, mirror: Mirror) -> bool:
        """Git would take credentials along, and cannot be told which places to follow to."""
        location = mirror.location()
        if not location or len(self._urls) > _MOST_REDIRECTS:
            return False
        here, settings = mirror.real_url(), mirror.users_settings()
        url = repository_at(location, here)
        wishes = http_values(settings, "followredirects", here)
        if url is None or (wishes and wishes[-1].lower() in ("false", "no", "off", "0")):
            return False
        if here.startswith("https:") and not url.startswith("https:"):
            raise UnavailableError(f"{self.url} redirected to plain HTTP")
        self.check_allowed(url)
        if not self._home:
            self._first_url, self._home = here, origin_of(here)
        if origin_of(url) == self._home.replace("http:", "https:"):  # the same host, more safely
            self._home = origin_of(url)
        bound = bind_credentials(settings, self._settings.variables, self._first_url, self._home)
        can_bind = (mirror.version() or REPLACES_CONFIGURATION) >= REPLACES_CONFIGURATION
        if bound != settings and (can_bind or origin_of(url) != self._home):
            self._bound = bound
        self._urls.append(url)
        return True


def _how_to_reach(url: str) -> str:
    page = read_page(url)
    if page and page.is_a_view:  # pasted into the manifest, which takes only a repository's URL
        return f"that reads as a page of {page.url}; `skillsync add` declares the skill of a page"
    return "check the URL; a private repository needs a git credential helper or an SSH key"


# JOINED sources.git.history:
# A remote's branches and tags, and the commits that they lead to. No content is fetched.

# Without a depth, a filtered fetch from a shallow remote asks for its boundary lazily, for ever.
_FETCH_COMMITS = (*FETCH, "--filter=tree:0", "--depth=2147483647")
# As in gitrevisions(7).
_NAME_RULES = (
    "{}",
    "refs/{}",
    "refs/tags/{}",
    "refs/heads/{}",
    "refs/remotes/{}",
    "refs/remotes/{}/HEAD",
)


class History:
    def __init__(self, connection: Connection) -> None:
        self.url = connection.url
        self._connection = connection
        self._advertised: dict[str, str] | None = None
        self._mirror: Mirror | None = None
        self._ancestors: dict[tuple[str, ...], frozenset[str]] = {}
        self._times: dict[str, int] | None = None

    def full_name(self, ref: str) -> str | None:
        """The advertised ref that a fetch of `ref` would take."""
        advertised = self._refs()
        if is_commit_id(ref):
            return None
        name = HEAD if ref == "@" else ref
        candidates = (rule.format(name) for rule in _NAME_RULES)
        return next((full_name for full_name in candidates if full_name in advertised), None)

    def tip(self, full_name: str) -> str:
        advertised = self._refs()
        return advertised.get(f"{full_name}^{{}}", advertised[full_name])

    def tags(self) -> dict[str, str]:
        """Each tag's short name and its commit."""
        names = (x for x in self._refs() if x.startswith("refs/tags/") and "^" not in x)
        return {name.removeprefix("refs/tags/"): self.tip(name) for name in names}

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
                spec = f"+{full_name}:{tip}"
                self._connection.require(self._commits_mirror(), *_FETCH_COMMITS, REMOTE, spec)
        return commit in self._commits_from(tip)

    def first_parents(self, commit: str) -> list[str]:
        """From a commit that a branch or tag leads to, that one first."""
        listing = self._commits_mirror().run("rev-list", "--first-parent", commit, "--")
        return listing.decode().split()

    def time_of(self, commit: str) -> str:
        """For a commit that a branch or tag leads to."""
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
        """For a ref that is no advertised name."""
        if not may_be_commit_id(ref):
            raise self._no_such_name(ref)
        matches = self.commits_starting_with(ref)
        if len(matches) == 1:
            return matches[0]
        problem = "several commits that start with" if matches else "no commit"
        raise NotFoundError(f"{self.url} has {problem} {ref}")

    def _no_such_name(self, ref: str) -> NotFoundError:
        full_names = (name for name in self._refs() if name.count("/") > 1 and "^" not in name)
        known = [name.split("/", 2)[2] for name in full_names]
        if not known:
            return NotFoundError(f"{self.url} is empty")
        message = f"{self.url} has no branch or tag `{ref}`"
        return NotFoundError(message, hint=suggestion(ref, known))

    def _refs(self) -> dict[str, str]:
        """Every advertised ref and its object; a tag's commit is under `name^{}`."""
        if self._advertised is None:
            mirror = self._connection.mirror("shallow")
            listing = self._connection.require(mirror, "ls-remote", REMOTE)
            rows = (line.partition("\t") for line in listing.decode(errors="replace").split("\n"))
            self._advertised = {name: oid for oid, _, name in rows if name}
        return self._advertised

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
            if connection.attempt(mirror, *_FETCH_COMMITS, REMOTE, *BRANCHES_AND_TAGS):
                self._mirror = mirror
            else:
                self._mirror = connection.complete_mirror()
        return self._mirror
