"""Gives each name to one fetched member of a collection. Pure.

A member's name is in its front matter, so it is certain only once the member is fetched.
"""

from collections.abc import Iterable, Mapping, Sequence

from skillsync.content.paths import fold
from skillsync.errors import (
    ContentError,
    DeniedError,
    DigestError,
    NotFoundError,
    TooYoungError,
)
from skillsync.formats.collection import (
    are_copies,
    find_name_conflict,
    folder_name,
    original_first,
)
from skillsync.formats.entry import Lock, LockEntry
from skillsync.resolve.builds import Audience, choose_build, describe_namesakes
from skillsync.resolve.members import CollectionPlan
from skillsync.resolve.model import (
    Failed,
    Gone,
    Missing,
    Pinned,
    Resolution,
    Resolved,
    Result,
    TooYoung,
    failed,
)


def name_members(
    known: Resolution, plans: Sequence[CollectionPlan], results: Sequence[Result]
) -> Resolution:
    """Add the fetched results to the known ones, with at most one pinned skill for each name."""
    if not plans:
        return known._replace(results=[*known.results, *results])
    by_collection: dict[str, list[Result]] = {}
    for result in (*known.results, *results):
        by_collection.setdefault(result.requirement.collection, []).append(result)

    collections = dict(known.collections)
    for plan in plans:
        by_collection[plan.name], left_out = _name_members_of(
            plan, by_collection.get(plan.name, [])
        )
        collections[plan.name] = collections[plan.name]._replace(left_out=left_out)
    singles = by_collection.pop("", [])
    members = _settle_name_conflicts(by_collection, known.project.lock)
    return known._replace(results=[*singles, *members], collections=collections)


def _name_members_of(
    plan: CollectionPlan, results: Iterable[Result]
) -> tuple[list[Result], dict[str, str]]:
    """The results of one collection's members, and why each broken one is left out."""
    by_name: dict[str, Result] = {}
    left_out, broken = {}, []
    namesakes: dict[str, list[Pinned]] = {}
    for result in results:
        result = _with_own_name(plan, result)
        name, requirement = result.name, result.requirement
        if isinstance(result, Pinned):
            if plan.admits(name, result.entry.source):
                namesakes.setdefault(fold(name), []).append(result)
        elif isinstance(result, Failed) and _is_left_out(plan, result):
            left_out[name] = ": ".join(filter(None, (requirement.label, result.error.message)))
            if name in plan.locked and name not in plan.stale:
                broken.append(requirement)
        elif isinstance(result, Failed) and _may_wait(plan, result):
            by_name.setdefault(
                name, plan.unchanged(name) if name in plan.locked else TooYoung(requirement)
            )
        else:
            by_name[name] = result

    # A member that is broken where it stands is not replaced by a namesake from elsewhere.
    for requirement in broken:
        if requirement.locked or fold(requirement.name) not in namesakes:
            by_name.setdefault(requirement.name, plan.unchanged(requirement.name))
    for name in plan.frozen & plan.locked.keys():
        by_name[name] = plan.unchanged(name)
    settled = {fold(name) for name, result in by_name.items() if not isinstance(result, TooYoung)}
    for folded, copies in namesakes.items():
        if folded not in settled and (chosen := _choose_copy(plan, copies, left_out)):
            by_name[chosen.name] = chosen

    waiting = set()
    for result in by_name.values():
        if isinstance(result, TooYoung):
            waiting.add(result.requirement.request.source)
    for name, entry in plan.locked.items():
        if name in by_name or name in plan.stale:
            continue
        if entry.source in waiting or _is_newer_than_the_list(plan, entry):
            by_name[name] = plan.unchanged(name)
    for name in sorted(plan.declared - by_name.keys()):
        by_name[name] = _absent_declared_member(plan, name, left_out)
    return list(by_name.values()), left_out


def _with_own_name(plan: CollectionPlan, result: Result) -> Result:
    if not (isinstance(result, Resolved) and result.download):
        return result
    own_name, listed = result.download.own_name, result.requirement
    name = folder_name(own_name, result.entry.source)
    if not name:
        message = f"neither its name, `{own_name}`, nor its path can be a folder's"
        return failed(listed, ContentError(message))
    if name == listed.name:
        return result
    return result._replace(requirement=plan.require(name, listed.request, label=listed.label))


