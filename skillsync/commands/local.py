"""`list`, `match` and `validate`: the skills on disk, whoever put them there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.notices import OFF_SPEC, Oddity
from skillsync.content.paths import is_skill_file
from skillsync.errors import UsageError, some
from skillsync.formats.entry import Entry
from skillsync.library.discovery import (
    Examined,
    Provenance,
    distinct,
    examine,
    holds_skills_itself,
    local_documents,
    own_licence,
    provenance,
    skill_folders,
)
from skillsync.library.document import SkillDocument
from skillsync.library.index import BrokenSkill, SkillIndex, SkillMatch
from skillsync.reporter import Reporter
from skillsync.resolve.hazards import Arrival, tell_hazards
from skillsync.settings import Settings
from skillsync.store.cache import Cache
from skillsync.workspace.project import load_if_any
from skillsync.workspace.targets import Target, readers_of
from skillsync.workspace.workspace import Workspace

# Agents have keys and YAML of their own, which only the spec minds.
_ALWAYS_MENTIONED = (OFF_SPEC - {Oddity.UNKNOWN_KEYS, Oddity.FANCY_YAML}) | {
    Oddity.CUT_DESCRIPTION,
    Oddity.LFS_POINTER,
}


@dataclass(frozen=True)
class Area:
    """Where to look: a project's skill folders, and perhaps the root itself."""

    workspace: Workspace
    cwd: Path
    is_named: bool = False  # by --path
    includes_root: bool = False

    @classmethod
    def named(cls, cwd: Path, path: str) -> Self:
        place = (cwd / os.path.expanduser(path)).resolve()
        if is_skill_file(place.name) and place.exists():
            place = place.parent
        if not place.is_dir():
            raise UsageError(f"`{path}` is not a folder")
        return cls(Workspace(place), cwd, is_named=True, includes_root=holds_skills_itself(place))

    def folders(self, broken: list[BrokenSkill]) -> list[Path]:
        own = [self.workspace.root] if self.includes_root else []
        return [*skill_folders(self.workspace, broken), *own]

    def shown(self, path: str) -> str:
        """A skill's place, as short as it can be."""
        place = Path(path).parent if is_skill_file(Path(path).name) else Path(path)
        if self.workspace.is_global:
            return self.workspace.label_of(place)
        return (place.relative_to(self.cwd) if place.is_relative_to(self.cwd) else place).as_posix()


class Listed(NamedTuple):
    key: str  # in the lock, if it is there
    skill: SkillDocument
    provenance: Provenance
    path: str  # of the copy that the provenance describes
    licence: str


class Remark(NamedTuple):
    path: str
    message: str


@dataclass(frozen=True)
class Validation:
    count: int
    errors: list[Remark]
    warnings: list[Remark]


def list_skills(area: Area, settings: Settings, reporter: Reporter) -> list[Listed]:
    project, workspace = None, area.workspace
    with suppress(UsageError):  # the search for skills reports a broken manifest
        nearest = workspace if workspace.is_global else Workspace.find_or_new(workspace.root)
        project = load_if_any(nearest, reporter)
    skills = distinct(_documents(area, reporter), project)
    lock, cache = project.lock if project else {}, Cache(settings.cache_folder, reporter)
    return [
        Listed(key, x, *provenance(x, project), _licence(x, lock.get(key), cache))
        for key, x in skills
    ]


def _licence(skill: SkillDocument, entry: Entry | None, cache: Cache) -> str:
    """As far as this machine knows."""
    if entry and entry.licence:
        return entry.licence
    if terms := entry and cache.terms.get(entry):
        return terms.licence
    return "" if entry and entry.patch else own_licence(skill)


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


def validate(area: Area, reporter: Reporter, *, strict: bool) -> Validation:
    broken: list[BrokenSkill] = []
    total, skills = examine(area.folders(broken), broken)
    errors = [Remark(skill.path, skill.message) for skill in broken]
    if area.is_named and not total:
        where = "here" if area.includes_root else "in this project's skill folders"
        errors.append(Remark(str(area.workspace.root), f"there is no SKILL.md {where}"))

    warnings = []
    for skill in skills:
        for notice in skill.notices:
            remark = Remark(str(skill.file), notice.message)
            if strict and notice.kind in OFF_SPEC:
                errors.append(remark)
            elif notice.kind in _ALWAYS_MENTIONED:
                warnings.append(remark)
        if missing := skill.missing_siblings:
            message = f"it refers to a skill that is not beside it: {some(missing)}"
            warnings.append(Remark(str(skill.file), message))
    _tell_what_agents_do(area, skills, reporter)
    return Validation(total, errors, warnings)


def _tell_what_agents_do(area: Area, skills: list[Examined], reporter: Reporter) -> None:
    @cache
    def agents(folder: Path) -> list[str]:
        return [x.title for x in readers_of(area.workspace, [Target("", folder.resolve())])]

    arrivals = (
        Arrival(x.file.parent.name, x.own_name, x.notices, agents(x.file.parent.parent))
        for x in skills
    )
    tell_hazards((arrival for arrival in arrivals if arrival.agents), reporter)


def _documents(area: Area, reporter: Reporter) -> list[SkillDocument]:
    broken: list[BrokenSkill] = []
    skills = local_documents(area.folders(broken), broken)
    for skipped in broken:
        reporter.warn(f"skipped {area.shown(skipped.path)}: {skipped.message}")
    return skills
