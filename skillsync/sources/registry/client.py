"""Google's registries as a source. Requests run side by side, over one set of connections."""

import re
import threading
from collections.abc import Callable, Collection, Iterator, Mapping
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
from skillsync.limits import check_archive_size
from skillsync.net.http import Rejected
from skillsync.parallel import as_ready
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Fetched, Member, Results
from skillsync.sources.registry.api import RegistryApi
from skillsync.sources.registry.replies import (
    Json,
    SkillInfo,
    decode_base64,
    is_active,
    last_segment,
    nested,
    objects,
    parse_digest,
    parse_time,
    require_active,
    skill_info,
    state_of,
    text,
    timestamp,
)
from skillsync.sources.registry.scans import Scan, read_scan
from skillsync.sources.registry.spec import LATEST, RegistrySource, WholeRegistry
from skillsync.sources.registry.tables import VERTEX, VERTEX_REGIONS, Registry
from skillsync.sources.registry.transport import Query, Transport, choose_endpoint
from skillsync.sources.source import Found, Pin, Version, Want

# JOINED sources.registry.vertex:
# The Vertex AI Skill Registry (v1beta1).
#
# A Skill does not say which revision it is, and there is no `latest` alias. So "latest" is the
# newest ACTIVE entry of the revision list, and its id, bytes and digest come from one reply.


class VertexApi(RegistryApi):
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

    def _where_to_look(self) -> str:
        return (
            "check the id, project and location: a skill lives in one region "
            f"({', '.join(VERTEX_REGIONS)})"
        )

    def _search(self, query: str, top_k: int) -> list[SkillInfo]:
        with self._explained("the registry"):
            url = f"{self._url()}:retrieve"
            reply = self._transport.get_json(url, {"query": query, "topK": top_k})
        return [skill_info(hit, "skillName") for hit in objects(reply, "retrievedSkills")]

    def _latest_versions(self, skill: str) -> list[Version]:
        # A list entry may lack its state. Then only the fetch can tell.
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

        # The skill's own payload may stand in, given proof that it is this revision's.
        current = self._get(skill)
        archive = self._payload(current)
        expected = parse_digest(claimed) if claimed else pin.version.archive
        if expected:
            is_proven = digest(archive) == expected
        else:
            is_proven = pin.requested == LATEST and self._newest_active(skill) == revision
        if not is_proven:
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


# JOINED sources.registry.agent_registry:
# Agent Registry (v1). "latest" is the skill's default revision; content is a media download.

_FINDING = re.compile(r"projects/\w[^/]*/locations/\w[^/]*/findings/\w[^/]*")
_NOT_FOR_POST = (400, 403, 404, 405, 501)  # from the service, or from a read-only proxy


class _Listed(NamedTuple):
    """What was read of a revision."""

    skill_state: str
    reply: Json


class AgentRegistryApi(RegistryApi):
    api = "agentregistry.googleapis.com"
    role = "roles/agentregistry.viewer"

    def __init__(self, registry: Registry, transport: Transport) -> None:
        super().__init__(registry, transport)
        self._listed: dict[tuple[str, str], _Listed] = {}  # for the fetch that follows a listing
        self._scans: dict[tuple[str, str], Scan | None] = {}  # as each revision was last read
        self._searches_by_post = True

    def scan(self, skill: str, revision: str) -> Scan | None:
        if revision == LATEST:
            revision = self._default_revision(skill, self._get(skill))
        if (skill, revision) in self._scans:
            return self._scans[skill, revision]
        return read_scan(revision, self._get(skill, revision), self._get_finding)

    def _base_url(self) -> str:
        return f"{self._transport.origin_of(self.api)}/v1"

    def _where_to_look(self) -> str:
        return "check the id, project and location (global, us, eu or a region)"

    def _search(self, query: str, top_k: int) -> list[SkillInfo]:
        for kind in ("SEMANTIC", "KEYWORD"):  # semantic search is empty in some locations
            asked: Query = {"searchString": query, "searchType": kind, "filter": "state=ACTIVE"}
            url = f"{self._url()}:search"
            paged = {**asked, "pageSize": top_k}
            hits = self._pages(url, "skills", "the registry", paged, self._search_page)
            if found := [skill_info(hit) for hit in islice(hits, top_k)]:
                return found
        return []

    def _search_page(self, url: str, query: Query) -> Json:
        """Google's SDK posts, while its discovery document has only a GET."""
        if self._searches_by_post:
            try:
                return self._transport.post_json(url, query)
            except Rejected as reply:
                if reply.status not in _NOT_FOR_POST:
                    raise
        page = self._transport.get_json(url, query)
        self._searches_by_post = False
        return page

    def _latest_versions(self, skill: str) -> list[Version]:
        reply = self._get(skill)
        state = state_of(reply)
        if not _is_served(state):
            raise NotFoundError(f"`{skill}` is {state}, not ACTIVE", hint="ask its publisher")
        return [self._list(skill, self._default_revision(skill, reply), state)]

    def _default_revision(self, skill: str, reply: Json) -> str:
        if not text(reply, "defaultRevision"):
            raise NotFoundError(
                f"`{skill}` has no default revision",
                hint=f"choose one from `{command_line('skillsync info', skill)}`",
            )
        return last_segment(reply, "defaultRevision")

    def _listed_version(self, skill: str, revision: str) -> Version:
        return self._list(skill, revision, self._state(skill))

    def _list(self, skill: str, revision: str, state: str) -> Version:
        self._listed[skill, revision] = listed = self._read(skill, revision, state)
        published = timestamp(parse_time(listed.reply, "createTime"))
        claimed = text(listed.reply, "sha256Hash")  # an id may return with other bytes
        return Version(revision, published, parse_digest(claimed) if claimed else "")

    def _fetch_revision(self, skill: str, pin: Pin) -> Fetched:
        revision = pin.version.revision
        listed = self._listed.pop((skill, revision), None)
        state, reply = listed or self._read(skill, revision, self._state(skill))
        if not _is_served(state):
            raise SourceError(
                f"`{skill}` is {state}, so the registry serves none of its revisions",
                hint="ask its publisher why; a committed or cached copy still works",
            )
        if (size := text(reply, "sizeBytes")).isdecimal():
            check_archive_size(int(size[:20]))
        try:
            with self._explained(f"the archive of revision {revision} of `{skill}`"):
                archive = self._transport.get_media(self._url(skill, revision))
        except SourceError as error:
            scan = self._scans[skill, revision]
            is_blocked = not isinstance(error, UnavailableError)
            if scan and scan.objection and is_blocked and not pin.is_locked:
                raise PolicyError(
                    f"{scan.objection}, and its download failed: {error.message}",
                    details=scan.gravest,
                    hint="tell its publisher, or take another revision",
                ) from None
            if scan and scan.total:
                error.add_hint("a scan policy can block the download of a revision with findings")
            raise
        return self._unpack(skill, pin, archive, text(reply, "sha256Hash"), reply)

    def _state(self, skill: str) -> str:
        """Of a skill whose revision is pinned. One may be allowed to read only the revision."""
        try:
            return state_of(self._get(skill))
        except (NotFoundError, UnavailableError):
            raise
        except SourceError as error:
            self._warn(skill, f"could not learn whether it is deprecated: {error.message}")
            return ""

    def _read(self, skill: str, revision: str, state: str) -> _Listed:
        """Read a revision, and warn of what the registry holds against it."""
        if state == "DEPRECATED":
            self._warn(skill, "its publisher has deprecated it")
        elif not is_active(state):
            self._warn(skill, f"it is {state}, so only a committed or cached copy can be installed")
        reply = self._get(skill, revision)
        self._scans[skill, revision] = scan = read_scan(revision, reply, self._get_finding)
        if scan and scan.is_worth_a_warning:
            self._warn(skill, "; ".join([f"the registry's {scan.summary}", *scan.gravest]))
        require_active(state_of(reply), skill, revision)
        return _Listed(state, reply)

    def _get_finding(self, name: str) -> Json:
        if not _FINDING.fullmatch(name):
            raise SourceError("that is not the name of a finding")
        with self._explained("the finding"):
            reply = self._transport.get_json(f"{self._base_url()}/{quote(name, errors='replace')}")
        if "error" in reply:
            raise SourceError("the reply is an error message")
        return reply

    def _warn(self, skill: str, message: str) -> None:
        self._transport.reporter.warn(f"{skill}: {message}")


