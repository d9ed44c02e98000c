"""The resolver. It reads sources and fills the cache, but changes no project and prints nothing."""

from collections.abc import Sequence

from skillsync.errors import ContentError, NotFoundError
from skillsync.formats.collection import folder_name
from skillsync.formats.entry import LockEntry
from skillsync.policy import Policy
from skillsync.resolve.check import (
    check_policy,
    check_trust,
    has_the_same_upstream,
    record_licences,
)
from skillsync.resolve.exact_pins import prove_exact_pins
from skillsync.resolve.expand import expand
from skillsync.resolve.members import name_members
from skillsync.resolve.model import (
    Failed,
    Resolution,
    Resolved,
    Scope,
    Selection,
    Waiting,
    pinned_entries,
)
from skillsync.resolve.moves import follow_moves
from skillsync.resolve.overrides import apply_overrides
from skillsync.resolve.versions import (
    fetch,
    find_first_change,
    keep_old_pins,
    keep_same_content,
    progress,
    select,
)
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def resolve(project: Project, scope: Scope, policy: Policy, store: Store) -> Resolution:
    """Decide what becomes of each skill that the manifest requires."""
    policy = policy.for_manifest(project.manifest)
    expansion = expand(project, scope, policy, store)

    with progress(expansion.requirements, store) as advance:
        selections = select(expansion.requirements, policy, store)
        results = fetch(selections, store, advance, is_preview=scope.is_preview)
    results = follow_moves(selections, results, project, store)
    results = prove_exact_pins(results, store)

    resolution = name_members(expansion.resolution, expansion.plans, results)
    resolution = check_trust(resolution, store)
    resolution = apply_overrides(resolution, store)
    resolution = keep_old_pins(resolution, store)
    resolution = record_licences(resolution, policy, store)
    resolution = check_policy(resolution, policy, store)
    return find_waiting(resolution, [*selections, *expansion.too_young], policy, store)


def find_waiting(
    resolution: Resolution, selections: Sequence[Selection], policy: Policy, store: Store
) -> Resolution:
    """Add what `min-age` passed over and, in an update, which of that would change a skill."""
    passed_over = [selection for selection in selections if selection.too_young]
    requirements = [selection.requirement for selection in passed_over]
    resolution = resolution._replace(too_young=requirements)
    if not (passed_over and resolution.scope.is_update):
        return resolution

    # The best versions are fetched as in a preview, so the cache can spare the download.
    best = [
        selection._replace(eligible=selection.too_young, error=None) for selection in passed_over
    ]
    results = fetch(best, store, lambda key: None, is_preview=True)
    results = follow_moves(best, results, resolution.project, store)
    results = keep_same_content(results, resolution.project.lock, store)

    entries = {**resolution.project.lock, **pinned_entries(resolution.results)}
    waiting, errors = {}, dict(resolution.too_young_errors)
    for selection, result in zip(best, results, strict=True):
        if isinstance(result, Failed):
            is_left_out = isinstance(result.error, ContentError | NotFoundError)
            if not (is_left_out and result.requirement.collection):
                errors[result.name] = result.error
        elif isinstance(result, Resolved) and (name := _final_name(result, resolution)):
            change = _first_change(name, selection, result, entries.get(name), policy, store)
            if change:
                waiting[name] = change
    in_order = [waiting[name] for name in sorted(waiting)]
    return resolution._replace(waiting=in_order, too_young_errors=errors)


def _final_name(result: Resolved, resolution: Resolution) -> str:
    """The name that a fetched skill would get; empty if its collection would leave it out."""
    if not (result.requirement.collection and result.download):
        return result.name
    name = folder_name(result.download.own_name, result.entry.source)
    record = resolution.collections[result.requirement.collection].record
    is_free = name not in resolution.scope.held and name not in resolution.project.manifest.skills
    return name if is_free and record and record.admits(name, result.entry.source) else ""


def _first_change(
    name: str,
    selection: Selection,
    best: Resolved,
    now: LockEntry | None,
    policy: Policy,
    store: Store,
) -> Waiting | None:
    """When the best version of a skill first differed from the pin that it has now."""
    requirement, entry = best.requirement, best.entry
    limit = policy.age_limit(entry.source, name, requirement.collection)
    if limit is None or (now and has_the_same_upstream(now, entry)):
        return None
    if requirement.exact:
        version = selection.too_young[0]
    elif entry.listed_at:
        version = requirement.changed_at or entry.version
    else:
        content = now.upstream if now else None
        first = find_first_change(
            requirement.key, entry.request, selection.too_young, content, store
        )
        version = first or entry.version
    if not limit.refuses(version.published):
        return None
    short_revision = version.tag or entry.source.short_revision(version.revision)
    return Waiting(name, version, short_revision, limit.until(version.published))
