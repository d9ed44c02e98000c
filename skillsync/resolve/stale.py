"""Compares the lock with the manifest. Nothing here writes or goes online."""

from skillsync.errors import CheckError, NotFoundError, SkillsyncError, some
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.reporter import Reporter
from skillsync.resolve.requirements import expand
from skillsync.workspace.project import Project


def stale_entries(project: Project, reporter: Reporter) -> dict[str, str]:
    """Why the lock is behind the manifest, by skill."""
    requirements = expand(project.manifest, project.targets)
    stale = {}
    for name in sorted(requirements.keys() | project.lock.keys()):
        entry = project.lock.get(name)
        if name not in requirements:
            stale[name] = "is locked but no longer declared"
        elif entry is None:
            stale[name] = "is declared but not locked"
        elif not entry.matches(requirements[name].want):
            stale[name] = "is locked for another source or revision"
        elif change := _local_change(project, name, entry, reporter):
            stale[name] = f"has changed in {entry.source.local_path}: {change}"
    return stale


def require_fresh(project: Project, reporter: Reporter) -> None:
    hint = "run `skillsync lock` and commit the result"
    if not project.has_lock:
        raise CheckError(f"there is no {LOCK_FILE}", hint=hint)
    if stale := stale_entries(project, reporter):
        details = [f"{name} {why}" for name, why in stale.items()]
        raise CheckError(f"{LOCK_FILE} does not match {MANIFEST_FILE}", details=details, hint=hint)


def _local_change(project: Project, name: str, entry: Entry, reporter: Reporter) -> str:
    try:
        listing = entry.source.list_local(project.root, entry.upstream)
    except NotFoundError as error:
        reporter.warn(f"{name}: {error.message}; going by the lock")
        return ""
    except SkillsyncError as error:
        return error.message
    if listing is None:
        return ""
    return some([difference.path for difference in entry.upstream.differences(listing)])
