"""Says of a patched skill's changes which came from upstream, and which from the project."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace

from skillsync.content.tree import File, Tree
from skillsync.errors import SkillsyncError, attempt, some
from skillsync.formats.entry import Entry, Lock
from skillsync.git.scratch import Scratch
from skillsync.patches.merge import merge_file
from skillsync.review.model import PATCH, Finding, Origin, SkillChange, ranked
from skillsync.sources.client import Results
from skillsync.store.store import Store
from skillsync.workspace.targets import Target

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
