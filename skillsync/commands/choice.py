"""Chooses among the skills of a repository, a folder or any other place, as `--skill` does."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from skillsync.errors import (
    Failures,
    NotFoundError,
    SkillsyncError,
    UsageError,
    plural,
    short_list,
    suggestion,
)
from skillsync.escape import quote
from skillsync.formats.collection import Collection, Patterns, is_test_data, listed_name
from skillsync.formats.pattern_syntax import (
    EXCLUDE_FLAG,
    SKILL_FLAG,
    find_syntax_errors,
    has_foreign_syntax,
)
from skillsync.sources.client import Client, Member, Place, Submodule, find_submodules

Ask: TypeAlias = Callable[[Sequence[Member]], Sequence[Member]]


@dataclass(frozen=True)
class Choice:
    words: Sequence[str] = ()  # names, paths or globs
    takes_all: bool = False
    ask: Ask | None = None
    exclude: Sequence[str] = ()  # globs

    def __post_init__(self) -> None:
        """An empty pattern, as from a shell variable that is not set, must not mean every skill."""
        for patterns, wording in ((self.words, SKILL_FLAG), (self.exclude, EXCLUDE_FLAG)):
            empty = [pattern for pattern in patterns if not pattern.strip()]
            for _, error in find_syntax_errors(empty, set(), wording):
                raise error

    def at(self, place: Place) -> "Choice":
        """With the skills that the place's own argument names."""
        return replace(self, words=(*self.words, *place.skills))


@dataclass(frozen=True)
class Offer:
    """What a place has, as far as a choice needs to know."""

    by_path: Sequence[Member]  # chosen already, with no search
    names_left: Sequence[str] = ()  # the words that are no path
    members: Sequence[Member] | None = None  # None if no search was needed
    test_data: Sequence[Member] = ()  # only a path chooses these
    submodules: Sequence[Submodule] = ()


def read_offer(client: Client, place: Place, choice: Choice) -> Offer:
    """The part of choosing that needs the source. It searches only if it must."""
    words = list(map(_as_path, choice.words))
    may_be_itself = place.prefers_itself and not choice.takes_all
    paths = ["."] if may_be_itself and not words else words
    found = client.members_at(place.request, paths)
    names_left = [word for word in words if word not in found]
    if found and not names_left:
        return Offer(list(found.values()))
    members, test_data = [], []
    for member in client.members(place.request):
        if member.is_skipped:
            continue
        if is_test_data(place.request.source, member.request.source):
            test_data.append(member)
        else:
            members.append(member)
    submodules = find_submodules(client, place.request)
    return Offer(list(found.values()), names_left, members, test_data, submodules)


def choose(place: Place, offer: Offer, choice: Choice, failures: Failures) -> list[Member]:
    """The skills that a choice means. A name stands for every copy that has it."""
    try:
        _check_syntax(place, offer, choice)
        offered = _without_excluded(place, offer.members or (), choice)
        chosen = _without_excluded(place, offer.by_path, choice)
        if offer.members is None:
            return chosen
        if not offer.members:
            message = f"{place.label} has no SKILL.md"
            raise NotFoundError(message, details=_not_searched(offer), hint=place.not_found_hint)
        if not offer.names_left:
            return _choose_without_names(place, offer, offered, choice)
    except SkillsyncError as error:
        failures.add_named([(place.label, error)])
        return []
    return [*chosen, *_without_excluded(place, _choose_by_name(place, offer, failures), choice)]


def menu_names(members: Sequence[Member]) -> list[str]:
    """Each as `--skill` takes it: its name, or its path where that would not tell it apart."""
    names = [member.name or member.title or member.path for member in members]
    uses = Counter(names)
    for position, member in enumerate(members):
        if uses[names[position]] > 1:
            names[position] = member.path
    return names


def _as_path(word: str) -> str:
    return word.replace("\\", "/").removesuffix("/SKILL.md")


def _check_syntax(place: Place, offer: Offer, choice: Choice) -> None:
    whole, members = Collection(*place.request), [*offer.by_path, *(offer.members or ())]
    words = {word for word in choice.words if _as_path(word) in offer.names_left}
    if not (words or choice.exclude):
        return
    offered: set[str] = set()
    for member in (*members, *offer.test_data):
        offered.update(whole.names_of(listed_name(member), member.request.source), [member.name])
    for _, error in find_syntax_errors(choice.exclude, offered, EXCLUDE_FLAG):
        raise error

    # --skill also takes `a,b`, and a name with spaces.
    offered.update(posixpath.basename(member.path) for member in members)
    for word in sorted(filter(has_foreign_syntax, words - offered)):
        parts = [word] if re.search(r"[{(]", word) else word.split(",")
        doubtful = []
        for part in filter(None, map(str.strip, parts)):
            is_a_name = _loosely(part) in map(_loosely, offered)
            if not is_a_name and has_foreign_syntax(_loosely(part)):
                doubtful.append(part)
        for _, error in find_syntax_errors(doubtful, offered, SKILL_FLAG):
            raise error


