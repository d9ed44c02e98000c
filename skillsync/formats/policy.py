"""One `[policy]` table, and its rules on sources, licences, age, approvals and denied skills.

To add a rule, subclass `Rule` and list it in `RULES`. It is then read from every policy file, takes
exceptions, binds every command, and is a finding in a review when it is loosened.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from skillsync.content.licences import (
    PROPRIETARY,
    as_spdx,
    describe_licence,
    is_permitted,
    parse_licence_field,
)
from skillsync.content.tree import Listing
from skillsync.errors import DeniedError, PolicyError, UsageError, short_list, suggestion
from skillsync.escape import one_line
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection, Patterns
from skillsync.formats.deny import DenyList, DenyRule, read_deny_rules
from skillsync.formats.entry import LockEntry
from skillsync.formats.names import SKILL, bare_name
from skillsync.formats.toml_text import quote
from skillsync.sources.addresses import PatternSet, address_of, is_covered, parse_pattern
from skillsync.sources.source import Source, clean_path, path_from

SCAN = "scan"  # the rule that has no key and is always on; `except` can name it

_DURATION = r"(?i)(\d{1,5}) *(m|minutes?|h|hours?|d|days?|w|weeks?)"
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class LicenceError(PolicyError):
    """A skill's licence is not allowed, or is unknown."""


class Rule(ABC):
    """One key of a policy file, with its value."""

    KEY: ClassVar[str]

    @classmethod
    @abstractmethod
    def read(cls, value: object) -> Self | None:
        """The rule for a TOML value, or None if the value turns it off. Raises `UsageError`."""

    @abstractmethod
    def check(self, file: "PolicyFile", name: str, entry: LockEntry) -> PolicyError | None:
        """Refuse a locked skill. The error names the rule, its file and the way out."""

    @abstractmethod
    def describe_loosening(self, old: Self) -> str:
        """What this allows that the old rule did not; empty if nothing."""


class AllowSources(Rule):
    KEY = "allow-sources"

    def __init__(self, patterns: Sequence[str]) -> None:
        self.patterns = patterns

    @classmethod
    def read(cls, value: object) -> Self:
        return cls([parse_pattern(text) for text in toml_text.strings(value, f"`{cls.KEY}`")])

    def check(self, file: "PolicyFile", name: str, entry: LockEntry) -> PolicyError | None:
        return self.check_source(file, entry.source)

    def check_source(self, file: "PolicyFile", source: Source, url: str = "") -> PolicyError | None:
        """Refuse a source, or else the `url` that it redirects or links to."""
        address = address_of(url) if url else source.address
        if is_covered(address, self.patterns):
            return None
        rule = file.cite(self.KEY)
        if not address:
            what = f"an address that {source.origin} leads to" if url else f"`{source}`"
            return PolicyError(
                f"{what} has an unusual spelling, so it cannot be matched with {rule}",
                hint="it must have no `.` or `..` part, and no escaped or unusual character",
            )
        what = f"{source.address} leads to {address}, which" if url else address
        return PolicyError(
            f"{what} is not in {rule}",
            details=[f"allowed: {short_list(self.patterns, 10) or 'none'}", *file.warnings],
            hint=f"use an allowed source, or {file.advise(f'add {quote(address)} to the list')}",
        )

    def describe_loosening(self, old: Self) -> str:
        gained = [pattern for pattern in self.patterns if not is_covered(pattern, old.patterns)]
        return f"{self.KEY} gains {short_list(gained, 10)}" if gained else ""


