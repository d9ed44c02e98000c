"""Puts each skill's licence on its entry. The other steps of resolving never see one."""

from skillsync.errors import SkillsyncError, some
from skillsync.policy.policies import lacking_a_licence
from skillsync.reporter import Reporter
from skillsync.resolve.draft import Draft, Scope
from skillsync.store.store import Store, find_licences
from skillsync.workspace.project import Project


def record_licences(
    draft: Draft, project: Project, store: Store, reporter: Reporter, scope: Scope
) -> None:
    """A pin that stays keeps what it had, unless it is updated or lacks one that is needed."""
    if project.manifest.lock_version == 1:
        return
    unread, needed = {}, lacking_a_licence(store.policies, project.lock)
    for name, entry in draft.skills.items():
        old = project.lock.get(name)
        if old and old.has_the_pin_of(entry):
            draft.skills[name] = entry._replace(licence=old.licence)
            is_updated = scope.moves(name, entry.collection) and not scope.is_preview
            if project.lock_file.version > 1 and not is_updated and name not in needed:
                continue
        unread[name] = entry

    failed = []
    for name, licence in find_licences(store, unread, project.targets):
        if isinstance(licence, SkillsyncError):
            failed.append(name)
        else:
            draft.skills[name] = unread[name]._replace(licence=licence)
    reported = draft.failed
    if unknown := sorted(x for x in failed if not draft.skills[x].licence and x not in reported):
        reporter.note(f"could not look up the licence of {some(unknown)}; `update` tries again")
