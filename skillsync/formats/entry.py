"""A lock's entry: one skill, exactly."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from skillsync.content.licences import Terms, read_statement, stated_in
from skillsync.content.paths import IGNORE_FILE, Keep, render_ignore_file
from skillsync.content.tree import Listing
from skillsync.errors import ContentError
from skillsync.sources.source import Pin, Source, Version, Want

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter
    from skillsync.content.tree import Tree
    from skillsync.sources.client import Fetched

Targets: TypeAlias = tuple[str, ...]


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
    patch: str = ""  # its hash. The description, the tools and the listing are of the result
    before_patch: str = ""  # the content hash
    keep: Keep = ()
    targets: Targets | None = None  # None for the manifest's
    licence: str = ""  # upstream's, which no patch changes; empty if unknown, and in version 1
    patch_from: Want | None = None  # the file and its revision, if the patch is another project's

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

    def holding(self, tree: "Tree", patch: str = "") -> "Entry":
        """The same pin, with upstream's own tree or with what a patch makes of it."""
        return self._replace(
            description=tree.front.description,
            allowed_tools=tree.front.allowed_tools,
            listing=tree.listing,
            patch=patch,
            before_patch=self.upstream if patch else "",
            patch_from=None,
        )

    def at(self, version: Version) -> "Entry":
        """For the same content."""
        return self._replace(
            revision=version.revision, published=version.published, tag=version.tag
        )

    def keeping(self, keep: Keep) -> "Entry":
        return self._replace(keep=keep)

    def without_settings(self) -> "Entry":
        return self._replace(keep=(), targets=None)

    def without_licence(self) -> "Entry":
        return self._replace(licence="")

    def has_the_pin_of(self, other: "Entry") -> bool:
        """Whatever the project makes of it."""
        return (self.pin, self.upstream) == (other.pin, other.upstream)

    @property
    def upstream(self) -> str:
        """The content hash of what the source holds at the pin."""
        return self.before_patch or self.listing.content

    @property
    def written(self) -> Listing:
        """The skill's files, and the one that hides its kept paths from git."""
        if not self.keep:
            return self.listing
        hidden = hashlib.sha256(render_ignore_file(self.keep)).hexdigest()
        return Listing({**self.listing.files, IGNORE_FILE: hidden}, self.listing.executable)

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
    def pin_with_content(self) -> Pin:
        """For fetching what was locked."""
        return self.pin._replace(content=self.upstream)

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

    def check_upstream(self, tree: "Tree", archive: str) -> None:
        """Refuse a download that is not the one that was locked."""
        if not self.patch:
            self.check(tree.listing, tree.front)
        elif tree.listing.content != self.upstream:
            raise _mismatch([f"lock    {self.upstream}", f"actual  {tree.listing.content}"])
        if archive not in ("", self.archive):
            raise false_field("archive", self.archive, archive)

    def check_licence(self, terms: Terms) -> None:
        """To claim none is never false."""
        if self.licence and self.licence != terms.licence:
            raise false_field("license", self.licence, terms.licence or "unknown")

    def check(self, listing: Listing, front: "FrontMatter") -> None:
        """Refuse content that this entry does not describe."""
        differences = self.listing.differences(listing)
        if any(difference.kind != "mode" for difference in differences):
            raise _mismatch(map(str, differences[:20]), is_patched=bool(self.patch))
        if self.listing.executable != listing.executable:
            locked, actual = sorted(self.listing.executable), sorted(listing.executable)
            raise false_field("executable", locked, actual)
        stated = read_statement(stated_in(front)) if self.licence and not self.patch else None
        if stated not in (None, self.licence):
            raise false_field("license", self.licence, stated or "unknown")
        if front.was_read_as(self.description, self.allowed_tools):
            return
        if self.description != front.description:
            raise false_field("description", self.description, front.description)
        if self.allowed_tools != front.allowed_tools:
            raise false_field("allowed-tools", list(self.allowed_tools), list(front.allowed_tools))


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


def _mismatch(details: Iterable[str], *, is_patched: bool = False) -> ContentError:
    what = "the source and the patch give" if is_patched else "the source holds"
    return ContentError(
        f"{what} other content than the lock pins",
        details=details,
        hint="find out why; `skillsync update` takes the new content for review",
        code="content-mismatch",
    )
