"""`Client`, the one interface to every kind of source, and the values that cross it.

`tests/sources/test_contract.py` runs every kind through the same tests of this interface.
"""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol, TypeAlias, TypeVar
from urllib.parse import urljoin

from skillsync.content.folder import as_comparable
from skillsync.content.licences import LicenceFiles
from skillsync.content.paths import SKILL_FILE
from skillsync.content.secrets import HEAD_SIZE, is_secret
from skillsync.content.tree import Listing, Tree, UncheckedTree
from skillsync.errors import ContentError, SkillsyncError, UsageError, raise_together, short_list
from skillsync.escape import command_line
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import PathContents, Pin, Request, Version, path_from

T = TypeVar("T")
Results: TypeAlias = Iterator[tuple[str, T | SkillsyncError]]

_MAX_SUBMODULES = 5
_PAGE_FOLDER = r"(?i)(^|/)(docs?|documentation|wiki|pages|commands|references?)(/|$)"
_NAME_LINE = r"""(?m)^name:[ \t]*["']?([^\s"']+)"""
_SUBMODULE_FIELD = r'(?m)^[ \t]*(path|url)[ \t]*=[ \t]*"?([^"\r\n]*)'


class Member(NamedTuple):
    """A skill that was found in a repository, folder, archive, index or registry."""

    request: Request
    path: str  # as the user would give it to `--skill`
    name: str = ""  # empty if its SKILL.md is broken or was not read
    title: str = ""  # the display name in a listing that does not read SKILL.md
    description: str = ""
    folder: str = ""  # the folder to install it in, if the source chooses one
    is_skipped: bool = False  # listed in an unsupported form: neither available nor removed
    is_internal: bool = False
    is_page: bool = False  # its file only has the name of a skill's
    link: str = ""  # the real path, if a link leads from `path` to another folder's SKILL.md

    @classmethod
    def read(
        cls,
        request: Request,
        path: str,
        summary: "SkillSummary | None",
        file_name: str = SKILL_FILE,
        link: str = "",
    ) -> "Member":
        """Make a member from its SKILL.md's summary, which is None if that file was not read."""
        is_page = _is_page(path, file_name, summary or SkillSummary("", "", is_broken=True))
        member = cls(request, path, is_page=is_page, link=link)
        if summary is None or summary.is_broken:
            return member
        name = summary.name or request.source.default_name
        return member._replace(
            name=name, description=summary.description, is_internal=summary.is_internal
        )

    @property
    def real_path(self) -> str:
        return self.link or self.path


class SkillSummary(NamedTuple):
    """What a listing needs of a skill's front matter."""

    name: str
    description: str
    is_internal: bool = False
    is_broken: bool = False  # then `name` is only a guess


class FoundSkill(NamedTuple):
    """What a search learns of a folder. `Member.read` takes these after the path."""

    summary: SkillSummary | None = None
    file_name: str = SKILL_FILE
    link: str = ""


class Fetched(NamedTuple):
    """A skill's files, which passed every content rule, and the details of their version."""

    tree: Tree
    version: Version
    folder: Path | None = None  # the local folder that it was read from, if any
    # The licence files of the nearest parent folder that has any, by paths such as `../LICENSE`.
    parent_licences: Mapping[str, bytes] = {}
    # Whether git tracks each file as executable, if the folder's filesystem does not store that.
    modes_in_git: Mapping[str, bool] = {}

    @property
    def licence_files(self) -> LicenceFiles:
        return LicenceFiles.of(self.tree, self.parent_licences)

    def as_locked(self, content: str, locked: Listing) -> "Fetched":
        """Read the files as the lock did, so that the two can be compared.

        A folder on Windows has no executable bits, so it takes those that are in the lock.
        """
        tree = self.tree.as_locked(content)
        if self.folder is not None:
            tree = tree._replace(listing=as_comparable(tree.listing, locked, self.folder))
        return self._replace(tree=tree)

    def as_pinned(self, content: str, locked: Listing) -> "Fetched":
        """Like `as_locked`, for the very version that the lock pins.

        Secret files are also left out, if that gives the locked content.
        """
        fetched = self.as_locked(content, locked)
        if fetched.tree.listing.content == content:
            return fetched
        return fetched._replace(tree=_without_secrets(fetched.tree, content) or fetched.tree)

    def as_checked_out(self) -> "Fetched":
        """Use the executable bits that a clone on another machine gets, for a new lock entry."""
        listing = self.tree.listing
        executable = set()
        for path in listing.files:
            if self.modes_in_git.get(path, path in listing.executable):
                executable.add(path)
        tree = self.tree._replace(listing=Listing(listing.files, frozenset(executable)))
        return self._replace(tree=tree)


