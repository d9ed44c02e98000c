"""Holds a lock to the policies, with the licences that it does not record looked up."""

from collections.abc import Collection, Iterator

from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Lock
from skillsync.formats.lockfile import LockFile
from skillsync.policy.policies import (
    failed_scan,
    find_breaches,
    find_young_pins,
    lacking_a_licence,
    too_young,
)
from skillsync.resolve.draft import Draft
from skillsync.sources.registry.scans import Scan
from skillsync.store.store import Store, find_licences, find_scans
from skillsync.workspace.project import Project
from skillsync.workspace.targets import Target


def find_refused(store: Store, lock: LockFile, targets: Collection[Target]) -> list[SkillsyncError]:
    lacking = lacking_a_licence(store.policies, lock.skills)
    return list(find_breaches(store.policies, lock, dict(find_licences(store, lacking, targets))))


def find_failed_scans(store: Store, new: Lock, old: Lock) -> Iterator[SkillsyncError]:
    """Among the pins that bring other content than the old lock has."""
    arriving = {
        name: entry
        for name, entry in new.items()
        if name not in old or old[name].upstream != entry.upstream
    }
    for name, scan in find_scans(store.sources, arriving):
        policy = store.policies.binding_scan(name, new[name])
        if policy and isinstance(scan, SkillsyncError):
            yield scan.about(name)
        elif policy and isinstance(scan, Scan) and scan.objection:
            yield failed_scan(policy, scan, name, new[name]).about(name)


def enforce(draft: Draft, project: Project, store: Store) -> None:
    """A skill that is refused goes back to its old entry, if it has one."""
    failed = draft.failed
    lock = LockFile(draft.skills, draft.collections)
    breaches = [
        *find_refused(store, lock, project.targets),
        *_new_and_young(store, draft, project.lock),
        *find_failed_scans(store, draft.skills, project.lock),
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
    # `patch --rebase` would take the version that a patch conflicts with.
    awaited = {name: unmerged.onto for name, unmerged in draft.unmerged.items()}
    for error in find_failed_scans(store, awaited, project.lock):
        del draft.unmerged[error.skills[0]]
        draft.errors.append(error)


def _new_and_young(store: Store, draft: Draft, old: Lock) -> Iterator[SkillsyncError]:
    """A version is chosen by its source, and only now is the skill's name certain."""
    if store.policies.ignores_age:
        return
    for name, policy in find_young_pins(store.policies, draft.skills):
        entry, was = draft.skills[name], old.get(name)
        if not (was and was.upstream == entry.upstream):
            yield too_young(policy, entry.published).about(name)
