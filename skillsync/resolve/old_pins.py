"""Decides which old pins stay although an update could move them, and which `--prune` drops."""

from collections.abc import Sequence

from skillsync.errors import UnavailableError
from skillsync.formats.entry import Lock, LockEntry, members_by_collection
from skillsync.resolve.model import (
    CollectionResult,
    Failed,
    Gone,
    Missing,
    Requirement,
    Resolution,
    Resolved,
    Result,
    TooYoung,
    Unchanged,
)
from skillsync.store.store import Store, prove_pins
from skillsync.workspace.project import Project


def prune(resolution: Resolution) -> Resolution:
    """Drop what a followed lock has removed, and with `--prune` all that is gone.

    A collection goes only if all of it is being updated.
    """

    def goes(missing: Missing) -> bool:
        return bool(missing.withdrawn_by) or (resolution.scope.prunes and not missing.is_ambiguous)

    scope, members = resolution.scope, members_by_collection(resolution.project.lock)
    pruned, collections = [], {}
    for name, outcome in resolution.collections.items():
        is_all_updated = name in scope.updated_collections and scope.held.isdisjoint(members[name])
        if outcome.missing and goes(outcome.missing) and is_all_updated:
            pruned.append(outcome.missing)
        else:
            collections[name] = outcome

    results = []
    for result in resolution.results:
        owner = result.requirement.collection
        if isinstance(result, Gone) and goes(result.missing):
            pruned.append(result.missing)
        elif owner in collections or owner not in resolution.collections:
            results.append(result)
    return resolution._replace(results=results, collections=collections, pruned=pruned)


def spare_disabled(resolution: Resolution) -> Resolution:
    """A disabled skill or collection keeps its entry on an error, unless the command names it."""
    project, scope = resolution.project, resolution.scope
    collections, spared = dict(resolution.collections), set()
    members = members_by_collection(project.lock)
    for name, outcome in resolution.collections.items():
        if outcome.error and _is_all_disabled(project, name, members[name]):
            notice = f"it is disabled, and keeps its pin: {outcome.error.message}"
            collections[name] = CollectionResult(
                project.lock_file.collections[name], notices=[notice]
            )
            spared.add(name)

    results: list[Result] = []
    for name, entry in project.lock.items():
        if entry.collection in spared:
            results.append(Unchanged(Requirement.of(name, entry), entry))
    for result in resolution.results:
        name, requirement = result.name, result.requirement
        old, own = project.lock.get(name), scope.pinned.get(name)
        is_asked_for = name in scope.released or (own is not None and own.entry != old)
        if isinstance(result, Failed) and result.error.skills == (name,) and not is_asked_for:
            is_sound = requirement.locked == old and not requirement.is_stale
            if old and is_sound and requirement.overrides.enabled is False:
                result = Unchanged(requirement, old.with_overrides(enabled=False), result.error)
        if requirement.collection not in spared:
            results.append(result)
    return resolution._replace(results=results, collections=collections)


def _is_all_disabled(project: Project, collection: str, members: Lock) -> bool:
    record = project.lock_file.collections.get(collection)
    if not (record and project.manifest.collections[collection].matches(record)):
        return False
    is_off = project.manifest.collection_overrides[collection].enabled is False
    return is_off and all(map(project.stays_disabled, members))


def keep_old_pins(resolution: Resolution, store: Store) -> Resolution:
    """Undo each move that brings nothing new, of a skill or of a collection.

    This is why a member has a pin of its own: an update of a large collection changes only the
    lines of the skills that changed, and git can merge two such updates.
    """
    results = keep_same_content(resolution.results, resolution.project.lock, store)
    return _keep_collection_pins(resolution._replace(results=results), store)


def keep_same_content(results: Sequence[Result], lock: Lock, store: Store) -> list[Result]:
    """Keep the old pin if the new version has the same content and the old one still verifies."""
    same, to_prove = set(), {}
    for result in results:
        old = lock.get(result.name)
        if not (old and isinstance(result, Resolved) and result.download):
            continue
        if _has_the_same_content(old, result.entry):
            if old.pin == result.entry.pin:
                same.add(result.requirement.key)
            elif old.revision != result.entry.revision:
                same.add(result.requirement.key)
                to_prove[result.name] = old.without_licence()
    errors = {error.skills[0]: error for error in prove_pins(store, to_prove)}

    kept: list[Result] = []
    for result in results:
        error = errors.get(result.name)
        if not (isinstance(result, Resolved) and result.requirement.key in same):
            kept.append(result)
        elif isinstance(error, UnavailableError):
            kept.append(Failed(result.requirement, error))
        elif error:  # the old pin is false, and the new one repairs it
            kept.append(result)
        else:
            entry = lock[result.name]._replace(overrides=result.entry.overrides)
            kept.append(Unchanged(result.requirement, entry, patch_edit=result.patch_edit))
            if result.name in to_prove:
                store.cache.verified_pins.record(entry, result.entry.revision)
    return kept


def _keep_collection_pins(resolution: Resolution, store: Store) -> Resolution:
    """Keep a collection's pin if its members stay and it still verifies. A preview believes it."""
    old = resolution.project.lock_file
    staying = {}
    changed = set()  # the collections
    for result in resolution.results:
        if isinstance(result, Unchanged | Gone):
            was_withdrawn = result.name in old.skills and old.skills[result.name].is_withdrawn
            if result.entry.is_withdrawn != was_withdrawn:
                changed.add(result.entry.collection)
            staying[result.name] = result.entry.collection
        elif not isinstance(result, TooYoung):
            changed.add(result.requirement.collection)
    for name in staying.keys() | old.skills.keys():
        before = old.skills[name].collection if name in old.skills else ""
        if staying.get(name) != before:
            changed.update((before, staying.get(name, "")))

    pins = {}
    for name, outcome in resolution.collections.items():
        record, locked = outcome.record, old.collections.get(name)
        if name in changed or not (record and locked and record.follows_the_same(locked)):
            continue
        approvals = record.approvals_of(name, old.skills)
        says_the_same = (record.deny, approvals) == (locked.deny, locked.approvals)
        if record.version != locked.version and says_the_same:
            pins[name] = locked.pin
    errors = {}
    if pins and not resolution.scope.is_preview:
        errors = {error.skills[0]: error for error in store.sources.prove(pins)}

    collections = dict(resolution.collections)
    for name, pin in pins.items():
        outcome = collections[name]
        if isinstance(errors.get(name), UnavailableError):
            collections[name] = outcome._replace(error=errors[name])
        elif outcome.record and name not in errors:
            collections[name] = outcome._replace(record=outcome.record.with_version(pin.version))
    return resolution._replace(collections=collections)


def _has_the_same_content(old: LockEntry, new: LockEntry) -> bool:
    is_same_skill = (old.request, old.collection) == (new.request, new.collection)
    return is_same_skill and (old.upstream, old.content) == (new.upstream, new.content)
