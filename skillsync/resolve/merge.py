"""Merges two locks for a manifest. Every pin comes from one side, unmoved. Pure."""

from typing import Literal, NamedTuple, TypeAlias, TypeVar

from skillsync.errors import UsageError, raise_together
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import Manifest
from skillsync.resolve.following.sharing import find_clash
from skillsync.sources.source import Want

Side: TypeAlias = Literal["ours", "theirs"]
Pinned = TypeVar("Pinned", Entry, Collection)


class Sides(NamedTuple):
    base: LockFile
    ours: LockFile
    theirs: LockFile


def merge_locks(manifest: Manifest, sides: Sides, keep: Side | None) -> LockFile:
    merged = _merge(manifest, Sides(*(side.without_licences() for side in sides)), keep)
    skills = {name: _with_licence(name, entry, sides) for name, entry in merged.skills.items()}
    # Where a side has recorded no licences, the next step looks them up.
    return merged._replace(skills=skills, version=min(sides.ours.version, sides.theirs.version))


def _with_licence(name: str, entry: Entry, sides: Sides) -> Entry:
    entries = (side.skills.get(name) for side in (sides.ours, sides.theirs))
    licences = [x.licence for x in entries if x and x.licence and x.has_the_pin_of(entry)]
    return entry._replace(licence=licences[0]) if licences else entry


def _merge(manifest: Manifest, sides: Sides, keep: Side | None) -> LockFile:
    collections, skills, errors = {}, {}, []
    for name, declared in manifest.collections.items():
        try:
            if collection := _merge_collection(name, declared, sides, keep):
                collections[name] = collection
        except UsageError as error:
            errors.append(error.about(name))
    for name in sorted(sides.ours.skills.keys() | sides.theirs.skills.keys()):
        try:
            if name in manifest.skills:
                entry = _merge_single(name, manifest.skills[name], sides, keep)
            else:
                entry = _merge_member(name, manifest, sides, keep)
            if entry:
                skills[name] = entry
        except UsageError as error:
            errors.append(error.about(name))
    raise_together(errors)
    return LockFile(skills, collections)


def _merge_collection(
    name: str, declared: Collection, sides: Sides, keep: Side | None
) -> Collection | None:
    base, ours, theirs = (_collection_in(lock, name, declared) for lock in sides)
    if ours is None or theirs is None:
        return ours or theirs
    # Only the pins can disagree. Between them, the sides have seen what either's patterns admit.
    seen = ours.patterns if declared.patterns.are_within(ours.patterns) else theirs.patterns
    base, ours, theirs = (x and x._replace(patterns=seen) for x in (base, ours, theirs))
    return _three_ways(base, ours, theirs, keep)


def _collection_in(lock: LockFile, name: str, declared: Collection) -> Collection | None:
    locked = lock.collections.get(name)
    return locked if locked and declared.follows_the_same(locked) else None


def _merge_single(name: str, want: Want, sides: Sides, keep: Side | None) -> Entry | None:
    ours, theirs = (
        entry if (entry := lock.skills.get(name)) and entry.matches(want) else None
        for lock in (sides.ours, sides.theirs)
    )
    if ours is None or theirs is None:
        return ours or theirs
    return _merge_entries(sides.base.skills.get(name), ours, theirs, keep)


def _merge_member(name: str, manifest: Manifest, sides: Sides, keep: Side | None) -> Entry | None:
    """A side that follows the collection, and lacks the member, has removed it."""

    def speaks_for(lock: LockFile, entry: Entry) -> bool:
        declared = manifest.collections.get(entry.collection)
        if manifest.members.get(name, entry.collection) != entry.collection:
            return False
        locked = declared and _collection_in(lock, entry.collection, declared)
        return all(x and x.admits(name, entry.source) for x in (declared, locked))

    ours, theirs = (
        entry if (entry := lock.skills.get(name)) and speaks_for(lock, entry) else None
        for lock in (sides.ours, sides.theirs)
    )
    if ours and theirs and ours.collection != theirs.collection:
        if clash := find_clash([ours, theirs], name):
            raise clash
        return ours
    member = ours or theirs
    if not (member and speaks_for(sides.ours, member) and speaks_for(sides.theirs, member)):
        return member
    return _merge_entries(sides.base.skills.get(name), ours, theirs, keep)


def _merge_entries(
    base: Entry | None, ours: Entry | None, theirs: Entry | None, keep: Side | None
) -> Entry | None:
    """Settings and patches are not disputed: the merged manifest and patch file settle them."""
    base, ours, theirs = (entry and entry.without_settings() for entry in (base, ours, theirs))
    if ours and theirs and ours.patch != theirs.patch and ours.has_the_pin_of(theirs):
        return ours
    if ours and theirs and _unlisted(ours) == _unlisted(theirs) and ours != base:
        return ours
    return _three_ways(base, ours, theirs, keep)


def _unlisted(entry: Entry) -> Entry:
    """Two commits of a collection can offer one pin."""
    return entry._replace(listed_at="", patch_from=None)


def _three_ways(
    base: Pinned | None, ours: Pinned | None, theirs: Pinned | None, keep: Side | None
) -> Pinned | None:
    if ours == base:  # only they changed it
        return theirs
    if theirs in (base, ours):
        return ours
    if keep == "theirs":
        return theirs
    # A local source is its own pin: the merged folder is locked afresh if it differs.
    if keep == "ours" or (ours and theirs and ours.source.local_path is not None):
        return ours
    raise UsageError(
        "the two sides of the merge pin it differently",
        details=[f"ours    {_shown(ours)}", f"theirs  {_shown(theirs)}"],
        hint="choose with `skillsync lock --keep ours` or `--keep theirs`; "
        "that settles only the disputed skills (in a rebase, theirs is your own commit)",
    )


def _shown(pinned: Entry | Collection | None) -> str:
    if pinned is None:
        return "removed"
    version = pinned.version
    if isinstance(pinned, Entry) and not version.revision:
        return pinned.upstream
    return "  ".join(filter(None, (version.revision, version.tag, version.published)))
