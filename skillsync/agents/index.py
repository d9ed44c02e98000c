"""A set of skills to choose from."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from skillsync.agents.document import SkillDocument
from skillsync.agents.extras import needing_adk
from skillsync.agents.ranking import Fields, Ranker
from skillsync.errors import UsageError
from skillsync.per_process import PerProcess

if TYPE_CHECKING:
    from google.adk.skills import Skill


@dataclass(frozen=True)
class BrokenSkill:
    path: str
    message: str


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
        self._ranker = PerProcess(partial(_ranker_of, self._skills))
        self.broken = tuple(broken)

    def __iter__(self) -> Iterator[SkillDocument]:
        return iter(self._skills)

    def __len__(self) -> int:
        return len(self._skills)

    def __contains__(self, skill: object) -> bool:
        """For a document or a name."""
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
        """The skills that a request is about, best first.

        A skill needs one of `include_tags`, if any are given, and none of `exclude_tags`.
        With `available_tools`, one whose `allowed-tools` names another tool is passed over.
        """
        if not isinstance(query, str) or not query.strip():
            raise UsageError("the query is empty", hint="say what the skill should do")
        if isinstance(top_k, bool) or not isinstance(top_k, int) or top_k < 1:
            raise UsageError(f"top-k must be a whole number of at least 1, not {top_k!r}")
        if not isinstance(min_score, int | float) or math.isnan(min_score):
            raise UsageError("the least score must be a number")
        include = {tag.casefold() for tag in as_list(include_tags)}
        exclude = {tag.casefold() for tag in as_list(exclude_tags)}
        tools = None if available_tools is None else set(as_list(available_tools))

        def is_eligible(skill: SkillDocument) -> bool:
            tags = {tag.casefold() for tag in skill.tags}
            # `Bash(git log:*)` is a use of the tool `Bash`.
            needs = ({tool, tool.partition("(")[0]} for tool in skill.allowed_tools)
            equipped = tools is None or all(names & tools for names in needs)
            return equipped and not tags & exclude and (not include or bool(tags & include))

        matches = [
            SkillMatch(round(score, 4), self._skills[row])
            for row, score in self._ranker.get().scores(query).items()
            if round(score, 4) >= min_score and is_eligible(self._skills[row])
        ]
        return sorted(matches, key=lambda match: (-match.score, match.skill.name))[:top_k]

    def for_adk(self) -> "list[Skill]":
        """For google-adk's `SkillToolset(skills=...)`, each with all of its files."""
        with needing_adk():
            from skillsync.agents.adk_skills import as_adk_skills

        return as_adk_skills(self._skills)


def _ranker_of(skills: Iterable[SkillDocument]) -> Ranker:
    return Ranker(Fields(s.name, " ".join([s.description, *s.tags]), s.body) for s in skills)


def merge_skill_indexes(*indexes: SkillIndex) -> SkillIndex:
    """All their skills. On a name the earlier index wins, so give the local one first."""
    return SkillIndex(
        (skill for index in indexes for skill in index),
        (broken for index in indexes for broken in index.broken),
    )


def as_list(names: Iterable[str] | None) -> list[str]:
    """A lone string is one name, not a list of letters."""
    return [names] if isinstance(names, str) else [str(name) for name in names or ()]
