"""Compares the lock with the manifest. Nothing here writes or goes online."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from skillsync.content.paths import SKILL_FILE, fold
from skillsync.errors import CheckError, NotFoundError, SkillsyncError, short_list
from skillsync.escape import command_line
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.names import SKILL
from skillsync.formats.overrides import LOCKED_KEYS, as_locked
from skillsync.git.clones import Clones
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.project import Project

if TYPE_CHECKING:
    from skillsync.resolve.folder_changes import FolderChange

_MOST_LEFT_OUT = 10  # warnings for one collection
_UNDECLARED = "is locked but no longer declared"
_UNLOCKED = "is declared but not locked"
_OTHER_SOURCE = "is locked for another source or revision"


class Stale(NamedTuple):
    name: str  # of a skill or a collection
    message: str
    hides_content: bool  # whether an `install` could bring in what the lock does not show


def find_stale(
    project: Project,
    settings: Settings,
    reporter: Reporter,
    *,
    is_shipped: bool = False,
    once: bool = False,
) -> list[Stale]:
    """Every way in which the lock is behind the manifest, or behind a folder that it names.

    `settings` has the policy that decides whether a folder's new skill would be taken. A project
    that `is_shipped` may have lost its executable bits and its patch files. A check says each time
    what it could not compare; with `once`, that is said only when it is new.
    """
    found = []
    for name in sorted({*project.manifest.collections, *project.lock_file.collections}):
        if why := _why_collection(project, name):
            found.append(Stale(name, f"the collection {name} {why}", why != _UNDECLARED))

    clones = Clones(settings, reporter, for_a_pin=True)
    stale_pins, absent_folders = find_stale_pins(project, clones, with_modes=not is_shipped)
    changes = {}
    if any(each.source.local_path is not None for each in project.manifest.collections.values()):
        from skillsync.resolve.folder_changes import find_folder_changes

        changes = find_folder_changes(project, settings, clones, stale_pins, absent_folders)
    for owner, change in sorted(changes.items()):
        is_old_lock = project.lock_file.version < 3
        if why := (change.without_reread() if is_old_lock else change).describe():
            folder = project.manifest.collections[owner].source.label
            message = f"the collection {owner} follows {folder}, which {why}"
            found.append(Stale(owner, message, not change.only_loses))
        names = newly_left_out(owner, change.left_out, reporter) if once else change.left_out
        for name in sorted(names)[:_MOST_LEFT_OUT]:
            reporter.warn(f"{owner}: {name} is left out: {change.left_out[name]}")
    if absent_folders:
        warn_of_absent_folders(without_lost(absent_folders, changes), reporter, once=once)
    for name, why in (_find_stale_overrides(project, is_shipped) | stale_pins).items():
        found.append(Stale(name, f"{name} {why}", why != _UNDECLARED))
    return found


def find_stale_pins(
    project: Project, clones: Clones, *, with_modes: bool = True
) -> tuple[dict[str, str], dict[str, SkillsyncError]]:
    """Why each stale pin is so; and the skills whose local folders are absent, and not stale."""
    manifest, lock = project.manifest, project.lock
    names = sorted({*manifest.skills, *manifest.members, *lock})
    uses = Counter(map(fold, names) if manifest.collections else ())
    stale = {}
    absent: dict[str, SkillsyncError] = {}
    for name in names:
        entry = lock.get(name)
        if entry is None:
            stale[name] = _UNLOCKED
        elif why := _why_entry(project, name, entry, shares_folder=uses[fold(name)] > 1):
            stale[name] = why
        elif not project.stays_disabled(name):
            try:
                change = _local_change(project, name, entry, clones, with_modes=with_modes)
            except NotFoundError as error:
                change, absent[name] = "", error
            except SkillsyncError as error:
                change = error.message
            if change:
                stale[name] = f"has changed in {entry.source.local_path}: {change}"
    return stale, absent


def without_lost(
    absent: Mapping[str, SkillsyncError], changes: "Mapping[str, FolderChange]"
) -> dict[str, SkillsyncError]:
    """The absent skills that keep their pins."""
    lost: set[str] = set()
    for change in changes.values():
        lost.update(change.lost, change.withdrawn)
    return {name: error for name, error in absent.items() if name not in lost}


def warn_of_absent_folders(
    errors: Mapping[str, SkillsyncError], reporter: Reporter, *, once: bool
) -> None:
    warnings = [f"{name}: {error.message}; using the lock" for name, error in errors.items()]
    for warning in reporter.only_new("absent folders", warnings) if once else warnings:
        reporter.warn(warning)


def newly_left_out(owner: str, reasons: Mapping[str, str], reporter: Reporter) -> list[str]:
    """Of the skills that a collection leaves out, those not yet named for that reason."""
    if not reasons:  # the run may not have listed its members
        return []
    names = {f"{name}: {reasons[name]}": name for name in sorted(reasons)}
    return [names[line] for line in reporter.only_new(f"left out of {owner}", list(names))]


def require_fresh(project: Project, settings: Settings, reporter: Reporter) -> None:
    hint = "run `skillsync lock` and commit the result"
    if not project.has_lock:
        raise CheckError(f"there is no {LOCK_FILE}", hint=hint)
    if details := [stale.message for stale in find_stale(project, settings, reporter)]:
        raise CheckError(f"{LOCK_FILE} does not match {MANIFEST_FILE}", details=details, hint=hint)


def _find_stale_overrides(project: Project, is_shipped: bool) -> dict[str, str]:
    """The entries that must be locked again at the same pin, and why."""
    manifest = project.manifest
    stale: dict[str, str] = {}
    for name, entry in sorted(project.lock.items()):
        declared = manifest.overrides_of(name, entry.collection)
        if as_locked(declared) != entry.overrides:
            for key in LOCKED_KEYS:
                if getattr(declared, key) != getattr(entry.overrides, key):
                    other = "other" if key.endswith("s") else "another"
                    stale.setdefault(name, f"is locked for {other} `{key}`")
        elif project.stays_disabled(name):
            continue
        elif declared.patch:
            file = project.patch_file(name)
            if file.saved is None and is_shipped and entry.patch:
                continue
            if file.saved is None:
                stale[name] = f"has lost its patch, {file.label}"
            elif file.hash != entry.patch or entry.content.patch_from:
                stale[name] = f"is not locked with {file.label} as it is now (white space counts)"
        elif entry.patch and not manifest.inherits_patch(entry):
            stale[name] = "is locked with a patch that is no longer declared"
    return stale


def _why_collection(project: Project, name: str) -> str:
    declared = project.manifest.collections.get(name)
    locked = project.lock_file.collections.get(name)
    if declared is None:
        return _UNDECLARED
    if locked is None:
        return _UNLOCKED
    if not declared.follows_the_same(locked):
        return _OTHER_SOURCE
    return "" if declared.matches(locked) else "is locked for another `include` or `exclude`"


def _why_entry(project: Project, name: str, entry: LockEntry, *, shares_folder: bool) -> str:
    manifest, owner = project.manifest, entry.collection
    if name in manifest.skills:
        if manifest.overrides[name].editable != entry.is_editable:
            return f"is {'no longer' if entry.is_editable else 'not yet'} editable"
        return "" if not owner and entry.matches(manifest.skills[name]) else _OTHER_SOURCE
    if manifest.members.get(name, owner) != owner:
        return _OTHER_SOURCE
    if owner not in manifest.collections:
        return _UNDECLARED
    # The lock's own record knows what the manifest leaves to the environment.
    declared = manifest.collections[owner]
    source = project.lock_file.collections.get(owner, declared).source
    if shares_folder or not declared._replace(source=source).admits(name, entry.source):
        return f"is locked as a member of {owner}, and cannot be one"
    return "" if declared.matches_member(entry) else _OTHER_SOURCE


def _local_change(
    project: Project, name: str, entry: LockEntry, clones: Clones, *, with_modes: bool
) -> str:
    """What has changed in a skill's local folder; empty if nothing has, or it has none."""
    if entry.is_editable:
        is_a_skill = (entry.linked_folder(project.root) / SKILL_FILE).is_file()
        return "" if is_a_skill else f"there is no {SKILL_FILE}"
    listing = entry.source.list_local(project.root, entry.upstream, entry.listing, clones)
    if listing is None:
        return ""
    if entry.patch:  # the lock lists the result, and has only a hash of the source
        return "" if listing.content == entry.upstream else "its content"
    if not with_modes:
        listing = listing.with_modes_of(entry.listing)
    differences = entry.listing.differences(listing)
    paths = short_list([difference.path for difference in differences])
    if {difference.kind for difference in differences} == {"mode"}:
        update = command_line("skillsync update", project.names.word_for(name, SKILL))
        return f"the mode of {paths} (on Windows, lock it with `{update}`)"
    return paths
