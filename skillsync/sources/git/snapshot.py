"""The files of a skill in one commit. Only the trees on the way to them are read.

Nothing is checked out or archived, so line-end and export rules cannot change the bytes.
Whatever follows links must run within `Objects.with_links`.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from skillsync.content.folder import LinkError
from skillsync.content.licences import licence_files_among
from skillsync.content.limits import MAX_IGNORE_FILES, check_depth, check_totals
from skillsync.content.paths import IGNORE_FILE, is_dropped, is_skill_file
from skillsync.errors import ContentError, NotFoundError
from skillsync.git.objects import EXECUTABLE, FILE, FOLDER, LINK, SUBMODULE, Commit, Node, Objects
from skillsync.sources.values import LARGEST_BROWSED, Found, utc_time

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
