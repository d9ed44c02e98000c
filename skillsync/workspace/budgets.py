"""How much of its list of skills each agent gives its model, and what a skill costs there.

The figures are for each agent's default model. `make agents` checks them against the agents.
"""

import unicodedata
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from skillsync.content.frontmatter import FrontMatter
from skillsync.workspace.compatibility import (
    CLAUDE,
    CODEX,
    COMPATIBILITY,
    COPILOT,
    GEMINI,
    OPENCODE,
)

_CLAUDE_LONGEST_DESCRIPTION = 1536
_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;"})


class FoundSkill(NamedTuple):
    folder: Path
    front: FrontMatter

    @property
    def name(self) -> str:
        return self.front.name or self.folder.name

    @property
    def is_only_for_people(self) -> bool:
        value = str(self.front.fields.get("disable-model-invocation"))
        return value.lower() in ("true", "yes", "on", "1")


class Budget(NamedTuple):
    agent: str  # its title
    cost: Callable[[FoundSkill], int]  # 0 for a skill that it does not list
    key: Callable[[FoundSkill], str] = lambda skill: skill.name  # it lists one skill for each
    limit: int | None = None
    bundled: int = 0  # what its own skills take of that
    unit: str = "characters"
    variable: str = ""  # sets another limit
    effect: str = ""  # of going past the limit


class Use(NamedTuple):
    budget: Budget
    limit: int | None  # on this machine
    costs: dict[Path, int]  # by each listed skill's folder

    @property
    def used(self) -> int:
        return self.budget.bundled + sum(self.costs.values())

    @property
    def is_over(self) -> bool:
        return self.limit is not None and self.used > self.limit

    @property
    def largest(self) -> list[Path]:
        return sorted(self.costs, key=lambda folder: (-self.costs[folder], folder))

    @property
    def amount(self) -> str:
        limit = "" if self.limit is None else f" of {self.limit:,}"
        return f"{self.used:,}{limit} {self.budget.unit}"


def _claude_cost(skill: FoundSkill) -> int:
    """The columns that its line takes on a terminal. One with `paths` waits for such a file."""
    fields = skill.front.fields
    if skill.is_only_for_people or fields.get("paths"):
        return 0
    text = skill.front.description
    if when := fields.get("when_to_use"):
        text += f" - {when}"
    text = text.replace("<", "&lt;").replace(">", "&gt;")[:_CLAUDE_LONGEST_DESCRIPTION]
    alias = "" if skill.name == skill.folder.name else f" ({skill.name})"
    line = f"- {skill.folder.name}{alias}: {text}\n"
    if line.isascii():
        return len(line)
    return len(line) + sum(unicodedata.east_asian_width(character) in "WF" for character in line)


def _codex_cost(skill: FoundSkill) -> int:
    """Its line has no description, and four bytes count as a token."""
    line = f"- {skill.name}: (file: r0/{skill.folder.name}/SKILL.md)\n"
    return (len(line.encode(errors="replace")) + 3) // 4


def _copilot_cost(skill: FoundSkill) -> int:
    """The UTF-16 length of its element."""
    if skill.is_only_for_people:
        return 0
    element = (
        f"<skill>\n  <name>{skill.name}</name>\n"
        f"  <description>{skill.front.description.translate(_XML_ESCAPES)}</description>\n"
        "  <location>project</location>\n</skill>\n"
    )
    return len(element.encode("utf-16-le", "replace")) // 2


def _plain_cost(skill: FoundSkill) -> int:
    return len(skill.name) + len(skill.front.description)


BUDGETS = (
    Budget(
        CLAUDE,
        _claude_cost,
        key=lambda skill: skill.folder.name,
        limit=30_000,
        bundled=6_448,
        variable="SLASH_COMMAND_TOOL_CHAR_BUDGET",
        effect="drop some descriptions",
    ),
    Budget(
        CODEX,
        _codex_cost,
        key=lambda skill: str(skill.folder),
        limit=5_440,
        bundled=50,
        unit="tokens",
        effect="leave some skills out",
    ),
    Budget(GEMINI, _plain_cost),
    Budget(OPENCODE, _plain_cost),
    Budget(
        COPILOT,
        _copilot_cost,
        limit=15_000,
        variable="SKILL_CHAR_BUDGET",
        effect="drop some descriptions",
    ),
)


def measure(budget: Budget, skills: Iterable[FoundSkill], variables: Mapping[str, str]) -> Use:
    """Of several skills that the agent takes for one, the first counts."""
    listed: dict[str, FoundSkill] = {}
    for skill in skills:
        rows = [COMPATIBILITY.get(lint.kind) for lint in skill.front.lints]
        if not any(row and budget.agent in row.drop for row in rows):
            listed.setdefault(budget.key(skill), skill)
    costs = {}
    for skill in listed.values():
        if cost := budget.cost(skill):
            costs[skill.folder] = cost

    chosen = variables.get(budget.variable, "").strip()
    is_a_limit = chosen.isdecimal() and len(chosen) < 20 and int(chosen) > 0
    return Use(budget, int(chosen) if is_a_limit else budget.limit, costs)
