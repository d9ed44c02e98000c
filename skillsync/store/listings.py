"""Which skills a commit offers, kept so that the next run need not fetch it to ask again."""

from pathlib import Path
from typing import NamedTuple

from skillsync.sources.client import Client, Member
from skillsync.sources.kinds import parse_source
from skillsync.sources.source import Want
from skillsync.store.notes import Notes


class Listed(NamedTuple):
    members: list[Member]
    remarks: tuple[str, ...] = ()
    elsewhere: str = ""  # the members' commit, if they are in another repository


class Listings:
    """One small file for each place, commit and plugin. A lost or damaged one costs a search.

    Only a place that is asked for at an exact commit is kept.
    """

    def __init__(self, folder: Path) -> None:
        self.notes = Notes(folder)

    def members(self, client: Client, place: Want) -> list[Member]:
        listed = self.get(place)
        if listed is None:
            listed = Listed(client.members(place))
            self.put(place, listed)
        return listed.members

    def get(self, place: Want, plugin: str = "") -> Listed | None:
        note = self.notes.get((place, plugin))
        if note is None:
            return None
        rows, remarks, elsewhere = note
        members = [Member(Want(parse_source(x), ref), path, name) for x, ref, path, name in rows]
        return Listed(members, tuple(remarks), elsewhere)

    def put(self, place: Want, listed: Listed, plugin: str = "") -> None:
        if not (place.source.has_history and place.source.exact_version(place.requested)):
            return
        rows = [(str(x.want.source), x.want.requested, x.path, x.name) for x in listed.members]
        self.notes.put((place, plugin), [rows, listed.remarks, listed.elsewhere])
