"""What git makes of paths in a working tree.

Run it at the top of the tree. A folder further down could be a committed bare repository, which
git before 2.38 would take for the one that is meant.
"""

import os
from collections.abc import Iterable
from typing import NamedTuple

from skillsync.git.command import Git
from skillsync.git.objects import EXECUTABLE


class Rule(NamedTuple):
    file: str
    line: int


def find_ignored(git: Git, paths: Iterable[str]) -> set[str]:
    """By the rules alone: a path need not exist, and may be tracked."""
    return {path.removeprefix("./") for path in _check_ignore(git, paths)}


def find_rule(git: Git, path: str) -> Rule | None:
    """The one that makes git ignore a path."""
    match _check_ignore(git, [path], "--verbose"):
        case [file, line, pattern, _] if not pattern.startswith("!"):
            return Rule(file, int(line))
    return None


def list_tracked(git: Git, folder: str) -> list[str]:
    """From that folder, in any spelling of its case."""
    paths = _fields(git.run("ls-files", "-z", "--", f":(literal,icase){folder}"))
    return paths if folder == "." else [path[len(folder) + 1 :] for path in paths]


def read_tracked_modes(git: Git) -> dict[str, bool]:
    """Each tracked path, and whether a checkout makes it executable."""
    lines = _fields(git.run("ls-files", "-z", "--stage"))
    return {line.partition("\t")[2]: line.startswith(EXECUTABLE) for line in lines}


def read_attributes(
    git: Git, paths: Iterable[str], names: Iterable[str]
) -> dict[str, dict[str, str]]:
    """The values of those that are set, by path and name."""
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    fields = _fields(git.run("check-attr", "-z", "--stdin", *names, stdin=asked))
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        if value not in ("unspecified", "unset"):
            found.setdefault(path.removeprefix("./"), {})[name] = value
    return found


def _check_ignore(git: Git, paths: Iterable[str], *flags: str) -> list[str]:
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    command = ("check-ignore", "--no-index", "-z", "--stdin", *flags)
    return _fields(git.run(*command, stdin=asked, ok=(0, 1)))


def _fields(reply: bytes) -> list[str]:
    return os.fsdecode(reply).split("\0")[:-1]
