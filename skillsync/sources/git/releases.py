"""Tags that name versions, and version ranges over them, in npm's syntax.

A tag with no name releases the whole repository. A monorepo's tags have a name:

    pdf-v1.2.3                      release-please
    pdf@1.2.3, @acme/pdf@1.2.3      changesets, Nx
    skills/pdf/v1.2.3               Go modules
    pdf--v1.2.3                     Claude Code

nodesemver is slow to load, so other modules import this one only when they meet a range or tag.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cache, cmp_to_key, lru_cache
from typing import NamedTuple

import nodesemver

from skillsync.errors import NotFoundError, UsageError, short_list
from skillsync.escape import command_line
from skillsync.reporter import Reporter
from skillsync.sources.source import RANGE_PREFIX, Pin, Source, Version

# The name is as short as it can be, since a pre-release may hold a version too: `1.0.0-2.0.0`.
_TAG = re.compile(r"(?:(?P<name>.+?)(?:--|[-@/_]))??v?(?P<number>\d+\.\d+\.\d+[\w.+-]*)", re.ASCII)
# What people read as a version, such as `v0.5`, `V2` or `release-1.2.3`.
_LOOSE_TAG = re.compile(
    r"(?:(?P<name>.+?)(?:--|[-@/_]))??(?:[vV]\.?|(?=\d+\.))(?P<number>\d+(?:\.\d+)*)", re.ASCII
)
_WORDS_FOR_A_RELEASE = ("", "rel", "release", "releases", "stable", "ver", "version")
_MAX_LENGTH = 256  # npm's limit for a version; nodesemver's patterns are slow on long text

_FORMS = "v1.2.3 or NAME-v1.2.3"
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


class _LooseTag(NamedTuple):
    """A tag that looks like a version, whether or not it counts as one."""

    numbers: tuple[int, ...]  # at least three
    tag: str
    name: str

    def as_release(self) -> Release:
        return Release(self.tag, self.name, ".".join(map(str, self.numbers[:3])))


class Releases:
    """A repository's releases. A skill has those with its name, and those with no name."""

    def __init__(self, tags: Iterable[str]) -> None:
        self._by_name: dict[str, list[Release]] = {}
        self._matches: dict[tuple[tuple[str, ...], str], list[Release]] = {}
        for release in filter(None, map(parse_release, sorted(tags))):
            self._by_name.setdefault(release.name, []).append(release)

    @property
    def names(self) -> Collection[str]:
        return self._by_name.keys()

    def newest_tag_of(self, name: str) -> str:
        return max(self._by_name[name], key=cmp_to_key(_compare)).tag

    def best_of_each_name(self, range: str) -> list[Release]:
        """Return the highest release in the range of each skill or package that has one."""
        best = []
        for name in filter(None, self._by_name):
            matches = [release for release in self._by_name[name] if release.satisfies(range)]
            best += sorted(matches, key=cmp_to_key(_compare))[-1:]
        return best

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

    def __init__(
        self,
        url: str,
        commits_by_tag: Mapping[str, str],
        skill_folders: Callable[[str], Collection[str]],
        reporter: Reporter,
    ) -> None:
        """`skill_folders` returns the path of each skill in a commit."""
        self._url = url
        self._commits = commits_by_tag
        self._releases = Releases(commits_by_tag)
        self._skill_folders = cache(skill_folders)
        self._of_other_names = cache(self._releases.best_of_each_name)
        self._warn = cache(reporter.warn)  # many skills share a tag
        self._scoped: dict[str, list[str]] = {}  # such as `@acme/pdf`, by `pdf`
        for name in self._releases.names:
            if re.fullmatch("@[^/]+/[^/]+", name):
                self._scoped.setdefault(posixpath.basename(name), []).append(name)
        self._loose: dict[str, list[_LooseTag]] = {}  # by name
        for loose in filter(None, map(_parse_loosely, commits_by_tag)):
            self._loose.setdefault(loose.name, []).append(loose)

    def versions(self, name: str, source: Source, range: str) -> list[Version]:
        """Return a skill's versions in the range, highest first. Raise if there are none."""
        names = self._tag_names(name, source)
        if releases := self._releases.within(range, names):
            self._mention_uncounted(name, source, names, releases[0].tag, range)
            return [self._version(release.tag) for release in releases]
        hints = []
        if stable := self._releases.within(_STABLE, names):
            hints.append(f"its releases are {short_list([release.tag for release in stable])}")
        others = self._of_other_names(range) or ([] if stable else self._of_other_names(_STABLE))
        for other in others[:3]:
            hints.append(f"{other.tag} counts only for a plugin, key or folder `{other.name}`")
        if uncounted := self._uncounted(name, source, names):
            hints.append(_why_uncounted(uncounted[0].tag))
        hint = "; ".join(hints) or f"a range needs tags such as {_FORMS}; without them, give a ref"
        raise NotFoundError(f"{self._url} has no tag in the range {range}", hint=hint)

    def later_release(self, name: str, pin: Pin, range: str | None) -> str:
        """Return the newest stable tag if it is after the pin and outside the pin's `range`.

        Returns "" if there is none, or if no tag says which version the pin is at.
        """
        tag = pin.version.tag or pin.requested.removeprefix("refs/tags/")
        pinned = parse_release(tag)
        names = [pinned.name] if pinned and pinned.name else self._tag_names(name, pin.source)
        stable = self._releases.within(_STABLE, names)
        pinned = pinned or self._release_at(pin.version.revision, stable)
        if pinned is None and (loose := _parse_loosely(tag)):
            pinned = loose.as_release()
        if pinned and not range:  # for a range, `versions` gives this warning
            self._mention_uncounted(name, pin.source, names, pinned.tag)
        if not (stable and pinned and stable[0].is_after(pinned)):
            return ""
        return "" if range and stable[0].satisfies(range) else stable[0].tag

    def _tag_names(self, key: str, source: Source) -> list[str]:
        """Return what the tags call a skill: the closest of its names that any tag has.

        The user chose the key, and a repository can be called after one of its skills. So those
        two do not count if they are the name of another skill.
        """
        path = source.path_in_container
        for name, is_a_folder in _possible_names(key, source):
            found = self._spellings(name)
            if found and (is_a_folder or not self._is_another_skill(found[0], path)):
                return found
        return []

    def _spellings(self, name: str) -> list[str]:
        """Return the name, and the same in an npm scope. Of several scopes, only the owner's."""
        scoped = self._scoped.get(name, [])
        if len(scoped) > 1:
            owner = re.split("[/:]", self._url)[-2]
            scoped = [each for each in scoped if each == f"@{owner.lower()}/{name}"]
        return [each for each in (name, *scoped) if each and each in self._releases.names]

    def _is_another_skill(self, name: str, path: str) -> bool:
        if path == ".":
            return False
        for folder in self._skill_folders(self._commits[self._releases.newest_tag_of(name)]):
            is_related = f"{folder}/".startswith(f"{path}/")
            if posixpath.basename(folder) == posixpath.basename(name) and not is_related:
                return True
        return False

    def _mention_uncounted(
        self, key: str, source: Source, names: list[str], tag: str, range: str = ""
    ) -> None:
        """Warn of a tag that looks later than the one in use: in the range, or past all others."""
        newest = self._releases.within(_STABLE, names)[:1]
        for loose in self._uncounted(key, source, names):
            if not _looks_later(loose, tag):
                continue
            is_latest = all(_looks_later(loose, release.tag) for release in newest)
            if is_latest or (range and loose.as_release().satisfies(range)):
                self._warn(f"{self._url}: {_why_uncounted(loose.tag)}")
                return

    def _uncounted(self, key: str, source: Source, names: list[str]) -> list[_LooseTag]:
        """Return the skill's tags that look like versions and are not releases, highest first.

        A tag at the commit of a release, such as a moving `v1`, is left out.
        """
        released = {self._commits[each.tag] for each in self._releases.within(_STABLE, names)}
        own_names = [name for name, is_a_folder in _possible_names(key, source) if is_a_folder]
        found = []
        for name in {*names, *own_names, *_WORDS_FOR_A_RELEASE}:
            for loose in self._loose.get(name, ()):
                if self._commits[loose.tag] not in released:
                    found.append(loose)
        return sorted(found, reverse=True)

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
    """Parse a tag that ends in a whole semantic version, with or without a `v`."""
    match = _TAG.fullmatch(tag) if len(tag) <= _MAX_LENGTH else None
    if match and nodesemver.parse(match["number"], False):
        return Release(tag, match["name"] or "", match["number"])
    return None


