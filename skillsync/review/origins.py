"""Says of a patched skill's changes which came from upstream, and which from the project."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

from skillsync.content.tree import File, Tree
from skillsync.errors import SkillsyncError, some
from skillsync.formats.entry import Entry
from skillsync.patches.render import diff_lines
from skillsync.review.model import PATCH, Finding, Origin, SkillChange, ranked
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

    def read(entry: Entry | None) -> Iterator[Mapping[str, File] | None]:
        """Upstream's files, then the installed ones."""
        for find in (store.upstreams, store.obtain):
            found: Tree | SkillsyncError | None
            found = next(find({change.name: entry}, targets))[1] if entry else None
            yield None if isinstance(found, SkillsyncError) else found.by_path() if found else {}

    trees = [tree for entry in (old, new) for tree in read(entry) if tree is not None]
    if len(trees) < 4:
        return ["unknown"] * len(change.files)
    return [_origin(*(tree.get(file.path) for tree in trees)) for file in change.files]


def _origin(
    old_upstream: File | None, old: File | None, new_upstream: File | None, new: File | None
) -> Origin:
    if old_upstream == new_upstream:
        return "project"
    return "upstream" if _effect(old_upstream, old) == _effect(new_upstream, new) else "both"


def _effect(upstream: File | None, patched: File | None) -> object:
    """What a patch does to a file, wherever in it the lines are."""
    if upstream == patched:
        return None
    if upstream is None or patched is None:
        return upstream is None, patched
    # Of several blank lines, a diff may pick any.
    lines = [x for x in diff_lines(upstream.data, patched.data) if x[0] in "+-" and x[1:].strip()]
    return upstream.executable != patched.executable, lines


def _findings(change: SkillChange, new: Entry) -> Iterator[Finding]:
    name, had_patch = change.name, bool(change.old and change.old.patch)
    ours = [file.path for file in change.files if file.origin != "upstream"]
    if not new.patch:
        yield Finding("medium", PATCH, name, "the project's patch is dropped")
    elif ours:
        message = "the project's patch now changes" if had_patch else "patched by the project:"
        yield Finding("medium", PATCH, name, message, some(ours))
    elif change.files:
        yield Finding("low", PATCH, name, "changed by upstream, and still patched")
    else:
        yield Finding("low", PATCH, name, "the patch changed, and the files did not")
