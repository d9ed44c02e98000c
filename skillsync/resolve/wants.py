"""Turns wants into lock entries: list the versions, select one, and fetch it if need be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from skillsync.content.notices import Notice, find_siblings
from skillsync.content.paths import suggest_keep
from skillsync.errors import InactiveError, NotFoundError, SkillsyncError, attempt
from skillsync.formats.entry import Entry, Lock
from skillsync.formats.lockfile import check_readable
from skillsync.resolve.ages import find_only_young, list_eligible
from skillsync.resolve.select import stays_without_download
from skillsync.sources.client import Fetched, Results, require_all
from skillsync.sources.source import Pin, Version, Want
from skillsync.store.store import Store


@dataclass(frozen=True)
class Resolved:
    """A new entry, and what else its content told. The content itself is in the cache."""

    entry: Entry
    own_name: str  # in the front matter, or else at its source
    notices: tuple[Notice, ...]
    keepable: Sequence[str] = ()  # what its own ignore files expect a set-up to make
    siblings: Sequence[str] = ()  # the skills that it expects beside itself


def resolve_wants(store: Store, wants: Mapping[str, Want]) -> dict[str, Resolved]:
    return dict(require_all(iter(try_wants(store, wants).items())))


def try_wants(
    store: Store,
    wants: Mapping[str, Want],
    old: Lock | None = None,
    *,
    chosen: Mapping[str, Version] | None = None,
    is_preview: bool = False,
) -> dict[str, Resolved | SkillsyncError]:
    """What each want means today, or at its `chosen` version.

    One whose `old` entry plainly stays is left out.
    """
    old, chosen = old or {}, chosen or {}
    current = {
        name: old[name] for name in wants.keys() & old.keys() if old[name].matches(wants[name])
    }
    results: dict[str, Resolved | SkillsyncError] = {}
    absent: dict[str, Want] = {}
    with store.sources.progress("Resolving", wants) as advance:
        candidates: dict[str, list[Version]] = {}
        for name, versions in _list_versions(store, wants, old, current, chosen):
            if isinstance(versions, SkillsyncError):
                results[name] = versions
                advance(name)
            elif versions:
                candidates[name] = versions
            else:
                advance(name)

        while candidates:
            pins = {}
            for name, versions in candidates.items():
                if name in current and _stays(store, current[name], versions, is_preview):
                    advance(name)
                else:
                    pins[name] = Pin(wants[name].source, wants[name].requested, versions[0])
            next_best = {}
            for name, result in store.sources.fetch(pins):
                if isinstance(result, InactiveError) and len(candidates[name]) > 1:
                    next_best[name] = candidates[name][1:]
                    continue
                if isinstance(result, NotFoundError) and name not in current:
                    absent[name] = wants[name]
                if isinstance(result, SkillsyncError):
                    results[name] = result
                else:
                    results[name] = attempt(
                        partial(_as_resolved, store, wants[name], result, old.get(name))
                    )
                advance(name)
            candidates = next_best
    return results | dict(find_only_young(store, absent))


def _list_versions(
    store: Store, wants: Mapping[str, Want], old: Lock, current: Lock, chosen: Mapping[str, Version]
) -> Results[list[Version]]:
    """A new skill that names its version needs no listing, unless for its age."""
    to_list = {}
    for name, want in wants.items():
        exact = want.source.exact_version(want.requested)
        limit = store.policies.age_limit(want.source)
        if name in chosen:
            published = current[name].published if name in current else ""
            yield name, [] if store.policies.is_too_young(limit, published) else [chosen[name]]
        elif exact and name not in current and not limit:
            yield name, [exact]
        else:
            to_list[name] = want
    pinned = {
        name: old[name].version if name in current else Version(old[name].revision)
        for name in to_list.keys() & old.keys()
    }
    yield from list_eligible(store, to_list, pinned)


def _stays(store: Store, entry: Entry, versions: list[Version], is_preview: bool) -> bool:
    evidence = store.cache.confirmations.look_up(entry, versions[0].revision)
    return stays_without_download(entry, versions, evidence, is_preview=is_preview)


def _as_resolved(store: Store, want: Want, fetched: Fetched, old: Entry | None) -> Resolved:
    if old:
        fetched = fetched.as_locked(old.upstream, old.listing)
    fetched = fetched.as_checked_out()
    tree = fetched.tree
    if tree.objection and not (old and old.upstream == tree.listing.content):
        raise tree.objection
    keepable = suggest_keep(tree.ignore_files, tree.files)
    name, siblings = tree.front.name or want.source.usual_name, find_siblings(tree.files)
    entry = store.keep(want, fetched)
    check_readable(entry)
    return Resolved(entry, name, tree.notices, keepable, siblings)
