"""`list`, `match` and `validate`: the skills on disk, whoever put them there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.agents import inventory
from skillsync.agents.discovery import local_documents, skill_folders
from skillsync.agents.document import SkillDocument
from skillsync.agents.index import BrokenSkill, SkillIndex, SkillMatch
from skillsync.content.paths import is_skill_file
from skillsync.errors import UsageError
from skillsync.reporter import Reporter
from skillsync.workspace.project import load_if_any
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Area:
    """Where to look: a project's skill folders, and perhaps the root itself."""

    root: Path
    cwd: Path
    is_named: bool = False  # by --path
    includes_root: bool = False

    @classmethod
    def of(cls, cwd: Path, path: str | None) -> Self:
        if path is None:
            return cls(Workspace.find_or_new(cwd).root, cwd)
        place = (cwd / os.path.expanduser(path)).resolve()
        if is_skill_file(place.name) and place.exists():
            place = place.parent
        if not place.is_dir():
            raise UsageError(f"`{path}` is not a folder")
        has_skill_folders = any(folder.is_dir() for folder in skill_folders(place, []))
        is_project = Workspace(place).has_manifest or has_skill_folders
        is_skill = any(map(is_skill_file, os.listdir(place)))
        return cls(place, cwd, is_named=True, includes_root=is_skill or not is_project)

    @property
    def extra_folders(self) -> list[Path]:
        return [self.root] if self.includes_root else []

    def shown(self, path: str) -> str:
        """A skill's place, as short as it can be."""
        place = Path(path).parent if is_skill_file(Path(path).name) else Path(path)
        return (place.relative_to(self.cwd) if place.is_relative_to(self.cwd) else place).as_posix()


class Listed(NamedTuple):
    skill: SkillDocument
    provenance: inventory.Provenance


class Remark(NamedTuple):
    path: str
    message: str


@dataclass(frozen=True)
class Validation:
    count: int
    errors: list[Remark]
    warnings: list[Remark]


def list_skills(area: Area, reporter: Reporter) -> list[Listed]:
    project = None
    with suppress(UsageError):  # the search for skills reports a broken manifest
        project = load_if_any(Workspace.find_or_new(area.root), reporter)
    skills = inventory.distinct(_documents(area, reporter), project)
    return [Listed(skill, inventory.provenance(skill, project)) for skill in skills]


def match(
    area: Area,
    reporter: Reporter,
    query: str,
    *,
    top_k: int,
    min_score: float,
    include_tags: Sequence[str],
    exclude_tags: Sequence[str],
) -> list[SkillMatch]:
    return SkillIndex(_documents(area, reporter)).select(
        query,
        top_k=top_k,
        min_score=min_score,
        include_tags=include_tags,
        exclude_tags=exclude_tags,
    )


def validate(area: Area, *, strict: bool) -> Validation:
    total, broken, departures = inventory.validate(area.root, area.extra_folders)
    errors = [Remark(skill.path, skill.message) for skill in broken]
    if area.is_named and not total:
        where = "here" if area.includes_root else "in this project's skill folders"
        errors.append(Remark(str(area.root), f"there is no SKILL.md {where}"))
    warnings = [Remark(path, notice.message) for path, notice in departures]
    if strict:
        return Validation(total, errors + warnings, [])
    return Validation(total, errors, warnings)


def _documents(area: Area, reporter: Reporter) -> list[SkillDocument]:
    broken: list[BrokenSkill] = []
    skills = local_documents(area.root, area.extra_folders, broken)
    for skipped in broken:
        reporter.warn(f"skipped {area.shown(skipped.path)}: {skipped.message}")
    return skills
