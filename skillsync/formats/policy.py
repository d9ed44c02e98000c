"""A `[policy]` table: where skills may come from, on what terms, and how new they may be."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from skillsync.content.licences import PROPRIETARY, as_spdx, read_statement
from skillsync.errors import UsageError, suggestion
from skillsync.formats import toml_text
from skillsync.formats.collection import Collection, Patterns
from skillsync.formats.names import bare_name
from skillsync.sources.addresses import PatternSet, parse_pattern
from skillsync.sources.source import Source, clean_path, path_from

Rule: TypeAlias = Literal["allow-sources", "allow-licenses", "min-age", "scan"]
RULES: tuple[Rule, ...] = get_args(Rule)

_SET_RULES: tuple[Rule, ...] = RULES[:3]  # `scan` is always on
_KEYS = (*_SET_RULES, "except")
_AGE = r"(?i)(\d{1,5}) *(m|minutes?|h|hours?|d|days?|w|weeks?)"
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Age(NamedTuple):
    seconds: int
    written: str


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
    """The sources that one rule does not bind."""

    def __init__(self, addresses: Iterable[Address] = ()) -> None:
        self._by_pattern: dict[str, dict[str, set[Patterns]]] = {}
        for pattern, path, patterns in addresses:
            self._by_pattern.setdefault(pattern, {}).setdefault(path, set()).add(patterns)
        self._patterns = PatternSet(self._by_pattern)
        self._paths = {pattern: PatternSet(paths) for pattern, paths in self._by_pattern.items()}

    def reach(self, source: Source) -> bool:
        """Whether some of their skills may be in that source's repository, site or folder."""
        return bool(self._by_pattern) and any(self._patterns.covering(source.address))

    def cover(self, source: Source) -> bool:
        if not self.reach(source):
            return False
        address, path, _ = Address.of(source)
        for pattern in self._patterns.covering(address):
            for folder in (".", *self._paths[pattern].covering(path)):
                below = path_from(pattern, address) if path == "." else path_from(folder, path)
                # Not the skill's name in a lock, which each project chooses.
                names = source.usual_name, source.label, below or source.label
                if any(each.admit(*names) for each in self._by_pattern[pattern].get(folder, ())):
                    return True
        return False


def by_rule(exceptions: Sequence[tuple[Address, frozenset[Rule]]]) -> dict[Rule, Addresses]:
    return {
        rule: Addresses(address for address, rules in exceptions if rule in rules) for rule in RULES
    }


class Policy(NamedTuple):
    """A rule that is not set is None. An empty list allows nothing."""

    file: str
    sources: tuple[str, ...] | None = None
    licences: tuple[str, ...] | None = None
    min_age: Age | None = None
    exceptions: Mapping[str, frozenset[Rule]] = {}  # by `NAME`, `KIND:NAME` or address, as written
    addresses: Mapping[Rule, Addresses] = by_rule(())  # the exceptions that go by source
    # An outer policy's names are its own file's, and never the project's.
    is_outer: bool = False
    collections: tuple[tuple[Collection, frozenset[Rule]], ...] = ()  # as that file declares them
    undeclared: tuple[str, ...] = ()

    def sets(self, rule: Rule) -> bool:
        values = dict(zip(RULES, (self.sources, self.licences, self.min_age, True), strict=True))
        return values[rule] is not None

    def binds(self, rule: Rule, *keys: str) -> bool:
        """`keys` are `skill:NAME` and `collection:NAME`, for which `NAME` alone also stands."""
        for key in keys:
            if any(rule in self.exceptions.get(written, ()) for written in (key, bare_name(key))):
                return False
        return self.sets(rule)


def is_address(key: str) -> bool:
    """Of a key of `except`. No name can hold one of these signs."""
    return key == bare_name(key) and re.search("[/:*]", key) is not None


def read_policy(value: object, file: str) -> Policy:
    try:
        fields = toml_text.table(value, "it", _KEYS)
        written = toml_text.table(fields.get("except", {}), "`except`")
        addresses = {key: Address.parse(key) for key in written if is_address(key)}
        exceptions = {key: _rules(key, rules) for key, rules in written.items()}
        return Policy(
            file,
            _sources(fields),
            _licences(fields),
            _age(fields["min-age"]) if "min-age" in fields else None,
            exceptions,
            by_rule([(address, exceptions[key]) for key, address in addresses.items()]),
        )
    except UsageError as error:
        raise UsageError(f"{file}: policy: {error.message}", hint=error.hint) from None


def read_policy_file(data: Mapping[str, Any], file: str) -> Policy:
    """The keys are in a `[policy]` table, as in a manifest, or are all that the file has."""
    if "policy" in data and (strays := sorted(data.keys() & _KEYS)):
        raise UsageError(f"{file}: `{strays[0]}` is outside [policy]")
    policy = read_policy(data.get("policy", data), file)
    excepts_a_scan = any("scan" in rules for rules in policy.exceptions.values())
    if not (excepts_a_scan or any(map(policy.sets, _SET_RULES))):
        raise UsageError(f"{file} sets no rule", hint=f"the rules are {', '.join(_SET_RULES)}")
    return policy


def _sources(fields: Mapping[str, Any]) -> tuple[str, ...] | None:
    if "allow-sources" not in fields:
        return None
    return tuple(map(parse_pattern, toml_text.strings(fields["allow-sources"], "`allow-sources`")))


def _licences(fields: Mapping[str, Any]) -> tuple[str, ...] | None:
    if "allow-licenses" not in fields:
        return None
    return tuple(map(_licence, toml_text.strings(fields["allow-licenses"], "`allow-licenses`")))


def _licence(written: str) -> str:
    licence = as_spdx(written)
    if " AND " in licence or " OR " in licence:
        raise UsageError(f"`{written}` is more than one licence", hint="list each by itself")
    if not licence:
        meant = read_statement(written)
        hint = f"write `{meant}`" if meant else "write an id such as MIT, Apache-2.0 or ISC"
        raise UsageError(f"`{written}` is not an SPDX licence id", hint=hint)
    return PROPRIETARY if licence.lower() == PROPRIETARY.lower() else licence


def _age(value: object) -> Age | None:
    match = re.fullmatch(_AGE, value.strip(), re.ASCII) if isinstance(value, str) else None
    if match is None:
        hint = 'write a number and a unit in quotes, such as "12h", "7d" or "2w"'
        raise UsageError(f"`min-age` is `{value}`, which is no length of time", hint=hint)
    seconds = int(match[1]) * _SECONDS[match[2][0].lower()]
    return Age(seconds, match[0]) if seconds else None


def _rules(name: str, value: object) -> frozenset[Rule]:
    written = toml_text.strings(value, f"`except.{name}`")
    for rule in written:
        if rule not in RULES:
            hint = suggestion(rule, RULES) or f"the rules are {', '.join(RULES)}"
            raise UsageError(f"`except.{name}` names `{rule}`, which is no rule", hint=hint)
    return frozenset(rule for rule in RULES if rule in written)
