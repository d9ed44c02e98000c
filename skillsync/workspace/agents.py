"""The coding agents, under their names in `npx skills`, and where each looks for skills.

docs/reference/agents.md has this table, and says which rows were seen in a running agent.
"""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from skillsync.errors import UsageError, suggestion

EVERY_AGENT = ("all", "*")
CLAUDE_FOLDER, SHARED_FOLDER = ".claude/skills", ".agents/skills"
USER_TARGETS = (f"~/{CLAUDE_FOLDER}", f"~/{SHARED_FOLDER}")


class Move(NamedTuple):
    """A user-wide folder that one agent looks for elsewhere on this machine."""

    agent: str
    variable: str
    usual: str  # empty if the agent reads `folder` as well as its usual ones
    folder: str  # starts with `./` if the variable is a relative path


class Agent(NamedTuple):
    name: str
    title: str
    folder: str  # in a project
    user_folder: str
    markers: tuple[str, ...] = ()  # files and folders that show that a project uses it
    also_reads: tuple[str, ...] = ()

    def target(self, *, is_global: bool) -> str:
        return self.user_folder if is_global else self.folder

    def reads(self, *, is_global: bool, moves: Iterable[Move] = ()) -> list[str]:
        """The folders that it loads skills from, in the user's home or in a project."""
        every = filter(None, (self.folder, self.user_folder, *self.also_reads))
        folders = [folder for folder in every if folder.startswith("~") == is_global]
        moved = {move.usual: move.folder for move in moves if is_global and move.agent == self.name}
        return list(dict.fromkeys(moved.get(folder, folder) for folder in (*folders, *moved)))


def _with_shared_folder(
    name: str, title: str = "", markers: str = "", also_reads: str = ""
) -> Agent:
    """An agent that reads `.agents/skills`. The two lists are separated by spaces."""
    folders = SHARED_FOLDER, f"~/{SHARED_FOLDER}"
    return Agent(name, title or name, *folders, tuple(markers.split()), tuple(also_reads.split()))


def _with_own_folder(
    name: str, home: str, user_home: str = "", title: str = "", markers: str = ""
) -> Agent:
    """An agent that reads `home/skills`. A `home` that starts with a dot is also a marker."""
    home_marker = (home,) if home.startswith(".") else ()
    folders = f"{home}/skills".lstrip("/"), f"~/{user_home or home}/skills"
    return Agent(name, title or name, *folders, (*home_marker, *markers.split()))


_CLAUDE_FOLDERS = f"{CLAUDE_FOLDER} ~/{CLAUDE_FOLDER}"
_ANTIGRAVITY_FOLDERS = SHARED_FOLDER, "~/.gemini/config/skills"

# These are what `all` stands for.
COMMON_AGENTS = (
    _with_own_folder(
        "claude-code", ".claude", title="Claude Code", markers="CLAUDE.md CLAUDE.local.md"
    ),
    _with_shared_folder(
        "codex", "Codex", "AGENTS.md .agents .codex", ".codex/skills ~/.codex/skills"
    ),
    _with_shared_folder(
        "gemini-cli", "Gemini CLI", "GEMINI.md .gemini", ".gemini/skills ~/.gemini/skills"
    ),
    _with_shared_folder(
        "opencode",
        "OpenCode",
        ".opencode opencode.json opencode.jsonc",
        f"{_CLAUDE_FOLDERS} .opencode/skills ~/.opencode/skills ~/.config/opencode/skills",
    ),
    _with_shared_folder(
        "github-copilot",
        "Copilot",
        ".github/copilot-instructions.md .github/instructions .github/skills",
        f"{CLAUDE_FOLDER} .github/skills ~/.copilot/skills",
    ),
    _with_shared_folder(
        "cursor",
        "Cursor",
        ".cursor .cursorrules",
        f"{_CLAUDE_FOLDERS} .cursor/skills ~/.cursor/skills",
    ),
    Agent(
        "antigravity",
        "Antigravity",
        *_ANTIGRAVITY_FOLDERS,
        markers=(".agent",),
        also_reads=("~/.gemini/antigravity/skills",),
    ),
    _with_own_folder("windsurf", ".windsurf", ".codeium/windsurf", "Windsurf", ".windsurfrules"),
    _with_own_folder("kiro-cli", ".kiro", title="Kiro"),
)

