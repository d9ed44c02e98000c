"""What `add` and `info` are asked for, and the places that their arguments name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillsync.commands.session import Session
from skillsync.errors import Failures, PolicyError, SkillsyncError, SourceError, StalledError
from skillsync.formats.names import SKILL
from skillsync.reporter import Reporter
from skillsync.resolve.choice import Choice, Offer, choose, look
from skillsync.resolve.following.adding import Followed, follow
from skillsync.settings import Settings
from skillsync.sources.client import Argument, Member, Place
from skillsync.sources.kinds import kind_of, parse_argument
from skillsync.sources.pool import Sources
from skillsync.sources.registry.tables import NO_FLAGS, Registries, RegistryFlags
from skillsync.sources.source import Want
from skillsync.workspace.project import Project


@dataclass(frozen=True)
class Request:
    sources: Sequence[str]
    cwd: Path  # what relative paths among them start from
    choice: Choice
    flags: RegistryFlags
    revision: str | None = None
    name: str | None = None
    range: str | None = None
    follows: bool = False
    plugin: str | None = None
    from_lock: bool = False

    def follow(self, place: Place) -> Followed:
        return follow(place, self.choice, self.plugin or "", from_lock=self.from_lock)

    def likely_names(self, place: Place) -> Sequence[str]:
        """Of the skills or the collection that will come from there."""
        if self.name:
            return [self.name]
        if self.follows:
            return [self.plugin or place.want.source.collection_name]
        return self.choice.at(place).words or [place.want.source.usual_name]

    @property
    def may_name_declared(self) -> bool:
        """Any of these options is about a source, and not about a declared skill."""
        chooses = self.choice.words or self.choice.takes_all or self.follows
        return not chooses and self.name is None and self.flags == NO_FLAGS


def find_places(
    request: Request,
    project: Project,
    registries: Registries,
    session: Session,
) -> dict[str, Place]:
    sources, policies = session.store.sources, session.store.policies
    settings, reporter = session.settings, session.reporter
    places = {}
    for text in request.sources:
        argument = Argument(
            text=text.strip(),
            revision=request.revision,
            range=request.range,
            follows=request.follows,
            names_skills=bool(request.choice.words),
            takes_all=request.choice.takes_all,
            cwd=request.cwd,
            root=project.root,
            registries=registries,
            list_versions=sources.versions,
            others=request.sources,
        )
        declared = _declared(argument, project, settings) if request.may_name_declared else None
        places[text] = declared or parse_argument(argument)
        for name in request.likely_names(places[text]):  # an exception may come before its skill
            for place in (places[text], *places[text].otherwise):
                policies.introduce_place(name, place.want.source)
    if request.follows:  # `choose_skills` waits for a failure, which costs no request
        places |= _other_meanings(places, sources)
    for remark in (remark for place in places.values() for remark in place.remarks):
        reporter.note(remark)
    return places


def choose_skills(
    places: Mapping[str, Place],
    choice: Choice,
    sources: Sources,
    reporter: Reporter,
    failures: Failures,
) -> Iterator[tuple[Place, list[Member]]]:
    def look_at(places: Mapping[str, Place]) -> dict[str, Offer | SkillsyncError]:
        wants = {text: place.want for text, place in places.items()}
        return dict(
            sources.visit(wants, lambda client, x: look(client, places[x], choice.at(places[x])))
        )

    offers = look_at(places)
    failed = {text: places[text] for text in places if isinstance(offers[text], SourceError)}
    others = _other_meanings(failed, sources)
    offers |= look_at(others)
    for remark in (remark for place in others.values() for remark in place.remarks):
        reporter.note(remark)
    for text, place in {**places, **others}.items():
        offer = offers[text]
        if isinstance(offer, SkillsyncError):
            if isinstance(offer, SourceError):
                offer.add_hint(place.advice)
            failures.add_named([(text, offer)])
            continue
        members = choose(place, offer, choice.at(place), failures)
        if not offer.names_left:
            for submodule in offer.submodules:
                reporter.note(submodule.remark)
        yield place, members


def _other_meanings(places: Mapping[str, Place], sources: Sources) -> dict[str, Place]:
    """Where no meaning answers, the first is left to say what is wrong."""
    doubtful = {text: place.want for text, place in places.items() if place.otherwise}
    meant = {}
    for text, answer in dict(sources.versions(doubtful)).items():
        if not isinstance(answer, SourceError) or isinstance(answer, StalledError):
            continue
        for other in places[text].otherwise:
            [(_, answer)] = sources.versions({text: other.want})
            is_elsewhere = other.want.source.address != places[text].want.source.address
            if is_elsewhere and isinstance(answer, PolicyError):
                continue
            if not isinstance(answer, SourceError):
                meant[text] = other
                break
    return meant


def _declared(argument: Argument, project: Project, settings: Settings) -> Place | None:
    """A declared skill's name stands for its source, wherever that is."""
    name, at, suffix = argument.text.removeprefix(SKILL).partition("@")
    entry, want = project.lock.get(name), project.manifest.skills.get(name)
    if name not in project.skill_names or (at and argument.revision not in (None, suffix)):
        return None
    if want:
        source = want.source.complete(entry.source if entry else None, settings)
        want = Want(source, want.requested)
    elif entry:
        want = entry.want
    else:
        return None
    given = replace(argument, text=name, revision=suffix if at else argument.revision)
    requested = kind_of(want.source).request_from(given)
    want = want._replace(requested=requested or want.requested)
    return Place(want, name, names_revision=requested is not None, declared_as=name)
