"""The throwaway mirrors of one remote, and the requests that fill them."""

import tempfile
import threading
from pathlib import Path

from skillsync.content.folder import discard
from skillsync.errors import PolicyError, SkillsyncError, UnavailableError
from skillsync.git.credentials import Setting, bind_credentials, http_values
from skillsync.git.mirror import REMOTE, REPLACES_CONFIGURATION, Mirror
from skillsync.git.origins import origin_of, without_secrets
from skillsync.git.process import GitFailed
from skillsync.git.redirects import repository_at
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.pages import read_page
from skillsync.sources.git.spec import git_source
from skillsync.sources.guard import Guard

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
