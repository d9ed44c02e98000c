"""A folder of a git repository."""

import os
import re
import sys
from functools import lru_cache
from pathlib import Path
from typing import Final
from urllib.parse import unquote

from skillsync.content.folder import is_link, walk
from skillsync.errors import ContentError, UsageError
from skillsync.sources.addresses import compare_page, repository_identity
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import (
    RANGE,
    Fields,
    Pin,
    Source,
    Version,
    check_exact,
    clean_path,
    is_commit_id,
    path_from,
    refuse_credentials,
    without_defaults,
)

# JOINED sources.git.refs:
# What can be told of a branch, tag or commit id from its spelling.

HEAD = "HEAD"

_BAD_REF = re.compile(r"^[-+/]|[\s~^:?*\[\\]|\.\.|@\{|/$|//")


def is_ref(text: str) -> bool:
    return bool(text) and text.isprintable() and not _BAD_REF.search(text)


def check_ref(ref: str) -> str:
    if not is_ref(ref):
        raise UsageError(f"`{ref}` is not a branch, tag or commit id")
    return ref


def range_in(requested: str) -> str | None:
    return requested.removeprefix(RANGE) if requested.startswith(RANGE) else None


def is_branch_or_tag(full_name: str) -> bool:
    return full_name == HEAD or full_name.startswith(("refs/heads/", "refs/tags/"))


def may_be_commit_id(ref: str) -> bool:
    """Whether git would try this as a commit id, whole or abbreviated."""
    return re.fullmatch(r"[0-9a-fA-F]{4,40}", ref) is not None


def names_another_commit(ref: str, commit: str) -> bool:
    """If it is read as an id. Only the repository can say whether it is a name instead."""
    return may_be_commit_id(ref) and not commit.startswith(ref.lower())


# JOINED sources.git.local:
# Which folder git reads for a `file://` URL.

_POINTERS = (".git", "alternates", "commondir")


def folder_of(url: str) -> Path:
    """Git decodes the URL before it looks for the path. Only on Windows does a host count."""
    rest = unquote(url.removeprefix("file://"), errors="surrogateescape").partition("\0")[0]
    if sys.platform != "win32":
        return Path("/", rest.partition("/")[2])
    if re.match("/?[A-Za-z]:", rest):
        return Path(rest.removeprefix("/"))
    return Path(rest if rest.startswith("/") else f"//{rest}")


def is_self_contained(folder: Path) -> bool:
    """A commit can bring a bare repository, and point it at the objects of any other."""
    if os.path.lexists(folder / ".git"):  # which no commit can bring
        return True
    if not folder.is_dir() or os.path.lexists(f"{folder}.git"):  # git tries that name too
        return False
    for parent, folders, files in walk(folder):
        if any(name.lower() in _POINTERS or is_link(parent / name) for name in folders + files):
            return False
    return True


_GITHUB_SHORTHAND = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+", re.ASCII)
_GIT_URL = re.compile(
    r"(https?|git)://[\w\[][^\s#]*|ssh://(\w[\w.-]*@)?[\w\[][^\s#@]*|file://[^#]+"
    r"|(\w[\w.-]*@)?\w[\w.-]+:(?!//)[^\s#:@-][^\s#@]*"  # as for scp
)


