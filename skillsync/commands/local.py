"""`list`, `match` and `validate`: the skills on disk, whoever put them there."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple, Self

from skillsync.content.lint import OFF_SPEC, LintKind
from skillsync.content.paths import is_skill_file
from skillsync.errors import UsageError, short_list
from skillsync.formats.entry import LockEntry
from skillsync.library.discovery import (
    Provenance,
    ValidatedSkill,
    deduplicate,
    holds_skills_itself,
    local_documents,
    own_licence,
    provenance,
    skill_folders,
    validate_skills,
)
from skillsync.library.document import SkillDocument
from skillsync.library.index import BrokenSkill, SkillIndex, SkillMatch
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.store.cache import Cache
from skillsync.workspace.compatibility import Arrival, warn_of_incompatibility
from skillsync.workspace.project import load_if_any
from skillsync.workspace.targets import Target, readers_of
from skillsync.workspace.workspace import Workspace

# What `validate` warns of without --strict. Unknown keys and unusual YAML are left out: they break
# the spec, but agents accept them.
_DEFAULT_WARNINGS = (OFF_SPEC - {LintKind.UNKNOWN_KEYS, LintKind.FANCY_YAML}) | {
    LintKind.CUT_DESCRIPTION,
    LintKind.LFS_POINTER,
}


@dataclass(frozen=True)
class SearchArea:
    """Where to look: a project's skill folders, and perhaps the root itself."""

    workspace: Workspace
    cwd: Path
    is_explicit: bool = False  # given with --path
    includes_root: bool = False

    @classmethod
    def from_path(cls, cwd: Path, path: str) -> Self:
        folder = (cwd / os.path.expanduser(path)).resolve()
        if is_skill_file(folder.name) and folder.exists():
            folder = folder.parent
        if not folder.is_dir():
            raise UsageError(f"`{path}` is not a folder")
        return cls(
            Workspace(folder), cwd, is_explicit=True, includes_root=holds_skills_itself(folder)
        )

    def folders(self, broken: list[BrokenSkill]) -> list[Path]:
        root = [self.workspace.root] if self.includes_root else []
        return [*skill_folders(self.workspace, broken), *root]

    def display_path(self, path: str) -> str:
        """Return a skill's folder for a message, relative to the current folder if it is inside."""
        folder = Path(path).parent if is_skill_file(Path(path).name) else Path(path)
        if self.workspace.is_global:
            return self.workspace.label_of(folder)
        if folder.is_relative_to(self.cwd):
            return folder.relative_to(self.cwd).as_posix()
        return folder.as_posix()


class ListedSkill(NamedTuple):
    key: str  # its name in the lock, if it is locked
    skill: SkillDocument
    provenance: Provenance
    path: str  # of the copy that the provenance describes
    licence: str


class Issue(NamedTuple):
    """An error or a warning of `validate`."""

    path: str
    message: str


@dataclass(frozen=True)
class Validation:
    count: int
    errors: list[Issue]
    warnings: list[Issue]


def list_skills(area: SearchArea, settings: Settings, reporter: Reporter) -> list[ListedSkill]:
    project, workspace = None, area.workspace
    with suppress(UsageError):  # the search for skills reports a broken manifest
        nearest = workspace if workspace.is_global else Workspace.find_or_new(workspace.root)
        project = load_if_any(nearest, reporter)
    skills = deduplicate(_read_documents(area, reporter), project)
    lock = project.lock if project else {}
    cache = Cache(settings.cache_folder, reporter)
    listed = []
    for key, skill in skills:
        origin, path = provenance(skill, project)
        listed.append(ListedSkill(key, skill, origin, path, _licence(skill, lock.get(key), cache)))
    return listed


def match(
    area: SearchArea,
    reporter: Reporter,
    query: str,
    *,
    top_k: int,
    min_score: float,
    include_tags: Sequence[str],
    exclude_tags: Sequence[str],
) -> list[SkillMatch]:
    return SkillIndex(_read_documents(area, reporter)).select(
        query,
        top_k=top_k,
        min_score=min_score,
        include_tags=include_tags,
        exclude_tags=exclude_tags,
    )


def validate(area: SearchArea, reporter: Reporter, *, strict: bool) -> Validation:
    broken: list[BrokenSkill] = []
    total, skills = validate_skills(area.folders(broken), broken)
    errors = [Issue(skill.path, skill.message) for skill in broken]
    if area.is_explicit and not total:
        where = "here" if area.includes_root else "in this project's skill folders"
        errors.append(Issue(str(area.workspace.root), f"there is no SKILL.md {where}"))

    warnings = []
    for skill in skills:
        for notice in skill.lints:
            issue = Issue(str(skill.file), notice.message)
            if strict and notice.kind in OFF_SPEC:
                errors.append(issue)
            elif notice.kind in _DEFAULT_WARNINGS:
                warnings.append(issue)
        if missing := skill.missing_siblings:
            message = f"it refers to a skill that is not beside it: {short_list(missing)}"
            warnings.append(Issue(str(skill.file), message))
    _warn_of_agent_compatibility(area, skills, reporter)
    return Validation(total, errors, warnings)


def _licence(skill: SkillDocument, entry: LockEntry | None, cache: Cache) -> str:
    """Return the licence from the lock, the cache or the skill's files. No source is asked."""
    if entry and entry.licence:
        return entry.licence
    cached = cache.licences.get(entry) if entry else None
    if cached:
        return cached.licence
    return "" if entry and entry.patch else own_licence(skill)


def _warn_of_agent_compatibility(
    area: SearchArea, skills: list[ValidatedSkill], reporter: Reporter
) -> None:
    @cache
    def agents(folder: Path) -> set[str]:
        readers = readers_of(area.workspace, [Target("", folder.resolve())])
        return {agent.title for agent in readers}

    arrivals = (
        Arrival(
            skill.file.parent.name, skill.own_name, skill.lints, agents(skill.file.parent.parent)
        )
        for skill in skills
    )
    warn_of_incompatibility((arrival for arrival in arrivals if arrival.agents), reporter)


def _read_documents(area: SearchArea, reporter: Reporter) -> list[SkillDocument]:
    broken: list[BrokenSkill] = []
    skills = local_documents(area.folders(broken), broken)
    for skipped in broken:
        reporter.warn(f"skipped {area.display_path(skipped.path)}: {skipped.message}")
    return skills
