"""Finds the line of the project's repository to which a finding should point.

That is the line in a committed copy of the skill, if the copy has the text that the review shows
there. Otherwise it is a line of the skill's table in the lock. A finding on the project points to
the top of the manifest. GitHub annotates only added lines, so a finding with no line of its own
points to one that changed.
"""

import os
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import checkout_root
from skillsync.content.paths import SKILL_FILE
from skillsync.formats.toml_text import quote, quote_key
from skillsync.install.tracking import tracked_in
from skillsync.limits import MIB
from skillsync.reporter import Reporter
from skillsync.review.hunks import numbered
from skillsync.review.model import Review, SkillChange
from skillsync.settings import Settings
from skillsync.workspace.project import Project

_MAX_READ = 16 * MIB  # of a copy. A finding beyond that points to the lock


class Location(NamedTuple):
    path: str  # from the top of the repository, through no link
    line: int = 1
    text: str = ""  # of that line, where it is known


class _Shown(NamedTuple):
    """The lines of a file's new version that its diffs show."""

    lines: dict[int, set[str]]  # with `--edits`, each copy may have other text
    first_added: int


class Locations:
    """Only a few files are cached, so ask for the findings of one file together."""

    def __init__(
        self, review: Review, project: Project, settings: Settings, reporter: Reporter
    ) -> None:
        self._project = project
        self._changes = {change.name: change for change in review.changes}
        self._diffs: dict[tuple[str, str], list[str]] = {}
        for change in review.changes:
            for file in change.files:
                self._diffs.setdefault((change.name, file.path), []).extend(file.diff)
        self._manifest_file = project.workspace.manifest_file
        self._lock_file = project.workspace.lock_file
        self._top = checkout_root(self._manifest_file.parent) or self._manifest_file.parent
        self._tables = _index_lock(project.saved_lock or "")
        self._tracked_in = cache(lambda folder: set(tracked_in(folder, settings, reporter)))
        self._read_lines = lru_cache(len(project.targets) + 2)(_read_lines)
        self._shown = lru_cache(1)(self._find_shown)

    def find(self, skill: str, path: str = "", line: int = 0) -> Location:
        change = self._changes.get(skill)
        if change and not change.entries:
            return self._outside_the_lock(change, path, line)
        if path:
            for file in self._committed_copies(skill, path):
                if location := self._in_file(file, skill, path, line):
                    return location
        if change or skill in self._project.lock:
            return self._in_lock(skill, path)
        return self.project

    @property
    def project(self) -> Location:
        return Location(self._from_top(self._manifest_file))

    def _committed_copies(self, skill: str, path: str) -> Iterator[Path]:
        entry = self._project.lock.get(skill)
        for target in self._project.targets_of(entry) if entry else self._project.targets:
            is_in_repository = checkout_root(target.path) == self._top
            if is_in_repository and f"{skill}/{path}" in self._tracked_in(target.path):
                yield target.path / skill / path

    def _outside_the_lock(self, change: SkillChange, path: str, line: int) -> Location:
        """Such a change is named by its folder, or by itself if it is a loose file."""
        if not path and change.files:
            path = min(change.files, key=lambda file: file.path != SKILL_FILE).path
        named = self._project.workspace.locate(change.name)
        file = named / (path or SKILL_FILE) if os.path.isdir(named) else named
        real = Path(os.path.realpath(file))
        if not (real.is_relative_to(self._top) and os.path.isfile(real)):
            return self.project
        return self._in_file(real, change.name, path, line) or Location(self._from_top(real))

    def _in_file(self, file: Path, skill: str, path: str, line: int) -> Location | None:
        if not os.path.isfile(file) or Path(os.path.realpath(file)) != file:
            return None
        shown = self._shown(skill, path)
        line = line or shown.first_added
        if line not in shown.lines:  # the file may be private, so it is not read
            return Location(self._from_top(file), line or 1)
        lines = self._read_lines(file)
        if line > len(lines):
            return None
        text = lines[line - 1].decode("utf-8-sig", "replace").removesuffix("\r")
        return Location(self._from_top(file), line, text) if text in shown.lines[line] else None

    def _find_shown(self, skill: str, path: str) -> _Shown:
        lines: dict[int, set[str]] = {}
        first_added = 0
        for line in numbered(self._diffs.get((skill, path), ())):
            if line.new:
                lines.setdefault(line.new, set()).add(line.text.removesuffix("\r"))
            if line.sign == "+":
                first_added = first_added or line.new
        return _Shown(lines, first_added)

    def _in_lock(self, skill: str, path: str) -> Location:
        """Prefer the file's hash, then a field that changed, then the skill's hash."""
        table = f"skills.{quote_key(skill)}"
        wanted = [(f"[{table}.files]", quote(path))]
        change = self._changes.get(skill)
        if change and change.status == "changed":
            wanted += [(f"[{table}]", key) for key, _ in change.changed_lock_fields()]
            wanted.append((f"[{table}]", "content"))
        wanted.append((f"[{table}]", ""))
        lock = self._from_top(self._lock_file)
        for key in wanted:
            if key in self._tables:
                return Location(lock, *self._tables[key])
        return Location(lock)

    def _from_top(self, file: Path) -> str:
        """With `-g`, the lock may lie outside the manifest's repository."""
        return file.relative_to(self._top).as_posix() if self._top in file.parents else file.name


def _index_lock(text: str) -> dict[tuple[str, str], tuple[int, str]]:
    """Map a table's header and a key, as written, to a line. The header's own key is empty."""
    index = {}
    header = ""
    for number, line in enumerate(text.split("\n"), 1):
        line = line.removesuffix("\r")
        if line.startswith("["):
            header = line.strip()
            index[header, ""] = number, line
        elif line.strip():
            split = line.rsplit if line.startswith('"') else line.split
            index[header, split("=", 1)[0].strip()] = number, line
    return index


def _read_lines(file: Path) -> list[bytes]:
    with file.open("rb") as opened:
        return opened.read(_MAX_READ).split(b"\n")