class OldPin(NamedTuple):
    """A locked version that an update may replace."""

    revision: str
    read_files: Callable[[], Iterable[bytes]]  # those that this machine has, in any order


class Submodule(NamedTuple):
    """A git submodule. A commit does not contain its files, so the user is only told of it."""

    path: str
    url: str

    @property
    def notice(self) -> str:
        add = command_line("skillsync add", self.url)
        return f"`{self.path}` is a submodule: for its skills, run `{add}`"


class Argument(NamedTuple):
    """A SOURCE argument of `add`, with the options and context that are needed to parse it."""

    text: str
    revision: str | None  # --revision
    range: str | None  # --range
    names_skills: bool  # --skill
    takes_all: bool  # --all
    follows: bool  # --follow or --plugin
    cwd: Path
    root: Path
    registries: Registries
    list_versions: Callable[[Mapping[str, Request]], Results[list[Version]]]
    others: Sequence[str] = ()  # all the SOURCE arguments


class Place(NamedTuple):
    """What a SOURCE argument means: a skill, or somewhere to look for skills."""

    request: Request
    label: str  # for messages
    names_revision: bool = False  # the user gave `requested`; it is not the default
    prefers_itself: bool = True  # if it is a skill itself, take that and not the skills below it
    pattern: str = ""  # of the skills to follow, if the argument gives one
    skills: tuple[str, ...] = ()  # the skills that the argument names, as `--skill` would
    bare_ref: str = ""  # a ref given as `repo@ref`, which `npx skills` would read as a skill
    declared_as: str = ""  # set if the argument is the name of a declared skill
    notices: tuple[str, ...] = ()  # notices about how the argument was read
    not_found_hint: str = ""  # a hint on what else it may have meant, shown if no skill is found
    add_command: str = ""  # the command that names this place, for hints
    fallbacks: "tuple[Place, ...]" = ()  # fallbacks to try in order if this cannot be reached


