"""Deny rules: the skills that must reach no agent, by their content or by their source.

A policy's `deny` has them. So does a lock, for each collection that follows another project's.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from skillsync.content.tree import Listing
from skillsync.errors import UsageError
from skillsync.formats import toml_text
from skillsync.formats.entry import LockEntry
from skillsync.sources.source import Source, clean_path

_HASH = r"(?:sha256:)?([0-9a-f]{64})"
_EXAMPLE = '{ content = "sha256:...", reason = "Why." }'


class DenyRule(NamedTuple):
    """It has a `content` or a `source`, and not both."""

    content: str = ""  # a content hash
    source: str = ""  # a pattern as in `allow-sources`, with an optional `#PATH`
    reason: str = ""

    @property
    def subject(self) -> str:
        return self.content or self.source

    @property
    def fields(self) -> dict[str, str]:
        """As a manifest or a lock writes it."""
        return {key: value for key, value in self._asdict().items() if value}


class DenyList:
    """Some rules, indexed so that a long list costs little for each skill."""

    def __init__(self, rules: Iterable[DenyRule]) -> None:
        from skillsync.sources.addresses import PatternSet

        self.rules = tuple(rules)
        self._by_content: dict[str, DenyRule] = {}
        self._by_source: dict[str, dict[str, DenyRule]] = {}  # by pattern, and then by path
        for rule in self.rules:
            if rule.content:
                self._by_content[rule.content] = rule
            else:
                pattern, _, path = rule.source.partition("#")
                for reading in _readings_of(pattern):
                    self._by_source.setdefault(reading, {})[path] = rule
        self._patterns = PatternSet(self._by_source)
        self._paths = {pattern: PatternSet(paths) for pattern, paths in self._by_source.items()}

    def find(self, subject: LockEntry | Source | Listing) -> DenyRule | None:
        """The rule that covers it. An entry's hash counts before its patch, and after."""
        if isinstance(subject, Listing):
            return self._by_content.get(subject.content)
        if isinstance(subject, Source):
            return self._find_address(address_to_deny(subject))
        by_content = self._by_content.get(subject.upstream) or self.find(subject.listing)
        return by_content or self.find(subject.source)

    def covers(self, rule: DenyRule) -> bool:
        """Whether these deny all that the rule does."""
        if rule.content:
            return rule.content in self._by_content
        pattern, mark, path = rule.source.partition("#")
        return all(self._find_address(reading + mark + path) for reading in _readings_of(pattern))

    def _find_address(self, written: str) -> DenyRule | None:
        address, _, path = written.partition("#")
        for pattern in self._patterns.covering(address):
            rules = self._by_source[pattern]
            for folder in ("", *self._paths[pattern].covering(path)):
                if folder in rules:
                    return rules[folder]
        return None


def address_to_deny(source: Source) -> str:
    """The `source` of a rule for one skill. A URL that is too odd for an address gets one too."""
    if source.identity == source.address:
        return source.address
    place, _, path = source.identity.partition("#")
    address = source.address or place.partition(":")[2]
    return address if path in ("", ".") else f"{address}#{path}"


def read_deny_rules(value: object) -> tuple[DenyRule, ...]:
    if not isinstance(value, list) or not all(isinstance(item, dict) for item in value):
        raise UsageError("`deny` must be a list of tables", hint=f"write deny = [{_EXAMPLE}]")
    return tuple(map(_read_rule, value))


def render_deny_rules(rules: Iterable[DenyRule]) -> str:
    return toml_text.quote_value([rule.fields for rule in rules])


def _readings_of(pattern: str) -> list[str]:
    """A source as `add` takes it is no address. A rule must not be void for that, so both count."""
    first = pattern.partition("/")[0]
    if first in (".", ".."):
        return [f"path:{pattern.removeprefix('./')}"]
    if first == "projects":
        return [pattern, f"vertex:{pattern}", f"agent-registry:{pattern}"]
    if "/" in pattern and not re.search("[.:]", first):
        return [pattern, f"github.com/{pattern.lower()}"]
    return [pattern]


def _read_rule(value: object) -> DenyRule:
    fields = toml_text.table(value, "a rule of `deny`", DenyRule._fields)
    for key, text in fields.items():
        if not isinstance(text, str):
            raise UsageError(f"the `{key}` of a rule of `deny` must be a string")
    if ("content" in fields) == ("source" in fields):
        raise UsageError(
            "a rule of `deny` needs either `content` or `source`",
            hint=f"write {_EXAMPLE}; for both, write two rules",
        )
    reason = fields.get("reason", "")
    if "source" in fields:
        return DenyRule(source=_read_source(fields["source"]), reason=reason)
    match = re.fullmatch(_HASH, fields["content"].strip().lower())
    if match is None:
        raise UsageError(
            f"`deny` has the content `{fields['content']}`, which is not a SHA-256 hash",
            hint="copy the whole `content` from the lock, or let `skillsync deny` write the rule",
        )
    return DenyRule(content=f"sha256:{match[1]}", reason=reason)


def _read_source(written: str) -> str:
    from skillsync.sources.addresses import parse_pattern, refuse_foreign_syntax

    address, _, written_path = written.partition("#")
    pattern, path = parse_pattern(address, "deny"), clean_path(written_path.strip(" /") or ".")
    refuse_foreign_syntax(path, "deny")
    path = path.removesuffix("/SKILL.md")
    return pattern if path == "." else f"{pattern}#{path}"
