"""The `Client` for Google's registries, and what is particular to each of the two services."""

import re
import threading
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, Self, TypeVar
from urllib.parse import quote

from skillsync.content.tree import digest
from skillsync.errors import (
    ContentError,
    NotFoundError,
    PolicyError,
    SkillsyncError,
    SourceError,
    UnavailableError,
    attempt,
)
from skillsync.escape import command_line
from skillsync.limits import MAX_REGISTRY_ZIP, check_archive_size
from skillsync.net.http import HttpStatusError
from skillsync.parallel import as_ready
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Fetched, Member, OldPin, Results
from skillsync.sources.registry.api import RegistryApi
from skillsync.sources.registry.replies import (
    Json,
    Scan,
    SkillInfo,
    decode_base64,
    is_active,
    last_segment,
    nested,
    objects,
    parse_digest,
    parse_time,
    read_scan,
    require_active,
    skill_info,
    state_of,
    text,
    timestamp,
)
from skillsync.sources.registry.spec import LATEST, RegistrySource, WholeRegistry
from skillsync.sources.registry.tables import VERTEX, VERTEX_REGIONS, Registry
from skillsync.sources.registry.transport import Query, Transport, choose_endpoint
from skillsync.sources.source import PathContents, Pin, Request, Version

_FINDING = re.compile(r"projects/\w[^/]*/locations/\w[^/]*/findings/\w[^/]*")
# The statuses with which the service, or a read-only proxy, may refuse a POST.
_POST_REFUSED = (400, 403, 404, 405, 501)

T = TypeVar("T")
R = TypeVar("R", Request, Pin)


