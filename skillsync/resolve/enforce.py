"""Holds a lock to the policies, with the licences that it does not record looked up."""

from collections.abc import Collection, Iterator

from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LockFile
from skillsync.policy.breaches import find_breaches, find_young_pins, lacking_a_licence
from skillsync.policy.refusals import too_young
from skillsync.resolve.draft import Draft
from skillsync.store.licensing import find_licences
from skillsync.store.store import Store
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target


def find_refused(store: Store, lock: LockFile, targets: Collection[Target]) -> list[SkillsyncError]:
    lacking = lacking_a_licence(store.policies, lock.skills)
    return list(find_breaches(store.policies, lock, dict(find_licences(store, lacking, targets))))


def enforce(draft: Draft, project: Project, store: Store) -> None:
    """A skill that is refused goes back to its old entry, if it has one."""
    failed = draft.failed
    lock = LockFile(draft.skills, draft.collections)
    breaches = [
        *find_refused(store, lock, project.targets),
        *_new_and_young(store, draft, project.lock),
    ]
    for error in breaches:
        [name] = error.skills
        if name in failed:
            continue
        failed.add(name)
        if name in draft.skills:
            draft.fail(name, error, project.lock)
        else:
            draft.errors.append(error)


def _new_and_young(store: Store, draft: Draft, old: Lock) -> Iterator[SkillsyncError]:
    """A version is chosen by its source, and only now is the skill's name certain."""
    if store.policies.ignores_age:
        return
    for name, policy in find_young_pins(store.policies, draft.skills):
        entry, was = draft.skills[name], old.get(name)
        if not (was and was.upstream == entry.upstream):
            yield too_young(policy, entry.published).about(name)
