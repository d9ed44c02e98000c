"""Makes the findings on one changed skill, mostly by applying the table in `rules.py` to its files.

Only what the change introduces is a finding. Those on the skill's lock entry come from `pins.py`.
"""

import re
from collections import Counter, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from skillsync.content.frontmatter import allowed_tools
from skillsync.content.paths import SKILL_FILE, ends_in_skill_file, fold
from skillsync.errors import ContentError, plural, short_list
from skillsync.review.files import (
    ABSENT,
    Fields,
    Side,
    as_text,
    ascii_blocks,
    has_text_name,
    is_plain_utf8,
    is_prose,
    is_script,
    is_text,
    read_versions,
    text_blocks,
)
from skillsync.review.model import Finding, ranked
from skillsync.review.pins import entry_findings, licence_findings
from skillsync.review.prose.change import ProseChange
from skillsync.review.rules import (
    FILE_RULES,
    MENTION_RULES,
    SETTING_RULES,
    TEXT_RULES,
    MentionRule,
    SettingRule,
    TextRule,
)
from skillsync.review.scripts import script_findings

_SearchRule: TypeAlias = TextRule | MentionRule
R = TypeVar("R", bound=_SearchRule)

_SETTINGS_FILES = {fold(rule.file) for rule in SETTING_RULES}
# Agents split `allowed-tools` in different ways. So an item can only be narrower than another if
# every agent reads it as one tool with one command.
_SIMPLE_TOOL = re.compile(r"([\w.:*-]+)\(([^()\[\]{};&|$`<>\r\n]*)\)")
_MAX_COMMAND_LENGTH = 200
_COMMAND_LINES = 6  # the most lines that `_find_lines` expects one match to span
_LINES_AT_ONCE = 30


@dataclass(frozen=True)
class _Change:
    name: str
    old: Side  # ABSENT for a new skill
    new: Side
    paths: Collection[str]  # new, changed and removed files, but not those that were only renamed

    @property
    def is_new(self) -> bool:
        return self.old is ABSENT

    def status(self, path: str) -> str:
        if path not in self.new.listing.files:
            return "removed"
        return "changed" if path in self.old.listing.files else "new"


@dataclass
class _Matches:
    """How often one rule matched each string in the changed files."""

    old: Counter[str] = field(default_factory=Counter)
    new_by_path: dict[str, Counter[str]] = field(default_factory=dict)


def skill_findings(
    name: str, old: Side, new: Side, renames: Mapping[str, str], locked_names: Mapping[str, str]
) -> list[Finding]:
    """Return the findings on a new or changed skill, highest first.

    `renames` is from `find_renames`. `locked_names` has the lock's names by their case-folded form.
    """
    renamed = {*renames, *renames.values()}
    differences = old.listing.differences(new.listing)
    edited = []
    for kind, path in differences:
        if kind != "mode" and path not in renamed:
            edited.append(path)
    change = _Change(name, old, new, edited)
    findings = [
        *_tool_and_description_findings(change),
        *entry_findings(name, old, new),
        *_name_conflict_findings(change, locked_names),
        *script_findings(name, old, new, edited, renames),
        *_apply_file_rules(change),
        *_apply_setting_rules(change),
        *_apply_search_rules(change),
    ]
    if all(finding.kind != "license" for finding in findings):
        findings += licence_findings(name, old.entry, new.entry)
    for path, old_path in renames.items():
        findings.append(Finding("low", "renamed", name, "renamed", f"{old_path} -> {path}", path))
    if not change.is_new:
        reported = renamed | {finding.subject for finding in findings}
        other_paths = [path for _, path in differences if path not in reported]
        if other_paths:
            message = f"{plural(len(other_paths), 'file')} changed:"
            findings.append(Finding("low", "files", name, message, short_list(other_paths)))
        elif not findings:
            findings.append(Finding("low", "pin", name, "the pin changed, and the files did not"))
    return ranked(findings)


def find_renames(old: Side, new: Side) -> dict[str, str]:
    """Map new paths to old ones, for files that moved unchanged and mean the same to an agent."""
    old_hashes, new_hashes = old.listing.files, new.listing.files
    if not old_hashes:
        return {}
    added = sorted(path for path in new_hashes if path not in old_hashes)
    heads_by_hash = {new_hashes[path]: new.head(path) for path in added}

    removed_by_key: dict[object, deque[str]] = {}
    for path, digest in sorted(old_hashes.items()):
        if path not in new_hashes and digest in heads_by_hash:
            key = _rename_key(old, path, heads_by_hash[digest])
            removed_by_key.setdefault(key, deque()).append(path)
    if not removed_by_key:
        return {}
    renames = {}
    for path in added:
        key = _rename_key(new, path, heads_by_hash[new_hashes[path]])
        if removed_by_key.get(key):
            renames[path] = removed_by_key[key].popleft()
    return renames


def wider_tools(old: Sequence[str], new: Sequence[str]) -> list[str]:
    """Return the new tools that no old one allows. `Bash(git:*)` allows `Bash(git log:*)`."""
    granted = set(old)
    return [tool for tool in new if granted.isdisjoint(_grants_that_allow(tool))]


