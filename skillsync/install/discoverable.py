"""Everything that an agent can reach in a project, whether or not the lock knows of it."""

import os
import stat
from collections import deque
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from skillsync.content.folder import checkout_root, is_link, read_link
from skillsync.content.frontmatter import declared_names, read_skill_file
from skillsync.content.paths import fold, is_skill_file
from skillsync.errors import ContentError
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import unhashed_paths
from skillsync.limits import KIB
from skillsync.store.copies import find_copy
from skillsync.workspace.agents import known_folders
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import Workspace

_MOST_REPEATED = 2_000  # entries of folders that several new links lead to, as links multiply


class Reached(NamedTuple):
    """A file, link or folder below one of the folders that agents read."""

    kind: Literal["file", "folder", "link", "unreadable"]
    folder: str  # the agent's folder, from the project's root
    parts: tuple[str, ...]  # the path in that folder, as the agent sees it
    place: Path  # where it really is
    links: frozenset[Path] = frozenset()  # every link on the way to it
    problem: str = ""  # why it is unreadable

    @property
    def label(self) -> str:
        return "/".join((self.folder, *self.parts))


def agent_folders(project: Project, others: Iterable[str] = ()) -> list[str]:
    """The targets, the agents' own folders and `others` that exist, in every spelling on disk.

    Linux keeps `.Claude/skills` apart from `.claude/skills`, but a checkout on macOS does not.
    Where the way to one ends in something that another checkout may fill, that is given instead.
    """
    workspace, boundary = project.workspace, _boundary(project.workspace)
    known = known_folders(is_global=workspace.is_global)
    spellings = cache(_spellings)
    found: list[Path] = []
    for label in (*project.by_label, *known, *others):
        place = Path(os.path.normpath(workspace.locate(label)))
        tops = filter(None, (workspace.root, workspace.home or boundary))
        places = [top for top in tops if place.is_relative_to(top)][:1]
        for part in place.relative_to(places[0]).parts if places else ():
            found += [place for place in places if _is_blind_end(place, boundary)]
            places = [match for place in places for match in spellings(place).get(fold(part), ())]
        found += places
    # A label with `..` after a link leads elsewhere than it reads.
    real = set(map(os.path.realpath, found))
    found += [x.path for x in project.targets if x.path.is_dir() and str(x.path) not in real]
    return list(dict.fromkeys(map(workspace.label_of, found)))


def _spellings(folder: Path) -> dict[str, list[Path]]:
    """What a folder holds, by folded name."""
    found: dict[str, list[Path]] = {}
    for name in sorted(os.listdir(folder)) if folder.is_dir() else ():
        found.setdefault(fold(name), []).append(folder / name)
    return found


def _is_blind_end(place: Path, boundary: Path) -> bool:
    """A link that cannot be followed, or an empty folder, as a submodule leaves."""
    if not (place.exists() and Path(os.path.realpath(place)).is_relative_to(boundary)):
        return True
    return place.is_dir() and not os.listdir(place)


def _boundary(workspace: Workspace) -> Path:
    root = workspace.root
    return Path(root.anchor) if workspace.is_global else checkout_root(root) or root


def walk(
    workspace: Workspace,
    folders: Iterable[str],
    skip: Container[Path] = (),
    new_links: Container[Path] = (),
) -> Iterator[Reached]:
    """Follow links as agents do, but not out of the repository, nor into the places in `skip`.

    A link is yielded, and later what it leads to. Each folder is entered once, under its own
    name if it has one, and once more through each of `new_links`.
    """
    boundary = _boundary(workspace)
    pending: deque[Reached] = deque()
    for label in folders:
        place = workspace.locate(label)
        if (real := Path(os.path.realpath(place))) == place:
            pending.appendleft(Reached("folder", label, (), real))
        else:
            pending.append(_follow(Reached("link", label, (), place), boundary))

    routes: dict[Path, set[frozenset[Path]]] = {}
    repeated = 0
    while pending:
        item = pending.popleft()
        yield item
        if item.kind != "folder" or item.place in skip:
            continue
        route = frozenset(link for link in item.links if link in new_links)
        taken = routes.setdefault(item.place, set())
        if route in taken:
            continue
        is_a_repeat = bool(route) and any(taken)
        taken.add(route)
        if is_a_repeat and repeated > _MOST_REPEATED:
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


def skill_folders(reached: Iterable[Reached]) -> set[tuple[str, ...]]:
    """The agent's folder and the parts of each folder that has a `SKILL.md`."""
    return {(x.folder, *x.parts[:-1]) for x in reached if x.parts and is_skill_file(x.parts[-1])}


def _children(folder: Reached) -> Iterator[Reached]:
    for entry in sorted(os.scandir(folder.place), key=lambda entry: entry.name):
        child = folder._replace(parts=(*folder.parts, entry.name), place=Path(entry.path))
        if is_link(entry):
            yield child._replace(kind="link")
        elif entry.is_file():
            yield child._replace(kind="file")
        elif entry.is_dir() and entry.name != ".git":
            yield child


