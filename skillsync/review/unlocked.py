"""Reviews what changed in the agents' folders that the lock does not account for.

That is hand-written skills, stray files, links, and edits to installed copies.
"""

import hashlib
import os
import posixpath
import stat
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from pathlib import Path

from skillsync.content.folder import hash_file, keeps_modes, read_link
from skillsync.content.paths import SKILL_FILE
from skillsync.content.tree import Listing
from skillsync.errors import some
from skillsync.git.objects import EXECUTABLE, LINK
from skillsync.install.discoverable import Reached, skill_folders
from skillsync.review.compare import compare_sides
from skillsync.review.files import ABSENT, Blob, Side
from skillsync.review.model import Finding, SkillChange
from skillsync.review.unlocked_files import Stray
from skillsync.review.worktree import Worktree

_UNCHANGED = "unchanged"  # in place of a hash, on both sides
_LINK = " (link)"  # ends the path of a link; what it leads to has the plain path


@dataclass
class _Files:
    hashes: dict[str, str] = field(default_factory=dict)
    blobs: dict[str, Blob] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)

    def add(self, path: str, blob: Blob, digest: str = "", *, executable: bool = False) -> None:
        self.hashes[path] = digest or _digest(blob)
        self.blobs[path] = blob
        if executable:
            self.executable.add(path)

    def side(self) -> Side:
        listing = Listing(self.hashes, frozenset(self.executable))
        return Side(listing, self.blobs) if self.hashes else ABSENT


@dataclass
class _Unit:
    """One skill, or one other entry of an agent's folder."""

    old: _Files = field(default_factory=_Files)
    new: _Files = field(default_factory=_Files)
    unread: dict[str, list[str]] = field(default_factory=dict)  # paths, by what is wrong
    private: set[str] = field(default_factory=set)


def review_unlocked(
    strays: list[Stray], private: Set[Reached], reached: Sequence[Reached], worktree: Worktree
) -> Iterator[SkillChange]:
    units = _units(strays, private, reached, worktree)
    renames = _renamed_skills(units)
    moved = set(renames.values())
    for label, unit in sorted(units.items()):
        if label in renames:
            finding = Finding("low", "renamed", label, "renamed from", renames[label])
            yield SkillChange(label, None, None, (), (finding,), ())
        elif label not in moved and ((change := _as_change(label, unit)).files or change.unread):
            yield change


def _units(
    strays: list[Stray], private: Set[Reached], reached: Sequence[Reached], worktree: Worktree
) -> dict[str, _Unit]:
    if not strays:
        return {}
    skills = skill_folders([*reached, *(stray.item for stray in strays)])
    old_blobs = worktree.old_blobs(stray.item.place for stray in strays if stray.has_old_text)
    units: dict[str, _Unit] = {}
    for stray in strays:
        item = stray.item
        label, path = _split(item, skills)
        unit = units.setdefault(label, _Unit())
        if item in private:
            unit.private.add(path)
        if stray.has_old_text and item.place in old_blobs:
            _add_old(unit, path, item.place, old_blobs[item.place], worktree)
        if not stray.is_removed:
            _add_new(unit, path, item, worktree)

    # The rest of a changed skill tells which of its hosts and commands are new.
    seen = {stray.item for stray in strays}
    for item in reached:
        label, path = _split(item, skills)
        if item.kind != "file" or label not in units or item in seen:
            continue
        if worktree.is_tracked(item.place) or item.place in worktree.changed:
            units[label].old.add(path, item.place, _UNCHANGED)
            units[label].new.add(path, item.place, _UNCHANGED)
    return units


def _renamed_skills(units: Mapping[str, _Unit]) -> dict[str, str]:
    """The old label of each skill that is unchanged but for its folder's name."""

    def likeness(label: str, files: _Files) -> object:
        return (
            posixpath.dirname(label),
            frozenset(files.hashes.items()),
            frozenset(files.executable),
        )

    sound = {label: x for label, x in units.items() if not x.unread}
    gone = {likeness(label, x.old): label for label, x in sound.items() if not x.new.hashes}
    renames = {}
    for label, unit in sound.items():
        is_a_new_skill = SKILL_FILE in unit.new.hashes and not unit.old.hashes
        if is_a_new_skill and (old_label := gone.pop(likeness(label, unit.new), None)):
            renames[label] = old_label
    return renames


def _split(item: Reached, skills: set[tuple[str, ...]]) -> tuple[str, str]:
    """The outermost skill that holds an item, or else its top entry, and its path there."""
    parts = (item.folder, *item.parts)
    depth = next((n for n in range(1, len(parts)) if parts[:n] in skills), min(2, len(parts)))
    return "/".join(parts[:depth]), "/".join(parts[depth:]) or parts[-1]


def _add_old(unit: _Unit, path: str, place: Path, data: bytes, worktree: Worktree) -> None:
    leaf = worktree.changed[place].old
    assert leaf
    if leaf.mode == LINK:
        unit.old.add(path + _LINK, _link_text(data))
    else:
        unit.old.add(path, data, executable=leaf.mode == EXECUTABLE)


def _add_new(unit: _Unit, path: str, item: Reached, worktree: Worktree) -> None:
    if item.kind == "unreadable":
        unit.unread.setdefault(item.problem, []).append(path)
    elif item.kind == "link":
        unit.new.add(path + _LINK, _link_text(os.fsencode(read_link(item.place))))
    elif item.kind == "file":
        was_executable = path in unit.old.executable
        executable = bool(item.place.stat().st_mode & stat.S_IXUSR)
        if executable != was_executable and not keeps_modes(item.place.parent):
            executable = was_executable
        unit.new.add(path, item.place, executable=executable)
    else:
        place = item.place.relative_to(worktree.top).as_posix()
        unit.new.add(path + _LINK, _link_text(os.fsencode(place)))


def _link_text(target: bytes) -> bytes:
    return b"-> " + target + b"\n"


def _as_change(label: str, unit: _Unit) -> SkillChange:
    old, new = unit.old.side(), unit.new.side()
    change = compare_sides(label, old, new, {}, unit.private)
    findings = [finding for finding in change.findings if finding.kind != "pin"]
    unread = [*change.unread, *(_reason(paths, why) for why, paths in unit.unread.items())]
    if new is ABSENT and unread:
        findings = []  # it is there
    elif old is ABSENT and all(path.endswith(_LINK) for path in new.listing.files):
        findings.append(Finding("low", "files", label, "new link"))
    elif old is ABSENT:
        findings.append(Finding("medium", "new-skill", label, "new, and not in the lock"))
    return replace(change, findings=tuple(findings), unread=tuple(unread))


def _reason(paths: list[str], problem: str) -> str:
    others = f" (so too {some(paths[1:])})" if len(paths) > 1 else ""
    return f"{paths[0]} {problem}{others}"


def _digest(blob: Blob) -> str:
    return hashlib.sha256(blob).hexdigest() if isinstance(blob, bytes) else hash_file(blob)[0]
