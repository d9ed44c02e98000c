"""What each agent makes of a skill with a lint. `make agents` checks this table against them."""

from collections.abc import Iterable, Iterator, Sequence, Set
from typing import NamedTuple

from skillsync.content.lint import Lint, LintKind
from skillsync.errors import short_list
from skillsync.escape import one_line
from skillsync.reporter import Reporter
from skillsync.workspace.targets import Target, readers_of
from skillsync.workspace.workspace import Workspace

CLAUDE, CODEX, GEMINI = "Claude Code", "Codex", "Gemini CLI"
OPENCODE, COPILOT, ADK = "OpenCode", "Copilot", "google-adk"


class Compatibility(NamedTuple):
    """The agents that drop or misread a skill with one kind of lint."""

    drop: tuple[str, ...] = ()
    misread: tuple[str, ...] = ()
    always_warns: bool = False  # it affects the lock or the files, whatever the agents


COMPATIBILITY = {
    LintKind.PRIVATE_FILES: Compatibility(always_warns=True),
    LintKind.NO_NAME: Compatibility((GEMINI, OPENCODE, ADK), always_warns=True),
    LintKind.NAME_OFF_SPEC: Compatibility((ADK,)),
    LintKind.NAME_NOT_PLAIN: Compatibility((COPILOT, ADK)),
    LintKind.LONG_NAME: Compatibility((CODEX, COPILOT)),
    LintKind.NAME_DIFFERS_FROM_FOLDER: Compatibility((ADK,)),
    LintKind.LONG_DESCRIPTION: Compatibility((COPILOT, ADK)),
    LintKind.CUT_DESCRIPTION: Compatibility(
        (), (CLAUDE, CODEX, GEMINI, OPENCODE, COPILOT, ADK), True
    ),
    LintKind.NOT_TEXT: Compatibility((OPENCODE, COPILOT, ADK)),
    LintKind.BAD_COMPATIBILITY: Compatibility((ADK,)),
    LintKind.HINT_NOT_TEXT: Compatibility((COPILOT,)),
    LintKind.EMPTY_TOOLS: Compatibility((COPILOT,)),
    LintKind.BOM: Compatibility((CODEX, ADK)),
    LintKind.BLANK_LINE: Compatibility((CODEX, GEMINI, OPENCODE, COPILOT, ADK), (CLAUDE,)),
    LintKind.DASHES: Compatibility((), (CLAUDE,)),
    LintKind.UNQUOTED_COLON: Compatibility((COPILOT, ADK)),
    LintKind.UNQUOTED_START: Compatibility((OPENCODE, COPILOT, ADK)),
    LintKind.INVALID_YAML: Compatibility((CODEX, OPENCODE, COPILOT, ADK)),
    LintKind.BEYOND_REPAIR: Compatibility((), (CLAUDE,)),
    LintKind.REPEATED_KEY: Compatibility((OPENCODE, COPILOT)),
    LintKind.NESTED_SKILL: Compatibility((), (CODEX, OPENCODE)),
    LintKind.SKILL_FILE_CASE: Compatibility(always_warns=True),
    LintKind.LFS_POINTER: Compatibility(always_warns=True),
}


class Arrival(NamedTuple):
    """A skill that is about to reach some agents."""

    folder: str
    own_name: str
    lints: Sequence[Lint]
    agents: Set[str]


def agents_of(workspace: Workspace, targets: Iterable[Target]) -> set[str]:
    """A folder that no coding agent reads is taken to be for google-adk."""
    agents = set()
    for target in targets:
        agents.update([agent.title for agent in readers_of(workspace, [target])] or [ADK])
    return agents


def warn_of_incompatibility(arrivals: Iterable[Arrival], reporter: Reporter) -> None:
    """One line for each kind of lint, however many skills have it."""
    by_kind: dict[LintKind, dict[str, Lint]] = {}
    readers: dict[LintKind, set[str]] = {}
    for folder, own_name, lints, agents in arrivals:
        is_named = all(lint.kind is not LintKind.NO_NAME for lint in lints)
        if is_named and own_name != folder:
            lints = [*lints, Lint(LintKind.NAME_DIFFERS_FROM_FOLDER, own_name)]
        for lint in lints:
            if lint.kind is LintKind.FILES_DROPPED or _affects(lint.kind, agents):
                by_kind.setdefault(lint.kind, {}).setdefault(folder, lint)
                readers.setdefault(lint.kind, set()).update(agents)

    for kind in LintKind:
        if kind not in by_kind:
            continue
        skills = by_kind[kind]
        subjects = list(dict.fromkeys(lint.subject for lint in skills.values() if lint.subject))
        what = Lint(kind, one_line(short_list(subjects, 3), 120)).message
        line = f"{short_list(sorted(skills), 3)}: {what}"
        if kind is LintKind.FILES_DROPPED:
            reporter.note(line)
        else:
            pronoun = "them" if len(skills) > 1 else "it"
            reporter.warn("; ".join([line, *_effects(COMPATIBILITY[kind], readers[kind], pronoun)]))


def _affects(kind: LintKind, agents: Set[str]) -> bool:
    row = COMPATIBILITY.get(kind, Compatibility())
    return row.always_warns or not agents.isdisjoint((*row.drop, *row.misread))


def _effects(row: Compatibility, agents: Set[str], pronoun: str) -> Iterator[str]:
    for verb, known in (("drop", row.drop), ("misread", row.misread)):
        if in_use := [agent for agent in known if agent in agents]:
            yield f"{', '.join(in_use)} will {verb} {pronoun}"
