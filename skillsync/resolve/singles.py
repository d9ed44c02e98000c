"""Locks the skills that are declared with a source of their own."""

from collections.abc import Container, Mapping

from skillsync.errors import NotFoundError, SkillsyncError, UsageError
from skillsync.formats.manifest_edit import can_edit
from skillsync.resolve.draft import Draft, Gone, Scope
from skillsync.resolve.moves import Fate, trace_displaced, trace_missing
from skillsync.resolve.surroundings import suggest_paths
from skillsync.resolve.wants import Resolved, try_wants
from skillsync.settings import Settings
from skillsync.sources.client import Member
from skillsync.sources.source import Want
from skillsync.store.store import Store
from skillsync.workspace.project import Project
from skillsync.workspace.trust import Trust


def lock_singles(
    draft: Draft,
    project: Project,
    store: Store,
    settings: Settings,
    scope: Scope,
    stale: Container[str],
    trust: Trust,
) -> None:
    wants = {}
    for name, want in sorted(project.manifest.skills.items()):
        old, is_stale = project.lock.get(name), name in stale
        if old and old.collection and old.matches(want) and want.source.local_path is None:
            old, is_stale = old._replace(collection="", listed_at=""), False  # it keeps its pin
        if old and old.source.is_respelt_as(want.source) and old.requested == want.requested:
            old, is_stale = old._replace(source=want.source, collection="", listed_at=""), False
        if old:
            draft.skills[name] = old
        if is_stale and name in scope.ready:
            draft.take(name, scope.ready[name])
        elif not (old and old.source == want.source) and (error := trust.check_source(want.source)):
            draft.errors.append(error.about(name))
        elif is_stale or name in scope.updated:
            try:
                source = want.source.complete(old.source if old else None, settings)
                wants[name] = Want(source, want.requested)
            except UsageError as error:
                draft.errors.append(error.about(name))

    results = try_wants(store, wants, draft.skills, is_preview=scope.is_preview)
    for name, fate in sorted(_with_moves(project, store, scope, wants, results).items()):
        if isinstance(fate, Resolved):
            draft.take(name, fate)
        elif isinstance(fate, Gone):
            draft.gone.append(fate)
        else:
            draft.errors.append(fate.about(name))


def _with_moves(
    project: Project,
    store: Store,
    scope: Scope,
    wants: Mapping[str, Want],
    results: Mapping[str, Resolved | SkillsyncError],
) -> dict[str, Fate]:
    """Only an update follows a move, and only from the source that is locked."""
    old = project.lock
    followed = {
        x for x in results.keys() & scope.updated & old.keys() if old[x].source == wants[x].source
    }
    found = {name: x for name, x in results.items() if isinstance(x, Resolved) and name in followed}
    missing = {name: x for name, x in results.items() if isinstance(x, NotFoundError)}

    advised = suggest_paths(store, {x: wants[x] for x in missing.keys() - followed}, missing)
    fates = trace_missing(store, project, {name: wants[name] for name in missing.keys() & followed})
    fates |= trace_displaced(store, project, found)
    fates |= _not_followable(project, store, fates)
    # If the manifest asks for another version, the old pin cannot stay.
    usable = {
        name: x
        for name, x in fates.items()
        if not isinstance(x, Gone) or old[name].matches(wants[name])
    }
    return {**results, **advised, **usable}


def _not_followable(project: Project, store: Store, fates: Mapping[str, Fate]) -> dict[str, Gone]:
    """The moves that cannot be written down, or after which no tag would count for the skill."""
    moved = {name: fate for name, fate in fates.items() if isinstance(fate, Resolved)}
    if moved and can_edit(project.manifest.text, "skills"):
        versions = store.sources.versions({name: x.entry.want for name, x in moved.items()})
        untagged = {name for name, x in versions if isinstance(x, NotFoundError)}
        moved = {
            x: moved[x] for x in moved if x in untagged or not moved[x].entry.source.has_history
        }
    return {
        name: Gone(
            name,
            project.lock[name].source,
            (Member(x.entry.want, x.entry.source.place, x.own_name),),
            is_ambiguous=True,
        )
        for name, x in moved.items()
    }
