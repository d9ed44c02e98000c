"""The policies of one run, and what they say of a source before its skills are known by name."""

import calendar
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from skillsync.content.licences import in_words, is_permitted
from skillsync.errors import PolicyError, SkillsyncError, TooYoungError, some
from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.formats.names import COLLECTION, SKILL, Names, ambiguous_exception
from skillsync.formats.policy import Address, Policy, Rule
from skillsync.formats.toml_text import quote
from skillsync.settings import Settings
from skillsync.sources.addresses import address_of, is_covered
from skillsync.sources.source import Guard, Source, utc_time

if TYPE_CHECKING:
    from skillsync.sources.registry.scans import Scan


class Policies(Guard):
    """An exception may name a skill, so `introduce` must say which source that name stands for."""

    def __init__(self, policies: Sequence[Policy] = (), *, ignores_age: bool = False) -> None:
        self.all = policies
        self.ignores_age = ignores_age
        self.has_passed_over = False  # some version, for its age
        self._now = time.time()
        self._sources: dict[str, set[Source]] = {}  # by the key of an exception
        self._places: dict[str, set[Source]] = {}

    def introduce(self, name: str, source: Source, kind: str = SKILL) -> None:
        if self.all:
            for key in (name, kind + name):
                self._sources.setdefault(key, set()).add(source)

    def introduce_place(self, name: str, place: Source) -> None:
        """Where a skill or collection will be looked for. It may be contacted, and no more."""
        for key in (name, SKILL + name, COLLECTION + name):
            self._places.setdefault(key, set()).add(place)

    def introduce_member(self, name: str, collection: str, source: Source) -> None:
        self.introduce(name, source)
        self.introduce(collection, source, COLLECTION)

    def introduce_all(self, manifest: Manifest, lock: Lock) -> None:
        self.all = [_with_collections_of(manifest, policy) for policy in self.all]
        for name, want in manifest.skills.items():
            self.introduce(name, want.source)
        for name, collection in manifest.collections.items():
            self.introduce(name, collection.source, COLLECTION)
        for name, entry in lock.items():
            self.introduce_member(name, entry.collection, entry.source)

    def binding(self, rule: Rule, name: str, entry: Entry) -> list[Policy]:
        keys = SKILL + name, COLLECTION + entry.collection
        return [
            policy
            for policy in self.all
            if policy.binds(rule, *keys) and not policy.addresses[rule].cover(entry.source)
        ]

    def binding_collection(self, name: str, collection: Collection) -> list[Policy]:
        """Those whose `allow-sources` does. Its members are each checked too."""
        return [
            policy
            for policy in self.all
            if policy.binds("allow-sources", COLLECTION + name)
            and not _may_read(policy, collection.source)
        ]

    def binding_scan(self, name: str, entry: Entry) -> Policy | None:
        """The rule holds with no policy too. Under an outer one, only that can excuse."""
        if not self.all:
            return Policy(MANIFEST_FILE)
        binding = self.binding("scan", name, entry)
        has_outer = any(policy.is_outer for policy in self.all)
        return next((policy for policy in binding if policy.is_outer == has_outer), None)

    def restricts(self, source: Source) -> bool:
        return any(self._binding_at("allow-sources", source))

    def check(self, source: Source, url: str = "") -> None:
        for policy in self._binding_at("allow-sources", source):
            address = address_of(url) if url else source.address
            if not is_covered(address, policy.sources or ()):
                raise off_the_list(policy, source, address, is_sent_on=bool(url))

    def age_limit(self, source: Source) -> Policy | None:
        """The strictest of those that choose among this source's versions."""
        binding = () if self.ignores_age else self._binding_at("min-age", source)
        return strictest(list(binding))

    @contextmanager
    def ignoring_age(self) -> Iterator[None]:
        before, self.ignores_age = self.ignores_age, True
        try:
            yield
        finally:
            self.ignores_age = before

    def must_wait(self, source: Source, published: str) -> bool:
        return self.is_too_young(self.age_limit(source), published)

    def is_too_young(self, policy: Policy | None, published: str) -> bool:
        if policy is None or policy.min_age is None:
            return False
        return published > utc_time(self._now - policy.min_age.seconds)

    def _binding_at(self, rule: Rule, source: Source) -> Iterator[Policy]:
        for policy in self.all:
            if not policy.sets(rule) or policy.addresses[rule].cover(source):
                continue
            if rule == "allow-sources" and _may_read(policy, source):
                continue
            if not any(_stands_for(named, source, rule) for named in self._named(policy, rule)):
                yield policy

    def _named(self, policy: Policy, rule: Rule) -> Iterator[Source]:
        """The sources that its exceptions by name stand for, as far as they are known."""
        for key, rules in policy.exceptions.items():
            if rule in rules:
                yield from self._sources.get(key, ())
                if rule == "allow-sources" and not policy.is_outer:
                    yield from self._places.get(key, ())


