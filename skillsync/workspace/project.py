"""Finds a project and loads it. Its paths are checked here, before anything follows them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillsync.content.folder import is_present
from skillsync.content.paths import check_portable, fold
from skillsync.errors import ContentError, SkillsyncError, UsageError, suggestion
from skillsync.formats.lockfile import LOCK_FILE, MAX_LOCK, Lock, parse_lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, Manifest, parse_manifest
from skillsync.formats.toml_text import read_text
from skillsync.reporter import Reporter
from skillsync.sources.spec import PathSource

STAGING_PREFIX = ".skillsync-tmp-"


class Target(NamedTuple):
    label: str  # as the user wrote it
    path: Path  # with links resolved


@dataclass(frozen=True)
class Project:
    root: Path
    manifest: Manifest
    targets: tuple[Target, ...]
    lock: Lock
    has_lock: bool

    @property
    def was_interrupted(self) -> bool:
        return any(map(os.path.lexists, staging_folders(self)))

    def require_declared(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.manifest.skills:
                hint = suggestion(name, self.manifest.skills) or "see `skillsync list`"
                raise UsageError(f"`{name}` is not declared in {MANIFEST_FILE}", hint=hint)


def find_root(start: Path) -> Path | None:
    start = Path(os.path.realpath(start))
    return next((p for p in (start, *start.parents) if is_present(p / MANIFEST_FILE)), None)


def require_root(start: Path) -> Path:
    if root := find_root(start):
        return root
    raise UsageError(
        f"there is no {MANIFEST_FILE} here or in a parent folder",
        hint="run `skillsync init` or `skillsync add`",
    )


def read_manifest(root: Path, project: str | None = None, location: str | None = None) -> Manifest:
    text = read_text(inside(root, MANIFEST_FILE), MAX_MANIFEST)
    if text is None:
        raise UsageError(f"{MANIFEST_FILE} is missing, or is a link that points at nothing")
    return parse_manifest(text, project, location)


def read_lock_text(root: Path) -> str | None:
    return read_text(inside(root, LOCK_FILE), MAX_LOCK)


def load_project(root: Path, manifest: Manifest | None = None) -> Project:
    manifest = manifest or read_manifest(root)
    text = read_lock_text(root)
    lock = {} if text is None else parse_lock(text)
    return Project(root, manifest, resolve_targets(root, manifest), lock, text is not None)


def nearby_project(start: Path, reporter: Reporter) -> Project | None:
    """For commands that need no project, and so can do without its lock."""
    if (root := find_root(start)) is None:
        return None
    manifest = read_manifest(root)
    targets = resolve_targets(root, manifest)
    try:
        return load_project(root, manifest)
    except SkillsyncError as error:
        reporter.warn(f"going without the lock: {error.message}")
        return Project(root, manifest, targets, {}, has_lock=False)


def inside(root: Path, written: str, what: str = "") -> Path:
    """The real path of something that we write, which a link must not lead astray."""
    what = what or written
    if "\0" in written:
        raise UsageError(f"{what} is not a path")
    real = Path(os.path.realpath(root / written))
    if real == root:
        raise UsageError(f"{what} is the project's root", hint="use a folder such as .skills")
    if not real.is_relative_to(root):
        raise UsageError(f"{what} leads outside the project")
    relative = real.relative_to(root).as_posix()
    if any(part == ".git" or part.startswith(STAGING_PREFIX) for part in fold(relative).split("/")):
        raise UsageError(f"{what} is inside .git or a staging folder")
    try:
        check_portable(relative)
    except ContentError as error:
        raise UsageError(f"{what} is not usable: {error.message}") from None
    return real


def resolve_targets(root: Path, manifest: Manifest) -> tuple[Target, ...]:
    targets: dict[Path, Target] = {}
    for label in manifest.targets:
        if label.startswith("~"):
            raise UsageError(f"the target `{label}` leads outside the project")
        path = inside(root, label, f"the target `{label}`")
        taken = any(os.path.lexists(p) and not p.is_dir() for p in (path, *path.parents))
        if taken or fold(path.relative_to(root).parts[0]) in (MANIFEST_FILE, LOCK_FILE):
            raise UsageError(f"the target `{label}` is not a folder")
        for other in targets.values():
            if path != other.path and _overlap(path, other.path):
                raise UsageError(f"the targets `{other.label}` and `{label}` lie in one another")
        targets.setdefault(path, Target(label.rstrip("/"), path))

    for name, (source, _) in manifest.skills.items():
        if isinstance(source, PathSource):
            place = Path(os.path.realpath(root / source.path))
            for target in targets.values():
                if _overlap(place, target.path):
                    raise UsageError(
                        f"its source `{source.path}` overlaps the target `{target.label}`",
                        hint="keep a source apart from the targets; "
                        "a skill written inside a target needs no entry",
                    ).about(name)
    return tuple(targets.values())


def staging_folder(place: Path) -> Path:
    """Beside a target or file, never in it: agents index hidden folders too."""
    name = STAGING_PREFIX + place.name
    # A rename cannot cross into a mounted volume, so there is no other place for it.
    if os.path.ismount(place) or (place.is_dir() and not os.access(place.parent, os.W_OK)):
        return place / name
    return place.with_name(name)


def staging_folders(project: Project) -> list[Path]:
    files = (inside(project.root, name) for name in (MANIFEST_FILE, LOCK_FILE))
    return [staging_folder(place) for place in (*files, *(t.path for t in project.targets))]


def _overlap(first: Path, second: Path) -> bool:
    return first.is_relative_to(second) or second.is_relative_to(first)
