"""Selects a version for each requirement, fetches it, and keeps the old pin where it can."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import takewhile
from typing import TypeAlias

from skillsync.content.paths import suggest_keep
from skillsync.content.tree import find_siblings
from skillsync.errors import (
    InactiveError,
    NotFoundError,
    SkillsyncError,
    TooYoungError,
    UnavailableError,
    raise_together,
)
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.lockfile import check_readable
from skillsync.policy import AgeLimit, Policy
from skillsync.resolve.model import (
    Download,
    Failed,
    Gone,
    Requirement,
    Resolution,
    Resolved,
    Result,
    Selection,
    TooYoung,
    Unchanged,
    failed,
)
from skillsync.sources.client import Fetched
from skillsync.sources.source import Pin, Request, Version
from skillsync.store.cache import Evidence
from skillsync.store.store import Store, prove_pins

_MOST_CANDIDATES = 100  # a branch has as many versions as commits

Advance: TypeAlias = Callable[[str], None]


def progress(requirements: Iterable[Requirement], store: Store) -> AbstractContextManager[Advance]:
    """Count the requirements that `select` and `fetch` will ask a source about."""
    requests = {}
    for requirement in requirements:
        if requirement.needs_source and not requirement.exact:
            requests[requirement.key] = requirement.request
    return store.sources.progress("Resolving", requests)


def select(requirements: Sequence[Requirement], policy: Policy, store: Store) -> list[Selection]:
    """One selection for each requirement, in order. No content is downloaded."""
    selections, limits = {}, {}
    unlimited, limited = {}, {}
    for requirement in requirements:
        key, request = requirement.key, requirement.request
        limits[key] = policy.age_limit(request.source, requirement.name, requirement.collection)
        if selection := _select_without_listing(requirement, limits[key]):
            selections[key] = selection
        elif limits[key]:
            limited[key] = request
        else:
            unlimited[key] = request

    listed = dict(store.sources.versions(unlimited)) | dict(store.sources.version_history(limited))
    for requirement in requirements:
        key = requirement.key
        if key in listed:
            selections[key] = _select_from(listed[key], requirement, limits[key])
    return [selections[requirement.key] for requirement in requirements]


def fetch(
    selections: Sequence[Selection], store: Store, advance: Advance, *, is_preview: bool = False
) -> list[Result]:
    """One result for each selection, in order. What is downloaded goes to the cache."""
    results: dict[str, Result] = {}
    pending = {selection.requirement.key: selection for selection in selections}
    while pending:
        pins = {}
        for key, selection in pending.items():
            if result := _result_without_download(selection, store, is_preview):
                results[key] = result
                advance(key)
            else:
                pins[key] = Pin(*selection.requirement.request, selection.eligible[0])

        next_best = {}
        for key, fetched in store.sources.fetch(pins):
            selection = pending[key]
            if isinstance(fetched, InactiveError) and len(selection.eligible) > 1:
                next_best[key] = selection._replace(eligible=selection.eligible[1:])
            else:
                results[key] = _result_of_download(selection, fetched, store)
                advance(key)
        pending = next_best
    return [_explain_absence(item, results[item.requirement.key], store) for item in selections]


def read_skills(requirements: Sequence[Requirement], policy: Policy, store: Store) -> list[Result]:
    """Select and fetch skills that no manifest declares yet. Each is `Resolved` or `Failed`."""
    for requirement in requirements:
        store.guard.expect(policy, requirement.request.source, requirement.name)
    with progress(requirements, store) as advance:
        return fetch(select(requirements, policy, store), store, advance)


def require_skills(
    requests: Mapping[str, Request], policy: Policy, store: Store
) -> dict[str, Resolved]:
    """`read_skills` for skills with known names. It raises their errors together."""
    requirements = [Requirement(name, request) for name, request in requests.items()]
    results = read_skills(requirements, policy, store)
    raise_together(result.error for result in results if isinstance(result, Failed))
    return {result.name: result for result in results if isinstance(result, Resolved)}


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


def stays_without_download(
    entry: LockEntry, versions: Sequence[Version], evidence: Evidence, *, is_preview: bool
) -> bool:
    """Whether a list of versions, the best first, is enough to show that a pin will not move.

    `evidence` is how this entry compared with an earlier download of the best version. An update
    repairs false entries, so it needs proof. A preview believes the lock until it knows better.
    """
    best = versions[0]
    if best.revision == entry.revision and best.tag != entry.version.tag:
        return False
    if evidence is Evidence.AGREES and best.is_content_addressed:
        return True
    if not is_preview or evidence is Evidence.DIFFERS:
        return False
    if evidence is Evidence.AGREES:
        return any(_is_pinned(entry, version) for version in versions)
    return _is_pinned(entry, best)


def find_too_young(history: Sequence[Version], limit: AgeLimit | None) -> list[Version]:
    """The versions that come before the best one that is old enough."""
    if limit is None:
        return []
    return list(takewhile(lambda version: limit.refuses(version.published), history))


def find_eligible(
    history: Sequence[Version], limit: AgeLimit | None, pinned: Version
) -> Sequence[Version]:
    """The versions that `min-age` lets a pin move to. A pin never moves back for its age.

    `pinned` has no time if it was resolved for another request. It can then stay only if it answers
    this one too, and if nothing is eligible that is an error.
    """
    if limit is None:
        return history
    too_young = find_too_young(history, limit)
    eligible = []
    for version in history[len(too_young) : len(too_young) + _MOST_CANDIDATES]:
        if not limit.refuses(version.published):
            eligible.append(version)
    if not too_young:
        return eligible

    for version in too_young:
        if version.revision == pinned.revision:
            return [version]
    if not (eligible or pinned.published):
        raise limit.error(min(version.published for version in too_young))
    return eligible if eligible and eligible[0].published >= pinned.published else []


def find_first_change(
    key: str, request: Request, versions: Sequence[Version], content: str | None, store: Store
) -> Version | None:
    """The oldest of some versions, newest first, since which a skill has had other content.

    In a busy repository the newest commit is always young, though the change may be due tomorrow.
    """

    def has_changed(version: Version) -> bool:
        [(_, fetched)] = store.sources.fetch({key: Pin(*request, version)})
        if isinstance(fetched, SkillsyncError):
            return not isinstance(fetched, NotFoundError)
        return fetched.tree.listing.content != content

    return find_first(versions, has_changed)


def find_first(versions: Sequence[Version], holds: Callable[[Version], bool]) -> Version | None:
    """Bisect some versions, newest first, for the oldest since which something holds."""
    if not (versions and holds(versions[0])):
        return None
    oldest_first = versions[::-1]
    return oldest_first[bisect_left(oldest_first, True, hi=len(versions) - 1, key=holds)]


def _select_without_listing(requirement: Requirement, limit: AgeLimit | None) -> Selection | None:
    """None if the source must be asked for its versions."""
    request, current = requirement.request, requirement.current
    if requirement.exact:
        parts = requirement.exact.version, requirement.changed_at or Version()
        newest_part = max(parts, key=lambda version: version.published)
        if limit and limit.refuses(newest_part.published):
            return Selection(requirement, too_young=[newest_part], limit=limit)
        return Selection(requirement, [requirement.exact.version])
    if not requirement.needs_source:
        return Selection(requirement)
    if requirement.version is not None:
        if limit and current and limit.refuses(current.version.published):
            return Selection(requirement)  # its collection's commit may be older than its own
        return Selection(requirement, [requirement.version])
    named = request.source.exact_version(request.requested)
    return Selection(requirement, [named]) if named and not (current or limit) else None


def _select_from(
    versions: Sequence[Version] | SkillsyncError, requirement: Requirement, limit: AgeLimit | None
) -> Selection:
    if isinstance(versions, SkillsyncError):
        return Selection(requirement, error=versions)
    if requirement.current:
        pinned = requirement.current.version
    else:
        pinned = Version(requirement.locked.revision if requirement.locked else "")
    too_young = find_too_young(versions, limit)
    try:
        return Selection(requirement, find_eligible(versions, limit, pinned), too_young, limit)
    except TooYoungError as error:
        return Selection(requirement, (), too_young, limit, error)


def _result_without_download(selection: Selection, store: Store, is_preview: bool) -> Result | None:
    requirement, current = selection.requirement, selection.requirement.current
    if selection.error:
        return failed(requirement, selection.error)
    if not selection.eligible:
        if requirement.locked and not (requirement.exact and requirement.is_stale):
            return Unchanged(requirement, requirement.locked)
        assert selection.limit
        return failed(requirement, selection.limit.error(selection.too_young[0].published))
    if requirement.exact:
        return Resolved(requirement, requirement.exact)  # `prove_exact_pins` fetches it
    if current:
        evidence = store.cache.verified_pins.look_up(current, selection.eligible[0].revision)
        if stays_without_download(current, selection.eligible, evidence, is_preview=is_preview):
            return Unchanged(requirement, current)
    return None


def _result_of_download(
    selection: Selection, fetched: Fetched | SkillsyncError, store: Store
) -> Result:
    requirement, locked = selection.requirement, selection.requirement.locked
    if isinstance(fetched, SkillsyncError):
        return failed(requirement, fetched)
    try:
        if locked:
            fetched = fetched.as_locked(locked.upstream, locked.listing)
        fetched = fetched.as_checked_out()
        tree = fetched.tree
        if tree.new_pin_error and not (locked and locked.upstream == tree.listing.content):
            return failed(requirement, tree.new_pin_error)
        download = Download(
            own_name=tree.front.name or requirement.request.source.default_name,
            lints=tree.lints,
            ignored_paths=suggest_keep(tree.ignore_files, tree.files),
            siblings=find_siblings(tree.files),
        )
        entry = store.add(requirement.request, fetched)
        check_readable(entry)
    except SkillsyncError as error:
        return failed(requirement, error)
    entry = entry._replace(collection=requirement.collection, listed_at=requirement.listed_at)
    return Resolved(requirement, entry, download, has_younger=bool(selection.too_young))


def _explain_absence(selection: Selection, result: Result, store: Store) -> Result:
    """A new skill that the eligible version lacks, and a younger one has, is merely too young."""
    requirement, limit = selection.requirement, selection.limit
    is_absent = isinstance(result, Failed) and isinstance(result.error, NotFoundError)
    if not (is_absent and limit) or requirement.current:
        return result
    first = find_first_change(
        requirement.key, requirement.request, selection.too_young, None, store
    )
    return failed(requirement, limit.error(first.published)) if first else result


def _keep_collection_pins(resolution: Resolution, store: Store) -> Resolution:
    """Keep a collection's pin if its members stay and it still verifies. A preview believes it."""
    old = resolution.project.lock_file
    staying = {}
    changed = set()  # the collections
    for result in resolution.results:
        if isinstance(result, Unchanged | Gone):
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
        if record.version != locked.version:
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


def _is_pinned(entry: LockEntry, version: Version) -> bool:
    """As far as a list of versions tells. A source with no revisions must always be read."""
    return (
        version.revision != ""
        and version.revision == entry.revision
        and version.published in ("", entry.version.published)
        and version.archive in ("", entry.version.archive)
    )
