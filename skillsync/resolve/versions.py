"""Selects a version for each requirement, and fetches it unless its pin plainly stays."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import takewhile
from typing import NamedTuple, TypeAlias

from skillsync.content.paths import suggest_keep
from skillsync.errors import (
    InactiveError,
    NotFoundError,
    SkillsyncError,
    TooYoungError,
    raise_together,
)
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import check_readable
from skillsync.policy import AgeLimit, Policy
from skillsync.resolve.model import (
    Download,
    Failed,
    Requirement,
    Resolved,
    Result,
    Selection,
    Unchanged,
    failed,
)
from skillsync.sources.client import Fetched
from skillsync.sources.source import Pin, Request, Version
from skillsync.store.cache import Evidence
from skillsync.store.store import Store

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
        if requirement.current and not requirement.is_stale and policy.check_denied(request.source):
            selections[key] = Selection(requirement)  # no other version could be chosen
        elif selection := _select_without_listing(requirement, limits[key]):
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
    selections: Sequence[Selection],
    policy: Policy,
    store: Store,
    advance: Advance,
    *,
    is_preview: bool = False,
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
            results[key] = _result_of_download(selection, fetched, store)
            if _tries_next_best(selection, results[key], policy):
                next_best[key] = selection._replace(eligible=selection.eligible[1:])
            else:
                advance(key)
        pending = next_best
    results |= _find_only_young(selections, results, store)
    return [results[selection.requirement.key] for selection in selections]


def read_skills(requirements: Sequence[Requirement], policy: Policy, store: Store) -> list[Result]:
    """Select and fetch skills that no manifest declares yet. Each is `Resolved` or `Failed`."""
    for requirement in requirements:
        store.guard.expect(policy, requirement.request.source, requirement.name)
    with progress(requirements, store) as advance:
        return fetch(select(requirements, policy, store), policy, store, advance)


def require_skills(
    requests: Mapping[str, Request], policy: Policy, store: Store
) -> dict[str, Resolved]:
    """`read_skills` for skills with known names. It raises their errors together."""
    requirements = [Requirement(name, request) for name, request in requests.items()]
    results = read_skills(requirements, policy, store)
    raise_together(result.error for result in results if isinstance(result, Failed))
    return {result.name: result for result in results if isinstance(result, Resolved)}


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


class Change(NamedTuple):
    """A skill that may have got other content in some versions."""

    request: Request
    versions: Sequence[Version]  # the newest first
    old_content: str | None  # None for a skill that is new


def date_changes(changes: Mapping[str, Change], store: Store) -> dict[str, Version]:
    """For each skill whose newest version has changed, the oldest since which it has.

    In a busy repository the newest commit is always young, though the change may be due tomorrow.
    All the skills are bisected together, so that each round is one batch for their source.
    """
    changed = {}  # the position of the oldest version that is known to have changed
    unknown = {}  # the positions that are still to be tried
    for key, change in changes.items():
        if change.versions:
            unknown[key] = range(len(change.versions))
    while unknown:
        tried, pins = {}, {}
        for key, positions in unknown.items():
            tried[key] = positions[len(positions) // 2] if key in changed else 0
            pins[key] = Pin(*changes[key].request, changes[key].versions[tried[key]])
        for key, fetched in store.sources.fetch(pins):
            if _differs(fetched, changes[key].old_content):
                changed[key] = tried[key]
                unknown[key] = range(tried[key] + 1, unknown[key].stop)
            else:
                unknown[key] = range(unknown[key].start, tried[key])
        unknown = {key: positions for key, positions in unknown.items() if positions}
    return {key: changes[key].versions[position] for key, position in changed.items()}


def _select_without_listing(requirement: Requirement, limit: AgeLimit | None) -> Selection | None:
    """None if the source must be asked for its versions."""
    if requirement.exact:
        return _select_exact(requirement, requirement.exact, limit)
    if not requirement.needs_source:
        return Selection(requirement)
    if requirement.version is not None:
        return _select_collections_commit(requirement, requirement.version, limit)
    named = requirement.request.source.exact_version(requirement.request.requested)
    return Selection(requirement, [named]) if named and not (requirement.current or limit) else None


def _select_exact(requirement: Requirement, exact: LockEntry, limit: AgeLimit | None) -> Selection:
    """The pin of a followed lock is as young as its version, or as the change to its patch."""
    parts = [requirement.changed_at] if requirement.changed_at else []
    locked = requirement.locked
    if not (requirement.is_stale and locked and locked.upstream == exact.upstream):
        parts.append(exact.version)  # content that the lock has already need not wait again
    newest = max(parts, key=lambda version: version.published, default=Version())
    if limit and limit.refuses(newest.published):
        return Selection(requirement, too_young=[newest], limit=limit)
    return Selection(requirement, [exact.version])


def _select_collections_commit(
    requirement: Requirement, commit: Version, limit: AgeLimit | None
) -> Selection:
    """After --ignore-age, the member's own pin or the collection's commit may be young."""
    current = requirement.current
    if limit and current and limit.refuses(current.version.published):
        return Selection(requirement)
    if limit and limit.refuses(commit.published) and (current or not requirement.locked):
        return Selection(requirement, too_young=[commit], limit=limit)
    return Selection(requirement, [commit])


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
        if requirement.locked and not (requirement.is_stale and selection.too_young):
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
        )
        entry = store.add(requirement.request, fetched)
        check_readable(entry)
    except SkillsyncError as error:
        return failed(requirement, error)
    entry = entry._replace(collection=requirement.collection, listed_at=requirement.listed_at)
    return Resolved(requirement, entry, download, has_younger=bool(selection.too_young))


def _tries_next_best(selection: Selection, result: Result, policy: Policy) -> bool:
    """A version that is not served, or is denied, gives way. No pin moves back for a denial."""
    others, current = selection.eligible[1:], selection.requirement.current
    if isinstance(result, Failed):
        return bool(others) and isinstance(result.error, InactiveError)
    if not (others and isinstance(result, Resolved) and policy.check_denied(result.entry)):
        return False
    if policy.check_denied(result.entry.source):
        return False
    return current is None or any(version.revision == current.revision for version in others[1:])


def _find_only_young(
    selections: Sequence[Selection], results: Mapping[str, Result], store: Store
) -> dict[str, Result]:
    """A new skill that the eligible version lacks, and a younger one has, is merely too young."""
    absent, changes = {}, {}
    for selection in selections:
        requirement, result = selection.requirement, results[selection.requirement.key]
        is_absent = isinstance(result, Failed) and isinstance(result.error, NotFoundError)
        if is_absent and selection.limit and not requirement.current:
            absent[requirement.key] = requirement, selection.limit
            changes[requirement.key] = Change(requirement.request, selection.too_young, None)

    too_young: dict[str, Result] = {}
    for key, version in date_changes(changes, store).items():
        requirement, limit = absent[key]
        too_young[key] = failed(requirement, limit.error(version.published))
    return too_young


def _differs(fetched: Fetched | SkillsyncError, content: str | None) -> bool:
    """A version that lacks the skill is no change, and one in which it is broken is."""
    if isinstance(fetched, SkillsyncError):
        return not isinstance(fetched, NotFoundError)
    return fetched.tree.listing.content != content


def _is_pinned(entry: LockEntry, version: Version) -> bool:
    """As far as a list of versions tells. A source with no revisions must always be read."""
    return (
        version.revision != ""
        and version.revision == entry.revision
        and version.published in ("", entry.version.published)
        and version.archive in ("", entry.version.archive)
    )
