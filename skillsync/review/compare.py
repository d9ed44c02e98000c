"""Compares two locks skill by skill, reading as much of their content as can be had."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from functools import partial

from skillsync.content.paths import fold
from skillsync.content.tree import File, Tree
from skillsync.errors import ContentError, SkillsyncError, attempt, some
from skillsync.formats.entry import Entry, Lock
from skillsync.git.scratch import Scratch
from skillsync.patches.apply import merge_file
from skillsync.review.base import Base
from skillsync.review.files import NOTHING, Blob, Side, file_changes
from skillsync.review.findings import find, find_renames
from skillsync.review.model import (
    FALSE_PIN,
    MOVED_TAG,
    PATCH,
    PRIVATE,
    TOO_LARGE,
    Finding,
    Origin,
    SkillChange,
    ranked,
)
from skillsync.review.untracked import find_left_behind, find_secrets
from skillsync.sources.client import Results
from skillsync.sources.pool import Sources
from skillsync.store.store import Store, find_false_requests
from skillsync.workspace.targets import Target

# JOINED review.origins:
# Says of a patched skill's changes which came from upstream, and which from the project.

_NOTES: Mapping[Origin, str] = {
    "upstream": "from upstream",
    "project": "from the project",
    "both": "from upstream and the project",
    "unknown": "from upstream or the project",
}


def with_origins(change: SkillChange, store: Store, targets: Collection[Target]) -> SkillChange:
    old, new = change.old, change.new
    if new is None or not (new.patch or (old and old.patch)):
        return change
    origins = _origins(change, new, store, targets)
    files = tuple(
        file._replace(origin=origin, note=", ".join(filter(None, (file.note, _NOTES[origin]))))
        for file, origin in zip(change.files, origins, strict=True)
    )
    change = replace(change, files=files)
    return replace(change, findings=tuple(ranked([*change.findings, *_findings(change, new)])))


def _origins(
    change: SkillChange, new: Entry, store: Store, targets: Collection[Target]
) -> list[Origin]:
    old = change.old
    if old and old.patch == new.patch:
        return ["upstream"] * len(change.files)
    if old and (old.revision, old.upstream) == (new.revision, new.upstream):
        return ["project"] * len(change.files)

    sides = [
        _read(find, change.name, entry, targets)
        for entry in (old, new)
        for find in (store.upstreams, store.obtain)
    ]
    trees = [files for files in sides if files is not None]
    if len(trees) < len(sides):
        return ["unknown"] * len(change.files)
    return [_origin(store.scratch, *(x.get(file.path) for x in trees)) for file in change.files]


def _read(
    find: Callable[[Lock, Collection[Target]], Results[Tree]],
    name: str,
    entry: Entry | None,
    targets: Collection[Target],
) -> Mapping[str, File] | None:
    """None if it cannot be had."""
    if entry is None:
        return {}
    [(_, tree)] = find({name: entry}, targets)
    return tree.by_path() if isinstance(tree, Tree) else None


def _origin(
    git: Scratch,
    old_upstream: File | None,
    old: File | None,
    new_upstream: File | None,
    new: File | None,
) -> Origin:
    """A change is upstream's alone only if merging the old patch gives exactly that."""
    if old_upstream == new_upstream:
        return "project"
    merged = attempt(lambda: merge_file(git, old_upstream, old, new_upstream))
    if isinstance(merged, SkillsyncError):
        return "unknown"
    return "upstream" if merged == (new, "") else "both"


def _findings(change: SkillChange, new: Entry) -> Iterator[Finding]:
    name, had_patch = change.name, bool(change.old and change.old.patch)
    ours = [file.path for file in change.files if file.origin != "upstream"]
    patched = new if new.patch else change.old
    who = "the followed project" if patched and patched.patch_from else "the project"
    if not new.patch:
        yield Finding("medium" if ours else "low", PATCH, name, f"{who}'s patch is dropped")
    elif ours:
        message = f"{who}'s patch now changes" if had_patch else f"patched by {who}:"
        yield Finding("medium", PATCH, name, message, some(ours))
    elif change.files:
        yield Finding("low", PATCH, name, "changed by upstream, and still patched")
    else:
        yield Finding("low", PATCH, name, "the patch changed, and the files did not")


