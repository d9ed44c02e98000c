"""What `install` and `update` still do when they fail: they take denied skills out."""

from collections.abc import Mapping
from typing import NoReturn

from skillsync.commands.changeset import lock_rewrite, mention_other_removals, with_denied_copies
from skillsync.commands.session import Session
from skillsync.errors import SkillsyncError, raise_together
from skillsync.formats.collection import Collection
from skillsync.formats.lockfile import NEWEST_VERSION
from skillsync.install.installer import Installer
from skillsync.resolve.folder_changes import find_folder_changes
from skillsync.workspace.project import Project


def fail_without_denied(
    error: SkillsyncError,
    session: Session,
    project: Project,
    seen: Mapping[str, Collection],
    *,
    dry_run: bool,
    is_locked: bool = False,
) -> NoReturn:
    """Remove the denied copies, and raise the error with those of the denied skills.

    `seen` has the collections as the run has read them. If their new rules take a copy out, the
    lock gets those rules, or the next `install` would put it back.
    """
    lock = project.lock_file._replace(collections=_with_new_rules(session, project, seen))
    steps = with_denied_copies(session, project, lock, [])
    if steps:
        mention_other_removals(project, lock, steps, session.reporter, dry_run=dry_run)
    if steps and not dry_run:
        rewrites = []
        if lock != project.lock_file and not is_locked:
            rewrites = lock_rewrite(project, lock._replace(version=NEWEST_VERSION))
        Installer(session.store, project.targets, session.reporter).apply(steps, (), after=rewrites)
    if denied := session.policy.following(lock.collections).find_denied(lock.skills):
        raise_together([error, *error.others, *denied.values()])
    raise error


def _with_new_rules(
    session: Session, project: Project, seen: Mapping[str, Collection]
) -> dict[str, Collection]:
    """A followed folder's rules are at hand even if the run failed before it read them."""
    records = dict(project.lock_file.collections)
    for name in records.keys() & seen.keys():
        records[name] = records[name].with_rules(seen[name].deny)
    changes = find_folder_changes(project, session.settings, session.store.clones, (), ())
    for name, change in changes.items():
        records[name] = records[name].with_rules(change.new_rules)
    return records