class AllowLicences(Rule):
    KEY = "allow-licenses"

    def __init__(self, licences: Sequence[str]) -> None:
        self.licences = licences

    @classmethod
    def read(cls, value: object) -> Self:
        return cls([_read_licence(text) for text in toml_text.strings(value, f"`{cls.KEY}`")])

    def check(self, file: "PolicyFile", name: str, entry: LockEntry) -> PolicyError | None:
        if is_permitted(entry.licence, self.licences):
            return None
        licence = describe_licence(entry.licence)
        leave = "`exclude` it" if entry.collection else "do without it"
        return LicenceError(
            f"its licence is {licence}, which is not in {file.cite(self.KEY)}",
            details=[f"allowed: {short_list(self.licences, 10) or 'none'}", *file.warnings],
            hint=f"{leave}, or read its terms and {file.advise_exception(self.KEY, name, entry)}",
        )

    def describe_loosening(self, old: Self) -> str:
        gained = [licence for licence in self.licences if not is_permitted(licence, old.licences)]
        return f"{self.KEY} gains {short_list(gained, 10)}" if gained else ""


class MinAge(Rule):
    """Age counts when a pin is chosen, so a locked pin only needs to have a time."""

    KEY = "min-age"

    def __init__(self, seconds: int, written: str) -> None:
        self.seconds = seconds
        self.written = written

    @classmethod
    def read(cls, value: object) -> Self | None:
        match = re.fullmatch(_DURATION, value.strip(), re.ASCII) if isinstance(value, str) else None
        if match is None:
            hint = 'write a number and a unit in quotes, such as "12h", "7d" or "2w"'
            raise UsageError(f"`{cls.KEY}` is `{value}`, which is not a duration", hint=hint)
        seconds = int(match[1]) * _SECONDS[match[2][0].lower()]
        return cls(seconds, match[0]) if seconds else None

    def check(self, file: "PolicyFile", name: str, entry: LockEntry) -> PolicyError | None:
        if entry.version.published:
            return None
        exception = file.advise_exception(self.KEY, name, entry)
        return PolicyError(
            f"its source gives no publication time, which {file.cite(self.KEY)} needs",
            details=file.warnings,
            hint=f"take it from git or a registry, or {exception}",
        )

    def describe_loosening(self, old: Self) -> str:
        is_shorter = self.seconds < old.seconds
        return f"{self.KEY} falls from {old.written} to {self.written}" if is_shorter else ""


class RequireApproval(Rule):
    """Only `verify` enforces it, since a skill must be locked before anyone can approve it."""

    KEY = "require-approval"

    @classmethod
    def read(cls, value: object) -> Self | None:
        return cls() if toml_text.boolean(value, f"`{cls.KEY}`") else None

    def check(self, file: "PolicyFile", name: str, entry: LockEntry) -> PolicyError | None:
        return None

    def describe_loosening(self, old: Self) -> str:
        return ""


class Deny(Rule):
    """It takes no exception, and a skill that it refuses is taken out of the targets."""

    KEY = "deny"

    def __init__(self, rules: Iterable[DenyRule]) -> None:
        self.denied = DenyList(rules)

    @classmethod
    def read(cls, value: object) -> Self:
        return cls(read_deny_rules(value))

    def check(self, file: "PolicyFile", name: str, entry: LockEntry) -> DeniedError | None:
        return file.check_denied(entry)

    def describe_loosening(self, old: Self) -> str:
        lost = [rule.subject for rule in old.denied.rules if not self.denied.covers(rule)]
        return f"{self.KEY} loses {short_list(lost, 10)}" if lost else ""


RULES: tuple[type[Rule], ...] = (AllowSources, AllowLicences, MinAge, RequireApproval, Deny)

RULE_KEYS = tuple(rule.KEY for rule in RULES)
EXCEPTABLE_KEYS = tuple(key for key in RULE_KEYS if key != Deny.KEY)
_EXCEPTABLE = (*EXCEPTABLE_KEYS, SCAN)
_KEYS = (*RULE_KEYS, "except")

R = TypeVar("R", bound=Rule)


