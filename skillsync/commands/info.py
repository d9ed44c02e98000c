"""`info` and `add --list`: show skills without writing anything to the project."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace

from skillsync.commands.request import Request, choose_skills, find_places
from skillsync.commands.session import Session, open_session
from skillsync.content.licences import Terms
from skillsync.content.tree import Tree
from skillsync.errors import (
    ContentError,
    Failures,
    NotFoundError,
    SkillsyncError,
    SourceError,
    UsageError,
    count,
    suggestion,
)
from skillsync.formats.entry import Entry
from skillsync.reporter import Reporter
from skillsync.resolve.folders import listed_name
from skillsync.resolve.following.roster import Question, read_rosters
from skillsync.resolve.following.tasks import offers
from skillsync.resolve.wants import Resolved, resolve_wants, try_wants
from skillsync.review.compare import compare
from skillsync.review.model import Finding
from skillsync.settings import Settings
from skillsync.sources.client import Member, Place, require_all
from skillsync.sources.registry.replies import SkillInfo, SkillRevision
from skillsync.sources.registry.scans import Scan
from skillsync.sources.registry.spec import only_registry_sources
from skillsync.sources.source import Want
from skillsync.store.store import find_terms
from skillsync.workspace.project import Project, blank_project, load_if_any
from skillsync.workspace.workspace import Workspace

# Findings about installing a skill, which say nothing of the skill itself.
_INSTALL_FINDINGS = ("new-skill", "changed-targets")


@dataclass(frozen=True)
class Content:
    """A skill's files, and what a review finds in them."""

    entry: Entry
    tree: Tree
    findings: Sequence[Finding]
    is_locked: bool
    licence_info: Terms

    @property
    def licence(self) -> str:
        return self.entry.licence or self.licence_info.licence

    def read(self, path: str) -> bytes:
        files = self.tree.files
        data = files.get(path.replace("\\", "/").removeprefix("./"))
        if data is None:
            hint = suggestion(path, files) or "without --file, `info` lists them"
            raise NotFoundError(f"the skill has no file `{path}`", hint=hint)
        return data


@dataclass(frozen=True)
class Record:
    """A registry's metadata for a skill."""

    skill: SkillInfo
    revisions: list[SkillRevision]
    scan: Scan | None


@dataclass(frozen=True)
class Details:
    name: str
    content: Content | None  # None if only the registry's record could be read
    record: Record | None


def list_offered(
    workspace: Workspace, settings: Settings, reporter: Reporter, request: Request
) -> list[Member]:
    """List the skills that the request's sources offer. A pattern implies --follow here."""
    if any("*" in text for text in request.sources):
        request = replace(request, follows=True)
    with _open_session(workspace, settings, reporter) as session:
        _, places = _find_places(session, workspace, request)
        if request.follows:
            return _collection_members(session, places.values(), request)
        choice = replace(request.choice, takes_all=not request.choice.words)
        chosen = choose_skills(places, choice, session.store.sources, reporter, Failures())
        members = []
        for _, members_of_place in chosen:
            members += members_of_place
        return _with_descriptions(session, members)


def info(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    request: Request,
    *,
    needs_content: bool = False,
) -> Details | list[Member]:
    """Return one skill's details, or the list of skills if the source has several."""
    with _open_session(workspace, settings, reporter) as session:
        project, places = _find_places(session, workspace, request)
        [place] = places.values()
        if place.declared_as:
            name, want = place.declared_as, place.want
        else:
            choice = replace(request.choice, ask=lambda members: members)
            sources = session.store.sources
            [(_, members)] = choose_skills(places, choice, sources, reporter, Failures())
            if len(members) > 1 and needs_content:
                message = f"{place.label} has {count(len(members), 'skill')}"
                raise UsageError(message, hint="choose one with --skill NAME-OR-PATH")
            if len(members) > 1:
                return _with_descriptions(session, members)
            name, want = listed_name(members[0]), members[0].want

        locked = None if place.names_revision else project.lock.get(place.declared_as)
        if locked and not locked.matches(want):
            locked = None
        record = None if needs_content else _read_record(session, want, locked)
        try:
            content = _read_content(session, project, name, want, locked)
        except SkillsyncError as error:
            if record is None:
                raise
            reporter.warn(f"its content is not shown: {error.message}")
            return Details(name, None, record)
        return Details(place.declared_as or content.tree.front.name or name, content, record)


def _open_session(
    workspace: Workspace, settings: Settings, reporter: Reporter
) -> AbstractContextManager[Session]:
    """Open a read-only session. `min-age` limits what is installed, not what is shown."""
    return open_session(workspace, settings._replace(ignores_age=True), reporter, writes=False)


def _find_places(
    session: Session, workspace: Workspace, request: Request
) -> tuple[Project, dict[str, Place]]:
    settings, reporter = session.settings, session.reporter
    project = load_if_any(workspace, reporter) or blank_project(workspace)
    registries = project.registries(request.flags, settings)
    return project, find_places(request, project, registries, session)


def _collection_members(
    session: Session, places: Iterable[Place], request: Request
) -> list[Member]:
    """List the skills that a collection for each place would have."""
    questions = {place.label: Question("", request.follow(place).collection) for place in places}
    members = []
    for _, roster in require_all(
        iter(read_rosters(session.store, questions, cached=False).items())
    ):
        for remark in roster.remarks:
            session.reporter.note(remark)
        for member in roster.members:
            if not offers(roster.collection, member.want.source):
                continue
            if roster.collection.admits(listed_name(member), member.want.source):
                members.append(member)
    return members


def _with_descriptions(session: Session, members: list[Member]) -> list[Member]:
    """Fill in missing descriptions by fetching those skills.

    A member has none if it is broken, or was not found by a search.
    """
    unread = {f"{member.want.source}": member.want for member in members if not member.description}
    results = try_wants(session.store, unread)
    described = []
    for member in members:
        result = results.get(f"{member.want.source}")
        if isinstance(result, Resolved):
            member = replace(member, name=result.own_name, description=result.entry.description)
        elif isinstance(result, ContentError):
            member = replace(member, name="", description=f"(broken: {result.message})")
        elif result:
            raise result.about(listed_name(member))
        described.append(member)
    return described


def _read_record(session: Session, want: Want, locked: Entry | None) -> Record | None:
    """Ask the registry about the skill. Return None for any other kind of source."""
    for source in only_registry_sources({"": want.source}).values():
        from skillsync.sources.registry.client import RegistryClient

        with closing(RegistryClient.from_settings(session.settings, session.reporter)) as client:
            api = client.api(source.registry)
            skill, revisions = api.get(source.id), api.revisions(source.id)
            revision = locked.revision if locked else want.requested
            try:
                return Record(skill, revisions, api.scan(source.id, revision))
            except SourceError as error:
                session.reporter.warn(f"the registry's scan is not shown: {error.message}")
                return Record(skill, revisions, None)
    return None


def _read_content(
    session: Session, project: Project, name: str, want: Want, locked: Entry | None
) -> Content:
    store = session.store
    entry = locked or resolve_wants(store, {name: want})[name].entry
    [(_, tree)] = store.require({name: entry}, project.targets)
    [change] = compare({}, {name: entry}, store, project.targets, diffs=False)
    findings = [finding for finding in change.findings if finding.kind not in _INSTALL_FINDINGS]
    [(_, licence_info)] = find_terms(store, {name: entry}, project.targets)
    if isinstance(licence_info, SkillsyncError):
        session.reporter.note(
            f"could not look for a licence above the skill: {licence_info.message}"
        )
        licence_info = Terms.of(tree)
    return Content(entry, tree, findings, locked is not None, licence_info)
