"""How much of each agent's budget the skills on disk use, and the warning on going past one.

An agent has one list, so every skill in the folders that it reads counts: hand-written, editable
and user-wide ones too.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from skillsync.content.frontmatter import FrontMatter, parse_front_matter, read_skill_file
from skillsync.content.paths import SKILL_FILE
from skillsync.errors import ContentError
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.agents import COMMON_AGENTS, find_moves
from skillsync.workspace.budgets import BUDGETS, Budget, FoundSkill, Use, measure
from skillsync.workspace.project import Project
from skillsync.workspace.trust import read_lines, state_file, write_lines
from skillsync.workspace.workspace import Workspace

_PLACES_FILE = "places"
_MOST_NAMED = 3


class _Reader:
    """Reads each folder once, and parses the copies of one `SKILL.md` once."""

    def __init__(self) -> None:
        self._parse = cache(parse_front_matter)
        self._folders: dict[Path, dict[Path, FrontMatter | None]] = {}

    def front_matter(self, folder: Path) -> FrontMatter | None:
        """None for what no agent could list either."""
        with suppress(ContentError, OSError):
            return self._parse(read_skill_file(folder / SKILL_FILE))
        return None

    def skills(
        self, folders: Iterable[Path], instead: Mapping[Path, FrontMatter | None]
    ) -> list[FoundSkill]:
        """`instead` has what to take some skills for, whatever is on disk."""
        skills = []
        for folder in folders:
            if folder not in self._folders:
                self._folders[folder] = {path: self.front_matter(path) for path in _list(folder)}
            fronts = dict(self._folders[folder])
            fronts.update((path, front) for path, front in instead.items() if path.parent == folder)
            skills += [FoundSkill(path, front) for path, front in fronts.items() if front]
        return skills


def find_uses(workspace: Workspace, settings: Settings) -> list[Use]:
    """One for each agent that finds a skill in the workspace's folders."""
    reader, uses = _Reader(), []
    for budget in BUDGETS:
        own, every = _folders_of(budget, workspace, settings)
        if reader.skills(own, {}):
            uses.append(measure(budget, reader.skills(every, {}), settings.variables))
    return uses


@contextmanager
def watching_budgets(
    project: Project, steps: Sequence[Step], settings: Settings, reporter: Reporter
) -> Iterator[None]:
    """Warn of each budget that the steps, carried out inside, take an agent past.

    Putting back what was installed here before is no change. Nor is a clone's first install.
    """
    reader, known = _Reader(), _record_places(project, steps, settings)
    before, changed_folders = {}, set()
    for step in steps:
        if step.found or step.path not in known:
            before[step.path] = reader.front_matter(step.path)
            if step.entry:
                changed_folders.add(step.target.path)
    yield

    for budget in BUDGETS if changed_folders else ():
        own, every = _folders_of(budget, project.workspace, settings)
        if budget.limit is None or changed_folders.isdisjoint(own):
            continue
        use = measure(budget, reader.skills(every, {}), settings.variables)
        if not use.is_over:
            continue
        if not measure(budget, reader.skills(every, before), settings.variables).is_over:
            reporter.warn(_describe_crossing(use))


def _record_places(project: Project, steps: Sequence[Step], settings: Settings) -> set[Path]:
    """Record where this machine has skills, and return the old lock's places that are not new.

    The lock alone does not show that the manifest has gained a target, or a pull a skill.
    """
    file, locked = state_file(project.workspace, settings, _PLACES_FILE), project.installed_folders
    known = locked
    with suppress(OSError):  # at worst, a warning is lost
        recorded = set(map(Path, read_lines(file)))
        known = locked & recorded if recorded else locked
        places = known - {step.path for step in steps} | {step.path for step in steps if step.entry}
        if places != recorded:
            write_lines(file, sorted(map(str, places)))
    return known


def _describe_crossing(use: Use) -> str:
    largest = [f"{folder.name} ({use.costs[folder]:,})" for folder in use.largest[:_MOST_NAMED]]
    return (
        f"the skills are now past {use.budget.agent}'s budget, at {use.amount}, so it will "
        f"{use.budget.effect}; the largest are {', '.join(largest)}"
    )


def _folders_of(
    budget: Budget, workspace: Workspace, settings: Settings
) -> tuple[list[Path], list[Path]]:
    """The real paths of the workspace's folders that an agent reads, and of all that it reads."""
    [agent] = [agent for agent in COMMON_AGENTS if agent.title == budget.agent]

    def real_paths(labels: Iterable[str]) -> list[Path]:
        paths = (os.path.realpath(workspace.root / os.path.expanduser(label)) for label in labels)
        return list(map(Path, dict.fromkeys(paths)))

    user_wide = agent.reads(is_global=True, moves=find_moves(settings.variables))
    own = user_wide if workspace.is_global else agent.reads(is_global=False)
    return real_paths(own), real_paths([*own, *user_wide])


def _list(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [folder / name for name in sorted(os.listdir(folder)) if not name.startswith(".")]
    return []
