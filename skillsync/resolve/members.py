"""Decides the members of each collection: which may change, and which skill gets each name. Pure.

A member's name is in its front matter, so it is certain only once the member is fetched.
"""

from collections.abc import Container, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from skillsync.content.paths import fold
from skillsync.errors import (
    ContentError,
    DeniedError,
    DigestError,
    NotFoundError,
    TooYoungError,
)
from skillsync.formats.collection import (
    Collection,
    are_copies,
    find_name_conflict,
    find_unmatched,
    folder_name,
    listed_name,
    original_first,
)
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.pattern_syntax import has_foreign_syntax
from skillsync.resolve.builds import Wanted, choose_build, describe_namesakes
from skillsync.resolve.folder_changes import NO_CHANGE, FolderChange
from skillsync.resolve.followed_lock import is_offered_as
from skillsync.resolve.member_lists import MemberList
from skillsync.resolve.model import (
    Failed,
    Gone,
    Missing,
    Pinned,
    Requirement,
    Resolution,
    Resolved,
    Result,
    Scope,
    TooYoung,
    Unchanged,
    failed,
)
from skillsync.resolve.published import Found, offered_members
from skillsync.sources.source import Request, Source
from skillsync.workspace.project import Project


@dataclass(frozen=True)
class CollectionPlan:
    """How far a run may change one collection."""

    project: Project
    scope: Scope
    name: str
    collection: Collection  # as declared; with its pin, unless `takes_all`
    to_list: Collection | None  # with a pin to list it there, or with none at its best version
    takes_all: bool  # if not, only a skill that the locked patterns left out can join
    locked: Lock  # the locked members that the declaration still admits
    stale: Set[str]  # of those, the ones that cannot keep their pins
    movable: Set[str]  # the stale ones, and those that an update asks for
    frozen: Set[str]  # they stay, or stay out, whatever is offered
    declared: Set[str]  # the members that have a `[skills]` entry
    taken: Set[str]  # the names that the manifest gives to other skills, folded
    unclaimed: Lock  # the entries whose declaration or collection has left the manifest
    change: FolderChange = NO_CHANGE  # in its source, if that is a folder
    members: MemberList | None = None

    @property
    def record(self) -> Collection | None:
        return self.project.lock_file.collections.get(self.name)

    def is_free(self, name: str) -> bool:
        return name not in self.frozen and fold(name) not in self.taken

    def admits(self, name: str, source: Source) -> bool:
        return self.is_free(name) and self.collection.admits(name, source)

    def may_join(self, name: str, source: Source) -> bool:
        """For a skill that is not a locked member."""
        if not self.collection.offers(source):
            return False
        if self.takes_all or self.record is None or name in self.declared or name in self.movable:
            return True
        if (name, source) in self.change.gained:
            return True
        if name in self.unclaimed and self.collection.covers(name, self.unclaimed[name].source):
            return True
        names, old = self.collection.names_of(name, source), self.record.patterns
        if self.collection.patterns.name_exactly(*names) and not old.name_exactly(*names):
            return True
        return not old.admit(*names)

    def sort_members(self, listed: MemberList) -> Found:
        return offered_members(self.collection, listed.members, self.locked, self.declared)

    def require(self, name: str, request: Request, **fields: Any) -> Requirement:
        return Requirement(
            name,
            request,
            self.name,
            overrides=self.project.manifest.overrides_of(name, self.name),
            may_move=self.scope.may_move(name, self.name),
            **fields,
        )

    def unchanged(self, name: str) -> Unchanged:
        entry = self.locked[name]
        return Unchanged(self.require(name, entry.request, locked=entry), entry)


def plan_collection(
    project: Project,
    scope: Scope,
    name: str,
    collection: Collection,
    stale: Container[str],
    change: FolderChange,
) -> CollectionPlan:
    """Only an update of the collection, or a new source or request, takes all that it offers.

    New patterns admit only what the old ones left out, as it was at the collection's pin. A folder
    has no pin, so its `change` is taken too.
    """
    manifest, record = project.manifest, project.lock_file.collections.get(name)
    declared, taken = set(), set(map(fold, manifest.skills))
    for member, owner in manifest.members.items():
        if owner == name:
            declared.add(member)
        else:
            taken.add(fold(member))

    lost = change.lost - scope.held
    by_folded_name, unclaimed = {}, {}
    for member, entry in project.lock.items():
        if entry.collection == name:
            leaves = fold(member) in taken or member in lost
            if not leaves and collection.admits(member, entry.source):
                by_folded_name[fold(member)] = member, entry
        elif member not in manifest.skills and entry.collection not in manifest.collections:
            unclaimed[member] = entry
    locked = dict(by_folded_name.values())

    stale_members = {member for member in locked if member in stale}
    movable = stale_members | {member for member in locked if scope.may_move(member, name)}
    movable |= locked.keys() & {*change.withdrawn, *change.restored}
    frozen = scope.held - stale_members - change.withdrawn
    to_list: Collection | None = collection
    takes_all = True
    if record and collection.follows_the_same(record) and name not in scope.updated_collections:
        takes_all = False
        frozen |= locked.keys() - movable
        if collection.lock:  # its bad entries would fail the run
            frozen |= change.left_out.keys() - declared
        collection = record._replace(source=collection.source, patterns=collection.patterns)
        if not (movable or change.gained or change.new_rules):
            may_gain = declared - locked.keys() or _may_gain(collection, record, unclaimed, frozen)
            may_gain = may_gain or _names_a_new_skill(collection, record, locked)
            to_list = collection if may_gain or _has_doubtful_patterns(collection, record) else None

    return CollectionPlan(
        project,
        scope,
        name,
        collection,
        to_list,
        takes_all,
        locked,
        stale=stale_members,
        movable=movable,
        frozen=frozen,
        declared=declared,
        taken=taken,
        unclaimed=unclaimed,
        change=change,
    )


