"""Merges the sides of a lock that git could not merge. Every pin comes from one side, unmoved."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, TypeAlias, TypeVar

from skillsync.content.folder import checkout_root
from skillsync.errors import ContentError, SkillsyncError, UsageError, raise_together
from skillsync.formats.collection import Collection, find_name_conflict
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, NO_LOCK, LockFile, parse_lock
from skillsync.formats.manifest import Manifest
from skillsync.formats.overrides import NO_OVERRIDES
from skillsync.formats.toml_text import decode
from skillsync.git.command import Git, GitFailed
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.source import Request
from skillsync.workspace.project import Project

Side: TypeAlias = Literal["ours", "theirs"]
T = TypeVar("T", LockEntry, Collection)

_BASE, _OURS, _THEIRS = "1", "2", "3"  # the stages of a conflict in git's index
_MARKER = re.compile(r"(<{7,}|\|{7,}|={7,}|>{7,})( |\r?$)")


class Sides(NamedTuple):
    base: LockFile
    ours: LockFile
    theirs: LockFile


def merge_conflicted(
    project: Project, keep: Side | None, settings: Settings, reporter: Reporter
) -> LockFile:
    """Merge a lock that has conflict markers. `keep` settles the pins that both sides moved."""
    sides = None
    if checkout_root(project.root):
        try:
            sides = _from_git(Git(project.root, settings, reporter))
        except GitFailed as failure:
            complaint = failure.details[0] if failure.details else failure.message
            reporter.warn(f"going by the conflict markers alone ({complaint})")
    return merge_locks(project.manifest, sides or _from_markers(project.saved_lock or ""), keep)


def merge_locks(manifest: Manifest, sides: Sides, keep: Side | None) -> LockFile:
    merged = _merge(manifest, Sides(*(side.without_licences() for side in sides)), keep)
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
    # Only the pins can disagree. Between them, the sides have seen what either's patterns admit.
    seen = ours.patterns if declared.patterns.are_within(ours.patterns) else theirs.patterns
    base = base._replace(patterns=seen) if base else None
    return _three_ways(base, ours._replace(patterns=seen), theirs._replace(patterns=seen), keep)


def _collection_in(lock: LockFile, name: str, declared: Collection) -> Collection | None:
    locked = lock.collections.get(name)
    return locked if locked and declared.follows_the_same(locked) else None


def _merge_single(name: str, request: Request, sides: Sides, keep: Side | None) -> LockEntry | None:
    def entry_in(lock: LockFile) -> LockEntry | None:
        entry = lock.skills.get(name)
        return entry if entry and entry.matches(request) else None

    ours, theirs = entry_in(sides.ours), entry_in(sides.theirs)
    if ours is None or theirs is None:
        return ours or theirs
    return _merge_entries(sides.base.skills.get(name), ours, theirs, keep)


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
    return _merge_entries(sides.base.skills.get(name), ours, theirs, keep)


def _merge_entries(
    base: LockEntry | None, ours: LockEntry | None, theirs: LockEntry | None, keep: Side | None
) -> LockEntry | None:
    """Overrides and patches are not disputed: the merged manifest and patch file settle them."""
    base, ours, theirs = (
        entry and entry._replace(overrides=NO_OVERRIDES) for entry in (base, ours, theirs)
    )
    if ours and theirs and ours.patch != theirs.patch and ours.has_the_pin_of(theirs):
        return ours
    if ours and theirs and _unlisted(ours) == _unlisted(theirs) and ours != base:
        return ours
    return _three_ways(base, ours, theirs, keep)


def _unlisted(entry: LockEntry) -> LockEntry:
    """Without the collection's commit: two of its commits can offer one pin."""
    return entry._replace(listed_at="", content=entry.content._replace(patch_from=None))


def _three_ways(base: T | None, ours: T | None, theirs: T | None, keep: Side | None) -> T | None:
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


def _shown(pinned: LockEntry | Collection | None) -> str:
    if pinned is None:
        return "removed"
    version = pinned.version
    if isinstance(pinned, LockEntry) and not version.revision:
        return pinned.upstream
    return "  ".join(filter(None, (version.revision, version.tag, version.published)))


def _from_git(git: Git) -> Sides | None:
    """Git has all three versions whole. Markers can leave one skill's lines under another."""

    def words(*args: str) -> list[str]:
        return git.run(*args, ok=(0, 1)).decode(errors="replace").split()  # 1 is "none"

    def lock(blob: str) -> LockFile:
        if not blob:
            return NO_LOCK
        return parse_lock(decode(git.run("cat-file", "blob", blob), LOCK_FILE, MAX_LOCK))

    def blob_in(commit: str) -> str:
        row = words("ls-tree", commit, "--", LOCK_FILE)
        return row[2] if row else ""

    # Rows of mode, blob, stage and path: still in conflict, or since staged with `git add`.
    listings = (words("ls-files", flag, "--", LOCK_FILE) for flag in ("-u", "--resolve-undo"))
    rows = next(filter(None, listings), [])
    blobs = dict(zip(rows[2::4], rows[1::4], strict=False))
    if not blobs and len(parents := words("log", "-1", "--format=%P", "--", LOCK_FILE)) == 2:
        commits = [*parents, *words("merge-base", *parents)]  # the markers were committed
        blobs = dict(zip((_OURS, _THEIRS, _BASE), map(blob_in, commits), strict=False))
    if not {_OURS, _THEIRS} <= blobs.keys():
        return None
    ours, theirs = lock(blobs[_OURS]), lock(blobs[_THEIRS])
    try:
        return Sides(lock(blobs.get(_BASE, "")), ours, theirs)
    except (ContentError, UsageError):  # a base that is itself a merge can hold markers
        return Sides(NO_LOCK, ours, theirs)


def _from_markers(text: str) -> Sides:
    def side(mark: str) -> Iterator[str]:
        section = ">"
        for line in text.removeprefix("\ufeff").split("\n"):
            if _MARKER.match(line):
                section = line[0]
            elif section in (">", mark):
                yield line

    try:
        return Sides(NO_LOCK, parse_lock("\n".join(side("<"))), parse_lock("\n".join(side("="))))
    except SkillsyncError as error:
        raise UsageError(
            f"the two sides of the conflict in {LOCK_FILE} cannot be told apart",
            details=[error.message],
            hint=f"restore one with `git checkout BRANCH -- {LOCK_FILE}` and run `skillsync lock`; "
            "that pins the other side's skills afresh, so review them with `skillsync diff`",
        ) from None
