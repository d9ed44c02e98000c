"""Finds every skill that an agent can discover in a project, whether or not it is locked.

A shadow is something that an agent could load under a locked skill's name, and that is not that
skill.
"""

import os
import stat
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

from skillsync.content.folder import checkout_root, find_copy, is_link, read_link
from skillsync.content.frontmatter import declared_names, read_skill_file
from skillsync.content.paths import fold, is_skill_file
from skillsync.errors import ContentError
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import unhashed_paths
from skillsync.limits import KIB
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import Workspace

# Links can multiply the routes to a folder, so the entries that are listed again have a limit.
_MAX_REPEATED_ENTRIES = 2_000


# No agent loads a Markdown file in these subfolders of a skill as a separate skill.
_RESOURCE_FOLDERS = ("references", "scripts", "agents")


class DiscoveredPath(NamedTuple):
    """A file, link or folder below one of the folders that agents read."""

    kind: Literal["file", "folder", "link", "unreadable"]
    folder: str  # the agent's folder, relative to the project
    parts: tuple[str, ...]  # the path in that folder, as the agent sees it
    real_path: Path  # its real path
    links: frozenset[Path] = frozenset()  # every link that was followed to reach it
    problem: str = ""  # why it is unreadable

    @property
    def label(self) -> str:
        return "/".join((self.folder, *self.parts))


class Shadow(NamedTuple):
    label: str
    real_path: Path  # a folder or a file
    skill: str  # the locked name that it takes; empty if its name could not be read
    problem: str = ""  # why its name could not be read
    links: frozenset[Path] = frozenset()  # every link that was followed to reach it


def agent_folders(project: Project, others: Iterable[str] = ()) -> list[str]:
    """Return the labels of the targets, agents' folders and `others` that exist, in any case.

    Linux keeps `.Claude/skills` apart from `.claude/skills`, but a checkout on macOS does not.
    If the path to a folder stops at a dead end that another checkout may fill, such as an empty
    submodule, the dead end is returned instead.
    """
    workspace = project.workspace
    boundary = _boundary(workspace)
    list_children = cache(_children_by_folded_name)
    is_dead_end = cache(partial(_is_dead_end, boundary=boundary))
    found: list[Path] = []
    for label in (*project.by_label, *workspace.agent_folders, *others):
        path = Path(os.path.normpath(workspace.locate(label)))
        starts = (workspace.root, workspace.home, boundary)
        start = next((top for top in starts if top and path.is_relative_to(top)), None)
        if start is None:
            continue
        matches = [start]
        for part in path.relative_to(start).parts:
            parents, matches = matches, []
            for parent in parents:
                if is_dead_end(parent):
                    found.append(parent)
                matches += list_children(parent).get(fold(part), [])
        found += matches

    # `normpath` is wrong for a label with `..` after a link, so add those targets by real path.
    real_paths = set(map(os.path.realpath, found))
    for target in project.targets:
        if target.path.is_dir() and str(target.path) not in real_paths:
            found.append(target.path)
    return list(dict.fromkeys(map(workspace.label_of, found)))


def walk(
    workspace: Workspace,
    folders: Iterable[str],
    skip: Container[Path] = (),
    new_links: Container[Path] = (),
) -> Iterator[DiscoveredPath]:
    """Yield everything in `folders`, following links as agents do.

    It does not leave the repository or enter the folders in `skip`. A link is yielded first, and
    what it leads to later. Each folder is entered once, by its real path if that is in `folders`,
    and once more through each of `new_links`.
    """
    boundary = _boundary(workspace)
    pending: deque[DiscoveredPath] = deque()
    for label in folders:
        path = workspace.locate(label)
        if Path(os.path.realpath(path)) == path:
            pending.appendleft(DiscoveredPath("folder", label, (), path))
        else:
            pending.append(_follow(DiscoveredPath("link", label, (), path), boundary))

    routes: dict[Path, set[frozenset[Path]]] = {}  # the sets of new links that led to each folder
    repeated = 0
    while pending:
        item = pending.popleft()
        yield item
        if item.kind != "folder" or item.real_path in skip:
            continue
        route = frozenset(link for link in item.links if link in new_links)
        taken = routes.setdefault(item.real_path, set())
        if route in taken:
            continue
        is_a_repeat = bool(route) and any(taken)
        taken.add(route)
        if is_a_repeat and repeated > _MAX_REPEATED_ENTRIES:
            yield item._replace(kind="unreadable", problem="is behind too many new links")
            continue
        try:
            children = list(_children(item))
        except OSError as error:
            yield item._replace(kind="unreadable", problem=f"cannot be read: {error.strerror}")
            continue
        repeated += len(children) if is_a_repeat else 0
        pending.extendleft(reversed(children))
        pending.extend(_follow(child, boundary) for child in children if child.kind == "link")


