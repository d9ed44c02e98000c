"""Optional dependencies, which are imported only when they are asked for."""

from collections.abc import Iterator
from contextlib import contextmanager

from skillsync.errors import UsageError


@contextmanager
def needing_adk() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UsageError(
            f"google-adk cannot be imported: {error}", hint="install skillsync's `adk` extra"
        ) from None