def _follow(link: Reached, boundary: Path) -> Reached:
    real = Path(os.path.realpath(link.place))
    item = link._replace(place=real, links=link.links | links_on_the_way(link.place))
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


def links_on_the_way(path: Path) -> set[Path]:
    links: set[Path] = set()
    pending = [path]
    while pending:
        current = pending.pop()
        for step in filter(is_link, (current, *current.parents)):
            link = Path(os.path.realpath(step.parent), step.name)
            if link not in links:
                links.add(link)
                pending.append(link.parent / read_link(link))
    return links


# JOINED install.shadows:
# Finds what could reach an agent under a locked skill's name, without being that skill.

# No agent takes a page in one of these folders of a skill for a skill of its own.
_PARTS_OF_A_SKILL = ("references", "scripts", "agents")


class Shadow(NamedTuple):
    label: str
    place: Path  # a folder or a file
    skill: str  # its key in the lock; empty when `problem` hides which name it has
    problem: str = ""
    links: frozenset[Path] = frozenset()  # every link on the way to it


def find_shadows(
    project: Project, own_names: Mapping[str, str], others: Iterable[str] = ()
) -> Iterator[Shadow]:
    """`own_names` has the front-matter names of locked skills, which may differ from their keys.

    The project's installed skills are not searched. An exact copy of one is no shadow.
    """
    lock = project.lock
    keys = {fold(name): key for key, name in own_names.items() if name}
    keys |= {fold(key): key for key in lock}
    folders = agent_folders(project, others)
    installed = project.installed_folders

    settled = set(installed)
    for label, place, key in _named_folders(project.workspace, folders, keys):
        is_installed = place in installed and place.name == key
        if not is_installed and not _is_exact_copy(place, key, lock):
            links = links_on_the_way(project.workspace.locate(label))
            yield Shadow(label, place, key, links=frozenset(links))
        settled.add(place)

    reached = list(walk(project.workspace, folders, skip=settled))
    skills = skill_folders(reached)
    for item in reached:
        if item.kind == "unreadable" and _could_be_a_skill(item):
            yield Shadow(item.label, item.place, "", item.problem, item.links)
        elif item.kind == "file" and _is_page(item) and not _is_part_of_a_skill(item, skills):
            yield from _page_shadows(item, keys, lock)


def _named_folders(
    workspace: Workspace, folders: list[str], keys: Mapping[str, str]
) -> Iterator[tuple[str, Path, str]]:
    """Some agents know a skill by its folder's name."""
    seen = set()
    for folder in folders:
        real = Path(os.path.realpath(workspace.locate(folder)))
        if real.is_dir() and real not in seen:
            seen.add(real)
            for name in sorted(os.listdir(real)):
                if key := keys.get(fold(name)):
                    yield f"{folder}/{name}", Path(os.path.realpath(real / name)), key


def _page_shadows(page: Reached, keys: Mapping[str, str], lock: Lock) -> Iterator[Shadow]:
    try:
        names = _names(page)
    except ContentError as error:
        problem = f"has no name that can be read: {error.message}"
        yield Shadow(page.label, page.place, "", problem, page.links)
        return
    except OSError as error:
        yield Shadow(page.label, page.place, "", f"cannot be read: {error.strerror}", page.links)
        return
    for key in sorted({keys[fold(name)] for name in names if fold(name) in keys}):
        if not (is_skill_file(page.place.name) and _is_exact_copy(page.place.parent, key, lock)):
            yield Shadow(page.label, page.place, key, links=page.links)


def _names(page: Reached) -> list[str]:
    if is_skill_file(page.parts[-1]):
        return declared_names(read_skill_file(page.place)) or [*page.parts[-2:-1]]
    with page.place.open("rb") as file:
        has_front_matter = b"---" in file.read(KIB)
    return declared_names(read_skill_file(page.place)) if has_front_matter else []


def _is_exact_copy(folder: Path, key: str, lock: Lock) -> bool:
    found = find_copy(folder, lock[key].written)
    return found is not None and not unhashed_paths(key, lock[key], found)


def _is_page(item: Reached) -> bool:
    return bool(item.parts) and item.parts[-1].lower().endswith(".md")


def _could_be_a_skill(item: Reached) -> bool:
    """Not so a link to a program elsewhere, as in a skill's virtual environment."""
    return _is_page(item) or not os.path.isfile(item.place)


def _is_part_of_a_skill(page: Reached, skills: set[tuple[str, ...]]) -> bool:
    return not is_skill_file(page.parts[-1]) and any(
        name in _PARTS_OF_A_SKILL and (page.folder, *page.parts[:depth]) in skills
        for depth, name in enumerate(page.parts[:-1])
    )
