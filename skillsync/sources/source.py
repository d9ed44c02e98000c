"""Where a skill or a collection comes from. A light value: it loads no client and asks no one."""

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

# JOINED sources.values:
# The smallest things that sources speak of, and checks that every kind shares.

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


Fields: TypeAlias = Mapping[str, str | Sequence[str]]
Declaration: TypeAlias = str | Fields  # the value of an entry in the manifest


class Source(ABC):
    """It keeps the user's spelling and never changes. Two are equal if the lock's would be."""

    kind: ClassVar[str]
    has_history: ClassVar[bool] = False  # whether one revision pins all of its surroundings
    is_a_folder: ClassVar[bool] = False  # of something larger, which may have a licence file

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and str(self) == str(other)

    def __hash__(self) -> int:
        return hash(str(self))

    def __repr__(self) -> str:
        return f"<{self}>"

    @abstractmethod
    def __str__(self) -> str:
        """As the lock writes it."""

    @property
    @abstractmethod
    def identity(self) -> str:
        """One spelling for all the ways to write this source."""

    @property
    def address(self) -> str:
        """What `allow-sources` is matched with. Empty if its spelling leaves any doubt."""
        return self.identity

    @property
    @abstractmethod
    def origin(self) -> str:
        """Whom to ask, as a message names them. Sources of one origin share a client."""

    @property
    @abstractmethod
    def label(self) -> str:
        """A short name for messages."""

    @abstractmethod
    def declare(self, name: str, requested: str, registries: Registries) -> Declaration:
        """The shortest manifest entry that reads back as this source and request."""

    def declare_collection(self, requested: str, registries: Registries) -> Fields:
        """As `declare`, for following every skill that is here."""
        fields = self.declare("", requested, registries)
        assert not isinstance(fields, str)
        return fields

    @abstractmethod
    def check_pin(self, requested: str, version: Version) -> None:
        """Refuse a lock's fields if this source could not have given them."""

    @property
    def local_path(self) -> str | None:
        """From the manifest, for a source among the user's own files. It is its own pin."""
        return None

    def location(self, root: Path) -> Path | None:
        """Where it is, if that is on this machine."""
        return None if self.local_path is None else root / self.local_path

    def may_read_elsewhere(self, root: Path) -> bool:
        """Whether its content could come from another place than its `location`."""
        return False

    @property
    def usual_name(self) -> str:
        """What a skill from here is called, if its front matter does not say."""
        last = re.split("[/:]", self.label)[-1]
        return re.sub(r"(?i)\.(git|zip|skill)$", "", last)

    @property
    def collection_name(self) -> str:
        """What to call a collection that follows this, if that can be a name."""
        return self.label.rpartition("/")[2]

    @property
    def surroundings(self) -> "Source | None":
        """The repository or registry that this is a part of."""
        return None

    @property
    def place(self) -> str:
        """Where this is in its surroundings."""
        whole = self.surroundings
        return (whole and whole.path_to(self)) or self.label

    def is_sibling(self, other: "Source") -> bool:
        """Whether a skill could have moved from here to there."""
        return self.has_history and self.surroundings == other.surroundings

    @property
    def is_on_the_network(self) -> bool:
        return self.local_path is None

    def may_refer_to(self, other: "Source") -> bool:
        """Whether a file in this source, which is untrusted, may send us to another."""
        return other.is_on_the_network or self.is_sibling(other)

    def path_to(self, other: "Source") -> str | None:
        """The way to a source that is at or below this one."""
        return None

    def below(self, path: str) -> "Source":
        """The inverse of `path_to`."""
        raise NotImplementedError

    def list_local(
        self, root: Path, content: str, locked: Listing, clones: Clones
    ) -> Listing | None:
        """What a local source holds now, with the locked modes if its filesystem keeps none."""
        return None

    def matches(self, locked: "Source") -> bool:
        """Whether a lock's source is what this one, from the manifest, asks for."""
        return self == locked

    def is_respelt_as(self, other: "Source") -> bool:
        """Whether another spelling reaches the same place, in the same way."""
        return False

    def complete(self, locked: "Source | None", settings: Settings) -> "Source":
        """With what the manifest leaves out filled in from the lock, or else the settings."""
        return self

    def exact_version(self, requested: str) -> Version | None:
        """The version that a request names by itself, with no need to list any."""
        return None

    def find_contradiction(self, requested: str, version: Version) -> ContentError | None:
        """What is false in a pin, unless the source turns out to have `requested` as a name."""
        return None

    def short_revision(self, revision: str) -> str:
        return revision

    def package_url(self, revision: str) -> str | None:
        """Its purl, where that standard has a type for it."""
        return None

    def compare_page(self, old: "Pin", new: Version) -> str | None:
        """The source's own web page for what happened since an earlier pin."""
        return None


class Want(NamedTuple):
    """What a manifest asks for. The source says what `requested` means."""

    source: Source
    requested: str = ""


class Pin(NamedTuple):
    """A want, and the version that answers it: a lock's, or one that has just been chosen."""

    source: Source
    requested: str
    version: Version
    is_locked: bool = False
    content: str = ""  # the lock's hash of it, where content can be read in more than one way


def without_defaults(fields: Fields, **defaults: str) -> Fields:
    return {key: value for key, value in fields.items() if defaults.get(key) != value}


# JOINED sources.guard:
# Who may be contacted. The pool asks before each source, and a client before it goes elsewhere.


class Guard:
    """Allows everything. A policy overrides that."""

    def restricts(self, source: Source) -> bool:
        """Whether it matters where this source redirects to."""
        return False

    def check(self, source: Source, url: str = "") -> None:
        """Raise unless the source may be contacted, or may send us on to `url`."""


RANGE = "semver:"  # starts a request for a range of versions. No ref can hold a colon
_COMMIT = re.compile(r"[0-9a-f]{40}")


def is_commit_id(text: str) -> bool:
    return _COMMIT.fullmatch(text) is not None
