"""The one way to ask a source anything. `tests/sources/test_contract.py` holds every kind to it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias, TypeVar
from urllib.parse import urljoin

from skillsync.content.folder import as_comparable
from skillsync.content.licences import Terms
from skillsync.content.notices import HEAD_SIZE, is_secret
from skillsync.content.tree import Listing, Tree, Unchecked
from skillsync.errors import ContentError, SkillsyncError, UsageError, raise_together, some
from skillsync.escape import command_line
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import Found, Pin, Version, Want, path_from

T = TypeVar("T")
Results: TypeAlias = Iterator[tuple[str, T | SkillsyncError]]


def require_all(results: Results[T]) -> Iterator[tuple[str, T]]:
    """Yield the successes, then raise the failures together, each naming its skill."""
    errors = []
    for name, result in results:
        if isinstance(result, SkillsyncError):
            errors.append(result.about(name))
        else:
            yield name, result
    raise_together(errors)


@dataclass(frozen=True)
class Member:
    """A skill that was found at or below some place."""

    want: Want
    path: str  # as the user would give it to `--skill`
    name: str = ""  # empty if it is broken, or was not read
    title: str = ""  # what a listing calls a skill that it cannot read
    description: str = ""
    folder: str = ""  # where the source has chosen one for it
    is_skipped: bool = False  # listed in a form that we do not read: neither offered nor gone

    @classmethod
    def read(cls, want: Want, path: str, about: "About | None") -> "Member":
        """`about` is None for a broken skill."""
        if about is None:
            return cls(want, path)
        return cls(want, path, about.name or want.source.usual_name, description=about.description)


class About(NamedTuple):
    name: str
    description: str


def read_about(skill_file: bytes) -> About | None:
    from skillsync.content.frontmatter import parse_front_matter  # YAML is slow to load

    try:
        front = parse_front_matter(skill_file)
    except ContentError:
        return None
    return About(front.name, front.description)


@dataclass(frozen=True)
class Fetched:
    """Content that passed every rule, and all that its source says of its version."""

    tree: Tree
    version: Version
    folder: Path | None = None  # where it was read, if the modes are a filesystem's
    licence_above: Mapping[str, bytes] = field(default_factory=dict)  # as in `Terms.files`
    modes_in_git: Mapping[str, bool] = field(default_factory=dict)  # if the folder keeps none

    @property
    def terms(self) -> Terms:
        return Terms.of(self.tree, self.licence_above)

    def as_locked(self, content: str, locked: Listing) -> "Fetched":
        """A folder on Windows has no modes, so it keeps those that were locked elsewhere."""
        tree = self.tree.as_locked(content)
        if self.folder is not None:
            tree = tree._replace(listing=as_comparable(tree.listing, locked, self.folder))
        return replace(self, tree=tree)

    def as_pinned(self, content: str, locked: Listing) -> "Fetched":
        """For the version that the lock pins, where `as_locked` is for any version."""
        fetched = self.as_locked(content, locked)
        if fetched.tree.listing.content == content:
            return fetched
        return replace(fetched, tree=_without_secrets(fetched.tree, content) or fetched.tree)

    def as_checked_out(self) -> "Fetched":
        """With the modes that a clone on another machine will have, for a new lock entry."""
        listing, known = self.tree.listing, self.modes_in_git
        executable = frozenset(x for x in listing.files if known.get(x, x in listing.executable))
        return replace(self, tree=self.tree._replace(listing=Listing(listing.files, executable)))


def _without_secrets(tree: Tree, content: str) -> Tree | None:
    """A followed lock read its own folder without them, though its repository may track them."""
    secrets = {path for path, data in tree.files.items() if is_secret(path, data[:HEAD_SIZE])}
    if not secrets or tree.listing.without(secrets).content != content:
        return None
    public = [file for path, file in tree.by_path().items() if path not in secrets]
    return Tree.check(Unchecked(public))._replace(ignore_files=tree.ignore_files)


class Client(Protocol):
    """Speaks to one origin, from one thread at a time.

    A batch is keyed by skill name. It yields one result for each key, in any order; one skill's
    failure is that skill's result, and stops no other. An origin that is out of reach is waited
    for once.
    """

    def versions(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        """The versions that could answer each want: at least one, best first. Reads no content."""
        ...

    def timelines(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        """As `versions`, with the earlier ones too, each with its time if the source tells any."""
        ...

    def members(self, place: Want) -> list[Member]:
        """Search for the skills at or below a place, and read their names."""
        ...

    def members_at(self, place: Want, paths: Collection[str]) -> dict[str, Member]:
        """The skills at some paths from the place, for the paths that have one. No search."""
        ...

    def browse(self, place: Want, paths: Collection[str]) -> Found:
        """What is at some paths from the place, for those that lead somewhere in the source.

        A file that is larger than `LARGEST_BROWSED` reads as empty.
        """
        ...

    def later_release(self, name: str, pin: Pin) -> str:
        """The newest release after a pin, if the pin's request rules it out."""
        ...

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        """What the source holds at each version. The caller compares that with the lock."""
        ...

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        """An error, naming its skill, for each fetched pin that its request does not lead to."""
        ...

    def close(self) -> None:
        """From any thread: end what is running, and delete what was kept."""
        ...


