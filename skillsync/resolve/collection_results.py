"""Decides from its member list what becomes of a collection: a new record, an error, or gone."""

from collections.abc import Iterator
from dataclasses import replace

from skillsync.errors import NotFoundError, SkillsyncError, UsageError, short_list, suggestion
from skillsync.formats.collection import Collection, Patterns, find_unmatched, listed_name
from skillsync.formats.pattern_syntax import EXCLUDE, INCLUDE, find_syntax_errors
from skillsync.resolve.member_lists import MemberList
from skillsync.resolve.members import (
    CollectionPlan,
)
from skillsync.resolve.model import (
    IGNORE_AGE_HINT,
    CollectionResult,
    Missing,
)
from skillsync.resolve.moves import is_deleted_folder
from skillsync.resolve.published import describe_unpublished
from skillsync.sources.client import Member
from skillsync.sources.plugins import NoSuchPluginError
from skillsync.sources.source import Request
from skillsync.store.store import Store


def collection_result(
    plan: CollectionPlan, answer: MemberList | SkillsyncError | None, store: Store
) -> CollectionResult:
    """`answer` is None if the collection did not have to be listed."""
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
            f"{short_list(declared_singly)}: the project's own entry wins over this lock's; "
            "to take the lock's, `skillsync remove` the entry and run `skillsync update`"
        )
    record = (
        answer.collection if plan.takes_all else plan.collection.with_rules(answer.collection.deny)
    )
    if record.lock:
        is_the_same = plan.record and record.follows_the_same(plan.record)
        locked = plan.record.approvals if plan.record and is_the_same else ()
        record = record._replace(approvals=answer.merge_approvals(locked))
    return CollectionResult(record, notices=notices, unmatched=_unmatched(plan, answer))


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
