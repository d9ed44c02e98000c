"""Compares two locks skill by skill, and returns a `SkillChange` for each skill that differs.

Content comes from the cache, the targets, the project's git history or the source. What none of
them has is reported as unread, and the findings that need only the locks are still made.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import TypeAlias

from skillsync.content.paths import fold
from skillsync.errors import ContentError, SkillsyncError, short_list
from skillsync.formats.entry import Lock, LockEntry
from skillsync.review.base import Base
from skillsync.review.files import ABSENT, Blob, Side, file_changes
from skillsync.review.findings import find_renames, skill_findings
from skillsync.review.model import (
    FALSE_PIN,
    MOVED_TAG,
    NEW_SKILL,
    OLD_CONTENT,
    PRIVATE,
    REMOVED,
    TOO_LARGE,
    FileChange,
    Finding,
    SkillChange,
    ranked,
)
from skillsync.review.origins import add_origins
from skillsync.review.private import find_private_source_files
from skillsync.store.store import Store, find_false_requests
from skillsync.workspace.targets import Target

# A skill's files by path, or the reason why they could not be loaded.
_Content: TypeAlias = Mapping[str, Blob] | SkillsyncError

# Findings of these kinds are about the pin, so they stay when a skill's text is withheld.
_PIN_KINDS = (FALSE_PIN, MOVED_TAG, "changed-targets")


class _ContentLoader:
    """Loads the verified content of some lock entries.

    To bound memory, files stay in the cache or a target until they are read, unless `in_memory`.
    """

    def __init__(
        self, entries: Lock, store: Store, targets: Collection[Target], *, in_memory: bool
    ) -> None:
        self.entries = entries
        self.found: dict[str, _Content] = {}
        self._store = store
        self._targets = targets
        self._in_memory = in_memory

    def missing(self) -> Lock:
        return {name: entry for name, entry in self.entries.items() if name not in self.found}

    def find_on_disk(self) -> None:
        for name in self.missing():
            if content := self._on_disk(name):
                self.found[name] = content

    def fetch_missing(self) -> None:
        """Fetch into the cache, in one batch."""
        for name, result in self._store.obtain(self.missing(), self._targets):
            if isinstance(result, SkillsyncError):
                self.found[name] = result
            elif self._in_memory:
                self.found[name] = result.files

    def take(self, name: str) -> _Content:
        """Return a skill's content and forget it. A skill with no entry has no files."""
        if name not in self.entries:
            return {}
        if name in self.found:
            return self.found.pop(name)
        if content := self._on_disk(name):
            return content
        # The cache could not be written, or has been cleaned.
        [(_, result)] = self._store.obtain({name: self.entries[name]}, self._targets)
        return result if isinstance(result, SkillsyncError) else result.files

    def _on_disk(self, name: str) -> _Content | None:
        if self._in_memory:
            return None
        entry = self.entries[name]
        try:
            folder = self._store.find_folder(name, entry, self._targets)
        except ContentError as error:
            return error
        return {path: folder / path for path in entry.listing.files} if folder else None


def compare(
    old: Lock,
    new: Lock,
    store: Store,
    targets: Collection[Target],
    *,
    only: Collection[str] | None = None,
    history: Base | None = None,
    diffs: bool = True,
    newly_reaching: Mapping[str, Sequence[str]] = {},
) -> Iterator[SkillChange]:
    """Yield the change to each skill, in order of name.

    `history` is a commit to search for old content. Without `diffs`, changed files are listed
    without their text. `newly_reaching` maps skills to the folders through which they reach a new
    agent; those skills are shown whole, as if they were new.
    """
    names = sorted({*changed_names(old, new), *newly_reaching})
    if only is not None:
        names = [name for name in names if name in only]
    locked_names = {fold(name): name for name in new}
    editable = {}
    for name in names:
        if (new.get(name) or old[name]).is_editable:
            editable[name] = _compare_editable(name, old.get(name), new.get(name))
    old = {name: entry for name, entry in old.items() if not entry.is_editable}

    def load(names: Collection[str], *, in_memory: bool) -> tuple[_ContentLoader, _ContentLoader]:
        names = [name for name in names if name not in editable]
        after = _ContentLoader(_select(new, names), store, targets, in_memory=in_memory)
        after.found.update(find_false_requests(store.sources, after.entries))
        after.find_on_disk()
        after.fetch_missing()
        before = _ContentLoader(_select(old, names), store, targets, in_memory=in_memory)
        _load_old_content(before, new, store, history)
        return before, after

    def compare_skill(name: str, before: _ContentLoader, after: _ContentLoader) -> SkillChange:
        old_content, new_content = before.take(name), after.take(name)

        def compare_with(old_entry: LockEntry | None, old_content: _Content) -> SkillChange:
            old_side, new_side = _make_sides(old_entry, old_content, new.get(name), new_content)
            private = _find_private_in_sources(old_side, new_side, store)
            change = compare_sides(name, old_side, new_side, locked_names, private, diffs=diffs)
            change = _add_load_errors(change, old_content, new_content)
            return add_origins(change, store, targets)

        change = compare_with(old.get(name), old_content)
        if name in newly_reaching:
            return _show_whole(change, compare_with(None, {}), newly_reaching[name])
        return change

    loaders = load(names, in_memory=False)
    for name in names:
        try:
            change = editable.get(name) or compare_skill(name, *loaders)
        except FileNotFoundError:  # `cache clean` removed the skill's folder meanwhile
            change = compare_skill(name, *load([name], in_memory=True))
        yield change


