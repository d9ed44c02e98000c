"""The files of a skill in one commit. Only the trees on the way to them are read.

Nothing is checked out or archived, so line-end and export rules cannot change the bytes.
Whatever follows links must run within `Objects.with_links`.
"""

import posixpath
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple
from urllib.parse import urlsplit

from skillsync.content.folder import LinkError
from skillsync.content.licences import licence_files_among
from skillsync.content.paths import IGNORE_FILE, is_dropped, is_skill_file
from skillsync.content.tree import Pointer, parse_pointer
from skillsync.errors import (
    ContentError,
    NotFoundError,
    SkillsyncError,
    SourceError,
    StalledError,
    UnavailableError,
    attempt,
)
from skillsync.git.lfs import download_objects
from skillsync.git.mirror import (
    REMOTE,
    Mirror,
    Setting,
    bind_credentials,
    last_value,
    origin_of,
    without_secrets,
)
from skillsync.git.objects import EXECUTABLE, FILE, FOLDER, LINK, SUBMODULE, Commit, Node, Objects
from skillsync.limits import KIB, MAX_IGNORE_FILES, check_depth, check_totals
from skillsync.sources.addresses import address_of
from skillsync.sources.client import About, read_about
from skillsync.sources.git.connection import Connection
from skillsync.sources.source import LARGEST_BROWSED, MOST_PATHS_SEARCHED, Found, utc_time

_MAX_LINK_HOPS = 40
_ENTRIES_FOR_A_FILE = 9  # a file, and the folders above it


@dataclass
class Layout:
    """A skill's files, by their paths in it, before any is read."""

    files: list[tuple[str, Node]] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)
    ignore_files: list[tuple[str, Node]] = field(default_factory=list)  # some of the dropped
    licence_above: list[tuple[str, Node | None]] = field(default_factory=list)
    bad_links: list[LinkError] = field(default_factory=list)
    entries: int = 0


class Located(NamedTuple):
    parts: list[str]  # the real path, with no link in it
    node: Node | None


