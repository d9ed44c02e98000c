"""What makes an agent act, or changes the terms of a skill: the one table of such knowledge.

A rule says what to look for. `findings` reports it only where a change introduces it.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from skillsync.content.frontmatter import Value, read_fields, read_page_fields, split_list
from skillsync.content.paths import SKILL_FILE, ends_in_skill_file, fold
from skillsync.errors import ContentError, some
from skillsync.review.detectors import (
    hidden_text,
    install_commands,
    load_commands,
    piped_downloads,
    placeholder_hosts,
    real_hosts,
)
from skillsync.review.files import (
    NOTHING,
    Side,
    as_text,
    ascii_blocks,
    is_plain_utf8,
    is_script,
    is_text,
    may_be_licence,
    read_edit,
    text_blocks,
)
from skillsync.review.model import SHARED_TEXT, Finding, Level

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


# JOINED review.matching:
# Applies the table of rules to a change. What was there before is not a finding.


@dataclass(frozen=True)
class Change:
    name: str
    old: Side  # NOTHING for a new skill
    new: Side
    paths: Collection[str]  # new, changed and removed files, but not those that only moved

    @property
    def is_new(self) -> bool:
        return self.old is NOTHING

    def age(self, path: str) -> str:
        if path not in self.new.listing.files:
            return "removed"
        return "changed" if path in self.old.listing.files else "new"


def match_files(change: Change) -> Iterator[Finding]:
    for rule in rules_of(FileRule):
        if rule.in_new_skills or not change.is_new:
            for path in filter(rule.matches, change.paths):
                if (age := change.age(path)) in rule.ages:
                    message = rule.message.format(age=age)
                    yield Finding(rule.level, rule.kind, change.name, message, path, path)


def match_settings(change: Change) -> Iterator[Finding]:
    rules = rules_of(SettingRule)
    files = {fold(rule.file) for rule in rules}
    for path in (path for path in change.paths if fold(path) in files):
        try:
            new = settings_in(change.new, path)
        except ContentError as error:
            message = "settings that cannot be checked in"
            subject = f"{path}: {error.message}"
            yield Finding("high", "unchecked", change.name, message, subject, path)
            continue
        old = known_settings(change.old, path)
        for rule in rules:
            can_compare = rule.in_new_skills or not (change.is_new or old is None)
            if new is not None and can_compare and fold(rule.file) == fold(path):
                yield from _match_setting(rule, change.name, path, old or {}, new)


def settings_in(side: Side, path: str) -> Fields | None:
    """None when the file could not be read."""
    data = side.read(path)
    if data is None:
        return None
    return read_page_fields(data) if path.lower().endswith(".md") else read_fields(as_text(data))


def known_settings(side: Side, path: str) -> Fields | None:
    """None also for settings that make no sense, so that every new setting counts as new."""
    try:
        return settings_in(side, path)
    except ContentError:
        return None


def _match_setting(
    rule: SettingRule, name: str, path: str, old: Fields, new: Fields
) -> Iterator[Finding]:
    known = set(rule.values(old))
    if fresh := [value for value in rule.values(new) if value not in known]:
        message = rule.message.format(age="changed" if known else "new")
        subject = ", ".join(fresh) if rule.quoted else ""
        yield Finding(rule.level, rule.kind, name, message, subject, path)


@dataclass
class _Hits:
    """What one rule found in the changed files."""

    old: Counter[str] = field(default_factory=Counter)
    new: dict[str, Counter[str]] = field(default_factory=dict)  # by path


def match_text(change: Change) -> Iterator[Finding]:
    """Reads one file at a time, and an unchanged one only to see whether a mention is new."""
    rules: list[TextRule | MentionRule] = [*rules_of(TextRule), *rules_of(MentionRule)]
    hits = {rule: _Hits() for rule in rules}
    for path in change.paths:
        edit = read_edit(change.old, change.new, path)
        for rule, found in _search(rules, change.old, path, edit.old).items():
            hits[rule].old.update(found)
        for rule, found in _search(rules, change.new, path, edit.new).items():
            hits[rule].new[path] = found
        if edit.new and not (is_plain_utf8(edit.new) or is_script(path, change.new.head(path))):
            what = "text that is not plain UTF-8:" if is_text(path, edit.new) else "binary file"
            message = f"{change.age(path)} {what}"
            yield Finding("medium", "binary", change.name, message, path, path)
        del edit  # or two files would be held while the next is read

    for rule in rules_of(TextRule):
        yield from _added_text(rule, change.name, hits[rule])
    yield from _new_mentions(change, {rule: hits[rule] for rule in rules_of(MentionRule)})


def _search(
    rules: Collection[TextRule | MentionRule], side: Side, path: str, data: bytes | None
) -> dict[TextRule | MentionRule, Counter[str]]:
    readable = is_text(path, data or b"")
    fitting = [rule for rule in rules if _fits(rule, path, readable=readable)]
    if not fitting:
        return {}
    found: dict[TextRule | MentionRule, Counter[str]] = {}
    for text in _texts(side, path, data or b"") if readable else ascii_blocks(data or b""):
        for rule in fitting:
            if matches := list(rule.search(text)):
                found.setdefault(rule, Counter()).update(matches)
    return found


def _fits(rule: TextRule | MentionRule, path: str, *, readable: bool) -> bool:
    if isinstance(rule, MentionRule):
        return readable
    return (readable or rule.in_binaries) and (rule.only_in is None or rule.only_in(path))


def _texts(side: Side, path: str, data: bytes) -> Iterator[str]:
    if not ends_in_skill_file(path):
        yield from text_blocks(data)
        return
    text = as_text(data)
    yield text
    # YAML escapes can hide the description's text, and the lock has it when nothing else is read.
    if path == SKILL_FILE and side.entry and side.entry.description not in text:
        yield side.entry.description


def _added_text(rule: TextRule, name: str, hits: _Hits) -> Iterator[Finding]:
    for path, found in hits.new.items():
        fresh = [hit for hit, times in found.items() if times > hits.old[hit]]
        for hit, times in found.items():
            hits.old[hit] = max(0, hits.old[hit] - times)
        if fresh:
            subject = f"{path}: {some(fresh)}"
            yield Finding(rule.level, rule.kind, name, f"{rule.message} in", subject, path)


def _new_mentions(change: Change, hits: Mapping[MentionRule, _Hits]) -> Iterator[Finding]:
    fresh: dict[MentionRule, dict[str, str]] = {}  # each mention, and a file that has it
    for rule, found in hits.items():
        mentions = {hit: path for path, in_file in found.new.items() for hit in in_file}
        fresh[rule] = {hit: path for hit, path in mentions.items() if hit not in found.old}
    for path in change.old.blobs:
        open_rules = [rule for rule in fresh if fresh[rule]]
        if not open_rules:
            break
        for piece in change.old.pieces(path):
            known = _search(open_rules, change.old, path, piece)
            for rule in open_rules:
                for hit in known.get(rule, ()):
                    fresh[rule].pop(hit, None)

    for rule, mentions in fresh.items():
        if change.is_new and mentions:
            subject = ", ".join(sorted(mentions))
            yield Finding(rule.level, rule.kind, change.name, rule.message_for_all, subject)
        else:
            for hit, path in sorted(mentions.items()):
                yield Finding(rule.level, rule.kind, change.name, rule.message, hit, path)