def _compare_editable(name: str, old: LockEntry | None, new: LockEntry | None) -> SkillChange:
    """Compare only the entries. The folder is reviewed with the hand-written skills."""
    if new is None:
        finding = _removal_finding(name, old)
    elif new.is_enabled:
        finding = Finding("low", "editable", name, "a link to", new.source.label)
    else:
        finding = Finding("low", "editable", name, "disabled")
    return SkillChange(name, old, new, findings=(finding,))


def changed_names(old: Lock, new: Lock) -> list[str]:
    """Return the skills that were added, removed or changed, in order."""
    names = {*old, *new}.difference(newly_licensed(old, new))
    return sorted(name for name in names if old.get(name) != new.get(name))


def newly_licensed(old: Lock, new: Lock) -> list[str]:
    """The entries that differ only in recording a licence, as after an upgrade from version 1."""
    names = []
    for name, entry in sorted(new.items()):
        if entry.licence and entry.without_licence() == old.get(name):
            names.append(name)
    return names


def compare_sides(
    name: str,
    old: Side,
    new: Side,
    locked_names: Mapping[str, str],
    private: Set[str] = frozenset(),
    *,
    diffs: bool = True,
) -> SkillChange:
    """Compare two versions of one skill. Private files are named, and never quoted.

    `locked_names` maps each case-folded name in the lock to its spelling there. Files that look
    like secrets are detected here; `private` has the paths that are private for any other reason.
    """
    paths = _differing_paths(old, new)
    shown_old = old.hiding(private | old.find_secrets(paths))
    shown_new = new.hiding(private | new.find_secrets(paths))
    if new is ABSENT:
        renames, findings = {}, [_removal_finding(name, old.entry)]
    else:
        renames = find_renames(shown_old, shown_new)
        findings = skill_findings(name, shown_old, shown_new, renames, locked_names)
    if shown_new.private:
        # Search the private files too, or a script could hide under a secret's name.
        # These findings quote nothing but the path.
        for finding in skill_findings(name, old, new, renames, locked_names):
            if finding.level == "high" and finding.path in shown_new.private:
                findings.append(finding._replace(subject=finding.path))
        findings = ranked(dict.fromkeys(findings))
    files = tuple(file_changes(shown_old, shown_new, renames, diffs=diffs))
    return SkillChange(name, old.entry, new.entry, files, tuple(findings), _unread_files(files))


def without_text(change: SkillChange, reason: str) -> SkillChange:
    """Reduce a change to what the two locks show, and mark it as unread for `reason`."""
    old, new = _make_sides(change.old, {}, change.new, {})
    from_locks = compare_sides(change.name, old, new, {})
    on_pin = [finding for finding in change.findings if finding.kind in _PIN_KINDS]
    who = change.approval.who if change.approval else ""
    findings = []
    for finding in (*on_pin, *from_locks.findings):
        findings.append(finding._replace(about=(change.name_to_approve,), approved_by=who))
    reduced = replace(from_locks, unread=(reason,), approval=change.approval)
    return reduced.with_findings(dict.fromkeys(findings))


def _select(lock: Lock, names: Collection[str]) -> Lock:
    return {name: lock[name] for name in names if name in lock}


