"""Chooses among the skills of a repository, a folder or any other place, as `--skill` does."""

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from skillsync.commands.spelling import option
from skillsync.errors import (
    Failures,
    NotFoundError,
    SkillsyncError,
    UsageError,
    first_lines,
    plural,
    short_list,
    suggestion,
)
from skillsync.escape import one_line, quote
from skillsync.formats.collection import Collection, Patterns, listed_name, original_first
from skillsync.formats.pattern_syntax import (
    EXCLUDE_FLAG,
    SKILL_FLAG,
    find_syntax_errors,
    has_foreign_syntax,
)
from skillsync.resolve.builds import find_builds
from skillsync.resolve.published import (
    describe_unpublished,
    offered_members,
    sort_found,
    without_links,
)
from skillsync.sources.client import Client, Member, Place, Submodule, find_submodules
from skillsync.sources.kinds import kind_of
from skillsync.sources.plugins import RemotePlugins, find_remote_plugins

Ask: TypeAlias = Callable[[Sequence[Member]], Sequence[Member]]
_NO_PLUGINS = RemotePlugins()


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
    members: Sequence[Member] | None = None  # the published ones; None if no search was needed
    unpublished: Sequence[Member] = ()  # only a name or a path chooses these
    test_data: Sequence[Member] = ()  # and only a path these
    submodules: Sequence[Submodule] = ()
    plugins: RemotePlugins = _NO_PLUGINS