class Address(NamedTuple):
    """Some sources: a pattern as in `allow-sources`, and one for the path in a repository."""

    pattern: str
    path: str = "."
    patterns: Patterns = Patterns()  # of the collection that it stands for

    @classmethod
    def of(cls, source: Source) -> "Address":
        is_all = source.identity == source.address
        return cls(source.address, "." if is_all else source.identity.partition("#")[2] or ".")

    @classmethod
    def parse(cls, written: str) -> "Address":
        pattern, _, path = written.partition("#")
        return cls(parse_pattern(pattern, "except"), clean_path(path.strip("/") or "."))

    def __str__(self) -> str:
        return self.pattern if self.path == "." else f"{self.pattern}#{self.path}"


class Addresses:
    """The sources that are excepted from one rule."""

    def __init__(self, addresses: Iterable[Address] = ()) -> None:
        self._by_pattern: dict[str, dict[str, set[Patterns]]] = {}
        for pattern, path, patterns in addresses:
            self._by_pattern.setdefault(pattern, {}).setdefault(path, set()).add(patterns)
        self._patterns = PatternSet(self._by_pattern)
        self._paths = {pattern: PatternSet(paths) for pattern, paths in self._by_pattern.items()}

    def overlap(self, source: Source) -> bool:
        """Whether some of their skills may be in that source's repository, site or folder."""
        return bool(self._by_pattern) and any(self._patterns.covering(source.address))

    def cover(self, source: Source) -> bool:
        if not self.overlap(source):
            return False
        address, path, _ = Address.of(source)
        for pattern in self._patterns.covering(address):
            for folder in (".", *self._paths[pattern].covering(path)):
                below = path_from(pattern, address) if path == "." else path_from(folder, path)
                # The skill's name in a lock does not count, because each project chooses it.
                names = source.default_name, source.label, below or source.label
                for patterns in self._by_pattern[pattern].get(folder, ()):
                    if patterns.admit(*names):
                        return True
        return False


def addresses_by_rule(exceptions: Sequence[tuple[Address, frozenset[str]]]) -> dict[str, Addresses]:
    by_rule = {}
    for rule in _EXCEPTABLE:
        by_rule[rule] = Addresses(address for address, rules in exceptions if rule in rules)
    return by_rule


class PolicyFile(NamedTuple):
    """The manifest's `[policy]`, or a policy from outside the project."""

    label: str
    rules: Mapping[str, Rule] = {}  # those that it sets, by key
    exceptions: Mapping[str, frozenset[str]] = {}  # by `NAME`, `KIND:NAME` or address, as written
    addresses: Mapping[str, Addresses] = {}  # by rule: the exceptions that go by source
    # The names in an outer policy are those of its own file, and never the project's.
    is_outer: bool = False
    collections: tuple[tuple[Collection, frozenset[str]], ...] = ()  # those that it excepts
    undeclared: tuple[str, ...] = ()  # the names in its `except` that it does not declare

    def get(self, kind: type[R]) -> R | None:
        rule = self.rules.get(kind.KEY)
        return rule if isinstance(rule, kind) else None

    def binds(self, rule: str, *names: str) -> bool:
        """Whether a rule is set and excepts none of these `skill:NAME` or `collection:NAME`."""
        for name in names:
            for written in (name, bare_name(name)):
                if bare_name(name) and rule in self.exceptions.get(written, ()):
                    return False
        return rule == SCAN or rule in self.rules

    def describe_loosening(self, old: "PolicyFile") -> list[str]:
        """Each way in which this allows what the old file did not."""
        changes = []
        for rule in _EXCEPTABLE:
            excepted = []
            for name in sorted(self.exceptions):
                if old.binds(rule, name) and not self.binds(rule, name):
                    excepted.append(name)
            if rule in old.rules and rule not in self.rules:
                changes.append(f"{rule} is dropped")
            elif excepted:
                changes.append(f"{rule} no longer binds {short_list(excepted, 10)}")
        for key, new_rule in {Deny.KEY: Deny(()), **self.rules}.items():
            if key in old.rules and (change := new_rule.describe_loosening(old.rules[key])):
                changes.append(change)
        return changes

    def check_denied(self, subject: LockEntry | Source | Listing) -> DeniedError | None:
        deny = self.get(Deny)
        rule = deny.denied.find(subject) if deny else None
        if rule is None:
            return None
        version = subject.short_revision if isinstance(subject, LockEntry) else "its content"
        what = rule.source or version
        reason = f": {one_line(rule.reason, 1000)}" if rule.reason.strip() else ""
        return DeniedError(f"{what} is denied by {self.label}{reason}")

    def cite(self, rule: str) -> str:
        return f"`{rule}` of {self.label}"

    def advise(self, change: str) -> str:
        return f"ask the owner of {self.label} to {change}" if self.is_outer else change

    def advise_exception(self, rule: str, name: str, entry: LockEntry) -> str:
        key = quote(str(Address.of(entry.source)) if self.is_outer else SKILL + name)
        return self.advise(f'write except = {{ {key} = ["{rule}"] }} under [policy]')

    @property
    def warnings(self) -> list[str]:
        """The lines that a refusal adds about exceptions that do nothing."""
        if not self.undeclared:
            return []
        names = short_list(self.undeclared)
        return [f"its `except` for {names} has no effect: {self.label} declares no such name"]


