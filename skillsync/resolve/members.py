"""Decides the members of each collection: which may join, move or leave. Pure."""

from collections.abc import Container, Sequence, Set
from dataclasses import dataclass, replace
from typing import Any

from skillsync.content.paths import fold
from skillsync.formats.collection import (
    Collection,
    find_unmatched,
    listed_name,
)
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.pattern_syntax import has_foreign_syntax
from skillsync.resolve.claims import Claims
from skillsync.resolve.folder_changes import NO_CHANGE, FolderChange
from skillsync.resolve.followed_lock import is_offered_as
from skillsync.resolve.member_lists import MemberList
from skillsync.resolve.model import (
    Requirement,
    Scope,
    Unchanged,
)
from skillsync.resolve.published import Found, offered_members
from skillsync.sources.source import Request, Source
from skillsync.workspace.project import Project


@dataclass(frozen=True)
class CollectionPlan:
    """How far a run may change one collection."""

    project: Project
    claims: Claims
    scope: Scope
    name: str
    collection: Collection  # as declared; with its pin, unless `takes_all`
    to_list: Collection | None  # with a pin to list it there, or with none at its best version
    takes_all: bool  # if not, only a skill that the locked patterns left out can join
    locked: Lock  # the locked members that the declaration still admits
    stale: Set[str]  # of those, the ones that cannot keep their pins
    movable: Set[str]  # the stale ones, and those that an update asks for
    frozen: Set[str]  # they stay, or stay out, whatever is offered
    change: FolderChange = NO_CHANGE  # in its source, if that is a folder
    members: MemberList | None = None

    @property
    def record(self) -> Collection | None:
        return self.project.lock_file.collections.get(self.name)

    @property
    def declared(self) -> Set[str]:
        return self.claims.declared[self.name]

    @property
    def unclaimed(self) -> Lock:
        return self.claims.unclaimed

    def is_taken(self, name: str) -> bool:
        return self.claims.is_taken(name, self.name)

    def is_free(self, name: str) -> bool:
        return name not in self.frozen and not self.is_taken(name)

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
    claims: Claims,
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
    record, declared = project.lock_file.collections.get(name), claims.declared[name]
    lost = change.lost - scope.held
    by_folded_name = {}
    for member, entry in claims.locked[name].items():
        leaves = member in lost or claims.is_taken(member, name)
        if not leaves and collection.admits(member, entry.source):
            by_folded_name[fold(member)] = member, entry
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
            needs_list = (
                declared - locked.keys()
                or _may_gain(collection, record, claims.unclaimed, frozen)
                or _names_a_new_skill(collection, record, locked)
                or _has_doubtful_patterns(collection, record)
            )
            to_list = collection if needs_list else None

    return CollectionPlan(
        project,
        claims,
        scope,
        name,
        collection,
        to_list,
        takes_all,
        locked,
        stale=stale_members,
        movable=movable,
        frozen=frozen,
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
