"""Asks the sources which skills some collections offer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from skillsync.errors import SkillsyncError
from skillsync.formats.collection import Collection
from skillsync.sources.client import Client, Member, require_all
from skillsync.sources.plugins.marketplace import Plugin
from skillsync.sources.plugins.skills import locate_plugin, plugin_skills
from skillsync.sources.pool import Sources
from skillsync.sources.source import Want
from skillsync.sources.submodules import find_submodules
from skillsync.sources.values import Version
from skillsync.store.listings import Listed, Listings


@dataclass(frozen=True)
class Question:
    name: str
    collection: Collection  # read at its pin, once that is proved; with none, at its best version
    plugin_revision: str = ""  # where to read a plugin that follows a branch of its own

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


class _Referral(NamedTuple):
    """To a plugin in another repository."""

    collection: Collection
    top: Want
    plugin: Plugin


def read_rosters(
    sources: Sources, questions: Mapping[str, Question], listings: Listings | None
) -> dict[str, Roster | SkillsyncError]:
    """Without `listings`, nothing is taken from the cache."""
    wants = {key: question.collection.want for key, question in questions.items()}
    answers = dict(
        sources.visit(wants, lambda client, key: _read(client, questions[key], listings))
    )
    referrals = {key: x for key, x in answers.items() if isinstance(x, _Referral)}

    def follow(client: Client, key: str) -> Roster:
        return _follow(client, referrals[key], questions[key], listings)

    rosters = {key: x for key, x in answers.items() if not isinstance(x, _Referral)}
    return rosters | dict(sources.visit({key: x.top for key, x in referrals.items()}, follow))


def _read(client: Client, question: Question, listings: Listings | None) -> Roster | _Referral:
    collection, version = question.collection, question.collection.version
    if collection.revision:
        for error in client.prove({question.release_name: collection.pin}):
            raise error
    else:
        version = _best_version(client, question.release_name, collection.want)
        collection = collection.at(version)
    place = Want(collection.source, version.revision)

    listed = listings.get(place, collection.plugin) if listings else None
    if listed is None:
        plugin = locate_plugin(client, place, collection.plugin) if collection.plugin else None
        if plugin and plugin.remote:
            return _Referral(collection, plugin.remote, plugin)
        if plugin:
            listed = _list_plugin(client, place, collection, plugin)
        else:
            listed = Listed(
                client.members(place), tuple(x.remark for x in find_submodules(client, place))
            )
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
    client: Client, referral: _Referral, question: Question, listings: Listings | None
) -> Roster:
    collection, top, plugin = referral
    exact = top.source.exact_version(top.requested)
    if exact:
        version = exact
    elif question.plugin_revision:
        version = Version(question.plugin_revision)
    else:
        version = _best_version(client, plugin.name, top)
    listed = _list_plugin(client, Want(top.source, version.revision), collection, plugin)
    if listings and exact:
        place = Want(collection.source, collection.revision)
        listings.put(place, listed._replace(elsewhere=exact.revision), collection.plugin)
    members = _asked_as(listed.members, top.requested)
    return Roster(collection, members, version, collection.revision, listed.remarks)


def _best_version(client: Client, name: str, want: Want) -> Version:
    [(_, versions)] = require_all(client.versions({name: want}))
    return versions[0]


def _list_plugin(client: Client, top: Want, collection: Collection, plugin: Plugin) -> Listed:
    members, remarks = plugin_skills(client, top, plugin)
    if plugin.name != collection.plugin:
        remarks.insert(0, f"its plugin is now called `{plugin.name}`")
    return Listed(members, tuple(remarks))


def _asked_as(members: list[Member], requested: str) -> list[Member]:
    """Those that were read at one revision record the request that led to it."""
    return [replace(member, want=Want(member.want.source, requested)) for member in members]
