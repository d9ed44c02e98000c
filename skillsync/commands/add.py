"""`add`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skillsync.commands.init import (
    Start,
    mention_unreached_agents,
    start_of,
    starting_targets,
    typed_targets,
)
from skillsync.commands.request import Request, choose_skills, find_places
from skillsync.commands.session import Session, open_session
from skillsync.commands.sync import prepare, sync
from skillsync.errors import Failures, NotFoundError, UsageError
from skillsync.formats.collection import Collection
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LockFile
from skillsync.formats.manifest import MANIFEST_FILE, target_label
from skillsync.formats.manifest_edit import new_manifest
from skillsync.install.installer import skip_other_obstacles
from skillsync.install.ownership import plan_changes
from skillsync.reporter import Reporter
from skillsync.resolve.declare import declare, set_targets, without_taken_names
from skillsync.resolve.draft import Scope
from skillsync.resolve.folders import listed_name
from skillsync.resolve.following.adding import Followed, find_narrower, find_unmet, name_collections
from skillsync.resolve.naming import resolve_and_name
from skillsync.resolve.relock import relock
from skillsync.resolve.wants import Resolved
from skillsync.review.build import review_lock
from skillsync.review.compare import changed_names
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.sources.client import Place
from skillsync.sources.registry.tables import Registries
from skillsync.sources.source import Source, Want
from skillsync.store.store import find_licences
from skillsync.workspace.project import Project, load_or_start
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Added:
    new: int  # of the requested skills, those that were not in the lock
    changed: int  # and those that were, with another pin or other targets
    collections: list[str]  # those that are new or changed
    review: Review
    targets: list[str]  # that they are in
    start: Start | None  # of a new manifest
    licences: Mapping[str, str]  # of the added skills, where they could be looked up


@dataclass(frozen=True)
class _Additions:
    skills: Mapping[str, Resolved]
    collections: Mapping[str, Collection]
    followed: Sequence[Followed] = ()  # the arguments that gave the collections
    typed: Sequence[Source] = ()  # as the arguments name them

    @property
    def sources(self) -> list[Source]:
        singles = [skill.entry.source for skill in self.skills.values()]
        return [*singles, *(collection.source for collection in self.collections.values())]


def add(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    request: Request,
    failures: Failures,
    *,
    targets: Sequence[str] = (),
    force: bool = False,
    dry_run: bool = False,
    diffs: bool = False,
) -> Added:
    """`targets` are a new manifest's, or else those of the added skills."""
    _check(request)
    with (
        open_session(workspace, settings, reporter, writes=True, recovers=not dry_run) as session,
        _with_age_hint(session),
    ):
        store = session.store
        before = load_or_start(workspace, targets)
        registries = before.registries(request.flags, settings)
        new = _find_additions(request, before, registries, session, failures)
        is_new = before.saved_manifest is None
        if is_new and not targets:
            usual = starting_targets(workspace, reporter, new.sources)
            before = before.with_manifest(
                new_manifest(targets=usual, is_global=workspace.is_global)
            )

        project = _declare(before, registries, new, targets)
        scope = Scope(ready=new.skills, added_collections=frozenset(new.collections))
        lock = relock(project, store, settings, reporter, scope, failures).lock
        if not failures.saved:
            failures.add(find_unmet(new.followed, new.collections, lock.skills))
        asked = _asked_for(new, before.lock_file, lock)
        steps = skip_other_obstacles(
            plan_changes(project, lock.skills, settings, reporter), asked, reporter
        )
        plan = prepare(session, project, lock, steps, "add", failures, force=force)

        if failures.saved:
            new = _only_locked(new, before.lock_file, plan.lock)
            if not (new.skills or new.collections):
                failures.raise_saved()
            registries = before.registries(request.flags, settings)
            project = _declare(before, registries, new, targets)
        review = review_lock(project, plan.lock, store, diffs=diffs)
        added = {x.name: x.new for x in review.skills if x.new and x.name in asked}
        found = find_licences(store, added, project.targets)
        licences = {name: licence for name, licence in found if isinstance(licence, str)}
        sync(session, project, plan, dry_run=dry_run)

    labels = dict.fromkeys(x.label for entry in added.values() for x in project.targets_of(entry))
    if store.policies.has_passed_over:
        reporter.note("what is younger than min-age was passed over; see `skillsync outdated`")
    if not (is_new or targets):
        mention_unreached_agents(project, labels, reporter)
    was, now = before.manifest.collections, project.manifest.collections
    followed = [name for name in new.collections if was.get(name) != now[name]]
    changed = len(added.keys() & before.lock.keys())
    start = start_of(project) if is_new else None
    return Added(len(added) - changed, changed, followed, review, list(labels), start, licences)


