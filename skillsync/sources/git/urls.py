"""What a repository's URL tells: which repository it is, and where its web pages are."""

import posixpath
import re
from urllib.parse import unquote

from skillsync.sources.git.refs import is_commit_id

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