_OTHERS_WITH_SHARED_FOLDER = (
    "amp cline deepagents dexto droid firebender fx kilo kimi-code-cli loaf pi "
    "promptscript replit sarvam-code universal warp zed"
)
_OTHERS_WITH_OWN_FOLDER = (  # each keeps its skills in `.NAME/skills`
    "adal aider-desk augment bob codebuddy codemaker codestudio continue grok jazz junie kode "
    "lingma mcpjam moxby mux neovate ona openhands pochi qoder reasonix roo rovodev terramind "
    "tinycloud trae zcode zencoder"
)

AGENTS = (
    *COMMON_AGENTS,
    *map(_with_shared_folder, _OTHERS_WITH_SHARED_FOLDER.split()),
    *(_with_own_folder(name, f".{name}") for name in _OTHERS_WITH_OWN_FOLDER.split()),
    Agent("antigravity-cli", "antigravity-cli", *_ANTIGRAVITY_FOLDERS),
    _with_own_folder("astrbot", "data", ".astrbot/data"),
    _with_own_folder("autohand-code", ".autohand"),
    _with_own_folder("codearts-agent", ".codeartsdoer"),
    _with_own_folder("command-code", ".commandcode"),
    _with_own_folder("cortex", ".cortex", ".snowflake/cortex"),
    _with_own_folder("crush", ".crush", ".config/crush"),
    _with_own_folder("devin", ".devin", ".config/devin"),
    _with_own_folder("forgecode", ".forge"),
    _with_own_folder("goose", ".goose", ".config/goose"),
    _with_own_folder("hermes-agent", ".hermes"),
    _with_own_folder("iflow-cli", ".iflow"),
    _with_own_folder("inference-sh", ".inferencesh"),
    _with_own_folder("kimchi", ".kimchi", ".config/kimchi/harness"),
    _with_own_folder("minimax-code", ".minimax"),
    _with_own_folder("mistral-vibe", ".vibe"),
    _with_own_folder("openclaw", "", ".openclaw"),
    _with_own_folder("posit-assistant", ".posit/assistant"),
    _with_own_folder("qoder-cn", ".qoder", ".qoder-cn"),
    _with_own_folder("qwen-code", ".qwen"),
    _with_own_folder("tabnine-cli", ".tabnine/agent"),
    _with_own_folder("trae-cn", ".trae", ".trae-cn"),
    _with_own_folder("zenflow", ".zencoder"),
    Agent("eve", "eve", "agent/skills", ""),
)


class Home(NamedTuple):
    """A variable that names the folder which an agent uses in place of `default`."""

    agent: str
    variable: str
    default: str  # empty if the variable only adds a folder
    also_replaces: str = ""


HOMES = (
    Home("claude-code", "CLAUDE_CONFIG_DIR", "~/.claude"),
    Home("codex", "CODEX_HOME", "~/.codex"),
    Home("gemini-cli", "GEMINI_CLI_HOME", "~"),
    Home("opencode", "XDG_CONFIG_HOME", "~/.config"),
    Home("opencode", "OPENCODE_CONFIG_DIR", ""),
    Home("github-copilot", "COPILOT_HOME", "~/.copilot", also_replaces="~/.agents"),
    Home("kiro-cli", "KIRO_HOME", "~/.kiro"),
    Home("autohand-code", "AUTOHAND_HOME", "~/.autohand"),
    Home("crush", "XDG_CONFIG_HOME", "~/.config"),
    Home("devin", "XDG_CONFIG_HOME", "~/.config"),
    Home("goose", "XDG_CONFIG_HOME", "~/.config"),
    Home("grok", "GROK_HOME", "~/.grok"),
    Home("hermes-agent", "HERMES_HOME", "~/.hermes"),
    Home("mistral-vibe", "VIBE_HOME", "~/.vibe"),
    Home("openclaw", "OPENCLAW_STATE_DIR", "~/.openclaw"),
    Home("qwen-code", "QWEN_HOME", "~/.qwen"),
)