def is_address(key: str) -> bool:
    """Whether a key of `except` is an address. No name can hold one of these signs."""
    return key == bare_name(key) and re.search("[/:*]", key) is not None


def read_policy(value: object, label: str) -> PolicyFile:
    """Read a `[policy]` table. Messages call its file `label`."""
    try:
        fields = toml_text.table(value, "it", _KEYS)
        exceptions, addresses = {}, []
        for key, written in toml_text.table(fields.get("except", {}), "`except`").items():
            exceptions[key] = _read_exception(key, written)
            if is_address(key):
                addresses.append((Address.parse(key), exceptions[key]))
        rules = {}
        for kind in RULES:
            if kind.KEY in fields and (rule := kind.read(fields[kind.KEY])):
                rules[kind.KEY] = rule
        return PolicyFile(label, rules, exceptions, addresses_by_rule(addresses))
    except UsageError as error:
        raise UsageError(f"{label}: policy: {error.message}", hint=error.hint) from None


def read_policy_file(data: Mapping[str, Any], label: str) -> PolicyFile:
    """Read a file that has a `[policy]` table, as a manifest does, or only that table's keys."""
    misplaced = sorted(data.keys() & _KEYS)
    if "policy" in data and misplaced:
        raise UsageError(f"{label}: `{misplaced[0]}` is outside [policy]")
    file = read_policy(data.get("policy", data), label)
    excepts_a_scan = any(SCAN in rules for rules in file.exceptions.values())
    if not (file.rules or excepts_a_scan):
        raise UsageError(f"{label} sets no rule", hint=f"the rules are {', '.join(RULE_KEYS)}")
    return file


def _read_licence(written: str) -> str:
    licence = as_spdx(written)
    if " AND " in licence or " OR " in licence:
        raise UsageError(f"`{written}` is more than one licence", hint="list each by itself")
    if not licence:
        meant = parse_licence_field(written)
        hint = f"write `{meant}`" if meant else "write an id such as MIT, Apache-2.0 or ISC"
        raise UsageError(f"`{written}` is not an SPDX licence id", hint=hint)
    return PROPRIETARY if licence.lower() == PROPRIETARY.lower() else licence


def _read_exception(name: str, value: object) -> frozenset[str]:
    rules = toml_text.strings(value, f"`except.{name}`")
    for rule in rules:
        if rule == Deny.KEY:
            raise UsageError(f"`except.{name}` names `{rule}`, which allows no exceptions")
        if rule not in _EXCEPTABLE:
            hint = suggestion(rule, _EXCEPTABLE) or f"the rules are {', '.join(_EXCEPTABLE)}"
            raise UsageError(f"`except.{name}` names `{rule}`, which is not a rule", hint=hint)
    return frozenset(rules)
