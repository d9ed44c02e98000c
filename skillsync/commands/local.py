"""`match` and `validate`: the skills on disk, whoever put them there."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillsync.commands.needs_on_disk import find_lacking_on_disk
from skillsync.commands.search_area import SearchArea, read_documents
from skillsync.content.lint import OFF_SPEC, LintKind
from skillsync.install.lacks import describe
from skillsync.library.document import BrokenSkill
from skillsync.library.index import SkillIndex, SkillMatch
from skillsync.library.left_out import find_left_out
from skillsync.library.validation import ValidatedSkill, validate_skills
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.compatibility import Arrival, warn_of_incompatibility
from skillsync.workspace.targets import Target, readers_of

# What `validate` warns of without --strict. Unknown keys and unusual YAML are left out: they break
# the spec, but agents accept them.
_DEFAULT_WARNINGS = (OFF_SPEC - {LintKind.UNKNOWN_KEYS, LintKind.FANCY_YAML}) | {
    LintKind.CUT_DESCRIPTION,
    LintKind.LFS_POINTER,
}


class Issue(NamedTuple):
    """An error or a warning of `validate`."""

    path: str
    message: str


@dataclass(frozen=True)
class Validation:
    count: int
    errors: list[Issue]
    warnings: list[Issue]
    notes: list[str]  # on what the skills lack, such as the command that brings it


def match(
    area: SearchArea,
    settings: Settings,
    reporter: Reporter,
    query: str,
    *,
    top_k: int,
    min_score: float,
    include_tags: Sequence[str],
    exclude_tags: Sequence[str],
) -> list[SkillMatch]:
    skills = read_documents(area, reporter)
    left_out = find_left_out(area.workspace, skills, settings, reporter)
    for path, error in left_out.items():
        reporter.warn(f"skipped {area.display_path(path)}: {error.message}")
    return SkillIndex(skill for skill in skills if skill.path not in left_out).select(
        query,
        top_k=top_k,
        min_score=min_score,
        include_tags=include_tags,
        exclude_tags=exclude_tags,
    )


def validate(
    area: SearchArea, settings: Settings, reporter: Reporter, *, strict: bool
) -> Validation:
    broken: list[BrokenSkill] = []
    folders = area.folders(broken)
    total, skills = validate_skills(folders, broken)
    lacking = find_lacking_on_disk(area.workspace, settings, folders, skills)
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
        for clause in describe(lacking.by_skill.get(str(skill.file), ())):
            warnings.append(Issue(str(skill.file), f"it {clause}"))
    _warn_of_agent_compatibility(area, skills, reporter)
    notes = [*lacking.notes, *(remedy.hint for remedy in lacking.remedies)]
    return Validation(total, errors, warnings, notes)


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
