"""One skill in a lock: its pin, upstream's content, the patched content and the overrides."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from skillsync.content.licences import Terms, read_statement, stated_in
from skillsync.content.paths import IGNORE_FILE, Keep, render_ignore_file
from skillsync.content.tree import Listing
from skillsync.errors import ContentError
from skillsync.formats.overrides import NO_OVERRIDES, Overrides, Targets
from skillsync.sources.source import Pin, Source, Version, Want

if TYPE_CHECKING:
    from skillsync.content.frontmatter import FrontMatter
    from skillsync.content.tree import Tree
    from skillsync.sources.client import Fetched


class Content(NamedTuple):
    """What a target holds of a skill: upstream's files, or what a patch makes of them."""

    listing: Listing
    description: str
    allowed_tools: tuple[str, ...] = ()
    patch: str = ""  # the hash of the patch file
    patch_from: Want | None = None  # that file and its commit, if it is another project's

    @classmethod
    def of(cls, tree: "Tree", patch: str = "") -> "Content":
        return cls(tree.listing, tree.front.description, tree.front.allowed_tools, patch)


class Entry(NamedTuple):
    pin: Pin
    upstream: str  # the content hash of what the source holds at the pin
    content: Content
    overrides: Overrides = NO_OVERRIDES
    licence: str = ""  # upstream's, which no patch changes; empty if it is unknown
    collection: str = ""  # of which it is a member
    listed_at: str = ""  # the collection's commit that listed it, unless that is its own

    @classmethod
    def of(cls, want: Want, fetched: "Fetched") -> "Entry":
        tree = fetched.tree
        return cls(locked_pin(want, fetched.version), tree.listing.content, Content.of(tree))

    def with_content(self, tree: "Tree", patch: str = "") -> "Entry":
        """The same pin, with upstream's own tree or with what a patch makes of it."""
        return self._replace(content=Content.of(tree, patch))

    def with_version(self, version: Version) -> "Entry":
        """The same content, pinned at another version."""
        return self._replace(pin=locked_pin(self.want, version))

    def with_overrides(self, **values: Any) -> "Entry":
        return self._replace(overrides=self.overrides._replace(**values))

    def without_licence(self) -> "Entry":
        return self._replace(licence="")

    def has_the_pin_of(self, other: "Entry") -> bool:
        """Whether both have the same pin and upstream content, whatever their overrides."""
        return (self.pin, self.upstream) == (other.pin, other.upstream)

    def matches(self, want: Want) -> bool:
        """Whether this entry was resolved for what the manifest asks now."""
        return want.requested == self.requested and want.source.matches(self.source)

    @property
    def source(self) -> Source:
        return self.pin.source

    @property
    def requested(self) -> str:
        return self.pin.requested

    @property
    def want(self) -> Want:
        return Want(self.pin.source, self.pin.requested)

    @property
    def version(self) -> Version:
        return self.pin.version

    @property
    def revision(self) -> str:
        return self.pin.version.revision

    @property
    def published(self) -> str:
        return self.pin.version.published

    @property
    def archive(self) -> str:
        return self.pin.version.archive

    @property
    def tag(self) -> str:
        return self.pin.version.tag

    @property
    def description(self) -> str:
        return self.content.description

    @property
    def allowed_tools(self) -> tuple[str, ...]:
        return self.content.allowed_tools

    @property
    def patch_from(self) -> Want | None:
        return self.content.patch_from

    @property
    def keep(self) -> Keep:
        return self.overrides.keep

    @property
    def targets(self) -> Targets | None:
        return self.overrides.targets

    @property
    def listing(self) -> Listing:
        return self.content.listing

    @property
    def patch(self) -> str:
        return self.content.patch

    @property
    def before_patch(self) -> str:
        """The lock's `upstream` field, which only a patched skill has."""
        return self.upstream if self.patch else ""

    @property
    def written(self) -> Listing:
        """The skill's files, and the `.gitignore` that hides its kept paths."""
        if not self.keep:
            return self.listing
        ignore_file = hashlib.sha256(render_ignore_file(self.keep)).hexdigest()
        return Listing({**self.listing.files, IGNORE_FILE: ignore_file}, self.listing.executable)

    @property
    def pin_with_content(self) -> Pin:
        """The pin to fetch, to get what was locked."""
        return self.pin._replace(content=self.upstream)

    @property
    def short_revision(self) -> str:
        """The tag or the revision. A source with neither shows the start of the content hash."""
        if self.tag:
            return self.tag
        if self.revision:
            return self.source.short_revision(self.revision)
        return self.listing.content.removeprefix("sha256:")[:12]

    def check_upstream(self, tree: "Tree", archive: str) -> None:
        """Refuse a download that is not the one that was locked."""
        if not self.patch:
            self.check(tree.listing, tree.front)
        elif tree.listing.content != self.upstream:
            raise _mismatch([f"lock    {self.upstream}", f"actual  {tree.listing.content}"])
        if archive not in ("", self.archive):
            raise false_field("archive", self.archive, archive)

    def check_licence(self, terms: Terms) -> None:
        """Refuse a licence that is not the skill's. An entry with none passes."""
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


def locked_pin(want: Want, version: Version) -> Pin:
    """A pin with only what a lock records of the version."""
    recorded = Version(version.revision, version.published, version.archive, tag=version.tag)
    return Pin(want.source, want.requested, recorded, is_locked=True)


def members_of(collection: str, lock: Lock) -> dict[str, Entry]:
    return {name: entry for name, entry in lock.items() if entry.collection == collection}


def find_contradictions(lock: Lock) -> dict[str, ContentError]:
    """Find the entries whose `requested` reads as one revision, while they pin another."""
    errors = {}
    for name, entry in lock.items():
        if error := entry.source.find_contradiction(entry.requested, entry.version):
            errors[name] = error.about(name)
    return errors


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