def _is_served(state: str) -> bool:
    return is_active(state) or state == "DEPRECATED"


T = TypeVar("T")
Ask = TypeVar("Ask", Want, Pin)


class RegistryClient:
    def __init__(self, transport: Transport) -> None:
        self._transport = transport
        self._apis: dict[Registry, RegistryApi] = {}
        self._down: dict[Registry, UnavailableError] = {}
        self._lock = threading.Lock()

    @classmethod
    def from_settings(cls, settings: Settings, reporter: Reporter) -> Self:
        endpoint = choose_endpoint(settings.endpoint, settings.emulator_host)
        return cls(Transport(endpoint, reporter, settings.timeout))

    def api(self, registry: Registry) -> RegistryApi:
        """For what only a registry can do, such as searching. Thread-safe."""
        with self._lock:
            if registry not in self._apis:
                service = VertexApi if registry.service == VERTEX else AgentRegistryApi
                self._apis[registry] = service(registry, self._transport)
            return self._apis[registry]

    def versions(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        skills = {}
        for name, want in wants.items():
            if isinstance(want.source, WholeRegistry):
                yield name, [Version()]
            else:
                skills[name] = want
        yield from self._each(skills, lambda api, skill, want: api.versions(skill, want.requested))

    def timelines(self, wants: Mapping[str, Want]) -> Results[list[Version]]:
        return self.versions(wants)

    def members(self, place: Want) -> list[Member]:
        whole = place.source
        if not isinstance(whole, WholeRegistry):
            return [Member(place, ".", whole.label)]
        skills = {skill.name: skill for skill in self.api(whole.registry).skills()}
        return [
            Member(Want(whole.below(id), LATEST), id, "", skill.display_name, skill.description)
            for id, skill in sorted(skills.items())
        ]

    def members_at(self, place: Want, paths: Collection[str]) -> dict[str, Member]:
        return {".": Member(place, ".")} if "." in paths else {}

    def browse(self, place: Want, paths: Collection[str]) -> Found:
        return iter(())  # it serves whole skills only

    def later_release(self, name: str, pin: Pin) -> str:
        return ""

    def fetch(self, pins: Mapping[str, Pin]) -> Results[Fetched]:
        return self._each(pins, RegistryApi.fetch)

    def prove(self, pins: Mapping[str, Pin]) -> Iterator[SkillsyncError]:
        return iter(())  # a revision can be fetched only through its own skill

    def close(self) -> None:
        self._transport.close()

    def _each(
        self, asks: Mapping[str, Ask], call: Callable[[RegistryApi, str, Ask], T]
    ) -> Results[T]:
        def ask_once(name: str) -> Results[T]:
            source = asks[name].source
            assert isinstance(source, RegistrySource)
            if source.registry in self._down:
                yield name, self._down[source.registry]
                return
            result = attempt(partial(call, self.api(source.registry), source.id, asks[name]))
            if isinstance(result, UnavailableError):
                self._down[source.registry] = result
            yield name, result

        return as_ready(partial(ask_once, name) for name in asks)
