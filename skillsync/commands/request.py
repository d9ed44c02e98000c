"""What `add` and `info` are asked for, and the places that their arguments name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from skillsync.errors import Failures, SkillsyncError, SourceError
from skillsync.reporter import Reporter
from skillsync.resolve.choice import Choice, choose, look
from skillsync.settings import Settings
from skillsync.sources.arguments import Argument, Place
from skillsync.sources.client import Member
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

    @property
    def may_name_declared(self) -> bool:
        """Any of these options is about a source, and not about a declared skill."""
        chooses = self.choice.words or self.choice.takes_all or self.follows
        return not chooses and self.name is None and self.flags == NO_FLAGS


def find_places(
    request: Request,
    project: Project,
    registries: Registries,
    sources: Sources,
    settings: Settings,
    reporter: Reporter,
) -> dict[str, Place]:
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
        for remark in places[text].remarks:
            reporter.note(remark)
    return places


def choose_skills(
    places: Mapping[str, Place],
    choice: Choice,
    sources: Sources,
    reporter: Reporter,
    failures: Failures,
) -> Iterator[tuple[Place, list[Member]]]:
    choices = {text: choice.at(place) for text, place in places.items()}
    wants = {text: place.want for text, place in places.items()}
    offers = dict(sources.visit(wants, lambda client, x: look(client, places[x], choices[x])))
    for text, place in places.items():
        offer = offers[text]
        if isinstance(offer, SkillsyncError):
            if isinstance(offer, SourceError):
                offer.add_hint(place.advice)
            failures.add_named([(text, offer)])
            continue
        members = choose(place, offer, choices[text], failures)
        for submodule in () if offer.names_left else offer.submodules:
            reporter.note(submodule.remark)
        yield place, members


def _declared(argument: Argument, project: Project, settings: Settings) -> Place | None:
    """A declared skill's name stands for its source, wherever that is."""
    name, at, suffix = argument.text.partition("@")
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
