"""`info` and `add --list`: show skills without writing anything to the project."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from skillsync.commands.arguments import AddOptions, choose_skills, find_places, list_members
from skillsync.commands.session import Session, open_to_look
from skillsync.content.licences import LicenceFiles
from skillsync.content.tree import Tree
from skillsync.errors import (
    ContentError,
    DeniedError,
    Failures,
    NotFoundError,
    SkillsyncError,
    SourceError,
    UsageError,
    plural,
    suggestion,
)
from skillsync.formats.collection import listed_name
from skillsync.formats.entry import LockEntry
from skillsync.library.left_out import is_disabled
from skillsync.policy import Policy
from skillsync.reporter import Reporter
from skillsync.resolve.model import Failed, Requirement, Resolved
from skillsync.resolve.versions import read_skills, require_skills
from skillsync.review.compare import compare
from skillsync.review.model import Finding
from skillsync.settings import Settings
from skillsync.sources.client import Member
from skillsync.sources.registry.replies import Scan, SkillInfo, SkillRevision
from skillsync.sources.registry.spec import only_registry_sources
from skillsync.sources.source import Request
from skillsync.store.store import find_licence_files
from skillsync.workspace.history import find_earlier_pins
from skillsync.workspace.project import Project, blank_project, load_if_any
from skillsync.workspace.workspace import Workspace

# Findings about installing a skill, which say nothing of the skill itself.
_INSTALL_FINDINGS = ("new-skill", "changed-targets")


@dataclass(frozen=True)
class SkillContent:
    """A skill's files, and what a review finds in them."""

    entry: LockEntry
    tree: Tree
    findings: Sequence[Finding]
    is_locked: bool
    licence_info: LicenceFiles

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
class PastPin:
    entry: LockEntry
    commit: str  # of this project, for `rollback --to`; empty if the pin was never committed
    denial: DeniedError | None


@dataclass(frozen=True)
class Status:
    """What the project says of a locked skill, which takes no source."""

    entry: LockEntry
    is_held: bool
    is_disabled: bool
    earlier_pins: list[PastPin] | None  # the latest first; None if they could not be read


@dataclass(frozen=True)
class Details:
    name: str
    content: SkillContent | None  # None if only the record or the status could be read
    record: Record | None
    status: Status | None = None
    denial: DeniedError | None = None
    error: SkillsyncError | None = None  # fails the command, once the rest has been shown


def list_offered(
    workspace: Workspace, settings: Settings, reporter: Reporter, options: AddOptions
) -> list[Member]:
    """List the skills that the request's sources offer. A registry's pattern needs no --follow."""
    with open_to_look(workspace, settings, reporter) as session:
        project = load_if_any(workspace, reporter) or blank_project(workspace)
        follows = options.follows or any("*" in text for text in options.sources)
        places = find_places(session, project, replace(options, follows=follows))
        if options.follows or any(place.pattern for place in places.values()):
            followed = {}
            for place in places.values():
                for collection, _, _ in options.follow_each(place):
                    label = f"{collection.plugin} of {place.label}"
                    followed[label if len(options.plugins) > 1 else place.label] = collection
            return list_members(session, followed)
        choice = replace(options.choice, takes_all=not options.choice.words)
        chosen = choose_skills(places, choice, session.store.sources, reporter, Failures())
        members = []
        for _, members_of_place in chosen:
            members += members_of_place
        return _with_descriptions(session, members)


