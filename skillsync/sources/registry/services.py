"""Picks the client for a registry's service."""

from skillsync.sources.registry.agent_registry import AgentRegistryApi
from skillsync.sources.registry.api import RegistryApi
from skillsync.sources.registry.transport import Transport
from skillsync.sources.registry.vertex import VertexApi
from skillsync.sources.spec import VERTEX, Registry


def connect(registry: Registry, transport: Transport) -> RegistryApi:
    api = VertexApi if registry.service == VERTEX else AgentRegistryApi
    return api(registry, transport)
