"""Chooses the newest version that is old enough for `min-age`, and never moves a pin back."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice, takewhile

from skillsync.errors import NotFoundError, SkillsyncError, attempt
from skillsync.policy.policies import Policies, too_young
from skillsync.sources.client import Results
from skillsync.sources.source import Pin, Source, Version, Want
from skillsync.store.store import Store

_MOST_CANDIDATES = 100  # a branch has as many versions as commits


def list_eligible(
    store: Store, wants: Mapping[str, Want], pinned: Mapping[str, Version] = {}
) -> Results[list[Version]]:
    """As `Sources.versions`, without those that are too young. None are left if a pin stays."""
    policies = store.policies
    limited = {name: want for name, want in wants.items() if policies.age_limit(want.source)}
    yield from store.sources.versions({x: wants[x] for x in wants if x not in limited})
    for name, timeline in store.sources.timelines(limited):
        if isinstance(timeline, SkillsyncError):
            yield name, timeline
        else:
            choose = partial(old_enough, policies, wants[name].source, timeline, pinned.get(name))
            yield name, attempt(choose)


def find_only_young(
    store: Store, absent: Mapping[str, Want]
) -> Iterator[tuple[str, SkillsyncError]]:
    """Of the skills that the eligible version lacks, those that a younger one has."""
    limited = {name: x for name, x in absent.items() if store.policies.age_limit(x.source)}
    for name, timeline in dict(store.sources.timelines(limited)).items():
        want, limit = limited[name], store.policies.age_limit(limited[name].source)
        if limit is None or isinstance(timeline, SkillsyncError):
            continue
        young = too_young_in(store.policies, want.source, timeline)
        if first := first_change(store, name, want, young, None):
            yield name, too_young(limit, first.published)


def first_change(
    store: Store, name: str, want: Want, young: list[Version], content: str | None
) -> Version | None:
    """The oldest of some versions, newest first, from which on the skill has other content.

    In a busy repository the newest commit is always young, though the change may be due tomorrow.
    """

    def has_changed(version: Version) -> bool:
        [(_, then)] = store.sources.fetch({name: Pin(*want, version)})
        if isinstance(then, SkillsyncError):
            return not isinstance(then, NotFoundError)
        return then.tree.listing.content != content

    if not (young and has_changed(young[0])):
        return None
    oldest_first = young[::-1]
    return oldest_first[bisect_left(oldest_first, True, hi=len(young) - 1, key=has_changed)]


def old_enough(
    policies: Policies, source: Source, timeline: list[Version], pinned: Version | None
) -> list[Version]:
    """A source with no clock is let through, to be refused by the name of its skill.

    `pinned` has no time if it was for another request, and so can stay only if it answers this one.
    """
    young, limit = too_young_in(policies, source, timeline), policies.age_limit(source)
    candidates = islice(timeline, len(young), len(young) + _MOST_CANDIDATES)
    eligible = [x for x in candidates if not policies.is_too_young(limit, x.published)]
    if not (young and limit):
        return eligible
    policies.has_passed_over = True
    pinned = pinned or Version()
    if itself := [version for version in young if version.revision == pinned.revision]:
        return itself[:1]
    if not (eligible or pinned.published):
        raise too_young(limit, min(version.published for version in young))
    return eligible if eligible and eligible[0].published >= pinned.published else []


def too_young_in(policies: Policies, source: Source, timeline: list[Version]) -> list[Version]:
    """Those that come before the best one that is old enough."""
    limit = policies.age_limit(source)
    return list(takewhile(lambda x: policies.is_too_young(limit, x.published), timeline))
