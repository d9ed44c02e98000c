"""Chooses among the builds of one skill, which a source keeps under each agent's folder. Pure.

A skill has one content in all of its targets, so agents with different builds cannot share it.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from skillsync.errors import short_list
from skillsync.formats.collection import original_first
from skillsync.formats.entry import LockEntry
from skillsync.sources.source import Source
from skillsync.workspace.agents import AGENTS, CLAUDE_FOLDER, COMMON_AGENTS, SHARED_FOLDER, Agent

# Any agent's, known or not. `.claude-plugin/skills` is a plugin's, and `.skills` is our own.
_AGENT_FOLDER = r"(?:^|/)(\.skills|\.\w[^/]*(?<!-plugin)/(?:agent/|assistant/)?skills)/"


class Audience(NamedTuple):
    """Whom a skill is for."""

    targets: Sequence[str] = ()  # by label
    agents: Sequence[str] = ()  # the names after --agent, which say more than a shared folder does
    locked: Sequence[Source] = ()  # the builds that were taken before


def agent_folder(path: str) -> str:
    """The agent's folder that a skill's path leads through, such as `.claude/skills`, or ""."""
    match = re.search(_AGENT_FOLDER, path)
    return match[1] if match else ""


def possible_builds(source: Source) -> tuple[Source, list[str]] | None:
    """The folder that would hold a skill's builds, and the paths from there at which to look.

    None if nothing shows where that folder is, as for a local folder that is in no agent's.
    """
    path, top = source.path_in_container, source.container if source.has_history else None
    match = re.search(_AGENT_FOLDER, path)
    if match and (top or source.local_path is not None):
        top = source.below("../" * (path.count("/", match.start(1)) + 1))
    if top is None or top == source:
        return None
    below = path[match.end() :] if match else posixpath.basename(path)
    folders = {folder for agent in AGENTS for folder in _folders_of(agent)}
    return top, [f"{folder}/{below}" for folder in sorted(folders)]


def find_builds(sources: Iterable[Source]) -> dict[str, Source]:
    """Sort skills of one name by agent's folder. Empty if none is in one, or two share one."""
    paths = {source: re.sub("[/#:]+", "/", str(source)) for source in sources}
    shared = posixpath.commonpath(paths.values())  # an agent's folder above them all is no sign
    builds = {}
    for source, path in paths.items():
        if folder := agent_folder(path.removeprefix(shared)):
            if folder in builds:
                return {}
            builds[folder] = source
    return builds


def choose_build(namesakes: Iterable[LockEntry], audience: Audience) -> Source | None:
    return choose_by_content({entry.source: entry.upstream for entry in namesakes}, audience)


def choose_by_content(contents: Mapping[Source, str], audience: Audience) -> Source | None:
    """Return None if these are not builds, or if no one of them suits every target.

    An agent that has no build gets the skill that is in no agent's folder.
    """
    builds = find_builds(contents)
    if not builds:
        return None
    for source in () if audience.agents else audience.locked:
        if source in contents:
            return source

    others = sorted(contents.keys() - set(builds.values()), key=original_first)
    general = others[:1] if len({contents[source] for source in others}) == 1 else []
    if general and len(builds) > 1 and len({contents[build] for build in builds.values()}) == 1:
        return general[0]  # the publisher has only installed its own skill
    chosen = []
    for target in audience.targets:
        if _agents_of(target, AGENTS) or agent_folder(f"{target}/") not in ("", ".skills"):
            chosen += _builds_for(target, audience, builds) or general
    chosen = chosen or general
    return chosen[0] if len({contents[source] for source in chosen}) == 1 else None


def agents_with_builds(namesakes: Collection[LockEntry], audience: Audience) -> list[Agent]:
    """For each different build, an agent that would get it. Those of the targets come first."""

    def rank(agent: Agent) -> tuple[bool, bool]:
        is_a_target = agent.folder in audience.targets or agent.user_folder in audience.targets
        return agent.name not in audience.agents, not is_a_target

    contents = {entry.source: entry.upstream for entry in namesakes}
    by_content: dict[str, Agent] = {}
    for agent in sorted(AGENTS, key=rank):
        if build := choose_by_content(contents, Audience([agent.folder], [agent.name])):
            by_content.setdefault(contents[build], agent)
    return list(by_content.values())


def describe_namesakes(sources: Collection[Source]) -> str:
    """Why a collection takes none of these."""
    paths = short_list(sorted(source.label for source in sources))
    if len(find_builds(sources)) > 1:
        return f"no one build suits its targets ({paths}); set `targets`, or include one by path"
    return f"different skills have this name ({paths}); exclude all but one by path"


def _builds_for(target: str, audience: Audience, builds: Mapping[str, Source]) -> list[Source]:
    """One build, unless the agents that share the target have several and it has none itself.

    Of those agents, the one counts that was asked for, or whose builds of other skills are locked.
    """
    sharing = _agents_of(target, AGENTS)
    asked = [agent for agent in sharing if agent.name in audience.agents]
    folders = _best_folders(asked or sharing, builds)
    if not asked:
        locked = set(map(_parent, audience.locked))
        folders = [folder for folder in folders if _parent(builds[folder]) in locked]
    if len(folders) != 1:
        own = agent_folder(f"{target}/")
        agents = asked or _agents_of(target, COMMON_AGENTS) or sharing
        folders = [own] if own in builds else _best_folders(agents, builds)
    return [builds[folder] for folder in folders]


def _parent(source: Source) -> str:
    return posixpath.dirname(str(source))


def _agents_of(target: str, agents: Iterable[Agent]) -> list[Agent]:
    return [agent for agent in agents if target in (agent.folder, agent.user_folder)]


def _folders_of(agent: Agent) -> list[str]:
    """Where a source may keep its builds for an agent, the likeliest first."""
    own = [folder for folder in agent.also_reads if folder != CLAUDE_FOLDER]
    homes = [f"{home}/skills" for home in (*agent.markers, f".{agent.name}")]
    return [agent.folder, *own, *homes]


def _best_folders(agents: Iterable[Agent], builds: Mapping[str, Source]) -> list[str]:
    """For each agent that has a build: its own folder, or else the one that agents share."""
    best = set()
    for agent in agents:
        folders = [folder for folder in _folders_of(agent) if folder in builds]
        if folders:
            best.add(min(folders, key=lambda folder: folder == SHARED_FOLDER))
    return sorted(best)
