"""`init`."""

from collections.abc import Sequence

from skillsync.errors import CheckError, UsageError
from skillsync.formats.manifest import MANIFEST_FILE, parse_manifest
from skillsync.formats.manifest_edit import new_manifest
from skillsync.install.transaction import Rewrite, Transaction
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.tables import Registry, RegistryFlags
from skillsync.workspace.exclusive import exclusive
from skillsync.workspace.targets import resolve_targets
from skillsync.workspace.workspace import Workspace


def init(
    workspace: Workspace,
    settings: Settings,
    reporter: Reporter,
    flags: RegistryFlags,
    targets: Sequence[str] = (),
) -> None:
    text = new_manifest(_default_registry(flags, settings, reporter), targets)
    resolve_targets(workspace, parse_manifest(text))
    with exclusive(workspace.root, reporter), Transaction() as change:
        if workspace.has_manifest:
            raise CheckError(f"{MANIFEST_FILE} already exists", hint="edit it, or use `add`")
        change.rewrite(Rewrite(workspace.manifest_file, None, text.encode()))
        change.commit()


def _default_registry(flags: RegistryFlags, settings: Settings, reporter: Reporter) -> Registry:
    flags = flags._replace(project=flags.project or settings.google_project)
    registry = flags.applied_to(Registry())
    if registry.location:
        return registry
    try:
        return Registry(registry.service, registry.project, settings.google_location)
    except UsageError as error:  # it is often set for another Google product
        reporter.warn(f"GOOGLE_CLOUD_LOCATION was not used: {error.message}")
        return registry
