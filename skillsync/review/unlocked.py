"""Reviews the changes in the agents' folders that the lock does not account for.

Those are hand-written skills, loose files, links, and edits to installed copies. The files that
`unlocked_files.py` picks out are grouped by skill, and each group is compared like a locked skill.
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
from skillsync.errors import short_list
from skillsync.git.objects import EXECUTABLE, LINK
from skillsync.install.discoverable import DiscoveredPath, skill_folders
from skillsync.review.base import Worktree
from skillsync.review.compare import compare_sides
from skillsync.review.files import ABSENT, Blob, Side
from skillsync.review.model import NEW_SKILL, Finding, SkillChange
from skillsync.review.unlocked_files import UnlockedFile

_UNCHANGED = "unchanged"  # stands in for a hash on both sides, so the file need not be hashed
_LINK_SUFFIX = " (link)"  # added to a link's path; the plain path is for what it leads to


@dataclass
class _SideBuilder:
    hashes: dict[str, str] = field(default_factory=dict)
    blobs: dict[str, Blob] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)

    def add(self, path: str, blob: Blob, digest: str = "", *, executable: bool = False) -> None:
        self.hashes[path] = digest or _digest(blob)
        self.blobs[path] = blob
        if executable:
            self.executable.add(path)

    def add_link(self, path: str, link_target: bytes) -> None:
        """Show a link as a file of one line."""
        self.add(path + _LINK_SUFFIX, b"-> " + link_target + b"\n")

    def build(self) -> Side:
        listing = Listing(self.hashes, frozenset(self.executable))
        return Side(listing, self.blobs) if self.hashes else ABSENT


@dataclass
class _FileGroup:
    """The files of one skill, or of one other entry in an agent folder."""

    old: _SideBuilder = field(default_factory=_SideBuilder)
    new: _SideBuilder = field(default_factory=_SideBuilder)
    unread: dict[str, list[str]] = field(default_factory=dict)  # paths, by what is wrong with them
    private: set[str] = field(default_factory=set)
    folds: list[str] = field(default_factory=list)


def review_unlocked(
    files: list[UnlockedFile],
    private: Set[DiscoveredPath],
    items: Sequence[DiscoveredPath],
    worktree: Worktree,
) -> Iterator[SkillChange]:
    """Yield a change for each group of `files`. `items` is everything in the agents' folders."""
    groups = _group_files(files, private, items, worktree)
    renames = _find_renamed_skills(groups)
    renamed_from = set(renames.values())
    for label, group in sorted(groups.items()):
        if label in renames:
            finding = Finding("low", "renamed", label, "renamed from", renames[label])
            yield SkillChange(label, None, None, findings=(finding,))
        elif label not in renamed_from:
            change = _compare_group(label, group)
            if change.files or change.unread:
                yield change


def group_of(label: str, items: Sequence[DiscoveredPath]) -> str:
    """Return the name under which a change to one of the `items` would be reviewed."""
    for item in items:
        if item.label == label:
            if item.kind == "folder":
                item = item._replace(parts=(*item.parts, SKILL_FILE))
            return _group_and_path(item, skill_folders(items))[0]
    return label


def _group_files(
    files: list[UnlockedFile],
    private: Set[DiscoveredPath],
    items: Sequence[DiscoveredPath],
    worktree: Worktree,
) -> dict[str, _FileGroup]:
    if not files:
        return {}
    changed_items = {file.item for file in files}
    skills = skill_folders([*items, *changed_items])
    old_blobs = worktree.old_blobs(file.item.real_path for file in files if file.has_old_text)
    groups: dict[str, _FileGroup] = {}
    for file in files:
        item = file.item
        label, path = _group_and_path(item, skills)
        group = groups.setdefault(label, _FileGroup())
        group.folds += file.folds
        if item in private:
            group.private.add(path)
        if file.has_old_text and item.real_path in old_blobs:
            _add_old(group, path, item.real_path, old_blobs[item.real_path], worktree)
        if not file.is_removed:
            _add_new(group, path, item, worktree)

    # Add each group's other files, which tell whether a host or a command is new to the skill.
    changed = {(item.folder, item.parts) for item in changed_items}
    for item in items:
        label, path = _group_and_path(item, skills)
        if item.kind != "file" or label not in groups or (item.folder, item.parts) in changed:
            continue
        if worktree.is_tracked(item.real_path) or item.real_path in worktree.changed:
            groups[label].old.add(path, item.real_path, _UNCHANGED)
            groups[label].new.add(path, item.real_path, _UNCHANGED)
    return groups


