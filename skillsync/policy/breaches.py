"""Holds a lock to the policies. Pure."""

from collections.abc import Iterator, Mapping

from skillsync.content.licences import is_permitted
from skillsync.errors import SkillsyncError
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import LockFile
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
    for name, collection in sorted(lock.collections.items()):
        if error := next(_off_the_list(policies, collection.source, name), None):
            yield error.about(name)
    for name, entry in sorted(lock.skills.items()):
        if error := next(_breaches_of(policies, name, entry, licences), None):
            yield error.about(name)


def lacking_a_licence(policies: Policies, lock: Lock) -> Lock:
    """The entries that need one to pass."""
    return {
        name: entry
        for name, entry in lock.items()
        if not entry.licence and policies.binding("allow-licenses", name, entry.collection)
    }


def find_young_pins(policies: Policies, lock: Lock) -> Iterator[tuple[str, Policy]]:
    if not policies.all:
        return
    for name, entry in sorted(lock.items()):
        policy = strictest(policies.binding("min-age", name, entry.collection))
        if policy and policies.is_too_young(policy, entry.published):
            yield name, policy


def _breaches_of(
    policies: Policies, name: str, entry: Entry, licences: Mapping[str, str | SkillsyncError]
) -> Iterator[SkillsyncError]:
    names, licence = (name, entry.collection), licences.get(name, entry.licence)
    yield from _off_the_list(policies, entry.source, *names)
    for policy in policies.binding("allow-licenses", *names):
        if isinstance(licence, SkillsyncError):
            yield licence
        elif not is_permitted(licence, policy.licences or ()):
            error = refusals.other_licence(policy, licence, is_member=bool(entry.collection))
            if not licence and name not in licences:
                error.add_hint("if the lock merely lacks it, run `skillsync lock`")
            yield error
    if not entry.published:
        yield from map(refusals.no_clock, policies.binding("min-age", *names))


def _off_the_list(policies: Policies, source: Source, *names: str) -> Iterator[SkillsyncError]:
    for policy in policies.binding("allow-sources", *names):
        if not is_covered(source.address, policy.sources or ()):
            yield refusals.off_the_list(policy, source, source.address, is_sent_on=False)
