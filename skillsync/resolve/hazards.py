"""What agents make of an odd skill. `make agents` and the tests hold this table to them."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from skillsync.content.notices import Notice, Oddity
from skillsync.errors import some
from skillsync.escape import one_line
from skillsync.reporter import Reporter
from skillsync.workspace.targets import Target, readers_of
from skillsync.workspace.workspace import Workspace

CLAUDE, CODEX, GEMINI = "Claude Code", "Codex", "Gemini CLI"
OPENCODE, COPILOT, ADK = "OpenCode", "Copilot", "google-adk"


class Hazard(NamedTuple):
    drop: tuple[str, ...] = ()
    misread: tuple[str, ...] = ()
    is_always_told: bool = False  # it bears on the lock or the files, whatever the agents are


HAZARDS = {
    Oddity.PRIVATE_FILES: Hazard(is_always_told=True),
    Oddity.NO_NAME: Hazard((GEMINI, OPENCODE, ADK), is_always_told=True),
    Oddity.NAME_OFF_SPEC: Hazard((ADK,)),
    Oddity.NAME_NOT_PLAIN: Hazard((COPILOT, ADK)),
    Oddity.LONG_NAME: Hazard((CODEX, COPILOT)),
    Oddity.OTHER_FOLDER: Hazard((ADK,)),
    Oddity.LONG_DESCRIPTION: Hazard((COPILOT, ADK)),
    Oddity.CUT_DESCRIPTION: Hazard((), (CLAUDE, CODEX, GEMINI, OPENCODE, COPILOT, ADK), True),
    Oddity.NOT_TEXT: Hazard((OPENCODE, COPILOT, ADK)),
    Oddity.BAD_COMPATIBILITY: Hazard((ADK,)),
    Oddity.HINT_NOT_TEXT: Hazard((COPILOT,)),
    Oddity.EMPTY_TOOLS: Hazard((COPILOT,)),
    Oddity.BOM: Hazard((CODEX, ADK)),
    Oddity.BLANK_LINE: Hazard((CODEX, GEMINI, OPENCODE, COPILOT, ADK), (CLAUDE,)),
    Oddity.DASHES: Hazard((), (CLAUDE,)),
    Oddity.UNQUOTED_COLON: Hazard((COPILOT, ADK)),
    Oddity.UNQUOTED_START: Hazard((OPENCODE, COPILOT, ADK)),
    Oddity.INVALID_YAML: Hazard((CODEX, OPENCODE, COPILOT, ADK)),
    Oddity.REPEATED_KEY: Hazard((OPENCODE, COPILOT)),
    Oddity.NESTED_SKILL: Hazard((), (CODEX, OPENCODE)),
    Oddity.MARKER_RENAMED: Hazard(is_always_told=True),
    Oddity.LFS_POINTER: Hazard(is_always_told=True),
}


class Arrival(NamedTuple):
    """A skill on its way to some agents."""

    folder: str
    own_name: str
    notices: Sequence[Notice]
    agents: Collection[str]


def agents_of(workspace: Workspace, targets: Iterable[Target]) -> set[str]:
    """A folder that no coding agent reads is taken to be for google-adk."""
    agents = set()
    for target in targets:
        agents.update([agent.title for agent in readers_of(workspace, [target])] or [ADK])
    return agents


def tell_hazards(arrivals: Iterable[Arrival], reporter: Reporter) -> None:
    """One line for each kind, however many skills have it."""
    by_kind: dict[Oddity, dict[str, Notice]] = {}
    readers: dict[Oddity, set[str]] = {}
    for folder, own_name, notices, agents in arrivals:
        is_named = all(notice.kind is not Oddity.NO_NAME for notice in notices)
        if is_named and own_name != folder:
            notices = [*notices, Notice(Oddity.OTHER_FOLDER, own_name)]
        for notice in notices:
            if notice.kind is Oddity.FILES_DROPPED or _concerns(notice.kind, agents):
                by_kind.setdefault(notice.kind, {}).setdefault(folder, notice)
                readers.setdefault(notice.kind, set()).update(agents)

    for kind in filter(by_kind.__contains__, Oddity):
        skills = by_kind[kind]
        names = some(sorted(skills), 3)
        subjects = list(dict.fromkeys(x.subject for x in skills.values() if x.subject))
        what = Notice(kind, one_line(some(subjects, 3), 120)).message
        if kind is Oddity.FILES_DROPPED:
            reporter.note(f"{names}: {what}")
            continue
        fates = _fates(HAZARDS[kind], readers[kind], "them" if len(skills) > 1 else "it")
        reporter.warn("; ".join([f"{names}: {what}", *fates]))


def _concerns(kind: Oddity, agents: Collection[str]) -> bool:
    hazard = HAZARDS.get(kind, Hazard())
    return hazard.is_always_told or any(x in agents for x in (*hazard.drop, *hazard.misread))


def _fates(hazard: Hazard, agents: Collection[str], pronoun: str) -> Iterable[str]:
    for verb, known in (("drop", hazard.drop), ("misread", hazard.misread)):
        if ours := [agent for agent in known if agent in agents]:
            yield f"{', '.join(ours)} will {verb} {pronoun}"
