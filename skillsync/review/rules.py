"""What makes an agent act, or changes the terms of a skill: the one table of such knowledge.

A rule says what to look for. `findings` reports it only where a change introduces it.
"""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from skillsync.content.frontmatter import split_list
from skillsync.content.header import Value
from skillsync.content.paths import SKILL_FILE, ends_in_skill_file, fold
from skillsync.review.commands import install_commands, load_commands
from skillsync.review.downloads import piped_downloads
from skillsync.review.filetypes import may_be_licence
from skillsync.review.hidden import hidden_text
from skillsync.review.hosts import placeholder_hosts, real_hosts
from skillsync.review.model import SHARED_TEXT, Level

Fields: TypeAlias = Mapping[str, Value]
R = TypeVar("R", bound="Rule")

CODEX_SETTINGS = "agents/openai.yaml"


@dataclass(frozen=True)
class Rule:
    level: Level
    kind: str
    message: str  # `{age}` is "new", "changed" or "removed"


@dataclass(frozen=True)
class FileRule(Rule):
    """A file that matters by its path alone, so also when its content cannot be read."""

    matches: Callable[[str], bool]
    ages: tuple[str, ...] = ("new", "changed")
    in_new_skills: bool = True


@dataclass(frozen=True)
class SettingRule(Rule):
    """A value in the front matter, or in another YAML file, that it did not have before."""

    values: Callable[[Fields], Iterable[str]]
    file: str = SKILL_FILE
    quoted: bool = True
    in_new_skills: bool = True


@dataclass(frozen=True)
class TextRule(Rule):
    """Text that matters each time it is added. It may move between files."""

    search: Callable[[str], Iterable[str]]
    only_in: Callable[[str], bool] | None = None
    in_binaries: bool = False


@dataclass(frozen=True)
class MentionRule(Rule):
    """Text that matters if no file of the skill had it before."""

    search: Callable[[str], Iterable[str]]
    message_for_all: str  # for a new skill, where every one is new


@dataclass(frozen=True)
class RepeatRule(Rule):
    """The same prose, added to several skills at once."""

    least_skills: int
    least_words: int


def _is_plugin_part(path: str) -> bool:
    path = fold(path)
    files = (".claude-plugin/plugin.json", ".mcp.json", ".lsp.json", "monitors/monitors.json")
    return path in files or path.startswith("hooks/")


def _is_nested_skill(path: str) -> bool:
    return "/" in path and ends_in_skill_file(path)


def _text(value: Value) -> str:
    return (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)
    )


def _below(value: Value, key: str) -> Iterator[Value]:
    """Each value of a key at any depth, as a YAML merge key can bring one up a level."""
    if isinstance(value, dict):
        if key in value:
            yield value[key]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _below(item, key)


def _if_set(key: str) -> Callable[[Fields], list[str]]:
    return lambda fields: [_text(fields[key])] if fields.get(key) else []


def _set_or_not(key: str) -> Callable[[Fields], list[str]]:
    return lambda fields: [_text(fields.get(key) or "(none)")]


def _adk_tools(fields: Fields) -> Iterator[str]:
    for tools in _below(fields.get("metadata", ""), "adk_additional_tools"):
        yield from split_list(tools)


def _adk_state(fields: Fields) -> list[str]:
    values = _below(fields.get("metadata", ""), "adk_inject_state")
    is_on = any(_text(value).lower() not in ("", "false", "no", "off") for value in values)
    return ["on"] if is_on else []


def _mcp_servers(fields: Fields) -> Iterator[str]:
    dependencies = fields.get("dependencies", "")
    for tools in list(_below(dependencies, "tools")) or [dependencies]:
        for tool in map(_text, tools if isinstance(tools, list) else [tools]):
            if "mcp" in tool.lower():
                yield tool


def _claude_may_choose(fields: Fields) -> list[str]:
    return [] if _text(fields.get("disable-model-invocation", "")).lower() == "true" else ["on"]


def _codex_may_choose(fields: Fields) -> list[str]:
    values = [
        _text(v).lower() for v in _below(fields.get("policy", ""), "allow_implicit_invocation")
    ]
    return [] if values == ["false"] else ["on"]


def _licence(fields: Fields) -> list[str]:
    values = [fields.get("license", ""), *_below(fields.get("metadata", ""), "license")]
    return [_text(value) for value in values if value] or ["(none)"]


RULES: tuple[Rule, ...] = (
    # What runs.
    SettingRule("high", "hooks", "{age} hooks in the front matter", _if_set("hooks"), quoted=False),
    TextRule(
        "high", "load-command", "a command that runs on loading", load_commands, ends_in_skill_file
    ),
    TextRule(
        "high", "piped-download", "a download piped to a shell", piped_downloads, in_binaries=True
    ),
    # What loads.
    FileRule("high", "plugin", "{age} part of a Claude Code plugin", _is_plugin_part),
    FileRule("high", "nested-skill", "{age} nested skill", _is_nested_skill),
    SettingRule("high", "mcp-server", "MCP server for Codex", _mcp_servers, CODEX_SETTINGS),
    TextRule("high", "hidden-text", "hidden text", hidden_text),
    # What grants. `allowed-tools` is in the lock, and is compared there.
    SettingRule("high", "wider-tools", "new google-adk tools", _adk_tools),
    SettingRule(
        "high", "session-state", "google-adk injects session state", _adk_state, quoted=False
    ),
    # What triggers. So does the description, which is in the lock.
    SettingRule("medium", "trigger", "name changed to", _set_or_not("name"), in_new_skills=False),
    SettingRule(
        "medium", "trigger", "when_to_use is now", _set_or_not("when_to_use"), in_new_skills=False
    ),
    SettingRule("medium", "trigger", "paths are now", _set_or_not("paths"), in_new_skills=False),
    SettingRule(
        "medium",
        "trigger",
        "Claude Code may now choose it unasked",
        _claude_may_choose,
        quoted=False,
        in_new_skills=False,
    ),
    SettingRule(
        "medium",
        "trigger",
        "Codex may now choose it unasked",
        _codex_may_choose,
        CODEX_SETTINGS,
        quoted=False,
        in_new_skills=False,
    ),
    # What it brings in, where it points, and on what terms.
    MentionRule(
        "medium", "install-command", "new install command", install_commands, "install commands"
    ),
    MentionRule("medium", "new-host", "new URL host", real_hosts, "URL hosts"),
    MentionRule("low", "new-host", "new placeholder host", placeholder_hosts, "placeholder hosts"),
    SettingRule("medium", "license", "the license field is now", _licence, in_new_skills=False),
    FileRule(
        "medium",
        "license",
        "{age} licence file",
        may_be_licence,
        ("new", "changed", "removed"),
        in_new_skills=False,
    ),
    RepeatRule("medium", SHARED_TEXT, "the same text was added to", least_skills=3, least_words=5),
)


def rules_of(kind: type[R]) -> list[R]:
    return [rule for rule in RULES if isinstance(rule, kind)]
