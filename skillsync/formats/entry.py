"""A lock's entry: one skill, exactly."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from skillsync.content.listing import Listing
from skillsync.errors import ContentError
from skillsync.sources.source import Pin, Source, Want
from skillsync.sources.values import Version

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter
    from skillsync.sources.client import Fetched


class Entry(NamedTuple):
    source: Source
    requested: str
    revision: str
    published: str
    archive: str
    description: str
    allowed_tools: tuple[str, ...]
    listing: Listing  # what a target holds
    tag: str = ""
    collection: str = ""  # of which it is a member
    listed_at: str = ""  # the collection's revision that offered it, unless that is its own

    @classmethod
    def of(cls, want: Want, fetched: "Fetched") -> "Entry":
        return cls(
            source=want.source,
            requested=want.requested,
            revision=fetched.version.revision,
            published=fetched.version.published,
            archive=fetched.version.archive,
            description=fetched.tree.front.description,
            allowed_tools=fetched.tree.front.allowed_tools,
            listing=fetched.tree.listing,
            tag=fetched.version.tag,
        )

    @property
    def upstream(self) -> Listing:
        """What the source holds at the pin. It is installed unchanged."""
        return self.listing

    @property
    def version(self) -> Version:
        return Version(self.revision, self.published, self.archive, tag=self.tag)

    @property
    def want(self) -> Want:
        return Want(self.source, self.requested)

    @property
    def pin(self) -> Pin:
        return Pin(self.source, self.requested, self.version, is_locked=True)

    @property
    def short_revision(self) -> str:
        """For a source with no revisions, the start of the content hash."""
        if self.tag:
            return self.tag
        if self.revision:
            return self.source.short_revision(self.revision)
        return self.listing.content.removeprefix("sha256:")[:12]

    def matches(self, want: Want) -> bool:
        """Whether this entry was resolved for what the manifest asks now."""
        return want.requested == self.requested and want.source.matches(self.source)

    def check(self, listing: Listing, front: "FrontMatter", archive: str = "") -> None:
        """Refuse content that this entry does not describe."""
        differences = self.listing.differences(listing)
        if any(difference.kind != "mode" for difference in differences):
            raise ContentError(
                "the source holds other content than the lock pins",
                details=map(str, differences[:20]),
                hint="find out why; `skillsync update` takes the new content for review",
                code="content-mismatch",
            )
        for key, locked, actual in (
            ("executable", sorted(self.listing.executable), sorted(listing.executable)),
            ("description", self.description, front.description),
            ("allowed-tools", list(self.allowed_tools), list(front.allowed_tools)),
            ("archive", self.archive, archive or self.archive),
        ):
            if locked != actual:
                raise false_field(key, locked, actual)


Lock: TypeAlias = Mapping[str, Entry]


def members_of(collection: str, lock: Lock) -> dict[str, Entry]:
    return {name: entry for name, entry in lock.items() if entry.collection == collection}


def find_contradictions(lock: Lock) -> dict[str, ContentError]:
    """The entries whose `requested` reads as one revision, while they pin another. Offline."""
    return {
        name: error.about(name)
        for name, entry in lock.items()
        if (error := entry.source.find_contradiction(entry.requested, entry.version))
    }


def false_field(key: str, locked: object, actual: object) -> ContentError:
    return ContentError(
        f"`{key}` in the lock does not match the skill",
        details=[f"lock    {locked}", f"actual  {actual}"],
        hint="find out why; `skillsync update` writes the true value",
        code="false-field",
    )
