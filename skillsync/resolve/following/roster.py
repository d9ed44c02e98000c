"""Asks the sources which skills some collections offer."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from skillsync.errors import SkillsyncError
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry
from skillsync.policy.policies import Policies
from skillsync.resolve.ages import old_enough
from skillsync.resolve.following.other_lock import Offered, OtherLock, is_offered_as
from skillsync.sources.client import Client, Member, find_submodules, require_all
from skillsync.sources.plugins import Plugin, locate_plugin, plugin_skills
from skillsync.sources.source import Pin, Version, Want
from skillsync.store.cache import Listed, Listings
from skillsync.store.store import Store


@dataclass(frozen=True)
class Question:
    name: str
    collection: Collection  # read at its pin, once that is proved; with none, at its best version
    plugin_revision: str = ""  # where to read a plugin that follows a branch of its own
    pinned: Version | None = None  # behind which `min-age` must not take it

    @property
    def release_name(self) -> str:
        """What a tag may call the collection."""
        return self.collection.plugin or self.name


@dataclass(frozen=True)
class Roster:
    """All that a collection offers, before its patterns are applied."""

    collection: Collection  # with the pin that it was read at
    members: list[Member]
    version: Version  # of every member; empty where each has versions of its own
    listed_at: str = ""
    remarks: tuple[str, ...] = ()
    entries: Offered = field(default_factory=dict)  # by name, if it follows a lock

    def offers(self, name: str, entry: Entry) -> bool:
        if self.collection.lock:
            offered = self.entries.get(name)
            return isinstance(offered, Entry) and is_offered_as(entry, offered)
        return entry.want in self._wants

    @cached_property
    def _wants(self) -> set[Want]:
        return {member.want for member in self.members}


class _Referral(NamedTuple):
    """To a plugin in another repository."""

    collection: Collection
    top: Want
    plugin: Plugin


def read_rosters(
    store: Store, questions: Mapping[str, Question], *, cached: bool
) -> dict[str, Roster | SkillsyncError]:
    sources, policies = store.sources, store.policies
    listings = store.cache.listings if cached else None
    wants = {key: question.collection.want for key, question in questions.items()}
    answers = dict(
        sources.visit(wants, lambda client, key: _read(client, policies, questions[key], listings))
    )
    referrals = {key: x for key, x in answers.items() if isinstance(x, _Referral)}

    def follow(client: Client, key: str) -> Roster:
        return _follow(client, policies, referrals[key], questions[key], listings)

    rosters = {key: x for key, x in answers.items() if not isinstance(x, _Referral)}
    return rosters | dict(sources.visit({key: x.top for key, x in referrals.items()}, follow))


def _read(
    client: Client, policies: Policies, question: Question, listings: Listings | None
) -> Roster | _Referral:
    collection, name = question.collection, question.release_name
    if collection.revision:
        _prove(client, name, collection.pin)
        return _read_at(client, collection, collection.version, listings)
    # The members of a lock have ages of their own.
    binding = Policies() if collection.lock else policies
    version = _best_version(client, binding, name, collection.want, question.pinned)
    answer = _read_at(client, collection.at(version), version, listings)
    if version != question.pinned:
        _prove_if_unsealed(client, name, collection.want, version)
    return answer


def _read_at(
    client: Client, collection: Collection, version: Version, listings: Listings | None
) -> Roster | _Referral:
    if collection.lock:
        return _of_lock(collection, OtherLock(client, collection).read())
    place = Want(collection.source, version.revision)

    listed = listings.get(place, collection.plugin) if listings else None
    if listed is None:
        plugin = locate_plugin(client, place, collection.plugin) if collection.plugin else None
        if plugin and plugin.remote:
            return _Referral(collection, plugin.remote, plugin)
        listed = _list_plugin(client, place, collection, plugin) if plugin else _list(client, place)
        if listings:
            listings.put(place, listed, collection.plugin)
    if listed.elsewhere:
        return Roster(
            collection,
            listed.members,
            Version(listed.elsewhere),
            collection.revision,
            listed.remarks,
        )
    members = (
        _asked_as(listed.members, collection.requested) if version.revision else listed.members
    )
    return Roster(collection, members, version, remarks=listed.remarks)


def _follow(
    client: Client,
    policies: Policies,
    referral: _Referral,
    question: Question,
    listings: Listings | None,
) -> Roster:
    collection, top, plugin = referral
    exact = top.source.exact_version(top.requested)
    if exact:
        version = exact
    elif question.plugin_revision:
        version = Version(question.plugin_revision)
    else:
        version = _best_version(client, policies, plugin.name, top, None)
    listed = _list_plugin(client, Want(top.source, version.revision), collection, plugin)
    if not question.plugin_revision:
        _prove_if_unsealed(client, plugin.name, top, version)
    if listings and exact:
        place = Want(collection.source, collection.revision)
        listings.put(place, listed._replace(elsewhere=exact.revision), collection.plugin)
    members = _asked_as(listed.members, top.requested)
    return Roster(collection, members, version, collection.revision, listed.remarks)


def _prove(client: Client, name: str, pin: Pin) -> None:
    for error in client.prove({name: pin}):
        raise error


def _prove_if_unsealed(client: Client, name: str, want: Want, version: Version) -> None:
    """A commit that no branch or tag led to may be a fork's."""
    if version.revision and not version.is_sealed:
        _prove(client, name, Pin(want.source, want.requested, version))


def _best_version(
    client: Client, policies: Policies, name: str, want: Want, pinned: Version | None
) -> Version:
    list_versions = client.timelines if policies.age_limit(want.source) else client.versions
    [(_, versions)] = require_all(list_versions({name: want}))
    eligible = old_enough(policies, want.source, versions, pinned)
    return eligible[0] if eligible else pinned or versions[0]


def _of_lock(collection: Collection, entries: Offered) -> Roster:
    members = [
        Member(entry.want, name, name, description=entry.description, folder=name)
        for name, entry in entries.items()
        if isinstance(entry, Entry)
    ]
    return Roster(collection, members, Version(), collection.revision, entries=entries)


def _list(client: Client, place: Want) -> Listed:
    members = client.members(place)
    return Listed(members, tuple(x.remark for x in find_submodules(client, place)))


def _list_plugin(client: Client, top: Want, collection: Collection, plugin: Plugin) -> Listed:
    members, remarks = plugin_skills(client, top, plugin)
    if plugin.name != collection.plugin:
        remarks.insert(0, f"its plugin is now called `{plugin.name}`")
    return Listed(members, tuple(remarks))


def _asked_as(members: list[Member], requested: str) -> list[Member]:
    """Those that were read at one revision record the request that led to it."""
    return [replace(member, want=Want(member.want.source, requested)) for member in members]