def strictest(policies: Sequence[Policy]) -> Policy | None:
    return max(policies, key=lambda x: x.min_age.seconds if x.min_age else 0, default=None)


def load_policies(
    manifest: Manifest | None, settings: Settings, root: Path | None = None
) -> Policies:
    """Give the project's `root` where skills from folders are judged."""
    found = [manifest.policy] if manifest and manifest.policy else []
    if settings.policy_files:
        from skillsync.policy.outer import read_outer_policy

        found[:0] = [read_outer_policy(file, settings, root) for file in settings.policy_files]
    policies = Policies(found, ignores_age=settings.ignores_age)
    if manifest:
        policies.introduce_all(manifest, {})
    return policies


def _may_read(policy: Policy, source: Source) -> bool:
    """To read an excepted skill is to contact the repository or index that it is in."""
    return policy.addresses["allow-sources"].reach(source)


def _with_collections_of(manifest: Manifest, policy: Policy) -> Policy:
    """An outer exception for a collection holds for the same one in a project, by any name."""
    if not policy.is_outer:
        return policy
    exceptions: dict[str, frozenset[Rule]] = {}
    for excepted, rules in policy.collections:
        for name, collection in manifest.collections.items():
            if _is_within(collection, excepted):
                exceptions[COLLECTION + name] = rules.union(exceptions.get(COLLECTION + name, ()))
    return policy._replace(exceptions=exceptions)


def _is_within(collection: Collection, other: Collection) -> bool:
    return (
        bool(other.source.address)
        and Address.of(collection.source) == Address.of(other.source)
        and (collection.plugin, collection.lock) == (other.plugin, other.lock)
        and collection.patterns.are_within(other.patterns)
    )


def _stands_for(excepted: Source, source: Source, rule: Rule) -> bool:
    if excepted.matches(source):
        return True
    if rule == "min-age":
        return False
    # To read a skill is to contact the repository or index that it is in.
    whole = excepted.surroundings
    is_around = whole is not None and (whole.matches(source) or excepted.is_sibling(source))
    return is_around or excepted.path_to(source) is not None


# JOINED policy.rules:
# Holds a lock to the policies. Pure.


def find_breaches(
    policies: Policies, lock: LockFile, licences: Mapping[str, str | SkillsyncError] = {}
) -> Iterator[SkillsyncError]:
    """One for each skill or collection that has any. `licences` adds to those of the lock.

    A pin's age is no breach: it counts when the pin is chosen.
    """
    if not policies.all:
        return
    ambiguous = _ambiguous_exceptions(policies, lock)
    for name, collection in sorted(lock.collections.items()):
        binding = policies.binding_collection(name, collection)
        if error := next(_off_the_list(binding, collection.source), None):
            yield error.about(name)
    for name, entry in sorted(lock.skills.items()):
        error = ambiguous.get(name) or ambiguous.get(entry.collection)
        if error := error or next(_breaches_of(policies, name, entry, licences), None):
            yield error.about(name)


def lacking_a_licence(policies: Policies, lock: Lock) -> Lock:
    """The entries that need one to pass."""
    return {
        name: entry
        for name, entry in lock.items()
        if not entry.licence and policies.binding("allow-licenses", name, entry)
    }


def find_young_pins(policies: Policies, lock: Lock) -> Iterator[tuple[str, Policy]]:
    if not policies.all:
        return
    for name, entry in sorted(lock.items()):
        policy = strictest(policies.binding("min-age", name, entry))
        if policy and policies.is_too_young(policy, entry.published):
            yield name, policy


def _ambiguous_exceptions(policies: Policies, lock: LockFile) -> dict[str, SkillsyncError]:
    keys = {key for policy in policies.all for key in policy.exceptions}
    names = Names.of(lock.skills, collections=lock.collections)
    return {name: ambiguous_exception(name) for name in keys & names.ambiguous}


def _breaches_of(
    policies: Policies, name: str, entry: Entry, licences: Mapping[str, str | SkillsyncError]
) -> Iterator[SkillsyncError]:
    licence = licences.get(name, entry.licence)
    yield from _off_the_list(policies.binding("allow-sources", name, entry), entry.source)
    for policy in policies.binding("allow-licenses", name, entry):
        if isinstance(licence, SkillsyncError):
            yield licence
        elif not is_permitted(licence, policy.licences or ()):
            error = other_licence(policy, licence, name, entry)
            if not licence and name not in licences:
                error.add_hint("if the lock merely lacks it, run `skillsync lock`")
            yield error
    if not entry.published:
        for policy in policies.binding("min-age", name, entry):
            yield no_clock(policy, name, entry)


def _off_the_list(binding: list[Policy], source: Source) -> Iterator[SkillsyncError]:
    for policy in binding:
        if not is_covered(source.address, policy.sources or ()):
            yield off_the_list(policy, source, source.address, is_sent_on=False)


# JOINED policy.refusals:
# Each refusal names its rule, the file that sets it, and the way out.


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
