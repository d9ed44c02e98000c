"""Runs git against one remote repository, and deals with redirects, retries and outages."""

import tempfile
import threading
import time
from pathlib import Path

from skillsync.content.folder import discard
from skillsync.errors import PolicyError, SkillsyncError, UnavailableError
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
from skillsync.git.traces import Failure
from skillsync.net.retries import PASSING_STATUSES, Retries, parse_retry_after
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.git.spec import git_source
from skillsync.sources.source import Guard

FETCH = (
    *("-c", "fetch.negotiationAlgorithm=noop", "-c", "fetch.unpackLimit=1"),
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"),
    *("--no-recurse-submodules", "--no-write-commit-graph", "--no-prune"),
    "--update-shallow",  # the remote may itself be a shallow clone
)
BRANCHES_AND_TAGS = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
# Fetches the refs or objects that are listed on stdin, and no other blobs.
FETCH_LISTED = (*FETCH, "--filter=blob:none", "--stdin")

_MAX_REDIRECTS = 5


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
            self.require(mirror, *FETCH, REMOTE, *BRANCHES_AND_TAGS)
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


def _unreadable_hint(url: str) -> str:
    from skillsync.sources.git.arguments import read_page
    from skillsync.sources.git.sign_in import sign_in_hint

    page = read_page(url)
    if page and page.is_view:  # pasted into the manifest, which takes only a repository's URL
        return f"that reads as a page of {page.url}; `skillsync add` declares the skill of a page"
    return sign_in_hint(url)
