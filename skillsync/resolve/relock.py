"""The lock for a manifest. Only stale entries, and those that are asked for, move."""

from collections.abc import Collection, Iterable, Mapping

from skillsync.errors import UnavailableError, UsageError, raise_together
from skillsync.formats.entry import Entry, Lock
from skillsync.reporter import Reporter
from skillsync.resolve.requirements import Requirement, expand
from skillsync.resolve.select import differs_only_in_version
from skillsync.resolve.stale import stale_entries
from skillsync.resolve.wants import Resolved, resolve_wants, tell_notices
from skillsync.settings import Settings
from skillsync.sources.source import Want
from skillsync.store.proof import prove_pins
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def relock(
    project: Project,
    store: Store,
    settings: Settings,
    reporter: Reporter,
    *,
    update: Collection[str] = (),
    ready: Mapping[str, Resolved] | None = None,
    is_preview: bool = False,
) -> dict[str, Entry]:
    """`ready` has skills that the caller has resolved already."""
    old = project.lock
    requirements = expand(project.manifest, project.targets)
    stale = stale_entries(project, reporter).keys() & requirements.keys()
    moves = {name: resolved for name, resolved in (ready or {}).items() if name in stale}
    wants = _complete(sorted((stale | set(update)) - moves.keys()), requirements, old, settings)
    moves |= resolve_wants(store, wants, old, is_preview=is_preview)

    for name in _needless_moves(store, old, moves):
        store.cache.confirmations.record(old[name], moves.pop(name).entry.revision)
    for name, resolved in sorted(moves.items()):
        if name not in old or old[name].listing != resolved.entry.listing:
            tell_notices(name, resolved, reporter)
    return {
        name: moves[name].entry if name in moves else old[name] for name in sorted(requirements)
    }


def _complete(
    names: Iterable[str], requirements: Mapping[str, Requirement], old: Lock, settings: Settings
) -> dict[str, Want]:
    wants, errors = {}, []
    for name in names:
        want = requirements[name].want
        locked = old[name].source if name in old else None
        try:
            wants[name] = Want(want.source.complete(locked, settings), want.requested)
        except UsageError as error:
            errors.append(error.about(name))
    raise_together(errors)
    return wants


def _needless_moves(store: Store, old: Lock, moves: Mapping[str, Resolved]) -> set[str]:
    """The skills whose best version brings nothing new, while the old pin is still true."""
    same_content = {
        name: old[name]
        for name in sorted(moves.keys() & old.keys())
        if differs_only_in_version(old[name], moves[name].entry)
    }
    errors = list(prove_pins(store, same_content))
    raise_together(error for error in errors if isinstance(error, UnavailableError))
    false = {name for error in errors for name in error.skills}
    return same_content.keys() - false
