"""The smallest things that sources speak of, and checks that every kind shares."""

import posixpath
import re
import time
from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from skillsync.content.limits import MIB
from skillsync.errors import ContentError, UsageError

Found: TypeAlias = Iterator[tuple[str, bytes | list[str]]]  # a file's bytes, or a folder's names

LARGEST_BROWSED = 16 * MIB
MOST_PATHS_SEARCHED = 1_000_000

_CREDENTIALS = (
    r"(?i:https?)://[^/]*@|://[^/]*:[^/]*@|://[^/@]*:(?!\d+/)[^@]+@|^[^/@:]+:[^/@]+@|://.*\?"
)


class Version(NamedTuple):
    """One state of a skill at its source. What the source has not said is empty."""

    revision: str = ""
    published: str = ""
    archive: str = ""  # the digest of the download
    name: str = ""  # the branch or tag that it was found under
    is_sealed: bool = False  # listed by a hash that fixes its content and its history
    tag: str = ""  # the release that a range chose


def utc_time(seconds: float) -> str:
    """As in `Version.published`. Such times sort as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(0, min(seconds, 2**32))))


def refuse_credentials(url: str) -> None:
    # Each form of the pattern needs one of the two characters, and most runs never compile it.
    if ("@" in url or "?" in url) and re.search(_CREDENTIALS, url):
        raise UsageError(
            "the URL holds a user name, password or token, which must not be committed",
            hint="give the bare URL, and sign in through a git credential helper or an SSH key",
        )


def clean_path(path: str) -> str:
    if not path:
        raise UsageError("`` is not a path")
    if re.search("[\x00-\x1f\x7f]", path):
        raise UsageError(f"`{path}` is not a path: it has a control character")
    if not path.isascii() and re.search("[\ud800-\udfff]", path):
        raise UsageError(f"`{path}` is not a path: it is not UTF-8")
    return posixpath.normpath(path.replace("\\", "/"))


def check_exact(requested: str, version: Version) -> None:
    """For a request that names one revision."""
    if requested != version.revision:
        raise ContentError("`revision` is not the one in `requested`", code="false-field")


def path_from(folder: str, path: str) -> str | None:
    """For two clean paths: the way from the first to the second, if that lies at or below it."""
    if path == folder:
        return "."
    if folder != "." and not path.startswith(f"{folder}/"):
        return None
    rest = path if folder == "." else path[len(folder) + 1 :]
    return None if rest.partition("/")[0] == ".." else rest