def _grants_that_allow(tool: str) -> Iterator[str]:
    yield tool
    if simple := _SIMPLE_TOOL.fullmatch(tool):
        name, pattern = simple.groups()
        yield from (name, f"{name}(*)")
        for word_end in re.finditer(r"[ :]", f"{pattern} "[:_MAX_COMMAND_LENGTH]):
            command = pattern[: word_end.start()]
            yield from (f"{name}({command}:*)", f"{name}({command} *)")


def _rename_key(side: Side, path: str, head: bytes | None) -> object:
    """Return everything about a file that must stay the same for a move to be a mere rename."""
    matching_rules = [rule for rule in FILE_RULES if rule.matches(path)]
    has_high_rule = any(rule.level == "high" for rule in matching_rules)
    return (
        side.listing.files[path],
        path in side.listing.executable,
        is_script(path, head),
        is_prose(path),
        has_text_name(path),
        path if has_high_rule or fold(path) in _SETTINGS_FILES else "",
        len(matching_rules),
    )


def _tool_and_description_findings(change: _Change) -> Iterator[Finding]:
    old_tools, old_description = _tools_and_description(change.old)
    new_tools, new_description = _tools_and_description(change.new)
    if wider := wider_tools(old_tools, new_tools):
        message, subject = "newly allowed tools", ", ".join(wider)
        yield Finding("high", "wider-tools", change.name, message, subject, SKILL_FILE)
    if old_description != new_description and not change.is_new:
        message = "description changed"
        yield Finding("medium", "changed-description", change.name, message, "", SKILL_FILE)


def _tools_and_description(side: Side) -> tuple[tuple[str, ...], object]:
    """Prefer the lock entry, which has both even when the content could not be read."""
    if side.entry:
        return side.entry.content.allowed_tools, side.entry.content.description
    fields = side.valid_settings(SKILL_FILE) or {}
    return allowed_tools(fields), fields.get("description")


def _name_conflict_findings(change: _Change, locked_names: Mapping[str, str]) -> Iterator[Finding]:
    """Report front matter that takes another skill's name. Some agents then load only one."""
    if change.new.entry is None:
        return
    for path in filter(ends_in_skill_file, change.paths):
        old_name = (change.old.valid_settings(path) or {}).get("name")
        new_name = (change.new.valid_settings(path) or {}).get("name")
        if not isinstance(new_name, str) or new_name == old_name:
            continue
        other_skill = locked_names.get(fold(new_name.strip()))
        if other_skill and other_skill != change.name:
            message = "takes the name of the locked skill"
            yield Finding("high", "shadow", change.name, message, other_skill, path)


def _apply_file_rules(change: _Change) -> Iterator[Finding]:
    for rule in FILE_RULES:
        if change.is_new and not rule.in_new_skills:
            continue
        for path in filter(rule.matches, change.paths):
            status = change.status(path)
            if status in rule.statuses:
                yield rule.finding(change.name, path, path, status=status)


def _apply_setting_rules(change: _Change) -> Iterator[Finding]:
    for path in change.paths:
        if fold(path) not in _SETTINGS_FILES:
            continue
        try:
            new = change.new.settings(path)
        except ContentError as error:
            message, subject = "settings that cannot be checked in", f"{path}: {error.message}"
            yield Finding("high", "unchecked", change.name, message, subject, path)
            continue
        # If the old settings are unreadable or invalid, every setting counts as new.
        old = change.old.valid_settings(path)
        if new is None:
            continue
        has_old_settings = not change.is_new and old is not None
        for rule in SETTING_RULES:
            if fold(rule.file) == fold(path) and (has_old_settings or rule.in_new_skills):
                yield from _setting_findings(rule, change.name, path, old or {}, new)


def _setting_findings(
    rule: SettingRule, name: str, path: str, old: Fields, new: Fields
) -> Iterator[Finding]:
    old_values = set(rule.values(old))
    added = [value for value in rule.values(new) if value not in old_values]
    if added:
        subject = ", ".join(added) if rule.quoted else ""
        yield rule.finding(name, subject, path, status="changed" if old_values else "new")


def _apply_search_rules(change: _Change) -> Iterator[Finding]:
    """Apply the text, prose and mention rules, and report binary files. Read one file at a time."""
    rules: list[_SearchRule] = [*TEXT_RULES, *MENTION_RULES]
    matches = {rule: _Matches() for rule in rules}
    prose = ProseChange(change.old, change.new)
    for path in change.paths:
        versions = read_versions(change.old, change.new, path)
        for rule, counts in _search(rules, change.old, path, versions.old).items():
            matches[rule].old.update(counts)
        for rule, counts in _search(rules, change.new, path, versions.new).items():
            matches[rule].new_by_path[path] = counts
        yield from _binary_findings(change, path, versions.new)
        prose.read_file(path, versions)
        del versions  # or it would stay in memory while the next file is read

    for rule in TEXT_RULES:
        yield from _text_findings(rule, change, matches[rule])
    yield from prose.findings(change.name)
    yield from _mention_findings(change, {rule: matches[rule] for rule in MENTION_RULES})


