"""Where a skill or a collection comes from. A light value: it loads no client and asks no one."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import ClassVar, NamedTuple, TypeAlias

from skillsync.content.listing import Listing
from skillsync.errors import ContentError
from skillsync.git.clones import Clones
from skillsync.settings import Settings
from skillsync.sources.registry.tables import Registries
from skillsync.sources.values import Version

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
