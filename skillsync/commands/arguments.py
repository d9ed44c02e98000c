"""The arguments of `add` and `info`, and the sources, skills and collections that they name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from skillsync.commands.choice import Choice, Offer, choose, not_offered, read_offer
from skillsync.commands.session import Session
from skillsync.commands.spelling import AddCommand
from skillsync.errors import (
    Failures,
    PolicyError,
    SkillsyncError,
    SourceError,
    StalledError,
    UsageError,
)
from skillsync.formats.collection import Collection, Patterns, listed_name
from skillsync.formats.lockfile import LOCK_FILE
from skillsync.formats.names import SKILL
from skillsync.reporter import Reporter
from skillsync.resolve.member_lists import ListQuery, read_member_lists
from skillsync.resolve.published import describe_unpublished, offered_members
from skillsync.settings import Settings
from skillsync.sources.client import Argument, Client, Member, Place, require_all
from skillsync.sources.kinds import kind_of, parse_argument
from skillsync.sources.pool import Sources
from skillsync.sources.registry.tables import NO_FLAGS, RegistryFlags
from skillsync.sources.source import Request
from skillsync.workspace.project import Project

EVERY_SKILL = "*"


class Followed(NamedTuple):
    """An argument of `add --follow`."""

    collection: Collection
    names_revision: bool
    takes_all: bool


@dataclass(frozen=True)
class AddOptions:
    sources: Sequence[str]
    cwd: Path  # what relative paths among them start from
    choice: Choice
    flags: RegistryFlags
    revision: str | None = None
    name: str | None = None
    range: str | None = None
    follows: bool = False
    plugins: Sequence[str] = ()
    agents: Sequence[str] = ()  # by name
    from_lock: bool = False
    editable: bool = False

    def follow_each(self, place: Place) -> list[Followed]:
        """One collection for each `--plugin`, or else the one of the whole place."""
        return [self.follow(place, plugin) for plugin in dict.fromkeys(self.plugins or [""])]

    def follow(self, place: Place, plugin: str = "") -> Followed:
        """The collection that `--follow` makes of an argument."""
        (source, requested), choice = place.request, self.choice
        flags = ("--plugin", "plugin", plugin), ("--from-lock", "lock", self.from_lock)
        for flag, key, is_given in flags:
            if is_given and key not in kind_of(source).COLLECTION_KEYS:
                raise UsageError(
                    f"{flag} needs a repository or a folder, and {place.label} is neither"
                )
        lock = LOCK_FILE if self.from_lock else ""
        if self.from_lock and source.label.endswith(".lock"):  # the file itself is given
            source, lock = source.below(".."), source.default_name
        include = frozenset({*choice.words, *place.skills, place.pattern} - {""})
        takes_all = choice.takes_all or include == {EVERY_SKILL}
        patterns = Patterns(
            frozenset() if include == {EVERY_SKILL} else include, frozenset(choice.exclude)
        )
        collection = Collection(source, requested, plugin, patterns, lock=lock)
        return Followed(collection, place.names_revision, takes_all)

    def likely_names(self, place: Place) -> Sequence[str]:
        """The names that the skills or the collection from there will probably get."""
        if self.name:
            return [self.name]
        if self.follows:
            return self.plugins or [place.request.source.collection_name]
        return self.choice.at(place).words or [place.request.source.default_name]

    @property
    def may_name_declared(self) -> bool:
        """Whether an argument may be a declared skill's name. Some options rule that out."""
        chooses = self.choice.words or self.choice.takes_all or self.follows
        return not chooses and self.name is None and self.flags == NO_FLAGS


def find_places(session: Session, project: Project, options: AddOptions) -> dict[str, Place]:
    """Parse each SOURCE argument. The result is keyed by its text."""
    sources, guard = session.store.sources, session.store.guard
    settings, reporter = session.settings, session.reporter
    registries, places = project.registries(options.flags, settings), {}
    for text in options.sources:
        argument = Argument(
            text=text.strip(),
            revision=options.revision,
            range=options.range,
            follows=options.follows,
            names_skills=bool(options.choice.words),
            takes_all=options.choice.takes_all,
            cwd=options.cwd,
            root=project.root,
            registries=registries,
            list_versions=sources.versions,
            others=options.sources,
        )
        declared = _declared(argument, project, settings) if options.may_name_declared else None
        place = declared or parse_argument(argument)
        place = places[text] = place._replace(add_command=_add_command(argument, place))
        for name in options.likely_names(place):  # a policy's exception may name it already
            for reading in (place, *place.fallbacks):
                guard.expect_argument(reading.request.source, name)
    if options.follows:  # `choose_skills` waits for a failure, which costs no request
        places |= _other_meanings(places, sources)
    _show_notices(places, reporter)
    return places