class GitSource(Source):
    kind = "git"
    has_history = True
    is_a_folder = True

    def __init__(self, url: str, path: str) -> None:
        self.url: Final = url
        self.path: Final = path  # "." for the repository's root

    def __str__(self) -> str:
        return f"git:{self.url}#{self.path}"

    @property
    def identity(self) -> str:

        return f"git:{repository_identity(self.url)}#{self.path}"

    @property
    def address(self) -> str:
        from skillsync.sources.addresses import address_of

        return address_of(self.url)

    @property
    def origin(self) -> str:
        return self.url

    @property
    def label(self) -> str:
        return self.url if self.path == "." else self.path

    @property
    def collection_name(self) -> str:
        """The repository's name; its owner's for the many that are called `skills`."""
        *_, owner, name = re.split("[/:]", self.url.removesuffix(".git"))
        return owner if name == "skills" else name

    @property
    def surroundings(self) -> Source:
        return GitSource(self.url, ".")

    @property
    def is_on_the_network(self) -> bool:
        return not self.url.startswith("file:")

    def location(self, root: Path) -> Path | None:
        if self.is_on_the_network:
            return None

        return folder_of(self.url)

    def may_read_elsewhere(self, root: Path) -> bool:

        folder = self.location(root)
        return folder is not None and not is_self_contained(folder)

    def is_respelt_as(self, other: Source) -> bool:
        if not isinstance(other, GitSource) or other.url == self.url:
            return False
        protocols = {url.rpartition("://")[0] or "ssh" for url in (self.url, other.url)}
        return len(protocols) == 1 and other.identity == self.identity

    def path_to(self, other: Source) -> str | None:
        if isinstance(other, GitSource) and other.url == self.url:
            return path_from(self.path, other.path)
        return None

    def below(self, path: str) -> Source:
        return git_source(self.url, f"{self.path}/{path}")

    def declare(self, name: str, requested: str, registries: Registries) -> Fields:
        range = range_in(requested)
        request = {"ref": requested} if range is None else {"version": range}
        return without_defaults({"git": self.url, "path": self.path, **request}, ref=HEAD)

    def declare_collection(self, requested: str, registries: Registries) -> Fields:
        return without_defaults(self.declare("", requested, registries), path=".")

    def check_pin(self, requested: str, version: Version) -> None:
        if not is_commit_id(version.revision) or version.archive:
            raise UsageError("a git source is pinned by a full commit id, and by no archive")
        if (range := range_in(requested)) is not None:
            from skillsync.sources.git.releases import is_in_range, range_request

            range_request(range)
            if not is_in_range(version.tag, range):
                raise ContentError("`tag` is not in the requested range", code="false-field")
        elif version.tag:
            raise UsageError("only a range of versions has a `tag`")
        elif is_commit_id(check_ref(requested or HEAD)):
            check_exact(requested, version)

    def exact_version(self, requested: str) -> Version | None:
        return Version(requested) if is_commit_id(requested) else None

    def find_contradiction(self, requested: str, version: Version) -> ContentError | None:
        # `20260101` and `deadbeef` are as likely to be tags. A fetch asks about those.
        reads_as_an_id = len(requested) >= 7 and not (requested.isdigit() or requested.isalpha())
        if reads_as_an_id and names_another_commit(requested, version.revision):
            return misleading_ref(requested, version.revision)
        return None

    def short_revision(self, revision: str) -> str:
        return revision[:12]

    def package_url(self, revision: str) -> str | None:
        from urllib.parse import quote

        repository = re.fullmatch(r"github\.com/([\w.-]+/[\w.-]+)", self.address, re.ASCII)
        folder = "" if self.path == "." else f"#{quote(self.path)}"
        return f"pkg:github/{repository[1]}@{revision}{folder}" if repository else None

    def compare_page(self, old: Pin, new: Version) -> str | None:

        if not isinstance(old.source, GitSource) or old.source.url != self.url:
            return None
        return compare_page(self.url, old.version.revision, new.revision)


def git_source(url: str, path: str = ".") -> GitSource:
    url = _full_url(url)
    clean = clean_path(path.lstrip("/") or ".")
    if clean.partition("/")[0] == "..":
        raise UsageError(f"the path `{path}` leaves the repository")
    return GitSource(url, clean)


@lru_cache(maxsize=256)  # many skills share a repository
def _full_url(url: str) -> str:
    refuse_credentials(url)
    if is_github_shorthand(url):
        url = f"https://github.com/{url}"
    if not (_GIT_URL.fullmatch(url) and url.isprintable()):
        raise UsageError(
            f"`{url}` is not a git URL",
            hint="use https://, ssh://, git://, file://, user@host:path or owner/repo",
        )
    return url.rstrip("/")


def is_github_shorthand(text: str) -> bool:
    return _GITHUB_SHORTHAND.fullmatch(text) is not None


def misleading_ref(requested: str, commit: str) -> ContentError:
    return ContentError(
        f"the lock asks for the commit {requested}, and pins {commit[:12]}",
        hint="`skillsync update` writes the true pin; if that is the name of a tag or branch, "
        f"write refs/tags/{requested} or refs/heads/{requested} in skills.toml",
        code="false-field",
    )