def info(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    options: AddOptions,
    *,
    needs_content: bool = False,
) -> Details | list[Member]:
    """Return one skill's details, or the list of skills if the source has several."""
    with open_to_look(workspace, settings, reporter) as session:
        project = load_if_any(workspace, reporter) or blank_project(workspace)
        places = find_places(session, project, options)
        [place] = places.values()
        if place.declared_as:
            name, request = place.declared_as, place.request
        else:
            choice = replace(options.choice, ask=lambda members: members)
            sources = session.store.sources
            [(_, members)] = choose_skills(places, choice, sources, reporter, Failures())
            if len(members) > 1 and needs_content:
                message = f"{place.label} has {plural(len(members), 'skill')}"
                raise UsageError(message, hint="choose one with --skill NAME-OR-PATH")
            if len(members) > 1:
                return _with_descriptions(session, members)
            name, request = listed_name(members[0]), members[0].request

        entry = None if place.names_revision else project.lock.get(place.declared_as)
        locked = entry if entry and entry.matches(request) else None
        if needs_content:
            return Details(name, _read_content(session, project, name, request, locked), None)

        policy = session.policy.following(project.lock_file.collections)
        status = _read_status(session, project, policy, name) if entry else None
        record, content, failure = None, None, None
        try:
            record = _read_record(session, request, locked)
        except SourceError as error:
            if status is None:
                raise
            reporter.warn(f"the registry's record is not shown: {error.message}")
        try:
            content = _read_content(session, project, name, request, locked)
            name = place.declared_as or content.tree.front.name or name
        except SkillsyncError as error:
            if not (record or status):
                raise
            if record or isinstance(error, SourceError):
                reporter.warn(f"its content is not shown: {error.message}")
            else:
                failure = error
        denial = policy.check_denied(content.entry if content else entry or request.source)
        return Details(name, content, record, status, denial, failure)


def _read_status(session: Session, project: Project, policy: Policy, name: str) -> Status:
    try:
        pins = find_earlier_pins(project, name, session.settings, session.reporter)
        earlier = [PastPin(pin.entry, pin.commit, policy.check_denied(pin.entry)) for pin in pins]
    except SourceError as error:
        session.reporter.warn(f"its earlier pins are not shown: {error.message}")
        earlier = None
    is_held = project.manifest.overrides_of(name).hold
    return Status(project.lock[name], is_held, is_disabled(project, name), earlier)


def _with_descriptions(session: Session, members: list[Member]) -> list[Member]:
    """Fill in missing descriptions by fetching those skills.

    A member has none if it is broken, or was not found by a search.
    """
    unread = {}
    for member in members:
        if not member.description:
            source = member.request.source
            unread[source] = Requirement(listed_name(member), member.request, label=str(source))
    results = read_skills(list(unread.values()), session.policy, session.store)
    by_source = dict(zip(unread, results, strict=True))

    described = []
    for member in members:
        result = by_source.get(member.request.source)
        if isinstance(result, Resolved) and result.download:
            own_name = result.download.own_name
            member = member._replace(name=own_name, description=result.entry.content.description)
        elif isinstance(result, Failed):
            if not isinstance(result.error, ContentError):
                raise result.error
            member = member._replace(name="", description=f"(broken: {result.error.message})")
        described.append(member)
    return described


def _read_record(session: Session, request: Request, locked: LockEntry | None) -> Record | None:
    """Ask the registry about the skill. Return None for any other kind of source."""
    for source in only_registry_sources({"": request.source}).values():
        from skillsync.sources.registry.client import RegistryClient

        with closing(RegistryClient.from_settings(session.settings, session.reporter)) as client:
            api = client.api(source.registry)
            skill, revisions = api.get(source.id), api.revisions(source.id)
            revision = locked.revision if locked else request.requested
            try:
                return Record(skill, revisions, api.scan(source.id, revision))
            except SourceError as error:
                session.reporter.warn(f"the registry's scan is not shown: {error.message}")
                return Record(skill, revisions, None)
    return None


def _read_content(
    session: Session, project: Project, name: str, request: Request, locked: LockEntry | None
) -> SkillContent:
    store = session.store
    entry = locked
    if entry is None or entry.is_editable:
        entry = require_skills({name: request}, session.policy, store)[name].entry
    [(_, tree)] = store.require({name: entry}, project.targets)
    [change] = compare({}, {name: entry}, store, project.targets, diffs=False)
    findings = [finding for finding in change.findings if finding.kind not in _INSTALL_FINDINGS]
    [(_, licence_info)] = find_licence_files(store, {name: entry}, project.targets)
    if isinstance(licence_info, SkillsyncError):
        session.reporter.note(
            f"could not look for a licence above the skill: {licence_info.message}"
        )
        licence_info = LicenceFiles.of(tree)
    return SkillContent(entry, tree, findings, locked is not None, licence_info)
