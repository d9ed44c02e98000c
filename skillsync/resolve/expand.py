"""Turns a manifest into requirements: one for each single skill, and one for each member."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from skillsync.errors import NotFoundError, SkillsyncError, UsageError, short_list, suggestion
from skillsync.formats.collection import Collection, Patterns, find_unmatched, listed_name
from skillsync.formats.entry import LockEntry
from skillsync.formats.names import COLLECTION, Named
from skillsync.formats.pattern_syntax import EXCLUDE, INCLUDE, find_syntax_errors
from skillsync.policy import Policy
from skillsync.resolve.claims import Claims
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
    IGNORE_AGE_HINT,
    CollectionResult,
    Failed,
    Missing,
    Requirement,
    Resolution,
    Result,
    Scope,
    Selection,
    failed,
)
from skillsync.resolve.moves import is_deleted_folder
from skillsync.resolve.published import describe_unpublished
from skillsync.resolve.stale import find_stale_pins, without_lost
from skillsync.settings import Settings
from skillsync.sources.client import Member
from skillsync.sources.plugins import NoSuchPluginError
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
    changes = {}
    if project.manifest.collections:
        changes = find_folder_changes(
            project, store.settings, store.clones, stale, absent_folders, skipped
        )
    plans, collections = _list_collections(project, scope, stale, changes, trust, policy, store)
    listed, held_out = [], set[str]()
    for plan in plans:
        if plan.members is None:
            items += _unlisted_members(plan, collections[plan.name].error)
        else:
            items += _listed_members(plan, plan.members, policy, store)
            listed.append(plan)
            held_out |= scope.held & {listed_name(member) for member in plan.members.members}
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
            replace(result, requirement=result.requirement._replace(overrides=overrides))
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
        return replace(scope.pinned[name], requirement=requirement)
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


def _list_collections(
    project: Project,
    scope: Scope,
    stale: Container[str],
    changes: Mapping[str, FolderChange],
    trust: Trust,
    policy: Policy,
    store: Store,
) -> tuple[list[CollectionPlan], dict[str, CollectionResult]]:
    """Plan each collection, and add its member list if that is needed and can be read."""
    claims, plans, queries = Claims(project), [], {}
    answers: dict[str, MemberList | SkillsyncError] = {}
    for name, declared in sorted(project.manifest.collections.items()):
        locked = project.lock_file.collections.get(name)
        try:
            source = declared.source.complete(locked.source if locked else None, store.settings)
        except UsageError as error:
            source, answers[name] = declared.source, error
        change = changes.get(name, NO_CHANGE)
        if change.error:
            answers[name] = change.error
        collection = declared._replace(source=source)
        plan = plan_collection(project, claims, scope, name, collection, stale, change)
        plans.append(plan)
        if plan.to_list is None or name in answers:
            continue
        is_new_source = not (locked and locked.source == declared.source)
        if is_new_source and (refusal := trust.check_source(declared.source)):
            answers[name] = refusal  # it is not even searched
        else:
            queries[name] = ListQuery(
                name, plan.to_list, pinned=_pinned_version(plan, policy), locked=plan.locked
            )
    if queries:
        answers |= read_member_lists(queries, policy, store)

    results = {}
    for position, plan in enumerate(plans):
        answer = answers.get(plan.name)
        result = results[plan.name] = _collection_result(plan, answer, store)
        if isinstance(answer, MemberList) and not (result.error or result.missing):
            plans[position] = with_members(plan, answer)
    return plans, results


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


def _collection_result(
    plan: CollectionPlan, answer: MemberList | SkillsyncError | None, store: Store
) -> CollectionResult:
    if answer is None:
        return CollectionResult(plan.collection)
    notices = []
    if isinstance(answer, MemberList):
        for is_locked, fault in _syntax_errors(plan, answer):
            if not is_locked:
                return CollectionResult(error=fault.about(plan.name))
            notices.append(f"{fault.message}; {fault.hint}")
    if plan.record and _is_gone(plan, answer):
        moved = _find_moved_members(plan, answer, store)
        if isinstance(moved, SkillsyncError):
            return CollectionResult(error=moved.about(plan.name))
        # Its `path` is not rewritten, as the new folder may hold skills that nobody asked for.
        missing = Missing(
            plan.name, plan.collection.source, tuple(moved), bool(moved), is_collection=True
        )
        return CollectionResult(plan.collection.with_version(plan.record.version), missing=missing)
    if isinstance(answer, SkillsyncError):
        return CollectionResult(error=answer.about(plan.name))

    if error := _error_if_empty(plan, answer):
        if isinstance(answer.newest, MemberList) and not _error_if_empty(plan, answer.newest):
            error.hint = IGNORE_AGE_HINT
        return CollectionResult(error=error.about(plan.name))
    notices += answer.notices
    if plan.name in plan.scope.added_collections:
        notices += describe_unpublished(plan.sort_members(answer).by_name)
    declared_singly = [name for name in answer.entries if plan.is_taken(name)]
    if declared_singly and plan.takes_all:
        notices.append(
            f"{short_list(declared_singly)}: the project's own entry wins over this lock's"
        )
    record = (
        answer.collection if plan.takes_all else plan.collection.with_rules(answer.collection.deny)
    )
    if record.lock:
        is_the_same = plan.record and record.follows_the_same(plan.record)
        locked = plan.record.approvals if plan.record and is_the_same else ()
        record = record._replace(approvals=answer.merge_approvals(locked))
    return CollectionResult(record, notices=notices, unmatched=_unmatched(plan, answer))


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


def _is_gone(plan: CollectionPlan, answer: MemberList | SkillsyncError) -> bool:
    """A place that has lost every skill has more likely moved than been emptied on purpose."""
    locked = plan.record
    if not (locked and plan.collection.follows_the_same(locked)) or locked.lock:
        return False
    if isinstance(answer, MemberList):
        if answer.members and plan.stale and locked.source.local_path is not None:
            return False  # an edited folder has no pin to keep
        return bool(plan.locked) and (not answer.members or bool(_moved_out(plan, answer)))
    if isinstance(answer, NoSuchPluginError):
        return True
    return is_deleted_folder(plan.project.root, locked.source)


def _find_moved_members(
    plan: CollectionPlan, answer: MemberList | SkillsyncError, store: Store
) -> list[Member] | SkillsyncError:
    """Look for the members of a collection that is gone, in its whole repository."""
    if isinstance(answer, SkillsyncError):
        return []
    if moved := _moved_out(plan, answer):
        return moved
    collection, whole = answer.collection, answer.collection.source.container
    if collection.plugin or not (whole and collection.revision):
        return []
    [members] = store.members([Request(whole, collection.revision)]).values()
    if isinstance(members, SkillsyncError):
        return members
    return [member for member in members if member.name in plan.locked]


def _moved_out(plan: CollectionPlan, listed: MemberList) -> list[Member]:
    """The members, if they have left the patterns' paths and no other skill matches those."""
    if _admits_any(plan.collection, listed):
        return []
    return [member for member in listed.members if member.name in plan.locked]


