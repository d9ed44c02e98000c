"""Git LFS pointers: the small text that a commit holds in place of a large file."""

import re
from typing import NamedTuple

_LONGEST = 1023
_VERSION = "https://git-lfs.github.com/spec/v1"
# As git-lfs reads it, with the versions before its release, and as `core.autocrlf` checks it out.
_POINTER = re.compile(
    rb"\s*version (?:https://(?:git-lfs|hawser)\.github\.com/spec/v1|http://git-media\.io/v/2)"
    rb"[\r\n]+(?P<extensions>(?:ext-\d-\S+ \S+[\r\n]+)*)"
    rb"oid sha256:(?P<oid>[0-9a-f]{64})[\r\n]+size (?P<size>\d{1,19})\s*"
)


class Pointer(NamedTuple):
    oid: str  # the SHA-256 of the stored object
    size: int
    has_extensions: bool = False  # then that object is not the file: a program must make it

    def render(self) -> bytes:
        return f"version {_VERSION}\noid sha256:{self.oid}\nsize {self.size}\n".encode()


def parse_pointer(data: bytes) -> Pointer | None:
    """None for anything else, such as a page that quotes one."""
    found = _POINTER.fullmatch(data) if len(data) <= _LONGEST else None
    if found is None:
        return None
    return Pointer(found["oid"].decode(), int(found["size"]), bool(found["extensions"]))
