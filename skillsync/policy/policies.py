"""The policies of one run, and what they say of a source before its skills are known by name."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from skillsync.errors import UsageError
from skillsync.formats.entry import Lock
from skillsync.formats.manifest import MANIFEST_FILE, MAX_MANIFEST, Manifest
from skillsync.formats.policy import Policy, Rule, parse_policy_file
from skillsync.formats.toml_text import read_text
from skillsync.policy.refusals import off_the_list
from skillsync.settings import Settings
from skillsync.sources.addresses import address_of, is_covered
from skillsync.sources.guard import Guard
from skillsync.sources.source import Source
from skillsync.sources.values import utc_time


class Policies(Guard):
    """An exception names a skill, so `introduce` must say which source that name stands for."""

    def __init__(self, policies: Sequence[Policy] = (), *, ignores_age: bool = False) -> None:
        self.all = policies
        self.ignores_age = ignores_age
        self.has_passed_over = False  # some version, for its age
        self._now = time.time()
        self._excepted: dict[str, set[Source]] = {x: set() for p in policies for x in p.exceptions}
        self._places: dict[str, set[Source]] = {}

    def introduce(self, name: str, source: Source) -> None:
        if name in self._excepted:
            self._excepted[name].add(source)

    def introduce_place(self, name: str, place: Source) -> None:
        """Where a skill of that name will be looked for. It may be contacted, and no more."""
        if name in self._excepted:
            self._places.setdefault(name, set()).add(place)

    def introduce_member(self, name: str, collection: str, source: Source) -> None:
        self.introduce(name, source)
        self.introduce(collection, source)

    def introduce_all(self, manifest: Manifest, lock: Lock) -> None:
        for name, want in manifest.skills.items():
            self.introduce(name, want.source)
        for name, collection in manifest.collections.items():
            self.introduce(name, collection.source)
        for name, entry in lock.items():
            self.introduce_member(name, entry.collection, entry.source)

    def binding(self, rule: Rule, *names: str) -> list[Policy]:
        return [policy for policy in self.all if policy.binds(rule, *names)]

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
            names = (name for name, rules in policy.exceptions.items() if rule in rules)
            excepted = (other for name in names for other in self._sources_of(name, rule))
            if policy.sets(rule) and not any(_stands_for(x, source, rule) for x in excepted):
                yield policy

    def _sources_of(self, name: str, rule: Rule) -> set[Source]:
        places = self._places.get(name, set()) if rule == "allow-sources" else set()
        return self._excepted[name] | places


def strictest(policies: Sequence[Policy]) -> Policy | None:
    return max(policies, key=lambda x: x.min_age.seconds if x.min_age else 0, default=None)


def load_policies(manifest: Manifest | None, settings: Settings) -> Policies:
    own = [manifest.policy] if manifest and manifest.policy else []
    outer = list(map(_read_outer, settings.policy_files))
    return Policies([*outer, *own], ignores_age=settings.ignores_age)


def _stands_for(excepted: Source, source: Source, rule: Rule) -> bool:
    if excepted.matches(source):
        return True
    if rule == "min-age":
        return False
    # To read a skill is to contact the repository or index that it is in.
    whole = excepted.surroundings
    is_around = whole is not None and (whole.matches(source) or excepted.is_sibling(source))
    return is_around or excepted.path_to(source) is not None


def _read_outer(file: str) -> Policy:
    text = read_text(Path(file), MAX_MANIFEST)
    if text is None:
        raise UsageError(
            f"there is no policy file `{file}`", hint="check --policy and SKILLSYNC_POLICY"
        )
    # Messages tell the manifest's own policy by its name.
    return parse_policy_file(text, f"./{file}" if file == MANIFEST_FILE else file)
