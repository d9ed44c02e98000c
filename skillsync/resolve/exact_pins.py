"""The members of a collection that follows a lock: exactly that lock's pins, each dated and proved.

A member's age is that of the newest thing that makes its content: its pin, or that project's patch.
"""

from bisect import bisect_left
from collections.abc import Sequence, Set
from functools import cached_property

from skillsync.errors import ContentError, NotFoundError, PolicyError, SkillsyncError
from skillsync.formats.entry import LockEntry
from skillsync.policy import AgeLimit, Policy
from skillsync.resolve.followed_lock import FollowedLock, is_offered_as, is_undated
from skillsync.resolve.member_lists import MemberList
from skillsync.resolve.members import CollectionPlan
from skillsync.resolve.model import Failed, Requirement, Resolved, Result, failed
from skillsync.resolve.versions import find_too_young
from skillsync.sources.client import Fetched, require_all
from skillsync.sources.source import Pin, Request, Version
from skillsync.store.store import Store, prove_pins


def expand_followed_lock(
    plan: CollectionPlan, listed: MemberList, policy: Policy, store: Store
) -> list[Requirement | Result]:
    items: list[Requirement | Result] = []
    lost = set() if plan.scope.is_preview else _find_lost_commits(plan, listed, store)
    is_repointed = plan.project.is_repointed(plan.name)
    changed = []
    for name, offered in listed.entries.items():
        locked = plan.locked.get(name)
        if isinstance(offered, SkillsyncError):
            if plan.is_free(name) and plan.collection.patterns.admit(name):
                items.append(failed(plan.require(name, plan.collection.request), offered))
            continue
        is_a_member = locked or plan.may_join(name, offered.source)
        if not (is_a_member and plan.admits(name, offered.source)):
            continue
        if offered.is_withdrawn and name not in plan.declared:
            continue
        is_sound = locked is not None and name not in plan.stale
        if locked and is_sound and (offered.is_withdrawn or _may_stay(locked, offered, lost)):
            items.append(plan.unchanged(name))
            continue
        store.guard.expect(policy, offered.source, name, plan.name)
        exact = offered._replace(collection=plan.name, listed_at=listed.listed_at)
        # An entry from another collection, or none, cannot stay while this one waits.
        is_stale = name in plan.stale or name in plan.unclaimed or (bool(locked) and is_repointed)
        locked = locked or plan.unclaimed.get(name)
        changed.append(
            plan.require(name, exact.request, locked=locked, is_stale=is_stale, exact=exact)
        )
    return items + _with_dates(changed, _History(plan, listed, policy, store), store)


def prove_exact_pins(results: Sequence[Result], store: Store) -> list[Result]:
    """Fetch each pin that was taken from a followed lock, and fail it if its source disagrees."""
    entries = {}
    for result in results:
        if isinstance(result, Resolved) and result.requirement.exact:
            entries[result.requirement.key] = result.entry
    errors = {error.skills[0]: error for error in prove_pins(store, entries, cache=True)}

    proved = []
    for result in results:
        requirement = result.requirement
        if requirement.key in errors:
            result = _failed_in_their_lock(requirement, errors[requirement.key])
        proved.append(result)
    return proved