@contextmanager
def _with_age_hint(session: Session) -> Iterator[None]:
    """What is missing from the version that was read may be in a younger one."""
    try:
        yield
    except NotFoundError as error:
        if session.store.policies.has_passed_over:
            error.hint = "what is younger than `min-age` was passed over; --ignore-age takes it"
        raise


def _declare(
    project: Project, registries: Registries, new: _Additions, targets: Sequence[str]
) -> Project:
    project = declare(project, registries, new.skills, new.collections)
    project = project._replace(
        typed=(*_typed_sources(project, new), *typed_targets(project, targets))
    )
    if not targets:
        return project
    labels = list(map(target_label, targets))
    return set_targets(project, new.skills.keys(), new.collections.keys(), labels)


def _typed_sources(project: Project, new: _Additions) -> Iterator[Path]:
    """To search a folder above the project is not to trust all that is in it."""
    for typed in new.typed:
        place = typed.location(project.root)
        if place and not project.root.is_relative_to(os.path.normpath(place)):
            yield place
        elif place:
            chosen = [source for source in new.sources if typed.path_to(source) is not None]
            yield from filter(None, (source.location(project.root) for source in chosen))


def _check(request: Request) -> None:
    if request.choice.words and request.choice.takes_all:
        raise UsageError("--skill and --all exclude one another")
    if request.follows and request.name is not None and len(request.sources) > 1:
        raise UsageError("--name applies to one collection, and several were given")
    if request.plugin == "":
        raise UsageError("--plugin needs a name")
    if request.plugin and request.from_lock:
        raise UsageError("--plugin and --from-lock exclude one another")


def _find_additions(
    request: Request, project: Project, registries: Registries, session: Session, failures: Failures
) -> _Additions:
    store, reporter = session.store, session.reporter
    places = find_places(request, project, registries, session)
    typed = [place.want.source for place in places.values() if not place.declared_as]
    if request.follows:
        followed = list(map(request.follow, places.values()))
        collections = name_collections(project.manifest, followed, request.name)
        for remark in find_narrower(followed, collections):
            reporter.note(remark)
        return _Additions({}, collections, followed, typed)

    declared = {} if request.name else _declared_wants(project)
    keys = {place.want: place.declared_as for place in places.values() if place.declared_as}
    groups = [[want] for want in keys]
    others = {text: place for text, place in places.items() if not place.declared_as}
    for place, members in choose_skills(others, request.choice, store.sources, reporter, failures):
        groups.append([_as_declared(x.want, place, declared, reporter) for x in members])
        for member in members:
            store.policies.introduce(request.name or listed_name(member), member.want.source)
    skills = resolve_and_name(store, groups, request.name, failures, keys)
    return _Additions(without_taken_names(project, skills, failures), {}, typed=typed)


def _asked_for(additions: _Additions, old: LockFile, new: LockFile) -> set[str]:
    """The skills, and the members that join, change or leave."""
    entries = (*old.skills.items(), *new.skills.items())
    members = {name for name, entry in entries if entry.collection in additions.collections}
    return {*additions.skills, *members.intersection(changed_names(old.skills, new.skills))}


def _only_locked(additions: _Additions, old: LockFile, new: LockFile) -> _Additions:
    """A collection counts even if only some of its members were locked."""
    singles = {name: entry for name, entry in new.skills.items() if not entry.collection}
    skills = {
        name: skill
        for name, skill in additions.skills.items()
        if name in singles and singles[name].matches(skill.entry.want)
    }
    collections = {
        name: collection
        for name, collection in additions.collections.items()
        if (name in new.collections and collection.matches(new.collections[name]))
        or members_of(name, new.skills) != members_of(name, old.skills)
    }
    return _Additions(skills, collections, typed=additions.typed)


def _as_declared(
    want: Want, place: Place, declared: Mapping[str, Want], reporter: Reporter
) -> Want:
    """A declared skill keeps the spelling of its source, and its revision unless one is given."""
    known = declared.get(want.source.identity, want)
    if want.source.has_history and known.source.origin != want.source.origin:
        reporter.note(f"{known.source} keeps that spelling; edit {MANIFEST_FILE} to change it")
    return Want(known.source, want.requested if place.names_revision else known.requested)


def _declared_wants(project: Project) -> dict[str, Want]:
    """By the identity of the source as the manifest has it, and as the lock has completed it."""
    declared = project.manifest.skills
    wants = {want.source.identity: want for want in declared.values()}
    for name, entry in project.lock.items():
        if entry.collection or (name in declared and entry.matches(declared[name])):
            wants[entry.source.identity] = entry.want
    return wants