def _compare(first: Release, second: Release) -> int:
    return int(nodesemver.compare(first.number, second.number, False))


def _possible_names(key: str, source: Source) -> Iterator[tuple[str, bool]]:
    """Yield what a tag may call a skill, closest first, and whether that is a folder's name.

    A folder above the skill may be a plugin or a package, which is released as a whole.
    """
    path = source.path_in_container
    if path != ".":
        yield path, True
        yield posixpath.basename(path), True
    yield key, False
    while path := posixpath.dirname(path):
        yield path, True
        yield posixpath.basename(path), True
    *_, owner, repository = re.split("[/:]", source.origin.removesuffix(".git"))
    # The last two tell the skills' tags from those of a program in the repository, such as `cli`.
    for name in (repository, f"{owner}-{repository}", "skill", "skills"):
        yield name, False


def _parse_loosely(tag: str) -> _LooseTag | None:
    match = _LOOSE_TAG.fullmatch(tag) if len(tag) <= _MAX_LENGTH else None
    if match is None:
        return None
    numbers = [int(number) for number in match["number"].split(".")]
    numbers += [0] * (3 - len(numbers))
    return _LooseTag(tuple(numbers), tag, match["name"] or "")


def _looks_later(loose: _LooseTag, tag: str) -> bool:
    """A year is not compared with a major version."""
    release = parse_release(tag)
    other = _parse_loosely(re.split("[-+]", release.number)[0] if release else tag)
    if other is None or (loose.numbers[0] > 1900) != (other.numbers[0] > 1900):
        return False
    return loose.numbers > other.numbers


def _why_uncounted(tag: str) -> str:
    ref = command_line("--ref", tag)
    return f"the tag {tag} is passed over, as it is not of the form {_FORMS}; `{ref}` takes it"
