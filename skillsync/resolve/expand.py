"""Turns a manifest into requirements: one for each single skill, and one for each member."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass

from skillsync.errors import SkillsyncError, UsageError
from skillsync.formats.collection import listed_name
from skillsync.formats.entry import LockEntry
from skillsync.formats.names import COLLECTION, Named
from skillsync.policy import Policy
from skillsync.resolve.claims import Claims
from skillsync.resolve.collection_results import collection_result
from skillsync.resolve.exact_pins import expand_followed_lock
from skillsync.resolve.folder_changes import NO_CHANGE, FolderChange, find_folder_changes
from skillsync.resolve.member_lists import ListQuery, MemberList, read_member_lists
from skillsync.resolve.members import (
    CollectionPlan,
    member_requirements,
    plan_collection,
    with_members,
)
from skillsync.resolve.model import (
    CollectionResult,
    Failed,
    Requirement,
    Resolution,
    Result,
    Scope,
    Selection,
    failed,
)
from skillsync.resolve.stale import find_stale_pins, without_lost
from skillsync.settings import Settings
from skillsync.sources.source import Request, Version
from skillsync.store.store import Store
from skillsync.workspace.project import Project
from skillsync.workspace.trust import Trust, load_trust


@dataclass(frozen=True)
class Expansion:
    requirements: Sequence[Requirement]
    resolution: Resolution  # with the results that are known already
    plans: Sequence[CollectionPlan] = ()  # of the collections that were listed
    passed_over: Sequence[Selection] = ()  # members as of a commit that `min-age` passed over


def expand(project: Project, scope: Scope, policy: Policy, store: Store) -> Expansion:
    """List the collections that need it. No skill is fetched."""
    store.guard.expect_project(policy, project.manifest, project.lock)
    if scope.only is not None:
        return Expansion([], _expand_only(project, scope, scope.only))

    stale, absent_folders = find_stale_pins(project, store.clones)
    trust = load_trust(project.workspace, store.settings, project.typed)
    items: list[Requirement | Result] = []
    for name in sorted(project.manifest.skills):
        items.append(_expand_single(name, project, scope, name in stale, trust, store.settings))

    # An update lists its collections whole, and leaves those that it is told to exclude.
    skipped = {*scope.updated_collections, *(word.removeprefix(COLLECTION) for word in scope.held)}
    changes = find_folder_changes(
        project, store.settings, store.clones, stale, absent_folders, skipped
    )
    plans, errors = _plan_collections(project, scope, stale, changes, store.settings)
    answers = _list_collections(plans, errors, trust, policy, store)
    collections, listed, held_out = {}, [], set[str]()
    for plan in plans:
        answer = answers.get(plan.name)
        result = collections[plan.name] = collection_result(plan, answer, store)
        if isinstance(answer, MemberList) and not (result.error or result.missing):
            listed.append(with_members(plan, answer))
            items += _listed_members(listed[-1], answer, policy, store)
            held_out |= scope.held & {listed_name(member) for member in answer.members}
        else:
            items += _unlisted_members(plan, result.error)
    passed_over, too_young_errors = _too_young_members(listed)

    resolution = Resolution(
        project,
        scope,
        [item for item in items if isinstance(item, Result)],
        collections,
        held_out=held_out,
        absent_folders=without_lost(absent_folders, changes),
        too_young_errors=too_young_errors,
    )
    requirements = [item for item in items if isinstance(item, Requirement)]
    return Expansion(requirements, resolution, listed, passed_over)


def _expand_only(project: Project, scope: Scope, only: Named) -> Resolution:
    """For a command that changes only what it names, and asks no source."""
    manifest = project.manifest
    results = []
    for name, result in scope.pinned.items():
        overrides = manifest.overrides_of(name, result.entry.collection)
        results.append(
            result._replace(requirement=result.requirement._replace(overrides=overrides))
        )

    collections = {}
    for name in only.collections:
        declared, record = manifest.collections.get(name), project.lock_file.collections.get(name)
        if declared and record:
            if declared.patterns.are_within(record.patterns):  # as after `remove MEMBER`
                record = record._replace(patterns=declared.patterns)
            collections[name] = CollectionResult(record)
    return Resolution(project, scope, results, collections)


def _expand_single(
    name: str, project: Project, scope: Scope, is_stale: bool, trust: Trust, settings: Settings
) -> Requirement | Result:
    request, locked = project.manifest.skills[name], project.lock.get(name)
    if locked and _keeps_its_pin(locked, request):
        source = locked.source if locked.matches(request) else request.source
        locked = locked._replace(
            pin=locked.pin._replace(source=source), collection="", listed_at=""
        )
        is_stale = False
    requirement = Requirement(
        name,
        request,
        overrides=project.manifest.overrides_of(name),
        locked=locked,
        is_stale=is_stale,
        may_move=name in scope.updated,
    )

    if is_stale and name in scope.pinned:
        return scope.pinned[name]._replace(requirement=requirement)
    is_new_source = not (locked and locked.source == request.source)
    if is_new_source and (refusal := trust.check_source(request.source)):
        return failed(requirement, refusal)
    if not requirement.needs_source:
        return requirement
    try:
        source = request.source.complete(locked.source if locked else None, settings)
    except UsageError as error:
        return failed(requirement, error)
    return requirement._replace(request=Request(source, request.requested))


def _keeps_its_pin(locked: LockEntry, request: Request) -> bool:
    """For a member that has got an entry of its own, or a source that is spelt another way."""
    if locked.collection and locked.matches(request) and request.source.local_path is None:
        return True
    return locked.source.is_alias_of(request.source) and locked.requested == request.requested


def _plan_collections(
    project: Project,
    scope: Scope,
    stale: Container[str],
    changes: Mapping[str, FolderChange],
    settings: Settings,
) -> tuple[list[CollectionPlan], dict[str, SkillsyncError]]:
    """A plan for each collection, and the errors of those that cannot be listed."""
    claims, plans = Claims(project), []
    errors: dict[str, SkillsyncError] = {}
    for name, collection in sorted(project.manifest.collections.items()):
        locked = project.lock_file.collections.get(name)
        try:
            source = collection.source.complete(locked.source if locked else None, settings)
            collection = collection._replace(source=source)
        except UsageError as error:
            errors[name] = error
        change = changes.get(name, NO_CHANGE)
        if change.error:
            errors[name] = change.error
        plans.append(plan_collection(project, claims, scope, name, collection, stale, change))
    return plans, errors


def _list_collections(
    plans: Iterable[CollectionPlan],
    errors: Mapping[str, SkillsyncError],
    trust: Trust,
    policy: Policy,
    store: Store,
) -> dict[str, MemberList | SkillsyncError]:
    """Read the member lists that the plans need. An untrusted source is not even searched."""
    answers: dict[str, MemberList | SkillsyncError] = dict(errors)
    queries = {}
    for plan in plans:
        if plan.to_list is None or plan.name in errors:
            continue
        source = plan.project.manifest.collections[plan.name].source
        is_new_source = not (plan.record and plan.record.source == source)
        if is_new_source and (refusal := trust.check_source(source)):
            answers[plan.name] = refusal
        else:
            pinned = _pinned_version(plan, policy)
            queries[plan.name] = ListQuery(
                plan.name, plan.to_list, pinned=pinned, locked=plan.locked
            )
    return answers | read_member_lists(queries, policy, store) if queries else answers


def _pinned_version(plan: CollectionPlan, policy: Policy) -> Version | None:
    """The collection's locked version. The lock has no time for it, so use its newest member's."""
    locked = plan.record
    if not (locked and plan.collection.source.matches(locked.source)):
        return None
    if not plan.collection.follows_the_same(locked):
        return locked.version
    limit = policy.age_limit(locked.source, collection=plan.name)
    published = ""
    for entry in plan.locked.values():
        if not (entry.listed_at or (limit and limit.refuses(entry.version.published))):
            published = max(published, entry.version.published)
    return locked.version._replace(published=published)


def _unlisted_members(plan: CollectionPlan, error: SkillsyncError | None) -> list[Result]:
    """The members of a collection that was not listed stay, or fail with it."""
    if error is None:
        return [plan.unchanged(name) for name in plan.locked]
    lock, names = plan.project.lock, {*plan.claims.locked[plan.name], *plan.declared}
    for name, entry in plan.unclaimed.items():
        if plan.collection.covers(name, entry.source):  # it would have become a member
            names.add(name)
    results: list[Result] = []
    for name in sorted(names):
        if name in lock and not plan.is_taken(name):
            results.append(Failed(plan.require(name, lock[name].request), error))
    return results


def _listed_members(
    plan: CollectionPlan, members: MemberList, policy: Policy, store: Store
) -> Sequence[Requirement | Result]:
    if plan.collection.lock:
        return expand_followed_lock(plan, members, policy, store)
    requirements = member_requirements(plan, members)
    for requirement in requirements:
        store.guard.expect(policy, requirement.request.source, requirement.name, plan.name)
    items: list[Requirement | Result] = [*requirements]

    # A declared or locked skill that only a young commit has is too young, and not missing.
    if isinstance(members.newest, MemberList) and members.too_young:
        found = {*plan.locked, *(requirement.name for requirement in requirements)}
        absent = {*plan.declared, *plan.unclaimed} - found
        limit = policy.age_limit(plan.collection.source, collection=plan.name)
        for requirement in member_requirements(plan, members.newest) if absent else ():
            if limit and requirement.name in absent:
                items.append(failed(requirement, limit.error(members.too_young[0].published)))
    return items


def _too_young_members(
    plans: Iterable[CollectionPlan],
) -> tuple[list[Selection], dict[str, SkillsyncError]]:
    """The members as of the newest commits, and the errors of the collections that fail there."""
    selections, errors = [], {}
    for plan in plans:
        members = plan.members
        if members is None or members.newest is None:
            continue
        if isinstance(members.newest, SkillsyncError):
            errors[plan.name] = members.newest
            continue
        for requirement in member_requirements(plan, members.newest):
            if not requirement.needs_source:
                continue
            if not requirement.listed_at:
                selections.append(Selection(requirement, too_young=members.too_young))
                continue
            # For a plugin in another repository, the marketplace's commit must be old enough too.
            changed_at = members.too_young[0] if members.too_young else None
            requirement = requirement._replace(changed_at=changed_at)
            selections.append(Selection(requirement, too_young=[members.newest.version]))
    return selections, errors
