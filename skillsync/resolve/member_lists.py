"""Reads which skills a collection's source offers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, TypeAlias

from skillsync.errors import SkillsyncError, UsageError, short_list
from skillsync.escape import quote
from skillsync.formats.approvals import Approval
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Lock, LockEntry
from skillsync.policy import NO_POLICY, AgeLimit, Policy
from skillsync.resolve.followed_lock import FollowedLock, is_offered_as
from skillsync.resolve.prefetch import prefetch
from skillsync.resolve.versions import find_eligible, find_too_young
from skillsync.sources.client import Client, Member, find_submodules, require_all
from skillsync.sources.marketplaces import Plugin
from skillsync.sources.plugins import find_remote_plugins, locate_plugin, plugin_skills
from skillsync.sources.source import Pin, Request, Version
from skillsync.store.cache import Listings, MemberListing
from skillsync.store.store import Store

Offered: TypeAlias = Mapping[str, LockEntry | SkillsyncError]


@dataclass(frozen=True)
class ListQuery:
    name: str
    collection: Collection  # read at its pin, once that is proved; with none, at its best version
    plugin_revision: str = ""  # where to read a plugin that follows a branch of its own
    pinned: Version | None = None  # `min-age` must not take it back behind this
    locked: Lock = field(default_factory=dict)  # nor a plugin's repository behind these members
    is_proof: bool = False  # so list what an earlier release took from a plugin, too

    @property
    def release_name(self) -> str:
        """What a tag may call the collection."""
        return self.collection.plugin or self.name


@dataclass(frozen=True)
class MemberList:
    """All that a collection offers, before its patterns are applied."""

    collection: Collection  # with the pin that it was read at
    members: Sequence[Member]
    version: Version  # of every member; empty where each has versions of its own
    listed_at: str = ""  # the collection's commit, if the members are elsewhere
    notices: Sequence[str] = ()
    entries: Offered = field(default_factory=dict)  # by name, if it follows a lock

    # Under `min-age`.
    has_younger: bool = False  # the collection, or its plugin's repository, has a better version
    too_young: Sequence[Version] = ()  # the collection's own, the best first
    newest: "MemberList | SkillsyncError | None" = None  # the list at the best version

    def offers(self, name: str, entry: LockEntry) -> bool:
        if self.collection.lock:
            offered = self.entries.get(name)
            if not isinstance(offered, LockEntry) or offered.is_withdrawn:
                return False
            return is_offered_as(entry, offered)
        return entry.request in self._requests

    def merge_approvals(self, locked: Sequence[Approval]) -> tuple[Approval, ...]:
        """The followed lock's approvals, after those of this project's lock that still stand.

        A held member keeps the approval of its older version, if a commit can prove that.
        """
        offered = {approval.statement for approval in self.collection.approvals}
        standing = []
        for approval in locked:
            entry = self.entries.get(approval.name)
            is_older = (
                isinstance(entry, LockEntry) and entry.listing.content_and_modes != approval.hash
            )
            if approval.statement in offered or (is_older and approval.commit):
                standing.append(approval)
        return *standing, *self.collection.approvals

    @cached_property
    def _requests(self) -> set[Request]:
        return {member.request for member in self.members}


class _Chosen(NamedTuple):
    """The version to list, and the better ones that are too young."""

    version: Version
    too_young: Sequence[Version] = ()


class _RemotePlugin(NamedTuple):
    """A marketplace's entry for a plugin in another repository."""

    collection: Collection
    repository: Request
    plugin: Plugin
    too_young: Sequence[Version] = ()


def read_member_lists(
    queries: Mapping[str, ListQuery], policy: Policy, store: Store, *, cached: bool = True
) -> dict[str, MemberList | SkillsyncError]:
    """Read all the sources side by side. Where `min-age` passes over a commit, read that too."""
    cache = store.cache.listings if cached else None
    answers = _read_all(queries, policy, store, cache)
    passed_over = {}
    for key, answer in answers.items():
        if isinstance(answer, MemberList) and answer.has_younger:
            passed_over[key] = answer
    newest = _read_all({key: queries[key] for key in passed_over}, NO_POLICY, store, cache)
    return answers | {key: replace(passed_over[key], newest=newest[key]) for key in passed_over}


