"""One skill in a lock: its pin, upstream's content, the patched content and the overrides."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from skillsync.content.folder import Installed
from skillsync.content.licences import (
    LicenceFiles,
    licence_files_among,
    parse_licence_field,
    stated_licence,
)
from skillsync.content.paths import IGNORE_FILE, SKILL_FILE, render_ignore_file
from skillsync.content.tree import Listing
from skillsync.errors import ContentError
from skillsync.formats.overrides import NO_OVERRIDES, Overrides
from skillsync.limits import check_totals
from skillsync.sources.source import Pin, Request, Source, Version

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
    patch_from: Request | None = None  # that file and its commit, if it is another project's

    @classmethod
    def of(cls, tree: "Tree", patch: str = "") -> "Content":
        return cls(tree.listing, tree.front.description, tree.front.allowed_tools, patch)


class LockEntry(NamedTuple):
    pin: Pin
    upstream: str  # the content hash of what the source holds at the pin; empty if it is editable
    content: Content
    overrides: Overrides = NO_OVERRIDES
    licence: str = ""  # upstream's, which no patch changes; empty if it is unknown
    collection: str = ""  # of which it is a member
    listed_at: str = ""  # the collection's commit that listed it, unless that is its own
    is_withdrawn: bool = False  # the lock that its collection follows has it disabled or denied

    @classmethod
    def of(cls, request: Request, fetched: "Fetched") -> "LockEntry":
        tree = fetched.tree
        return cls(locked_pin(request, fetched.version), tree.listing.content, Content.of(tree))

    @classmethod
    def editable(cls, source: Source, overrides: Overrides, licence: str) -> "LockEntry":
        """An entry that pins no content, because the project writes the skill itself."""
        pin = locked_pin(Request(source), Version())
        return cls(pin, "", Content(Listing({}), ""), overrides, licence)

    def with_listing(self, listing: Listing) -> "LockEntry":
        return self._replace(content=self.content._replace(listing=listing))

    def with_content(self, tree: "Tree", patch: str = "") -> "LockEntry":
        """The same pin, with upstream's own tree or with what a patch makes of it."""
        return self._replace(content=Content.of(tree, patch))

    def with_version(self, version: Version) -> "LockEntry":
        """The same content, pinned at another version."""
        return self._replace(pin=locked_pin(self.request, version))

    def with_overrides(self, **values: Any) -> "LockEntry":
        return self._replace(overrides=self.overrides._replace(**values))

    def without_licence(self) -> "LockEntry":
        return self._replace(licence="")

    def has_the_pin_of(self, other: "LockEntry") -> bool:
        """Whether both have the same pin and upstream content, whatever their overrides."""
        return (self.pin, self.upstream) == (other.pin, other.upstream)

    def matches(self, request: Request) -> bool:
        """Whether this entry was resolved for what the manifest asks now."""
        return request.requested == self.requested and request.source.matches(self.source)

    @property
    def is_editable(self) -> bool:
        return not self.upstream

    def linked_folder(self, root: Path) -> Path:
        """The folder that an editable skill's links lead to."""
        folder = self.source.location(root)
        assert folder is not None
        return folder

    @property
    def is_enabled(self) -> bool:
        return self.overrides.enabled is not False and not self.is_withdrawn

    @property
    def targets(self) -> tuple[str, ...] | None:
        """The labels of the targets that it is installed into; None for the manifest's."""
        return self.overrides.targets if self.is_enabled else ()

    @property
    def source(self) -> Source:
        return self.pin.source

    @property
    def requested(self) -> str:
        return self.pin.requested

    @property
    def request(self) -> Request:
        return Request(self.pin.source, self.pin.requested)

    @property
    def version(self) -> Version:
        return self.pin.version

    @property
    def revision(self) -> str:
        return self.pin.version.revision

    @property
    def listing(self) -> Listing:
        return self.content.listing

    @property
    def patch(self) -> str:
        return self.content.patch

    @property
    def inherited_patch(self) -> str:
        """The hash of a patch that comes with the pin, from a followed lock."""
        return self.patch if self.content.patch_from else ""

    @property
    def from_outside(self) -> tuple[str, str]:
        """What it takes from outside the project: its source's content, and another's patch."""
        return self.upstream, self.inherited_patch

    @property
    def own_patch(self) -> str:
        return "" if self.content.patch_from else self.patch

    @property
    def before_patch(self) -> str:
        """The lock's `upstream` field, which only a patched skill has."""
        return self.upstream if self.patch else ""

    @property
    def written(self) -> Listing:
        """The skill's files, and the `.gitignore` that hides its kept paths."""
        if not self.overrides.keep:
            return self.listing
        ignore_file = hashlib.sha256(render_ignore_file(self.overrides.keep)).hexdigest()
        return Listing({**self.listing.files, IGNORE_FILE: ignore_file}, self.listing.executable)

    @property
    def pin_with_content(self) -> Pin:
        """The pin to fetch, to get what was locked."""
        return self.pin._replace(content=self.upstream, file_count=len(self.listing.files))

    @property
    def short_revision(self) -> str:
        """The tag or the revision. A source with neither shows the start of the content hash."""
        if self.is_editable:
            return "editable"
        if self.version.tag:
            return self.version.tag
        if self.revision:
            return self.source.short_revision(self.revision)
        return self.listing.content.removeprefix("sha256:")[:12]

    def check_upstream(self, tree: "Tree", archive: str) -> None:
        """Refuse a download that is not the one that was locked."""
        if not self.patch:
            self.check(tree.listing, tree.front)
        elif tree.listing.content != self.upstream:
            raise _mismatch([f"lock    {self.upstream}", f"actual  {tree.listing.content}"])
        if archive not in ("", self.version.archive):
            raise false_field("archive", self.version.archive, archive)

    def check_folder(self, folder: Path, found: Installed) -> str:
        """Hold a copy with the right hashes to the rules that hashes cannot show.

        Return the name in its front matter.
        """
        from skillsync.content.frontmatter import read_front_matter

        check_totals(len(self.listing.files), found.size)
        front = read_front_matter(folder / SKILL_FILE)
        self.check(self.listing, front)
        paths = licence_files_among(self.listing.files) if self.licence and not self.patch else []
        if paths:
            texts = {path: (folder / path).read_bytes() for path in paths}
            self.check_licence(LicenceFiles(stated_licence(front), texts))
        return front.name

    def check_licence(self, files: LicenceFiles) -> None:
        """Refuse a licence that is not the skill's. An entry with none passes."""
        if self.licence and not files.may_be(self.licence):
            raise false_field("license", self.licence, files.licence or "unknown")

    def check(self, listing: Listing, front: "FrontMatter") -> None:
        """Refuse content that this entry does not describe."""
        differences = self.listing.differences(listing)
        if any(difference.kind != "mode" for difference in differences):
            raise _mismatch(map(str, differences[:20]), is_patched=bool(self.patch))
        if self.listing.executable != listing.executable:
            locked, actual = sorted(self.listing.executable), sorted(listing.executable)
            raise false_field("executable", locked, actual)
        stated = (
            parse_licence_field(stated_licence(front)) if self.licence and not self.patch else None
        )
        if stated not in (None, self.licence):
            raise false_field("license", self.licence, stated or "unknown")
        if front.matches_legacy_reading(self.content.description, self.content.allowed_tools):
            return
        if self.content.description != front.description:
            raise false_field("description", self.content.description, front.description)
        if self.content.allowed_tools != front.allowed_tools:
            raise false_field(
                "allowed-tools", list(self.content.allowed_tools), list(front.allowed_tools)
            )


Lock: TypeAlias = Mapping[str, LockEntry]


def locked_pin(request: Request, version: Version) -> Pin:
    """A pin with only what a lock records of the version."""
    recorded = Version(version.revision, version.published, version.archive, tag=version.tag)
    return Pin(request.source, request.requested, recorded, is_locked=True)


def members_by_collection(lock: Lock) -> Mapping[str, Lock]:
    """Each collection's entries. Any other name gives none. Call it once, outside any loop."""
    members: dict[str, dict[str, LockEntry]] = defaultdict(dict)
    for name, entry in lock.items():
        members[entry.collection][name] = entry
    return members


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