def _without_excluded(place: Place, members: Sequence[Member], choice: Choice) -> list[Member]:
    if not choice.exclude:
        return list(members)
    kept = _matching(place, members, Patterns(exclude=frozenset(choice.exclude)))
    if members and not kept:
        raise UsageError(f"--exclude leaves no skill of {place.label}")
    return kept


def _matching(place: Place, members: Sequence[Member], patterns: Patterns) -> list[Member]:
    whole, matching = Collection(*place.request), []
    for member in members:
        if patterns.admit(*whole.names_of(listed_name(member), member.request.source)):
            matching.append(member)
    return matching


def _choose_without_names(
    place: Place, offer: Offer, members: Sequence[Member], choice: Choice
) -> list[Member]:
    if choice.takes_all or len({member.name or member.path for member in members}) == 1:
        return list(members)
    word = place.bare_ref
    if word and any(_is_called(member, word) for member in members):
        raise UsageError(
            f"`{word}` is both a skill and a branch or tag of {place.label}",
            hint=f"in place of @{word}, write --skill {quote(word)} or --ref {quote(word)}",
        )
    if choice.ask and any(member.name for member in members):
        return list(choice.ask(members))
    raise UsageError(
        f"{place.label} has {plural(len(members), 'skill')}",
        details=[*_menu(members), *(submodule.notice for submodule in offer.submodules)],
        hint="choose with --skill NAME-OR-PATH, or take them all with --all; --list describes them",
    )


def _choose_by_name(place: Place, offer: Offer, failures: Failures) -> list[Member]:
    members = offer.members or ()
    by_name: dict[str, list[Member]] = {}
    by_folder: dict[str, list[Member]] = {}
    by_loose_name: dict[str, list[Member]] = {}
    for member in members:
        by_name.setdefault(member.name, []).append(member)
        by_folder.setdefault(posixpath.basename(member.path), []).append(member)
        by_loose_name.setdefault(_loosely(member.name), []).append(member)

    def find(word: str) -> list[Member]:
        if exact := by_name.get(word) or by_folder.get(word):
            return exact
        if re.search(r"[*?[]", word):
            return _matching(place, members, Patterns(frozenset([word])))
        return by_loose_name.get(_loosely(word) or word, [])

    def words_in(written: str) -> list[str]:
        """`a,b` is two names, unless a skill is called that."""
        parts = [part.strip() for part in written.split(",") if part.strip()]
        return parts if parts and not find(written) else [written]

    chosen = []
    for written in offer.names_left:
        for word in words_in(written):
            if matches := find(word):
                chosen += matches
            else:
                failures.add_named([(word, _no_such_skill(place, offer, word))])
    return list(dict.fromkeys(chosen))


def _loosely(name: str) -> str:
    """`npx skills` takes `PDF Tools` for `pdf-tools`."""
    return re.sub(r"[\s_-]+", "-", name.casefold())


def _is_called(member: Member, word: str) -> bool:
    return word in (member.name, posixpath.basename(member.path))


def _no_such_skill(place: Place, offer: Offer, word: str) -> NotFoundError:
    members = offer.members or ()
    known = [member.name for member in members] + [member.path for member in members]
    guess = suggestion(word, known)
    test_data = [member for member in offer.test_data if _is_called(member, word)]
    details = [] if guess or test_data else _menu(members)
    details += _not_searched(replace(offer, test_data=test_data))
    hint = "; ".join(filter(None, (guess, place.not_found_hint if place.skills else "")))
    return NotFoundError(f"{place.label} has no skill `{word}`", details=details, hint=hint)


def _not_searched(offer: Offer) -> list[str]:
    """A line for each place that a search leaves out."""
    notices = [submodule.notice for submodule in offer.submodules]
    if paths := [member.path for member in offer.test_data]:
        notices.append(
            f"test data and dependencies are taken only by --skill PATH: {short_list(paths)}"
        )
    return notices


def _menu(members: Sequence[Member]) -> list[str]:
    names = [member.name or "(broken)" for member in members]
    width = min(40, max(map(len, names)))
    return [f"{name:<{width}}  {member.path}" for name, member in zip(names, members, strict=True)]