def _read_all(
    queries: Mapping[str, ListQuery], policy: Policy, store: Store, cache: Listings | None
) -> dict[str, MemberList | SkillsyncError]:
    answers: dict[str, MemberList | SkillsyncError] = {}
    chosen: dict[str, _Chosen] = {}
    plugins: dict[str, _RemotePlugin] = {}

    def choose(client: Client, key: str) -> _Chosen:
        return _choose_version(client, queries[key], policy)

    def read(client: Client, key: str) -> MemberList | _RemotePlugin:
        return _read(client, queries[key], chosen[key], cache)

    def read_plugin(client: Client, key: str) -> MemberList:
        return _read_remote_plugin(client, plugins[key], queries[key], policy, cache)

    places = {key: query.collection.request for key, query in queries.items()}
    uncached = []
    for key, choice in store.sources.with_clients(places, choose):
        if isinstance(choice, SkillsyncError):
            answers[key] = choice
            continue
        chosen[key], collection = choice, queries[key].collection.with_version(choice.version)
        place = Request(collection.source, collection.revision)
        if len(queries) > 1 and not (cache and cache.get(place, collection.plugin)):
            uncached.append(collection)
    prefetch(uncached, store.sources)

    for key, answer in store.sources.with_clients({key: places[key] for key in chosen}, read):
        if isinstance(answer, _RemotePlugin):
            plugins[key] = answer
        else:
            answers[key] = answer
    repositories = {key: plugin.repository for key, plugin in plugins.items()}
    return answers | dict(store.sources.with_clients(repositories, read_plugin))


def _choose_version(client: Client, query: ListQuery, policy: Policy) -> _Chosen:
    collection, name = query.collection, query.release_name
    if collection.revision:
        _prove(client, name, collection.pin)
        return _Chosen(collection.version)
    # The members of a lock have ages of their own.
    limit = None if collection.lock else policy.age_limit(collection.source, collection=query.name)
    return _best_version(client, name, collection.request, limit, query.pinned)


def _read(
    client: Client, query: ListQuery, chosen: _Chosen, cache: Listings | None
) -> MemberList | _RemotePlugin:
    version, too_young = chosen
    answer = _read_at(client, query, version, cache)
    if not query.collection.revision and version != query.pinned:
        _prove_if_unlisted(client, query.release_name, query.collection.request, version)
    if isinstance(answer, _RemotePlugin):
        return answer._replace(too_young=too_young)
    return replace(answer, has_younger=bool(too_young), too_young=too_young)


def _read_at(
    client: Client, query: ListQuery, version: Version, cache: Listings | None
) -> MemberList | _RemotePlugin:
    collection = query.collection.with_version(version)
    if collection.lock:
        return _read_followed_lock(client, collection, query.locked)

    place = Request(collection.source, version.revision)
    listed = cache.get(place, collection.plugin) if cache else None
    if listed is None:
        plugin = locate_plugin(client, place, collection.plugin) if collection.plugin else None
        if plugin and plugin.remote:
            return _RemotePlugin(collection, plugin.remote, plugin)
        if plugin and query.is_proof:
            plugin = plugin.with_legacy_skills()
        listed = _list_plugin(client, place, collection, plugin) if plugin else _list(client, place)
        if cache:
            cache.put(place, listed, collection.plugin)

    members = listed.members
    if listed.members_commit:
        version = Version(listed.members_commit)
        return MemberList(collection, members, version, collection.revision, listed.notices)
    if version.revision:
        members = _requested_as(members, collection.requested)
    return MemberList(collection, members, version, notices=listed.notices)


