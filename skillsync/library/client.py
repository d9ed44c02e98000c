"""A read-only view of one registry, on the same checked download path as `install`."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from skillsync.errors import (
    ContentError,
    NotFoundError,
    PolicyError,
    SkillsyncError,
    UsageError,
    raise_together,
)
from skillsync.formats.entry import Entry
from skillsync.formats.lockfile import LockFile
from skillsync.library import LogReporter
from skillsync.library.document import SkillDocument, registry_document
from skillsync.library.index import BrokenSkill, SkillIndex, as_list
from skillsync.parallel import PerProcess, as_ready
from skillsync.policy.policies import find_breaches, load_policies
from skillsync.settings import DEFAULT_TIMEOUT, Settings, check_timeout
from skillsync.sources.registry.api import RegistryApi, check_search
from skillsync.sources.registry.client import RegistryClient
from skillsync.sources.registry.replies import SkillInfo, SkillRevision
from skillsync.sources.registry.spec import LATEST, RegistrySource, check_id, parse_resource
from skillsync.sources.registry.tables import VERTEX, Registry
from skillsync.sources.registry.transport import Transport, choose_endpoint
from skillsync.sources.source import Want

if TYPE_CHECKING:
    from google.auth.credentials import Credentials


@dataclass(frozen=True)
class SkillRegistryConfig:
    """Without `credentials`, Application Default Credentials are looked up at the first request."""

    project: str
    location: str
    service: str = field(default=VERTEX, kw_only=True)
    credentials: "Credentials | None" = field(default=None, kw_only=True, repr=False)
    endpoint: str | None = field(default=None, kw_only=True)
    emulator_host: str | None = field(default=None, kw_only=True)
    timeout: float = field(default=DEFAULT_TIMEOUT, kw_only=True)

    def __post_init__(self) -> None:
        for key in ("project", "location"):
            if not (value := getattr(self, key)) or not isinstance(value, str):
                raise UsageError(
                    f"no Google Cloud {key} is set for the registry",
                    hint=f"pass `{key}` as a string, or set GOOGLE_CLOUD_{key.upper()}",
                )
        Registry(self.service, self.project, self.location)
        choose_endpoint(self.endpoint, self.emulator_host)
        check_timeout(self.timeout)

    @classmethod
    def from_env(cls, **overrides: Any) -> Self:
        """From the variables that the command line reads. Any field may be overridden."""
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
    """Safe across threads and forks.

    A `name` is a skill's id in this registry, or any skill's resource name.
    """

    def __init__(self, config: SkillRegistryConfig) -> None:
        self.config = config
        self._home = Registry(config.service, config.project, config.location)
        endpoint = choose_endpoint(config.endpoint, config.emulator_host)
        self._policies = load_policies(None, Settings.from_environment())
        self._registries = PerProcess(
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
        self._registries.get().close()

    def get_skill(self, name: str) -> SkillInfo:
        source, _ = self._parse(name)
        return self._api(source.registry).get(source.id)

    def list_skills(self) -> list[SkillInfo]:
        return self._api(self._home).skills()

    def search_skills(self, query: str, top_k: int = 10) -> list[SkillInfo]:
        """The registry's semantic search, best first. `top_k` is from 1 to 100."""
        return self._api(self._home).search(query, top_k)

    def list_revisions(self, name: str) -> list[SkillRevision]:
        """Newest first."""
        source, _ = self._parse(name)
        return self._api(source.registry).revisions(source.id)

    def fetch_skill(self, name: str, revision: str | None = None) -> SkillDocument:
        """A revision's content, or the latest, checked against its digest and the content rules.

        SKILLSYNC_POLICY binds it as it does `pull`. The latest is refused if the registry's scan
        of it is critical; a revision that is named is a pin.
        """
        source, named = self._parse(name)
        wanted = (named or LATEST) if revision is None else check_id(str(revision), "revision")
        self._policies.check(source)
        api = self._api(source.registry)
        fetched = api.fetch_requested(source.id, wanted)
        entry = Entry.of(Want(source, wanted), fetched)
        lock, licences = LockFile({source.id: entry}, {}), {source.id: fetched.terms.licence}
        raise_together(find_breaches(self._policies, lock, licences))
        scan = api.scan(source.id, fetched.version.revision) if wanted == LATEST else None
        if scan and scan.objection and self._policies.binding_scan(source.id, entry):
            hint = "to load it all the same, ask for that revision"
            raise PolicyError(scan.objection, details=scan.gravest, hint=hint)
        return registry_document(source.resource, fetched)

    def _api(self, registry: Registry) -> RegistryApi:
        return self._registries.get().api(registry)

    def _parse(self, name: str) -> tuple[RegistrySource, str]:
        if not isinstance(name, str):
            raise UsageError(f"a skill's name is a string, not {name!r}")
        return parse_resource(name, self.config.service) or (RegistrySource(self._home, name), "")


# JOINED agents.remote:
# Loads registry skills into an index.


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
        if not (wanted := tuple(dict.fromkeys(as_list(names)))):
            raise UsageError("no skill names are given")
        return cls(names=wanted, revision=revision)


def load_skill_index_from_registry(
    client: SkillRegistryClient, filter: RegistrySkillFilter
) -> SkillIndex:
    """Fetch the chosen skills concurrently.

    A skill asked for by name must load. One that a search turned up, and that is broken, refused
    or gone, is listed in the index's `broken`: the caller never chose it.
    """
    names = list(filter.names)
    if searched := filter.query is not None:
        names = [hit.name for hit in client.search_skills(filter.query or "", filter.top_k)]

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
            if (first := skills.setdefault(result.name, result)) is result:
                continue
            result = UsageError(f"its name, `{first.name}`, is taken by {first.path}").about(name)
        if searched and isinstance(result, ContentError | NotFoundError | PolicyError | UsageError):
            broken.append(BrokenSkill(name, result.message))
        else:
            errors.append(result)
    raise_together(errors)
    return SkillIndex(skills.values(), broken)
