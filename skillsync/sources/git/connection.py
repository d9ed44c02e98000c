"""The throwaway mirrors of one remote, and the requests that fill them."""

import tempfile
import threading
from pathlib import Path

from skillsync.content.folder import discard
from skillsync.errors import PolicyError, SkillsyncError, UnavailableError
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.process import GitFailed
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
        self._lock = threading.Lock()
        self._mirrors: dict[str, Mirror] = {}
        self._is_complete = False
        self._outage: SkillsyncError | None = None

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
            if self._guard.restricts(self._source):
                self._mirrors[purpose].stop_at_redirects()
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
            self._outage = UnavailableError(message, details=failure.details, hint=hint)
            raise self._outage from None

    def _contact(self, mirror: Mirror, args: tuple[str, ...], stdin: bytes) -> bytes:
        if self._outage:
            raise self._outage
        try:
            while True:
                mirror.move_to(self._urls[-1])
                try:
                    return mirror.contact(*args, stdin=stdin)
                except GitFailed:
                    if not self._follow_redirect(mirror):
                        raise
        except (UnavailableError, PolicyError) as error:
            self._outage = error
            raise

    def _follow_redirect(self, mirror: Mirror) -> bool:
        """Under a policy git follows none by itself."""
        url = mirror.redirected_to()
        if url is None or len(self._urls) > _MOST_REDIRECTS:
            return False
        if self._urls[-1].startswith("https:") and not url.startswith("https:"):
            raise UnavailableError(f"{self.url} redirected to plain HTTP")
        self._guard.check(self._source, url)
        self._urls.append(url)
        return True


def _how_to_reach(url: str) -> str:
    page = read_page(url)
    if page and page.is_a_view:  # pasted into the manifest, which takes only a repository's URL
        return f"that reads as a page of {page.url}; `skillsync add` declares the skill of a page"
    return "check the URL; a private repository needs a git credential helper or an SSH key"
