"""Locks the skills that are declared with a source of their own."""

from collections.abc import Container, Mapping

from skillsync.errors import NotFoundError, SkillsyncError, UsageError
from skillsync.resolve.draft import Draft, Gone, Scope
from skillsync.resolve.moves import suggest_paths, trace
from skillsync.resolve.wants import Resolved, try_wants
from skillsync.settings import Settings
from skillsync.sources.source import Want
from skillsync.store.store import Store
from skillsync.workspace.project import Project


def lock_singles(
    draft: Draft,
    project: Project,
    store: Store,
    settings: Settings,
    scope: Scope,
    stale: Container[str],
) -> None:
    wants = {}
    for name, want in sorted(project.manifest.skills.items()):
        old, is_stale = project.lock.get(name), name in stale
        if old and old.collection and old.matches(want) and want.source.local_path is None:
            old, is_stale = old._replace(collection="", listed_at=""), False  # it keeps its pin
        if old:
            draft.skills[name] = old
        if is_stale and name in scope.ready:
            draft.take(name, scope.ready[name])
        elif is_stale or name in scope.updated:
            try:
                source = want.source.complete(old.source if old else None, settings)
                wants[name] = Want(source, want.requested)
            except UsageError as error:
                draft.errors.append(error.about(name))

    missing: dict[str, SkillsyncError] = {}
    for name, result in try_wants(store, wants, draft.skills, is_preview=scope.is_preview).items():
        if isinstance(result, Resolved):
            draft.take(name, result)
        elif isinstance(result, NotFoundError):
            missing[name] = result
        else:
            draft.errors.append(result.about(name))
    if missing:
        _look_for(draft, project, store, scope, {name: wants[name] for name in missing}, missing)


def _look_for(
    draft: Draft,
    project: Project,
    store: Store,
    scope: Scope,
    wants: Mapping[str, Want],
    errors: Mapping[str, SkillsyncError],
) -> None:
    """Only an update follows a move, and only from the source that is locked."""
    old = project.lock
    followed = {
        name: want
        for name, want in wants.items()
        if name in scope.updated and name in old and old[name].source == want.source
    }
    others = {name: want for name, want in wants.items() if name not in followed}
    draft.errors += suggest_paths(store, others, errors)

    fates = trace(store, project, followed)
    for name in sorted(followed):
        fate = fates.get(name, errors[name])
        if isinstance(fate, Resolved):
            draft.take(name, fate)
        elif not isinstance(fate, Gone):
            draft.errors.append(fate.about(name))
        elif old[name].matches(wants[name]):
            draft.gone.append(fate)
        else:  # the manifest asks for another version, so the old pin cannot stay
            draft.errors.append(errors[name].about(name))