def _error_if_empty(plan: CollectionPlan, listed: MemberList) -> NotFoundError | None:
    """A registry or a folder may be followed before it has a skill, but not by `add`."""
    collection, is_being_added = plan.collection, plan.name in plan.scope.added_collections
    place = f"the plugin `{collection.plugin}`" if collection.plugin else collection.source.label
    has_bad_entries = any(isinstance(item, SkillsyncError) for item in listed.entries.values())
    if collection.lock and (has_bad_entries or not is_being_added):
        return None
    if not listed.members:
        if is_being_added or collection.plugin or collection.source.has_history:
            return NotFoundError(f"{place} has no skill", details=listed.notices)
        return None
    if not is_being_added:
        return None
    found = plan.sort_members(listed)
    if _admits_any(collection, replace(listed, members=found.published)):
        return None
    if found.by_name or not found.published:
        details = describe_unpublished(found.by_name)
        hint = "name a skill, or its path, with --skill"
        return NotFoundError(f"{place} publishes no skill", details=details, hint=hint)

    names = sorted(map(listed_name, listed.members))
    guesses = (suggestion(pattern, names) for pattern in sorted(collection.patterns.include))
    hint = next(filter(None, guesses), f"it has {short_list(names, 10)}")
    return NotFoundError(f"the patterns leave no skill of {place}", hint=hint)


def _admits_any(collection: Collection, listed: MemberList) -> bool:
    for member in listed.members:
        if collection.admits(listed_name(member), member.request.source):
            return True
    return False


def _offered_names(plan: CollectionPlan, listed: MemberList) -> set[str]:
    """All that a pattern could match."""
    offered: set[str] = set()
    for member in listed.members:
        offered.update(plan.collection.names_of(listed_name(member), member.request.source))
    return offered


def _syntax_errors(plan: CollectionPlan, listed: MemberList) -> Iterator[tuple[bool, UsageError]]:
    """Each with whether the lock has the pattern already. Such a project goes on working."""
    declared, locked = plan.collection.patterns, plan.record.patterns if plan.record else Patterns()
    offered = {*_offered_names(plan, listed), *listed.entries} if any(declared) else set()
    for patterns, known, wording in zip(declared, locked, (INCLUDE, EXCLUDE), strict=True):
        for pattern, error in find_syntax_errors(patterns, offered, wording):
            yield pattern in known, error


def _unmatched(plan: CollectionPlan, listed: MemberList) -> dict[str, list[str]]:
    """An excluded name may simply be gone. An excluded path may have moved, and come in again."""
    include, exclude = plan.collection.patterns
    excluded_paths = {pattern for pattern in exclude if "/" in pattern}
    offered = _offered_names(plan, listed) if include or excluded_paths else set()
    return {
        "include": find_unmatched(include, offered),
        "exclude": find_unmatched(excluded_paths, offered),
    }