_Content = Mapping[str, Blob] | SkillsyncError

_OF_THE_PIN = (FALSE_PIN, MOVED_TAG, "changed-targets")


def changed_names(old: Lock, new: Lock) -> list[str]:
    changed = (name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
    return sorted(set(changed) - set(newly_licensed(old, new)))


def newly_licensed(old: Lock, new: Lock) -> list[str]:
    """The entries that differ only in recording a licence, as after the step to version 2."""
    return sorted(x for x in new if new[x].licence and new[x].without_licence() == old.get(x))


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
    """`history` may hold old content. Without `diffs`, files are named but their text is not.

    A skill in `newly_reaching` is shown whole, for the agents that read the folders given there.
    """
    concerned = sorted({*changed_names(old, new), *newly_reaching})
    names = [name for name in concerned if only is None or name in only]
    locked = {fold(name): name for name in new}

    def find_contents(names: Collection[str], *, in_memory: bool) -> tuple[_Contents, _Contents]:
        entries = {name: new[name] for name in names if name in new}
        after = _Contents(entries, store, targets, in_memory=in_memory)
        after.found.update(find_false_requests(store.sources, after.entries))
        after.find_on_disk()
        after.fetch_the_rest()

        # What did not change is read from the new side, so the old need only supply the rest.
        replaced = {name: _replaced(old[name], new.get(name)) for name in names if name in old}
        entries = {name: old[name] for name in replaced}
        before = _Contents(entries, store, targets, in_memory=in_memory)
        before.found.update({name: {} for name, paths in replaced.items() if not paths})
        before.find_on_disk()
        if history:
            for patch in history.committed_patches(before.entries):
                store.patches.add(patch)
            before.found.update(history.committed_files({n: replaced[n] for n in before.lacking()}))
        before.fetch_the_rest()
        return before, after

    def compare_skill(name: str, before: _Contents, after: _Contents) -> SkillChange:
        was = before.take(name) if name in old else {}
        now = after.take(name) if name in new else {}
        compare_entries = partial(_compare_entries, name, locked, store.sources, diffs=diffs)
        change = compare_entries(old.get(name), was, new.get(name), now)
        change = with_origins(change, store, targets)
        if name not in newly_reaching:
            return change
        whole = with_origins(compare_entries(None, {}, new[name], now), store, targets)
        return _as_new(change, whole, newly_reaching[name])

    contents = find_contents(names, in_memory=False)
    for name in names:
        try:
            change = compare_skill(name, *contents)
        except FileNotFoundError:  # `cache clean` took its folder
            change = compare_skill(name, *find_contents([name], in_memory=True))
        yield change


def without_text(change: SkillChange, why: str) -> SkillChange:
    """What the two locks show of a change."""
    bare = compare_sides(change.name, *_sides(change.old, {}, change.new, {}), {})
    of_the_pin = [finding for finding in change.findings if finding.kind in _OF_THE_PIN]
    findings = ranked(dict.fromkeys([*of_the_pin, *bare.findings]))
    return replace(bare, findings=tuple(findings), unread=(why,))


def _as_new(change: SkillChange, whole: SkillChange, folders: Sequence[str]) -> SkillChange:
    """The files and findings of a new skill, with what else changed since its old pin."""
    message = "shown whole, as it newly reaches the agents of"
    findings = [Finding("medium", "changed-targets", change.name, message, ", ".join(folders))]
    if any(finding.kind == "changed-targets" for finding in change.findings):
        findings = []  # that one says why
    findings += [finding for finding in whole.findings if finding.kind != "new-skill"]
    known = {(finding.kind, finding.subject) for finding in findings}
    for finding in change.findings:
        if finding.kind not in ("files", "pin") and (finding.kind, finding.subject) not in known:
            findings.append(finding)
    removed = (file for file in change.files if file.status == "removed")
    files = (*whole.files, *removed)
    return replace(change, files=files, findings=tuple(ranked(findings)), unread=whole.unread)


def compare_sides(
    name: str,
    old: Side,
    new: Side,
    locked: Mapping[str, str],
    private: Set[str] = frozenset(),
    *,
    diffs: bool = True,
) -> SkillChange:
    """`private` has the paths that are private by more than their names and first bytes."""
    paths, in_full = _differing(old, new), (old, new)
    old, new = (side.withholding(private | find_secrets(side, paths)) for side in in_full)
    if new is NOTHING:
        renames, findings = {}, [_removal(name, old.entry)]
    else:
        renames = find_renames(old, new)
        findings = find(name, old, new, renames, locked)
    if new.private:
        # Or a secret's name would hide a script. These findings quote nothing but the path.
        for finding in find(name, *in_full, renames, locked):
            if finding.level == "high" and finding.path in new.private:
                findings.append(finding._replace(subject=finding.path))
        findings = ranked(dict.fromkeys(findings))
    files = tuple(file_changes(old, new, renames, diffs=diffs))
    unread = []
    for why in (TOO_LARGE, PRIVATE):
        staying = (file for file in files if file.status != "removed")
        if unshown := [file.path for file in staying if file.note.endswith(why)]:
            unread.append(f"{why}: {some(unshown)}")
    return SkillChange(name, old.entry, new.entry, files, tuple(findings), tuple(unread))


def _compare_entries(
    name: str,
    locked: Mapping[str, str],
    sources: Sources,
    old: Entry | None,
    was: _Content,
    new: Entry | None,
    now: _Content,
    *,
    diffs: bool,
) -> SkillChange:
    before, after = _sides(old, was, new, now)
    paths = _differing(before, after)
    left_behind: set[str] = set()
    for source in {entry.source for entry in (old, new) if entry}:
        left_behind |= find_left_behind(source, paths, sources)
    change = compare_sides(name, before, after, locked, left_behind, diffs=diffs)

    findings, unread = list(change.findings), list(change.unread)
    if isinstance(was, SkillsyncError):
        unread.append(f"the old content: {was.message}")
    if isinstance(now, ContentError):
        findings.insert(0, Finding("high", FALSE_PIN, name, "refused:", now.message))
    elif isinstance(now, SkillsyncError):
        unread.append(f"the new content: {now.message}")
    return replace(change, findings=tuple(findings), unread=tuple(unread))


def _sides(old: Entry | None, was: _Content, new: Entry | None, now: _Content) -> tuple[Side, Side]:
    before = after = NOTHING
    if new:
        after = Side(new.listing, {} if isinstance(now, SkillsyncError) else now, new)
    if old:
        hashes = old.listing.files
        kept = {
            p: blob for p, blob in after.blobs.items() if hashes.get(p) == after.listing.files[p]
        }
        before = Side(
            old.listing, kept if isinstance(was, SkillsyncError) else {**kept, **was}, old
        )
    return before, after


def _differing(old: Side, new: Side) -> list[str]:
    return [path for _, path in old.listing.differences(new.listing)]


def _removal(name: str, entry: Entry | None) -> Finding:
    if entry and entry.collection:
        return Finding("low", "removed", name, "removed from the collection", entry.collection)
    return Finding("low", "removed", name, "removed")


def _replaced(old: Entry, new: Entry | None) -> list[str]:
    now = new.listing.files if new else {}
    return [path for path, digest in old.listing.files.items() if now.get(path) != digest]


class _Contents:
    """Where the checked content of some entries is. It waits on disk, unless `in_memory`."""

    def __init__(
        self, entries: Lock, store: Store, targets: Collection[Target], *, in_memory: bool
    ) -> None:
        self._in_memory = in_memory
        self.entries = entries
        self.found: dict[str, _Content] = {}
        self._store = store
        self._targets = targets

    def lacking(self) -> Lock:
        return {name: entry for name, entry in self.entries.items() if name not in self.found}

    def find_on_disk(self) -> None:
        for name in self.lacking():
            if content := self._on_disk(name):
                self.found[name] = content

    def fetch_the_rest(self) -> None:
        """Fetch into the cache in one batch."""
        for name, result in self._store.obtain(self.lacking(), self._targets):
            if isinstance(result, SkillsyncError):
                self.found[name] = result
            elif self._in_memory:
                self.found[name] = result.files

    def take(self, name: str) -> _Content:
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
