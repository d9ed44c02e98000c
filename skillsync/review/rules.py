"""The table of rules: everything that makes an agent act, or that changes a skill's licence.

This file is data. A rule names a function in `detectors.py` that says what to look for, and
`findings.py` reports it where a change introduces it. To add a rule, add a row to `RULES` and to
the table in docs/review.md.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from skillsync.content.paths import SKILL_FILE, ends_in_skill_file
from skillsync.review import detectors
from skillsync.review.files import Fields, may_be_licence
from skillsync.review.model import SHARED_TEXT, Level

CODEX_SETTINGS = "agents/openai.yaml"


@dataclass(frozen=True)
class Rule:
    level: Level
    kind: str
    message: str  # `{status}` becomes "new", "changed" or "removed"


@dataclass(frozen=True)
class FileRule(Rule):
    """Matches a file by its path alone, so it works even when the content cannot be read."""

    matches: Callable[[str], bool]
    statuses: tuple[str, ...] = ("new", "changed")
    in_new_skills: bool = True


@dataclass(frozen=True)
class SettingRule(Rule):
    """Matches a value that the front matter, or another YAML file, did not have before."""

    values: Callable[[Fields], Iterable[str]]
    file: str = SKILL_FILE
    quoted: bool = True  # whether the finding shows the value
    in_new_skills: bool = True


@dataclass(frozen=True)
class TextRule(Rule):
    """Matches text each time that it is added. Moving it to another file does not count."""

    search: Callable[[str], Iterable[str]]
    only_in: Callable[[str], bool] | None = None  # takes a path
    in_binaries: bool = False


@dataclass(frozen=True)
class MentionRule(Rule):
    """Matches text that no file of the skill had before."""

    search: Callable[[str], Iterable[str]]
    new_skill_message: str  # a new skill gets one finding, which lists every mention


@dataclass(frozen=True)
class RepeatRule(Rule):
    """Matches the same prose, added to several skills at once."""

    min_skills: int
    min_words: int


REPEAT_RULE = RepeatRule(
    "medium", SHARED_TEXT, "the same text was added to", min_skills=3, min_words=5
)

RULES: tuple[Rule, ...] = (
    # Code that runs.
    SettingRule(
        "high",
        "hooks",
        "{status} hooks in the front matter",
        detectors.field_if_set("hooks"),
        quoted=False,
    ),
    TextRule(
        "high",
        "load-command",
        "a command that runs on loading",
        detectors.load_commands,
        only_in=ends_in_skill_file,
    ),
    TextRule(
        "high",
        "piped-download",
        "a download piped to a shell",
        detectors.piped_downloads,
        in_binaries=True,
    ),
    # Other things that an agent loads.
    FileRule("high", "plugin", "{status} part of a Claude Code plugin", detectors.is_plugin_part),
    FileRule("high", "nested-skill", "{status} nested skill", detectors.is_nested_skill),
    SettingRule(
        "high", "mcp-server", "MCP server for Codex", detectors.mcp_servers, file=CODEX_SETTINGS
    ),
    TextRule("high", "hidden-text", "hidden text", detectors.hidden_text),
    # Permissions. `allowed-tools` is in the lock, so findings.py compares it without a rule.
    SettingRule("high", "wider-tools", "new google-adk tools", detectors.adk_tools),
    SettingRule(
        "high",
        "session-state",
        "google-adk injects session state",
        detectors.adk_injects_state,
        quoted=False,
    ),
    # When an agent uses the skill. The description decides that too, and is in the lock.
    SettingRule(
        "medium", "trigger", "name changed to", detectors.field_value("name"), in_new_skills=False
    ),
    SettingRule(
        "medium",
        "trigger",
        "when_to_use is now",
        detectors.field_value("when_to_use"),
        in_new_skills=False,
    ),
    SettingRule(
        "medium", "trigger", "paths are now", detectors.field_value("paths"), in_new_skills=False
    ),
    SettingRule(
        "medium",
        "trigger",
        "Claude Code may now choose it unasked",
        detectors.claude_may_choose,
        quoted=False,
        in_new_skills=False,
    ),
    SettingRule(
        "medium",
        "trigger",
        "Codex may now choose it unasked",
        detectors.codex_may_choose,
        file=CODEX_SETTINGS,
        quoted=False,
        in_new_skills=False,
    ),
    # Software that the skill installs, and hosts that it names.
    MentionRule(
        "medium",
        "install-command",
        "new install command",
        detectors.install_commands,
        "install commands",
    ),
    MentionRule("medium", "new-host", "new URL host", detectors.real_hosts, "URL hosts"),
    MentionRule(
        "low", "new-host", "new placeholder host", detectors.placeholder_hosts, "placeholder hosts"
    ),
    # The licence.
    SettingRule(
        "medium", "license", "the license field is now", detectors.licences, in_new_skills=False
    ),
    FileRule(
        "medium",
        "license",
        "{status} licence file",
        may_be_licence,
        statuses=("new", "changed", "removed"),
        in_new_skills=False,
    ),
    REPEAT_RULE,
)

FILE_RULES = [rule for rule in RULES if isinstance(rule, FileRule)]
SETTING_RULES = [rule for rule in RULES if isinstance(rule, SettingRule)]
TEXT_RULES = [rule for rule in RULES if isinstance(rule, TextRule)]
MENTION_RULES = [rule for rule in RULES if isinstance(rule, MentionRule)]
