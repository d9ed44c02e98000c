"""Tags that name versions, and ranges over them. The grammar of a range is npm's."""

import re
from collections.abc import Iterable
from functools import cmp_to_key, lru_cache
from typing import NamedTuple

import nodesemver

from skillsync.errors import UsageError
from skillsync.sources.source import RANGE

_TAG = re.compile(r"(?:(?P<name>.+)(?:@v?|--v)|v?)(?P<number>\d+\.\d+\.\d+[\w.+-]*)", re.ASCII)
_LONGEST = 256  # npm's limit for a version; the library's patterns are slow on long text


class Release(NamedTuple):
    tag: str
    name: str  # of what it releases, or empty for the whole repository
    number: str

    def satisfies(self, range: str) -> bool:
        """A pre-release does only if the range names one of the same version."""
        return bool(nodesemver.satisfies(self.number, range))

    def is_after(self, other: "Release") -> bool:
        return bool(nodesemver.gt(self.number, other.number, False))


@lru_cache(maxsize=256)  # many skills share a range
def range_request(range: str) -> str:
    """The `requested` that stands for a range."""
    is_plain = range.isascii() and range.isprintable() and 0 < len(range.strip()) <= _LONGEST
    if not (is_plain and nodesemver.valid_range(range.strip(), False)):
        raise UsageError(
            f"`{range}` is not a range of versions",
            hint='write one such as "^1.2", "~1.2.3" or ">=1 <3"; for a branch or tag, give a ref',
        )
    return RANGE + range.strip()


@lru_cache(maxsize=256)
def is_in_range(tag: str, range: str) -> bool:
    release = parse_release(tag)
    return release is not None and release.satisfies(range)


def parse_release(tag: str) -> Release | None:
    """`v1.2.3`, `1.2.3`, `NAME@1.2.3` or `NAME--v1.2.3`."""
    match = _TAG.fullmatch(tag) if len(tag) <= _LONGEST else None
    if match and nodesemver.parse(match["number"], False):
        return Release(tag, match["name"] or "", match["number"])
    return None


class Releases:
    """A repository's releases. A skill goes by those of its name and those of the whole."""

    def __init__(self, tags: Iterable[str]) -> None:
        self._by_name: dict[str, list[Release]] = {}
        self._chosen: dict[tuple[tuple[str, ...], str], list[Release]] = {}
        for release in filter(None, map(parse_release, sorted(tags))):
            self._by_name.setdefault(release.name, []).append(release)

    def first_named(self) -> Release | None:
        return next((found[0] for name, found in self._by_name.items() if name), None)

    def within(self, range: str, names: Iterable[str]) -> list[Release]:
        """Highest first. Of two with one number, the named one comes first."""
        known = tuple(name for name in (*sorted(set(names) - {""}), "") if name in self._by_name)
        if (known, range) not in self._chosen:
            found = [x for name in known for x in self._by_name[name] if x.satisfies(range)]
            found.sort(key=cmp_to_key(_compare), reverse=True)
            self._chosen[known, range] = found
        return self._chosen[known, range]


def _compare(first: Release, second: Release) -> int:
    return int(nodesemver.compare(first.number, second.number, False))
