"""What Google's two registries share: paging, revisions, digests and explained errors."""

import base64
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from skillsync.content.archive import read_zip
from skillsync.content.listing import digest
from skillsync.content.tree import Tree
from skillsync.errors import ContentError, NotFoundError, SourceError, UsageError
from skillsync.sources.registry.transport import Json, Rejected, Transport
from skillsync.sources.spec import LATEST, Fetched, Registry, check_id

_MAX_PAGES = 10_000


@dataclass(frozen=True)
class SkillInfo:
    """A registry's description of a skill, without its content."""

    name: str  # the bare id
    skill_name: str  # the resource name
    description: str
    display_name: str = ""
    state: str = ""
    updated: datetime | None = None

    def to_json(self) -> dict[str, str]:
        """A search hit, as `search --json` and the search tool give it."""
        return {"name": self.name, "skillName": self.skill_name, "description": self.description}


@dataclass(frozen=True)
class SkillRevision:
    id: str
    created: datetime | None
    state: str  # empty when the registry does not say


class RegistryApi(ABC):
    """One project and location of one service. Thread-safe, and it only reads."""

    api: str
    role: str

    def __init__(self, registry: Registry, transport: Transport) -> None:
        self.registry = registry
        self._transport = transport

    @abstractmethod
    def _base_url(self) -> str: ...

    @abstractmethod
    def _search(self, query: str, top_k: int) -> list[SkillInfo]: ...

    @abstractmethod
    def _fetch_latest(self, skill: str) -> Fetched: ...

    @abstractmethod
    def _fetch_revision(self, skill: str, revision: str, locked_archive: str) -> Fetched: ...

    @abstractmethod
    def _where_to_look(self) -> str:
        """Advice for a skill or host that is not there."""

    def get(self, skill: str) -> SkillInfo:
        return skill_info(self._get(skill))

    def skills(self) -> list[SkillInfo]:
        return [skill_info(item) for item in self._pages(self._url(), "skills", "the registry")]

    def search(self, query: str, top_k: int) -> list[SkillInfo]:
        check_search(query, top_k)
        return self._search(query.strip(), top_k)[:top_k]

    def revisions(self, skill: str) -> list[SkillRevision]:
        """Newest first. The service lists them in no stated order."""
        items = self._pages(f"{self._url(skill)}/revisions", "skillRevisions", f"skill `{skill}`")
        found = [
            SkillRevision(last_segment(item), parse_time(item, "createTime"), state_of(item))
            for item in items
        ]
        oldest = datetime.min.replace(tzinfo=UTC)
        return sorted(found, key=lambda r: (r.created or oldest, r.id), reverse=True)

    def resolve(self, skill: str, requested: str) -> Fetched:
        if requested == LATEST:
            return self._fetch_latest(skill)
        try:
            return self._fetch_revision(skill, requested, "")
        except NotFoundError as error:
            hint = f"`skillsync info {skill}` lists its revisions; {self._where_to_look()}"
            raise NotFoundError(error.message, hint=hint) from None

    def fetch(self, skill: str, revision: str, archive: str) -> Fetched:
        try:
            return self._fetch_revision(skill, revision, archive)
        except NotFoundError as error:
            raise NotFoundError(
                f"the pinned revision is gone: {error.message}",
                hint="a committed or cached copy still works; `skillsync update` moves the pin",
            ) from None

    def _url(self, skill: str = "", revision: str = "") -> str:
        url = f"{self._base_url()}/{quote(self.registry.parent)}/skills"
        if skill:
            url += f"/{quote(skill, safe='')}"
        if revision:
            url += f"/revisions/{quote(revision, safe='')}"
        return url

    def _get(self, skill: str, revision: str = "") -> Json:
        what = f"revision {revision} of `{skill}`" if revision else f"skill `{skill}`"
        with self._explained(what):
            reply = self._transport.get_json(self._url(skill, revision))
        if "error" in reply and "name" not in reply:
            raise ContentError("the reply is an error message, not an archive", code="bad-archive")
        if revision and "name" in reply and last_segment(reply) != revision:
            raise SourceError(f"asked for {what}, the registry sent another revision")
        return reply

    def _pages(
        self, url: str, key: str, what: str, query: Mapping[str, str | int] | None = None
    ) -> Iterator[Json]:
        query = {"pageSize": 100, **(query or {})}
        seen: set[str] = set()
        while True:
            with self._explained(what):
                page = self._transport.get_json(url, query)
            yield from objects(page, key)
            if not (token := text(page, "nextPageToken")):
                return
            if token in seen or len(seen) == _MAX_PAGES:
                raise SourceError("the registry's listing never ends: it repeats its pages")
            seen.add(token)
            query = {**query, "pageToken": token}

    def _unpack(self, archive: bytes, claimed: str, revision: str, reply: Json) -> Fetched:
        """Check a download against the registry's digest, then against the content rules."""
        actual = digest(archive)
        if claimed and parse_digest(claimed) != actual:
            raise ContentError(
                "the download does not match the registry's SHA-256 digest",
                details=[f"expected  {parse_digest(claimed)}", f"actual    {actual}"],
                hint="try again; if it persists, tell the skill's publisher",
                code="digest-mismatch",
            )
        tree = self._transport.decode(lambda: Tree.check(read_zip(archive)))
        created = parse_time(reply, "createTime")
        return Fetched(tree, revision, timestamp(created) if created else "", actual)

    def _warn_undigested(self, skill: str) -> None:
        self._transport.reporter.warn(
            f"{skill}: the registry sent no SHA-256 digest; using that of the download"
        )

    @contextmanager
    def _explained(self, what: str) -> Iterator[None]:
        try:
            yield
        except Rejected as reply:
            raise self._explain(reply, what) from None
        except SourceError as error:
            if error.code == "unavailable" and not error.hint:
                error.hint = "check the network" + (
                    ", and that the emulator or endpoint is up"
                    if self._transport.origin
                    else f"; {self._where_to_look()}"
                )
            raise

    def _explain(self, reply: Rejected, what: str) -> SourceError:
        project, where = self.registry.project, self.registry.parent
        said = [f"the registry said: {reply.message}"] if reply.message else []
        code = "unavailable"  # nothing else in this registry would fare better
        if reply.status == 404:
            return NotFoundError(f"{what} was not found in {where}", hint=self._where_to_look())
        if reply.status == 401:
            message = "the registry did not accept your Google credentials"
            hint = "run `gcloud auth application-default login` again"
        elif reply.status == 403 and "SERVICE_DISABLED" in reply.reasons:
            message = f"the API {self.api} is disabled"
            hint = f"run `gcloud services enable {self.api} --project {project}`"
        elif reply.status == 403:
            message, code = f"permission denied in {where}", ""
            hint = f"check the project's id, and ask for {self.role} on it"
        elif reply.status == 429:
            message, hint = "the registry's read quota stayed used up", "try again later"
        elif reply.status in (400, 501):
            message, code = f"the registry refused the request (HTTP {reply.status})", ""
            hint = self._where_to_look()
        else:
            message, code = f"the registry answered HTTP {reply.status}", ""
            hint = "try again later" if reply.status >= 500 else "check the endpoint and any proxy"
        return SourceError(message, details=said, hint=hint, code=code)


