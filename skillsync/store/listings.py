"""Which skills a commit offers, kept so that the next run need not fetch it to ask again."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.sources.client import Client, Member
from skillsync.sources.kinds import parse_source
from skillsync.sources.source import Want


class Listed(NamedTuple):
    members: list[Member]
    remarks: tuple[str, ...] = ()
    elsewhere: str = ""  # the members' commit, if they are in another repository


class Listings:
    """One small file for each place, commit and plugin. A lost or damaged one costs a search.

    Only a place that is asked for at an exact commit is kept.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def members(self, client: Client, place: Want) -> list[Member]:
        listed = self.get(place)
        if listed is None:
            listed = Listed(client.members(place))
            self.put(place, listed)
        return listed.members

    def get(self, place: Want, plugin: str = "") -> Listed | None:
        try:
            checksum, _, data = self._file(place, plugin).read_bytes().partition(b"\n")
        except OSError:
            return None
        if checksum != _checksum(data):
            return None
        rows, remarks, elsewhere = json.loads(data)
        members = [Member(Want(parse_source(x), ref), path, name) for x, ref, path, name in rows]
        return Listed(members, tuple(remarks), elsewhere)

    def put(self, place: Want, listed: Listed, plugin: str = "") -> None:
        if not (place.source.has_history and place.source.exact_version(place.requested)):
            return
        rows = [(str(x.want.source), x.want.requested, x.path, x.name) for x in listed.members]
        data = json.dumps([rows, listed.remarks, listed.elsewhere]).encode()
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            self._file(place, plugin).write_bytes(_checksum(data) + b"\n" + data)

    def _file(self, place: Want, plugin: str) -> Path:
        return self.folder / _checksum(ascii((place, plugin)).encode()).decode()


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
