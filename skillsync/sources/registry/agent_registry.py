"""Agent Registry (v1). "latest" is the skill's default revision; content is a media download."""

import re
from itertools import islice
from typing import NamedTuple
from urllib.parse import quote

from skillsync.content.limits import check_archive_size
from skillsync.errors import NotFoundError, PolicyError, SourceError, UnavailableError
from skillsync.net.http import Rejected
from skillsync.shell import command_line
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
from skillsync.sources.registry.scans import Scan, read_scan
from skillsync.sources.registry.spec import LATEST
from skillsync.sources.registry.tables import Registry
from skillsync.sources.registry.transport import Query, Transport
from skillsync.sources.source import Pin
from skillsync.sources.values import Version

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
