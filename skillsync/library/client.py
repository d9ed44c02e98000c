"""The library's read-only client for a skill registry, and loading its skills into an index.

Downloads go through the same checks as those of `install`.
"""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from skillsync.errors import (
    ContentError,
    DeniedError,
    NotFoundError,
    PolicyError,
    SkillsyncError,
    UsageError,
    raise_together,
)
from skillsync.formats.entry import LockEntry
from skillsync.formats.lockfile import LockFile
from skillsync.library.document import BrokenSkill, SkillDocument, registry_document
from skillsync.library.index import SkillIndex, as_list
from skillsync.library.log import LogReporter, log_left_out
from skillsync.library.watched import Watched, lasting_settings
from skillsync.parallel import PerProcess, as_ready
from skillsync.policy import Policy, SourceGuard, load_policy
from skillsync.settings import DEFAULT_TIMEOUT, Settings, check_timeout
from skillsync.sources.registry.api import RegistryApi
from skillsync.sources.registry.client import RegistryClient
from skillsync.sources.registry.replies import SkillInfo, SkillRevision
from skillsync.sources.registry.spec import (
    LATEST,
    RegistrySource,
    check_id,
    check_search,
    parse_resource,
)
from skillsync.sources.registry.tables import VERTEX, Registry
from skillsync.sources.registry.transport import Transport, choose_endpoint
from skillsync.sources.source import Request

if TYPE_CHECKING:
    from google.auth.credentials import Credentials


@dataclass(frozen=True)
class SkillRegistryConfig:
    """Which registry to read, and how to connect to it.

    Without `credentials`, Application Default Credentials are looked up at the first request.
    """

    project: str
    location: str
    service: str = field(default=VERTEX, kw_only=True)
    credentials: "Credentials | None" = field(default=None, kw_only=True, repr=False)
    endpoint: str | None = field(default=None, kw_only=True)
    emulator_host: str | None = field(default=None, kw_only=True)
    timeout: float = field(default=DEFAULT_TIMEOUT, kw_only=True)

    def __post_init__(self) -> None:
        for key in ("project", "location"):
            value = getattr(self, key)
            if not value or not isinstance(value, str):
                raise UsageError(
                    f"no Google Cloud {key} is set for the registry",
                    hint=f"pass `{key}` as a string, or set GOOGLE_CLOUD_{key.upper()}",
                )
        # Each of these raises if a value is invalid.
        Registry(self.service, self.project, self.location)
        choose_endpoint(self.endpoint, self.emulator_host)
        check_timeout(self.timeout)

    @classmethod
    def from_env(cls, **overrides: Any) -> Self:
        """Read the same environment variables as the command line. Any field may be overridden."""
        settings = Settings.from_environment().with_flags(endpoint=overrides.get("endpoint"))
        fields: dict[str, Any] = {
            "project": settings.google_project,
            "location": settings.google_location,
            "endpoint": settings.endpoint,
            "emulator_host": settings.emulator_host,
            "timeout": settings.timeout,
        }
        return cls(**{**fields, **overrides})


