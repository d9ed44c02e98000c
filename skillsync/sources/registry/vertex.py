"""The Vertex AI Skill Registry (v1beta1).

A Skill does not say which revision it is, and there is no `latest` alias. So "latest" is the
newest ACTIVE entry of the revision list, and its id, bytes and digest come from one reply.
"""

from skillsync.content.listing import digest
from skillsync.errors import ContentError, NotFoundError, SourceError
from skillsync.shell import command_line
from skillsync.sources.client import Fetched
from skillsync.sources.registry.api import RegistryApi
from skillsync.sources.registry.replies import (
    Json,
    SkillInfo,
    decode_base64,
    is_active,
    nested,
    objects,
    parse_digest,
    require_active,
    skill_info,
    state_of,
    text,
    timestamp,
)
from skillsync.sources.registry.spec import LATEST
from skillsync.sources.registry.tables import VERTEX_REGIONS, Registry
from skillsync.sources.registry.transport import Transport
from skillsync.sources.source import Pin
from skillsync.sources.values import Version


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
