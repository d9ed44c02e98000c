"""`add`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from skillsync.commands.added_again import find_other_builds, find_unexpected
from skillsync.commands.additions import (
    Group,
    find_narrower,
    find_unmatched_patterns,
    name_collections,
    read_and_name,
    without_taken_names,
)
from skillsync.commands.arguments import AddOptions, Followed, choose_skills, find_places
from skillsync.commands.changeset import apply_changeset, build_changeset
from skillsync.commands.init import (
    InitialTargets,
    detect_targets,
    initial_targets_of,
    likely_targets,
    mention_unreached_agents,
    typed_targets,
)
from skillsync.commands.remedies import Remedy
from skillsync.commands.session import Session, open_session
from skillsync.commands.warnings import resolve_and_warn
from skillsync.errors import Failures, TrustError, UsageError
from skillsync.formats.collection import Collection, listed_name
from skillsync.formats.entry import Lock
from skillsync.formats.manifest import MANIFEST_FILE
from skillsync.formats.manifest_edit import new_manifest
from skillsync.install.installer import skip_unrelated_conflicts
from skillsync.install.ownership import plan_changes
from skillsync.install.plan import Step
from skillsync.reporter import Reporter
from skillsync.resolve.builds import Audience
from skillsync.resolve.model import Requirement, Resolved, Scope
from skillsync.review.build import review_lock
from skillsync.review.compare import changed_names
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.sources.client import Place
from skillsync.sources.source import Request, Source
from skillsync.workspace.declare import Additions
from skillsync.workspace.project import Project, load_or_start
from skillsync.workspace.targets import editable_folder
from skillsync.workspace.workspace import Workspace

_Declared: TypeAlias = Mapping[str, Mapping[str, Requirement]]  # by source identity, then by name


@dataclass(frozen=True)
class Added:
    new: int  # the requested skills that were not in the lock
    changed: int  # those that were, and now have another pin or other targets
    collections: list[str]  # those that are new or changed
    review: Review
    targets: list[str]  # the ones that they are in
    start: InitialTargets | None  # of a new manifest
    licences: Mapping[str, str]  # of the added skills, where they could be looked up
    remedies: Sequence[Remedy]  # for the siblings that are now lacking


@dataclass(frozen=True)
class _Found:
    """What the arguments name."""

    skills: Mapping[str, Resolved]
    collections: Mapping[str, Collection]
    followed: Sequence[Followed]  # the arguments that gave the collections
    typed: Sequence[Source]  # as the arguments name them

    @property
    def sources(self) -> list[Source]:
        singles = [skill.entry.source for skill in self.skills.values()]
        return [*singles, *(collection.source for collection in self.collections.values())]


def add(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    options: AddOptions,
    failures: Failures,
    *,
    targets: Sequence[str] = (),
    force: bool = False,
    dry_run: bool = False,
    diffs: bool = False,
) -> Added:
    """`targets` are a new manifest's, or else those of the added skills, beside any they have."""
    _check(options)
    with open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session:
        before = load_or_start(workspace, targets)
        found = _find(session, before, options, _audience(before, options, targets), failures)
        if options.editable:
            _check_editable(before, found)
        is_new = before.saved_manifest is None
        if is_new and not targets:
            detected = detect_targets(workspace, reporter, found.sources)
            text = new_manifest(targets=detected, is_global=workspace.is_global)
            before = before.with_manifest(text)

        requests = {name: skill.entry.request for name, skill in found.skills.items()}
        typed = (*_typed_sources(before, found), *typed_targets(before, targets))
        additions = Additions(
            before._replace(typed=typed),
            requests,
            found.collections,
            targets,
            options.flags,
            members=set() if options.editable else _staying_members(before, requests),
            editable=options.editable,
        )
        scope = Scope(
            pinned=found.skills, added_collections=found.collections.keys(), agents=options.agents
        )
        resolution = resolve_and_warn(session, additions.declare(settings), scope, failures)
        if not failures.saved:
            failures.add(find_unmatched_patterns(found.followed, found.collections, resolution))

        def plan_steps(lock: Lock) -> list[Step]:
            steps = plan_changes(resolution.project, lock, settings, reporter)
            return skip_unrelated_conflicts(steps, _asked_for(found, before.lock, lock), reporter)

        changeset = build_changeset(
            session,
            resolution,
            plan_steps,
            failures,
            command="add",
            force=force,
            additions=additions,
        )
        project, locked = changeset.project, additions.only_locked(changeset.lock)
        if not (locked.skills or locked.collections):
            failures.raise_saved()

        review = review_lock(project, changeset.lock, session.store, diffs=diffs)
        asked = _asked_for(found, before.lock, changeset.lock.skills)
        added = {}
        for change in review.skills:
            if change.new and change.name in asked:
                added[change.name] = change.new
        other_builds = list(find_other_builds(session, locked, options))
        apply_changeset(session, changeset, dry_run=dry_run)

    for warning in other_builds:
        reporter.warn(warning)
    for notice in find_unexpected(locked, project, changeset.lock.skills):
        reporter.note(notice)
    labels = _target_labels(project, added)
    licences = {name: added[name].licence for name in added.keys() - resolution.unknown_licences}
    if resolution.passed_over or any(skill.has_younger for skill in found.skills.values()):
        reporter.note("versions younger than min-age were skipped; see `skillsync outdated`")
    if not (is_new or targets):
        mention_unreached_agents(project, labels, reporter)
    was, now = before.manifest.collections, project.manifest.collections
    followed = [name for name in locked.collections if was.get(name) != now[name]]
    changed = len(added.keys() & before.lock.keys())
    start = initial_targets_of(project) if is_new else None
    new, remedies = len(added) - changed, changeset.remedies
    return Added(new, changed, followed, review, labels, start, licences, remedies)


