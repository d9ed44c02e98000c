"""Compares the manifest, the lock and the disk. Nothing here writes or goes online."""

from skillsync.content.installed import as_comparable
from skillsync.errors import CheckError, NotFoundError, SkillsyncError, some
from skillsync.formats.lockfile import LOCK_FILE, Entry
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.reporter import Reporter
from skillsync.sources.spec import PathSource
from skillsync.workspace.project import Project


def stale_entries(project: Project, reporter: Reporter) -> dict[str, str]:
    """Why the lock is behind the manifest, by skill."""
    stale = {}
    for name in sorted(project.manifest.skills.keys() | project.lock.keys()):
        want, entry = project.manifest.skills.get(name), project.lock.get(name)
        if want is None:
            stale[name] = "is locked but no longer declared"
        elif entry is None:
            stale[name] = "is declared but not locked"
        elif not entry.answers(want):
            stale[name] = "is locked for another source or revision"
        elif isinstance(want.source, PathSource):
            try:
                if paths := _changed_files(project, want.source, entry):
                    stale[name] = f"has changed in {want.source.path}: {some(paths)}"
            except NotFoundError as error:
                reporter.warn(f"{name}: {error.message}; going by the lock")
            except SkillsyncError as error:
                stale[name] = f"has changed in {want.source.path}: {error.message}"
    return stale


def require_fresh(project: Project, reporter: Reporter) -> None:
    hint = "run `skillsync lock` and commit the result"
    if not project.has_lock:
        raise CheckError(f"there is no {LOCK_FILE}", hint=hint)
    if stale := stale_entries(project, reporter):
        details = [f"{name} {why}" for name, why in stale.items()]
        raise CheckError(f"{LOCK_FILE} does not match {MANIFEST_FILE}", details=details, hint=hint)


def _changed_files(project: Project, source: PathSource, entry: Entry) -> list[str]:
    from skillsync.sources.path.files import read_local

    listing, place = read_local(project.root, source).listing(), project.root / source.path
    if place.is_dir():
        listing = as_comparable(listing, entry.listing, place)
    return [path for _, path in entry.listing.differences(listing)]
