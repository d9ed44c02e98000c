"""`search`: asks a registry, or ranks the skills of any sources as `match` ranks those on disk."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from skillsync.commands.arguments import AddOptions, find_places
from skillsync.commands.catalogue import Catalogue, Listed, read_catalogues, without_repeats
from skillsync.commands.choice import Choice
from skillsync.commands.init import likely_targets
from skillsync.commands.listed_siblings import ListedSiblings
from skillsync.commands.session import Session, open_to_look
from skillsync.commands.spelling import command_to_add
from skillsync.content.paths import fold
from skillsync.errors import Failures, SkillsyncError, UsageError, attempt, first_lines
from skillsync.escape import command_line
from skillsync.formats.collection import Collection, Patterns, folder_name
from skillsync.formats.names import COLLECTION
from skillsync.library.ranking import Fields, Ranker
from skillsync.policy import SourceGuard, load_policy
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Place
from skillsync.sources.git.spec import HEAD, range_in
from skillsync.sources.kinds import parse_source
from skillsync.sources.registry.spec import RegistrySource, WholeRegistry, check_search
from skillsync.sources.registry.tables import Registry, RegistryFlags
from skillsync.sources.source import Request, Source
from skillsync.workspace.project import Project, blank_project, load_if_any
from skillsync.workspace.trust import Trust, load_trust
from skillsync.workspace.workspace import Workspace

if TYPE_CHECKING:  # it loads the HTTP client
    from skillsync.sources.registry.replies import SkillInfo


@dataclass(frozen=True)
class SearchOptions:
    query: str
    top_k: int
    sources: Sequence[str]  # as `add` takes them
    cwd: Path
    flags: RegistryFlags
    endpoint: str | None


@dataclass(frozen=True)
class Hit:
    name: str
    description: str
    source: Source
    add_command: str
    siblings: Sequence[str]  # those that it needs, and that the command adds too


def search(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    options: SearchOptions,
    failures: Failures,
) -> "list[SkillInfo] | list[Hit]":
    """Return the best skills first. The error of a source is saved, and hides no other source."""
    check_search(options.query, options.top_k)
    project = load_if_any(workspace, reporter) or blank_project(workspace)
    registries = project.registries(options.flags, settings)
    if registries.is_set_up and not options.sources:
        return _ask_registry(project, settings, reporter, registries.choose(), options)
    if not (options.sources or project.manifest.skills or project.manifest.collections):
        command = command_line("skillsync search", options.query, options="--source OWNER/REPO")
        raise UsageError(
            "there is nothing to search: no source is given or declared, and no registry is set up",
            hint=f"run `{command}`; for a registry, pass --project and --location",
        )

    with open_to_look(workspace, settings, reporter) as session:
        if options.sources:
            places = _typed_places(session, project, options, failures)
        else:
            places = _declared_places(project, settings, options.cwd, failures)
        catalogues = read_catalogues(workspace, session, places)
    skills = _gather(catalogues, likely_targets(project), reporter, failures)
    policy = session.policy.following(project.lock_file.collections)

    locked = {entry.source.identity for entry in project.lock.values()}

    def may_add(skill: Listed) -> bool:
        source = skill.request.source
        is_new = source.identity not in locked
        return is_new and not (_free_name(skill, project) or policy.check_denied(source))

    listed_siblings = ListedSiblings(skills, may_add)
    hits: list[Hit] = []
    for skill in _rank(skills, options.query):
        source = skill.request.source
        if denial := policy.check_denied(source):
            reporter.note(f"{source} is left out: {denial.message}")
            continue
        needs_a_name = _free_name(skill, project)  # and --name is for one skill
        siblings = [] if needs_a_name else listed_siblings.of(skill)
        command = _add_command(skill, siblings, project, options.cwd, options.endpoint)
        names = [sibling.name for sibling in siblings]
        hits.append(Hit(skill.name, skill.description, source, command, names))
        if len(hits) == options.top_k:
            break
    return hits


def _ask_registry(
    project: Project,
    settings: Settings,
    reporter: Reporter,
    registry: Registry,
    options: SearchOptions,
) -> "list[SkillInfo]":
    from skillsync.sources.registry.client import RegistryClient  # slow to load

    SourceGuard(load_policy(project.manifest, settings)).check(WholeRegistry(registry))
    with closing(RegistryClient.from_settings(settings, reporter)) as client:
        return client.api(registry).search(options.query, options.top_k)


def _typed_places(
    session: Session, project: Project, options: SearchOptions, failures: Failures
) -> dict[str, Place | Collection]:
    """A registry's pattern is read as a collection, as `add --list` reads it."""
    places: dict[str, Place | Collection] = {}
    for text in options.sources:
        arguments = AddOptions([text], options.cwd, Choice(), options.flags, follows="*" in text)
        found = attempt(partial(find_places, session, project, arguments))
        if isinstance(found, SkillsyncError):
            failures.save([(text, found)])
        elif found[text].pattern:
            places[text] = arguments.follow(found[text]).collection
        else:
            places[text] = found[text]
    return places


