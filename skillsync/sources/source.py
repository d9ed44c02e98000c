"""`Source`, which says where a skill or collection comes from, and the values that go with it.

Also the checks of URLs and paths that all kinds of source share. Nothing here loads a client or
uses the network.
"""

import posixpath
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeAlias

from skillsync.content.tree import Listing
from skillsync.errors import ContentError, UsageError
from skillsync.git.clones import Clones
from skillsync.limits import MIB
from skillsync.settings import Settings
from skillsync.sources.registry.tables import Registries

# Each path with what is there: a file's bytes, or the names in a folder.
PathContents: TypeAlias = Iterator[tuple[str, bytes | list[str]]]

MAX_BROWSED_SIZE = 16 * MIB
MAX_PATHS_SEARCHED = 1_000_000

_CREDENTIALS = (
    r"(?i:https?)://[^/]*@|://[^/]*:[^/]*@|://(?!\[)[^/@]*:(?!\d+/)[^@]+@|^[^/@:]+:[^/@]+@"
)
_SECRET_KEY = r"(?i)(token|key|secret|pass|password|pwd|sig|signature|credentials?|auth|jwt)="

Fields: TypeAlias = Mapping[str, str | Sequence[str]]
Declaration: TypeAlias = str | Fields  # the value of an entry in the manifest

RANGE_PREFIX = "semver:"  # starts a request for a version range; no git ref can contain a colon
_COMMIT = re.compile(r"[0-9a-f]{40}")


class Version(NamedTuple):
    """One version of a skill at its source. A field is empty if the source did not give it."""

    revision: str = ""
    published: str = ""
    archive: str = ""  # the digest of the download
    name: str = ""  # the branch or tag that it was found under
    is_content_addressed: bool = (
        False  # the source listed it by a hash that fixes its content and history
    )
    tag: str = ""  # the release that a version range selected


class Source(ABC):
    """The location of a skill or collection, as the user wrote it. Immutable.

    Two sources are equal if the lock would write the same string for them.
    """

    kind: ClassVar[str]
    # Whether one revision pins everything in its container, as a git commit does.
    has_history: ClassVar[bool] = False
    # Whether it is a folder of something larger, whose licence file may apply to it.
    may_inherit_licence: ClassVar[bool] = False

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"<{self}>"

    @abstractmethod
    def __str__(self) -> str:
        """The string that the lock stores."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """A canonical form, which is the same however this source is written."""

    @property
    def address(self) -> str:
        """The text that `allow-sources` patterns match. Empty if the source is ambiguous."""
        return self.identity

    @property
    @abstractmethod
    def origin(self) -> str:
        """The server to contact, as messages name it. Sources of one origin share a client."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name for messages."""

    @abstractmethod
    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        """Return the shortest manifest entry that parses back to this source and request."""

    def declare_collection(self, requested: str, registries: Registries) -> Fields:
        """Like `declare`, for a collection that follows every skill here."""
        fields = self.declare("", requested, registries)
        assert not isinstance(fields, str)
        return fields

    @abstractmethod
    def check_pin(self, requested: str, version: Version) -> None:
        """Raise if a lock's fields are not valid for this kind of source."""

    @property
    def local_path(self) -> str | None:
        """For a source among the user's own files, its path from the manifest's folder.

        Such a source has no revisions: its current content is the pin.
        """
        return None

    def location(self, root: Path) -> Path | None:
        """Return where it is on this machine, or None if it is remote."""
        return None if self.local_path is None else root / self.local_path

    def may_read_elsewhere(self, root: Path) -> bool:
        """Whether reading it could take content from outside its `location`."""
        return False

    @property
    def default_name(self) -> str:
        """The name of a skill from here whose front matter gives none."""
        last_part = re.split("[/:]", self.label)[-1]
        return re.sub(r"(?i)\.(git|zip|skill|tar\.gz|tgz)$", "", last_part)

    @property
    def collection_name(self) -> str:
        """A suggested name for a collection that follows this. It may not be a valid name."""
        return self.label.rpartition("/")[2]

    @property
    def container(self) -> "Source | None":
        """Its container: the repository, registry or index that it is a part of."""
        return None

    @property
    def path_in_container(self) -> str:
        """Its path in its container, or else its label."""
        container = self.container
        path = container.path_to(self) if container else None
        return path or self.label

    def is_sibling(self, other: "Source") -> bool:
        """Whether both are in one repository, so that a skill could have moved between them."""
        return self.has_history and self.container == other.container

    @property
    def is_on_the_network(self) -> bool:
        return self.local_path is None

    def may_refer_to(self, other: "Source") -> bool:
        """Whether a file in this source may point to `other`.

        The file is untrusted, so it may not point to anything else on this machine.
        """
        return other.is_on_the_network or self.is_sibling(other)

    def path_to(self, other: "Source") -> str | None:
        """Return the relative path to `other`, or None if that is not at or below this source."""
        return None

    def below(self, path: str) -> "Source":
        """Return the source at a relative path. This is the inverse of `path_to`."""
        raise NotImplementedError

    def list_local(
        self, root: Path, content: str, locked: Listing, clones: Clones
    ) -> Listing | None:
        """List the current files of a local source. Return None for any other source.

        If its filesystem stores no executable bits, the locked ones are used.
        """
        return None

    def matches(self, locked: "Source") -> bool:
        """Whether the source in a lock satisfies this one, which is from the manifest."""
        return self == locked

    def is_alias_of(self, other: "Source") -> bool:
        """Whether `other` is this source written differently, with the same protocol."""
        return False

    def complete(self, locked: "Source | None", settings: Settings) -> "Source":
        """Fill in what the manifest leaves out, from the lock or else from the settings."""
        return self

    def exact_version(self, requested: str) -> Version | None:
        """Return the version if the request names it exactly, so that none need be listed."""
        return None

    def find_contradiction(self, requested: str, version: Version) -> ContentError | None:
        """Return an error if a pin's revision seems to contradict its request.

        This is judged offline. The pin is still valid if the source turns out to have a branch or
        tag named `requested`.
        """
        return None

    def short_revision(self, revision: str) -> str:
        return revision

    def package_url(self, revision: str) -> str | None:
        """Return its package URL (purl), if that standard has a type for this source."""
        return None

    def compare_page(self, old: "Pin", new: Version) -> str | None:
        """Return the URL of the host's page that compares two versions, if it has one."""
        return None