def skill_folders(reached: Iterable[DiscoveredPath]) -> set[tuple[str, ...]]:
    """Return each folder that has a `SKILL.md`, as `(agent's folder, *parts)`."""
    folders = set()
    for item in reached:
        if item.parts and is_skill_file(item.parts[-1]):
            folders.add((item.folder, *item.parts[:-1]))
    return folders


def find_shadows(
    project: Project, own_names: Mapping[str, str], others: Iterable[str] = ()
) -> Iterator[Shadow]:
    """Yield the shadows of the locked skills. An exact copy of a skill is not a shadow.

    `own_names` has the front-matter names of locked skills, which may differ from their keys in the
    lock. The project's installed skills are not searched.
    """
    lock = {name: entry for name, entry in project.lock.items() if entry.is_enabled}
    keys = {fold(name): key for key, name in own_names.items() if name}
    keys |= {fold(key): key for key in lock}
    folders = agent_folders(project, others)
    installed = project.installed_folders

    # An editable skill is searched like a hand-written one, for any name but its own.
    editable = {name: folder.resolve() for name, folder in project.editable_folders.items()}

    checked = set(installed)
    for label, place, key in _folders_with_locked_names(project.workspace, folders, keys):
        if place == editable.get(key):
            continue
        is_installed = place in installed and place.name == key
        if not is_installed and not _is_exact_copy(place, key, lock):
            links = _links_in_path(project.workspace.locate(label))
            yield Shadow(label, place, key, links=frozenset(links))
        checked.add(place)

    folders += map(project.workspace.label_of, editable.values())
    reached = list(walk(project.workspace, folders, skip=checked))
    skills = skill_folders(reached)
    for item in reached:
        if item.kind == "unreadable" and _could_be_a_skill(item):
            yield Shadow(item.label, item.real_path, "", item.problem, item.links)
        elif item.kind == "file" and _is_markdown(item) and not _is_skill_resource(item, skills):
            for shadow in _markdown_shadows(item, keys, lock):
                if editable.get(shadow.skill) not in shadow.real_path.parents:
                    yield shadow


def _children_by_folded_name(folder: Path) -> dict[str, list[Path]]:
    children: dict[str, list[Path]] = {}
    if folder.is_dir():
        for name in sorted(os.listdir(folder)):
            children.setdefault(fold(name), []).append(folder / name)
    return children


def _is_dead_end(path: Path, boundary: Path) -> bool:
    """Whether it is a link that cannot be followed, or an empty folder such as a submodule's."""
    if not (path.exists() and Path(os.path.realpath(path)).is_relative_to(boundary)):
        return True
    return path.is_dir() and not os.listdir(path)


def _boundary(workspace: Workspace) -> Path:
    """The folder that links are not followed out of."""
    root = workspace.root
    return Path(root.anchor) if workspace.is_global else checkout_root(root) or root


def _children(folder: DiscoveredPath) -> Iterator[DiscoveredPath]:
    for entry in sorted(os.scandir(folder.real_path), key=lambda entry: entry.name):
        child = folder._replace(parts=(*folder.parts, entry.name), real_path=Path(entry.path))
        if is_link(entry):
            yield child._replace(kind="link")
        elif entry.is_file():
            yield child._replace(kind="file")
        elif entry.is_dir() and entry.name != ".git":
            yield child


