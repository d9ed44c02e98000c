"""What the repository around a skill's folder tracks, ignores and encrypts.

A rule against the whole skill says nothing of any one file, so it is set aside. Folders are real
paths, and no path lies behind a link. Git starts only when there is something to ask it.
"""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.content.folder import checkout_root
from skillsync.content.notices import is_secret_file
from skillsync.content.paths import IGNORE_FILE, SKILL_FILE
from skillsync.errors import SourceError
from skillsync.reporter import Reporter
from skillsync.settings import Settings

if TYPE_CHECKING:
    from skillsync.git.command import Git


class Clones:
    """It reads each repository's index once."""

    def __init__(self, settings: Settings, reporter: Reporter, *, for_a_pin: bool = False) -> None:
        self._for_a_pin = for_a_pin
        self._settings = settings
        self._reporter = reporter
        self._modes: dict[Path, dict[str, bool]] = {}

    def cannot_answer(self, error: SourceError) -> None:
        """What is read for a pin must equal the lock, so it can do without git."""
        problem = "could not ask git which files of a folder are private"
        if not self._for_a_pin:
            details = error.details or [error.message]
            raise SourceError(problem, details=details, hint=error.hint) from None
        self._reporter.warn(f"{problem}: {(*error.details, error.message)[0]}")

    def tracked_modes(self, top: Path) -> dict[str, bool]:
        """Each tracked path, and whether a checkout makes it executable."""
        if top not in self._modes:
            from skillsync.git.scratch import read_tracked_modes

            self._modes[top] = read_tracked_modes(self._git(top))
        return self._modes[top]

    def tracks(self, top: Path | None, place: Path) -> bool:
        """A file, or anything in a folder."""
        if top is None or not place.is_relative_to(top):
            return False
        path, tracked = place.relative_to(top).as_posix(), self.tracked_modes(top)
        return path in tracked or any(file.startswith(f"{path}/") for file in tracked)

    def find_ignored(
        self, folder: Path, present: Collection[str], missing: Collection[str] = ()
    ) -> set[str]:
        """The present files that git ignores, and the missing ones that no clone would have."""
        top = checkout_root(folder)
        if top is None:
            return self.find_named(_read_rules(folder, present), present)
        start, tracked = _start_of(top, folder), self.tracked_modes(top)
        untracked = [start + path for path in (*present, *missing) if start + path not in tracked]
        if not untracked:
            return set()
        from skillsync.git.scratch import find_ignored

        ignored = find_ignored(self._git(top), [start + SKILL_FILE, *untracked])
        if start + SKILL_FILE in ignored:
            asked = ignored - {start + path for path in missing}
            rules = _read_rules(top, asked)
            rules[IGNORE_FILE] = self._read_excludes(top) + rules.get(IGNORE_FILE, b"")
            ignored = self.find_named(rules, asked, skill_file=start + SKILL_FILE)
        return {path.removeprefix(start) for path in ignored}

    def find_named(
        self, rules: Mapping[str, bytes], paths: Collection[str], skill_file: str = SKILL_FILE
    ) -> set[str]:
        """By these ignore files alone."""
        if not rules or set(paths) <= {skill_file}:
            return set()
        from skillsync.git.scratch import Scratch

        scratch = Scratch(self._settings, self._reporter)
        return scratch.find_ignored(rules, paths, sparing=skill_file)

    def find_encrypted(self, folder: Path, paths: Collection[str]) -> set[str]:
        """By git-crypt, transcrypt or the like, whether or not this clone has the key."""
        top = checkout_root(folder)
        if top is None:
            return set()
        start = _start_of(top, folder)
        asked = [start + path for path in (SKILL_FILE, *paths)]
        rules = _read_rules(top, asked, ".gitattributes")
        if not any(b"crypt" in text for text in rules.values()):
            return set()
        from skillsync.git.scratch import read_attributes

        found = read_attributes(self._git(top), asked, ["filter"])
        encrypted = {path.removeprefix(start) for path in found if "crypt" in found[path]["filter"]}
        return set() if SKILL_FILE in encrypted else encrypted

    def _read_excludes(self, top: Path) -> bytes:
        """The user's rules and the clone's, which come before those of any ignore file."""

        def ask(*args: str) -> str:
            return os.fsdecode(self._git(top).run(*args, ok=(0, 1))).removesuffix("\n")

        config = self._settings.variables.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        users = ask("config", "--path", "core.excludesFile") or f"{config}/git/ignore"
        clones = ask("rev-parse", "--git-path", "info/exclude")
        return _read(top / users) + b"\n" + _read(top / clones) + b"\n"

    def _git(self, top: Path) -> "Git":
        from skillsync.git.command import Git

        return Git(top, self._settings, self._reporter)