class RegistryClient:
    """Runs requests to any registry in parallel, over one set of connections."""

    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._apis: dict[Registry, RegistryApi] = {}
        self._outages: dict[Registry, UnavailableError] = {}
        self._lock = threading.Lock()

    @classmethod
    def from_settings(cls, settings: Settings, reporter: Reporter) -> Self:
        endpoint = choose_endpoint(settings.endpoint, settings.emulator_host)
        return cls(Transport(endpoint, reporter, settings.timeout))

    def api(self, registry: Registry) -> RegistryApi:
        """Return a registry's API, for what `Client` lacks, such as search. Thread-safe."""
        with self._lock:
            if registry not in self._apis:
                service = VertexApi if registry.service == VERTEX else AgentRegistryApi
                self._apis[registry] = service(registry, self._transport)
            return self._apis[registry]

    def versions(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        skills = {}
        for name, request in requests.items():
            if isinstance(request.source, WholeRegistry):
                yield name, [Version()]
            else:
                skills[name] = request
        yield from self._call_in_parallel(
            skills, lambda api, skill, request: api.versions(skill, request.requested)
        )

    def version_history(self, requests: Mapping[str, Request]) -> Results[list[Version]]:
        return self.versions(requests)

    def members(self, base: Request) -> list[Member]:
        source = base.source
        if not isinstance(source, WholeRegistry):
            return [Member(base, ".", source.label)]
        skills = {skill.name: skill for skill in self.api(source.registry).skills()}
        members = []
        for id, skill in sorted(skills.items()):
            request = Request(source.below(id), LATEST)
            members.append(
                Member(request, id, title=skill.display_name, description=skill.description)
            )
        return members

    def members_at(self, base: Request, paths: Collection[str]) -> dict[str, Member]:
        return {".": Member(base, ".")} if "." in paths else {}

    def browse(self, base: Request, paths: Collection[str]) -> PathContents:
        return iter(())  # a registry serves only whole skills

    def reuse(self, old_pins: Sequence[OldPin]) -> None:
        pass  # a revision comes as one archive

    def later_release(self, name: str, pin: Pin) -> str:
        return ""

    def commit_subjects(self, pins: Mapping[str, tuple[Pin, Pin]]) -> Results[list[str]]:
        return ((name, []) for name in pins)

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        return self._call_in_parallel(pins, RegistryApi.fetch)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        return iter(())  # a revision can be fetched only through its own skill

    def close(self) -> None:
        self._transport.close()

    def _call_in_parallel(
        self, requests: Mapping[str, R], call: Callable[[RegistryApi, str, R], T]
    ) -> Results[T]:
        """Make one call for each skill. An unreachable registry is not contacted again."""

        def call_for(name: str) -> Results[T]:
            source = requests[name].source
            assert isinstance(source, RegistrySource)
            if source.registry in self._outages:
                yield name, self._outages[source.registry]
                return
            result = attempt(partial(call, self.api(source.registry), source.id, requests[name]))
            if isinstance(result, UnavailableError):
                self._outages[source.registry] = result
            yield name, result

        return as_ready(partial(call_for, name) for name in requests)


class VertexApi(RegistryApi):
    """The Vertex AI Skill Registry (v1beta1).

    A Skill does not say which revision it is, and there is no `latest` alias. So "latest" is the
    newest ACTIVE entry of the revision list, and its id, bytes and digest come from one reply.
    """

    api = "aiplatform.googleapis.com"
    role = "roles/aiplatform.viewer"

    def __init__(self, registry: Registry, transport: Transport) -> None:
        super().__init__(registry, transport)
        if registry.location not in VERTEX_REGIONS:
            transport.reporter.warn(
                f"the Skill Registry is not known to be served in {registry.location}, "
                f"only in {', '.join(VERTEX_REGIONS)}"
            )

    def _base_url(self) -> str:
        location = self.registry.location
        host = f"{location}-{self.api}"
        if location in ("us", "eu"):
            host = f"aiplatform.{location}.rep.googleapis.com"
        return f"{self._transport.origin_of(host)}/v1beta1"

    def _not_found_hint(self) -> str:
        return (
            "check the id, project and location: a skill lives in one region "
            f"({', '.join(VERTEX_REGIONS)})"
        )

    def _search(self, query: str, top_k: int) -> list[SkillInfo]:
        with self._explain_errors("the registry"):
            url = f"{self._url()}:retrieve"
            reply = self._transport.get_json(url, {"query": query, "topK": top_k})
        return [skill_info(hit, "skillName") for hit in objects(reply, "retrievedSkills")]

    def _latest_versions(self, skill: str) -> list[Version]:
        # If a list entry has no state, only fetching it shows whether it is active.
        versions = [
            Version(revision.id, timestamp(revision.created))
            for revision in self.revisions(skill)
            if is_active(revision.state)
        ]
        if not versions:
            raise NotFoundError(
                f"`{skill}` has no ACTIVE revision",
                hint=f"a new upload takes a while to validate; "
                f"see `{command_line('skillsync info', skill)}`",
            )
        return versions

    def _listed_version(self, skill: str, revision: str) -> Version:
        for listed in self.revisions(skill):  # a revision's own reply would hold the payload
            if listed.id == revision:
                require_active(listed.state, skill, revision)
                return Version(revision, timestamp(listed.created))
        where = self.registry.parent
        raise NotFoundError(f"revision {revision} of `{skill}` was not found in {where}")

    def _fetch_revision(self, skill: str, pin: Pin) -> Fetched:
        revision = pin.version.revision
        reply = self._get(skill, revision)
        require_active(state_of(reply), skill, revision)
        body = nested(reply, "skill")
        claimed = text(body, "sha256")
        if "zippedFilesystem" in body:
            return self._unpack(skill, pin, self._payload(body), claimed, reply)

        # Use the skill's current payload instead, if it can be shown to be this revision's.
        current = self._get(skill)
        archive = self._payload(current)
        expected = parse_digest(claimed) if claimed else pin.version.archive
        if expected:
            is_same_content = digest(archive) == expected
        else:
            is_same_content = pin.requested == LATEST and self._newest_active(skill) == revision
        if not is_same_content:
            raise SourceError(
                f"the registry sent no content for revision {revision}, "
                "and the skill's current content cannot be shown to be the same",
                hint="a committed or cached copy still works; `skillsync update` moves the pin",
            )
        return self._unpack(skill, pin, archive, text(current, "sha256") or claimed, reply)

    def _newest_active(self, skill: str) -> str:
        for revision in self.revisions(skill):
            if is_active(revision.state or state_of(self._get(skill, revision.id))):
                return revision.id
        return ""

    def _payload(self, body: Json) -> bytes:
        try:
            return self._transport.decode(
                lambda: decode_base64(str(body.pop("zippedFilesystem", None) or ""))
            )
        except ValueError:
            raise ContentError("the payload is not base64", code="bad-archive") from None


class _RevisionReply(NamedTuple):
    """The reply for a revision, and the state of its skill."""

    skill_state: str
    reply: Json


class AgentRegistryApi(RegistryApi):
    """Agent Registry (v1).

    "latest" is the skill's default revision. Content is a media download.
    """

    api = "agentregistry.googleapis.com"
    role = "roles/agentregistry.viewer"

    def __init__(self, registry: Registry, transport: Transport) -> None:
        super().__init__(registry, transport)
        # Kept from a listing, for the fetch that follows it.
        self._listed: dict[tuple[str, str], _RevisionReply] = {}
        self._scans: dict[tuple[str, str], Scan | None] = {}  # from the last read of each revision
        self._searches_by_post = True

    def scan(self, skill: str, revision: str) -> Scan | None:
        if revision == LATEST:
            revision = self._default_revision(skill, self._get(skill))
        if (skill, revision) in self._scans:
            return self._scans[skill, revision]
        return read_scan(revision, self._get(skill, revision), self._get_finding)

    def _base_url(self) -> str:
        return f"{self._transport.origin_of(self.api)}/v1"

    def _not_found_hint(self) -> str:
        return (
            "check the id (a project's own ids start with `private-`), "
            "project and location (global, us, eu or a region)"
        )

    def _search(self, query: str, top_k: int) -> list[SkillInfo]:
        for kind in ("SEMANTIC", "KEYWORD"):  # semantic search is empty in some locations
            parameters: Query = {
                "searchString": query,
                "searchType": kind,
                "filter": "state=ACTIVE",
            }
            url = f"{self._url()}:search"
            paged = {**parameters, "pageSize": top_k}
            hits = self._pages(
                url, "skills", "the registry", paged, self._search_page, may_be_partial=True
            )
            found = [skill_info(hit) for hit in islice(hits, top_k)]
            if found:
                return found
        return []

    def _search_page(self, url: str, query: Query) -> Json:
        """Try POST, as Google's SDK does, and then GET, which its discovery document lists."""
        if self._searches_by_post:
            try:
                return self._transport.post_json(url, query)
            except HttpStatusError as reply:
                if reply.status not in _POST_REFUSED:
                    raise
        page = self._transport.get_json(url, query)
        self._searches_by_post = False
        return page

    def _latest_versions(self, skill: str) -> list[Version]:
        reply = self._get(skill)
        state = state_of(reply)
        if not _is_served(state):
            raise NotFoundError(f"`{skill}` is {state}, not ACTIVE", hint="ask its publisher")
        return [self._read_version(skill, self._default_revision(skill, reply), state)]

    def _default_revision(self, skill: str, reply: Json) -> str:
        if not text(reply, "defaultRevision"):
            raise NotFoundError(
                f"`{skill}` has no default revision",
                hint=f"choose one from `{command_line('skillsync info', skill)}`",
            )
        return last_segment(reply, "defaultRevision")

    def _listed_version(self, skill: str, revision: str) -> Version:
        return self._read_version(skill, revision, self._skill_state(skill))

    def _read_version(self, skill: str, revision: str, state: str) -> Version:
        listed = self._read_revision(skill, revision, state)
        self._listed[skill, revision] = listed
        published = timestamp(parse_time(listed.reply, "createTime"))
        claimed = text(listed.reply, "sha256Hash")  # an id can be reused for other content
        return Version(revision, published, parse_digest(claimed) if claimed else "")

    def _fetch_revision(self, skill: str, pin: Pin) -> Fetched:
        revision = pin.version.revision
        listed = self._listed.pop((skill, revision), None)
        state, reply = listed or self._read_revision(skill, revision, self._skill_state(skill))
        if not _is_served(state):
            raise SourceError(
                f"`{skill}` is {state}, so the registry serves none of its revisions",
                hint="ask its publisher why; a committed or cached copy still works",
            )
        size = text(reply, "sizeBytes")
        if size.isdecimal():
            check_archive_size(int(size[:20]), MAX_REGISTRY_ZIP)
        try:
            with self._explain_errors(f"the archive of revision {revision} of `{skill}`"):
                archive = self._transport.get_media(self._url(skill, revision))
        except SourceError as error:
            scan = self._scans[skill, revision]
            is_blocked = not isinstance(error, UnavailableError)
            if scan and scan.rejection_reason and is_blocked and not pin.is_locked:
                raise PolicyError(
                    f"{scan.rejection_reason}, and its download failed: {error.message}",
                    details=scan.most_severe,
                    hint="tell its publisher, or take another revision",
                ) from None
            if scan and scan.total:
                error.add_hint("a scan policy can block the download of a revision with findings")
            raise
        return self._unpack(skill, pin, archive, text(reply, "sha256Hash"), reply)

    def _skill_state(self, skill: str) -> str:
        """Return a skill's state, or "" with a warning if it cannot be read.

        A user may have permission to read a pinned revision but not its skill.
        """
        try:
            return state_of(self._get(skill))
        except (NotFoundError, UnavailableError):
            raise
        except SourceError as error:
            self._warn(skill, f"could not learn whether it is deprecated: {error.message}")
            return ""

    def _read_revision(self, skill: str, revision: str, state: str) -> _RevisionReply:
        """Read a revision, and warn if its skill is not active or its scan is not clean."""
        if state == "DEPRECATED":
            self._warn(skill, "its publisher has deprecated it")
        elif not is_active(state):
            self._warn(skill, f"it is {state}, so only a committed or cached copy can be installed")
        reply = self._get(skill, revision)
        scan = read_scan(revision, reply, self._get_finding)
        self._scans[skill, revision] = scan
        if scan and scan.needs_warning:
            self._warn(skill, "; ".join([f"the registry's {scan.summary}", *scan.most_severe]))
        require_active(state_of(reply), skill, revision)
        return _RevisionReply(state, reply)

    def _get_finding(self, name: str) -> Json:
        if not _FINDING.fullmatch(name):
            raise SourceError("that is not the name of a finding")
        with self._explain_errors("the finding"):
            reply = self._transport.get_json(f"{self._base_url()}/{quote(name, errors='replace')}")
        if "error" in reply:
            raise SourceError("the reply is an error message")
        return reply

    def _warn(self, skill: str, message: str) -> None:
        self._transport.reporter.warn(f"{skill}: {message}")


def _is_served(state: str) -> bool:
    return is_active(state) or state == "DEPRECATED"