def _load_old_content(
    loader: _ContentLoader, new: Lock, store: Store, history: Base | None
) -> None:
    """Load the old files that were changed or removed. The others are read from the new side."""
    needed = {}
    for name, entry in loader.entries.items():
        needed[name] = _replaced_paths(entry, new.get(name))
        if not needed[name]:
            loader.found[name] = {}
    loader.find_on_disk()
    if history:
        for patch in history.committed_patches(loader.entries):
            store.patches.add(patch)
        still_needed = {name: needed[name] for name in loader.missing()}
        loader.found.update(history.committed_files(still_needed))
    loader.fetch_missing()


def _replaced_paths(old: LockEntry, new: LockEntry | None) -> list[str]:
    new_hashes = new.listing.files if new else {}
    return [path for path, digest in old.listing.files.items() if new_hashes.get(path) != digest]


def _make_sides(
    old: LockEntry | None, old_content: _Content, new: LockEntry | None, new_content: _Content
) -> tuple[Side, Side]:
    """Return the old and the new side. The old one shares the new one's unchanged files."""
    old_side = new_side = ABSENT
    if new:
        new_blobs = {} if isinstance(new_content, SkillsyncError) else new_content
        new_side = Side(new.listing, new_blobs, new)
    if old:
        old_blobs = {}
        for path, blob in new_side.blobs.items():
            if old.listing.files.get(path) == new_side.listing.files[path]:
                old_blobs[path] = blob
        if not isinstance(old_content, SkillsyncError):
            old_blobs.update(old_content)
        old_side = Side(old.listing, old_blobs, old)
    return old_side, new_side


def _differing_paths(old: Side, new: Side) -> list[str]:
    return [path for _, path in old.listing.differences(new.listing)]


def _find_private_in_sources(old: Side, new: Side, store: Store) -> set[str]:
    """Return the changed paths that are private in the skill's folder, if its source is local."""
    private: set[str] = set()
    for source in {side.entry.source for side in (old, new) if side.entry}:
        if source.local_path is not None:
            folder = store.sources.root / source.local_path
            paths = _differing_paths(old, new)
            private |= find_private_source_files(store.sources.clones, folder, paths)
    return private


def _removal_finding(name: str, entry: LockEntry | None) -> Finding:
    if entry and entry.collection:
        return Finding("low", REMOVED, name, "removed from the collection", entry.collection)
    return Finding("low", REMOVED, name, "removed")


def _unread_files(files: Sequence[FileChange]) -> tuple[str, ...]:
    """Return a line for each reason why new or changed files are not shown."""
    remaining = [file for file in files if file.status != "removed"]
    lines = []
    for reason in (TOO_LARGE, PRIVATE):
        paths = [file.path for file in remaining if file.note.endswith(reason)]
        if paths:
            lines.append(f"{reason}: {short_list(paths)}")
    return tuple(lines)


def _add_load_errors(change: SkillChange, old: _Content, new: _Content) -> SkillChange:
    """Report new content that was refused as a false pin, and any other failure as unread."""
    if change.new and not change.new.is_enabled:
        return change  # no agent gets it, and it is shown whole once it is enabled
    findings, unread = list(change.findings), list(change.unread)
    if isinstance(old, SkillsyncError) and change.old and change.old.is_enabled:
        unread.append(f"{OLD_CONTENT}: {old.message}")
    if isinstance(new, ContentError):
        findings.insert(0, Finding("high", FALSE_PIN, change.name, "refused:", new.message))
    elif isinstance(new, SkillsyncError):
        unread.append(f"the new content: {new.message}")
    return replace(change, findings=tuple(findings), unread=tuple(unread))


def _show_whole(change: SkillChange, as_new: SkillChange, folders: Sequence[str]) -> SkillChange:
    """Combine a skill's review as a new skill with what else changed since its old pin."""
    findings = []
    # A finding on the skill's own targets already says why it is shown whole.
    if all(finding.kind != "changed-targets" for finding in change.findings):
        message, subject = "shown whole, as it newly reaches the agents of", ", ".join(folders)
        findings.append(Finding("medium", "changed-targets", change.name, message, subject))
    findings += [finding for finding in as_new.findings if finding.kind != NEW_SKILL]
    reported = {(finding.kind, finding.subject) for finding in findings}
    for finding in change.findings:
        if finding.kind not in ("files", "pin") and (finding.kind, finding.subject) not in reported:
            findings.append(finding)
    removed = [file for file in change.files if file.status == "removed"]
    files = (*as_new.files, *removed)
    return replace(change, files=files, unread=as_new.unread).with_findings(findings)
