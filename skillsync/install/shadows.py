"""Finds what could reach an agent under a locked skill's name, without being that skill."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from skillsync.content.frontmatter import declared_names, read_skill_file
from skillsync.content.limits import KIB
from skillsync.content.paths import fold, is_skill_file
from skillsync.errors import ContentError
from skillsync.formats.entry import Lock
from skillsync.formats.receipt import unhashed_paths
from skillsync.install.reach import Reached, agent_folders, links_on_the_way, skill_folders, walk
from skillsync.store.copies import find_copy
from skillsync.workspace.project import Project
from skillsync.workspace.workspace import Workspace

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