class _History:
    """The commits of the followed project, as far as `min-age` needs them."""

    def __init__(
        self, plan: CollectionPlan, listed: MemberList, policy: Policy, store: Store
    ) -> None:
        self._commit = listed.collection.revision
        self._plan = plan
        self._policy = policy
        self._store = store
        self._patches: dict[str, dict[str, str]] = {}  # by commit and skill

    def newest_old_enough(self, requirement: Requirement) -> Version | None:
        """None if no commit is, or if the skill has no limit."""
        limit = self._limit(requirement)
        if limit is None:
            return None
        older = self._commits[len(find_too_young(self._commits, limit)) :]
        return older[0] if older else None

    def find_young_patch(self, requirement: Requirement, patch: str) -> Version | None:
        """The commit that gave a skill this patch, or took its patch away, if that is too young."""
        limit = self._limit(requirement)
        too_young = find_too_young(self._commits, limit) if limit else []
        if not too_young:
            return None

        def has_the_patch(version: Version) -> bool:
            return self._patches_at(version).get(requirement.name) == patch

        older = self.newest_old_enough(requirement)
        if older and has_the_patch(older):
            return None
        oldest_first = too_young[::-1]
        first = bisect_left(oldest_first, True, hi=len(too_young) - 1, key=has_the_patch)
        return oldest_first[first]

    def _limit(self, requirement: Requirement) -> AgeLimit | None:
        return self._policy.age_limit(requirement.request.source, requirement.name, self._plan.name)

    @cached_property
    def _commits(self) -> list[Version]:
        """The commit that was read, and those that the collection's request had before it."""
        source, requested = self._plan.collection.request
        commits = self._list(Request(source, requested))
        for position, version in enumerate(commits):
            if version.revision == self._commit:
                return commits[position:]
        return self._list(Request(source, self._commit))

    def _list(self, request: Request) -> list[Version]:
        [(_, versions)] = require_all(
            self._store.sources.version_history({self._plan.name: request})
        )
        return versions

    def _patches_at(self, version: Version) -> dict[str, str]:
        if version.revision not in self._patches:
            collection = self._plan.collection.with_version(version)
            [(_, lock)] = self._store.sources.with_clients(
                {self._plan.name: collection.request},
                lambda client, _: FollowedLock(client, collection).lock.skills,
            )
            if isinstance(lock, NotFoundError | ContentError):  # it had no sound lock then
                lock = {}
            if isinstance(lock, SkillsyncError):
                raise lock
            self._patches[version.revision] = {name: entry.patch for name, entry in lock.items()}
        return self._patches[version.revision]


def _with_dates(
    requirements: Sequence[Requirement], history: _History, store: Store
) -> list[Requirement | Result]:
    """Date the project's own folders, and each change to its patches."""
    results: dict[str, Requirement | Result] = {}
    folders, older = {}, {}
    for requirement in requirements:
        name, exact, locked = requirement.name, requirement.exact, requirement.locked
        assert exact
        try:
            inherited = locked.inherited_patch if locked else ""
            if exact.patch != inherited:
                changed_at = history.find_young_patch(requirement, exact.patch)
                requirement = requirement._replace(changed_at=changed_at)
            if is_undated(exact):
                if version := history.newest_old_enough(requirement):
                    older[name] = Pin(*exact.request, version)
                folders[name] = requirement, exact
            results[name] = requirement
        except SkillsyncError as error:
            results[name] = failed(requirement, error)

    # An older commit may have the same folder.
    for name, fetched in store.sources.fetch(older):
        requirement, exact = folders[name]
        if not isinstance(fetched, Fetched):
            continue
        if fetched.as_pinned(exact.upstream, exact.listing).tree.listing.content == exact.upstream:
            results[name] = requirement._replace(exact=exact.with_version(fetched.version))
            del folders[name]
    pins = {name: exact.pin_with_content for name, (_, exact) in folders.items()}
    for name, fetched in store.sources.fetch(pins):
        requirement, exact = folders[name]
        if isinstance(fetched, Fetched):
            results[name] = requirement._replace(exact=exact.with_version(fetched.version))
        else:
            results[name] = failed(requirement, fetched)
    return list(results.values())


def _find_lost_commits(plan: CollectionPlan, listed: MemberList, store: Store) -> set[str]:
    """The other project's commits that members rest on, and that a force push has taken away."""
    source, requested = listed.collection.request
    commits = set()
    for entry in plan.locked.values():
        commits.add(entry.listed_at)
        if source.is_sibling(entry.source):
            commits.add(entry.revision)
    commits -= {"", listed.collection.revision}
    pins = {commit: Pin(source, requested, Version(commit)) for commit in commits}
    return {
        error.skills[0] for error in store.sources.prove(pins) if isinstance(error, ContentError)
    }


def _may_stay(locked: LockEntry, offered: LockEntry, lost: Set[str]) -> bool:
    # The other project's own patch is the same at any of its commits.
    place = offered.content.patch_from
    if place:
        as_listed_then = place._replace(requested=locked.listed_at)
        if locked.content.patch_from not in (place, as_listed_then):
            return False
    return is_offered_as(locked, offered) and not lost & {locked.revision, locked.listed_at}


def _failed_in_their_lock(requirement: Requirement, error: SkillsyncError) -> Failed:
    """The usual advice, to update, is for that project to take."""
    error = error.about(requirement.name)
    if isinstance(error, ContentError | NotFoundError):
        owner = requirement.collection
        error.hint = f"that pin is in the lock of {owner}: tell its owner, or `exclude` it"
    elif isinstance(error, PolicyError):
        error.add_hint("or `exclude` it")
    return Failed(requirement, error)
