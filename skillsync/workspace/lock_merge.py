"""Merges the pins of two sides of a lock. Every pin comes from one side, unmoved. Pure.

An entry's other fields are not disputed here. The merged manifest settles its overrides, and
`commands/merge.py` merges its patch.
"""

from typing import NamedTuple, TypeVar

from skillsync.errors import UsageError, raise_together
from skillsync.formats.collection import Collection, find_name_conflict
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import Manifest
from skillsync.formats.manifest_merge import KEEP_HINT, Side
from skillsync.sources.source import Request

T = TypeVar("T", LockEntry, Collection)


class Sides(NamedTuple):
    base: LockFile
    ours: LockFile
    theirs: LockFile


def merge_locks(manifest: Manifest, sides: Sides, keep: Side | None) -> LockFile:
    """`keep` settles the pins that both sides moved."""
    merged = _merge(manifest, sides, keep)
    skills = {name: _with_licence(name, entry, sides) for name, entry in merged.skills.items()}
    # If a side records no licences, the older version number has them looked up.
    return LockFile(skills, merged.collections, min(sides.ours.version, sides.theirs.version))


def _with_licence(name: str, entry: LockEntry, sides: Sides) -> LockEntry:
    for lock in (sides.ours, sides.theirs):
        other = lock.skills.get(name)
        if other and other.licence and other.has_the_pin_of(entry):
            return entry._replace(licence=other.licence)
    return entry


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
    if ours.version == theirs.version or (base and theirs.version == base.version):
        chosen = ours
    elif base and ours.version == base.version:
        chosen = theirs
    else:
        chosen = ours if _settle(ours, theirs, keep) is ours else theirs

    # A rule stays unless a side dropped it, and the chosen pin keeps all of its own.
    dropped = set(base.deny) - (set(ours.deny) & set(theirs.deny)) if base else set()
    if chosen.version != (theirs if chosen is ours else ours).version:
        dropped -= set(chosen.deny)
    rules = tuple(rule for rule in ours.with_rules(theirs.deny).deny if rule not in dropped)
    # Between them, the sides have seen what either's patterns admit.
    seen = ours.patterns if declared.patterns.are_within(ours.patterns) else theirs.patterns
    # Each side's members may have come with approvals. The new lock keeps those that apply.
    withdrawn = set(base.approvals if base else ()) - (set(ours.approvals) & set(theirs.approvals))
    approvals = [each for each in (*ours.approvals, *theirs.approvals) if each not in withdrawn]
    return chosen._replace(patterns=seen, deny=rules, approvals=tuple(approvals))


def _collection_in(lock: LockFile, name: str, declared: Collection) -> Collection | None:
    locked = lock.collections.get(name)
    return locked if locked and declared.follows_the_same(locked) else None


def _merge_single(name: str, request: Request, sides: Sides, keep: Side | None) -> LockEntry | None:
    """The manifest settles two pins, unless they differ only in following a move."""
    base, ours, theirs = (lock.skills.get(name) for lock in sides)
    matching = [entry for entry in (ours, theirs) if entry and entry.matches(request)]
    if len(matching) == 2:
        return _merge_entries(base, ours, theirs, keep)
    if matching and ours and theirs and _pin_of(base) not in (_pin_of(ours), _pin_of(theirs)):
        is_a_move = ours.requested == theirs.requested and ours.source.is_sibling(theirs.source)
        if is_a_move and ours.upstream != theirs.upstream:
            return _settle(ours, theirs, keep)
    return matching[0] if matching else None


def _merge_member(
    name: str, manifest: Manifest, sides: Sides, keep: Side | None
) -> LockEntry | None:
    """A side that follows the collection, and lacks the member, has removed it."""

    def could_have(lock: LockFile, entry: LockEntry) -> bool:
        declared = manifest.collections.get(entry.collection)
        if not declared or manifest.members.get(name, entry.collection) != entry.collection:
            return False
        locked = _collection_in(lock, entry.collection, declared)
        return bool(locked and locked.admits(name, entry.source)) and declared.admits(
            name, entry.source
        )

    def entry_in(lock: LockFile) -> LockEntry | None:
        entry = lock.skills.get(name)
        return entry if entry and could_have(lock, entry) else None

    ours, theirs = entry_in(sides.ours), entry_in(sides.theirs)
    if ours and theirs and ours.collection != theirs.collection:
        if conflict := find_name_conflict(name, [ours, theirs]):
            raise conflict
        return ours
    member = ours or theirs
    if not (member and could_have(sides.ours, member) and could_have(sides.theirs, member)):
        return member
    if name in manifest.members and not (ours and theirs):
        # An update keeps a member that has overrides, but installs none that is withdrawn.
        return member._replace(is_withdrawn=bool(manifest.collections[member.collection].lock))
    return _merge_entries(sides.base.skills.get(name), ours, theirs, keep)


def _merge_entries(
    base: LockEntry | None, ours: LockEntry | None, theirs: LockEntry | None, keep: Side | None
) -> LockEntry | None:
    if ours and theirs and _brings(ours) == _brings(theirs):  # perhaps from two commits
        is_unmoved = base and (ours.pin, ours.listed_at) == (base.pin, base.listed_at)
        chosen: LockEntry | None = theirs if is_unmoved else ours
    elif ours and theirs and _has_two_patches(base, ours, theirs):
        chosen = _settle(ours, theirs, keep)
    elif _pin_of(ours) == _pin_of(base):
        chosen = theirs
    elif _pin_of(theirs) == _pin_of(base):
        chosen = ours
    else:
        chosen = _settle(ours, theirs, keep)
    if not (chosen and ours and theirs):
        return chosen
    was_withdrawn = base is not None and base.is_withdrawn
    is_withdrawn = theirs.is_withdrawn if ours.is_withdrawn == was_withdrawn else ours.is_withdrawn
    return chosen._replace(is_withdrawn=is_withdrawn)


def _brings(entry: LockEntry) -> object:
    return entry.request, entry.from_outside


def _has_two_patches(base: LockEntry | None, ours: LockEntry, theirs: LockEntry) -> bool:
    """Whether one side has patched the skill, and the other has taken a followed lock's patch."""
    own_patch = ours.own_patch or theirs.own_patch
    is_new = own_patch not in ("", base and base.own_patch)
    return (
        is_new
        and bool(ours.inherited_patch or theirs.inherited_patch)
        and not (base and base.inherited_patch)
    )


def _pin_of(entry: LockEntry | None) -> object:
    return entry and (entry.version, _brings(entry))


def _settle(ours: T | None, theirs: T | None, keep: Side | None) -> T | None:
    if keep == "theirs":
        return theirs
    # A local source is its own pin: the merged folder is locked afresh if it differs.
    if keep == "ours" or (ours and theirs and ours.source.local_path is not None):
        return ours
    raise UsageError(
        "the two sides of the merge pin it differently",
        details=[f"ours    {_shown(ours)}", f"theirs  {_shown(theirs)}"],
        hint=KEEP_HINT,
    )


def _shown(pinned: LockEntry | Collection | None) -> str:
    if pinned is None:
        return "removed"
    version = pinned.version
    if isinstance(pinned, LockEntry) and not version.revision:
        return pinned.upstream
    words = [version.revision, version.tag, version.published]
    if isinstance(pinned, LockEntry) and pinned.patch:
        words.append(
            f"patched by {pinned.collection if pinned.inherited_patch else 'this project'}"
        )
    return "  ".join(filter(None, words))
