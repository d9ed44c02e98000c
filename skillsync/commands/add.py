"""`add`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillsync.commands.session import open_session
from skillsync.commands.sync import prepare, sync
from skillsync.errors import Failures, SkillsyncError, UsageError
from skillsync.formats.collection import Collection
from skillsync.formats.entry import members_of
from skillsync.formats.lockfile import LockFile
from skillsync.install.obstacles import skip_other_obstacles
from skillsync.install.survey import plan_changes
from skillsync.reporter import Reporter
from skillsync.resolve.choice import Choice, choose, look
from skillsync.resolve.declare import declare, without_taken_names
from skillsync.resolve.draft import Scope
from skillsync.resolve.following.adding import Followed, find_unmet, follow, name_collections
from skillsync.resolve.naming import resolve_and_name
from skillsync.resolve.relock import relock
from skillsync.resolve.wants import Resolved
from skillsync.review.build import review_lock
from skillsync.review.model import Review
from skillsync.settings import Settings
from skillsync.sources.arguments import Argument, Place
from skillsync.sources.kinds import parse_argument
from skillsync.sources.pool import Sources
from skillsync.sources.registry.tables import Registries, RegistryFlags
from skillsync.sources.source import Source, Want
from skillsync.store.store import Store
from skillsync.workspace.project import Project, load_or_start
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Request:
    """What to add."""

    sources: Sequence[str]
    cwd: Path  # what relative paths among them start from
    choice: Choice
    flags: RegistryFlags
    revision: str | None = None
    name: str | None = None
    range: str | None = None
    follows: bool = False
    plugin: str | None = None


@dataclass(frozen=True)
class Added:
    count: int  # of the requested skills, those that were not there already
    collections: list[str]  # those that are new or changed
    review: Review


@dataclass(frozen=True)
class _Additions:
    skills: Mapping[str, Resolved]
    collections: Mapping[str, Collection]
    followed: Sequence[Followed] = ()  # the arguments that gave the collections


def add(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    request: Request,
    failures: Failures,
    *,
    force: bool = False,
    dry_run: bool = False,
    diffs: bool = False,
) -> Added:
    _check(request)
    with open_session(workspace, settings, reporter, writes=True) as session:
        store = session.store
        before = load_or_start(workspace)
        registries = before.registries(request.flags, settings)
        new = _find_additions(request, before, registries, store, failures)

        project = declare(before, registries, new.skills, new.collections)
        scope = Scope(ready=new.skills, added_collections=frozenset(new.collections))
        lock = relock(project, store, settings, reporter, scope, failures).lock
        if not failures.saved:
            failures.add(find_unmet(new.followed, new.collections, lock.skills))
        asked = _asked_for(new, before.lock_file, lock)
        steps = skip_other_obstacles(plan_changes(project, lock.skills), asked, reporter)
        plan = prepare(session, project, lock, steps, "add", failures, force=force)

        if failures.saved:
            new = _only_locked(new, before.lock_file, plan.lock)
            if not (new.skills or new.collections):
                failures.raise_saved()
            registries = before.registries(request.flags, settings)
            project = declare(before, registries, new.skills, new.collections)
        review = review_lock(project, plan.lock, store, diffs=diffs)
        sync(session, project, plan, dry_run=dry_run)

    added = sum(change.new is not None and change.name in asked for change in review.skills)
    was, now = before.manifest.collections, project.manifest.collections
    return Added(added, [name for name in new.collections if was.get(name) != now[name]], review)


def _check(request: Request) -> None:
    if request.choice.words and request.choice.takes_all:
        raise UsageError("--skill and --all exclude one another")
    if request.follows and request.name is not None and len(request.sources) > 1:
        raise UsageError("--name applies to one collection, and several were given")
    if request.plugin == "":
        raise UsageError("--plugin needs a name")


def _find_additions(
    request: Request, project: Project, registries: Registries, store: Store, failures: Failures
) -> _Additions:
    places = {x: _parse(x, request, project, registries, store.sources) for x in request.sources}
    if request.follows:
        followed = [follow(x, request.choice, request.plugin or "") for x in places.values()]
        return _Additions({}, name_collections(project.manifest, followed, request.name), followed)
    groups = _find_skills(request, project, places, store.sources, failures)
    skills = resolve_and_name(store, groups, request.name, failures)
    return _Additions(without_taken_names(project, skills, failures), {})


def _asked_for(additions: _Additions, old: LockFile, new: LockFile) -> set[str]:
    """The skills, and the members that join, change or leave."""
    entries = (*old.skills.items(), *new.skills.items())
    members = {name for name, entry in entries if entry.collection in additions.collections}
    return {*additions.skills, *(x for x in members if old.skills.get(x) != new.skills.get(x))}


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
    return _Additions(skills, collections)


def _find_skills(
    request: Request,
    project: Project,
    places: Mapping[str, Place],
    sources: Sources,
    failures: Failures,
) -> list[list[Want]]:
    """The skills of each argument. One that is declared keeps its revision, unless one is given."""
    choice = request.choice
    wants = {text: place.want for text, place in places.items()}
    offers = dict(sources.visit(wants, lambda client, text: look(client, places[text], choice)))
    declared = {} if request.name else _declared_requests(project)

    groups = []
    for text, place in places.items():
        offer = offers[text]
        if isinstance(offer, SkillsyncError):
            failures.add_named([(text, offer)])
            continue
        members = choose(place, offer, choice, failures)
        group = [member.want for member in members]
        if not place.names_revision:
            group = [Want(x.source, declared.get(x.source, x.requested)) for x in group]
        groups.append(group)
    return groups


def _parse(
    text: str, request: Request, project: Project, registries: Registries, sources: Sources
) -> Place:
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
    )
    return parse_argument(argument)


def _declared_requests(project: Project) -> dict[Source, str]:
    """By the source as the manifest has it, and as the lock has completed it."""
    declared = project.manifest.skills
    requests = {want.source: want.requested for want in declared.values()}
    for name, entry in project.lock.items():
        if entry.collection or (name in declared and entry.matches(declared[name])):
            requests[entry.source] = entry.requested
    return requests
