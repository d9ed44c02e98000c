"""The resolver. It reads sources and fills the cache, but changes no project and prints nothing."""

from collections.abc import Sequence

from skillsync.formats.entry import Lock
from skillsync.policy import Policy
from skillsync.resolve.check import (
    check_policy,
    check_trust,
    record_licences,
    refuse_denied,
)
from skillsync.resolve.editable import unpin_editable
from skillsync.resolve.exact_pins import prove_exact_pins
from skillsync.resolve.expand import expand
from skillsync.resolve.member_names import name_members
from skillsync.resolve.model import (
    Resolution,
    Scope,
    Selection,
)
from skillsync.resolve.moves import follow_moves
from skillsync.resolve.old_pins import keep_old_pins, prune, spare_disabled
from skillsync.resolve.overrides import apply_overrides
from skillsync.resolve.versions import fetch, progress, select
from skillsync.resolve.waiting import find_waiting
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def resolve(project: Project, scope: Scope, policy: Policy, store: Store) -> Resolution:
    """Decide what becomes of each skill that the manifest requires."""
    policy = policy.for_manifest(project.manifest)
    store.reuse(_pins_that_may_move(project, scope), project.targets)
    expansion = expand(project, scope, policy, store)
    policy = policy.following(expansion.resolution.records)

    with progress(expansion.requirements, store) as advance:
        selections = select(expansion.requirements, policy, store)
        results = fetch(selections, policy, store, advance, is_preview=scope.is_preview)
    results = follow_moves(selections, results, project, store)
    results = refuse_denied(results, project.lock, policy)
    if expansion.plans:
        results = prove_exact_pins(results, store)

    resolution = name_members(expansion.resolution, expansion.plans, results)
    resolution = prune(resolution)
    resolution = check_trust(resolution, store)
    resolution = apply_overrides(resolution, store)
    resolution = keep_old_pins(resolution, store)
    resolution = record_licences(resolution, policy, store)
    resolution = check_policy(resolution, policy, store)
    resolution = unpin_editable(resolution)
    resolution = spare_disabled(resolution)
    return _with_passed_over(resolution, [*selections, *expansion.passed_over], policy, store)


def _pins_that_may_move(project: Project, scope: Scope) -> Lock:
    entries = project.lock.items()
    return {name: entry for name, entry in entries if scope.may_move(name, entry.collection)}


def _with_passed_over(
    resolution: Resolution, selections: Sequence[Selection], policy: Policy, store: Store
) -> Resolution:
    """Add what `min-age` passed over and, in an update, which of that would change a skill."""
    passed_over = {}  # a member's newest commit comes last, and wins
    for selection in selections:
        if selection.too_young:
            passed_over[selection.requirement.key] = selection
    requirements = [selection.requirement for selection in passed_over.values()]
    resolution = resolution._replace(passed_over=requirements)
    if passed_over and resolution.scope.is_update:
        return find_waiting(resolution, list(passed_over.values()), policy, store)
    return resolution