def _check(options: AddOptions) -> None:
    if options.editable and options.follows:
        hint = "--all makes every skill of a folder editable"
        raise UsageError("--editable applies to single skills, and not to a collection", hint=hint)
    if options.choice.words and options.choice.takes_all:
        raise UsageError("--skill and --all cannot be used together")
    is_several = len(options.sources) > 1 or len(set(options.plugins)) > 1
    if options.follows and options.name is not None and is_several:
        raise UsageError("--name applies to one collection, and several were given")
    if "" in options.plugins:
        raise UsageError("--plugin needs a name")
    if options.plugins and options.from_lock:
        raise UsageError("--plugin and --from-lock cannot be used together")


def _check_editable(project: Project, found: _Found) -> None:
    for name, skill in found.skills.items():
        source = skill.entry.source
        if source.local_path is None:
            hint = "clone it, and add the folder; `skillsync patch` keeps edits to any skill"
            raise UsageError("--editable needs a folder", hint=hint).about(name)
        try:
            editable_folder(project.workspace, source)
        except TrustError as error:
            raise UsageError(error.message, hint=error.hint).about(name) from None


def _audience(project: Project, options: AddOptions, targets: Sequence[str]) -> Audience:
    """Whom the skills are for, in case one has a build for each agent."""
    if targets:
        return Audience(targets, options.agents)
    return Audience(
        likely_targets(project), locked=[entry.source for entry in project.lock.values()]
    )


def _find(
    session: Session, project: Project, options: AddOptions, audience: Audience, failures: Failures
) -> _Found:
    reporter = session.reporter
    places = find_places(session, project, options)
    typed = [place.request.source for place in places.values() if not place.declared_as]
    if options.follows:
        followed = [each for place in places.values() for each in options.follow_each(place)]
        collections = name_collections(project, followed, options.name)
        for notice in find_narrower(followed, collections):
            reporter.note(notice)
        return _Found({}, collections, followed, typed)

    groups, folders, others = [], {}, {}
    for text, place in places.items():
        if place.declared_as:
            groups.append(Group([Requirement(place.declared_as, place.request)]))
            folders[place.request] = place.declared_as
        else:
            others[text] = place

    declared = _declared_requirements(project, options.name)
    sources = session.store.sources
    for place, members in choose_skills(others, options.choice, sources, reporter, failures):
        group, by_path = [], set()
        for member in members:
            requirement = Requirement(options.name or listed_name(member), member.request)
            group.append(_as_declared(requirement, place, declared, reporter))
            if not member.name:  # only a search reads names
                by_path.add(group[-1].request.source)
        groups.append(Group(group, place.add_command, by_path))
    skills = read_and_name(session, groups, options.name, failures, folders, audience)
    return _Found(without_taken_names(project, skills, failures), {}, (), typed)


def _staying_members(project: Project, requests: Mapping[str, Request]) -> set[str]:
    """The members that are asked for as their collections have them."""
    owners, members = project.manifest.owners(project.lock), set()
    for name, request in requests.items():
        entry = project.lock.get(name)
        if entry and entry.matches(request) and owners.get(name) == entry.collection != "":
            members.add(name)
    return members


def _declared_requirements(project: Project, only: str | None) -> _Declared:
    """Each source as the manifest has it, and as the lock has completed it."""
    declared = project.manifest.skills
    requests = list(declared.items())
    for name, entry in project.lock.items():
        if entry.collection or (name in declared and entry.matches(declared[name])):
            requests.append((name, entry.request))
    found: dict[str, dict[str, Requirement]] = {}
    for name, request in requests:
        if only in (None, name):
            found.setdefault(request.source.identity, {})[name] = Requirement(name, request)
    return found


def _as_declared(
    requirement: Requirement, place: Place, declared: _Declared, reporter: Reporter
) -> Requirement:
    """A declared skill keeps the spelling of its source, and its revision unless one is given."""
    request = requirement.request
    by_name = declared.get(request.source.identity, {requirement.name: requirement})
    known = by_name.get(requirement.name) or by_name[max(by_name)]
    source = known.request.source
    if request.source.has_history and source.origin != request.source.origin:
        reporter.note(f"{source} keeps that spelling; edit {MANIFEST_FILE} to change it")
    if place.names_revision:
        return known._replace(request=Request(source, request.requested))
    return known


def _typed_sources(project: Project, found: _Found) -> Iterator[Path]:
    """The paths that the user trusts by typing them.

    A folder above the project, such as `..`, grants trust only to the skills that were chosen.
    """
    for typed in found.typed:
        place = typed.location(project.root)
        if place and not project.root.is_relative_to(os.path.normpath(place)):
            yield place
        elif place:
            chosen = [source for source in found.sources if typed.path_to(source) is not None]
            yield from filter(None, (source.location(project.root) for source in chosen))


def _asked_for(found: _Found, old: Lock, new: Lock) -> set[str]:
    """The skills, and the members that join, change or leave."""
    members = set()
    for name, entry in (*old.items(), *new.items()):
        if entry.collection in found.collections:
            members.add(name)
    return {*found.skills, *members.intersection(changed_names(old, new))}


def _target_labels(project: Project, entries: Lock) -> list[str]:
    labels = []
    for entry in entries.values():
        labels += [target.label for target in project.targets_of(entry)]
    return list(dict.fromkeys(labels))
