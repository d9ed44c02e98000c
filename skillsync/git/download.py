"""What one contact with a remote may cost. Git has no limit of its own for any of it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from skillsync.content.limits import MIB
from skillsync.content.links import walk

MOST_ON_DISK = 1024 * MIB  # in one throwaway repository
MOST_LOGGED = 32 * MIB
MOST_MEMORY_FOR_REPLIES = 256 * MIB  # git holds a whole list of refs before it prints one
MOST_MEMORY = 2048 * MIB


class Excess(Exception):
    """The text says which limit the remote went past."""


class Download(NamedTuple):
    folder: Path  # that the content goes into
    most: int  # bytes in it
    messages: Path  # git's error output, to which the remote can add
    trace: Path  # of the HTTP headers

    def size(self) -> int:
        size = 0
        for parent, _, names in walk(self.folder):
            for name in names:
                size += _size_of(parent / name)
        return size

    def check(self, size: int, memory: int, *, has_begun: bool) -> None:
        """`memory` is that of the largest process. `has_begun` once content has arrived."""
        if size > self.most:
            raise Excess(f"it sends more than {self.most // MIB:,} MiB")
        if _size_of(self.messages) + _size_of(self.trace) > MOST_LOGGED:
            raise Excess(f"it sends more than {MOST_LOGGED // MIB} MiB of headers and messages")
        most_memory = MOST_MEMORY if has_begun else MOST_MEMORY_FOR_REPLIES
        if memory > most_memory:
            what = "content" if has_begun else "list of refs, or another reply,"
            raise Excess(f"its {what} takes more than {most_memory // MIB:,} MiB of memory")


def _size_of(file: Path) -> int:
    with suppress(FileNotFoundError):  # git renames a file when it is whole
        return os.path.getsize(file)
    return 0