def _start_of(top: Path, folder: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)


def _read_rules(top: Path, paths: Iterable[str], name: str = IGNORE_FILE) -> dict[str, bytes]:
    """Each file of this name on the way to the paths. Git follows no link to one."""
    parents = {path.rpartition("/")[0] for path in paths}
    folders = {above for parent in parents for above in (Path(parent), *Path(parent).parents)}
    rules = {}
    for folder in folders:
        file = top / folder / name
        if not file.is_symlink() and (text := _read(file)):
            rules[(folder / name).as_posix()] = text
    return rules


def _read(file: Path) -> bytes:
    return file.read_bytes().removeprefix(b"\xef\xbb\xbf") if file.is_file() else b""


# JOINED git.patterns:
# One exact path, as a pattern of git's ignore and attribute files.


def literal_pattern(path: str) -> str:
    """From the folder of the file that it stands in."""
    escaped = re.sub(r"[\\*?\[]| $", r"\\\g<0>", path)
    return "/" + re.sub(r"[\x00-\x1f]", "?", escaped)  # no pattern can hold a line break


def attribute_pattern(path: str) -> str:
    """There, a space ends a pattern unless it is in quotes."""
    pattern = literal_pattern(path)
    if " " not in pattern:
        return pattern
    return '"' + re.sub(r'[\\"]', r"\\\g<0>", pattern) + '"'


# JOINED git.ignored:
# Which files the repositories around some folders ignore.


def find_ignored_below(
    paths: Mapping[Path, Collection[str]], settings: Settings, reporter: Reporter
) -> dict[Path, set[str]]:
    """Each real folder has paths from itself. Git runs once for each repository."""
    by_checkout: dict[Path, dict[str, tuple[Path, str]]] = {}
    for folder, inner in paths.items():
        if inner and (top := checkout_root(folder)):
            way = "".join(f"{part}/" for part in folder.relative_to(top).parts)
            by_checkout.setdefault(top, {}).update({way + x: (folder, x) for x in inner})

    ignored: dict[Path, set[str]] = {folder: set() for folder in paths}
    for top, asked in by_checkout.items():
        from skillsync.git.command import Git  # most runs that check a lock start no git
        from skillsync.git.scratch import find_ignored

        for found in find_ignored(Git(top, settings, reporter), asked):
            folder, path = asked[found]
            ignored[folder].add(path)
    return ignored


# JOINED git.private:
# The one definition of a private file. It is named, and never copied, saved in a patch or printed.
#
# A file of a skill is private if it has the usual name or header of a secret, if git ignores or
# encrypts it, or if upstream's `.gitignore` names it.


def find_private(clones: Clones, folder: Path, paths: Collection[str]) -> set[str]:
    """An installed copy lacks upstream's ignore files: give those to `Clones.find_named`."""
    private = {path for path in paths if is_secret_file(folder, path)}
    try:
        if others := [path for path in paths if path not in private]:
            private |= clones.find_ignored(folder, others)
            private |= clones.find_encrypted(folder, others)
    except SourceError as error:
        clones.cannot_answer(error)
    return private
