"""`cache clean`."""

from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.store.cache import Cache


def clean_cache(settings: Settings, reporter: Reporter) -> int:
    """Returns the number of skills that were deleted."""
    cache = Cache(settings.cache_folder, reporter)
    deleted = cache.clean()
    if cache.replaced.exists():
        reporter.note(f"the edits that --force replaced are still in {cache.replaced}")
    return deleted
