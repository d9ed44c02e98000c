"""An index of skills, which selects the ones that suit a request."""

import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.errors import UsageError
from skillsync.library import needing_adk
from skillsync.library.document import BrokenSkill, SkillDocument
from skillsync.library.ranking import Fields, Ranker
from skillsync.parallel import PerProcess

if TYPE_CHECKING:
    from google.adk.skills import Skill


@dataclass(frozen=True)
class SkillMatch:
    score: float
    skill: SkillDocument

    def prompt_block(self, max_chars: int = 2000) -> str:
        return self.skill.prompt_block(max_chars)


class SkillIndex:
    """Skills in order of name. Of two with one name, the first given is kept. Thread-safe."""

    def __init__(
        self, skills: Iterable[SkillDocument] = (), broken: Iterable[BrokenSkill] = ()
    ) -> None:
        self._by_name: dict[str, SkillDocument] = {}
        for skill in skills:
            self._by_name.setdefault(skill.name, skill)
        self._skills = sorted(self._by_name.values(), key=lambda skill: skill.name)
        self._ranker = PerProcess(partial(_build_ranker, self._skills))
        self.broken = tuple(broken)

    def __iter__(self) -> Iterator[SkillDocument]:
        return iter(self._skills)

    def __len__(self) -> int:
        return len(self._skills)

    def __contains__(self, skill: object) -> bool:
        """Accepts a document or a name."""
        return skill in self._by_name if isinstance(skill, str) else skill in self._skills

    def __reduce__(self) -> tuple[object, ...]:
        return SkillIndex, (self._skills, self.broken)  # the ranker holds a connection

    def __repr__(self) -> str:
        return f"<SkillIndex of {len(self)}, {len(self.broken)} broken>"

    def get(self, name: str) -> SkillDocument | None:
        return self._by_name.get(name)

    def select(
        self,
        query: str,
        *,
        top_k: int = 3,
        min_score: float = 0.0,
        include_tags: Iterable[str] = (),
        exclude_tags: Iterable[str] = (),
        available_tools: Iterable[str] | None = None,
    ) -> list[SkillMatch]:
        """Return the skills that suit a request, best first.

        A skill needs one of `include_tags`, if any are given, and none of `exclude_tags`.
        With `available_tools`, a skill whose `allowed-tools` names any other tool is skipped.
        """
        if not isinstance(query, str) or not query.strip():
            raise UsageError("the query is empty", hint="say what the skill should do")
        if isinstance(top_k, bool) or not isinstance(top_k, int) or top_k < 1:
            raise UsageError(f"top-k must be a whole number of at least 1, not {top_k!r}")
        if not isinstance(min_score, int | float) or math.isnan(min_score):
            raise UsageError("min-score must be a number")
        include = {tag.casefold() for tag in as_list(include_tags)}
        exclude = {tag.casefold() for tag in as_list(exclude_tags)}
        tools = None if available_tools is None else set(as_list(available_tools))

        def is_eligible(skill: SkillDocument) -> bool:
            tags = {tag.casefold() for tag in skill.tags}
            if tags & exclude or (include and not tags & include):
                return False
            if tools is None:
                return True
            for tool in skill.allowed_tools:
                # `Bash(git log:*)` is a use of the tool `Bash`.
                if tool not in tools and tool.partition("(")[0] not in tools:
                    return False
            return True

        matches = []
        for row, score in self._ranker.get().scores(query).items():
            if score >= min_score and is_eligible(self._skills[row]):
                matches.append(SkillMatch(score, self._skills[row]))
        return matches[:top_k]

    def write_to(self, folder: str | os.PathLike[str]) -> Path:
        """Write each skill to `folder/NAME`, for a framework that reads folders. Returns `folder`.

        Skills that an earlier call wrote there are updated or removed. Nothing else is touched:
        if another file is in the way, this raises `UsageError` and writes nothing.
        """
        from skillsync.library.writing import write_skills

        return write_skills(self._skills, folder)

    def for_adk(self) -> "list[Skill]":
        """Return the skills for google-adk's `SkillToolset(skills=...)`, with all their files."""
        with needing_adk():
            from skillsync.library.adk_skills import as_adk_skills

        return as_adk_skills(self._skills)


def merge_skill_indexes(*indexes: SkillIndex) -> SkillIndex:
    """Combine indexes. If two have a name the earlier wins, so give the local one first."""
    skills: list[SkillDocument] = []
    broken: list[BrokenSkill] = []
    for index in indexes:
        skills += index
        broken += index.broken
    return SkillIndex(skills, broken)


def as_list(names: Iterable[str] | None) -> list[str]:
    """A lone string is one name, not a list of letters."""
    return [names] if isinstance(names, str) else [str(name) for name in names or ()]


def _build_ranker(skills: Iterable[SkillDocument]) -> Ranker:
    return Ranker(Fields(skill.name, skill.description, skill.body, skill.tags) for skill in skills)
