"""A collection: the skills of some place that its patterns admit, and how members are named."""

import fnmatch
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from skillsync.content.paths import is_folder_name, to_nfc
from skillsync.errors import ContentError, UsageError, short_list
from skillsync.formats import toml_text
from skillsync.formats.approvals import Approval
from skillsync.formats.deny import DenyRule
from skillsync.formats.entry import Lock, LockEntry
from skillsync.formats.names import SKILL
from skillsync.sources.source import Pin, Request, Source, Version, clean_path

if TYPE_CHECKING:
    from skillsync.sources.client import Member

_TEST_DATA_FOLDERS = frozenset(
    {
        *("node_modules", "site-packages", ".venv", "venv", "__pypackages__"),
        *("test", "tests", "__tests__", "testdata", "test-data", "test_data"),
        *("fixtures", "__fixtures__", "test-fixtures", "test_fixtures"),
    }
)
_LONGEST_PATTERN = 2000  # the time to read one grows with the square of its brackets


class Patterns(NamedTuple):
    """Globs on a skill's name or path. With no `include`, every skill is included.

    `skill:NAME` matches that name alone, and no path.
    """

    include: frozenset[str] = frozenset()
    exclude: frozenset[str] = frozenset()

    def admit(self, *names: str) -> bool:
        """Whether they admit a skill. Give its name first, and then its paths."""
        if self.include and not _matches_any(self.include, names):
            return False
        return not (self.exclude and _matches_any(self.exclude, names))

    @property
    def included_paths(self) -> frozenset[str]:
        """The patterns of `include` that say where a skill is."""
        return frozenset(glob for glob in self.include if "/" in glob and not glob.startswith("*"))

    def name_exactly(self, *names: str) -> bool:
        """Whether `include` has this name or one of these paths, with no glob."""
        return SKILL + names[0] in self.include or not _bare(self.include).isdisjoint(names)

    def name_a_folder_of(self, *names: str) -> bool:
        """Whether a pattern of `include` that says where a skill is matches this one."""
        paths = self.included_paths
        return bool(paths) and _matches_any(paths, names)

    def are_within(self, other: "Patterns") -> bool:
        """Whether their texts show that these admit no skill that the others leave out."""
        includes_no_more = not other.include or (self.include and self.include <= other.include)
        return bool(includes_no_more) and self.exclude >= other.exclude


class Collection(NamedTuple):
    """A collection as the manifest declares it, or, with its pin, as the lock records it."""

    source: Source
    requested: str = ""
    plugin: str = ""
    patterns: Patterns = Patterns()
    revision: str = ""
    tag: str = ""
    lock: str = ""  # the path of another project's lock, if it follows one
    deny: tuple[DenyRule, ...] = ()  # that project's rules; only a lock has these
    approvals: tuple[Approval, ...] = ()  # its approvals of the members; likewise

    @property
    def is_listed(self) -> bool:
        """Whether a file lists its members, which can then be anywhere."""
        return bool(self.plugin or self.lock)

    @property
    def request(self) -> Request:
        return Request(self.source, self.requested)

    @property
    def version(self) -> Version:
        return Version(self.revision, tag=self.tag)

    @property
    def pin(self) -> Pin:
        return Pin(self.source, self.requested, self.version, is_locked=True)

    def with_version(self, version: Version) -> "Collection":
        return self._replace(revision=version.revision, tag=version.tag)

    def with_rules(self, rules: Iterable[DenyRule]) -> "Collection":
        """With these deny rules too. Taking a rule early is safe, and dropping one is not."""
        return self._replace(deny=tuple(dict.fromkeys((*self.deny, *rules))))

    def approvals_of(self, owner: str, lock: Lock) -> tuple[Approval, ...]:
        """The first approval of each member as that lock has it. `owner` is this collection."""
        found: dict[str, Approval] = {}
        for approval in self.approvals:
            entry = lock.get(approval.name)
            if (
                entry
                and entry.collection == owner
                and entry.listing.content_and_modes == approval.hash
            ):
                found.setdefault(approval.name, approval)
        return tuple(sorted(found.values()))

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

    def matches_member(self, entry: LockEntry) -> bool:
        """Whether a member is pinned for this request. One in another repository has its own."""
        if not self.source.has_history or (self.is_listed and entry.listed_at):
            return True
        return entry.requested == self.requested and not entry.listed_at

    def covers(self, name: str, source: Source) -> bool:
        """Whether a skill lies within the collection's source, and the patterns admit it."""
        return self.source.path_to(source) is not None and self.admits(name, source)

    def offers(self, source: Source) -> bool:
        """Test data is offered only if a plugin or a lock lists it, or a pattern names its path."""
        if self.is_listed or not is_test_data(self.source, source):
            return True
        return self.patterns.name_a_folder_of(*self.names_of("", source))

    def may_offer_below(self, path: str) -> bool:
        """False if only test data can be below a folder, and no pattern could name it."""
        return not _is_test_folder(path) or bool(self.patterns.included_paths)

    def excludes_path(self, source: Source) -> bool:
        """Whether a skill is excluded whatever its name."""
        paths = self.names_of("", source)[1:]
        return bool(self.patterns.exclude) and any(map(_matcher(self.patterns.exclude), paths))

    def admits(self, name: str, source: Source) -> bool:
        """Whether a skill can be a member, as far as that is known without the source."""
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
    """The patterns that match none of these names and paths."""
    unmatched = []
    for pattern in sorted(patterns):
        if pattern.removeprefix(SKILL) in names:
            continue
        if not any(map(_matcher(frozenset([pattern])), names)):
            unmatched.append(pattern)
    return unmatched


