"""How much of each agent's budget the skills on disk use, and the warning on going past one.

An agent has one list, so every skill in the folders that it reads counts: hand-written, editable
and user-wide ones too.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.content.frontmatter import FrontMatter, parse_front_matter, read_skill_file
from skillsync.content.paths import SKILL_FILE
from skillsync.content.tree import Tree
from skillsync.errors import ContentError, attempt
from skillsync.install.plan import Action, Step
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.workspace.agents import COMMON_AGENTS, find_moves
from skillsync.workspace.budgets import BUDGETS, Budget, FoundSkill, Use, measure
from skillsync.workspace.project import Project
from skillsync.workspace.state import read_lines, state_file, write_lines
from skillsync.workspace.workspace import Workspace

if TYPE_CHECKING:
    from skillsync.store.local import LocalStore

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


class BudgetWatch:
    """Warns of each budget that some steps take an agent past. Make it before they are carried out.

    Putting back what was installed here before is no change. Nor is a clone's first install.
    """

    def __init__(
        self, project: Project, steps: Sequence[Step], settings: Settings, reporter: Reporter
    ) -> None:
        self._project, self._steps = project, steps
        self._settings, self._reporter = settings, reporter
        self._reader = _Reader()

        # The lock alone does not show that the manifest has gained a target, or a pull a skill.
        self._file = state_file(project.workspace, settings, _PLACES_FILE)
        self._recorded: set[Path] = set()
        with suppress(OSError):  # at worst, a warning is lost
            self._recorded = set(map(Path, read_lines(self._file)))
        locked = project.installed_folders
        self._known = locked & self._recorded if self._recorded else locked

        self._before: dict[Path, FrontMatter | None] = {}
        self._changed_folders = set()
        for step in steps:
            if step.found or step.path not in self._known:
                self._before[step.path] = self._reader.front_matter(step.path)
                if step.entry:
                    self._changed_folders.add(step.target.path)

    def preview(self, store: "LocalStore") -> None:
        """For a dry run. A skill that this machine has no copy of counts as it is now."""
        after: dict[Path, FrontMatter | None] = {}
        for step in self._steps:
            if step.entry is None:
                after[step.path] = None
            elif step.entry.is_editable:
                folder = step.entry.linked_folder(self._project.root)
                after[step.path] = self._reader.front_matter(folder)
            elif step.action is not Action.KEEP:
                tree = attempt(partial(store.find, self._project.targets, step.name, step.entry))
                if isinstance(tree, Tree):
                    after[step.path] = tree.front
        self._warn(after, "would be")

    def record_places(self) -> None:
        """Record where this machine will have skills, before the steps: they end the change."""
        places = self._known - {step.path for step in self._steps}
        places |= {step.path for step in self._steps if step.entry}
        if places != self._recorded:
            with suppress(OSError):
                write_lines(self._file, sorted(map(str, places)))

    def finish(self) -> None:
        self._warn({}, "are now")

    def _warn(self, after: Mapping[Path, FrontMatter | None], verb: str) -> None:
        variables = self._settings.variables
        for budget in BUDGETS if self._changed_folders else ():
            own, every = _folders_of(budget, self._project.workspace, self._settings)
            if budget.limit is None or self._changed_folders.isdisjoint(own):
                continue
            use = measure(budget, self._reader.skills(every, after), variables)
            if not use.is_over:
                continue
            if not measure(budget, self._reader.skills(every, self._before), variables).is_over:
                self._reporter.warn(_describe_crossing(use, verb))


def _describe_crossing(use: Use, verb: str) -> str:
    largest = [f"{folder.name} ({use.costs[folder]:,})" for folder in use.largest[:_MOST_NAMED]]
    return (
        f"the skills {verb} past {use.budget.agent}'s budget, at {use.amount}, so it will "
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
