"""Hides kept paths from git for good, in the clone's own `info/exclude`.

A skill's `.gitignore` hides them too, but a pull or another branch can take that away, and leave
the user's files behind.
"""

import os
from pathlib import Path

from skillsync.content.folder import checkout_root, replace_file
from skillsync.content.kept import bare_paths, folders_of
from skillsync.errors import SourceError
from skillsync.formats.entry import Lock
from skillsync.git.patterns import literal_pattern
from skillsync.reporter import Reporter
from skillsync.workspace.project import Project

_COMMENT = b"# A path that a skill keeps or once kept, from skillsync:"


def exclude_kept_paths(project: Project, lock: Lock, reporter: Reporter) -> None:
    """A rule goes again only when the skill comes to have files of its own there."""
    for target in project.targets:
        top = checkout_root(target.path)
        if top is None or not target.path.is_relative_to(top):
            continue
        start = target.path.relative_to(top).as_posix()
        skills = {
            f"{start}/{name}": entry
            for name, entry in lock.items()
            if target in project.targets_of(entry)
        }
        try:
            _update(_exclude_file(top), skills)
        except (OSError, SourceError) as error:
            if any(entry.keep for entry in skills.values()):
                reporter.warn(f"could not add the kept paths to git's info/exclude: {error}")


def _update(file: Path, skills: Lock) -> None:
    """`skills` are keyed by their folders, from the top of the repository."""
    old = file.read_bytes().splitlines(keepends=True) if file.exists() else []
    lines = _without_shipped(old, skills) if _COMMENT + b"\n" in old else list(old)
    present = {line.rstrip(b"\r\n") for line in lines}
    for folder, entry in skills.items():
        for path in sorted(bare_paths(entry.keep)):
            if (rule := _rule(folder, path)) not in present:
                ending = b"\n" if lines and not lines[-1].endswith(b"\n") else b""
                lines += [ending + _COMMENT + b"\n", rule + b"\n"]
    if lines != old:
        file.parent.mkdir(exist_ok=True)
        replace_file(file.resolve(), b"".join(lines))


def _without_shipped(lines: list[bytes], skills: Lock) -> list[bytes]:
    shipped: set[bytes] = set()
    for folder, entry in skills.items():
        for path in entry.listing.files:
            shipped.update(_rule(folder, part) + b"\n" for part in (path, *folders_of(path)))
    staying: list[bytes] = []
    for line in lines:
        if line in shipped and staying[-1:] == [_COMMENT + b"\n"]:
            staying.pop()
        else:
            staying.append(line)
    return staying


def _rule(folder: str, path: str) -> bytes:
    return os.fsencode(literal_pattern(f"{folder}/{path}"))


def _exclude_file(top: Path) -> Path:
    """As gitrepository-layout has it. Starting git would double an install with nothing to do."""
    folder = top / ".git"
    if folder.is_file():  # a submodule, or a worktree
        folder = top / _read_path(folder).removeprefix("gitdir: ")
    if (folder / "commondir").is_file():
        folder /= _read_path(folder / "commondir")
    if not (folder / "HEAD").exists():
        raise SourceError(f"{folder} is not a repository")
    return folder / "info/exclude"


def _read_path(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).rstrip("\r\n")