def _read_followed_lock(client: Client, collection: Collection, locked: Lock) -> MemberList:
    followed = FollowedLock(client, collection)
    entries, rules = followed.read()
    approvals, notices = tuple[Approval, ...](), []
    try:
        approvals = followed.read_approvals(entries)
    except UsageError as error:  # its deny rules must still arrive
        notices.append(f"its approvals do not count: {error.message}")
    for name, theirs in followed.lock.skills.items():
        if theirs.is_editable and (name in locked or not locked):  # so it is said once
            notices.append(f"{name} is left out: it is editable there, so that lock has no pin")

    members = []
    for name, entry in entries.items():
        if isinstance(entry, LockEntry) and not entry.is_withdrawn:
            description = entry.content.description
            members.append(Member(entry.request, name, name, description=description, folder=name))
    collection = collection._replace(deny=rules, approvals=approvals)
    return MemberList(collection, members, Version(), collection.revision, notices, entries)


def _read_remote_plugin(
    client: Client, remote: _RemotePlugin, query: ListQuery, policy: Policy, cache: Listings | None
) -> MemberList:
    collection, repository, plugin, too_young = remote
    has_younger = bool(too_young)
    exact = repository.source.exact_version(repository.requested)
    if exact:
        version = exact
    elif query.plugin_revision:
        version = Version(query.plugin_revision)
    else:
        limit = policy.age_limit(repository.source, collection=query.name)
        pinned = _newest_pin_in(repository, query.locked)
        version, passed_over = _best_version(client, plugin.name, repository, limit, pinned)
        has_younger |= bool(passed_over)

    listed = _list_plugin(client, Request(repository.source, version.revision), collection, plugin)
    if not query.plugin_revision:
        _prove_if_unlisted(client, plugin.name, repository, version)
    if cache and exact:
        place = Request(collection.source, collection.revision)
        cache.put(place, listed._replace(members_commit=exact.revision), collection.plugin)
    return MemberList(
        collection,
        _requested_as(listed.members, repository.requested),
        version,
        collection.revision,
        listed.notices,
        has_younger=has_younger,
        too_young=too_young,
    )


def _newest_pin_in(repository: Request, members: Lock) -> Version | None:
    pins = []
    for entry in members.values():
        if entry.requested == repository.requested and repository.source.is_sibling(entry.source):
            pins.append(entry.version)
    return max(pins, key=lambda version: version.published, default=None)


def _best_version(
    client: Client, name: str, request: Request, limit: AgeLimit | None, pinned: Version | None
) -> _Chosen:
    list_versions = client.version_history if limit else client.versions
    [(_, versions)] = require_all(list_versions({name: request}))
    eligible = find_eligible(versions, limit, pinned or Version())
    version = eligible[0] if eligible else pinned or versions[0]
    return _Chosen(version, find_too_young(versions, limit))


def _prove(client: Client, name: str, pin: Pin) -> None:
    for error in client.prove({name: pin}):
        raise error


def _prove_if_unlisted(client: Client, name: str, request: Request, version: Version) -> None:
    """A commit that no branch or tag led to may be a fork's."""
    if version.revision and not version.is_content_addressed:
        _prove(client, name, Pin(request.source, request.requested, version))


def _list_plugin(
    client: Client, repository: Request, collection: Collection, plugin: Plugin
) -> MemberListing:
    members, notices = plugin_skills(client, repository, plugin)
    if plugin.name != collection.plugin:
        notices.insert(0, f"its plugin is now called `{plugin.name}`")
    return MemberListing(members, tuple(notices))


def _list(client: Client, place: Request) -> MemberListing:
    members = client.members(place)
    notices = [submodule.notice for submodule in find_submodules(client, place)]
    if not members and (names := list(find_remote_plugins(client, place).descriptions)):
        notices.append(
            f"its marketplace has plugins in other repositories: {short_list(names, 10)}; "
            f"take one with --plugin {quote(names[0])}"
        )
    return MemberListing(members, tuple(notices))


def _requested_as(members: list[Member], requested: str) -> list[Member]:
    """Members that were read at one revision record the request that led to it."""
    return [
        member._replace(request=Request(member.request.source, requested)) for member in members
    ]