def choose_skills(
    places: Mapping[str, Place],
    choice: Choice,
    sources: Sources,
    reporter: Reporter,
    failures: Failures,
) -> Iterator[tuple[Place, list[Member]]]:
    def read_offers(places: Mapping[str, Place]) -> dict[str, Offer | SkillsyncError]:
        def read(client: Client, text: str) -> Offer:
            return read_offer(client, places[text], choice.at(places[text]))

        return dict(
            sources.with_clients({text: place.request for text, place in places.items()}, read)
        )

    offers = read_offers(places)
    failed = {text: places[text] for text in places if isinstance(offers[text], SourceError)}
    others = _other_meanings(failed, sources)
    offers |= read_offers(others)
    _show_notices(others, reporter)
    for text, place in {**places, **others}.items():
        offer = offers[text]
        if isinstance(offer, SkillsyncError):
            if isinstance(offer, SourceError):
                offer.add_hint(place.not_found_hint)
            failures.add_named([(text, offer)])
            continue
        members = choose(place, offer, choice.at(place), failures)
        if members and not offer.names_left:
            for notice in not_offered(place, offer):
                reporter.note(notice)
        yield place, members


def list_members(session: Session, collections: Mapping[str, Collection]) -> list[Member]:
    """List the skills that these collections would have. Errors name them by their keys."""
    queries = {label: ListQuery("", collection) for label, collection in collections.items()}
    answers = read_member_lists(queries, session.policy, session.store, cached=False)
    members = []
    for _, listed in require_all(iter(answers.items())):
        found = offered_members(listed.collection, listed.members, {})
        for notice in (*listed.notices, *describe_unpublished(found.by_name)):
            session.reporter.note(notice)
        for member in found.published:
            collection, source = listed.collection, member.request.source
            if collection.offers(source) and collection.admits(listed_name(member), source):
                members.append(member)
    return members


def _add_command(argument: Argument, place: Place) -> str:
    """Without an `@SKILL`, since a hint goes on to say what to take."""
    text = argument.text.removesuffix(f"@{place.skills[0]}") if place.skills else argument.text
    return str(AddCommand((text,), revision=argument.revision, range=argument.range))


def _show_notices(places: Mapping[str, Place], reporter: Reporter) -> None:
    for place in places.values():
        for notice in place.notices:
            reporter.note(notice)


def _other_meanings(places: Mapping[str, Place], sources: Sources) -> dict[str, Place]:
    """For each argument whose source does not answer, the first other reading that does."""
    doubtful = {text: place.request for text, place in places.items() if place.fallbacks}
    meant = {}
    for text, answer in dict(sources.versions(doubtful)).items():
        if not isinstance(answer, SourceError) or isinstance(answer, StalledError):
            continue
        for other in places[text].fallbacks:
            [(_, answer)] = sources.versions({text: other.request})
            is_elsewhere = other.request.source.address != places[text].request.source.address
            if is_elsewhere and isinstance(answer, PolicyError):
                continue
            if not isinstance(answer, SourceError):
                meant[text] = other._replace(add_command=places[text].add_command)
                break
    return meant


def _declared(argument: Argument, project: Project, settings: Settings) -> Place | None:
    """A declared skill's name stands for its source, wherever that is."""
    name, at, suffix = argument.text.removeprefix(SKILL).partition("@")
    entry, request = project.lock.get(name), project.manifest.skills.get(name)
    if at and argument.revision not in (None, suffix):
        return None
    if request:
        source = request.source.complete(entry.source if entry else None, settings)
        request = Request(source, request.requested)
    elif entry and project.collection_of(name):
        request = entry.request
    else:
        return None
    given = argument._replace(text=name, revision=suffix if at else argument.revision)
    requested = kind_of(request.source).request_from(given)
    request = request._replace(requested=requested or request.requested)
    return Place(request, name, names_revision=requested is not None, declared_as=name)
