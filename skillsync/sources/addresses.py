"""The address of a source, and the patterns of `allow-sources` that match it. Pure.

An address is `host/path`, whatever the protocol, or for a source with no host the lock's string.
A pattern covers all that lies below it. Its `*` stands for any text without a `/` or `:`.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from skillsync.errors import UsageError
from skillsync.sources.git.urls import repository_identity

_HOST = r"([A-Za-z0-9][A-Za-z0-9._-]*|\[[0-9A-Fa-f:]+\])"
_USER = r"([A-Za-z0-9][A-Za-z0-9._-]*@)?"
_START = rf"((https?|git)://|ssh://{_USER}){_HOST}(:[0-9]+)?(?=/|$)|file://(?=/)"
_SCP_START = rf"{_USER}{_HOST}:"
_PLAIN_PATH = r"[\w.~+@=,:()! /-]*"
_ESCAPED_SEPARATOR = r"(?i)%(2e|2f|5c|25)"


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


def parse_pattern(written: str) -> str:
    """A URL as it is pasted will do."""
    pattern = written.strip()
    if not pattern or not pattern.isprintable() or re.search(r"[#?]|://[^/]*:[^/]*@", pattern):
        raise UsageError(
            "`allow-sources` has a pattern that is empty, or holds `#`, `?` or a password",
            hint='name a host, an owner or a whole repository, as in "github.com/acme/*"',
        )
    if "://" in pattern or re.match(r"[\w.-]+@[^/]*:", pattern):
        pattern = _canonical(pattern.removeprefix("git:") if pattern[3:6] != "://" else pattern)
    elif pattern.startswith("path:"):
        pattern = pattern.replace("\\", "/").replace("path:./", "path:")
    elif not re.match(r"[a-z-]+:[^\d*]", pattern):
        pattern = _canonical(f"https://{pattern}")
    return re.sub(r"(/\**)+$", "", pattern)


def is_covered(address: str, patterns: Sequence[str]) -> bool:
    """Also for a pattern in place of the address: whether it allows nothing that they do not."""
    return bool(address and patterns) and _matcher(tuple(patterns)).match(address) is not None


def _canonical(url: str) -> str:
    prefix = "file:" if url.startswith("file:") else ""
    return prefix + repository_identity(url)


@lru_cache(maxsize=16)
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    each = ("[^/:]*".join(map(re.escape, re.split(r"\*+", pattern))) for pattern in patterns)
    return re.compile(f"({'|'.join(each)})(/|$)")
