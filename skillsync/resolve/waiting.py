"""Finds the changes that an update would take but for `min-age`, and when it will take them."""

from collections.abc import Sequence

from skillsync.errors import ContentError, NotFoundError
from skillsync.formats.collection import folder_name
from skillsync.policy import Policy
from skillsync.resolve.check import has_the_same_upstream
from skillsync.resolve.model import Failed, Resolution, Resolved, Selection, Waiting, pinned_entries
from skillsync.resolve.moves import follow_moves
from skillsync.resolve.old_pins import keep_same_content
from skillsync.resolve.versions import Change, date_changes, fetch
from skillsync.store.store import Store


def find_waiting(
    resolution: Resolution, selections: Sequence[Selection], policy: Policy, store: Store
) -> Resolution:
    """Fetch the best version of each skill that was passed over, and compare it with the pin."""
    best = []
    for selection in selections:
        best.append(selection._replace(eligible=selection.too_young, error=None))
    # As in a preview, so that the cache can spare the download.
    results = fetch(best, policy, store, lambda key: None, is_preview=True)
    results = follow_moves(best, results, resolution.project, store)
    results = keep_same_content(results, resolution.project.lock, store)

    entries = {**resolution.project.lock, **pinned_entries(resolution.results)}
    errors = dict(resolution.too_young_errors)
    changed, to_date = {}, {}
    for selection, result in zip(best, results, strict=True):
        requirement = result.requirement
        if isinstance(result, Failed):
            is_left_out = isinstance(result.error, ContentError | NotFoundError)
            if not (is_left_out and requirement.collection):
                errors[result.name] = result.error
        if not (isinstance(result, Resolved) and (name := _final_name(result, resolution))):
            continue
        entry, now = result.entry, entries.get(name)
        if policy.check_denied(entry):
            continue
        is_same = now and has_the_same_upstream(now, entry)
        if requirement.exact and (requirement.changed_at or not is_same):
            changed[name] = entry, selection.too_young[0]
        elif not is_same:
            changed[name] = entry, requirement.changed_at or entry.version
            if not entry.listed_at:
                to_date[name] = Change(
                    entry.request, selection.too_young, now.upstream if now else None
                )

    first_versions, waiting = date_changes(to_date, store), []
    for name, (entry, version) in sorted(changed.items()):
        version = first_versions.get(name, version)
        limit = policy.age_limit(entry.source, name, entry.collection)
        if limit and limit.refuses(version.published):
            short_revision = version.tag or entry.source.short_revision(version.revision)
            waiting.append(Waiting(name, version, short_revision, limit.until(version.published)))
    return resolution._replace(waiting=waiting, too_young_errors=errors)


def _final_name(result: Resolved, resolution: Resolution) -> str:
    """The name that a fetched skill would get; empty if its collection would leave it out."""
    if not (result.requirement.collection and result.download):
        return result.name
    name = folder_name(result.download.own_name, result.entry.source)
    record = resolution.collections[result.requirement.collection].record
    is_free = name not in resolution.scope.held and name not in resolution.project.manifest.skills
    return name if is_free and record and record.admits(name, result.entry.source) else ""
