"""A remote's branches and tags, and the commits that they lead to. No content is fetched."""

from skillsync.errors import NotFoundError, suggestion
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.sources.git.connection import BRANCHES_AND_TAGS, FETCH, Connection
from skillsync.sources.git.refs import HEAD, is_commit_id, may_be_commit_id
from skillsync.sources.values import utc_time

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