def _follow(link: DiscoveredPath, boundary: Path) -> DiscoveredPath:
    real = Path(os.path.realpath(link.real_path))
    item = link._replace(real_path=real, links=link.links | _links_in_path(link.real_path))
    if not real.is_relative_to(boundary):
        return item._replace(kind="unreadable", problem="is a link that leaves the repository")
    try:
        mode = real.stat().st_mode
    except OSError:
        return item._replace(kind="unreadable", problem="is a link that leads nowhere")
    if stat.S_ISDIR(mode):
        return item._replace(kind="folder")
    if stat.S_ISREG(mode):
        return item._replace(kind="file")
    return item._replace(kind="unreadable", problem="is a link to a device, pipe or socket")


def _links_in_path(path: Path) -> set[Path]:
    """Return every link that resolving the path would follow."""
    links: set[Path] = set()
    pending = [path]
    while pending:
        current = pending.pop()
        for part in filter(is_link, (current, *current.parents)):
            link = Path(os.path.realpath(part.parent), part.name)
            if link not in links:
                links.add(link)
                pending.append(link.parent / read_link(link))
    return links


def _folders_with_locked_names(
    workspace: Workspace, folders: list[str], keys: Mapping[str, str]
) -> Iterator[tuple[str, Path, str]]:
    """Yield the label, real path and lock key of each. Some agents name a skill by its folder."""
    seen = set()
    for folder in folders:
        real = Path(os.path.realpath(workspace.locate(folder)))
        if real.is_dir() and real not in seen:
            seen.add(real)
            for name in sorted(os.listdir(real)):
                if key := keys.get(fold(name)):
                    child = real / name
                    place = Path(os.path.realpath(child)) if is_link(child) else child
                    yield f"{folder}/{name}", place, key


def _markdown_shadows(
    markdown: DiscoveredPath, keys: Mapping[str, str], lock: Lock
) -> Iterator[Shadow]:
    try:
        names = _skill_names(markdown)
    except ContentError as error:
        problem = f"has no name that can be read: {error.message}"
        yield Shadow(markdown.label, markdown.real_path, "", problem, markdown.links)
        return
    except OSError as error:
        yield Shadow(
            markdown.label,
            markdown.real_path,
            "",
            f"cannot be read: {error.strerror}",
            markdown.links,
        )
        return
    shadowed = {keys[name] for name in map(fold, names) if name in keys}
    for key in sorted(shadowed):
        if not (
            is_skill_file(markdown.real_path.name)
            and _is_exact_copy(markdown.real_path.parent, key, lock)
        ):
            yield Shadow(markdown.label, markdown.real_path, key, links=markdown.links)


def _skill_names(markdown: DiscoveredPath) -> list[str]:
    """Return the names that an agent could give a Markdown file as a skill."""
    if is_skill_file(markdown.parts[-1]):
        return declared_names(read_skill_file(markdown.real_path)) or [*markdown.parts[-2:-1]]
    with markdown.real_path.open("rb") as file:
        has_front_matter = b"---" in file.read(KIB)
    return declared_names(read_skill_file(markdown.real_path)) if has_front_matter else []


def _is_exact_copy(folder: Path, key: str, lock: Lock) -> bool:
    found = find_copy(folder, lock[key].written)
    return found is not None and not unhashed_paths(key, lock[key], found)


def _is_markdown(item: DiscoveredPath) -> bool:
    return bool(item.parts) and item.parts[-1].lower().endswith(".md")


def _could_be_a_skill(item: DiscoveredPath) -> bool:
    """False for a link to a file that is not Markdown, such as a virtual environment's Python."""
    return _is_markdown(item) or not os.path.isfile(item.real_path)


def _is_skill_resource(markdown: DiscoveredPath, skills: set[tuple[str, ...]]) -> bool:
    if is_skill_file(markdown.parts[-1]):
        return False
    for depth, name in enumerate(markdown.parts[:-1]):
        if name in _RESOURCE_FOLDERS and (markdown.folder, *markdown.parts[:depth]) in skills:
            return True
    return False