class SkillRegistryClient:
    """Reads skills from a registry. It is safe to share across threads and forks.

    A `name` is either a skill's id in this registry, or the full resource name of any skill.
    """

    def __init__(self, config: SkillRegistryConfig) -> None:
        self.config = config
        self._default_registry = Registry(config.service, config.project, config.location)
        endpoint = choose_endpoint(config.endpoint, config.emulator_host)
        settings = lasting_settings()
        self._policy = Watched(settings.policy_files, partial(load_policy, None, settings))
        self._policy.get()  # a bad file is an error now, and not at the first request
        self._client = PerProcess(
            lambda: RegistryClient(
                Transport(endpoint, LogReporter(), config.timeout, config.credentials)
            )
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close the kept-alive connections."""
        self._client.get().close()

    def get_skill(self, name: str) -> SkillInfo:
        source, _ = self._parse_name(name)
        return self._api(source.registry).get(source.id)

    def list_skills(self) -> list[SkillInfo]:
        return self._api(self._default_registry).skills()

    def search_skills(self, query: str, top_k: int = 10) -> list[SkillInfo]:
        """Run the registry's semantic search. Returns up to `top_k` (1 to 100) hits, best first.

        A hit whose source SKILLSYNC_POLICY denies is left out. A hit has no hash, so a rule on
        content stops only `fetch_skill`.
        """
        policy, hits = self._policy.get(), []
        for hit in self._api(self._default_registry).search(query, top_k):
            if error := self._check_hit(policy, hit):
                log_left_out(hit.name, error)
            else:
                hits.append(hit)
        return hits

    def list_revisions(self, name: str) -> list[SkillRevision]:
        """Return a skill's revisions, newest first."""
        source, _ = self._parse_name(name)
        return self._api(source.registry).revisions(source.id)

    def fetch_skill(self, name: str, revision: str | None = None) -> SkillDocument:
        """Download a revision (by default the latest), and check its digest and its content.

        The SKILLSYNC_POLICY file applies as it is now, as it does to `pull`. The latest revision is
        refused if the registry's security scan of it is critical. A revision asked for by name
        counts as a pin, so its scan is not consulted.
        """
        source, revision_in_name = self._parse_name(name)
        wanted = revision_in_name or LATEST
        if revision is not None:
            wanted = check_id(str(revision), "revision")
        policy = self._policy.get()._replace(now=time.time())
        SourceGuard(policy).check(source)
        if denial := policy.check_denied(source):
            raise denial.about(source.id)
        api = self._api(source.registry)
        fetched = api.fetch_requested(source.id, wanted)
        entry = LockEntry.of(Request(source, wanted), fetched)
        if denial := policy.check_denied(entry):
            raise denial.about(source.id)
        licences = {source.id: fetched.licence_files.licence}
        raise_together(policy.check_lock(LockFile({source.id: entry}, {}), licences).errors)
        scan = api.scan(source.id, fetched.version.revision) if wanted == LATEST else None
        if scan and scan.rejection_reason and policy.scan_binding(source.id, entry):
            hint = "to load it all the same, ask for that revision"
            raise PolicyError(scan.rejection_reason, details=scan.most_severe, hint=hint)
        return registry_document(source.resource, fetched)

    def _check_hit(self, policy: Policy, hit: SkillInfo) -> DeniedError | None:
        if not policy.has_deny_rules:
            return None
        try:
            return policy.check_denied(RegistrySource(self._default_registry, hit.name))
        except UsageError:  # not an id, so it cannot be fetched either
            return None

    def _api(self, registry: Registry) -> RegistryApi:
        return self._client.get().api(registry)

    def _parse_name(self, name: str) -> tuple[RegistrySource, str]:
        """Return the skill's source, and the revision that a resource name ends in, if any."""
        if not isinstance(name, str):
            raise UsageError(f"a skill's name is a string, not {name!r}")
        resource = parse_resource(name, self.config.service)
        return resource or (RegistrySource(self._default_registry, name), "")


@dataclass(frozen=True)
class RegistrySkillFilter:
    """Which skills to load. Make one with `by_query` or `by_names`."""

    query: str | None = None
    top_k: int = 10
    names: tuple[str, ...] = ()
    revision: str | None = None

    @classmethod
    def by_query(cls, query: str, top_k: int = 10) -> Self:
        check_search(query, top_k)
        return cls(query=query, top_k=top_k)

    @classmethod
    def by_names(cls, names: Iterable[str], revision: str | None = None) -> Self:
        unique_names = tuple(dict.fromkeys(as_list(names)))
        if not unique_names:
            raise UsageError("no skill names are given")
        return cls(names=unique_names, revision=revision)


def load_skill_index_from_registry(
    client: SkillRegistryClient, filter: RegistrySkillFilter
) -> SkillIndex:
    """Fetch the skills that the filter selects, concurrently.

    A skill asked for by name must load, or this raises. A search hit that is invalid, refused or
    gone is only listed in the index's `broken`, because the caller never chose it.
    """
    is_search = filter.query is not None
    if is_search:
        names = [hit.name for hit in client.search_skills(filter.query or "", filter.top_k)]
    else:
        names = list(filter.names)

    def load(name: str) -> Iterator[tuple[str, SkillDocument | SkillsyncError]]:
        try:
            yield name, client.fetch_skill(name, filter.revision)
        except SkillsyncError as error:
            yield name, error.about(name)

    results = dict(as_ready(partial(load, name) for name in names))
    skills: dict[str, SkillDocument] = {}
    broken, errors = [], []
    for name in names:
        result = results[name]
        if isinstance(result, SkillDocument):
            first = skills.setdefault(result.name, result)
            if first is result:
                continue
            result = UsageError(f"its name, `{first.name}`, is taken by {first.path}").about(name)
        is_skippable = isinstance(result, ContentError | NotFoundError | PolicyError | UsageError)
        if is_search and is_skippable:
            broken.append(BrokenSkill(name, result.message))
            if isinstance(result, DeniedError):
                log_left_out(name, result)
        else:
            errors.append(result)
    raise_together(errors)
    return SkillIndex(skills.values(), broken)