# JOINED sources.usable:
# A skill whose path no manifest or lock could hold is left out, and stops no other.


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


# JOINED sources.submodules:
# A commit does not hold the files of its submodules, so their skills are only pointed to.

_FILE = ".gitmodules"
_MOST = 5


class Submodule(NamedTuple):
    path: str
    url: str

    @property
    def remark(self) -> str:
        add = command_line("skillsync add", self.url)
        return f"`{self.path}` is a submodule: for its skills, run `{add}`"


def find_submodules(client: Client, place: Want) -> list[Submodule]:
    """A few of those that lie in the place or hold it, the likeliest to have skills first."""
    whole = place.source.surroundings
    if not (whole and place.source.has_history):
        return []
    here = whole.path_to(place.source) or "."
    found = []
    for _, data in client.browse(Want(whole, place.requested), [_FILE]):
        text = data.decode(errors="replace") if isinstance(data, bytes) else ""
        for section in text.split("[submodule"):
            keys = dict(re.findall(r'(?m)^[ \t]*(path|url)[ \t]*=[ \t]*"?([^"\r\n]*)', section))
            path, url = keys.get("path", "").strip(), keys.get("url", "").strip()
            if path and url and (path_from(here, path) or path_from(path, here)):
                found.append(Submodule(path, _address(url, whole.origin)))
    return sorted(found, key=lambda x: "skill" not in f"{x.path} {x.url}".lower())[:_MOST]


def _address(url: str, parent: str) -> str:
    if url.startswith(("./", "../")):
        host, path = re.split(r"(?<=[^:/][:/])(?!/)", parent, maxsplit=1)
        url = host + urljoin(f"/{path}/", url).lstrip("/")
    return url


# JOINED sources.arguments:
# A SOURCE argument of `add`, and the place that it names.


@dataclass(frozen=True)
class Argument:
    """The text, with the options and surroundings that give it a meaning."""

    text: str
    revision: str | None  # --revision
    range: str | None  # --range
    names_skills: bool  # --skill
    takes_all: bool  # --all
    follows: bool  # --follow or --plugin
    cwd: Path
    root: Path
    registries: Registries
    list_versions: Callable[[Mapping[str, Want]], Results[list[Version]]]
    others: Sequence[str] = ()  # all the SOURCE arguments


@dataclass(frozen=True)
class Place:
    """A skill, or somewhere to look for skills."""

    want: Want
    label: str  # for messages
    names_revision: bool = False  # the user chose `requested`; it is no mere default
    prefers_itself: bool = True  # if it is a skill, that is meant rather than those below it
    pattern: str = ""  # of the skills to follow, where the argument gives one
    skills: tuple[str, ...] = ()  # those that the argument names, as `--skill` would
    bare_ref: str = ""  # a ref that is written as `npx skills` writes a skill
    declared_as: str = ""  # if the argument is the name of a declared skill
    remarks: tuple[str, ...] = ()  # on how it was read
    advice: str = ""  # what else it may have meant, should nothing be found there
    otherwise: "tuple[Place, ...]" = ()  # if this does not answer, it means the first that does
