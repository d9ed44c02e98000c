"""The policies of one run, and what they say of a source before its skills are known by name."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skillsync.formats.collection import Collection
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.manifest import MANIFEST_FILE, Manifest
from skillsync.formats.names import COLLECTION, SKILL
from skillsync.formats.policy import Address, Policy, Rule
from skillsync.policy.refusals import off_the_list
from skillsync.settings import Settings
from skillsync.sources.addresses import address_of, is_covered
from skillsync.sources.guard import Guard
from skillsync.sources.source import Source
from skillsync.sources.values import utc_time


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