def with_members(plan: CollectionPlan, listed: MemberList) -> CollectionPlan:
    """Add the member list. A skill that was locked by itself keeps its pin as a member."""
    if plan.collection.lock:
        return _with_withdrawals(replace(plan, members=listed), listed)
    adopted = {}
    for member in plan.sort_members(listed).published if plan.unclaimed else ():
        name = listed_name(member)
        entry = plan.unclaimed.get(name)
        if not (entry and entry.matches(member.request) and plan.admits(name, entry.source)):
            continue
        if entry.source.local_path is None:  # a folder is read afresh
            adopted[name] = entry._replace(collection=plan.name, listed_at=listed.listed_at)
    return replace(plan, locked={**adopted, **plan.locked}, members=listed)


def member_requirements(plan: CollectionPlan, listed: MemberList) -> list[Requirement]:
    """One for each listed skill that may be a member. Several can have one name."""
    locked_names: dict[Source, list[str]] = {}
    for name, entry in plan.locked.items():
        locked_names.setdefault(entry.source, []).append(name)

    young_commits = {version.revision for version in listed.too_young}
    requirements = []
    for member in plan.sort_members(listed).published:
        source, name = member.request.source, listed_name(member)
        locked_name = _locked_name(name, locked_names.get(source, []), plan)
        if locked_name in plan.frozen or (member.is_skipped and not locked_name):
            continue
        if locked_name and not member.name:  # only its content can give it another name
            name = locked_name
        if not (plan.admits(name, source) and (locked_name or plan.may_join(name, source))):
            continue
        locked = plan.locked[name] if locked_name == name else None
        if locked and locked.listed_at in young_commits and name not in plan.stale:
            # It was taken with --ignore-age, and an older marketplace must not move it back.
            requirements.append(plan.unchanged(name).requirement._replace(may_move=False))
            continue
        requirement = plan.require(
            name,
            member.request,
            locked=locked,
            is_stale=name in plan.stale or not (locked and locked.matches(member.request)),
            label=member.path,
            version=listed.version if listed.version.revision else None,
            listed_at=listed.listed_at,
        )
        requirements.append(requirement)
    return requirements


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


def _with_withdrawals(plan: CollectionPlan, listed: MemberList) -> CollectionPlan:
    """Follow what another project has switched off or on, or removed, even for a held member.

    A member that it has switched off keeps its entry if it has overrides, so that they apply again
    when it returns. Any other simply leaves.
    """
    locked, frozen = dict(plan.locked), set(plan.frozen)
    for name, entry in plan.locked.items():
        offered = listed.entries.get(name)
        if not (plan.takes_all or name in plan.movable):
            continue
        if offered is None and name in plan.declared:
            frozen.discard(name)
        elif isinstance(offered, LockEntry):
            is_still_off = entry.is_withdrawn and not is_offered_as(entry, offered)
            locked[name] = entry._replace(is_withdrawn=offered.is_withdrawn or is_still_off)
    return replace(plan, locked=locked, frozen=frozen)


def _may_gain(collection: Collection, record: Collection, unclaimed: Lock, held: Set[str]) -> bool:
    """Whether new patterns, or a deleted `[skills]` entry, may give a collection a member."""
    for name, entry in unclaimed.items():
        if name not in held and collection.covers(name, entry.source):
            return True
    return not collection.patterns.are_within(record.patterns)


def _names_a_new_skill(collection: Collection, record: Collection, locked: Lock) -> bool:
    """The old patterns may have admitted it, and yet left it out as its publisher's own."""
    new = collection.patterns.include - record.patterns.include
    names: set[str] = set()
    for name, entry in locked.items() if new else ():
        names.update(collection.names_of(name, entry.source))
    return bool(find_unmatched(new, names))


def _has_doubtful_patterns(collection: Collection, record: Collection) -> bool:
    """Only the member list shows whether a new pattern with odd signs is a mistake."""
    for declared, locked in zip(collection.patterns, record.patterns, strict=True):
        if any(map(has_foreign_syntax, declared - locked)):
            return True
    return False


def _locked_name(listed_as: str, names: Sequence[str], plan: CollectionPlan) -> str:
    """Of the names that a source is locked under. After a rename, a declared old name stays too."""
    if listed_as in names:
        return listed_as
    return min(names, key=lambda name: (name in plan.frozen, name in plan.declared), default="")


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

    waiting = {
        result.requirement.request.source
        for result in by_name.values()
        if isinstance(result, TooYoung)
    }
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
    return replace(result, requirement=plan.require(name, listed.request, label=listed.label))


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
    wanted = Wanted.by_collection(plan.project, plan.name, name)._replace(agents=plan.scope.agents)
    if build := choose_build([copy.entry for copy in copies], wanted):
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
    results = []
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
            results += [
                Failed(result.requirement, conflict.about(winner.name)) for result, _ in rivals
            ]
        elif isinstance(winner, Pinned):
            results.append(winner)
    return results
