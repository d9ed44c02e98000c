"""Agent Registry (v1). "latest" is the skill's default revision; content is a media download."""

from itertools import islice

from skillsync.content.limits import check_archive_size
from skillsync.errors import NotFoundError
from skillsync.sources.client import Fetched
from skillsync.sources.registry.api import RegistryApi
from skillsync.sources.registry.replies import (
    Json,
    SkillInfo,
    is_active,
    last_segment,
    parse_digest,
    parse_time,
    require_active,
    skill_info,
    state_of,
    text,
    timestamp,
)
from skillsync.sources.registry.tables import Registry
from skillsync.sources.registry.transport import Transport
from skillsync.sources.source import Pin
from skillsync.sources.values import Version


class AgentRegistryApi(RegistryApi):
    api = "agentregistry.googleapis.com"
    role = "roles/agentregistry.viewer"

    def __init__(self, registry: Registry, transport: Transport) -> None:
        super().__init__(registry, transport)
        self._listed: dict[tuple[str, str], Json] = {}  # for the fetch that follows a listing

    def _base_url(self) -> str:
        return f"{self._transport.origin or f'https://{self.api}'}/v1"

    def _where_to_look(self) -> str:
        return "check the id, project and location (global, us, eu or a region)"

    def _search(self, query: str, top_k: int) -> list[SkillInfo]:
        for kind in ("SEMANTIC", "KEYWORD"):  # semantic search is empty in some locations
            asked = {"searchString": query, "searchType": kind, "filter": "state=ACTIVE"}
            url = f"{self._url()}:search"
            hits = self._pages(url, "skills", "the registry", {**asked, "pageSize": top_k})
            if found := [skill_info(hit) for hit in islice(hits, top_k)]:
                return found
        return []

    def _latest_versions(self, skill: str) -> list[Version]:
        reply = self._get(skill)
        state = state_of(reply)
        if state == "DEPRECATED":
            self._transport.reporter.warn(f"{skill}: its publisher has deprecated it")
        elif not is_active(state):
            raise NotFoundError(f"`{skill}` is {state}, not ACTIVE", hint="ask its publisher")
        if not text(reply, "defaultRevision"):
            raise NotFoundError(
                f"`{skill}` has no default revision",
                hint=f"choose one from `skillsync info {skill}`",
            )
        return [self._listed_version(skill, last_segment(reply, "defaultRevision"))]

    def _listed_version(self, skill: str, revision: str) -> Version:
        reply = self._get(skill, revision)
        require_active(state_of(reply), skill, revision)
        self._listed[skill, revision] = reply
        published = timestamp(parse_time(reply, "createTime"))
        claimed = text(reply, "sha256Hash")  # an id may return with other bytes
        return Version(revision, published, parse_digest(claimed) if claimed else "")

    def _fetch_revision(self, skill: str, pin: Pin) -> Fetched:
        revision = pin.version.revision
        reply = self._listed.pop((skill, revision), None) or self._get(skill, revision)
        require_active(state_of(reply), skill, revision)
        if (size := text(reply, "sizeBytes")).isdecimal():
            check_archive_size(int(size[:20]))
        with self._explained(f"the archive of revision {revision} of `{skill}`"):
            archive = self._transport.get_media(self._url(skill, revision))
        return self._unpack(skill, pin, archive, text(reply, "sha256Hash"), reply)
