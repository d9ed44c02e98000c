"""Which skills a commit holds, kept so that the next run need not fetch it to ask again."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from skillsync.errors import UsageError
from skillsync.sources.client import Client, Member
from skillsync.sources.source import Want


class Listings:
    """One small file for each place and commit. A lost or damaged one costs a search."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def members(self, client: Client, place: Want) -> list[Member]:
        """`client.members`. Only a place that is asked for at an exact commit can be kept."""
        source = place.source
        if not (source.has_history and source.exact_version(place.requested)):
            return client.members(place)
        file = self.folder / hashlib.sha256(ascii(place).encode()).hexdigest()
        with suppress(OSError, ValueError, UsageError):
            return _parse(file.read_bytes(), place)
        members = client.members(place)
        rows = [(source.path_to(x.want.source), x.path, x.name) for x in members]
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            data = json.dumps(rows).encode()
            file.write_bytes(_checksum(data) + data)
        return members


def _parse(stored: bytes, place: Want) -> list[Member]:
    checksum, data = stored[:64], stored[64:]
    if checksum != _checksum(data):
        raise ValueError
    return [
        Member(Want(place.source.below(way), place.requested), path, name)
        for way, path, name in json.loads(data)
    ]


def _checksum(data: bytes) -> bytes:
    return hashlib.sha256(data).hexdigest().encode()
