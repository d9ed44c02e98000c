"""Finds the skills of a commit, within limits."""

import posixpath
from collections.abc import Iterator
from contextlib import suppress

from skillsync.content.folder import LinkError
from skillsync.content.paths import is_dropped, is_skill_file
from skillsync.content.pointers import parse_pointer
from skillsync.errors import ContentError, SkillsyncError
from skillsync.git.objects import EXECUTABLE, FILE, FOLDER
from skillsync.sources.client import About, read_about
from skillsync.sources.git.large_files import LargeFiles
from skillsync.sources.git.snapshot import Snapshot
from skillsync.sources.values import LARGEST_BROWSED, MOST_PATHS_SEARCHED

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