def check_search(query: object, top_k: object) -> None:
    if not isinstance(query, str) or not query.strip():
        raise UsageError("the query is empty", hint="say what the skill should do")
    if isinstance(top_k, bool) or not isinstance(top_k, int) or not 1 <= top_k <= 100:
        raise UsageError(f"top-k must be a whole number from 1 to 100, not {top_k!r}")
    if any("\ud800" <= char <= "\udfff" for char in query):
        raise UsageError("the query is not UTF-8")


def skill_info(item: Json, name_key: str = "name") -> SkillInfo:
    return SkillInfo(
        name=last_segment(item, name_key),
        skill_name=text(item, name_key),
        description=text(item, "description") or text(nested(item, "frontmatter"), "description"),
        display_name=text(item, "displayName"),
        state=state_of(item),
        updated=parse_time(item, "updateTime"),
    )


def text(item: Json, key: str) -> str:
    value = item.get(key)
    return value if isinstance(value, str) else ""


def nested(item: Json, key: str) -> Json:
    value = item.get(key)
    return value if isinstance(value, dict) else {}


def objects(item: Json, key: str) -> list[Json]:
    values = item.get(key)
    return [v for v in values if isinstance(v, dict)] if isinstance(values, list) else []


def last_segment(item: Json, key: str = "name") -> str:
    try:
        return check_id(text(item, key).rpartition("/")[2], "resource name")
    except UsageError:
        raise SourceError(f"the registry's reply has no usable `{key}`") from None


def state_of(item: Json) -> str:
    return text(item, "state").removeprefix("STATE_").removesuffix("UNSPECIFIED")


def is_active(state: str) -> bool:
    return state in ("", "ACTIVE")


def require_active(reply: Json, skill: str, revision: str) -> None:
    if not is_active(state := state_of(reply)):
        raise NotFoundError(f"revision {revision} of `{skill}` is {state}, not ACTIVE")


def parse_time(item: Json, key: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text(item, key))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def decode_base64(encoded: str) -> bytes:
    """Protobuf's JSON allows either alphabet, with or without padding."""
    standard = encoded.replace("-", "+").replace("_", "/")
    return base64.b64decode(standard + "=" * (-len(standard) % 4), validate=True)


def parse_digest(claimed: str) -> str:
    """`sha256:<hex>` from hex in either case, or base64. Anything else will match nothing."""
    value = claimed.strip().removeprefix("sha256:")
    if len(value) != 64:
        with suppress(ValueError):
            value = decode_base64(value).hex()
    return f"sha256:{value.lower()}"
