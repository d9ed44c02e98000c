"""Finds and reads skills in one commit. Only the git trees on the way to them are read.

Nothing is checked out or archived, so line-ending and export rules cannot change the bytes. Any
method that follows symlinks must run inside `Objects.with_links`.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from typing import NamedTuple, TypeGuard

from skillsync.content.folder import LinkError
from skillsync.content.licences import licence_files_among
from skillsync.content.paths import IGNORE_FILE, is_dropped, is_ignore_file, is_skill_file
from skillsync.content.tree import File, UncheckedTree
from skillsync.errors import ContentError, NotFoundError
from skillsync.git.objects import EXECUTABLE, FILE, FOLDER, LINK, SUBMODULE, Commit, Node, Objects
from skillsync.limits import MAX_IGNORE_FILES, check_depth, check_totals
from skillsync.sources.source import MAX_BROWSED_SIZE, MAX_PATHS_SEARCHED, PathContents, utc_time

_MAX_LINK_HOPS = 40
_ENTRIES_PER_FILE = 9  # tree entries allowed for each file: itself and its parent folders

_MAX_SKILLS = 50_000
_MAX_PATH_LENGTH = 4096
_TEXT_FILES = (".md", ".json")  # a link with such a name is not worth a download


class Layout:
    """The tree nodes of a skill's files, by their paths in the skill, before any is read."""

    def __init__(self) -> None:
        self.files: list[tuple[str, Node]] = []
        self.dropped: list[str] = []
        self.ignore_files: list[tuple[str, Node]] = []  # also in `dropped`
        self.parent_licences: list[tuple[str, Node | None]] = []
        self.bad_links: list[LinkError] = []
        self.entries = 0  # how many tree entries were visited

    def blob_ids(self) -> set[str]:
        """Return the ids of all the blobs that are needed to read the skill."""
        files = (*self.files, *self.ignore_files, *self.parent_licences)
        return {node.oid for _, node in files if node}


class Located(NamedTuple):
    parts: list[str]  # the real path, with no link in it
    node: Node | None


class SkillFile(NamedTuple):
    """A SKILL.md in a commit."""

    name: str  # as it is spelt
    oid: str
    link: str  # the real folder, if links lead to another folder's SKILL.md


