"""Each refusal names its rule, the file that sets it, and the way out."""

import calendar
from typing import TYPE_CHECKING

from skillsync.content.licences import in_words
from skillsync.errors import PolicyError, TooYoungError, UsageError, some
from skillsync.formats.entry import Entry
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.names import COLLECTION, SKILL
from skillsync.formats.policy import Address, Policy, Rule
from skillsync.formats.toml_text import quote
from skillsync.sources.source import Source
from skillsync.sources.values import utc_time

if TYPE_CHECKING:
    from skillsync.sources.registry.scans import Scan


def off_the_list(policy: Policy, source: Source, address: str, *, is_sent_on: bool) -> PolicyError:
    rule = _rule(policy, "allow-sources")
    if not address:
        what = f"an address that {source.origin} leads to" if is_sent_on else f"`{source}`"
        return PolicyError(
            f"{what} is spelt too oddly to be matched with {rule}",
            hint="it must have no `.` or `..` part, and no escaped or unusual sign",
        )
    what = f"{source.address} leads to {address}, which" if is_sent_on else address
    return PolicyError(
        f"{what} is not in {rule}",
        details=[f"allowed: {some(policy.sources or (), 10) or 'none'}", *_idle(policy)],
        hint=f"use an allowed source, or {_ask(policy)}add {quote(address)} to the list",
    )


def other_licence(policy: Policy, licence: str, name: str, entry: Entry) -> PolicyError:
    leave = "`exclude` it" if entry.collection else "do without it"
    return PolicyError(
        f"its licence is {in_words(licence)}, which is not in {_rule(policy, 'allow-licenses')}",
        details=[f"allowed: {some(policy.licences or (), 10) or 'none'}", *_idle(policy)],
        hint=f"{leave}, or read its terms and {_exception(policy, 'allow-licenses', name, entry)}",
    )


def unrecorded_licence(policy: Policy) -> PolicyError:
    return PolicyError(
        f"the lock has no licence for it, which {_rule(policy, 'allow-licenses')} needs",
        hint=f"with a [policy] table in {MANIFEST_FILE}, even an empty one, `skillsync lock` "
        "records each licence that can be found; `verify --remote` looks it up",
    )


def no_clock(policy: Policy, name: str, entry: Entry) -> PolicyError:
    return PolicyError(
        f"its source tells no time, which {_rule(policy, 'min-age')} needs",
        details=_idle(policy),
        hint=f"take it from git or a registry, or {_exception(policy, 'min-age', name, entry)}",
    )


def failed_scan(policy: Policy, scan: "Scan", name: str, entry: Entry) -> PolicyError:
    return PolicyError(
        scan.objection,
        details=[*scan.gravest, *_idle(policy)],
        hint=f"take another revision, or read it and {_exception(policy, 'scan', name, entry)}",
    )


def ambiguous_exception(name: str) -> UsageError:
    return UsageError(
        f"`except` names `{name}`, which is both a skill and a collection",
        hint=f"as its key, write {quote(SKILL + name)} or {quote(COLLECTION + name)}",
    )


def too_young(policy: Policy, published: str) -> TooYoungError:
    return TooYoungError(
        describe_youth(policy, published), hint="wait, or for an urgent fix pass --ignore-age"
    )


def describe_youth(policy: Policy, published: str) -> str:
    assert policy.min_age
    rule, until = _rule(policy, "min-age"), in_minutes(old_enough_at(policy, published))
    return f"it is younger than the {policy.min_age.written} of {rule}, until {until}"


def old_enough_at(policy: Policy, published: str) -> str:
    assert policy.min_age
    year, month, day = map(int, published[:10].split("-"))
    hour, minute, second = map(int, published[11:19].split(":"))
    # A lock's time has the right form, but need not be in the calendar.
    moment = (max(year, 1), min(max(month, 1), 12), day, hour, minute, second)
    return utc_time(calendar.timegm(moment) + policy.min_age.seconds)


def in_minutes(moment: str) -> str:
    return f"{moment[:10]} {moment[11:16]} UTC"


def _rule(policy: Policy, rule: Rule) -> str:
    return f"`{rule}` of {policy.file}"


def _ask(policy: Policy) -> str:
    return "" if policy.file == MANIFEST_FILE else f"ask the owner of {policy.file} to "


def _exception(policy: Policy, rule: Rule, name: str, entry: Entry) -> str:
    key = quote(str(Address.of(entry.source)) if policy.is_outer else SKILL + name)
    return f'{_ask(policy)}write except = {{ {key} = ["{rule}"] }} under [policy]'


def _idle(policy: Policy) -> list[str]:
    if not policy.undeclared:
        return []
    names = some(policy.undeclared)
    return [f"its `except` for {names} excuses nothing: {policy.file} declares no such name"]
