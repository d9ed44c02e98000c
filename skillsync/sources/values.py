"""The smallest things that sources speak of, and checks that every kind shares."""

import posixpath
import re
from typing import NamedTuple

from skillsync.errors import ContentError, UsageError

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


def refuse_credentials(url: str) -> None:
    # Each form of the pattern needs one of the two characters, and most runs never compile it.
    if ("@" in url or "?" in url) and re.search(_CREDENTIALS, url):
        raise UsageError(
            "the URL holds a user name, password or token, which must not be committed",
            hint="give the bare URL, and sign in through a git credential helper or an SSH key",
        )


def clean_path(path: str) -> str:
    if not path or re.search("[\x00-\x1f\x7f]", path):
        raise UsageError(f"`{path}` is not a path")
    return posixpath.normpath(path.replace("\\", "/"))


def check_exact(requested: str, version: Version) -> None:
    """For a request that names one revision."""
    if requested != version.revision:
        raise ContentError("`revision` is not the one in `requested`", code="false-field")
