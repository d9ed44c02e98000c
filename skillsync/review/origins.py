"""Tells which changes to a patched skill came from upstream, and which from the project."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from skillsync.content.tree import File, Tree
from skillsync.errors import SkillsyncError, attempt, short_list
from skillsync.formats.entry import Lock, LockEntry
from skillsync.git.clones import ScratchRepo
from skillsync.patches.apply import merge_file
from skillsync.review.model import PATCH, FileChange, Finding, Origin, SkillChange
from skillsync.sources.client import Results
from skillsync.store.store import Store
from skillsync.workspace.targets import Target

_NOTES: Mapping[Origin, str] = {
    "upstream": "from upstream",
    "project": "from the project",
    "both": "from upstream and the project",
    "unknown": "from upstream or the project",
}


def add_origins(change: SkillChange, store: Store, targets: Collection[Target]) -> SkillChange:
    """If the skill is or was patched, give each file its origin and add a finding on the patch."""
    if not (change.new and any(entry.patch for entry in change.entries)):
        return change
    origins = _find_origins(change, change.new, store, targets)
    files = []
    for file, origin in zip(change.files, origins, strict=True):
        note = f"{file.note}, {_NOTES[origin]}" if file.note else _NOTES[origin]
        files.append(file._replace(origin=origin, note=note))
    findings = [*change.findings, *_patch_findings(change, change.new, files)]
    return replace(change, files=tuple(files)).with_findings(findings)


def _find_origins(
    change: SkillChange, new: LockEntry, store: Store, targets: Collection[Target]
) -> list[Origin]:
    """Return the origin of each of `change.files`, in order."""
    old = change.old
    if old and old.patch == new.patch:
        return ["upstream"] * len(change.files)
    if old and (old.revision, old.upstream) == (new.revision, new.upstream):
        return ["project"] * len(change.files)

    old_upstream = _read_files(store.upstreams, change.name, old, targets)
    old_patched = _read_files(store.obtain, change.name, old, targets)
    new_upstream = _read_files(store.upstreams, change.name, new, targets)
    new_patched = _read_files(store.obtain, change.name, new, targets)
    if old_upstream is None or old_patched is None or new_upstream is None or new_patched is None:
        return ["unknown"] * len(change.files)
    return [
        _file_origin(
            store.scratch,
            old_upstream.get(file.path),
            old_patched.get(file.path),
            new_upstream.get(file.path),
            new_patched.get(file.path),
        )
        for file in change.files
    ]


def _read_files(
    load: Callable[[Lock, Collection[Target]], Results[Tree]],
    name: str,
    entry: LockEntry | None,
    targets: Collection[Target],
) -> Mapping[str, File] | None:
    """Return an entry's files by path, or None if they cannot be loaded."""
    if entry is None:
        return {}
    [(_, tree)] = load({name: entry}, targets)
    return tree.by_path() if isinstance(tree, Tree) else None


def _file_origin(
    git: ScratchRepo,
    old_upstream: File | None,
    old_patched: File | None,
    new_upstream: File | None,
    new_patched: File | None,
) -> Origin:
    """A change is upstream's alone only if merging the old patch gives exactly the new file."""
    if old_upstream == new_upstream:
        return "project"
    merged = attempt(lambda: merge_file(git, old_upstream, old_patched, new_upstream))
    if isinstance(merged, SkillsyncError):
        return "unknown"
    return "upstream" if merged == (new_patched, "") else "both"


def _patch_findings(
    change: SkillChange, new: LockEntry, files: list[FileChange]
) -> Iterator[Finding]:
    name, had_patch = change.name, bool(change.old and change.old.patch)
    patched_paths = [file.path for file in files if file.origin != "upstream"]
    patched = new if new.patch else change.old
    owner = "the followed project" if patched and patched.content.patch_from else "the project"
    if not new.patch:
        message = f"{owner}'s patch is dropped"
        yield Finding("medium" if patched_paths else "low", PATCH, name, message)
    elif patched_paths:
        message = f"{owner}'s patch now changes" if had_patch else f"patched by {owner}:"
        yield Finding("medium", PATCH, name, message, short_list(patched_paths))
    elif files:
        yield Finding("low", PATCH, name, "changed by upstream, and still patched")
    elif not (change.old and change.old.patch == new.patch):
        yield Finding("low", PATCH, name, "the patch changed, and the files did not")
