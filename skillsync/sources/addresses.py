"""The address of a source, and the patterns of `allow-sources` that match it. Pure.

An address is `host/path`, whatever the protocol, or for a source with no host the lock's string.
A pattern covers all that lies below it. Its `*` stands for any text without a `/` or `:`.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import unquote

from skillsync.errors import UsageError
from skillsync.sources.source import is_commit_id

_HOST = r"([A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:]+\])"
_USER = r"([A-Za-z0-9][A-Za-z0-9._-]*@)?"
_START = rf"((https?|git)://|ssh://{_USER}){_HOST}(:[0-9]+)?(?=/|$)|file://(?=/)"
_SCP_START = rf"{_USER}{_HOST}:"
_PLAIN_PATH = r"[\w.~+@=,:()! /-]*"
_ESCAPED_SEPARATOR = r"(?i)%(2e|2f|5c|25)"
_SEPARATOR = re.compile("([/:])")
_LONGEST_PATTERN = 2000


@lru_cache(maxsize=256)  # many skills share a repository
def address_of(url: str) -> str:
    """Nothing for a URL that git, curl or a server could take for another place than we do."""
    start = re.match(_START if "://" in url else _SCP_START, url)
    if start is None:
        return ""
    written = url[start.end() :]
    path = unquote(written) if "://" in url else written
    if re.search(_ESCAPED_SEPARATOR, written) or not re.fullmatch(_PLAIN_PATH, path):
        return ""
    if any(part and not part.strip(". ") for part in path.split("/")):
        return ""
    return _canonical(url)


def parse_pattern(written: str, key: str = "allow-sources") -> str:
    """A URL as it is pasted will do."""
    pattern = written.strip()
    if len(pattern) > _LONGEST_PATTERN:
        raise UsageError(f"`{key}` has a pattern of more than {_LONGEST_PATTERN:,} characters")
    if not pattern or not pattern.isprintable() or re.search(r"[#?]|://[^/:]*:[^/]*@", pattern):
        raise UsageError(
            f"`{key}` has a pattern that is empty, or holds `#`, `?` or a password",
            hint='name a host, an owner or a whole repository, as in "github.com/acme/*"',
        )
    if "://" in pattern or re.match(r"[\w.-]+@[^/]*:", pattern):
        pattern = _canonical(pattern.removeprefix("git:") if pattern[3:6] != "://" else pattern)
    elif pattern.startswith("path:"):
        pattern = pattern.replace("\\", "/").replace("path:./", "path:")
    elif not re.match(r"[a-z-]+:[^\d*]", pattern):
        pattern = _canonical(f"https://{pattern}")
    parts = pattern.split("/")
    while len(parts) > 1 and not parts[-1].strip("*"):
        parts.pop()
    return "/".join(parts)


def is_covered(address: str, patterns: Sequence[str]) -> bool:
    """Also for a pattern in place of the address: whether it allows nothing that they do not."""
    return any(_pattern_set(tuple(patterns)).covering(address))


class PatternSet:
    """A pattern with no star is looked up, so a long list of those costs nothing."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._all = set(patterns) - {""}
        self._starred = {pattern: _split(pattern) for pattern in self._all if "*" in pattern}

    def covering(self, address: str) -> Iterator[str]:
        for slash in re.finditer("/", f"{address}/"[: _LONGEST_PATTERN + 1]):
            if (start := address[: slash.start()]) in self._all:
                yield start
        parts = _SEPARATOR.split(address)
        for pattern, pieces in self._starred.items():
            if address and _starts_with(parts, pieces):
                yield pattern


_pattern_set = lru_cache(maxsize=16)(PatternSet)


def _canonical(url: str) -> str:
    prefix = "file:" if url.startswith("file:") else ""
    return prefix + repository_identity(url)


def _split(pattern: str) -> list[list[str]]:
    """Each part and separator, as the texts around its stars."""
    return [part.split("*") for part in _SEPARATOR.split(pattern)]


def _starts_with(parts: list[str], pattern: list[list[str]]) -> bool:
    is_whole = len(parts) == len(pattern)
    is_below = len(parts) > len(pattern) and parts[len(pattern)] == "/"
    return (is_whole or is_below) and all(map(_matches, parts, pattern))


def _matches(text: str, pieces: list[str]) -> bool:
    """Taking the first place where each piece fits never needs a step back."""
    if len(pieces) == 1:
        return text == pieces[0]
    first, *middle, last = pieces
    start, end = len(first), len(text) - len(last)
    if start > end or not (text.startswith(first) and text.endswith(last)):
        return False
    for piece in middle:
        found = text.find(piece, start, end)
        if found < 0:
            return False
        start = found + len(piece)
    return True


# JOINED sources.git.urls:
# What a repository's URL tells: which repository it is, and where its web pages are.

# A page's address goes into Markdown, so only plain names make one.
_REPOSITORY = re.compile(
    r"(?:(?:https|git)://|(?:ssh://)?git@)(?P<host>github\.com|gitlab\.[a-z0-9.-]+)"
    r"[:/](?P<path>\w[\w.-]*(?:/[\w-][\w.-]*)+)",
    re.ASCII,
)
_USUAL_PORTS = {"https": ":443", "http": ":80", "ssh": ":22", "git": ":9418"}


def repository_identity(url: str) -> str:
    """`host/path`, whatever the protocol, user, case of the host, or `.git`."""
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme:
        host, _, path = rest.partition("/")
        host, path = host.removesuffix(_USUAL_PORTS.get(scheme, "")), unquote(path)
    else:  # as for scp
        host, _, path = url.partition(":")
    path = posixpath.normpath("/" + path.lstrip("/"))
    if scheme != "file":  # on disk, `kit` and `kit.git` can be two repositories
        path = path.removesuffix(".git").rstrip("/")
    host = host.rpartition("@")[2].lower()
    if host in ("github.com", "www.github.com"):  # it ignores case
        return f"github.com{path.lower()}"
    return host + path


def compare_page(url: str, old: str, new: str) -> str | None:
    """The page that shows what happened between two commits, where the host is known."""
    repository = _REPOSITORY.fullmatch(url.removesuffix(".git"))
    has_a_port = re.search(r"://[^/]*:", url)
    if has_a_port or not (repository and is_commit_id(old) and is_commit_id(new)):
        return None
    route = "compare" if repository["host"] == "github.com" else "-/compare"
    return f"https://{repository['host']}/{repository['path']}/{route}/{old}...{new}"
