"""`search`, which needs no manifest."""

from contextlib import closing

from skillsync.errors import UsageError
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.api import check_search
from skillsync.sources.registry.client import RegistryClient
from skillsync.sources.registry.replies import SkillInfo
from skillsync.sources.registry.tables import Registries, RegistryFlags
from skillsync.workspace.project import load_if_any
from skillsync.workspace.workspace import Workspace


def search(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    query: str,
    top_k: int,
) -> list[SkillInfo]:
    check_search(query, top_k)
    registries = nearby_registries(workspace, settings, reporter, flags)
    if not registries.is_set_up:
        raise UsageError(
            "`search` asks a registry, and none is set up",
            hint="pass --project and --location; "
            "for a repository's skills, run `skillsync add OWNER/REPO --list`",
        )
    registry = registries.choose()
    with closing(RegistryClient.from_settings(settings, reporter)) as client:
        return client.api(registry).search(query, top_k)


def nearby_registries(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags
) -> Registries:
    project = load_if_any(workspace, reporter)
    return project.registries(flags, settings) if project else Registries({}, flags, settings)
