"""A remote repository's branches and tags, and the commits that they lead to."""

import re
from collections.abc import Iterable

from skillsync.errors import NotFoundError, suggestion
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import encode_lines
from skillsync.git.traces import RefList
from skillsync.sources.git.connection import BRANCHES_AND_TAGS, FETCH, Connection
from skillsync.sources.git.spec import HEAD, is_branch_or_tag, may_be_commit_id, range_in
from skillsync.sources.source import is_commit_id, utc_time

# Without a depth, a filtered fetch from a shallow remote keeps asking for its boundary commits.
_FETCH_COMMITS = (*FETCH, "--filter=tree:0", "--depth=2147483647")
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


class History:
    """Asks only for the refs that are needed, each once in a run. Fetches no trees or files."""

    def __init__(self, connection: Connection) -> None:
        self.url = connection.url
        self._connection = connection
        self._tips: dict[str, str] = {}  # the commit of each listed ref, by its full name
        self._listed: tuple[str, ...] = ()  # the prefixes that the remote has been asked for
        self._mirror: Mirror | None = None
        self._ancestors: dict[tuple[str, ...], frozenset[str]] = {}
        self._recent: dict[str, frozenset[str]] = {}  # some ancestors of a branch's or tag's tip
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

    def learn_ancestors(self, commit: str, mirror: Mirror) -> None:
        """Note the ancestors that another fetch has brought, to spare a fetch of all commits."""
        if any(tip == commit and is_branch_or_tag(name) for name, tip in self._tips.items()):
            self._recent[commit] = frozenset(mirror.run("rev-list", commit, "--").decode().split())

    def reaches(self, commit: str) -> bool:
        """Whether a branch or tag leads to the commit. Hosts also serve the commits of forks."""
        is_recent = any(commit in ancestors for ancestors in self._recent.values())
        return is_recent or commit in self._all_commits()

    def leads_to(self, full_name: str, commit: str) -> bool:
        """Whether the commit is the one that an advertised ref names, or an ancestor of it."""
        tip = self.tip(full_name)
        if tip == commit or commit in self._recent.get(tip, ()):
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
        """Learn the tips of the refs that start with any of the prefixes. Known tips stay."""
        new = {prefix for prefix in prefixes if not prefix.startswith(self._listed)}
        if not new:
            return
        asked = tuple(sorted({HEAD, *new}))
        listed = _list_refs(self._connection, asked)
        self._tips = listed.tips | self._tips
        self._listed = ("",) if listed.is_complete else self._listed + asked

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


def _list_refs(connection: Connection, prefixes: Iterable[str]) -> RefList:
    """List at least the refs that start with the prefixes.

    `git ls-remote` cannot ask for HEAD or for one name: it downloads every ref, which on a big host
    includes all pull requests, and filters them itself. A fetch does send its prefixes. So this
    runs one whose last refspec excludes everything, and reads the reply from git's log.
    """
    mirror = connection.mirror("shallow")
    refspecs = [f"{prefix}*:refs/listed/x*" for prefix in prefixes]
    fetch = (*FETCH, "--dry-run", "--stdin", REMOTE)
    connection.require(mirror, *fetch, stdin=encode_lines([*refspecs, "^*"]))
    if listed := mirror.listed_refs():
        return listed
    listing = connection.require(mirror, "ls-remote", REMOTE).decode(errors="replace")
    tips = {name.removesuffix("^{}"): oid for oid, name in re.findall(r"(\w+)\t(.+)", listing)}
    return RefList(tips, is_complete=True)
