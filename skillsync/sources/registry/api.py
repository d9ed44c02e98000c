"""What the APIs of Google's two registries share: paging, revisions, digests and errors."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from urllib.parse import quote

from skillsync.content.archive import read_zip
from skillsync.content.tree import Tree, digest
from skillsync.errors import (
    ContentError,
    DigestError,
    InactiveError,
    NotFoundError,
    SourceError,
    UnavailableError,
)
from skillsync.escape import command_line, one_line
from skillsync.limits import MAX_LISTED, MAX_RESPONSE, MIB, OversizeError
from skillsync.net.http import HttpStatusError
from skillsync.sources.client import Fetched
from skillsync.sources.registry.replies import (
    Json,
    Scan,
    Service,
    SkillInfo,
    SkillRevision,
    explain_error,
    last_segment,
    objects,
    parse_digest,
    parse_time,
    skill_info,
    state_of,
    text,
    timestamp,
)
from skillsync.sources.registry.spec import LATEST, RegistrySource, check_search
from skillsync.sources.registry.tables import Registry
from skillsync.sources.registry.transport import Query, Transport
from skillsync.sources.source import Pin, Version

_MAX_PAGES = 1_000


class RegistryApi(ABC):
    """Read-only access to one project and location of one service. Thread-safe."""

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
    def _latest_versions(self, skill: str) -> list[Version]: ...

    @abstractmethod
    def _listed_version(self, skill: str, revision: str) -> Version: ...

    @abstractmethod
    def _fetch_revision(self, skill: str, pin: Pin) -> Fetched: ...

    @abstractmethod
    def _not_found_hint(self) -> str:
        """Return the hint for a skill or host that is not found."""

    def get(self, skill: str) -> SkillInfo:
        return skill_info(self._get(skill))

    def skills(self) -> list[SkillInfo]:
        return [skill_info(item) for item in self._pages(self._url(), "skills", "the registry")]

    def search(self, query: str, top_k: int) -> list[SkillInfo]:
        check_search(query, top_k)
        return self._search(query.strip(), top_k)[:top_k]

    def revisions(self, skill: str) -> list[SkillRevision]:
        """List a skill's revisions, newest first. The service promises no order."""
        items = self._pages(f"{self._url(skill)}/revisions", "skillRevisions", f"skill `{skill}`")
        found = [
            SkillRevision(last_segment(item), parse_time(item, "createTime"), state_of(item))
            for item in items
        ]
        oldest = datetime.min.replace(tzinfo=UTC)
        return sorted(
            found, key=lambda revision: (revision.created or oldest, revision.id), reverse=True
        )

    def scan(self, skill: str, revision: str) -> Scan | None:
        """Return the service's security scan of a revision, which may be `latest`."""
        return None

    def versions(self, skill: str, requested: str) -> list[Version]:
        """List the versions that match a request, best first. This downloads no content."""
        if requested == LATEST:
            return self._latest_versions(skill)
        try:
            return [self._listed_version(skill, requested)]
        except NotFoundError as error:
            raise self._no_such_revision(skill, error) from None

    def fetch(self, skill: str, pin: Pin) -> Fetched:
        try:
            return self._fetch_revision(skill, pin)
        except NotFoundError as error:
            if pin.is_locked:
                raise NotFoundError(
                    f"the pinned revision is gone: {error.message}",
                    hint="a committed or cached copy still works; `skillsync update` moves the pin",
                ) from None
            raise self._no_such_revision(skill, error) from None

    def fetch_requested(self, skill: str, requested: str) -> Fetched:
        """Fetch the best version for a request, for a caller that has no lock."""
        fetched = self._fetch_best(skill, requested)
        if fetched.tree.new_pin_error:
            raise fetched.tree.new_pin_error
        return fetched

    def _fetch_best(self, skill: str, requested: str) -> Fetched:
        """Fetch the first matching version that turns out to be active."""
        source = RegistrySource(self.registry, skill)
        exact = source.exact_version(requested)
        *newer, oldest = [exact] if exact else self.versions(skill, requested)
        for version in newer:
            with suppress(InactiveError):
                return self.fetch(skill, Pin(source, requested, version))
        return self.fetch(skill, Pin(source, requested, oldest))

    def _no_such_revision(self, skill: str, error: NotFoundError) -> NotFoundError:
        info = command_line("skillsync info", skill)
        hint = f"`{info}` lists its revisions; {self._not_found_hint()}"
        return type(error)(error.message, hint=hint)

    def _url(self, skill: str = "", revision: str = "") -> str:
        url = f"{self._base_url()}/{quote(self.registry.parent)}/skills"
        if skill:
            url += f"/{quote(skill, safe='')}"
        if revision:
            url += f"/revisions/{quote(revision, safe='')}"
        return url

    def _get(self, skill: str, revision: str = "") -> Json:
        what = f"revision {revision} of `{skill}`" if revision else f"skill `{skill}`"
        with self._explain_errors(what):
            reply = self._transport.get_json(self._url(skill, revision))
        if "error" in reply and "name" not in reply:
            raise ContentError("the reply is an error message, not an archive", code="bad-archive")
        if revision and "name" in reply and last_segment(reply) != revision:
            raise SourceError(f"asked for {what}, the registry sent another revision")
        return reply

    def _pages(
        self,
        url: str,
        key: str,
        what: str,
        query: Query | None = None,
        read: Callable[[str, Query], Json] | None = None,
        *,
        may_be_partial: bool = False,
    ) -> Iterator[Json]:
        """Yield the items under `key` from every page of a listing, within limits.

        A partial listing is an error, or what it lacks would be taken for gone. With
        `may_be_partial`, it is only a warning.
        """
        read = read or self._transport.get_json
        query = {"pageSize": 100, **(query or {})}
        seen_tokens: set[str] = set()
        listed = size = 0
        while True:
            with self._explain_errors(what):
                page = read(url, query)
            items = objects(page, key)
            listed += len(items)
            size += len(json.dumps(page))
            _check_listing(len(seen_tokens) + 1, listed, size)
            if page.get("unreachable"):
                problem = f"the listing of {what} is partial: {_unreachable(page)} did not answer"
                if not may_be_partial:
                    raise SourceError(problem, hint="try again later")
                self._transport.reporter.warn(problem)
            yield from items
            token = text(page, "nextPageToken")
            if not token:
                return
            if token in seen_tokens:
                raise SourceError("the registry's listing never ends: it repeats its pages")
            seen_tokens.add(token)
            query = {**query, "pageToken": token}

    def _unpack(self, skill: str, pin: Pin, archive: bytes, claimed: str, reply: Json) -> Fetched:
        """Check a download against the registry's digest, then against the content rules."""
        if not claimed and not pin.is_locked:
            self._transport.reporter.warn(
                f"{skill}: the registry sent no SHA-256 digest; using that of the download"
            )
        actual = digest(archive)
        if claimed and parse_digest(claimed) != actual:
            raise DigestError(
                "the download does not match the registry's SHA-256 digest",
                details=[f"expected  {parse_digest(claimed)}", f"actual    {actual}"],
                hint="try again; if it persists, tell the skill's publisher",
            )
        tree = self._transport.decode(lambda: Tree.check(read_zip(archive).without_clutter()))
        published = timestamp(parse_time(reply, "createTime"))
        return Fetched(tree, Version(pin.version.revision, published, actual))

    @contextmanager
    def _explain_errors(self, what: str) -> Iterator[None]:
        """Give HTTP and network errors a cause and a hint."""
        try:
            yield
        except HttpStatusError as reply:
            service = Service(self.api, self.role, self._not_found_hint())
            raise explain_error(reply, what, self.registry, service) from None
        except UnavailableError as error:
            if not error.hint and self._transport.origin:
                error.hint = "check the network, and that the emulator or endpoint is up"
            elif not error.hint:
                error.hint = f"check the network; {self._not_found_hint()}"
            raise


def _unreachable(page: Json) -> str:
    places = page["unreachable"]
    return one_line(", ".join(map(str, places)) if isinstance(places, list) else str(places), 300)


def _check_listing(pages: int, items: int, size: int) -> None:
    for amount, maximum, limit in (
        (pages, _MAX_PAGES, f"{_MAX_PAGES:,} pages"),
        (items, MAX_LISTED, f"{MAX_LISTED:,} entries"),
        (size, MAX_RESPONSE, f"{MAX_RESPONSE // MIB} MiB"),
    ):
        if amount > maximum:
            raise OversizeError(f"the registry's listing goes on past its limit of {limit}")
