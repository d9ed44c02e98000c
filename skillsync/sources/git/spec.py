"""How a folder of a git repository is written in a manifest and a lock.

Also what can be told from the text of a URL or ref alone. Command-line forms are in `arguments.py`.

This module implements `kinds.Kind`. Every command imports it, so slow imports are in functions.
"""

import os
import re
import sys
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Final
from urllib.parse import unquote

from skillsync.content.folder import is_link, walk
from skillsync.errors import ContentError, UsageError
from skillsync.sources.addresses import compare_page, repository_identity
from skillsync.sources.registry.tables import Registries, Registry
from skillsync.sources.source import (
    RANGE_PREFIX,
    Fields,
    Pin,
    Request,
    Source,
    Version,
    check_exact,
    clean_path,
    is_commit_id,
    path_from,
    refuse_credentials,
    without_defaults,
)

if TYPE_CHECKING:
    from skillsync.sources.client import Argument


NAME = "git"
KEYS: tuple[str, ...] = ("git", "path", "ref", "version")
COLLECTION_KEYS: tuple[str, ...] = (*KEYS, "plugin", "lock")
LOCK_PREFIXES: tuple[str, ...] = (NAME,)

HEAD = "HEAD"

_BAD_REF = re.compile(r"^[-+/]|[\s~^:?*\[\\]|\.\.|@\{|/$|//")

# Files with which a repository can make git read another repository's objects.
_POINTER_FILES = (".git", "alternates", "commondir")

_GITHUB_SHORTHAND = re.compile(r"[A-Za-z0-9][\w-]*/[\w.-]+", re.ASCII)
_GIT_URL = re.compile(
    r"(https?|git)://[\w\[][^\s#]*|ssh://(\w[\w.-]*@)?[\w\[][^\s#@]*|file://[^#]+"
    r"|(\w[\w.-]*@)?\w[\w.-]+:(?!//)[^\s#:@-][^\s#@]*"  # scp style: user@host:path
)


class GitSource(Source):
    """A folder of a git repository."""

    kind = NAME
    has_history = True
    may_inherit_licence = True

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
        """The repository's name, or its owner's if it is called `skills`, as many are."""
        *_, owner, name = re.split("[/:]", self.url.removesuffix(".git"))
        return owner if name == "skills" else name

    @property
    def container(self) -> Source:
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

    def is_alias_of(self, other: Source) -> bool:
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
        range = range_in(requested)
        if range is not None:
            from skillsync.sources.git.releases import is_in_range, range_request

            range_request(range)  # raises if the range is malformed
            if not is_in_range(version.tag, range):
                raise ContentError("`tag` is not in the requested range", code="false-field")
        elif version.tag:
            raise UsageError("only a range of versions has a `tag`")
        elif is_commit_id(check_ref(requested or HEAD)):
            check_exact(requested, version)

    def exact_version(self, requested: str) -> Version | None:
        return Version(requested) if is_commit_id(requested) else None

    def find_contradiction(self, requested: str, version: Version) -> ContentError | None:
        # `20260101` and `deadbeef` are just as likely to be tags, so those are left to a fetch.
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


def from_manifest(
    name: str, fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    source = git_source(fields["git"], fields.get("path", "."))
    if "version" not in fields:
        return Request(source, check_ref(fields.get("ref", HEAD)))
    if "ref" in fields:
        raise UsageError("`ref` and `version` cannot be used together")
    from skillsync.sources.git.releases import range_request

    return Request(source, range_request(fields["version"]))


def collection_from_manifest(
    fields: Mapping[str, str], registries: Mapping[str, Registry]
) -> Request:
    return from_manifest("", fields, registries)


def from_lock(prefix: str, rest: str) -> Source | None:
    url, _, path = rest.partition("#")
    return git_source(url, path)


def collection_from_lock(prefix: str, rest: str) -> Source | None:
    return from_lock(prefix, rest)


def request_from(argument: "Argument") -> str | None:
    return request_for(argument.revision, argument.range)


def request_for(ref: str | None, range: str | None) -> str | None:
    """Return the `requested` value for a ref or a version range, or None if neither is given."""
    if range is None:
        return None if ref is None else check_ref(ref)
    if ref is not None:
        raise UsageError(f"both a ref and a range are given: {ref}, {range}")
    from skillsync.sources.git.releases import range_request

    return range_request(range)


def git_source(url: str, path: str = ".") -> GitSource:
    """Check and normalise a repository's URL, which may be `owner/repo`, and a path in it."""
    url = _full_url(url)
    clean = clean_path(path.lstrip("/") or ".")
    if clean.partition("/")[0] == "..":
        raise UsageError(f"the path `{path}` leaves the repository")
    return GitSource(url, clean)


def is_ref(text: str) -> bool:
    return bool(text) and text.isprintable() and not _BAD_REF.search(text)


def check_ref(ref: str) -> str:
    if not is_ref(ref):
        raise UsageError(f"`{ref}` is not a branch, tag or commit id")
    return ref


def range_in(requested: str) -> str | None:
    """Return the version range in a request, or None if the request is a ref."""
    return requested.removeprefix(RANGE_PREFIX) if requested.startswith(RANGE_PREFIX) else None


def is_branch_or_tag(full_name: str) -> bool:
    return full_name == HEAD or full_name.startswith(("refs/heads/", "refs/tags/"))


def may_be_commit_id(ref: str) -> bool:
    """Whether git would try this as a commit id, whole or abbreviated."""
    return re.fullmatch(r"[0-9a-fA-F]{4,40}", ref) is not None


def names_another_commit(ref: str, commit: str) -> bool:
    """Whether `ref`, read as a commit id, is not `commit`.

    Only the repository can say whether it is a branch or tag name instead.
    """
    return may_be_commit_id(ref) and not commit.startswith(ref.lower())


def folder_of(url: str) -> Path:
    """Return the folder that git reads for a `file://` URL.

    Git decodes the URL before it looks for the path. It ignores the host, except on Windows.
    """
    rest = unquote(url.removeprefix("file://"), errors="surrogateescape").partition("\0")[0]
    if sys.platform != "win32":
        return Path("/", rest.partition("/")[2])
    if re.match("/?[A-Za-z]:", rest):
        return Path(rest.removeprefix("/"))
    return Path(rest if rest.startswith("/") else f"//{rest}")


def is_self_contained(folder: Path) -> bool:
    """Whether git reads only this folder when it is used as a remote.

    A commit can contain a bare repository that points at the objects of any other on this machine.
    """
    if os.path.lexists(folder / ".git"):  # no commit can contain a `.git`
        return True
    if not folder.is_dir() or os.path.lexists(f"{folder}.git"):  # git tries that name too
        return False
    for parent, folders, files in walk(folder):
        for name in folders + files:
            if name.lower() in _POINTER_FILES or is_link(parent / name):
                return False
    return True


def is_github_shorthand(text: str) -> bool:
    return _GITHUB_SHORTHAND.fullmatch(text) is not None


def misleading_ref(requested: str, commit: str) -> ContentError:
    return ContentError(
        f"the lock asks for the commit {requested}, and pins {commit[:12]}",
        hint="`skillsync update` writes the true pin; if that is the name of a tag or branch, "
        f"write refs/tags/{requested} or refs/heads/{requested} in skills.toml",
        code="false-field",
    )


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