class Request(NamedTuple):
    """A source, and what is asked of it. The kind of source says what `requested` means."""

    source: Source
    requested: str = ""


class Pin(NamedTuple):
    """A request and the version that satisfies it, either from a lock or newly selected."""

    source: Source
    requested: str
    version: Version
    is_locked: bool = False
    content: str = ""  # the lock's hash; it decides if the files can be read in more than one way
    file_count: int = 0  # in the lock; it tells roughly how much there is to download


class Guard:
    """Decides which sources may be contacted. This one allows all; a policy overrides it.

    The pool checks each source before contacting it, and a client checks each redirect or link.
    """

    def check(self, source: Source, url: str = "") -> None:
        """Raise unless the source may be contacted or, given `url`, may redirect there."""


def utc_time(seconds: float) -> str:
    """Format a time for `Version.published`. Times in this format sort correctly as text."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(max(0, min(seconds, 2**32))))


def refuse_credentials(url: str) -> None:
    """Raise if a URL has a user name, password or token; or any other query, which may be one."""
    query = url.partition("://")[2].partition("?")[2]
    # Testing for `@` first saves compiling the pattern.
    if ("@" in url and re.search(_CREDENTIALS, url)) or holds_a_token(query):
        raise UsageError(
            "the URL holds a user name, password or token, which must not be committed",
            hint="give the bare URL, and sign in through a git credential helper or an SSH key",
        )
    if "?" in url.partition("://")[2]:
        hint = "leave out the `?` and all that follows it"
        raise UsageError("the URL has a query, which a source cannot have", hint=hint)


def holds_a_token(query: str) -> bool:
    return bool(query and re.search(_SECRET_KEY, query))


def clean_path(path: str) -> str:
    """Check a path, and return it normalised and with forward slashes."""
    if not path:
        raise UsageError("`` is not a path")
    if re.search("[\x00-\x1f\x7f]", path):
        raise UsageError(f"`{path}` is not a path: it has a control character")
    if not path.isascii() and re.search("[\ud800-\udfff]", path):
        raise UsageError(f"`{path}` is not a path: it is not UTF-8")
    return posixpath.normpath(path.replace("\\", "/"))


def check_exact(requested: str, version: Version) -> None:
    """Raise unless a pin is at the one revision that was requested."""
    if requested != version.revision:
        raise ContentError("`revision` is not the one in `requested`", code="false-field")


def path_from(folder: str, path: str) -> str | None:
    """Return `path` relative to `folder`, or None if it is outside. Both must be normalised."""
    if path == folder:
        return "."
    if folder != "." and not path.startswith(f"{folder}/"):
        return None
    rest = path if folder == "." else path[len(folder) + 1 :]
    return None if rest.partition("/")[0] == ".." else rest


def without_defaults(fields: Fields, **defaults: str) -> Fields:
    """Return the manifest fields whose values differ from their defaults."""
    return {key: value for key, value in fields.items() if defaults.get(key) != value}


def is_commit_id(text: str) -> bool:
    return _COMMIT.fullmatch(text) is not None