def _binary_findings(change: _Change, path: str, data: bytes | None) -> Iterator[Finding]:
    if not data or is_plain_utf8(data) or is_script(path, change.new.head(path)):
        return
    noun = "text that is not plain UTF-8:" if is_text(path, data) else "binary file"
    yield Finding("medium", "binary", change.name, f"{change.status(path)} {noun}", path, path)


def _search(
    rules: Collection[R], side: Side, path: str, data: bytes | None
) -> dict[R, Counter[str]]:
    """Count each rule's matches in one file. A rule with no match is left out."""
    data = data or b""
    is_binary = not is_text(path, data)
    applicable = [rule for rule in rules if _applies(rule, path, is_binary=is_binary)]
    if not applicable:
        return {}
    counts: dict[R, Counter[str]] = {}
    texts = ascii_blocks(data) if is_binary else _texts_to_search(side, path, data)
    for block in texts:
        text = block if is_binary else block.replace("\0", "")  # a model reads past them
        for rule in applicable:
            if matches := list(rule.search(text)):
                counts.setdefault(rule, Counter()).update(matches)
    return counts


def _applies(rule: _SearchRule, path: str, *, is_binary: bool) -> bool:
    if isinstance(rule, MentionRule):
        return not is_binary
    if is_binary and not rule.in_binaries:
        return False
    return rule.only_in is None or rule.only_in(path)


def _texts_to_search(side: Side, path: str, data: bytes) -> Iterator[str]:
    if not ends_in_skill_file(path):
        yield from text_blocks(data)
        return
    text = as_text(data)
    yield text
    # Search the lock's description too: YAML escapes can hide it, and the file may be unread.
    if path == SKILL_FILE and side.entry and side.entry.content.description not in text:
        yield side.entry.content.description


def _text_findings(rule: TextRule, change: _Change, matches: _Matches) -> Iterator[Finding]:
    """Report what occurs more often than before. Each old match excuses one new one, anywhere."""
    unused_old = matches.old.copy()
    for path, counts in matches.new_by_path.items():
        added = []
        for match, times in counts.items():
            if times > unused_old[match]:
                added.append(match)
            unused_old[match] = max(0, unused_old[match] - times)
        if added:
            lines = _find_lines(rule, change, path)
            line = lines.get(added[0]) or min(lines.values(), default=0)
            yield rule.finding(change.name, f"{path}: {short_list(added)}", path, line)


def _find_lines(rule: _SearchRule, change: _Change, path: str) -> dict[str, int]:
    """Return the first changed line on which each of a rule's matches starts."""
    versions = read_versions(change.old, change.new, path)
    if not versions.new or not is_text(path, versions.new):
        return {}
    old_lines = set(as_text(versions.old or b"").split("\n"))
    lines = as_text(versions.new).split("\n")
    found: dict[str, int] = {}
    for start in range(0, len(lines), _LINES_AT_ONCE):
        if not any(rule.search("\n".join(lines[start : start + _LINES_AT_ONCE + _COMMAND_LINES]))):
            continue
        for index in range(start, min(start + _LINES_AT_ONCE, len(lines))):
            command = lines[index : index + _COMMAND_LINES]
            if not old_lines.issuperset(command):
                later = Counter(rule.search("\n".join(command[1:])))
                for match in Counter(rule.search("\n".join(command))) - later:
                    found.setdefault(match, versions.skipped_lines + index + 1)
    return found


def _mention_findings(
    change: _Change, matches: Mapping[MentionRule, _Matches]
) -> Iterator[Finding]:
    new_mentions: dict[MentionRule, dict[str, str]] = {}  # each mention, and a file that has it
    for rule, rule_matches in matches.items():
        new_mentions[rule] = {}
        for path, counts in rule_matches.new_by_path.items():
            for mention in counts:
                if mention not in rule_matches.old:
                    new_mentions[rule][mention] = path
    _drop_old_mentions(new_mentions, change.old)

    for rule, mentions in new_mentions.items():
        if change.is_new and mentions:
            subject = ", ".join(sorted(mentions))
            yield Finding(rule.level, rule.kind, change.name, rule.new_skill_message, subject)
        else:
            lines = {path: _find_lines(rule, change, path) for path in set(mentions.values())}
            for mention, path in sorted(mentions.items()):
                yield rule.finding(change.name, mention, path, lines[path].get(mention, 0))


def _drop_old_mentions(mentions: Mapping[MentionRule, dict[str, str]], old: Side) -> None:
    """Remove the mentions that any old file has. Stop reading as soon as none is left."""
    for path in old.blobs:
        rules = [rule for rule in mentions if mentions[rule]]
        if not rules:
            break
        for chunk in old.chunks(path):
            for rule, counts in _search(rules, old, path, chunk).items():
                for mention in counts:
                    mentions[rule].pop(mention, None)
