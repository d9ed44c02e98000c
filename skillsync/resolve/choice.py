"""Chooses among the skills of a repository, a folder or any other place."""

import posixpath
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from skillsync.errors import Failures, NotFoundError, SkillsyncError, UsageError, count, suggestion
from skillsync.formats.collection import Collection, Patterns
from skillsync.resolve.folders import listed_name
from skillsync.sources.arguments import Place
from skillsync.sources.client import Client, Member

Ask: TypeAlias = Callable[[Mapping[str, str]], Sequence[str]]  # names by path, to chosen paths


@dataclass(frozen=True)
class Choice:
    words: Sequence[str] = ()  # names or paths
    takes_all: bool = False
    ask: Ask | None = None
    exclude: Sequence[str] = ()  # globs


@dataclass(frozen=True)
class Offer:
    """What a place has that bears on a choice."""

    by_path: Sequence[Member]  # chosen already, with no search
    names_left: Sequence[str] = ()  # the words that are no path
    members: Sequence[Member] | None = None  # None if no search was needed


def look(client: Client, place: Place, choice: Choice) -> Offer:
    """The part of choosing that needs the source. It searches only if it must."""
    words = [word.replace("\\", "/").removesuffix("/SKILL.md") for word in choice.words]
    may_be_itself = place.prefers_itself and not choice.takes_all
    paths = ["."] if may_be_itself and not words else words
    found = client.members_at(place.want, paths)
    names_left = [word for word in words if word not in found]
    if found and not names_left:
        return Offer(list(found.values()))
    return Offer(list(found.values()), names_left, client.members(place.want))


def choose(place: Place, offer: Offer, choice: Choice, failures: Failures) -> list[Member]:
    """A name stands for every copy that has it."""
    try:
        offered = _without_excluded(place, offer.members or (), choice)
        chosen = _without_excluded(place, offer.by_path, choice)
        if offer.members is None:
            return chosen
        if not offer.members:
            raise NotFoundError(f"{place.label} has no SKILL.md")
        if not offer.names_left:
            return _unnamed(place, offered, choice)
    except SkillsyncError as error:
        failures.add_named([(place.label, error)])
        return []
    named = _named(place, offer.names_left, offer.members, failures)
    return [*chosen, *_without_excluded(place, named, choice)]


def _without_excluded(place: Place, members: Sequence[Member], choice: Choice) -> list[Member]:
    if not choice.exclude:
        return list(members)
    rest = Collection(*place.want, patterns=Patterns(exclude=frozenset(choice.exclude)))
    kept = [
        x for x in members if rest.patterns.admit(*rest.names_of(listed_name(x), x.want.source))
    ]
    if members and not kept:
        raise UsageError(f"--exclude leaves no skill of {place.label}")
    return kept


def _unnamed(place: Place, members: Sequence[Member], choice: Choice) -> list[Member]:
    if choice.takes_all or len({member.name or member.path for member in members}) == 1:
        return list(members)
    if choice.ask:
        by_path = {member.path: member for member in members}
        return [by_path[path] for path in choice.ask({x.path: x.name for x in members})]
    raise UsageError(
        f"{place.label} has {count(len(members), 'skill')}",
        details=_menu(members),
        hint="choose with --skill NAME-OR-PATH, or take them all with --all",
    )


def _named(
    place: Place, words: Sequence[str], members: Sequence[Member], failures: Failures
) -> list[Member]:
    by_name: dict[str, list[Member]] = {}
    by_folder: dict[str, list[Member]] = {}
    for member in members:
        by_name.setdefault(member.name, []).append(member)
        by_folder.setdefault(posixpath.basename(member.path), []).append(member)
    chosen = []
    for word in words:
        matches = by_name.get(word) or by_folder.get(word, [])
        if not matches:
            hint = suggestion(word, [*by_name, *(member.path for member in members)])
            details = () if hint else _menu(members)
            error = NotFoundError(
                f"{place.label} has no skill `{word}`", details=details, hint=hint
            )
            failures.add_named([(word, error)])
        chosen += matches
    return chosen


def _menu(members: Sequence[Member]) -> list[str]:
    names = [member.name or "(broken)" for member in members]
    width = min(40, max(map(len, names)))
    return [f"{name:<{width}}  {x.path}" for name, x in zip(names, members, strict=True)]
