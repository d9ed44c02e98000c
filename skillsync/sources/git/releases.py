"""Tags that name versions, and version ranges over them, in npm's syntax.

nodesemver is slow to load, so other modules import this one only when they meet a range or tag.
"""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cmp_to_key, lru_cache
from typing import NamedTuple

import nodesemver

from skillsync.errors import NotFoundError, UsageError, short_list
from skillsync.sources.source import RANGE_PREFIX, Pin, Source, Version

_TAG = re.compile(r"(?:(?P<name>.+)(?:@v?|--v)|v?)(?P<number>\d+\.\d+\.\d+[\w.+-]*)", re.ASCII)
_MAX_LENGTH = 256  # npm's limit for a version; nodesemver's patterns are slow on long text

_STABLE = "*"  # the range of every version but the pre-releases


class Release(NamedTuple):
    """A tag that names a version."""

    tag: str
    name: str  # of the skill that it releases, or empty for the whole repository
    number: str

    def satisfies(self, range: str) -> bool:
        """Whether it is in the range. A pre-release is only if the range has one of its version."""
        return bool(nodesemver.satisfies(self.number, range))

    def is_after(self, other: "Release") -> bool:
        return bool(nodesemver.gt(self.number, other.number, False))


class Releases:
    """A repository's releases. A skill has those with its name, and those with no name."""

    def __init__(self, tags: Iterable[str]) -> None:
        self._by_name: dict[str, list[Release]] = {}
        self._matches: dict[tuple[tuple[str, ...], str], list[Release]] = {}
        for release in filter(None, map(parse_release, sorted(tags))):
            self._by_name.setdefault(release.name, []).append(release)

    def first_named(self) -> Release | None:
        """Return any one release that is of a skill and not of the whole repository."""
        for name, releases in self._by_name.items():
            if name:
                return releases[0]
        return None

    def within(self, range: str, names: Iterable[str]) -> list[Release]:
        """Return the releases in a range, highest first, for a skill that has any of `names`.

        Of two with the same number, the skill's own comes before the whole repository's.
        """
        own_names = sorted(name for name in set(names) if name)
        known = tuple(name for name in (*own_names, "") if name in self._by_name)
        if (known, range) not in self._matches:
            matches = []
            for name in known:
                matches += [release for release in self._by_name[name] if release.satisfies(range)]
            matches.sort(key=cmp_to_key(_compare), reverse=True)
            self._matches[known, range] = matches
        return self._matches[known, range]


class Ranges:
    """Answers requests for a version range from one repository's tags."""

    def __init__(self, url: str, commits_by_tag: Mapping[str, str]) -> None:
        self._url = url
        self._commits = commits_by_tag
        self._releases = Releases(commits_by_tag)

    def versions(self, name: str, source: Source, range: str) -> list[Version]:
        """Return a skill's versions in the range, highest first. Raise if there are none."""
        names = _tag_names(name, source)
        if releases := self._releases.within(range, names):
            return [self._version(release.tag) for release in releases]
        if stable := self._releases.within(_STABLE, names):
            hint = f"its releases are {short_list([release.tag for release in stable])}"
        elif other := self._releases.first_named():
            hint = f"a tag such as {other.tag} counts only for a key or folder `{other.name}`"
        else:
            hint = "a range needs tags such as v1.2.3 or NAME@1.2.3; without them, give a ref"
        raise NotFoundError(f"{self._url} has no tag in the range {range}", hint=hint)

    def later_release(self, name: str, pin: Pin, range: str | None) -> str:
        """Return the newest stable tag if it is after the pin and outside the pin's `range`.

        Returns "" if there is none, or if no tag says which version the pin is at.
        """
        pinned = parse_release(pin.version.tag or pin.requested.removeprefix("refs/tags/"))
        names = _tag_names(name, pin.source)
        if pinned:
            names.append(pinned.name)
        stable = self._releases.within(_STABLE, names)
        pinned = pinned or self._release_at(pin.version.revision, stable)
        if not (stable and pinned and stable[0].is_after(pinned)):
            return ""
        return "" if range and stable[0].satisfies(range) else stable[0].tag

    def _version(self, tag: str) -> Version:
        return Version(self._commits[tag], is_content_addressed=True, tag=tag)

    def _release_at(self, commit: str, releases: list[Release]) -> Release | None:
        for release in releases:
            if self._commits[release.tag] == commit:
                return release
        return None


@lru_cache(maxsize=256)  # many skills share a range
def range_request(range: str) -> str:
    """Check a version range, and return the `requested` value for it."""
    is_plain = range.isascii() and range.isprintable() and 0 < len(range.strip()) <= _MAX_LENGTH
    if not (is_plain and nodesemver.valid_range(range.strip(), False)):
        raise UsageError(
            f"`{range}` is not a range of versions",
            hint='write one such as "^1.2", "~1.2.3" or ">=1 <3"; for a branch or tag, give a ref',
        )
    return RANGE_PREFIX + range.strip()


@lru_cache(maxsize=256)
def is_in_range(tag: str, range: str) -> bool:
    release = parse_release(tag)
    return release is not None and release.satisfies(range)


def parse_release(tag: str) -> Release | None:
    """Parse a tag of the form `v1.2.3`, `1.2.3`, `NAME@1.2.3` or `NAME--v1.2.3`."""
    match = _TAG.fullmatch(tag) if len(tag) <= _MAX_LENGTH else None
    if match and nodesemver.parse(match["number"], False):
        return Release(tag, match["name"] or "", match["number"])
    return None


def _compare(first: Release, second: Release) -> int:
    return int(nodesemver.compare(first.number, second.number, False))


def _tag_names(name: str, source: Source) -> list[str]:
    """Return what a tag may call a skill: its key, and the last part of its path or repository."""
    return [name, posixpath.basename(source.label).removesuffix(".git")]