class Snapshot:
    def __init__(self, objects: Objects, commit: Commit) -> None:
        self.objects = objects
        self.commit = commit.id
        self.published = utc_time(commit.time)
        self._root = Node(FOLDER, commit.tree)
        self._licence_names: dict[str, list[str]] = {}  # by tree

    def is_skill(self, path: str) -> bool:
        return self._holds_a_skill(self._node_at(path))

    def browse(self, paths: Collection[str]) -> Found:
        """What is at each path that leads somewhere. It makes its own `with_links`."""
        nodes = self.objects.with_links(lambda: {path: self._node_at(path) for path in paths})
        files = {x.oid for x in nodes.values() if x and _is_file(x)}
        sizes = self.objects.sizes(files)
        for path, node in nodes.items():
            if node and node.mode == FOLDER:
                yield path, sorted(self.objects.tree(node.oid))
            elif node and node.oid in sizes:
                is_small = sizes[node.oid] <= LARGEST_BROWSED
                yield path, self.objects.blob(node.oid) if is_small else b""

    def layout(self, path: str) -> Layout:
        parts, folder = self.locate(path)
        if folder is None or not self._holds_a_skill(folder):
            message = f"there is no skill at `{path}` in commit {self.commit[:12]}"
            raise NotFoundError(message, code="no-such-path")
        layout = Layout()
        self._collect(layout, parts, folder, "")
        if layout.bad_links:
            raise layout.bad_links[0]
        if not licence_files_among(path for path, _ in layout.files):
            layout.licence_above = self._licence_above(parts)
        return layout

    def locate(self, path: str, shown: str = "") -> Located:
        """Follow a path as a filesystem would, to its real place and whatever is there."""
        shown = shown or path
        ahead = path.split("/")[::-1]
        parts: list[str] = []
        trail = [self._root]
        hops = 0
        while ahead:
            part = ahead.pop()
            if part in ("", "."):
                continue
            if part == "..":
                if not parts:
                    raise LinkError.of(shown, "link-outside-source")
                parts.pop()
                trail.pop()
                continue
            node = self.objects.tree(trail[-1].oid).get(part) if trail[-1].mode == FOLDER else None
            if node is None:
                return Located(parts, None)
            if node.mode != LINK:
                parts.append(part)
                trail.append(node)
                continue
            hops += 1
            target = self.objects.link_target(node.oid)
            if not target:
                raise LinkError.of(shown, "dangling-link")
            if hops > _MAX_LINK_HOPS:
                raise LinkError.of(shown, "link-loop")
            if target.startswith("/"):
                raise LinkError.of(shown, "link-outside-source")
            ahead += target.split("/")[::-1]
        return Located(parts, trail[-1])

    def _licence_above(self, parts: list[str]) -> list[tuple[str, Node | None]]:
        """The files of the nearest folder that has any. One that cannot be read has None."""
        for height in range(1, len(parts) + 1):
            above = "/".join([".", *parts[:-height]])
            folder = self._node_at(above)
            assert folder
            if folder.oid not in self._licence_names:
                entries = self.objects.tree(folder.oid).items()
                files = (name for name, node in entries if node.mode != FOLDER)
                self._licence_names[folder.oid] = licence_files_among(files)
            if names := self._licence_names[folder.oid]:
                nodes = {"../" * height + x: self._node_at(f"{above}/{x}") for x in names}
                return [(path, x if _is_file(x) else None) for path, x in nodes.items()]
        return []

    def _node_at(self, path: str) -> Node | None:
        try:
            return self.locate(path).node
        except LinkError:
            return None

    def _holds_a_skill(self, node: Node | None) -> bool:
        if node is None or node.mode != FOLDER:
            return False
        return any(map(is_skill_file, self.objects.tree(node.oid)))

    def _collect(self, layout: Layout, parts: list[str], folder: Node, prefix: str) -> None:
        for name, node in self.objects.tree(folder.oid).items():
            path, real = prefix + name, [*parts, name]
            layout.entries += 1  # folders and links can multiply without holding a file
            check_totals(layout.entries // _ENTRIES_FOR_A_FILE)
            if is_dropped(name):
                layout.dropped.append(path)
                has_rules = name == IGNORE_FILE and node.mode in (FILE, EXECUTABLE)
                if has_rules and len(layout.ignore_files) < MAX_IGNORE_FILES:
                    layout.ignore_files.append((path, node))
                continue
            check_depth(path)
            if node.mode == LINK:
                try:
                    real, node = self._follow(parts, name, path)
                except LinkError as error:
                    layout.bad_links.append(error)  # go on: the other links are read in this round
                    check_totals(len(layout.bad_links))
                    continue
                if real == parts[: len(real)]:  # as `.agents/skills/x -> ../..` does
                    layout.dropped.append(path)
                    continue
            if node.mode == FOLDER:
                self._collect(layout, real, node, f"{path}/")
            elif node.mode == SUBMODULE:
                raise ContentError(f"`{path}` is a git submodule", code="submodule")
            else:
                layout.files.append((path, node))
                check_totals(len(layout.files))

    def _follow(self, folder: list[str], name: str, shown: str) -> tuple[list[str], Node]:
        real, node = self.locate("/".join([*folder, name]), shown)
        if node is None:
            raise LinkError.of(shown, "dangling-link")
        return real, node


def _is_file(node: Node | None) -> bool:
    return node is not None and node.mode in (FILE, EXECUTABLE)


# JOINED sources.git.large_files:
# The files that a repository keeps in Git LFS, and which server is asked for them.

_LONGEST_CONFIG = 64 * KIB


class LargeFiles:
    def __init__(self, connection: Connection, variables: Mapping[str, str]) -> None:
        self._variables = variables
        self._connection = connection
        self._stall: StalledError | None = None

    def resolve(self, snapshot: Snapshot, blobs: Mapping[str, bytes]) -> dict[str, bytes]:
        """The real bytes of those blobs that are pointers. Together, they have a skill's limit."""
        pointers: dict[str, Pointer] = {}
        size = 0
        for key, data in blobs.items():
            pointer = parse_pointer(data)
            size += pointer.size if pointer else len(data)
            if pointer and pointer.has_extensions:
                message = f"`{key}` needs an extension of Git LFS, and skillsync runs none"
                raise ContentError(message, code="lfs-pointer")
            if pointer:
                pointers[key] = pointer
        check_totals(0, size)
        objects = self._download(snapshot, set(pointers.values())) if pointers else {}
        return {key: objects[pointer] for key, pointer in pointers.items()}

    def browse(self, snapshot: Snapshot, path: str, blob: bytes) -> bytes:
        """As `Client.browse` reads a file."""
        pointer = parse_pointer(blob)
        if pointer is None:
            return blob
        return b"" if pointer.size > LARGEST_BROWSED else self.resolve(snapshot, {path: blob})[path]

    def _download(self, snapshot: Snapshot, pointers: set[Pointer]) -> dict[Pointer, bytes]:
        if self._stall:
            raise self._stall
        connection = self._connection
        mirror = connection.mirror("lfs")
        settings = mirror.users_settings()
        mirror.move_to(connection.current_url)
        # Credentials stay with the server that the user named, wherever it sends git-lfs.
        users_server = last_value(settings, "lfs", "url")
        named = _on_the_web(users_server or connection.first_url())
        home = connection.home if connection.home and not users_server else origin_of(named)
        settings = bind_credentials(settings, self._variables, named, home)

        declared = "" if users_server else _declared_server(snapshot, mirror)
        if declared and self._may_ask(declared, mirror):
            settings.append(Setting("remote", REMOTE, "lfsurl", declared))
            declared = ""
        try:
            return download_objects(mirror, settings, pointers)
        except StalledError as error:
            self._stall = error
            raise
        except SourceError as error:
            if declared and not isinstance(error, UnavailableError):
                shown = without_secrets(_on_the_web(declared))
                error.add_hint(
                    f"the repository's .lfsconfig names {shown}, which was not asked; "
                    "if you trust it, set `lfs.url` in your own git configuration"
                )
            raise

    def _may_ask(self, url: str, mirror: Mirror) -> bool:
        """A repository can choose a path on its own host, and no other host."""
        if not (url.startswith(("https://", "http://")) and address_of(url)):
            return False
        is_own_host = origin_of(_on_the_web(url)) == origin_of(_on_the_web(mirror.real_url()))
        return is_own_host and attempt(partial(self._connection.check_allowed, url)) is None


def _declared_server(snapshot: Snapshot, mirror: Mirror) -> str:
    text = dict(snapshot.browse([".lfsconfig"])).get(".lfsconfig")
    if not isinstance(text, bytes) or len(text) > _LONGEST_CONFIG:
        return ""
    file = mirror.cwd / "upstream-lfsconfig"
    file.write_bytes(text)
    for key in ("lfs.url", "remote.origin.lfsurl"):
        if url := mirror.attempt("config", "--file", str(file), "--no-includes", "--get", key):
            return url.decode(errors="replace").strip()
    return ""


def _on_the_web(url: str) -> str:
    """Where git-lfs looks for a repository that is reached by another protocol."""
    try:
        parts = urlsplit(url if "://" in url else f"ssh://{url.replace(':', '/', 1)}")
        if parts.scheme in ("https", "http"):
            origin_of(url)  # which refuses a bad port
            return url
        host = parts.hostname or "localhost"
        return f"https://{f'[{host}]' if ':' in host else host}{parts.path}"
    except ValueError:
        return "https://invalid"


# JOINED sources.git.search:
# Finds the skills of a commit, within limits.

_MOST_SKILLS = 50_000
_LONGEST_PATH = 4096


def find_skills(snapshot: Snapshot, under: str, large_files: LargeFiles) -> dict[str, About | None]:
    """By each skill's folder. A broken skill has None."""
    objects = snapshot.objects
    skill_files = list(_skill_files(snapshot, under))
    blobs = objects.with_links(lambda: dict(_blobs_by_folder(snapshot, skill_files)))
    about, pointers = {}, {}
    for oid, data in objects.small_blobs(set(blobs.values()), LARGEST_BROWSED):
        pointer = parse_pointer(data)
        if pointer is None:
            about[oid] = read_about(data)
        elif pointer.size <= LARGEST_BROWSED and not pointer.has_extensions:
            pointers[oid] = data
    with suppress(SkillsyncError):  # each of those skills meets it again, if it is fetched
        for oid, data in large_files.resolve(snapshot, pointers).items():
            about[oid] = read_about(data)
    return {folder: about.get(blobs[folder]) for folder in sorted(blobs)}


def _skill_files(snapshot: Snapshot, under: str) -> Iterator[str]:
    """Links to folders are not searched, so each skill is found at its real place."""
    try:
        parts, start = snapshot.locate(under)
    except LinkError:
        return
    prefix = "".join(f"{part}/" for part in parts)
    is_real = prefix == ("" if under == "." else f"{under}/")
    if start is None or start.mode != FOLDER or not is_real or is_dropped(under):
        return

    paths = skills = 0
    pending = [(prefix, iter(snapshot.objects.tree(start.oid).items()))]
    while pending:
        prefix, entries = pending[-1]
        entry = next(entries, None)
        if entry is None:
            pending.pop()
            continue
        name, node = entry
        paths += 1
        if paths > MOST_PATHS_SEARCHED:
            raise _stopped(f"{MOST_PATHS_SEARCHED:,} paths")
        if node.mode != FOLDER and is_skill_file(name):
            skills += 1
            if skills > _MOST_SKILLS:
                raise _stopped(f"{_MOST_SKILLS:,} skills")
            yield prefix + name
        elif node.mode == FOLDER and not is_dropped(name):
            if len(prefix) + len(name) > _LONGEST_PATH:
                raise _stopped(f"{_LONGEST_PATH:,} characters in a path")
            pending.append((f"{prefix}{name}/", iter(snapshot.objects.tree(node.oid).items())))


def _blobs_by_folder(snapshot: Snapshot, skill_files: list[str]) -> Iterator[tuple[str, str]]:
    for path in skill_files:
        with suppress(LinkError):  # a dangling link is not a skill
            node = snapshot.locate(path).node
            if node and node.mode in (FILE, EXECUTABLE):
                yield posixpath.dirname(path) or ".", node.oid


def _stopped(limit: str) -> ContentError:
    return ContentError(
        f"the search for skills stopped at its limit of {limit}",
        hint="give the skill's path in the repository: --skill PATH",
        code="too-many-files",
    )
