"""Google's registries as a source. Requests run side by side, over one set of connections."""

import threading
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Self, TypeVar

from skillsync.errors import SkillsyncError, UnavailableError, attempt
from skillsync.parallel import as_ready
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.client import Fetched, Member, Results
from skillsync.sources.registry.agent_registry import AgentRegistryApi
from skillsync.sources.registry.api import RegistryApi
from skillsync.sources.registry.endpoint import choose_endpoint
from skillsync.sources.registry.spec import LATEST, RegistrySource, WholeRegistry
from skillsync.sources.registry.tables import VERTEX, Registry
from skillsync.sources.registry.transport import Transport
from skillsync.sources.registry.vertex import VertexApi
from skillsync.sources.source import Pin, Want
from skillsync.sources.values import Found, Version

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
