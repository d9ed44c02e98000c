"""Findings on changes to the collections themselves. Their members are reviewed as skills."""

from collections.abc import Iterator

from skillsync.errors import some
from skillsync.formats.collection import Collection
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LockFile
from skillsync.review.model import CollectionChange, Finding


def changed_collections(old: LockFile, new: LockFile) -> list[CollectionChange]:
    changes = []
    for name in sorted({*old.collections, *new.collections}):
        before, after = old.collections.get(name), new.collections.get(name)
        if before != after:
            changes.append(CollectionChange(name, before, after))
    return changes


def collection_findings(old: LockFile, new: LockFile) -> Iterator[Finding]:
    for name, before, after in changed_collections(old, new):
        if after is None:
            yield Finding("low", "collection", "", "no longer follows the collection", name)
        elif before is None:
            subject = f"{name}: {_describe_source(after)}"
            yield Finding("medium", "new-collection", "", "follows a new collection,", subject)
        else:
            yield from _change_findings(name, before, after)
    for name in sorted(old.collections):
        if name in new.collections and old.collections[name].source == new.collections[name].source:
            yield from _outside_member_findings(name, old, new)


def _change_findings(name: str, old: Collection, new: Collection) -> Iterator[Finding]:
    if (old.source, old.plugin, old.lock) != (new.source, new.plugin, new.lock):
        subject = f"{name}: {_describe_source(old)} -> {_describe_source(new)}"
        yield Finding("high", "changed-source", "", "a collection's source changed,", subject)
    if old.requested != new.requested:
        subject = f"{name}: {old.requested} -> {new.requested}"
        yield Finding("medium", "collection", "", "a collection asks for another version,", subject)
    if old.patterns != new.patterns:
        subject = f"{name}: {'; '.join(_pattern_changes(old, new))}"
        if new.patterns.are_within(old.patterns):
            yield Finding("low", "collection", "", "a collection admits less,", subject)
        else:
            yield Finding("medium", "collection", "", "a collection may admit more,", subject)
    if old.version != new.version:
        subject = f"{name}: {_describe_pin(old)} -> {_describe_pin(new)}"
        yield Finding("low", "collection", "", "a collection's pin moved,", subject)


def _pattern_changes(old: Collection, new: Collection) -> Iterator[str]:
    for key, before, after in zip(old.patterns._fields, old.patterns, new.patterns, strict=True):
        if gained := sorted(after - before):
            yield f"{key} gains {some(gained, 10)}"
        if lost := sorted(before - after):
            yield f"{key} loses {some(lost, 10)}"


def _outside_member_findings(name: str, old: LockFile, new: LockFile) -> Iterator[Finding]:
    """Report each new member from a repository or registry that the collection did not use."""
    known_repositories = {old.collections[name].source.surroundings}
    for entry in members_of(name, old.skills).values():
        known_repositories.add(entry.source.surroundings)

    for member, entry in members_of(name, new.skills).items():
        is_inside = new.collections[name].source.path_to(entry.source) is not None
        if member in old.skills or is_inside:
            continue
        repository = entry.source.surroundings
        if not repository or repository not in known_repositories:
            message = "a new member from outside its collection's sources:"
            yield Finding("high", "changed-source", member, message, str(entry.source))


def _describe_source(collection: Collection) -> str:
    parts = [str(collection.source)]
    if collection.plugin:
        parts.append(f"plugin {collection.plugin}")
    if collection.lock:
        parts.append(f"lock {collection.lock}")
    return ", ".join(parts)


def _describe_pin(collection: Collection) -> str:
    return collection.tag or collection.source.short_revision(collection.revision) or "(none)"
