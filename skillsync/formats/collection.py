"""A collection: every skill of some place, less those that its patterns leave out."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Mapping, Set
from functools import lru_cache
from typing import Any, NamedTuple

from skillsync.errors import UsageError
from skillsync.formats import toml_text
from skillsync.formats.entry import Entry
from skillsync.sources.source import Pin, Source, Version, Want, clean_path

_LONGEST_PATTERN = 2000  # the time to read one grows with the square of its brackets


class Patterns(NamedTuple):
    """Globs on a skill's name or path. With no `include`, every skill is included."""

    include: frozenset[str] = frozenset()
    exclude: frozenset[str] = frozenset()

    def admit(self, *names: str) -> bool:
        """`names` are all that one skill is known by."""
        if self.include and not _matches_any(self.include, names):
            return False
        return not (self.exclude and _matches_any(self.exclude, names))

    def are_within(self, other: "Patterns") -> bool:
        """Whether these plainly admit nothing that the others do not."""
        includes_no_more = not other.include or (self.include and self.include <= other.include)
        return bool(includes_no_more) and self.exclude >= other.exclude


class Collection(NamedTuple):
    """As the manifest declares it, or with its pin, as the lock records it."""

    source: Source
    requested: str = ""
    plugin: str = ""
    patterns: Patterns = Patterns()
    revision: str = ""
    tag: str = ""
    lock: str = ""  # the path of another project's, whose pins the members have

    @property
    def is_listed(self) -> bool:
        """Whether a file lists its members, which can then be anywhere."""
        return bool(self.plugin or self.lock)

    @property
    def want(self) -> Want:
        return Want(self.source, self.requested)

    @property
    def version(self) -> Version:
        return Version(self.revision, tag=self.tag)

    @property
    def pin(self) -> Pin:
        return Pin(self.source, self.requested, self.version, is_locked=True)

    def at(self, version: Version) -> "Collection":
        return self._replace(revision=version.revision, tag=version.tag)

    def follows_the_same(self, locked: "Collection") -> bool:
        """Whether a lock's collection has this one's place and request, whatever the patterns."""
        is_same_list = (self.plugin, self.lock) == (locked.plugin, locked.lock)
        is_same_request = self.requested == locked.requested
        return is_same_list and is_same_request and self.source.matches(locked.source)

    def matches(self, locked: "Collection") -> bool:
        return self.follows_the_same(locked) and self.patterns == locked.patterns

    def names_of(self, name: str, source: Source) -> tuple[str, ...]:
        """What a pattern can match: the name, and the path from here or from the source's top."""
        return name, self.source.path_to(source) or source.label, source.label

    def matches_member(self, entry: Entry) -> bool:
        """Whether a member is pinned for this request. One from elsewhere has its own."""
        if not self.source.has_history or (self.is_listed and entry.listed_at):
            return True
        return entry.requested == self.requested and not entry.listed_at

    def covers(self, name: str, source: Source) -> bool:
        """Whether it admits a skill that lies within it."""
        return self.source.path_to(source) is not None and self.admits(name, source)

    def admits(self, name: str, source: Source) -> bool:
        """Whether this skill can be a member, as far as that shows without asking anyone."""
        # A file can list skills of another repository, but nowhere else on this machine.
        is_elsewhere = self.source.path_to(source) is None
        if is_elsewhere and not (self.is_listed and self.source.may_refer_to(source)):
            return False
        return self.patterns == Patterns() or self.patterns.admit(*self.names_of(name, source))


def read_lock_path(written: str) -> str:
    path = clean_path(written)
    if path.startswith(("/", "../")) or path in (".", "..") or ":" in path:
        raise UsageError(f"`lock` is `{written}`", hint="give a file's path within the source")
    return path


def read_patterns(fields: Mapping[str, Any]) -> Patterns:
    lists = (toml_text.strings(fields.get(key, []), f"`{key}`") for key in Patterns._fields)
    return Patterns(*map(frozenset, lists))


def find_unmatched(patterns: Set[str], names: Set[str]) -> list[str]:
    return sorted(x for x in patterns - names if not _matches_any(frozenset([x]), names))


def literal_pattern(name: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", name)


def _matches_any(patterns: frozenset[str], names: Iterable[str]) -> bool:
    return any(map(_matcher(patterns), names))


@lru_cache(maxsize=64)
def _matcher(patterns: frozenset[str]) -> Callable[[str], bool]:
    """A pattern with a slash can also name a folder, and then matches everything below it."""
    literals, globs = set(), []
    for written in patterns:
        if len(written) > _LONGEST_PATTERN:
            message = f"`{written[:30]}...` is longer than {_LONGEST_PATTERN:,} characters"
            raise UsageError(f"the pattern {message}")
        pattern = written.replace("\\", "/")
        bare = pattern.removeprefix("./").removesuffix("/SKILL.md").strip("/")
        if "/" in pattern:
            globs.append(f"{bare}/*")
        if re.search(r"[*?[]", bare):
            globs.append(bare)
        else:
            literals.add(bare)
    if not globs:
        return literals.__contains__
    # Since Python 3.11, `translate` never backtracks past a star.
    regex = re.compile("|".join(map(fnmatch.translate, globs)))
    return lambda name: name in literals or regex.match(name) is not None
