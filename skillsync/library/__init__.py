"""The library: what an agent needs to find, choose and load skills.

It never prints. Its messages go to the `skillsync` logger. google-adk is optional, and is imported
only when a feature needs it.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from skillsync.errors import UsageError


@contextmanager
def needing_adk() -> Iterator[None]:
    """Wrap an import of google-adk, so that its absence raises an error with a remedy."""
    try:
        yield
    except ImportError as error:
        raise UsageError(
            f"google-adk cannot be imported: {error}", hint="install skillsync's `adk` extra"
        ) from None
