"""The lock for a manifest. Only stale entries, and those that are asked for, move."""

from dataclasses import dataclass

from skillsync.errors import Failures, UnavailableError
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LockFile
from skillsync.reporter import Reporter
from skillsync.resolve.advice import advise
from skillsync.resolve.consent import refuse_untrusted
from skillsync.resolve.draft import Draft, Gone, Scope, Unmerged
from skillsync.resolve.enforce import enforce
from skillsync.resolve.following.lock import lock_collections
from skillsync.resolve.licences import record_licences
from skillsync.resolve.select import differs_only_in_version
from skillsync.resolve.singles import lock_singles
from skillsync.resolve.stale import stale_entries
from skillsync.resolve.tailoring import tailor
from skillsync.settings import Settings
from skillsync.store.store import Store, prove_pins
from skillsync.workspace.project import Project
from skillsync.workspace.trust import load_trust
from skillsync.workspace.workspace import PatchEdit


@dataclass(frozen=True)
class Relocked:
    lock: LockFile
    gone: list[Gone]
    held_out: set[str]
    left_out: dict[str, str]
    patch_edits: dict[str, PatchEdit]  # only an update has any
    unmerged: dict[str, Unmerged]


def relock(
    project: Project,
    store: Store,
    settings: Settings,
    reporter: Reporter,
    scope: Scope | None = None,
    failures: Failures | None = None,
) -> Relocked:
    draft, scope = Draft(), scope or Scope()
    store.policies.introduce_all(project.manifest, project.lock)
    _move_pins(draft, project.without_licences(), store, settings, reporter, scope)
    record_licences(draft, project, store, reporter, scope)
    enforce(draft, project, store)
    (failures or Failures()).add(draft.errors)

    advise(draft, project, store, reporter)
    skills = dict(sorted(draft.skills.items()))
    lock = LockFile(skills, draft.collections, project.manifest.lock_version)
    lock = lock.left_stale(project.lock_file, draft.unfinished)
    return Relocked(
        lock, draft.gone, draft.held_out, draft.left_out, draft.patch_edits, draft.unmerged
    )


def _move_pins(
    draft: Draft,
    project: Project,
    store: Store,
    settings: Settings,
    reporter: Reporter,
    scope: Scope,
) -> None:
    updating = {name for name, x in project.lock.items() if scope.moves(name, x.collection)}
    stale = stale_entries(project, reporter, updating)
    trust = load_trust(project.workspace, settings, project.typed)
    lock_singles(draft, project, store, settings, scope, stale, trust)
    lock_collections(draft, project, store, settings, reporter, scope, stale, trust)
    refuse_untrusted(draft, project, trust)
    tailor(draft, project, store, scope)
    _undo_needless_moves(draft, project, store)
    _undo_needless_collection_moves(draft, project, store, scope)


def _undo_needless_moves(draft: Draft, project: Project, store: Store) -> None:
    """A skill whose best version brings nothing new keeps its old pin, while that is still true."""
    old = project.lock
    same_content = {
        name: old[name]
        for name in sorted(draft.fresh.keys() & old.keys())
        if differs_only_in_version(old[name], draft.skills[name])
    }
    false: set[str] = set()
    unproved: set[str] = set()
    for error in prove_pins(store, same_content):
        if isinstance(error, UnavailableError):
            draft.errors.append(error)
            unproved.update(error.skills)
        else:
            false.update(error.skills)
    for name in same_content.keys() - false:
        best = draft.fresh.pop(name).entry.revision
        draft.skills[name] = old[name]
        if name not in unproved:
            store.cache.confirmations.record(old[name], best)


def _undo_needless_collection_moves(
    draft: Draft, project: Project, store: Store, scope: Scope
) -> None:
    """So does a collection whose members are as they were. A preview believes its pin."""
    idle = {
        name: old
        for name, old in project.lock_file.collections.items()
        if name in draft.collections
        and draft.collections[name].follows_the_same(old)
        and draft.collections[name].version != old.version
        and members_of(name, draft.skills) == members_of(name, project.lock)
    }
    pins = {} if scope.is_preview else {name: old.pin for name, old in idle.items()}
    errors = list(store.sources.prove(pins))
    draft.errors += (error for error in errors if isinstance(error, UnavailableError))
    false = {x.skills[0] for x in errors if not isinstance(x, UnavailableError)}
    for name in idle.keys() - false:
        draft.collections[name] = draft.collections[name].at(idle[name].version)
