"""A `[policy]` table: where skills may come from, on what terms, and how new they may be."""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias, get_args

from skillsync.content.licences import PROPRIETARY, as_spdx, read_statement
from skillsync.errors import UsageError, suggestion
from skillsync.formats import toml_text
from skillsync.sources.addresses import parse_pattern

Rule: TypeAlias = Literal["allow-sources", "allow-licenses", "min-age"]
RULES: tuple[Rule, ...] = get_args(Rule)

_KEYS = (*RULES, "except")
_AGE = r"(?i)(\d{1,5}) *(m|minutes?|h|hours?|d|days?|w|weeks?)"
_SECONDS = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}


class Age(NamedTuple):
    seconds: int
    written: str


class Policy(NamedTuple):
    """A rule that is not set is None. An empty list allows nothing."""

    file: str
    sources: tuple[str, ...] | None = None
    licences: tuple[str, ...] | None = None
    min_age: Age | None = None
    exceptions: Mapping[str, frozenset[Rule]] = {}  # by the name of a skill or a collection

    def sets(self, rule: Rule) -> bool:
        values = dict(zip(RULES, (self.sources, self.licences, self.min_age), strict=True))
        return values[rule] is not None

    def binds(self, rule: Rule, *names: str) -> bool:
        """`names` are a skill's, and its collection's."""
        return self.sets(rule) and not any(rule in self.exceptions.get(x, ()) for x in names)


def read_policy(value: object, file: str) -> Policy:
    try:
        fields = toml_text.table(value, "it", _KEYS)
        exceptions = toml_text.table(fields.get("except", {}), "`except`")
        return Policy(
            file,
            _sources(fields),
            _licences(fields),
            _age(fields["min-age"]) if "min-age" in fields else None,
            {name: _rules(name, rules) for name, rules in exceptions.items()},
        )
    except UsageError as error:
        raise UsageError(f"{file}: policy: {error.message}", hint=error.hint) from None


def parse_policy_file(text: str, file: str) -> Policy:
    """The keys are in a `[policy]` table, as in a manifest, or are all that the file has."""
    data = toml_text.parse(text, file, "resolve them by hand")
    if "policy" in data and (strays := sorted(data.keys() & _KEYS)):
        raise UsageError(f"{file}: `{strays[0]}` is outside [policy]")
    policy = read_policy(data.get("policy", data), file)
    if not any(map(policy.sets, RULES)):
        raise UsageError(f"{file} sets no rule", hint=f"the rules are {', '.join(RULES)}")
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
