"""`search` and `info`, which need no manifest."""

from contextlib import closing
from dataclasses import dataclass

from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.api import check_search
from skillsync.sources.registry.arguments import parse_skill
from skillsync.sources.registry.client import RegistryClient
from skillsync.sources.registry.replies import SkillInfo, SkillRevision
from skillsync.sources.registry.tables import Registries, RegistryFlags
from skillsync.workspace.project import load_if_any
from skillsync.workspace.workspace import Workspace


@dataclass(frozen=True)
class Details:
    skill: SkillInfo
    revisions: list[SkillRevision]


def search(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    query: str,
    top_k: int,
) -> list[SkillInfo]:
    check_search(query, top_k)
    registry = nearby_registries(workspace, settings, reporter, flags).choose()
    with closing(RegistryClient.from_settings(settings, reporter)) as client:
        return client.api(registry).search(query, top_k)


def info(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags, name: str
) -> Details:
    source, _ = parse_skill(name, None, nearby_registries(workspace, settings, reporter, flags))
    with closing(RegistryClient.from_settings(settings, reporter)) as client:
        api = client.api(source.registry)
        return Details(api.get(source.id), api.revisions(source.id))


def nearby_registries(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags
) -> Registries:
    project = load_if_any(workspace, reporter)
    return project.registries(flags, settings) if project else Registries({}, flags, settings)
