"""Git as a tool for text: in an empty repository, where no configuration of the user's reaches."""

import os
import tempfile
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skillsync.git.command import Git
from skillsync.git.objects import EXECUTABLE
from skillsync.reporter import Reporter
from skillsync.settings import Settings

# JOINED git.paths:
# What git makes of paths in a working tree.
#
# Run it at the top of the tree. A folder further down could be a committed bare repository, which
# git before 2.38 would take for the one that is meant.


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


_LABELS = ("yours", "base", "upstream")


class Scratch:
    """Nothing is run or written until it is asked for something."""

    def __init__(self, settings: Settings, reporter: Reporter) -> None:
        self._settings = settings
        self._reporter = reporter

    def merge_file(self, base: bytes, yours: bytes, theirs: bytes) -> tuple[bytes, bool]:
        """The merged text, with markers around any conflicts, and whether there are none."""
        with self._holding(dict(zip(_LABELS, (yours, base, theirs), strict=True))) as git:
            # It exits with the number of conflicts, up to 127.
            conflicts = git.exit_code("merge-file", "--quiet", *_LABELS, ok=tuple(range(128)))
            return (git.cwd / _LABELS[0]).read_bytes(), conflicts == 0

    def find_ignored(
        self, rules: Mapping[str, bytes], paths: Collection[str], *, sparing: str = ""
    ) -> set[str]:
        """`rules` has each `.gitignore` by its path. Those against `sparing` are set aside."""
        if not (rules and paths):
            return set()
        with self._holding(rules) as git:
            git.run("init", "--quiet", "--template=")
            while sparing and (rule := find_rule(git, sparing)):
                lines = (git.cwd / rule.file).read_bytes().split(b"\n")
                del lines[rule.line - 1]
                (git.cwd / rule.file).write_bytes(b"\n".join(lines))
            return find_ignored(git, paths)

    def read_attributes(
        self, rules: Mapping[str, bytes], paths: Collection[str], names: Collection[str]
    ) -> dict[str, dict[str, str]]:
        """By these rules alone. `rules` has each `.gitattributes` by its path."""
        if not (rules and paths):
            return {}
        with self._holding(rules) as git:
            git.run("init", "--quiet", "--template=")
            return read_attributes(git, paths, names)

    @contextmanager
    def _holding(self, files: Mapping[str, bytes]) -> Iterator[Git]:
        with tempfile.TemporaryDirectory(prefix="skillsync-", ignore_cleanup_errors=True) as home:
            folder = Path(os.path.realpath(home), "work")
            for path, data in files.items():
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(data)
            inherited = self._settings.variables.items()
            variables = {
                **{name: value for name, value in inherited if not name.startswith("GIT_")},
                "HOME": home,
                "XDG_CONFIG_HOME": home,
                "GIT_CONFIG_NOSYSTEM": "1",
                "GIT_CEILING_DIRECTORIES": str(folder.parent),
            }
            yield Git(folder, self._settings._replace(variables=variables), self._reporter)
