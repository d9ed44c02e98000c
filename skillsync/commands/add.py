"""`add`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillsync.commands.session import open_session
from skillsync.commands.sync import sync
from skillsync.errors import SkillsyncError, UsageError
from skillsync.install.obstacles import skip_other_obstacles
from skillsync.install.survey import plan_changes
from skillsync.reporter import Reporter
from skillsync.resolve.choice import Choice, choose, look
from skillsync.resolve.declare import declare
from skillsync.resolve.naming import resolve_and_name
from skillsync.resolve.relock import relock
from skillsync.review.compare import compare
from skillsync.review.model import SkillChange
from skillsync.settings import Settings
from skillsync.sources.arguments import Argument, Place
from skillsync.sources.kinds import parse_argument
from skillsync.sources.pool import Sources
from skillsync.sources.registry.tables import Registries, RegistryFlags
from skillsync.sources.source import Source, Want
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


@dataclass(frozen=True)
class Added:
    count: int  # of the requested skills, those that were not there already
    changes: list[SkillChange]


def add(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    request: Request,
    *,
    force: bool = False,
    dry_run: bool = False,
) -> Added:
    if request.choice.words and request.choice.takes_all:
        raise UsageError("--skill and --all exclude one another")
    with open_session(workspace, settings, reporter, writes=True) as session:
        store = session.store
        project = load_or_start(workspace)
        registries = project.registries(request.flags, settings)
        groups = _find_skills(request, project, registries, store.sources)
        skills = resolve_and_name(store, groups, request.name)

        project = declare(project, skills, registries)
        lock = relock(project, store, settings, reporter, ready=skills)
        changes = list(compare(project.lock, lock, store, project.targets, diffs=False))
        steps = skip_other_obstacles(plan_changes(project, lock), skills, reporter)
        sync(session, project, lock, steps, "add", force=force, dry_run=dry_run)
    return Added(sum(project.lock.get(name) != lock[name] for name in skills), changes)


def _find_skills(
    request: Request, project: Project, registries: Registries, sources: Sources
) -> list[list[Want]]:
    """The skills of each argument. One that is declared keeps its revision, unless one is given."""
    choice = request.choice
    places = {text: _parse(text, request, project, registries, sources) for text in request.sources}
    wants = {text: place.want for text, place in places.items()}
    offers = dict(sources.visit(wants, lambda client, text: look(client, places[text], choice)))
    declared = {} if request.name else _declared_requests(project)

    groups = []
    for text, place in places.items():
        offer = offers[text]
        if isinstance(offer, SkillsyncError):
            raise offer
        group = [member.want for member in choose(place, offer, choice)]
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
        if name in declared and entry.matches(declared[name]):
            requests[entry.source] = entry.requested
    return requests
