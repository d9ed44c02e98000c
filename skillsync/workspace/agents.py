"""The coding agents, under their names in `npx skills`, and where each looks for skills.

docs/agents.md has this table, and says which rows were seen in a running agent.
"""

from collections.abc import Iterable
from typing import NamedTuple

from skillsync.errors import UsageError, suggestion

EVERY_AGENT = ("all", "*")
CLAUDE_FOLDER, SHARED_FOLDER = ".claude/skills", ".agents/skills"
USER_TARGETS = (f"~/{CLAUDE_FOLDER}", f"~/{SHARED_FOLDER}")


class Agent(NamedTuple):
    name: str
    title: str
    folder: str  # in a project
    user_folder: str
    signs: tuple[str, ...] = ()  # of its use in a project
    also_reads: tuple[str, ...] = ()

    def target(self, *, is_global: bool) -> str:
        return self.user_folder if is_global else self.folder

    def reads(self, *, is_global: bool) -> list[str]:
        folders = (self.folder, self.user_folder, *self.also_reads)
        return [folder for folder in folders if folder and folder.startswith("~") == is_global]


def _sharing(name: str, title: str = "", signs: str = "", also_reads: str = "") -> Agent:
    folders = SHARED_FOLDER, f"~/{SHARED_FOLDER}"
    return Agent(name, title or name, *folders, (*signs.split(),), (*also_reads.split(),))


def _apart(name: str, home: str, user_home: str = "", title: str = "", signs: str = "") -> Agent:
    """It keeps its skills in `home/skills`. A hidden `home` is a sign of it."""
    own = (home,) if home.startswith(".") else ()
    folders = f"{home}/skills".lstrip("/"), f"~/{user_home or home}/skills"
    return Agent(name, title or name, *folders, (*own, *signs.split()))


_CLAUDES = f"{CLAUDE_FOLDER} ~/{CLAUDE_FOLDER}"

# These are what `all` stands for.
COMMON_AGENTS = (
    _apart("claude-code", ".claude", title="Claude Code", signs="CLAUDE.md CLAUDE.local.md"),
    _sharing("codex", "Codex", "AGENTS.md .agents .codex", ".codex/skills ~/.codex/skills"),
    _sharing("gemini-cli", "Gemini CLI", "GEMINI.md .gemini", ".gemini/skills ~/.gemini/skills"),
    _sharing(
        "opencode",
        "OpenCode",
        ".opencode opencode.json opencode.jsonc",
        f"{_CLAUDES} .opencode/skills ~/.opencode/skills ~/.config/opencode/skills",
    ),
    _sharing(
        "github-copilot",
        "Copilot",
        ".github/copilot-instructions.md .github/instructions .github/skills",
        f"{CLAUDE_FOLDER} .github/skills ~/.copilot/skills",
    ),
    _sharing(
        "cursor", "Cursor", ".cursor .cursorrules", f"{_CLAUDES} .cursor/skills ~/.cursor/skills"
    ),
    _sharing("antigravity", "Antigravity", ".agent", "~/.gemini/antigravity/skills"),
    _apart("windsurf", ".windsurf", ".codeium/windsurf", "Windsurf", ".windsurfrules"),
    _apart("kiro-cli", ".kiro", title="Kiro"),
)

_OTHERS_SHARING = (
    "amp antigravity-cli cline deepagents dexto droid firebender fx kilo kimi-code-cli loaf pi "
    "promptscript replit sarvam-code universal warp zed"
)
_OTHERS_BY_NAME = (  # each keeps its skills in `.NAME/skills`
    "adal aider-desk augment bob codebuddy codemaker codestudio continue grok jazz junie kode "
    "lingma mcpjam moxby mux neovate ona openhands pochi qoder reasonix roo rovodev terramind "
    "tinycloud trae zcode zencoder"
)

AGENTS = (
    *COMMON_AGENTS,
    *map(_sharing, _OTHERS_SHARING.split()),
    *(_apart(name, f".{name}") for name in _OTHERS_BY_NAME.split()),
    _apart("astrbot", "data", ".astrbot/data"),
    _apart("autohand-code", ".autohand"),
    _apart("codearts-agent", ".codeartsdoer"),
    _apart("command-code", ".commandcode"),
    _apart("cortex", ".cortex", ".snowflake/cortex"),
    _apart("crush", ".crush", ".config/crush"),
    _apart("devin", ".devin", ".config/devin"),
    _apart("forgecode", ".forge"),
    _apart("goose", ".goose", ".config/goose"),
    _apart("hermes-agent", ".hermes"),
    _apart("iflow-cli", ".iflow"),
    _apart("inference-sh", ".inferencesh"),
    _apart("kimchi", ".kimchi", ".config/kimchi/harness"),
    _apart("minimax-code", ".minimax"),
    _apart("mistral-vibe", ".vibe"),
    _apart("openclaw", "", ".openclaw"),
    _apart("posit-assistant", ".posit/assistant"),
    _apart("qoder-cn", ".qoder", ".qoder-cn"),
    _apart("qwen-code", ".qwen"),
    _apart("tabnine-cli", ".tabnine/agent"),
    _apart("trae-cn", ".trae", ".trae-cn"),
    _apart("zenflow", ".zencoder"),
    Agent("eve", "eve", "agent/skills", ""),
)


def known_folders(*, is_global: bool) -> list[str]:
    """Where agents look. A folder that is not hidden, such as `skills`, is likelier a source."""
    folders = (folder for agent in AGENTS for folder in agent.reads(is_global=is_global))
    hidden = (folder for folder in folders if folder.startswith((".", "~")))
    return list(dict.fromkeys([*([] if is_global else [".skills"]), *hidden]))


def targets_for(names: Iterable[str], *, is_global: bool) -> list[str]:
    by_name = {agent.name: agent for agent in AGENTS}
    agents: list[Agent] = []
    for name in (part.strip().lower() for text in names for part in text.split(",")):
        if name in EVERY_AGENT:
            agents += COMMON_AGENTS
        elif name in by_name:
            agents.append(by_name[name])
        else:
            raise _unknown(name)
    if homeless := [agent.name for agent in agents if not agent.target(is_global=is_global)]:
        raise UsageError(f"{homeless[0]} has no folder for a user's skills")
    return list(dict.fromkeys(agent.target(is_global=is_global) for agent in agents))


def _unknown(name: str) -> UsageError:
    names = [agent.name for agent in AGENTS]
    longer = [known for known in names if name in known.split("-")]
    guess = suggestion(longer[0] if longer else name, names)
    common = ", ".join(agent.name for agent in COMMON_AGENTS)
    hint = guess or f"the usual ones are {common}; --target DIR takes any folder"
    return UsageError(f"there is no agent `{name}`", hint=hint)
