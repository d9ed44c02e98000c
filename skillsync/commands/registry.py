"""`search`, which needs no manifest."""

from contextlib import closing

from skillsync.errors import UsageError
from skillsync.policy.policies import load_policies
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.api import check_search
from skillsync.sources.registry.client import RegistryClient
from skillsync.sources.registry.replies import SkillInfo
from skillsync.sources.registry.spec import WholeRegistry
from skillsync.sources.registry.tables import Registries, RegistryFlags
from skillsync.workspace.project import load_if_any, read_manifest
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
    manifest = read_manifest(workspace) if workspace.has_manifest else None
    load_policies(manifest, settings).check(WholeRegistry(registry))
    with closing(RegistryClient.from_settings(settings, reporter)) as client:
        return client.api(registry).search(query, top_k)


def nearby_registries(
    workspace: Workspace, settings: Settings, reporter: Reporter, flags: RegistryFlags
) -> Registries:
    project = load_if_any(workspace, reporter)
    return project.registries(flags, settings) if project else Registries({}, flags, settings)