class _Names:
    """Looks up skills by the name in their front matter, or by that of their folder."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._by_name: dict[str, list[Member]] = {}
        self._by_folder: dict[str, list[Member]] = {}
        self._by_loose_name: dict[str, list[Member]] = {}
        for member in members:
            self._by_name.setdefault(member.name, []).append(member)
            self._by_folder.setdefault(posixpath.basename(member.path), []).append(member)
            self._by_loose_name.setdefault(_loosely(member.name), []).append(member)

    def exactly(self, word: str) -> list[Member]:
        return self._by_name.get(word) or self._by_folder.get(word, [])

    def loosely(self, word: str) -> list[Member]:
        return self._by_loose_name.get(_loosely(word) or word, [])


def read_offer(client: Client, place: Place, choice: Choice) -> Offer:
    """The part of choosing that needs the source. It searches only if it must."""
    words = list(map(_as_path, choice.words))
    may_be_itself = place.prefers_itself and not choice.takes_all
    paths = ["."] if may_be_itself and not words else words
    found = client.members_at(place.request, paths)
    names_left = [word for word in words if word not in found]
    itself = None if words else found.pop(".", None)
    if itself and not (itself.is_page or itself.link):
        return Offer([itself])
    if found and not names_left:
        return Offer(list(found.values()))

    members = [member for member in client.members(place.request) if not member.is_skipped]
    published, unpublished, by_path = sort_found(place.request.source, members)
    if itself:  # it stands for the skill that it links to, and a page stands for nothing
        for member in (*published, *unpublished):
            if member.path == itself.real_path:
                return Offer([member])
        if not itself.is_page:
            return Offer([itself])

    plugins = _NO_PLUGINS
    is_all_found = names_left and {member.name for member in members}.issuperset(names_left)
    if not is_all_found and "plugin" in kind_of(place.request.source).COLLECTION_KEYS:
        plugins = find_remote_plugins(client, place.request)
    test_data = [member for member in by_path if not member.is_page]
    submodules = find_submodules(client, place.request)
    return Offer(
        list(found.values()), names_left, published, unpublished, test_data, submodules, plugins
    )


def choose(place: Place, offer: Offer, choice: Choice, failures: Failures) -> list[Member]:
    """The skills that a choice means. A name stands for every copy that has it."""
    try:
        _check_syntax(place, offer, choice)
        offered = _without_excluded(place, without_links(offer.members or ()), choice)
        chosen = _without_excluded(place, offer.by_path, choice)
        if offer.members is None:
            return chosen
        may_be_named = offer.names_left and (offer.unpublished or offer.plugins.descriptions)
        if not (offer.members or may_be_named):
            raise _no_skills(place, offer)
        if not offer.names_left:
            return _choose_without_names(place, offer, offered, choice)
    except SkillsyncError as error:
        failures.add_named([(place.label, error)])
        return []
    return [*chosen, *_without_excluded(place, _choose_by_name(place, offer, failures), choice)]


def not_offered(place: Place, offer: Offer) -> list[str]:
    """A line for each kind of skill that a source has, and that taking all of them leaves out."""
    names = {member.name for member in offer.members or ()}
    notices = describe_unpublished(each for each in offer.unpublished if each.name not in names)
    notices += [submodule.notice for submodule in offer.submodules]
    if plugins := list(offer.plugins.descriptions):
        notices.append(
            f"its marketplace also has {plural(len(plugins), 'plugin')} in other repositories: "
            f"{short_list(plugins, 10)}; `{_plugin_command(place, plugins[0])}` takes one"
        )
    return notices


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
    whole = Collection(*place.request)
    members = [*offer.by_path, *(offer.members or ()), *offer.unpublished]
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
    rows = _group_builds(members)
    if choice.ask and any(member.name for member in members):
        return [member for row in choice.ask(list(rows)) for member in rows[row]]
    raise UsageError(
        f"{place.label} has {plural(len(rows), 'skill')}",
        details=[*_menu(list(rows)), *not_offered(place, offer)],
        hint="choose with --skill NAME-OR-PATH, or take them all with --all; --list describes them",
    )


def _group_builds(members: Sequence[Member]) -> dict[Member, list[Member]]:
    """The rows of a menu, and what each stands for. The builds of one skill share a row."""
    namesakes: dict[str, list[Member]] = {}
    for member in members:
        namesakes.setdefault(member.name or member.path, []).append(member)
    rows = {}
    for copies in namesakes.values():
        if len(copies) > 1 and find_builds(copy.request.source for copy in copies):
            rows[min(copies, key=lambda copy: original_first(copy.request.source))] = copies
        else:
            rows |= {copy: [copy] for copy in copies}
    return rows


def _choose_by_name(place: Place, offer: Offer, failures: Failures) -> list[Member]:
    members = [*(offer.members or ()), *offer.unpublished]
    published, unpublished = _Names(offer.members or ()), _Names(offer.unpublished)

    def find(word: str) -> list[Member]:
        if exact := published.exactly(word) or unpublished.exactly(word):
            return without_links(exact)
        if re.search(r"[*?[]", word):
            patterns = Patterns(frozenset([word]))
            offered = offered_members(Collection(*place.request, patterns=patterns), members, {})
            return _matching(place, offered.published, patterns)
        return without_links(published.loosely(word) or unpublished.loosely(word))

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


def _no_skills(place: Place, offer: Offer) -> NotFoundError:
    plugins, faults = offer.plugins
    details = _not_searched(place, replace(offer, plugins=_NO_PLUGINS))
    if plugins:
        width = min(40, max(map(len, plugins)))
        menu = [f"{name:<{width}}  {one_line(about, 100)}" for name, about in plugins.items()]
        return NotFoundError(
            f"{place.label} is a marketplace, with {plural(len(plugins), 'plugin')} "
            "in other repositories",
            details=[*map(str.rstrip, menu), *details],
            hint=f"take one with `{_plugin_command(place, next(iter(plugins)))}`; "
            "with --list, that shows its skills",
        )
    lack = "publishes no skill" if offer.unpublished else "has no SKILL.md"
    details += first_lines(faults)
    return NotFoundError(f"{place.label} {lack}", details=details, hint=place.not_found_hint)


def _plugin_command(place: Place, plugin: str) -> str:
    return f"{place.add_command or 'skillsync add SOURCE'} {option('--plugin', plugin)}"


def _no_such_skill(place: Place, offer: Offer, word: str) -> NotFoundError:
    message = f"{place.label} has no skill `{word}`"
    if word in offer.plugins.descriptions:
        hint = f"that is a plugin in another repository: run `{_plugin_command(place, word)}`"
        return NotFoundError(message, hint=hint)
    members = without_links(offer.members or ())
    guess = suggestion(word, [each.name for each in members] + [each.path for each in members])
    test_data = [member for member in offer.test_data if _is_called(member, word)]
    details = [] if guess or test_data else _menu(list(_group_builds(members)))
    details += _not_searched(place, replace(offer, test_data=test_data))
    hint = "; ".join(filter(None, (guess, place.not_found_hint if place.skills else "")))
    return NotFoundError(message, details=details, hint=hint)


def _not_searched(place: Place, offer: Offer) -> list[str]:
    """A line for each place that a search leaves out."""
    notices = not_offered(place, offer)
    if paths := [member.path for member in offer.test_data]:
        notices.append(
            f"test data and dependencies are taken only by --skill PATH: {short_list(paths)}"
        )
    return notices


def _menu(members: Sequence[Member]) -> list[str]:
    names = [member.name or "(broken)" for member in members]
    width = min(40, max(map(len, names), default=0))
    return [f"{name:<{width}}  {member.path}" for name, member in zip(names, members, strict=True)]
