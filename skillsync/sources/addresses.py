"""Canonical forms of a source's URL, and the `allow-sources` patterns that match them. No I/O.

An address is `host/path`, whatever the protocol. For a source with no host, it is the lock's
string. A pattern also matches everything below it, and its `*` matches any text without `/` or `:`.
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
_URL_START = rf"((https?|git)://|ssh://{_USER}){_HOST}(:[0-9]+)?(?=/|$)|file://(?=/)"
_SCP_START = rf"{_USER}{_HOST}:"
_PLAIN_PATH = r"[\w.~+@=,:()! /-]*"
_ESCAPED_SEPARATOR = r"(?i)%(2e|2f|5c|25)"
_SEPARATOR = re.compile("([/:])")
_FOREIGN_SYNTAX = r"\A[!^]|\{[^{},]*,[^{}]*\}|\||, |,[\w-]+\.[a-z]+/|/\.\*\Z|\$\Z"
_MAX_PATTERN_LENGTH = 2000

# A compare page's URL goes into Markdown, so only repositories with plain names get one.
_REPOSITORY = (
    r"(?a)(?:(?:https|git)://|(?:ssh://)?git@)(?P<host>github\.com|gitlab\.[a-z0-9.-]+)"
    r"[:/](?P<path>\w[\w.-]*(?:/[\w-][\w.-]*)+)"
)
_DEFAULT_PORTS = {"https": ":443", "http": ":80", "ssh": ":22", "git": ":9418"}


class PatternSet:
    """Patterns to match. Those without `*` are kept in a set, so long lists of them are fast."""

    def __init__(self, patterns: Iterable[str]) -> None:
        self._all = set(patterns) - {""}
        self._wildcards = {pattern: _split(pattern) for pattern in self._all if "*" in pattern}

    def covering(self, address: str) -> Iterator[str]:
        """Yield each pattern that matches the address."""
        for slash in re.finditer("/", f"{address}/"[: _MAX_PATTERN_LENGTH + 1]):
            prefix = address[: slash.start()]
            if prefix in self._all:
                yield prefix
        parts = _SEPARATOR.split(address)
        for pattern, pieces in self._wildcards.items():
            if address and _starts_with(parts, pieces):
                yield pattern


_pattern_set = lru_cache(maxsize=16)(PatternSet)


@lru_cache(maxsize=256)  # many skills share a repository
def address_of(url: str) -> str:
    """Return a URL's address, or "" if git, curl or a server might read the URL differently."""
    start = re.match(_URL_START if "://" in url else _SCP_START, url)
    if start is None:
        return ""
    written = url[start.end() :]
    path = unquote(written) if "://" in url else written
    if re.search(_ESCAPED_SEPARATOR, written) or not re.fullmatch(_PLAIN_PATH, path):
        return ""
    for part in path.split("/"):
        if part and not part.strip(". "):  # such as `..`
            return ""
    return _canonical(url)


def parse_pattern(written: str, key: str = "allow-sources") -> str:
    """Check and normalise a pattern. A pasted URL is accepted too."""
    pattern = written.strip()
    if len(pattern) > _MAX_PATTERN_LENGTH:
        raise UsageError(f"`{key}` has a pattern of more than {_MAX_PATTERN_LENGTH:,} characters")
    if not pattern or not pattern.isprintable() or re.search(r"[#?]|://[^/:]*:[^/]*@", pattern):
        raise UsageError(
            f"`{key}` has a pattern that is empty, or holds `#`, `?` or a password",
            hint='name a host, an owner or a whole repository, as in "github.com/acme/*"',
        )
    refuse_foreign_syntax(pattern, key)
    if "://" in pattern or re.match(r"[\w.-]+@[^/]*:", pattern):
        if not pattern.startswith("git://"):
            pattern = pattern.removeprefix("git:")  # the prefix that the lock writes
        pattern = _canonical(pattern)
    elif pattern.startswith("path:"):
        pattern = pattern.replace("\\", "/").replace("path:./", "path:")
    elif not re.match(r"[a-z-]+:[^\d*]", pattern):
        pattern = _canonical(f"https://{pattern}")
    parts = pattern.split("/")
    while len(parts) > 1 and not parts[-1].strip("*"):
        parts.pop()
    return "/".join(parts)


def refuse_foreign_syntax(pattern: str, key: str) -> None:
    """Such a pattern would match nothing, while its author believes that it does."""
    if re.search(_FOREIGN_SYNTAX, pattern):
        raise UsageError(
            f"`{key}` has `{pattern}`, which is a negation, a list or a regular expression",
            hint="`*` is the only wildcard; write each address by itself, and `deny` what must go",
        )


def is_covered(address: str, patterns: Sequence[str]) -> bool:
    """Whether any pattern matches the address.

    `address` may itself be a pattern. Then the result is whether `patterns` allow all that it does.
    """
    return any(_pattern_set(tuple(patterns)).covering(address))


def repository_identity(url: str) -> str:
    """Return `host/path`, ignoring the protocol, user, case of the host, and `.git`."""
    scheme, has_scheme, rest = url.partition("://")
    if has_scheme:
        host, _, path = rest.partition("/")
        host, path = host.removesuffix(_DEFAULT_PORTS.get(scheme, "")), unquote(path)
    else:  # scp style: user@host:path
        host, _, path = url.partition(":")
    path = posixpath.normpath("/" + path.lstrip("/"))
    if scheme != "file":  # on disk, `kit` and `kit.git` can be two repositories
        path = path.removesuffix(".git").rstrip("/")
    host = host.rpartition("@")[2].lower()
    if host in ("github.com", "www.github.com"):  # GitHub ignores the case of paths
        return f"github.com{path.lower()}"
    return host + path


def compare_page(url: str, old: str, new: str) -> str | None:
    """Return the URL of the page that compares two commits, on GitHub or GitLab only."""
    repository = re.fullmatch(_REPOSITORY, url.removesuffix(".git"))
    has_a_port = re.search(r"://[^/]*:", url)
    if has_a_port or not (repository and is_commit_id(old) and is_commit_id(new)):
        return None
    route = "compare" if repository["host"] == "github.com" else "-/compare"
    return f"https://{repository['host']}/{repository['path']}/{route}/{old}...{new}"


def _canonical(url: str) -> str:
    prefix = "file:" if url.startswith("file:") else ""
    return prefix + repository_identity(url)


def _split(pattern: str) -> list[list[str]]:
    """Split a pattern into parts and separators, and each of those at its stars."""
    return [part.split("*") for part in _SEPARATOR.split(pattern)]


def _starts_with(parts: list[str], pattern: list[list[str]]) -> bool:
    """Whether a split address is at or below a split pattern."""
    is_same = len(parts) == len(pattern)
    is_below = len(parts) > len(pattern) and parts[len(pattern)] == "/"
    return (is_same or is_below) and all(map(_matches, parts, pattern))


def _matches(text: str, pieces: list[str]) -> bool:
    """Match one part against the pieces between a pattern's stars.

    Taking the first occurrence of each piece is always right, so there is no backtracking.
    """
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