def _is_left_out(plan: CollectionPlan, result: Failed) -> bool:
    """A broken skill fails no run, unless the user asked for it alone or has just broken it."""
    if isinstance(result.error, DeniedError):
        return result.name in plan.locked or result.name not in plan.declared
    is_local = result.requirement.request.source.local_path is not None
    was_just_broken = is_local and result.name in plan.stale
    is_asked_for = not plan.takes_all and result.name in plan.movable
    if plan.collection.lock or was_just_broken or is_asked_for:
        return False
    is_broken = isinstance(result.error, ContentError | NotFoundError)
    return is_broken and not isinstance(result.error, DigestError)


def _may_wait(plan: CollectionPlan, result: Failed) -> bool:
    """Being too young fails only a skill that the project needs, and that has no pin to keep."""
    name = result.name
    is_stale_pin = result.requirement.exact and result.requirement.is_stale
    if is_stale_pin or not isinstance(result.error, TooYoungError):
        return False
    if name in plan.locked:
        return name not in plan.stale
    return name not in plan.declared and name not in plan.unclaimed


def _choose_copy(
    plan: CollectionPlan, copies: list[Pinned], left_out: dict[str, str]
) -> Pinned | None:
    """Equal copies count once, and the locked one wins. Of builds, the targets' one does.

    Other skills that differ are added to `left_out`.
    """
    if len(copies) == 1:
        return copies[0]
    locked = []
    for copy in copies:
        if copy.name in plan.locked and plan.locked[copy.name].source == copy.entry.source:
            locked.append(copy)
    chosen = min(locked or copies, key=lambda copy: original_first(copy.entry.source))
    if are_copies(copy.entry for copy in copies):
        return chosen

    name, by_source = chosen.name, {copy.entry.source: copy for copy in copies}
    taken_before = [entry.source for entry in plan.claims.locked[plan.name].values()]
    targets = plan.project.manifest.targets_of(name, plan.name)
    audience = Audience(targets, plan.scope.agents, taken_before)
    if build := choose_build([copy.entry for copy in copies], audience):
        return by_source[build]
    left_out[name] = describe_namesakes(by_source)
    if name in plan.locked and name not in plan.stale:
        return plan.unchanged(name)
    is_its_own_pin = chosen.entry.source.local_path is not None
    return chosen if locked and is_its_own_pin else None


def _is_newer_than_the_list(plan: CollectionPlan, entry: LockEntry) -> bool:
    """A member taken with --ignore-age may be missing from the commit that `min-age` chose."""
    listed = plan.members
    if listed is None or listed.newest is None or not listed.version.published:
        return False
    return entry.version.published > listed.version.published


def _absent_declared_member(plan: CollectionPlan, name: str, left_out: dict[str, str]) -> Result:
    """A member with an entry of its own is not removed when it leaves the collection."""
    if name in plan.locked and name not in plan.stale:
        kept = plan.unchanged(name)
        withdrawn_by = plan.name if plan.collection.lock else ""
        missing = Missing(name, kept.entry.source, withdrawn_by=withdrawn_by)
        return Gone(kept.requirement, kept.entry, missing)
    error = NotFoundError(
        f"the collection {plan.name} has no such member",
        details=[left_out.pop(name)] if name in left_out else [],
        hint="check its name and the patterns; `skillsync update` finds new members",
    )
    return failed(plan.require(name, plan.collection.request), error)


def _settle_name_conflicts(by_collection: Mapping[str, list[Result]], lock: Lock) -> list[Result]:
    """Where several collections offer one skill, the one that has it in the lock keeps it."""
    results: list[Result] = []
    claims: dict[str, list[tuple[Result, LockEntry]]] = {}
    for owner, members in sorted(by_collection.items()):
        for result in members:
            old = lock.get(result.name)
            if isinstance(result, Pinned):
                claims.setdefault(fold(result.name), []).append((result, result.entry))
                continue
            results.append(result)
            if isinstance(result, Failed) and old and old.collection == owner:
                claims.setdefault(fold(result.name), []).append((result, old))

    for rivals in claims.values():
        winner = rivals[0][0]
        for result, entry in rivals:
            if result.name in lock and lock[result.name].collection == entry.collection:
                winner = result
                break
        if conflict := find_name_conflict(winner.name, [entry for _, entry in rivals]):
            for result, _ in rivals:
                results.append(Failed(result.requirement, conflict.about(winner.name)))
        elif isinstance(winner, Pinned):
            results.append(winner)
    return results