def _group_and_path(item: DiscoveredPath, skills: set[tuple[str, ...]]) -> tuple[str, str]:
    """Return the label of an item's group, and the item's path in it.

    The group is the outermost skill that holds the item, or else the agent folder's direct child.
    """
    parts = (item.folder, *item.parts)
    depth = min(2, len(parts))
    for length in range(1, len(parts)):
        if parts[:length] in skills:
            depth = length
            break
    return "/".join(parts[:depth]), "/".join(parts[depth:]) or parts[-1]


def _add_old(group: _FileGroup, path: str, file: Path, data: bytes, worktree: Worktree) -> None:
    old = worktree.changed[file].old
    assert old
    if old.mode == LINK:
        group.old.add_link(path, data)
    else:
        group.old.add(path, data, executable=old.mode == EXECUTABLE)


def _add_new(group: _FileGroup, path: str, item: DiscoveredPath, worktree: Worktree) -> None:
    if item.kind == "unreadable":
        group.unread.setdefault(item.problem, []).append(path)
    elif item.kind == "link":
        group.new.add_link(path, os.fsencode(read_link(item.real_path)))
    elif item.kind == "file":
        was_executable = path in group.old.executable
        executable = bool(item.real_path.stat().st_mode & stat.S_IXUSR)
        if executable != was_executable and not keeps_modes(item.real_path.parent):
            executable = was_executable
        group.new.add(path, item.real_path, executable=executable)
    else:  # an agent folder that a changed link leads to
        group.new.add_link(path, os.fsencode(item.real_path.relative_to(worktree.top).as_posix()))


def _find_renamed_skills(groups: Mapping[str, _FileGroup]) -> dict[str, str]:
    """Map new labels to old ones, for skills that are unchanged except for their folder's name."""
    readable = {label: group for label, group in groups.items() if not group.unread}
    removed = {}
    for label, group in readable.items():
        if not group.new.hashes:
            removed[_rename_key(label, group.old)] = label
    renames = {}
    for label, group in readable.items():
        if SKILL_FILE in group.new.hashes and not group.old.hashes:
            old_label = removed.pop(_rename_key(label, group.new), None)
            if old_label:
                renames[label] = old_label
    return renames


def _rename_key(label: str, side: _SideBuilder) -> object:
    return posixpath.dirname(label), frozenset(side.hashes.items()), frozenset(side.executable)


def _compare_group(label: str, group: _FileGroup) -> SkillChange:
    old, new = group.old.build(), group.new.build()
    change = compare_sides(label, old, new, {}, group.private)
    findings = [finding for finding in change.findings if finding.kind != "pin"]
    unread = list(change.unread)
    for problem, paths in group.unread.items():
        others = f" (also {short_list(paths[1:])})" if len(paths) > 1 else ""
        unread.append(f"{paths[0]} {problem}{others}")

    if new is ABSENT and unread:
        findings = []  # it was not removed, it only could not be read
    elif old is ABSENT and all(path.endswith(_LINK_SUFFIX) for path in new.listing.files):
        findings.append(Finding("low", "files", label, "new link"))
    elif old is ABSENT:
        findings.append(Finding("medium", NEW_SKILL, label, "new, and not in the lock"))
    for name in group.folds:
        findings.append(Finding("high", "folded", label, "folds the only copy of", name))
    return replace(change, findings=tuple(findings), unread=tuple(unread))


def _digest(blob: Blob) -> str:
    return hashlib.sha256(blob).hexdigest() if isinstance(blob, bytes) else hash_file(blob)[0]