class Client(Protocol):
    """Talks to one origin, from one thread at a time.

    A batch is keyed by skill name. It yields one result for each key, in any order. If one skill
    fails, the error is that skill's result and the others go on. A client waits for an unreachable
    origin only once.
    """

    def versions(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        """List at least one matching version of each request, best first. Reads no files."""
        ...

    def version_history(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        """Like `versions`, plus earlier versions, with their times if the source has any."""
        ...

    def members(self, base: Request) -> list[Member]:
        """Search for the skills at or below `base`, and read their names."""
        ...

    def members_at(self, base: Request, paths: Collection[str]) -> dict[str, Member]:
        """Return the skill at each path from `base` that has one. This does not search."""
        ...

    def browse(self, base: Request, paths: Collection[str]) -> PathContents:
        """Yield the contents of each path from `base` that exists in the source.

        A file that is larger than `MAX_BROWSED_SIZE` reads as empty.
        """
        ...

    def reuse(self, old_pins: Sequence[OldPin]) -> None:
        """Take note of pins whose files need no second download. No result depends on this."""
        ...

    def later_release(self, name: str, pin: Pin) -> str:
        """Return the newest release after a pin, if its request excludes that. Else empty."""
        ...

    def commit_subjects(self, pins: Mapping[str, tuple[Pin, Pin]]) -> Results[list[str]]:
        """List the commits that changed a skill from its old pin to its new one, newest first."""
        ...

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        """Download the files of each pin. The caller compares them with the lock."""
        ...

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        """Check that each fetched pin's request leads to its revision.

        Yields an error, which names its skill, for each pin that fails.
        """
        ...

    def close(self) -> None:
        """Stop what is running and delete temporary files. Any thread may call this."""
        ...


def require_all(results: Results[T]) -> Iterator[tuple[str, T]]:
    """Yield the successes, then raise the failures together, each naming its skill."""
    errors = []
    for name, result in results:
        if isinstance(result, SkillsyncError):
            errors.append(result.about(name))
        else:
            yield name, result
    raise_together(errors)


def read_summary(skill_file: bytes) -> SkillSummary:
    """Parse the bytes of a SKILL.md."""
    from skillsync.content.frontmatter import parse_front_matter  # YAML is slow to load

    try:
        front_matter = parse_front_matter(skill_file)
    except ContentError:
        name = re.search(_NAME_LINE, skill_file.decode("utf-8-sig", "replace"))
        return SkillSummary(name[1] if name else "", "", is_broken=True)
    metadata = front_matter.fields.get("metadata")
    is_internal = isinstance(metadata, dict) and str(metadata.get("internal")).lower() == "true"
    return SkillSummary(front_matter.name, front_matter.description, is_internal)


def valid_members(
    paths: Iterable[str], read: Callable[[str], Member], warn: Callable[[str], None]
) -> list[Member]:
    """Read the member at each path, and skip with a warning those that no manifest could name.

    `read` raises `UsageError` for such a path.
    """
    members, problems = [], []
    for path in paths:
        try:
            members.append(read(path))
        except UsageError as error:
            problems.append(error.message)
    if problems:
        subject = "a skill is" if len(problems) == 1 else "skills are"
        warn(f"{subject} left out: {short_list(problems)}")
    return members


def find_submodules(client: Client, base: Request) -> list[Submodule]:
    """Return a few submodules that are inside `base` or contain it.

    Those with "skill" in their path or URL come first.
    """
    repository = base.source.container
    if not (repository and base.source.has_history):
        return []
    base_path = repository.path_to(base.source) or "."
    submodules = []
    for _, data in client.browse(Request(repository, base.requested), [".gitmodules"]):
        text = data.decode(errors="replace") if isinstance(data, bytes) else ""
        for section in text.split("[submodule"):
            fields = dict(re.findall(_SUBMODULE_FIELD, section))
            path, url = fields.get("path", "").strip(), fields.get("url", "").strip()
            if path and url and (path_from(base_path, path) or path_from(path, base_path)):
                submodules.append(Submodule(path, _absolute_url(url, repository.origin)))
    submodules.sort(key=lambda module: "skill" not in f"{module.path} {module.url}".lower())
    return submodules[:_MAX_SUBMODULES]


def _is_page(folder: str, file_name: str, summary: SkillSummary) -> bool:
    """Whether a file is a page about something called "skill".

    A folder in `skills` is always a skill. Elsewhere, the file needs a name if it is in a folder
    such as `docs`, or is not spelt `SKILL.md`. If it is both, it needs the name of its folder.
    So does a broken file, and one that is named after itself, as a command or a subagent is.
    """
    parent, folder_name = posixpath.split(folder)
    if posixpath.basename(parent) == "skills":
        return False
    name = summary.name
    is_doubtful = summary.is_broken or (file_name != SKILL_FILE and name.lower() == "skill")
    if is_doubtful and name != folder_name:
        name = ""
    if file_name == SKILL_FILE:
        return not name and re.fullmatch(_PAGE_FOLDER, folder_name) is not None
    return name != folder_name if re.search(_PAGE_FOLDER, folder) else not name


def _without_secrets(tree: Tree, content: str) -> Tree | None:
    """Return the tree without its secret files if it then hashes to `content`, or else None.

    A followed lock hashed its own folders without such files, even if its repository tracks them.
    """
    secrets = {path for path, data in tree.files.items() if is_secret(path, data[:HEAD_SIZE])}
    if not secrets or tree.listing.without(secrets).content != content:
        return None
    public = [file for path, file in tree.by_path().items() if path not in secrets]
    return Tree.check(UncheckedTree(public))._replace(ignore_files=tree.ignore_files)


def _absolute_url(url: str, parent: str) -> str:
    """Resolve a submodule's URL, which may be relative to its parent repository's."""
    if url.startswith(("./", "../")):
        host, path = re.split(r"(?<=[^:/][:/])(?!/)", parent, maxsplit=1)
        url = host + urljoin(f"/{path}/", url).lstrip("/")
    return url
