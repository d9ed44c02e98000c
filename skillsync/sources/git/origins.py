"""Finds the commits that a copy of a skill may have come from. It fetches trees, and no files."""

from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from skillsync.content.paths import SKILL_FILE, installed_path, is_dropped, parent_folders
from skillsync.errors import ContentError
from skillsync.git.mirror import REMOTE, Mirror
from skillsync.git.objects import FOLDER, LINK, Commit, Node, Objects, encode_lines
from skillsync.limits import check_depth, check_totals
from skillsync.sources.git.connection import FETCH_LISTED, Connection

MAX_COMMITS = 2_000  # how far back from the tip
_MAX_VERSIONS = 200  # of one folder, that have the copy's SKILL.md

BlobIds: TypeAlias = Mapping[str, Container[str]]  # the ids that each file of a copy may have had


class Origin(NamedTuple):
    commit: Commit
    path: str
    file_count: int


class Origins:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._mirrors: dict[str, Mirror] = {}  # by tip

    def find(self, tip: str, paths: Sequence[str], copy: BlobIds) -> list[Origin]:
        """Return the versions that have all of the copy's files, those with fewest others first."""
        mirror = self._mirror(tip)
        found = []
        with Objects(mirror) as objects:
            for path in paths:
                found += _find_at(objects, _list_changes(mirror, tip, path), path, copy)
        return sorted(found, key=lambda origin: origin.file_count)

    def _mirror(self, tip: str) -> Mirror:
        if tip not in self._mirrors:
            mirror = self._connection.mirror(f"trees before {tip}")
            fetch = (*FETCH_LISTED, f"--depth={MAX_COMMITS}", REMOTE)
            if not self._connection.attempt(mirror, *fetch, stdin=encode_lines([tip])):
                mirror = self._connection.complete_mirror()
            self._mirrors[tip] = mirror
        return self._mirrors[tip]


def _list_changes(mirror: Mirror, tip: str, path: str) -> Iterator[str]:
    """Yield the commits that changed a folder: the branch's own, then those merged into it."""
    pathspec = [] if path == "." else [f":(literal){path}"]
    for walk in ("--first-parent", "--full-history"):
        listing = mirror.run("rev-list", walk, f"--max-count={MAX_COMMITS}", tip, "--", *pathspec)
        yield from listing.decode().split()


def _find_at(objects: Objects, commits: Iterator[str], path: str, copy: BlobIds) -> list[Origin]:
    found = []
    tried: set[str] = set()
    for commit_id in commits:
        commit = objects.commit(commit_id)
        folder = commit and _find_folder(objects, commit, path)
        if not (commit and folder) or folder in tried:
            continue
        top = {installed_path(name): node for name, node in objects.tree(folder).items()}
        if not _may_have(top, SKILL_FILE, copy):
            continue
        tried.add(folder)
        with suppress(ContentError):  # past a limit, so it could not be installed
            files = _list_files(objects, folder)
            if all(_may_have(files, file, copy) for file in copy):
                found.append(Origin(commit, path, len(files)))
        if len(tried) == _MAX_VERSIONS:
            break
    return found


def _find_folder(objects: Objects, commit: Commit, path: str) -> str | None:
    tree = commit.tree
    for name in [] if path == "." else path.split("/"):
        node = objects.tree(tree).get(name)
        if node is None or node.mode != FOLDER:
            return None
        tree = node.oid
    return tree


def _list_files(objects: Objects, folder: str) -> dict[str, Node]:
    files, pending, entries = {}, [("", folder)], 0
    while pending:
        prefix, tree = pending.pop()
        for name, node in objects.tree(tree).items():
            entries += 1
            check_totals(entries // 2)  # folders count too
            check_depth(prefix + name)
            if node.mode == FOLDER:
                pending.append((f"{prefix}{name}/", node.oid))
            elif not is_dropped(prefix + name):
                files[installed_path(prefix + name)] = node
    return files


def _may_have(files: Mapping[str, Node], path: str, copy: BlobIds) -> bool:
    """A link may lead to anything. Only a fetch of the skill can tell."""
    for place in (*parent_folders(path), path):
        if place in files and files[place].mode == LINK:
            return True
    return path in files and files[path].oid in copy.get(path, ())
