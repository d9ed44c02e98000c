"""Holds pinned skills to the user's consent and to the policy, and records their licences."""

from collections.abc import Sequence

from skillsync.errors import DeniedError, SkillsyncError
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import LockFile
from skillsync.policy import Policy
from skillsync.resolve.model import (
    CollectionResult,
    Failed,
    Pinned,
    Requirement,
    Resolution,
    Resolved,
    Result,
    Scope,
    Unchanged,
    failed,
    pinned_entries,
)
from skillsync.store.store import Store, check_lock, find_scans, with_licences
from skillsync.workspace.project import Project
from skillsync.workspace.trust import load_trust


def check_trust(resolution: Resolution, store: Store) -> Resolution:
    """Refuse new content from a source that the user has not trusted.

    A source that the lock has is read again without asking, so its result is checked here. A
    member's error is about its collection, because even the names of the members may be private.
    """
    project = resolution.project
    trust = load_trust(project.workspace, store.settings, project.typed)
    results = []
    for result in resolution.results:
        old = project.lock.get(result.name)
        if isinstance(result, Pinned) and not (old and has_the_same_upstream(old, result.entry)):
            owner = result.entry.collection
            record = resolution.collections.get(owner, CollectionResult()).record
            error = trust.check_source(record.source) if record else None
            error = error or trust.check_source(result.entry.source)
            if error:
                result = Failed(result.requirement, error.about(owner or result.name))
        results.append(result)

    collections = dict(resolution.collections)
    for name, outcome in resolution.collections.items():
        if outcome.left_out and outcome.record and trust.check_source(outcome.record.source):
            known = {
                member: why for member, why in outcome.left_out.items() if member in project.lock
            }
            collections[name] = outcome._replace(left_out=known)
    return resolution._replace(results=results, collections=collections)


def refuse_denied(results: Sequence[Result], lock: Lock, policy: Policy) -> list[Result]:
    """A denied version is never chosen. A skill that has a sound pin keeps it."""
    allowed: list[Result] = []
    for result in results:
        requirement, locked = result.requirement, result.requirement.locked
        error = _check_denied(result, lock, policy) if isinstance(result, Resolved) else None
        is_a_moved_member = locked is None and result.name in lock and requirement.may_move
        if not (error and isinstance(result, Resolved)):
            allowed.append(result)
        elif locked and not requirement.is_stale:
            is_new = result.entry.from_outside != locked.from_outside
            allowed.append(Unchanged(requirement, locked, error if is_new else None))
        elif requirement.overrides.enabled is False and not is_a_moved_member:
            allowed.append(result)  # it needs some pin, and is not installed
        else:
            allowed.append(failed(requirement, error))
    return allowed


def _check_denied(result: Resolved, lock: Lock, policy: Policy) -> DeniedError | None:
    """A skill does not escape a rule for its source by moving within its repository."""
    old, new = lock.get(result.name), result.entry
    error = policy.check_denied(new)
    if not error and old and result.requirement.may_move and old.source.is_sibling(new.source):
        return policy.check_denied(old.source)
    return error


def record_licences(resolution: Resolution, policy: Policy, store: Store) -> Resolution:
    """Look up the licence of each new pin.

    A pin that stays keeps its licence, unless it is being updated, or lacks one that the policy
    needs. A failed lookup fails nothing here.
    """
    project = resolution.project
    needed = policy.lacking_a_licence(project.lock)
    refreshes = project.lock_file.records_licences and not resolution.scope.is_preview
    entries, to_look_up = {}, {}
    for result in resolution.results:
        if not isinstance(result, Pinned):
            continue
        name, old = result.name, project.lock.get(result.name)
        stays = old is not None and old.has_the_pin_of(result.entry)
        entries[name] = result.entry._replace(licence=old.licence if old and stays else "")
        if not stays or name in needed or (refreshes and result.requirement.may_move):
            to_look_up[name] = entries[name]
    licensed, unknown = with_licences(store, to_look_up, project.targets)
    entries |= licensed

    results = []
    for result in resolution.results:
        if isinstance(result, Pinned) and result.entry.licence != entries[result.name].licence:
            result = result._replace(entry=entries[result.name])
        results.append(result)
    return resolution._replace(results=results, unknown_licences=unknown)


def check_policy(resolution: Resolution, policy: Policy, store: Store) -> Resolution:
    """Fail what the policy refuses. Age and scans count only for content that is new."""
    project, entries = resolution.project, pinned_entries(resolution.results)
    records = {}
    if resolution.scope.only is None:
        for name, outcome in resolution.collections.items():
            if outcome.record:
                records[name] = outcome.record
    refusals = check_lock(store, policy, LockFile(entries, records), project.targets)

    new = {}
    for result in resolution.results:
        entry, old = _entry_to_check(result), project.lock.get(result.name)
        if entry and not (old and old.upstream == entry.upstream):
            new[result.name] = entry
    errors = find_failed_scans(new, policy, store) | _find_too_young(new, policy) | refusals.skills
    # Any other denied skill keeps its pin, and `build_changeset` takes it out of the targets.
    for name in resolution.scope.pinned.keys() & entries.keys():
        denial = policy.check_denied(entries[name])
        if denial and (name in new or entries[name].is_enabled):
            errors[name] = denial

    results = []
    for result in resolution.results:
        if _entry_to_check(result) and result.name in errors:
            result = failed(result.requirement, errors[result.name])
        elif isinstance(result, Pinned) and result.entry.collection in refusals.collections:
            result = Failed(result.requirement, refusals.collections[result.entry.collection])
        results.append(result)
    collections = dict(resolution.collections)
    for name, error in refusals.collections.items():
        collections[name] = collections[name]._replace(error=error)
    return resolution._replace(results=results, collections=collections)


def _entry_to_check(result: Result) -> LockEntry | None:
    """A conflict's version counts too, because `patch --rebase` takes it."""
    if isinstance(result, Failed) and result.conflict:
        return result.conflict.onto
    return result.entry if isinstance(result, Pinned) else None


def resolve_locked(project: Project, policy: Policy, store: Store) -> Resolution:
    """The resolution of a lock that is known to be fresh: it stays, if the policy allows it."""
    results = [
        Unchanged(Requirement.of(name, entry), entry) for name, entry in project.lock.items()
    ]
    records = project.lock_file.collections
    collections = {name: CollectionResult(record) for name, record in records.items()}
    return check_policy(
        Resolution(project, Scope(is_locked=True), results, collections), policy, store
    )


def find_failed_scans(entries: Lock, policy: Policy, store: Store) -> dict[str, SkillsyncError]:
    errors: dict[str, SkillsyncError] = {}
    for name, scan in find_scans(store.sources, entries):
        if isinstance(scan, SkillsyncError):
            if policy.scan_binding(name, entries[name]):
                errors[name] = scan.about(name)
        elif refusal := policy.check_scan(name, entries[name], scan):
            errors[name] = refusal.about(name)
    return errors


def has_the_same_upstream(old: LockEntry, new: LockEntry) -> bool:
    """Whether a new entry brings nothing new from outside: its source, or another's patch."""
    return old.upstream == new.upstream and (not new.content.patch_from or old.patch == new.patch)


def _find_too_young(entries: Lock, policy: Policy) -> dict[str, SkillsyncError]:
    """Check ages again: `select` may have gone by a skill's listed name, and not its own."""
    errors: dict[str, SkillsyncError] = {}
    for name, entry in entries.items():
        limit = policy.age_limit(entry.source, name, entry.collection)
        if limit and limit.refuses(entry.version.published):
            errors[name] = limit.error(entry.version.published)
    return errors