def find_moves(variables: Mapping[str, str]) -> tuple[Move, ...]:
    by_name = {agent.name: agent for agent in AGENTS}
    moves = []
    for agent, variable, default, also_replaces in HOMES:
        value = variables.get(variable, "").strip()
        home = _home_label(value) if value else default
        if home == default:
            continue
        if not default:
            moves.append(Move(agent, variable, "", posixpath.join(home, "skills")))
        for usual in by_name[agent].reads(is_global=True):
            for old in (default, also_replaces):
                if old and usual.startswith(f"{old}/"):
                    folder = posixpath.join(home, usual.removeprefix(f"{old}/"))
                    moves.append(Move(agent, variable, usual, folder))
    return tuple(moves)


def _home_label(value: str) -> str:
    """Claude Code takes a relative path from wherever it is started, and does not expand `~`."""
    if not os.path.isabs(value):
        return f"./{value}"
    path, home = Path(os.path.normpath(value)), os.path.expanduser("~")
    for spelling in (home, os.path.realpath(home)):
        if path.is_relative_to(spelling):
            return ("~" / path.relative_to(spelling)).as_posix()
    return path.as_posix()


def folders_for(target: str, moves: Sequence[Move]) -> list[str]:
    """The folders that a target stands for: where each agent that it is meant for looks here.

    A target is meant for the agents that `--agent` gives it to, or else for all that read it. So
    `~/.claude/skills` follows Claude Code, though OpenCode goes on reading the usual place, and
    `~/.agents/skills` gains a folder for each of its agents that has moved.
    """
    moved = {move.agent: move.folder for move in moves if move.usual == target}
    if not moved:
        return [target]
    agents = [agent for agent in AGENTS if agent.user_folder == target]
    agents = agents or [agent for agent in AGENTS if target in agent.also_reads]
    folders = dict.fromkeys(moved.get(agent.name, target) for agent in agents)
    return sorted(folders, key=lambda folder: folder != target)


def portable_target(folder: str, moves: Iterable[Move]) -> str:
    """The target that means this folder here, and the same agent's on any other machine."""
    usual = [move.usual for move in moves if move.folder == folder and move.usual]
    return usual[-1] if usual else folder  # the agent's own comes after one that it shares


def known_folders(*, is_global: bool, moves: Sequence[Move] = ()) -> list[str]:
    """List the folders that agents read, except those like `skills` that are likelier sources.

    A folder that its agent has moved from comes last: what is left there may be out of date.
    """
    usual = [] if is_global else [".skills"]
    for agent in AGENTS:
        for folder in agent.reads(is_global=is_global):
            if folder.startswith((".", "~")):
                usual.append(folder)
    folders = []
    for folder in dict.fromkeys(usual):
        folders += folders_for(folder, moves)
    return list(dict.fromkeys([*folders, *(move.folder for move in moves), *usual]))


def agents_named(values: Iterable[str]) -> list[Agent]:
    """Return the agents for the values of `--agent`, which may be comma-separated lists."""
    names = []
    for value in values:
        names += [name.strip().lower() for name in value.split(",")]

    by_name = {agent.name: agent for agent in AGENTS}
    agents: list[Agent] = []
    for name in names:
        if name in EVERY_AGENT:
            agents += COMMON_AGENTS
        elif name in by_name:
            agents.append(by_name[name])
        else:
            raise _unknown_agent(name)
    return agents


def targets_for(values: Iterable[str], *, is_global: bool) -> list[str]:
    """Return the targets for the values of `--agent`."""
    targets = []
    for agent in agents_named(values):
        target = agent.target(is_global=is_global)
        if not target:
            raise UsageError(f"{agent.name} has no folder for a user's skills")
        targets.append(target)
    return list(dict.fromkeys(targets))


def _unknown_agent(name: str) -> UsageError:
    names = [agent.name for agent in AGENTS]
    longer = [known for known in names if name in known.split("-")]
    guess = suggestion(longer[0] if longer else name, names)
    common = ", ".join(agent.name for agent in COMMON_AGENTS)
    hint = guess or f"the usual ones are {common}; --target DIR takes any folder"
    return UsageError(f"there is no agent `{name}`", hint=hint)