class Snapshot:
    """The content of one commit."""

    def __init__(self, objects: Objects, commit: Commit) -> None:
        self.objects = objects
        self.commit = commit.id
        self.published = utc_time(commit.time)
        self._root = Node(FOLDER, commit.tree)
        self._licence_names: dict[str, list[str]] = {}  # by tree

    def is_skill(self, path: str) -> bool:
        return self._holds_a_skill(self.node_at(path))

    def skill_file(self, folder: str) -> SkillFile | None:
        """Find a folder's SKILL.md. A dangling link is none."""
        node = self.node_at(folder)
        if node is None or node.mode != FOLDER:
            return None
        for name in filter(is_skill_file, self.objects.tree(node.oid)):
            with suppress(LinkError):
                parts, file = self.locate(f"{folder}/{name}")
                if _is_file(file):
                    real = "/".join(parts[:-1]) or "."
                    is_link = real != folder and is_skill_file(parts[-1])
                    return SkillFile(name, file.oid, real if is_link else "")
        return None

    def browse(self, paths: Collection[str]) -> PathContents:
        """Yield the contents of each path that exists. This calls `with_links` itself."""
        nodes = self.objects.with_links(lambda: {path: self.node_at(path) for path in paths})
        sizes = self.objects.sizes({node.oid for node in nodes.values() if _is_file(node)})
        for path, node in nodes.items():
            if node and node.mode == FOLDER:
                yield path, sorted(self.objects.tree(node.oid))
            elif node and node.oid in sizes:
                is_small = sizes[node.oid] <= MAX_BROWSED_SIZE
                yield path, self.objects.blob(node.oid) if is_small else b""

    def layout(self, path: str) -> Layout:
        """List the files of the skill at `path`, following symlinks. Raise if there is none."""
        parts, folder = self.locate(path)
        if folder is None or not self._holds_a_skill(folder):
            message = f"there is no skill at `{path}` in commit {self.commit[:12]}"
            raise NotFoundError(message, code="no-such-path")
        layout = Layout()
        self._collect(layout, parts, folder, "")
        if layout.bad_links:
            raise layout.bad_links[0]
        if not licence_files_among(path for path, _ in layout.files):
            layout.parent_licences = self._parent_licences(parts)
        return layout

    def read_files(self, layout: Layout, sizes: Mapping[str, int]) -> UncheckedTree:
        """Read a skill's files, if their total is within limits. `sizes` is keyed by blob id."""
        check_totals(len(layout.files), sum(sizes[node.oid] for _, node in layout.files))
        files = []
        blobs = self.objects.blobs([node.oid for _, node in layout.files])
        for (path, node), data in zip(layout.files, blobs, strict=True):
            files.append(File(path, data, node.mode == EXECUTABLE))
        ignore_files = []
        for path, node in layout.ignore_files:
            if is_ignore_file(path, sizes[node.oid]):
                ignore_files.append(File(path, self.objects.blob(node.oid)))
        return UncheckedTree(files, layout.dropped, ignore_files).without_clutter()

    def locate(self, path: str, shown: str = "") -> Located:
        """Resolve a path and its symlinks as a filesystem would. Errors call the path `shown`."""
        shown = shown or path
        remaining = path.split("/")[::-1]
        parts: list[str] = []
        nodes_on_path = [self._root]
        hops = 0
        while remaining:
            part = remaining.pop()
            if part in ("", "."):
                continue
            if part == "..":
                if not parts:
                    raise LinkError.of(shown, "link-outside-source")
                parts.pop()
                nodes_on_path.pop()
                continue
            node = (
                self.objects.tree(nodes_on_path[-1].oid).get(part)
                if nodes_on_path[-1].mode == FOLDER
                else None
            )
            if node is None:
                return Located(parts, None)
            if node.mode != LINK:
                parts.append(part)
                nodes_on_path.append(node)
                continue
            hops += 1
            target = self.objects.link_target(node.oid)
            if not target:
                raise LinkError.of(shown, "dangling-link")
            if hops > _MAX_LINK_HOPS:
                raise LinkError.of(shown, "link-loop")
            if target.startswith("/"):
                raise LinkError.of(shown, "link-outside-source")
            remaining += target.split("/")[::-1]
        return Located(parts, nodes_on_path[-1])

    def _parent_licences(self, parts: list[str]) -> list[tuple[str, Node | None]]:
        """Find the licence files of the nearest parent that has any. An unreadable one has None."""
        for height in range(1, len(parts) + 1):
            parent = "/".join([".", *parts[:-height]])
            folder = self.node_at(parent)
            assert folder
            if folder.oid not in self._licence_names:
                entries = self.objects.tree(folder.oid).items()
                files = (name for name, node in entries if node.mode != FOLDER)
                self._licence_names[folder.oid] = licence_files_among(files)
            if names := self._licence_names[folder.oid]:
                licences = []
                for name in names:
                    node = self.node_at(f"{parent}/{name}")
                    licences.append(("../" * height + name, node if _is_file(node) else None))
                return licences
        return []

    def node_at(self, path: str) -> Node | None:
        try:
            return self.locate(path).node
        except LinkError:
            return None

    def _holds_a_skill(self, node: Node | None) -> bool:
        if node is None or node.mode != FOLDER:
            return False
        return any(map(is_skill_file, self.objects.tree(node.oid)))

    def _collect(self, layout: Layout, parts: list[str], folder: Node, prefix: str) -> None:
        """Add a folder's files to `layout`.

        `parts` is the folder's real path in the commit, and `prefix` its path in the skill.
        """
        for name, node in self.objects.tree(folder.oid).items():
            path, real = prefix + name, [*parts, name]
            layout.entries += 1  # folders and links can multiply without holding a file
            check_totals(layout.entries // _ENTRIES_PER_FILE)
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
                    # Carry on, so that `with_links` reads the other links in the same round.
                    layout.bad_links.append(error)
                    check_totals(len(layout.bad_links))
                    continue
                if real == parts[: len(real)]:  # to a parent, like `.agents/skills/a -> ../..`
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


def find_skill_files(snapshot: Snapshot, under: str) -> dict[str, SkillFile]:
    """Search a folder for skills, within limits. Return each SKILL.md, by its folder.

    A link counts if it leads to a skill, or to a folder that has skills directly in it.
    """
    folders, links = _search(snapshot, under)

    def read() -> dict[str, SkillFile]:
        files = {}
        for folder in chain(folders, _linked_folders(snapshot, links)):
            if file := snapshot.skill_file(folder):
                files[folder] = file
            if len(files) > _MAX_SKILLS:
                raise _limit_error(f"{_MAX_SKILLS:,} skills")
        return files

    return snapshot.objects.with_links(read)


def _is_file(node: Node | None) -> TypeGuard[Node]:
    return node is not None and node.mode in (FILE, EXECUTABLE)


def _search(snapshot: Snapshot, under: str) -> tuple[list[str], list[str]]:
    """Return the paths of the folders that have a SKILL.md, and of the links."""
    start = snapshot.objects.with_links(lambda: snapshot.node_at(under))
    if start is None or start.mode != FOLDER or is_dropped(under):
        return [], []

    folders, links, path_count = [], [], 0
    pending = [
        ("" if under == "." else f"{under}/", iter(snapshot.objects.tree(start.oid).items()))
    ]
    while pending:
        prefix, entries = pending[-1]
        entry = next(entries, None)
        if entry is None:
            pending.pop()
            continue
        name, node = entry
        path_count += 1
        if path_count > MAX_PATHS_SEARCHED:
            raise _limit_error(f"{MAX_PATHS_SEARCHED:,} paths")
        if node.mode != FOLDER and is_skill_file(name):
            folders.append(prefix.rstrip("/") or ".")
            if len(folders) > _MAX_SKILLS:
                raise _limit_error(f"{_MAX_SKILLS:,} skills")
        elif node.mode == LINK and not (is_dropped(name) or name.endswith(_TEXT_FILES)):
            links.append(prefix + name)
        elif node.mode == FOLDER and not is_dropped(name):
            if len(prefix) + len(name) > _MAX_PATH_LENGTH:
                raise _limit_error(f"{_MAX_PATH_LENGTH:,} characters in a path")
            pending.append((f"{prefix}{name}/", iter(snapshot.objects.tree(node.oid).items())))
    return folders, links


def _linked_folders(snapshot: Snapshot, links: list[str]) -> Iterator[str]:
    """Yield each link to a skill, and the paths in each link to another folder but a parent."""
    path_count = 0
    for link in links:
        node = snapshot.node_at(link)
        if node is None or node.mode != FOLDER:
            continue
        if snapshot.is_skill(link):
            yield link
        elif not link.startswith("".join(f"{part}/" for part in snapshot.locate(link).parts)):
            entries = snapshot.objects.tree(node.oid)
            path_count += len(entries)
            if path_count > MAX_PATHS_SEARCHED:
                raise _limit_error(f"{MAX_PATHS_SEARCHED:,} paths")
            yield from (f"{link}/{name}" for name in entries if not is_dropped(name))


def _limit_error(limit: str) -> ContentError:
    return ContentError(
        f"the search for skills stopped at its limit of {limit}",
        hint="give the skill's path in the repository: --skill PATH",
        code="too-many-files",
    )
