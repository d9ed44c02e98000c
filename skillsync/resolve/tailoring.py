"""Makes each pinned skill the project's own, with the manifest's `patch`, `keep` and `targets`.

No pin moves here. A skill that fails goes back to its old entry.
"""

from functools import partial

from skillsync.content.paths import find_covered
from skillsync.content.tree import Tree
from skillsync.errors import CheckError, SkillsyncError, UsageError, attempt, first_lines, some
from skillsync.escape import command_line
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.manifest import Manifest
from skillsync.patches.apply import Conflicted
from skillsync.resolve.draft import Draft, Scope, Unmerged
from skillsync.resolve.patching import Patched, merge_patch, with_content, with_patch
from skillsync.store.store import Store
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import PatchFile


def tailor(draft: Draft, project: Project, store: Store, scope: Scope) -> None:
    manifest, old = project.manifest, project.lock
    files: dict[str, PatchFile | None] = {}
    for name, entry in sorted(draft.skills.items()):
        file = attempt(partial(project.patch_file, name)) if name in manifest.patches else None
        if isinstance(file, SkillsyncError):
            draft.fail(name, file, old)
        elif manifest.inherits_patch(entry):
            if file:
                draft.fail(name, patched_twice(entry), old)
        elif entry.patch_from or entry.patch != (file.hash if file else ""):
            files[name] = file

    pins = {name: draft.skills[name] for name in files}
    merging = {
        name for name, pin in pins.items() if files[name] and scope.moves(name, pin.collection)
    }
    bases = {x: old[x] for x in merging & old.keys() if old[x].upstream != pins[x].upstream}
    upstreams, old_upstreams = (_Upstreams(store, project, lock) for lock in (pins, bases))
    for name, file in files.items():
        try:
            upstream = upstreams.take(name)
            base = old_upstreams.take(name) if name in bases else upstream
            result = _patch(store, pins[name], upstream, base if name in merging else None, file)
        except SkillsyncError as error:
            draft.fail(name, error, old)
            continue
        if isinstance(result, Patched):
            draft.skills[name] = result.entry
            if result.edit:
                draft.patch_edits[name] = result.edit
        else:
            draft.unmerged[name] = result
            draft.fail(name, _conflict(name, result), old)

    for name in sorted(draft.skills.keys() - draft.failed):
        try:
            _apply_settings(draft, old.get(name), store, name, manifest)
        except UsageError as error:
            draft.fail(name, error, old)


def with_settings(entry: Entry, name: str, manifest: Manifest) -> Entry:
    keep = manifest.keep.get(name, ())
    if covered := find_covered(keep, entry.listing.files):
        raise UsageError(
            f"its `keep` covers files of the skill itself: {some(covered)}",
            hint="take them out of `keep`; or, if they are installed, "
            "`skillsync patch` deletes them from the skill and leaves you your copies",
        )
    return entry._replace(keep=keep, targets=manifest.own_targets(name, entry.collection))


def patched_twice(entry: Entry) -> UsageError:
    return UsageError(
        f"{entry.collection} patches it, and a skill has one patch",
        hint="make your change in that project, or give the skill an entry with its own source",
    )


class _Upstreams:
    """Fetched in one batch. They wait in the cache, so that few are in memory at a time."""

    def __init__(self, store: Store, project: Project, entries: Lock) -> None:
        self._read = partial(store.upstreams, targets=project.targets)
        self._entries = entries
        self._errors = {name: x for name, x in self._read(entries) if not isinstance(x, Tree)}

    def take(self, name: str) -> Tree | SkillsyncError:
        return self._errors.get(name) or next(self._read({name: self._entries[name]}))[1]


def _patch(
    store: Store,
    entry: Entry,
    upstream: Tree | SkillsyncError,
    base: Tree | SkillsyncError | None,
    file: PatchFile | None,
) -> Patched | Unmerged:
    if isinstance(upstream, SkillsyncError):
        raise upstream
    if file is None:
        store.cache.put(upstream)
        return Patched(entry.holding(upstream))
    if base is None:
        return with_patch(store, entry, upstream, file)
    merged = merge_patch(file, base, upstream, store.scratch)
    if isinstance(merged, Conflicted):
        return Unmerged(entry, file, merged)
    return with_content(store, entry, upstream, file, merged)


def _apply_settings(
    draft: Draft, old: Entry | None, store: Store, name: str, manifest: Manifest
) -> None:
    entry = with_settings(draft.skills[name], name, manifest)
    if entry == draft.skills[name] and not entry.patch:
        return
    if name in draft.fresh and old and old == entry._replace(listed_at=old.listed_at):
        draft.skills[name] = old  # it was read again, and is as before
    else:
        draft.skills[name] = entry
    if entry.patch and name in draft.fresh:
        store.cache.confirmations.record(entry, entry.revision)


def _conflict(name: str, unmerged: Unmerged) -> CheckError:
    rebase = command_line("skillsync patch", name, options="--rebase")
    return CheckError(
        f"{unmerged.file.label} conflicts with upstream's {unmerged.onto.short_revision}",
        details=first_lines(unmerged.merge.conflicts),
        hint=f"it keeps its pin and its patch; resolve it with `{rebase}`",
    )
