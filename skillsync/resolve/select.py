"""Decides when a pin stays where it is. Pure."""

from collections.abc import Sequence

from skillsync.formats.entry import Entry
from skillsync.sources.source import Version
from skillsync.store.cache import Evidence


def stays_without_download(
    entry: Entry, versions: Sequence[Version], evidence: Evidence, *, is_preview: bool
) -> bool:
    """Whether the listing alone, best version first, shows that a pin will not move.

    `evidence` is what an earlier download of that best version showed of this entry. An update
    repairs false entries, so it needs proof. A preview believes the lock until it knows better.
    """
    best = versions[0]
    if best.revision == entry.revision and best.tag != entry.tag:
        return False
    if evidence is Evidence.AGREES and best.is_sealed:
        return True
    if not is_preview or evidence is Evidence.DIFFERS:
        return False
    if evidence is Evidence.AGREES:
        return any(_is_pinned(entry, version) for version in versions)
    return _is_pinned(entry, best)


def differs_only_in_version(old: Entry, new: Entry) -> bool:
    """Whether a move would bring nothing new."""
    unmoved = new._replace(
        revision=old.revision,
        published=old.published,
        archive=old.archive,
        tag=old.tag,
        listed_at=old.listed_at,
    )
    return old.revision != new.revision and old == unmoved


def _is_pinned(entry: Entry, version: Version) -> bool:
    """As far as the listing tells. A source with no revisions must always be read."""
    return (
        version.revision != ""
        and version.revision == entry.revision
        and version.published in ("", entry.published)
        and version.archive in ("", entry.archive)
    )
