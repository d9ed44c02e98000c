"""Holds a lock to the policies. Pure."""

from collections.abc import Iterator, Mapping

from skillsync.content.licences import is_permitted
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import LockFile
from skillsync.formats.names import Names
from skillsync.formats.policy import Policy
from skillsync.policy import refusals
from skillsync.policy.policies import Policies, strictest
from skillsync.sources.addresses import is_covered
from skillsync.sources.source import Source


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
    return {name: refusals.ambiguous_exception(name) for name in keys & names.ambiguous}


def _breaches_of(
    policies: Policies, name: str, entry: Entry, licences: Mapping[str, str | SkillsyncError]
) -> Iterator[SkillsyncError]:
    licence = licences.get(name, entry.licence)
    yield from _off_the_list(policies.binding("allow-sources", name, entry), entry.source)
    for policy in policies.binding("allow-licenses", name, entry):
        if isinstance(licence, SkillsyncError):
            yield licence
        elif not is_permitted(licence, policy.licences or ()):
            error = refusals.other_licence(policy, licence, name, entry)
            if not licence and name not in licences:
                error.add_hint("if the lock merely lacks it, run `skillsync lock`")
            yield error
    if not entry.published:
        for policy in policies.binding("min-age", name, entry):
            yield refusals.no_clock(policy, name, entry)


def _off_the_list(binding: list[Policy], source: Source) -> Iterator[SkillsyncError]:
    for policy in binding:
        if not is_covered(source.address, policy.sources or ()):
            yield refusals.off_the_list(policy, source, source.address, is_sent_on=False)