def literal_pattern(name: str) -> str:
    return re.sub(r"[*?[]", r"[\g<0>]", name)


def folder_name(own_name: str, source: Source) -> str:
    """The name in the front matter if it is a valid one, else the source's, else nothing."""
    from skillsync.content.frontmatter import is_spec_name  # YAML is slow to load

    if is_spec_name(own_name) and is_folder_name(own_name):
        return to_nfc(own_name)
    return to_nfc(source.default_name) if is_folder_name(source.default_name) else ""


def listed_name(member: "Member") -> str:
    """The folder that a listed skill would get. In a registry it is a guess, until it is read."""
    usual = folder_name(member.name or member.title, member.request.source)
    return member.folder or usual or member.path


def check_member_name(name: str, own_name: str, entry: LockEntry) -> None:
    """Refuse a member that is locked under another name than its own.

    It could otherwise pass a pattern that is meant for another skill. A patched member is exempt:
    its patch may change the name in the front matter.
    """
    if not entry.collection or entry.patch:
        return
    true_name = folder_name(own_name, entry.source)
    if name != true_name:
        raise ContentError(
            f"the collection {entry.collection} would call this skill `{true_name}`",
            hint="the lock was edited; `skillsync update` finds the collection's members",
            code="false-field",
        )


def are_copies(entries: Iterable[LockEntry]) -> bool:
    return len({entry.upstream for entry in entries}) == 1


def original_first(source: Source) -> tuple[bool, int, str]:
    """A sort key for equal copies of a skill: `skills/pdf` comes before `.claude/skills/pdf`."""
    path = source.label
    is_hidden = re.search(r"(^|/)\.[^./]", path) is not None
    return is_hidden, path.count("/"), path


def is_test_data(place: Source, skill: Source) -> bool:
    """Whether a skill below a place is in a folder of tests or of dependencies."""
    return _is_test_folder((place.path_to(skill) or ".").rpartition("/")[0])


def find_name_conflict(name: str, members: Sequence[LockEntry]) -> UsageError | None:
    """The error for several collections' members of one name, unless they are one skill.

    Equal copies are one skill. So are two pins for one request, made at different times.
    """
    if len({member.request for member in members}) == 1 or are_copies(members):
        return None
    owners = sorted(member.collection for member in members)
    details = []
    for member in members:
        details.append(f"{member.collection}  {member.source}  {member.short_revision}")
    return UsageError(
        f"the collections {short_list(owners)} offer different skills under this name",
        details=details,
        hint="add it to the `exclude` of all but one, or choose in skills.toml: "
        f"[skills] {toml_text.quote_key(name)} = {{ collection = {toml_text.quote(owners[0])} }}",
    )


def _is_test_folder(path: str) -> bool:
    folders = path.lower().split("/")
    for parent, folder in zip(["", *folders], folders, strict=False):
        is_a_category = parent == "skills" and folder in ("test", "tests")
        if folder in _TEST_DATA_FOLDERS and not is_a_category:
            return True
    return False


def _matches_any(patterns: frozenset[str], names: Sequence[str]) -> bool:
    return SKILL + names[0] in patterns or any(map(_matcher(patterns), names))


def _bare_pattern(written: str) -> str:
    return written.replace("\\", "/").removeprefix("./").removesuffix("/SKILL.md").strip("/")


@lru_cache(maxsize=64)
def _bare(patterns: frozenset[str]) -> frozenset[str]:
    return frozenset(map(_bare_pattern, patterns))


@lru_cache(maxsize=64)
def _matcher(patterns: frozenset[str]) -> Callable[[str], bool]:
    """A pattern with a slash can also name a folder, and then matches everything below it."""
    literals, globs = set(), []
    for written in patterns:
        if len(written) > _LONGEST_PATTERN:
            message = f"`{written[:30]}...` is longer than {_LONGEST_PATTERN:,} characters"
            raise UsageError(f"the pattern {message}")
        bare = _bare_pattern(written)
        if "/" in written or "\\" in written:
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