def _declared_places(
    project: Project, settings: Settings, cwd: Path, failures: Failures
) -> dict[str, Place | Collection]:
    """Each collection without its patterns, and all of the source that each skill is a part of.

    Nobody has typed these, so one elsewhere on this machine needs the user's trust.
    """
    trust = load_trust(project.workspace, settings)
    places: dict[str, Place | Collection] = {}
    seen = set()
    for name, collection in _declared_sources(project, trust):
        if collection in seen:
            continue
        seen.add(collection)
        source = attempt(partial(collection.source.complete, None, settings))
        if isinstance(source, SkillsyncError):
            failures.save([(name, source.about(name))])
        elif refusal := trust.check_source(source):
            failures.save([(name, refusal.about(name))])
        elif collection.is_listed:
            places[name] = collection
        else:
            request = Request(source, collection.requested)
            add = command_line("skillsync add", *command_to_add(request, project.root, cwd).sources)
            places[name] = Place(request, source.label, add_command=add)
    return places


def _declared_sources(project: Project, trust: Trust) -> Iterator[tuple[str, Collection]]:
    names = project.names
    for name, collection in project.manifest.collections.items():
        yield names.word_for(name, COLLECTION), collection._replace(patterns=Patterns())
    for name, (source, requested) in project.manifest.skills.items():
        if not source.has_history:
            requested = ""
        elif range_in(requested) or source.exact_version(requested):
            requested = HEAD  # these pin one skill, where a branch or tag is the repository's
        whole = _whole(source, project.root)
        is_only_a_part_trusted = trust.check_source(whole) and not trust.check_source(source)
        yield name, Collection(source if is_only_a_part_trusted else whole, requested)


def _whole(source: Source, root: Path) -> Source:
    """The repository, site or archive that a skill is in. A folder stands for itself."""
    if source.local_path is None:
        return source.container or parse_source(f"{str(source).partition('#')[0]}#.")
    for height, parent in enumerate(PurePosixPath(source.local_path).parents, 1):
        if os.path.isfile(root / parent):
            return source.below("../" * height)
    return source


def _gather(
    catalogues: Mapping[str, Catalogue | SkillsyncError],
    targets: Sequence[str],
    reporter: Reporter,
    failures: Failures,
) -> list[Listed]:
    """The skills of every source that could be read. One that several places have counts once."""
    skills: dict[tuple[str, str, str], Listed] = {}
    for label, catalogue in catalogues.items():
        if isinstance(catalogue, SkillsyncError):
            failures.save([(label, catalogue.about(label))])
            continue
        for warning in first_lines(catalogue.warnings):
            reporter.warn(warning)
        _show_notes(label, catalogue.notes, reporter)
        for skill in without_repeats(catalogue.skills, targets):
            skills.setdefault((skill.request.source.identity, skill.description, skill.body), skill)
    return list(skills.values())


def _show_notes(label: str, notes: Sequence[str], reporter: Reporter) -> None:
    """One line for a source at most, so that the hits stay in view."""
    if len(notes) == 1:
        reporter.note(notes[0])
    elif notes:
        reporter.note(f"{label} has {len(notes)} notes on what was not searched; -v shows them")
        for note in notes:
            reporter.trace(note)


def _rank(skills: Sequence[Listed], query: str) -> list[Listed]:
    ranker = Ranker(Fields(one.name, one.description, one.body, one.tags) for one in skills)
    return [skills[row] for row in ranker.scores(query)]


def _add_command(
    skill: Listed, siblings: Sequence[Listed], project: Project, cwd: Path, endpoint: str | None
) -> str:
    """The command that adds exactly these skills, when it is typed in `cwd`."""
    sources: list[str] = []
    paths: list[str] = []
    commands = [command_to_add(each.request, project.root, cwd) for each in (skill, *siblings)]
    for command in commands:
        sources += command.sources
        paths += command.skills
    merged = replace(
        commands[0],
        sources=tuple(dict.fromkeys(sources)),
        skills=tuple(paths),
        name=_free_name(skill, project),
        endpoint=endpoint if isinstance(skill.request.source, RegistrySource) else None,
    )
    return str(merged)


def _free_name(skill: Listed, project: Project) -> str:
    """Another folder name, if the usual one is not to be had. Else empty."""
    source = skill.request.source
    holders = {fold(name): entry.source for name, entry in project.lock.items()}
    holders |= {fold(name): request.source for name, request in project.manifest.skills.items()}

    def is_taken(name: str) -> bool:
        if holder := holders.get(fold(name)):
            return not (holder.matches(source) or holder.identity == source.identity)
        return any(os.path.lexists(target.path / name) for target in project.targets)

    usual = folder_name(skill.name, source)
    name, number = usual or "skill", 1
    while is_taken(name):
        number += 1
        name = f"{usual or 'skill'}-{number}"
    return "" if name == usual else name
