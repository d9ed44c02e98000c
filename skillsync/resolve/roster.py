"""Asks the sources which skills some collections offer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from skillsync.errors import SkillsyncError
from skillsync.formats.collection import Collection
from skillsync.sources.client import Client, Member
from skillsync.sources.plugins.marketplace import Plugin
from skillsync.sources.plugins.skills import locate_plugin, plugin_skills
from skillsync.sources.pool import Sources
from skillsync.sources.source import Want
from skillsync.sources.values import Version
from skillsync.store.listings import Listings


@dataclass(frozen=True)
class Question:
    name: str
    collection: Collection  # it is read at its pin if it has one, and else at its best version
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


def read_rosters(
    sources: Sources, questions: Mapping[str, Question], listings: Listings | None
) -> dict[str, Roster | SkillsyncError]:
    """Without `listings`, nothing is taken from the cache."""
    remote: dict[str, Plugin] = {}

    def read(client: Client, key: str) -> Roster:
        question = questions[key]
        collection, version = question.collection, question.collection.version
        if not collection.revision:
            version = _best_version(client, question.release_name, collection.want)
        roster = Roster(collection.at(version), [], version)
        place = Want(collection.source, version.revision)
        if not collection.plugin:
            members = listings.members(client, place) if listings else client.members(place)
            return _with_members(roster, members, collection.requested)
        plugin = locate_plugin(client, place, collection.plugin)
        if plugin.name != collection.plugin:
            roster = replace(roster, remarks=(f"its plugin is now called `{plugin.name}`",))
        if plugin.remote:
            remote[key] = plugin
            return roster
        return _with_plugin(roster, client, collection.want, plugin)

    wants = {key: question.collection.want for key, question in questions.items()}
    rosters = dict(sources.visit(wants, read))
    tops = {key: plugin.remote for key, plugin in remote.items() if plugin.remote}

    def read_remote(client: Client, key: str) -> Roster:
        top, roster = tops[key], rosters[key]
        assert isinstance(roster, Roster)
        revision = questions[key].plugin_revision
        version = top.source.exact_version(top.requested) or (
            Version(revision) if revision else _best_version(client, key, top)
        )
        roster = replace(roster, version=version, listed_at=roster.collection.revision)
        return _with_plugin(roster, client, top, remote[key])

    return rosters | dict(sources.visit(tops, read_remote))


def _best_version(client: Client, name: str, want: Want) -> Version:
    [(_, versions)] = client.versions({name: want})
    if isinstance(versions, SkillsyncError):
        raise versions
    return versions[0]


def _with_plugin(roster: Roster, client: Client, top: Want, plugin: Plugin) -> Roster:
    members, remarks = plugin_skills(client, Want(top.source, roster.version.revision), plugin)
    roster = replace(roster, remarks=(*roster.remarks, *remarks))
    return _with_members(roster, members, top.requested)


def _with_members(roster: Roster, members: list[Member], requested: str) -> Roster:
    """Those that were read at one revision record the request that led to it."""
    if roster.version.revision:
        members = [replace(x, want=Want(x.want.source, requested)) for x in members]
    return replace(roster, members=members)
