"""Ranks what changed in the collections themselves. Their members are reviewed as skills."""

from collections.abc import Iterator

from skillsync.errors import some
from skillsync.formats.collection import Collection
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LockFile
from skillsync.review.model import CollectionChange, Finding


def changed_collections(old: LockFile, new: LockFile) -> list[CollectionChange]:
    names = sorted(old.collections.keys() | new.collections.keys())
    changes = (CollectionChange(x, old.collections.get(x), new.collections.get(x)) for x in names)
    return [change for change in changes if change.old != change.new]


def collection_findings(old: LockFile, new: LockFile) -> Iterator[Finding]:
    for name, before, after in changed_collections(old, new):
        if after is None:
            yield Finding("low", "collection", "", "no longer follows the collection", name)
        elif before is None:
            subject = f"{name}: {_place(after)}"
            yield Finding("medium", "new-collection", "", "follows a new collection,", subject)
        else:
            yield from _differences(name, before, after)
    for name in sorted(old.collections.keys() & new.collections.keys()):
        if old.collections[name].source == new.collections[name].source:
            yield from _members_from_elsewhere(name, old, new)


def _differences(name: str, old: Collection, new: Collection) -> Iterator[Finding]:
    if (old.source, old.plugin, old.lock) != (new.source, new.plugin, new.lock):
        subject = f"{name}: {_place(old)} -> {_place(new)}"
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
        pins = (x.tag or x.source.short_revision(x.revision) or "(none)" for x in (old, new))
        subject = f"{name}: {' -> '.join(pins)}"
        yield Finding("low", "collection", "", "a collection's pin moved,", subject)


def _pattern_changes(old: Collection, new: Collection) -> Iterator[str]:
    for key, before, after in zip(old.patterns._fields, old.patterns, new.patterns, strict=True):
        if gained := sorted(after - before):
            yield f"{key} gains {some(gained, 10)}"
        if lost := sorted(before - after):
            yield f"{key} loses {some(lost, 10)}"


def _members_from_elsewhere(name: str, old: LockFile, new: LockFile) -> Iterator[Finding]:
    """New members from a repository that the collection did not draw on before."""
    members = members_of(name, old.skills).values()
    known = {old.collections[name].source.surroundings, *(x.source.surroundings for x in members)}
    for member, entry in members_of(name, new.skills).items():
        whole = entry.source.surroundings
        is_inside = new.collections[name].source.path_to(entry.source) is not None
        if member not in old.skills and not is_inside and not (whole and whole in known):
            message = "a new member from outside its collection's sources:"
            yield Finding("high", "changed-source", member, message, str(entry.source))


def _place(collection: Collection) -> str:
    lists = {"plugin": collection.plugin, "lock": collection.lock}
    return ", ".join([str(collection.source), *(f"{key} {x}" for key, x in lists.items() if x)])
