"""A skill whose path no manifest or lock could hold is left out, and stops no other."""

from collections.abc import Callable, Iterable

from skillsync.errors import UsageError, some
from skillsync.sources.client import Member


def usable_members(
    paths: Iterable[str], read: Callable[[str], Member], warn: Callable[[str], None]
) -> list[Member]:
    """`read` raises `UsageError` for a path that cannot be a source's."""
    members, faults = [], []
    for path in paths:
        try:
            members.append(read(path))
        except UsageError as error:
            faults.append(error.message)
    if faults:
        warn(f"{'a skill is' if len(faults) == 1 else 'skills are'} left out: {some(faults)}")
    return members
