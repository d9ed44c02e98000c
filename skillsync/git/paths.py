"""What git makes of paths in a working tree. They are relative to its folder."""

import os
from collections.abc import Iterable

from skillsync.git.command import Git


def find_ignored(git: Git, paths: Iterable[str]) -> set[str]:
    """By the rules alone: a path need not exist, and may be tracked."""
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    reply = git.run("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, ok=(0, 1))
    return {path.removeprefix("./") for path in _fields(reply)}


def list_tracked(git: Git) -> list[str]:
    return _fields(git.run("ls-files", "-z"))


def _fields(reply: bytes) -> list[str]:
    return os.fsdecode(reply).split("\0")[:-1]
