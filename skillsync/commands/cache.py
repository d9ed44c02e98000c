"""`cache clean` and `cache fill`."""

from skillsync.commands.session import open_session
from skillsync.errors import CheckError, SkillsyncError, some
from skillsync.reporter import Reporter
from skillsync.resolve.stale import require_fresh
from skillsync.settings import Settings
from skillsync.store.cache import Cache
from skillsync.store.licensing import find_terms
from skillsync.workspace.project import load_project
from skillsync.workspace.workspace import Workspace


def clean_cache(settings: Settings, reporter: Reporter) -> int:
    """Returns the number of skills that were deleted."""
    cache = Cache(settings.cache_folder, reporter)
    deleted = cache.clean()
    if cache.replaced.exists():
        reporter.note(f"the edits that --force replaced are still in {cache.replaced}")
    return deleted


def fill_cache(workspace: Workspace, settings: Settings, reporter: Reporter) -> int:
    """From the installed copies that match the lock, and from the sources for the rest."""
    project = load_project(workspace)
    require_fresh(project, reporter)
    with open_session(workspace, settings, reporter, writes=False) as session:
        cache = session.store.cache
        for _, tree in session.store.require(project.lock, project.targets):
            cache.put(tree)
        terms = find_terms(session.store, project.lock, project.targets)
        if unread := sorted(name for name, found in terms if isinstance(found, SkillsyncError)):
            reporter.note(f"could not fetch the licence files of {some(unread)}, for `export`")
    if not cache.is_writable:
        hint = "set SKILLSYNC_CACHE_DIR to a writable folder"
        raise CheckError(f"cannot fill the cache {cache.folder}", hint=hint)
    return len(project.lock)
